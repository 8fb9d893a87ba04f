"""What Ricci needs to know of an array library."""

import abc
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from ricci import _native
from ricci._block_call import BlockCall, Structure
from ricci._casting import Casting, product_type
from ricci._options import Options
from ricci._program import Program
from ricci._subscripts import Path, Subscripts, native_einsum


class Library(abc.ABC):
    """The native module calls the first five methods. It names a device by its GPU's ordinal, or None for the CPU.

    Attributes:
        is_on_host: Its arrays are the CPU's, even if they view managed memory.
        out_promotes: The type of an einsum's output takes part in promotion, even among floats.
        subclass: The class that results get, in place of the library's own.
        is_wrapped: The arrays only stand for others, as a tracer's do, so the library must see every call.
    """

    name: str
    is_on_host = False
    out_promotes = False

    def __init__(self, subclass: type | None = None, *, is_wrapped: bool = False) -> None:
        self.subclass = subclass
        self.is_wrapped = is_wrapped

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

    def is_deterministic(self) -> bool:
        """Whether the user has asked the library for equal bits from equal calls."""
        return False

    def finish(self, array: Any, operands: Iterable[Any], asked: str | None) -> Any:
        """What the caller gets for an array from `empty`. `asked` is the call's `dtype`, or its statements."""
        return array

    @abc.abstractmethod
    def scalar(self, number: np.generic, beside: Any) -> Any:
        """An array of rank 0, on the device of another array."""

    @abc.abstractmethod
    def adopt(self, array: NDArray[Any], beside: Any) -> Any:
        """The elements of an array of NumPy's, on the device of another array."""

    def permute(self, array: Any, axes: tuple[int, ...]) -> Any:
        return array.transpose(axes)

    def keeps_type_of(self, number: np.generic) -> bool:
        """Whether a scalar of NumPy's promotes as an array does, and not as a Python number."""
        return True

    def unless_watched(self, arrays: Iterable[Any], native: Callable[..., Any], *arguments: Any) -> Any:
        """Calls a native function, or gives None if the library must see the call, to differentiate or trace it."""
        return native(self, *arguments)

    def run_watched(
        self, program: Program, written: Sequence[str], arrays: dict[str, Any], numbers: Sequence[Any]
    ) -> dict[str, Any]:
        """Runs statements as an operation of the library's own, and gives their results by name."""
        raise NotImplementedError

    def contract_watched(self, call: BlockCall, arrays: Sequence[Any]) -> tuple[Structure, Any]:
        """The same for a block-sparse einsum."""
        raise TypeError(f"{self.name} cannot trace or differentiate an einsum of block arrays: use PyTorch's tensors")

    def product_type(
        self, subscripts: Subscripts, operands: Sequence[Any], out: Any, dtype: Any, casting: Casting
    ) -> str | None:
        """The `dtype` to compile an einsum with. Operands and `out` need only have a `dtype` and a `shape`."""
        types = tuple([operand.dtype for operand in operands])
        return product_type(types, None if out is None else out.dtype, dtype, casting, self.out_promotes)

    def protect(self, result: Any, subscripts: Subscripts, operand: Any) -> None:  # noqa: B027
        """Sees to the new result of an einsum of one operand, which the caller may take for a view."""

    def einsum(
        self,
        subscripts: Subscripts,
        operands: Sequence[Any],
        out: Any,
        dtype: Any,
        casting: Casting,
        path: Path | None,
        options: Options | None,
    ) -> Any:
        if out is not None or dtype is not None or casting != "same_kind":
            dtype = self.product_type(subscripts, operands, out, dtype, casting)
        result = _native.einsum(self, native_einsum(subscripts, dtype, path, options), operands, out)
        return self.finish(result, operands, dtype) if out is None else out


def overrides(kind: type, base: type, hooks: Iterable[str]) -> bool:
    """Whether a class defines any of these methods apart from `base`."""
    return any(hook in vars(ancestor) for ancestor in kind.__mro__ if ancestor not in base.__mro__ for hook in hooks)


def refuse_class(kind: type, conversion: str) -> NoReturn:
    raise TypeError(
        f"Ricci would drop what a {kind.__name__} holds beside its elements, such as a mask, a unit or the behaviour "
        f"of a subclass: to use the elements alone, pass {conversion}"
    )
