"""`ricci.BlockArray`."""

import functools
import numbers
import operator
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np

from ricci import _native
from ricci._block_call import BlockCall, Structure
from ricci._casting import promote
from ricci._dispatch import library_of
from ricci._dtypes import common_name
from ricci._errors import ArgumentError
from ricci._options import Options
from ricci._subscripts import Path, Subscripts, Terms


class BlockArray:
    """A block-sparse array. `einsum` takes it, and gives another.

    Arrays with the same sections can be added and subtracted, and a number or an array of rank 0 can scale one.

    Args:
        sections: For each axis, the extents of its sections.
        blocks: The blocks that are present, in any order, each with a section number for each axis.
        data: Their elements, block after block and each row-major, in an array of one axis. It is not copied.
    """

    __array_ufunc__ = None  # So that NumPy's scalars leave their products to `__rmul__`.

    def __init__(self, sections: Sequence[Sequence[int]], blocks: Sequence[Sequence[int]], data: Any) -> None:
        lists = _read_lists(sections, "axis"), _read_lists(blocks, "block")
        try:
            self._structure = _native.BlockStructure(*lists)
        except TypeError:
            _check_integers(lists[0], "the sections of axis")
            _check_integers(lists[1], "the section numbers of block")
            raise
        self._data = _checked(self._structure, data)

    @staticmethod
    def _of(structure: Structure, data: Any) -> "BlockArray":
        assert structure is not None
        made = object.__new__(BlockArray)
        made._structure, made._data = structure, data
        return made

    @functools.cached_property
    def sections(self) -> tuple[tuple[int, ...], ...]:
        return tuple(map(tuple, self._structure.sections))

    @functools.cached_property
    def blocks(self) -> tuple[tuple[int, ...], ...]:
        return tuple(map(tuple, self._structure.blocks))

    @property
    def data(self) -> Any:
        return self._data

    @data.setter
    def data(self, data: Any) -> None:
        self._data = _checked(self._structure, data)

    @property
    def shape(self) -> tuple[int, ...]:
        """That of the dense array."""
        return tuple(self._structure.shape)

    @property
    def ndim(self) -> int:
        return len(self._structure.shape)

    @property
    def dtype(self) -> Any:
        return self._data.dtype

    def with_data(self, data: Any) -> "BlockArray":
        """The same blocks with other elements."""
        return BlockArray._of(self._structure, _checked(self._structure, data))

    def to_dense(self) -> Any:
        """A new array of the data's library, with zeros where there is no block."""
        return self._rearranged(self.shape)

    def conj(self) -> "BlockArray":
        return self.with_data(self._data.conj())

    def vdot(self, other: "BlockArray") -> Any:
        """The sum of the products of its conjugate's elements and the other's, as an array of rank 0."""
        axes = tuple(range(self.ndim))
        dtype = promote([common_name(self.dtype), common_name(other.dtype)])
        call = BlockCall(Terms((axes, axes), ()), (self._structure, other._structure), (), dtype)
        return _contract(call, [self._data.conj(), other._data])[1]

    def norm(self) -> Any:
        """The Frobenius norm, as an array of rank 0."""
        return self.vdot(self).real ** 0.5

    def item(self) -> Any:
        """The only element."""
        return self.to_dense().item()

    def __float__(self) -> float:
        return float(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())

    def __add__(self, other: "BlockArray") -> "BlockArray":
        return self._combined(operator.add, other)

    def __sub__(self, other: "BlockArray") -> "BlockArray":
        return self._combined(operator.sub, other)

    def __neg__(self) -> "BlockArray":
        return self.with_data(-self._data)

    def __mul__(self, factor: Any) -> "BlockArray":
        return self._scaled(operator.mul, factor)

    __rmul__ = __mul__

    def __truediv__(self, divisor: Any) -> "BlockArray":
        return self._scaled(operator.truediv, divisor)

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("only ricci.einsum takes a block array as it is: elsewhere, pass its to_dense()")

    def __reduce__(self) -> tuple[Any, ...]:
        return BlockArray, (self.sections, self.blocks, self._data)

    def __repr__(self) -> str:
        return (
            f"<ricci.BlockArray of {self.dtype}, with the shape {self.shape} and {self._structure.block_count} blocks>"
        )

    def _rearranged(self, wanted: _native.BlockStructure | tuple[int, ...]) -> Any:
        if isinstance(wanted, _native.BlockStructure) and wanted.equals(self._structure):
            return self._data
        return _contract(BlockCall("...->...", (self._structure,), wanted, self.dtype), [self._data])[1]

    def _combined(self, combine: Callable[[Any, Any], Any], other: Any) -> "BlockArray":
        if not isinstance(other, BlockArray):
            return NotImplemented  # type: ignore[no-any-return]
        library_of([self._data, other._data])
        both = self._structure.united(other._structure)
        return BlockArray._of(both, combine(self._rearranged(both), other._rearranged(both)))

    def _scaled(self, combine: Callable[[Any, Any], Any], number: Any) -> "BlockArray":
        if not isinstance(number, numbers.Number) and getattr(number, "ndim", None) != 0:
            return NotImplemented  # type: ignore[no-any-return]
        return self.with_data(combine(self._data, number.to_dense() if isinstance(number, BlockArray) else number))


def block_einsum(
    subscripts: Subscripts, operands: Sequence[Any], out: Any, dtype: Any, path: Path | None, options: Options | None
) -> Any:
    structures = tuple([operand._structure if isinstance(operand, BlockArray) else None for operand in operands])
    arrays = [operand._data if isinstance(operand, BlockArray) else operand for operand in operands]
    if out is None:
        return BlockArray._of(*_contract(BlockCall(subscripts, structures, None, dtype, path, options), arrays))

    wanted, elements = (out._structure, out._data) if isinstance(out, BlockArray) else (tuple(out.shape), out)
    library_of([*arrays, elements])
    elements[...] = _contract(BlockCall(subscripts, structures, wanted, dtype or out.dtype, path, options), arrays)[1]
    return out


def _contract(call: BlockCall, arrays: Sequence[Any]) -> tuple[Structure, Any]:
    library = library_of(arrays)
    made = library.unless_watched(arrays, call.execute, arrays)
    if made is None:
        return library.contract_watched(call, arrays)
    return made[0], library.finish(made[1], arrays, None)


def _read_lists(lists: Any, each: str) -> Any:
    if hasattr(lists, "tolist"):
        return lists.tolist()
    if isinstance(lists, str) or not hasattr(lists, "__iter__"):
        raise TypeError(f"a block array needs a list of integers for each {each}, not a {type(lists).__name__}")
    return list(lists)


def _check_integers(lists: Sequence[Any], subject: str) -> None:
    for position, items in enumerate(lists):
        if not np.iterable(items) or not all(hasattr(item, "__index__") and abs(item) < 2**63 for item in items):
            raise TypeError(f"{subject} {position} must be a list of 64-bit integers, not {items!r}") from None


def _checked(structure: _native.BlockStructure, data: Any) -> Any:
    if not hasattr(data, "shape"):
        data = np.asarray(data)
    if tuple(data.shape) != (structure.size,):
        raise ArgumentError(
            f"the data have the shape {list(data.shape)}, but they need one axis, with the {structure.size} elements "
            f"of the {structure.block_count} blocks"
        )
    return data
