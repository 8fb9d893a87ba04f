"""The arrays of any library that follows the array API standard."""

import re
from collections.abc import Iterable
from types import ModuleType
from typing import Any

import numpy as np

from ricci import _native
from ricci._dtypes import COMMON_NAMES, common_name
from ricci._errors import DTypeError
from ricci._library import Library

_CUDA = 2
_CUDA_MANAGED = 13
_LEGACY_DEFAULT_STREAM = 1


class Standard(Library):
    """Such a library need neither let its arrays be written nor name its stream.

    So Ricci makes each result in memory of its own, on the default stream, and waits for it.
    """

    def __init__(self, namespace: ModuleType, *, is_wrapped: bool = False) -> None:
        super().__init__(is_wrapped=is_wrapped)
        self.name = namespace.__name__
        self._namespace = namespace

    def export(self, array: Any) -> object:
        stream = _LEGACY_DEFAULT_STREAM if array.__dlpack_device__()[0] in (_CUDA, _CUDA_MANAGED) else None
        try:
            return array.__dlpack__(stream=stream, max_version=(1, 0))  # The older version refuses a read-only array.
        except (TypeError, ValueError):  # The standard has had `max_version` since 2023.
            return array.__dlpack__(stream=stream)

    def export_output(self, array: Any) -> object:
        raise TypeError(f"an array of {self.name} cannot be written: leave the output out, and Ricci makes a new one")

    def empty(self, shape: list[int], strides: list[int], dtype: str, gpu: int | None) -> tuple[Any, int]:
        memory = _native.empty(shape, dtype, gpu)
        return (memory, dtype), _native.address_of(memory.__dlpack__())

    def finish(self, array: Any, operands: Iterable[Any], asked: str | None) -> Any:
        memory, dtype = array
        kind, ordinal = memory.__dlpack_device__()
        if kind == _CUDA:
            _native.synchronize(f"cuda:{ordinal}")
        result = self._namespace.from_dlpack(memory)
        if common_name(result.dtype) != COMMON_NAMES[dtype]:
            self._check_narrowing(memory, dtype, common_name(result.dtype), asked)
        # DLPack knows one CPU, but a library may have several.
        elsewhere = [operand.device for operand in operands if operand.device != result.device]
        return result.to_device(elsewhere[0]) if elsewhere else result

    def adopt(self, array: Any, beside: Any) -> Any:
        return self._namespace.asarray(array, device=beside.device)

    def scalar(self, number: np.generic, beside: Any) -> Any:
        return self.adopt(number, beside)

    def permute(self, array: Any, axes: tuple[int, ...]) -> Any:
        return self._namespace.permute_dims(array, axes)

    def _check_narrowing(self, memory: Any, dtype: str, narrow: str, asked: str | None) -> None:
        """JAX has 32 bits where NumPy promotes to 64. That will do, unless more were asked for or an integer wraps."""
        wide = COMMON_NAMES[dtype]
        is_lossy = asked == wide or re.search(rf"\b{dtype}\s*\(", asked or "") is not None
        if not is_lossy and np.issubdtype(wide, np.integer):
            values = np.from_dlpack(_native.copy_to_host(memory.__dlpack__()))
            is_lossy = not np.array_equal(values, values.astype(narrow))
        if is_lossy:
            raise DTypeError(
                f"the result needs {wide}, but {self.name} would narrow it to {narrow}: turn on its 64-bit types, "
                "as jax_enable_x64 does, or cast the result"
            )
