"""NumPy's arrays, and the arguments that only `numpy.einsum` has."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ricci import _native
from ricci._casting import Casting
from ricci._dtypes import COMMON_NAMES, FOREIGN_FLOATS
from ricci._errors import ArgumentError, DTypeError
from ricci._library import Library, overrides, refuse_class
from ricci._options import Options
from ricci._subscripts import Path, Subscripts, count_repeats, native_einsum

Array: TypeAlias = NDArray[Any]

_DTYPES = {own: np.dtype(common) for own, common in COMMON_NAMES.items() if common not in FOREIGN_FLOATS}
_KNOWN = frozenset(_DTYPES.values())
_native.start_numpy(np.ndarray, np.empty, _DTYPES)

# Through these, a subclass hands what it holds on to a result. Those of NumPy's own below hold nothing that counts.
_HOOKS = ("__array_finalize__", "__array_ufunc__", "__array_function__")
_PLAIN = (np.ndarray, np.memmap, np.matrix, np.recarray)


class NumPy(Library):
    """The native module reads and makes plain arrays itself, and leaves the unusual ones to these methods."""

    name = "NumPy"
    is_on_host = True
    out_promotes = True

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

    def finish(self, array: Any, operands: Iterable[Any], asked: str | None) -> Any:
        if self.subclass and overrides(self.subclass, np.ndarray, ["__array_wrap__"]):
            wrapper: Any = next((operand for operand in operands if isinstance(operand, self.subclass)), None)
            return array if wrapper is None else wrapper.__array_wrap__(array)
        if self.subclass:
            return array.view(self.subclass)
        return array if array.ndim else array[()]

    def adopt(self, array: Array, beside: Any) -> Array:
        return array

    def scalar(self, number: np.generic, beside: Any) -> Array:
        return np.array(number)

    def protect(self, result: Any, subscripts: Subscripts, operand: Any) -> None:
        """`numpy.einsum` gives a diagonal as a view, through which programs write. A copy would lose that write."""
        repeats = count_repeats(subscripts)
        if repeats > 0 and result.ndim > 0 and result.ndim + repeats == np.asarray(operand).ndim:
            result.flags.writeable = False

    def einsum(
        self,
        subscripts: Subscripts,
        operands: Sequence[Any],
        out: Any,
        dtype: Any,
        casting: Casting,
        path: Path | None,
        options: Options | None,
        order: str | None = "K",
    ) -> Any:
        are_row_major = _native.are_row_major(operands)
        arrays = operands if are_row_major else [np.asarray(operand) for operand in operands]
        # NumPy itself makes the casts that lose a kind, since they mean something else to Ricci, or nothing.
        if casting == "unsafe" and dtype is not None:
            arrays = [array if _keeps_kind(array.dtype, dtype) else array.astype(dtype) for array in arrays]
        if out is not None:
            _check_output(out)
        if out is not None or dtype is not None or casting != "same_kind":
            dtype = self.product_type(subscripts, arrays, out, dtype, casting)
        call = native_einsum(subscripts, dtype, path, options)
        if out is None:
            layout = None if are_row_major and order in ("K", "C") else choose_layout(subscripts, arrays, dtype, order)
            result = self.finish(_native.einsum(self, call, arrays, layout and layout.empty()), operands, dtype)
            if len(arrays) == 1:
                self.protect(result, subscripts, arrays[0])
            return result
        if casting == "unsafe" and not _keeps_kind(dtype, out.dtype):
            out[...] = _native.einsum(self, call, arrays, np.empty_like(out, dtype))
            return out
        return _native.einsum(self, call, arrays, out)


LIBRARY = NumPy()


def library_for(kind: type) -> Library:
    """Takes any class that NumPy is to read."""
    if kind in _PLAIN or issubclass(kind, np.generic):
        return LIBRARY
    if not issubclass(kind, np.ndarray):
        if hasattr(kind, "__array_function__"):
            refuse_class(kind, "numpy.asarray(x)")
        return LIBRARY
    base = next(plain for plain in reversed(_PLAIN) if issubclass(kind, plain))
    if overrides(kind, base, _HOOKS if base is np.ndarray else (*_HOOKS, "__array_wrap__")):
        refuse_class(kind, "x.filled(0)" if issubclass(kind, np.ma.MaskedArray) else "numpy.asarray(x)")
    return NumPy(kind) if base is np.ndarray else LIBRARY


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


def _keeps_kind(source: Any, target: Any) -> bool:
    return np.can_cast(source, target, "same_kind")


class Layout(NamedTuple):
    """That of a new result: row-major memory, and the order in which the result has its axes."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    axes: tuple[int, ...]

    def empty(self) -> Array:
        return np.empty(self.shape, self.dtype).transpose(self.axes)


def choose_layout(subscripts: Subscripts, arrays: Sequence[Array], dtype: Any, order: str | None) -> Layout | None:
    """For a row-major result, and for operands that do not fit, it gives None."""
    letter = "K" if order is None else order.upper()
    if letter not in ("A", "C", "F", "K"):
        raise ArgumentError(f"order is one of 'C', 'F', 'A' and 'K', not {order!r}")
    if letter == "A":
        letter = "F" if all(array.flags.f_contiguous for array in arrays) else "C"
    if letter == "C" or (letter == "K" and all(array.flags.c_contiguous for array in arrays)):
        return None
    steps = [(array.shape, [stride // max(array.itemsize, 1) for stride in array.strides]) for array in arrays]
    found = _native.choose_layout(native_einsum(subscripts), steps, letter == "F")
    if found is None:
        return None
    return Layout(tuple(found[0]), np.result_type(*arrays) if dtype is None else np.dtype(dtype), tuple(found[1]))
