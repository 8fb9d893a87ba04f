"""Checks that each folder of the library includes only what stands before it here. Run it from the project's root."""

import re
import sys
from fnmatch import fnmatch
from pathlib import Path

# Folders that match one pattern may not include each other.
ORDER = """
    compiler/support compiler/ir compiler/analysis compiler/order compiler/request
    compiler/passes compiler/filters compiler/lowering compiler/fusion compiler/slicing compiler/derivatives
    compiler/frontend/syntax compiler/frontend/statements compiler/frontend compiler/shape_free
    compiler/blocks compiler

    codegen
    codegen/cpu/llvm codegen/cpu/nest codegen/cpu/emit codegen/cpu/blocking codegen/cpu
    codegen/cuda/nest codegen/cuda/model codegen/cuda/emit codegen/cuda/families codegen/cuda/families/*
    codegen/cuda/blocks codegen/cuda

    runtime/base runtime/recipe
    runtime/cpu runtime/cpu/llvm runtime/cpu/kernels runtime/cuda/driver runtime/cuda
    runtime/device runtime/tensor runtime/npy runtime/cache runtime/problem runtime/manifest
    runtime/plan runtime/report runtime/compile runtime/shape_free runtime/one_shot
    runtime/blocks runtime/operations runtime/mpi
"""
LAYERS = ORDER.split()

# A back end is included only by itself, and by these.
BACK_END = re.compile(r"(?:codegen|runtime)/(cpu|cuda)/")
WAYS_IN = {"runtime/device/backends.cpp", "runtime/mpi/nccl.cpp"}


def layer_of(path):
    return next((number for number, pattern in enumerate(LAYERS) if fnmatch(str(path.parent), pattern)), None)


def back_end_of(path):
    match = BACK_END.match(str(path))
    return match and match[1]


def find_faults(path):
    if layer_of(path) is None:
        yield f"{path}: its folder is not among the layers of {__file__}"
        return
    for name in re.findall(r'^#include "((?:compiler|codegen|runtime)/.*)"', path.read_text(), re.MULTILINE):
        header = Path(name)
        if header.parent != path.parent and (layer_of(header) or 0) >= layer_of(path):
            yield f"{path}: {header} is not in an earlier layer"
        if back_end_of(header) not in (None, back_end_of(path)) and str(path) not in WAYS_IN:
            yield f"{path}: {header} belongs to a back end; use runtime/device/backends.hpp"


sources = sorted(path for top in ("compiler", "codegen", "runtime") for path in Path(top).rglob("*.[ch]pp"))
faults = [fault for path in sources for fault in find_faults(path)]
sys.exit("\n".join(faults) or 0)
