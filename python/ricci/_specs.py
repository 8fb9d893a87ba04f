"""Arrays, and what stands for them where only their types and shapes count."""

import dataclasses
import operator
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ricci import _native
from ricci._constant import Constant
from ricci._dispatch import library_of
from ricci._dtypes import COMMON_NAMES
from ricci._options import Options

# An output's position, an input's position, and whether they are the very same view.
Aliases: TypeAlias = list[tuple[int, int, bool]]


class Description(NamedTuple):
    """An array, or a spec alone. `addresses` is the least range that holds the elements."""

    spec: str
    device: str | None = None
    addresses: tuple[int, int] = (0, 0)

    @property
    def dtype(self) -> str:
        return COMMON_NAMES[_native.type_and_shape(self.spec)[0]]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(_native.type_and_shape(self.spec)[1])


def arrays_among(operands: Iterable[Any]) -> list[Any]:
    return [operand for operand in operands if not isinstance(operand, str | tuple)]


def describe(operand: Any) -> Description:
    """Takes an array, a spec such as "f32[128,64]", or a shape."""
    if isinstance(operand, Constant):
        raise TypeError("a plan with a constant is compiled from index statements, such as y[i] = C[i,j] * x[j]")
    if isinstance(operand, str):
        return Description(operand)
    if isinstance(operand, tuple):
        return Description(f"f32{[operator.index(extent) for extent in operand]}")
    return Description(*_native.describe(library_of([operand]), operand))


def shape_of(operand: Any) -> tuple[int, ...]:
    return tuple(np.shape(describe(operand) if isinstance(operand, str | tuple) else operand))


def place(options: Options | None, operands: Iterable[Description]) -> Options:
    """Unless the options say where to run, it is where the arrays are."""
    options = options or Options()
    if options.device is not None or options.target:
        return options
    return dataclasses.replace(options, device=next((operand.device for operand in operands if operand.device), None))


def find_aliases(outputs: Sequence[Description], inputs: Sequence[Description]) -> Aliases:
    """The pairs that overlap. One object on both sides is a name that is updated, which needs no declaring."""
    return [
        (output, source, written == read)
        for output, written in enumerate(outputs)
        for source, read in enumerate(inputs)
        if written is not read
        and max(written.addresses[0], read.addresses[0]) < min(written.addresses[1], read.addresses[1])
    ]
