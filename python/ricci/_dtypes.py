"""The names of element types."""

import functools
from typing import Any

import numpy as np

from ricci._errors import DTypeError

# Ricci's name for each type, and the one that NumPy, PyTorch, CuPy and JAX share.
COMMON_NAMES = {
    "bool": "bool",
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    "bf16": "bfloat16",
    "e4m3": "float8_e4m3fn",
    "e5m2": "float8_e5m2",
    "c64": "complex64",
    "c128": "complex128",
}

# The floats that NumPy lacks.
FOREIGN_FLOATS = frozenset(COMMON_NAMES[own] for own in ("bf16", "e4m3", "e5m2"))

_OWN_NAMES = {common: own for own, common in COMMON_NAMES.items()}


@functools.lru_cache(maxsize=256)
def common_name(dtype: Any) -> str:
    """Takes a type of any array library, its common name, or anything else that `numpy.dtype` reads."""
    name = str(dtype).rpartition(".")[2]
    if name not in _OWN_NAMES and type(dtype).__module__ != "torch":
        name = np.dtype(dtype).name
    if name not in _OWN_NAMES:
        raise DTypeError(f"Ricci has no element type {name}")
    return name


def name_of(dtype: Any) -> str:
    """Ricci's name for such a type."""
    return _OWN_NAMES[common_name(dtype)]
