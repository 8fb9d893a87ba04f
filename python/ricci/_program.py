"""Statements as a pure function of arrays, and the other such functions that a framework derives from one."""

import ast
import dataclasses
import functools
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

from ricci import _native
from ricci._dtypes import name_of
from ricci._options import Options, to_native
from ricci._subscripts import Path, Subscripts, native_einsum

# An extent is a constant plus, unless the first item is None, that of an axis of an input.
Extent: TypeAlias = tuple[int | None, int, int]


class Given(NamedTuple):
    """The spec of each input of a program, and a number like each of its own."""

    specs: tuple[str, ...]
    numbers: tuple[str, ...] = ()

    @staticmethod
    def of(specs: Iterable[str], numbers: Iterable[complex | str]) -> "Given":
        """Only the value of an integer or a constant can matter. Numbers are kept as text, since 0 == 0.0."""
        return Given(
            tuple(specs), tuple(repr(number if isinstance(number, int | str) else type(number)()) for number in numbers)
        )


@dataclasses.dataclass(frozen=True)
class Program:
    """The methods that derive a program append its new inputs to these."""

    text: str
    inputs: tuple[str, ...]
    results: tuple[str, ...]
    numbers: tuple[str, ...] = ()
    options: Options | None = None

    @staticmethod
    @functools.lru_cache(maxsize=1024)
    def of_einsum(
        subscripts: Subscripts, dtype: Any, path: Path | None, options: Options | None, specs: tuple[str, ...]
    ) -> "Program":
        statements = _native.statements_of(native_einsum(subscripts, dtype, path), specs)
        return Program(statements.text, tuple(statements.tensors), tuple(statements.results), (), options)

    def without_writes(self, written: Collection[str]) -> "Program":
        """The same, but these inputs, which it assigns, keep their values. They become its last results."""
        before = dict(zip(written, self._new_names(f"{name}_before" for name in written), strict=True))
        copies = "".join(f"{name}[...] = {old}[...]; " for name, old in before.items())
        inputs = tuple(before.get(name, name) for name in self.inputs)
        results = (*(name for name in self.results if name not in before), *written)
        return dataclasses.replace(self, text=copies + self.text, inputs=inputs, results=results)

    def tangents(self, changed: Sequence[int], wanted: Sequence[int], saved: Sequence[int] = ()) -> "Program":
        """It takes what was saved, and the tangents of the `changed` inputs. It gives those of some results."""
        sources = [self.inputs[position] for position in changed]
        results = [self.results[position] for position in wanted]
        names = self._new_names([*(f"saved{number}" for number in saved), *(f"d{name}" for name in sources + results)])
        kept, given, made = names[: len(saved)], names[len(saved) : -len(results)], names[-len(results) :]
        pairs = ", ".join(f"{name}, {tangent}" for name, tangent in zip(sources, given, strict=True))
        text = f"{self.text}\n{', '.join(made)} = jvp[{', '.join(results)}]({pairs})"
        if saved:
            text += f"\nreuse{list(saved)}({', '.join(kept)})"
        return dataclasses.replace(self, text=text, inputs=(*self.inputs, *kept, *given), results=made)

    def mapped(self, batched: Iterable[int]) -> "Program":
        """These inputs, and all its results, have one more axis, which is their first."""
        results = self._new_names(f"each_{name}" for name in self.results)
        over = ", ".join(self.inputs[position] for position in batched)
        text = f"{self.text}\n{', '.join(results)} = vmap[{over}]({', '.join(self.results)})"
        return dataclasses.replace(self, text=text, results=results)

    def statements(self, given: Given) -> _native.Statements:
        numbers = [(name, ast.literal_eval(text)) for name, text in zip(self.numbers, given.numbers, strict=True)]
        return _native.Statements(self.text, list(zip(self.inputs, given.specs, strict=True)), numbers, self.results)

    def _new_names(self, stems: Iterable[str]) -> tuple[str, ...]:
        names: list[str] = []
        for name in stems:
            while name in self.text or name in names:
                name += "'"
            names.append(name)
        return tuple(names)


class Gradient(NamedTuple):
    """`forward` also gives the reductions that are `saved`. `backward` takes those, and then the cotangents."""

    forward: Program
    backward: Program
    saved: tuple[int, ...]
    unread: frozenset[int]


@functools.lru_cache(maxsize=1024)
def gradient_of(
    program: Program, given: Given, by: tuple[int, ...], device: str = "cpu", saved: tuple[int, ...] | None = None
) -> Gradient:
    """Unless `saved` is given, it is chosen for the device."""
    options = to_native(dataclasses.replace(program.options or Options(), device=device, target=""))
    made = _native.differentiate(
        program.statements(given), [program.inputs[position] for position in by], options, saved
    )
    forward, backward = (
        dataclasses.replace(program, text=half.text, inputs=tuple(half.tensors), results=tuple(half.results))
        for half in (made.forward, made.backward)
    )
    unread = frozenset(position for position, name in enumerate(program.inputs) if name in made.unread)
    return Gradient(forward, backward, tuple(made.saved), unread)


@functools.lru_cache(maxsize=1024)
def shapes_of(program: Program, given: Given) -> list[tuple[str, list[Extent]]]:
    """Ricci's name for the type of each result, and its extents."""
    return program.statements(given).shapes()


def spec_of(dtype: Any, shape: Iterable[int | str]) -> str:
    return f"{name_of(dtype)}[{','.join(map(str, shape))}]"
