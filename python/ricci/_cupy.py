"""CuPy's arrays."""

import math
from typing import Any

import cupy
import numpy as np

from ricci._dtypes import COMMON_NAMES
from ricci._errors import ArgumentError
from ricci._library import Library, refuse_class

_NO_WAIT = -1


class CuPy(Library):
    name = "CuPy"

    def export(self, array: Any) -> object:
        if math.gcd(*array.strides) % array.itemsize:
            _check_strides(array)
        return array.__dlpack__(stream=_NO_WAIT)

    def empty(self, shape: list[int], strides: list[int], dtype: str, gpu: int | None) -> tuple[Any, int]:
        if gpu != cupy.cuda.runtime.getDevice():
            with cupy.cuda.Device(gpu):
                return self.empty(shape, strides, dtype, gpu)
        array = cupy.ndarray(shape, COMMON_NAMES[dtype])
        return array, array.data.ptr

    def stream(self, gpu: int) -> int:
        handle: int = cupy.cuda.get_current_stream(gpu).ptr
        return handle

    def adopt(self, array: Any, beside: Any) -> Any:
        with beside.device:
            return cupy.asarray(array)

    def scalar(self, number: np.generic, beside: Any) -> Any:
        with beside.device:
            return cupy.full((), number, number.dtype)


LIBRARY = CuPy()


def library_for(kind: type) -> Library:
    if kind is not cupy.ndarray:
        refuse_class(kind, "a cupy.ndarray")
    return LIBRARY


def _check_strides(array: Any) -> None:
    """DLPack counts strides in elements, and CuPy would round these."""
    for extent, stride in zip(array.shape, array.strides, strict=True):
        if extent > 1 and stride % array.itemsize:
            raise ArgumentError(f"a stride of {stride} bytes is no whole number of elements of {array.dtype}")
