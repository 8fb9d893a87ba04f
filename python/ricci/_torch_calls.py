"""What PyTorch's operators run."""

import contextlib
import dataclasses
import functools
import json
import os
from collections.abc import Sequence
from typing import Any

import torch

from ricci import _native
from ricci._contraction import Contraction
from ricci._dtypes import COMMON_NAMES
from ricci._errors import Error
from ricci._options import Options, to_native
from ricci._program import Given, Program, gradient_of, shapes_of, spec_of
from ricci._subscripts import Path, Terms, native_einsum
from ricci._torch import LIBRARY

# Up to this many operands, each gradient is an einsum, which needs no compiler. More share their partial products.
_MOST_SEPARATE_GRADIENTS = 3


@dataclasses.dataclass(frozen=True)
class Statements:
    """Its plain numbers are its `extras`. Its last results are the reductions that `forward` saves of `program`."""

    program: Program
    forward: Program
    saved: tuple[int, ...] = ()

    def execute(self, tensors: Sequence[Any], extras: Sequence[Any]) -> list[Any]:
        forward = self.forward
        arrays = dict(zip(forward.inputs, tensors, strict=True))
        numbers = list(zip(forward.numbers, extras, strict=True))
        made: list[Any] = _native.run(
            LIBRARY, forward.text, arrays, numbers, forward.results, to_native(forward.options)
        )
        return made

    def fake(self, tensors: Sequence[Any], extras: Sequence[Any]) -> list[Any]:
        """If the statements cannot take dynamic extents, the graph is made for these very ones."""
        results = shapes_of(self.forward, given_of(tensors, extras))
        shapes = [[extent for _, _, extent in extents] for _, extents in results]
        if any(type(size) is not int for tensor in tensors for size in tensor.shape):
            shapes = self._symbolic_shapes(tensors, extras, shapes)
        types = [getattr(torch, COMMON_NAMES[dtype]) for dtype, _ in results]
        return [tensors[0].new_empty(shape, dtype=dtype) for shape, dtype in zip(shapes, types, strict=True)]

    def _symbolic_shapes(self, tensors: Sequence[Any], extras: Sequence[Any], present: list[list[int]]) -> Any:
        with contextlib.suppress(Error):
            shapes = [
                [more if name is None else tensors[name].shape[axis] + more for name, axis, more in extents]
                for _, extents in shapes_of(self.forward, given_of(tensors, extras, "?{}"))
            ]
            if [list(map(_present, shape)) for shape in shapes] == present:
                return shapes
        for tensor in tensors:
            list(map(int, tensor.shape))  # Each makes a guard.
        return present


@dataclasses.dataclass(frozen=True)
class Einsum:
    """The shape of its result is its `extras`."""

    form: Contraction
    dtype: str
    path: Path | None = None
    options: Options | None = None

    def execute(self, tensors: Sequence[Any], extras: Sequence[Any]) -> list[Any]:
        """One einsum, in which a broadcast is a stride of 0 in an operand, and a diagonal is a view of the result."""
        inputs, output = self.form
        extents = dict(zip(output, extras, strict=True))
        first, *others = tensors
        absent = tuple(label for label in extents if all(label not in term for term in inputs))
        factors = [first.expand(*map(extents.get, absent), *first.shape) if absent else first, *others]
        call = native_einsum(
            Terms((absent + inputs[0], *inputs[1:]), tuple(extents)), self.dtype, self.path, self.options
        )
        if len(extents) == len(output):
            return [_native.einsum(LIBRARY, call, factors, None)]
        result = self.fake(tensors, extras)[0].zero_()
        strides = list(zip(output, result.stride(), strict=True))
        steps = [sum(step for of, step in strides if of == label) for label in extents]
        _native.einsum(LIBRARY, call, factors, result.as_strided(list(extents.values()), steps))
        return [result]

    def fake(self, tensors: Sequence[Any], extras: Sequence[Any]) -> list[Any]:
        return [tensors[0].new_empty(extras, dtype=getattr(torch, self.dtype))]

    def as_program(self, tensors: Sequence[Any]) -> Program | None:
        """If its gradients are best found together."""
        if len(tensors) <= _MOST_SEPARATE_GRADIENTS or not self.form.is_einsum():
            return None
        return Program.of_einsum(Terms(*self.form), self.dtype, self.path, self.options, given_of(tensors).specs)


Call = Statements | Einsum


def with_saved(program: Program, tensors: Sequence[Any], numbers: Sequence[Any]) -> Statements:
    """The call that also gives what the gradients by these tensors will need."""
    by = tuple(position for position, tensor in enumerate(tensors) if tensor.requires_grad)
    given = given_of(tensors, numbers) if by and torch.is_grad_enabled() else None
    if given is None or all(dtype[0] in "iu" or dtype == "bool" for dtype, _ in shapes_of(program, given)):
        return Statements(program, program)
    device = tensors[0].device
    gradient = gradient_of(program, given, by, str(device) if device.type == "cuda" else "cpu")
    return Statements(program, gradient.forward, gradient.saved)


def given_of(tensors: Sequence[Any], numbers: Sequence[Any] = (), symbol: str = "{}") -> Given:
    """A symbolic extent is written by this format, with the value that it has while the graph is made."""
    specs = (
        spec_of(each.dtype, (size if type(size) is int else symbol.format(_present(size)) for size in each.shape))
        for each in tensors
    )
    return Given.of(specs, numbers)


def _present(size: Any) -> int:
    return size if type(size) is int else int(size.node.hint or 2)


@functools.lru_cache(maxsize=1024)
def to_text(call: Call) -> str:
    """An operator takes its call as JSON, so that a graph can be stored."""
    return json.dumps(dataclasses.asdict(call), default=os.fspath, ensure_ascii=False)


@functools.lru_cache(maxsize=1024)
def from_text(text: str) -> Call:
    return _revive(json.loads(text))  # type: ignore[no-any-return]


def _revive(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_revive, value))
    if not isinstance(value, dict):
        return value
    fields = {name: _revive(item) for name, item in value.items()}
    if "form" in fields:
        return Einsum(Contraction(*fields.pop("form")), **fields)
    return (Statements if "program" in fields else Program if "text" in fields else Options)(**fields)
