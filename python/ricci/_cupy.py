"""CuPy's arrays."""

from typing import Any

import cupy

from ricci._dtypes import COMMON_NAMES
from ricci._library import Library

_NO_WAIT = -1


class CuPy(Library):
    name = "CuPy"

    def export(self, array: Any) -> object:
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


LIBRARY = CuPy()
