"""Einsums in a form that holds their gradients too."""

import functools
import itertools
from dataclasses import dataclass

from ricci._subscripts import Subscripts, Term, extents_of, spell_out


@dataclass(frozen=True)
class Contraction:
    """An einsum whose output may repeat a label, and is then zero off that diagonal, or have one that no input has.

    No axis stretches: one of extent 1 has a label of its own instead.
    """

    inputs: tuple[Term, ...]
    output: Term
    extents: dict[int, int]

    @staticmethod
    @functools.lru_cache(maxsize=1024)
    def of(subscripts: Subscripts, shapes: tuple[tuple[int, ...], ...]) -> "Contraction":
        terms, output = spell_out(subscripts, shapes)
        extents = extents_of(terms, shapes)
        unused = itertools.count(1 + max(extents, default=0))
        inputs = tuple(
            tuple(
                label if extent == extents[label] else next(unused) for label, extent in zip(term, shape, strict=True)
            )
            for term, shape in zip(terms, shapes, strict=True)
        )
        return Contraction(inputs, output, extents_of(inputs, shapes))

    def gradient(self, operand: int) -> "Contraction":
        """The same product, with the roles of the output and that operand exchanged."""
        inputs = list(self.inputs)
        inputs[operand] = self.output
        return Contraction(tuple(inputs), self.inputs[operand], self.extents)

    def shape_of(self, term: Term) -> list[int]:
        return [self.extents[label] for label in term]
