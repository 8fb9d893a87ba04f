"""JAX's arrays, and those of any other library that follows the array API standard."""

from types import ModuleType
from typing import Any

from ricci import _native
from ricci._library import Library

_CUDA = 2
_LEGACY_DEFAULT_STREAM = 1


class Standard(Library):
    """Such a library need neither let its arrays be written nor name its stream.

    So Ricci makes each result in memory of its own, on the default stream, and waits for it.
    """

    def __init__(self, namespace: ModuleType) -> None:
        self.name = namespace.__name__
        self._namespace = namespace

    def export(self, array: Any) -> object:
        if not hasattr(array, "__dlpack_device__"):
            raise TypeError("Ricci needs the elements of an array, so it cannot run under jax.jit, grad or vmap")
        is_on_gpu = array.__dlpack_device__()[0] == _CUDA
        return array.__dlpack__(stream=_LEGACY_DEFAULT_STREAM if is_on_gpu else None)

    def export_output(self, array: Any) -> object:
        raise TypeError(f"an array of {self.name} cannot be written: leave the output out, and Ricci makes a new one")

    def empty(self, shape: list[int], strides: list[int], dtype: str, gpu: int | None) -> tuple[Any, int]:
        array = _native.empty(shape, dtype, gpu)
        return array, _native.address_of(array.__dlpack__())

    def finish(self, array: Any) -> Any:
        kind, ordinal = array.__dlpack_device__()
        if kind == _CUDA:
            _native.synchronize(f"cuda:{ordinal}")
        return self._namespace.from_dlpack(array)
