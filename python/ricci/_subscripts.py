"""The forms in which a call gives an einsum's labels and its order."""

import functools
import operator
from collections.abc import Iterable, Sequence
from types import EllipsisType
from typing import Any, NamedTuple, TypeAlias

from ricci import _native
from ricci._dtypes import name_of
from ricci._errors import ArgumentError
from ricci._options import Options, to_native

Term: TypeAlias = tuple[int, ...]
Path: TypeAlias = tuple[tuple[int, ...], ...]
Optimize: TypeAlias = bool | str | Sequence[Any] | None

_ELLIPSIS = -1


class Terms(NamedTuple):
    """An einsum whose labels are numbers."""

    inputs: tuple[Term, ...]
    output: Term | None


Subscripts: TypeAlias = str | Terms


def split_arguments(arguments: tuple[Any, ...]) -> tuple[Subscripts, tuple[Any, ...]]:
    """Reads `subscripts, *operands` or `operand, labels, operand, labels, ..., [output labels]`."""
    if arguments and isinstance(arguments[0], str):
        return arguments[0], arguments[1:]
    if arguments and isinstance(arguments[0], bytes):
        return arguments[0].decode(), arguments[1:]
    if len(arguments) < 2:
        raise ArgumentError("an einsum needs subscripts and operands, or operands that each have a list of labels")
    inputs = tuple(_read_term(labels) for labels in arguments[1::2])
    output = _read_term(arguments[-1]) if len(arguments) % 2 else None
    return Terms(inputs, output), arguments[: 2 * len(inputs) : 2]


def _read_term(labels: Iterable[int | EllipsisType]) -> Term:
    if not isinstance(labels, Iterable):
        raise TypeError(f"an einsum starts with a string, or has a list of labels after each operand, not {labels!r}")
    return tuple(_read_label(label) for label in labels)


def _read_label(label: int | EllipsisType) -> int:
    if label is ...:
        return _ELLIPSIS
    if not 0 <= operator.index(label) < 2**62:
        raise ArgumentError(f"a label is a number from 0 to 2^62 - 1, not {label}")
    return operator.index(label)


def read_path(optimize: Optimize) -> Path | None:
    """The path that `optimize` gives. If it only names a way to search, Ricci's own search stands in."""
    if optimize is None or isinstance(optimize, bool | str):
        return None
    if not isinstance(optimize, Iterable):
        raise TypeError(f"optimize is a path, a bool or the name of a search, not {optimize!r}")
    steps: list[Any] = list(optimize)
    if steps and isinstance(steps[0], str):
        if steps[0] != "einsum_path":
            return None
        del steps[0]
    path = tuple(tuple(operator.index(position) for position in step) for step in steps)
    if not all(0 <= position < 2**62 for step in path for position in step):
        raise ArgumentError(f"a path holds positions in the list of operands, but this one is {path}")
    return path


@functools.lru_cache(maxsize=1024)
def native_einsum(
    subscripts: Subscripts, dtype: Any = None, path: Path | None = None, options: Options | None = None
) -> _native.Einsum:
    form = subscripts if isinstance(subscripts, str) else _native.LabelLists(*subscripts)
    return _native.Einsum(form, None if dtype is None else name_of(dtype), path, to_native(options))


def spell_out(subscripts: Subscripts, shapes: Sequence[Sequence[int]]) -> tuple[tuple[Term, ...], Term]:
    """One label for each axis of the operands and of the result. An ellipsis gets labels that no term has."""
    labels = native_einsum(subscripts).labels()
    unused = 1 + max((label for term in labels.inputs for label in term), default=0)

    def fill(term: list[int], count: int) -> Term:
        axes = range(unused + count, unused, -1)
        return tuple(axis for label in term for axis in (axes if label == _ELLIPSIS else [label]))

    counts = [len(shape) - len(term) + (_ELLIPSIS in term) for term, shape in zip(labels.inputs, shapes, strict=False)]
    return tuple(map(fill, labels.inputs, counts)), fill(labels.output or [], max(counts, default=0))


def extents_of(terms: Sequence[Term], shapes: Sequence[Sequence[int]]) -> dict[int, int]:
    """The extent of each label, to which an axis of extent 1 stretches."""
    extents: dict[int, int] = {}
    for term, shape in zip(terms, shapes, strict=False):
        for label, extent in zip(term, shape, strict=False):
            if extents.get(label, 1) == 1:
                extents[label] = extent
    return extents
