"""`ricci.tensordot` and `ricci.transpose`, which other libraries expect of a back end beside `einsum`."""

import functools
import operator
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from ricci._dispatch import library_of
from ricci._errors import ArgumentError
from ricci._numpy import NumPy
from ricci._options import Options, check_options
from ricci._subscripts import Terms

Axes: TypeAlias = int | Iterable[int | Iterable[int]]

_MOST_AXES = 64  # Of one array, in NumPy and in Ricci.


def tensordot(a: Any, b: Any, axes: Axes = 2, *, options: Options | None = None) -> Any:
    """Sums products over pairs of axes, as `numpy.tensordot` does. Under PyTorch it is differentiable.

    Args:
        a: An array of any library that `einsum` takes.
        b: Another of the same library.
        axes: The axes of `a` and those of `b`, or a number n for the last n of `a` and the first n of `b`.
        options: How to compile and run it.

    Returns:
        A new row-major array, with the other axes of `a` and then those of `b`.
    """
    if options is not None:
        check_options(options)
    library = library_of((a, b))
    operands = (np.asarray(a), np.asarray(b)) if library.is_on_host else (a, b)
    left_shape, right_shape = operands[0].shape, operands[1].shape
    terms, pairs = _contraction(len(left_shape), len(right_shape), _read_axes(axes))
    for left, right in pairs:
        if left_shape[left] != right_shape[right]:  # An einsum would stretch an extent of 1.
            raise ArgumentError(
                f"tensordot pairs axis {left} of a, of extent {left_shape[left]}, with axis {right} of b, "
                f"of extent {right_shape[right]}"
            )
    if type(library) is NumPy:
        return np.asanyarray(library.einsum(terms, operands, None, None, "same_kind", None, options, "C"))
    return library.einsum(terms, operands, None, None, "same_kind", None, options)


def transpose(a: Any, axes: Sequence[int] | None = None) -> Any:
    """The array with its axes in another order, by default reversed, as `numpy.transpose` gives it.

    It is a view wherever the library has views. Ricci reads any strides, so a later call needs no copy either.
    """
    library = library_of((a,))
    array = np.asanyarray(a) if library.is_on_host else a
    order = range(array.ndim - 1, -1, -1) if axes is None else _as_axes(axes)
    if len(order) != array.ndim:
        raise ArgumentError(f"transpose needs an order of all {array.ndim} axes, not {tuple(order)}")
    return library.permute(array, _normalized(order, array.ndim, "the array"))


def _as_axes(axes: Any) -> tuple[int, ...]:
    try:
        return tuple(map(operator.index, axes))
    except TypeError:
        return (operator.index(axes),)


def _read_axes(axes: Any) -> tuple[tuple[int, ...], ...]:
    try:
        sides = tuple(axes)
    except TypeError:
        count = operator.index(axes)
        if not 0 <= count <= _MOST_AXES:
            raise ArgumentError(f"tensordot cannot sum {count} pairs of axes") from None
        return tuple(range(-count, 0)), tuple(range(count))
    return tuple(map(_as_axes, sides))


def _normalized(axes: Sequence[int], rank: int, owner: str) -> tuple[int, ...]:
    for axis in axes:
        if not -rank <= axis < rank:
            raise ArgumentError(f"{owner} has {rank} axes, so it has no axis {axis}")
    counted = tuple(axis % rank for axis in axes)
    if len(set(counted)) != len(counted):
        raise ArgumentError(f"an axis of {owner} is repeated in {tuple(axes)}")
    return counted


@functools.lru_cache(maxsize=1024)
def _contraction(
    left_rank: int, right_rank: int, axes: tuple[tuple[int, ...], ...]
) -> tuple[Terms, tuple[tuple[int, int], ...]]:
    """The einsum, and the pairs of axes that it sums."""
    if len(axes) != 2 or len(axes[0]) != len(axes[1]):
        raise ArgumentError(f"the axes of tensordot are a number, or two lists of one length, not {axes}")
    pairs = tuple(zip(_normalized(axes[0], left_rank, "a"), _normalized(axes[1], right_rank, "b"), strict=True))
    partners = {right: left for left, right in pairs}
    left = tuple(range(left_rank))
    right = tuple(partners.get(axis, left_rank + axis) for axis in range(right_rank))
    return Terms((left, right), tuple(label for label in left + right if label not in partners.values())), pairs
