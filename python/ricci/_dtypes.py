"""The names of element types."""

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
    "c64": "complex64",
    "c128": "complex128",
}

_OWN_NAMES = {common: own for own, common in COMMON_NAMES.items()}


def name_of(dtype: Any) -> str:
    """Ricci's name for a type of PyTorch's, or for anything that `numpy.dtype` reads."""
    is_of_torch = type(dtype).__module__ == "torch"
    common = str(dtype).removeprefix("torch.") if is_of_torch else np.dtype(dtype).name
    if common not in _OWN_NAMES:
        raise DTypeError(f"Ricci has no element type {common}")
    return _OWN_NAMES[common]
