"""What Ricci needs to know of an array library."""

import abc
from collections.abc import Iterable, Sequence
from typing import Any

from ricci import _native
from ricci._options import Options
from ricci._subscripts import Path, Subscripts, native_einsum


class Library(abc.ABC):
    """The native module calls the first four methods. It names a device by its GPU's ordinal, or None for the CPU."""

    name: str

    @abc.abstractmethod
    def export(self, array: Any) -> object:
        """A DLPack capsule of the array, or an array that DLPack's C exchange API can describe."""

    def export_output(self, array: Any) -> object:
        """The same for an array of the caller's that is about to be written."""
        return self.export(array)

    @abc.abstractmethod
    def empty(self, shape: list[int], strides: list[int], dtype: str, gpu: int | None) -> tuple[Any, int]:
        """A row-major array that work on the current stream may use, and its address."""

    def stream(self, gpu: int) -> int:
        """The handle of the current stream."""
        return 0

    def finish(self, array: Any) -> Any:
        """What the caller gets for an array from `empty`."""
        return array

    def refuse_gradients(self, arrays: Iterable[Any], caller: str) -> None:  # noqa: B027
        """Raises if the library is tracking the derivative of any of these."""

    def einsum(
        self,
        subscripts: Subscripts,
        operands: Sequence[Any],
        out: Any,
        dtype: Any,
        path: Path | None,
        options: Options | None,
    ) -> Any:
        call = native_einsum(subscripts, dtype, path, options)
        result = _native.einsum(self, call, operands, out)
        return self.finish(result) if out is None else out
