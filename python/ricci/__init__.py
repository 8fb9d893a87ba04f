"""An einsum compiler for NumPy, PyTorch, CuPy and JAX arrays, on CPUs and NVIDIA GPUs."""

from ricci import _native
from ricci._blocks import BlockArray
from ricci._compile import compile
from ricci._constant import Constant, constant
from ricci._einsum import einsum
from ricci._errors import ArgumentError, DTypeError, Error, OutOfMemoryError
from ricci._options import Options
from ricci._patch_torch import patch_torch, register_torch_operators
from ricci._path import PathInfo, contract_path
from ricci._plan import Kernel, Plan
from ricci._statements import run, synchronize
from ricci._tensordot import tensordot, transpose

__version__ = _native.version()

__all__ = [
    "ArgumentError",
    "BlockArray",
    "Constant",
    "DTypeError",
    "Error",
    "Kernel",
    "Options",
    "OutOfMemoryError",
    "PathInfo",
    "Plan",
    "compile",
    "constant",
    "contract_path",
    "einsum",
    "patch_torch",
    "register_torch_operators",
    "run",
    "synchronize",
    "tensordot",
    "transpose",
]
