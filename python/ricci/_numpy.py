"""NumPy's arrays, and the arguments that only `numpy.einsum` has."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ricci import _native
from ricci._dtypes import COMMON_NAMES
from ricci._errors import ArgumentError, DTypeError
from ricci._library import Library
from ricci._options import Options
from ricci._subscripts import Path, Subscripts, extents_of, spell_out

Array: TypeAlias = NDArray[Any]
Casting: TypeAlias = Literal["no", "equiv", "safe", "same_kind", "unsafe"]

_DTYPES = {own: np.dtype(common) for own, common in COMMON_NAMES.items() if own != "bf16"}
_KNOWN = frozenset(_DTYPES.values())


class NumPy(Library):
    name = "NumPy"

    def export(self, array: Any) -> object:
        array = np.asarray(array)
        if not _fits_dlpack(array):
            _check_type(array)
            array = array.astype(array.dtype.newbyteorder("="), order="C")
        return array.__dlpack__(max_version=(1, 0))  # The older version refuses a read-only array.

    def export_output(self, array: Any) -> object:
        _check_output(array)
        return array.__dlpack__()

    def empty(self, shape: list[int], strides: list[int], dtype: str, gpu: int | None) -> tuple[Array, int]:
        if dtype not in _DTYPES:
            raise DTypeError(f"NumPy has no type for a result in {dtype}: cast it to f32")
        array = np.empty(shape, _DTYPES[dtype])
        return array, _native.address_of(array.__dlpack__())

    def finish(self, array: Any) -> Any:
        return array if array.ndim else array[()]

    def einsum(
        self,
        subscripts: Subscripts,
        operands: Sequence[Any],
        out: Any,
        dtype: Any,
        path: Path | None,
        options: Options | None,
        order: str | None = "K",
        casting: Casting | None = None,
    ) -> Any:
        arrays = [np.asarray(operand) for operand in operands]
        if out is not None:
            _check_output(out)
            dtype = np.result_type(*arrays, out) if dtype is None else dtype
        if casting is not None and arrays:
            dtype = np.result_type(*arrays) if dtype is None else np.dtype(dtype)
            _check_casts(arrays, dtype, out, casting)
            # NumPy itself makes the casts that lose a kind, since they mean something else to Ricci, or nothing.
            arrays = [array if _keeps_kind(array.dtype, dtype) else array.astype(dtype) for array in arrays]
            if out is not None and not _keeps_kind(dtype, out.dtype):
                out[...] = super().einsum(subscripts, arrays, np.empty_like(out, dtype), dtype, path, options)
                return out
        if out is None:
            out = _lay_out(subscripts, arrays, dtype, order)
        return super().einsum(subscripts, arrays, out, dtype, path, options)


def _fits_dlpack(array: Array) -> bool:
    flags = array.flags
    if array.dtype not in _KNOWN or not flags.aligned:
        return False
    return flags.forc or all(stride % array.itemsize == 0 for stride in array.strides)


def _check_type(array: Array) -> None:
    if array.dtype.newbyteorder("=") not in _KNOWN:
        raise DTypeError(f"Ricci cannot compute on a NumPy array of {array.dtype}")


def _check_output(array: Any) -> None:
    if not isinstance(array, np.ndarray):
        raise TypeError(f"an output must be an array, not {type(array).__name__}")
    if not array.flags.writeable:
        raise ArgumentError("an output is read-only")
    if not _fits_dlpack(array):
        _check_type(array)
        raise ArgumentError("an output must have aligned elements, in this machine's byte order")


def _keeps_kind(source: np.dtype[Any], target: np.dtype[Any]) -> bool:
    return np.can_cast(source, target, "same_kind")


def _check_casts(arrays: list[Array], dtype: np.dtype[Any], out: Array | None, casting: Casting) -> None:
    casts = [(f"operand {number}", array.dtype, dtype) for number, array in enumerate(arrays)]
    for what, source, target in casts if out is None else [*casts, ("the result", dtype, out.dtype)]:
        if not np.can_cast(source, target, casting):
            raise DTypeError(f"casting={casting!r} does not allow {what} to be cast from {source} to {target}")


def _lay_out(subscripts: Subscripts, arrays: list[Array], dtype: Any, order: str | None) -> Array | None:
    """An empty result in that order. For a row-major one, and for operands that do not fit, it gives None."""
    letter = "K" if order is None else order.upper()
    if letter not in ("A", "C", "F", "K"):
        raise ArgumentError(f"order is one of 'C', 'F', 'A' and 'K', not {order!r}")
    if letter == "A":
        letter = "F" if all(array.flags.f_contiguous for array in arrays) else "C"
    if letter == "C" or (letter == "K" and all(array.flags.c_contiguous for array in arrays)):
        return None
    shapes = [array.shape for array in arrays]
    inputs, output = spell_out(subscripts, shapes)
    extents = extents_of(inputs, shapes)
    if len(output) < 2 or not extents.keys() >= set(output):
        return None
    steps = dict.fromkeys(extents, 0)
    for term, array in zip(inputs, arrays, strict=False):
        for label, stride, extent in zip(term, array.strides, array.shape, strict=False):
            steps[label] = max(steps[label], abs(stride) // array.itemsize if extent > 1 else 0)
    outermost_first = output[::-1] if letter == "F" else sorted(output, key=lambda label: -steps[label])
    memory = np.empty(
        [extents[label] for label in outermost_first], np.result_type(*arrays) if dtype is None else dtype
    )
    return memory.transpose([outermost_first.index(label) for label in output])


LIBRARY = NumPy()
