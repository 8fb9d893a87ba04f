"""The derivatives of block-sparse einsums in PyTorch. Each is another such einsum, so those of every order exist."""

from collections.abc import Sequence
from typing import Any

import torch

from ricci._block_call import BlockCall, Structure
from ricci._subscripts import Terms, extents_of, spell_out
from ricci._torch import LIBRARY


def contract(call: BlockCall, arrays: Sequence[Any]) -> tuple[Structure, Any]:
    data, structure = _Contraction.apply(_Opaque(call), *arrays)
    return structure, data


class _Opaque:
    """PyTorch would look inside a tuple."""

    def __init__(self, call: BlockCall) -> None:
        self.call = call


def _gradient(call: BlockCall, arrays: Sequence[Any], position: int, cotangent: Any) -> Any:
    """The cotangent takes the operand's place, and the result has just that operand's blocks."""
    shapes = [tuple((array if own is None else own).shape) for own, array in zip(call.structures, arrays, strict=True)]
    inputs, output = spell_out(call.subscripts, shapes)
    extents = extents_of(inputs, shapes)
    terms, structures, factors = list(inputs), list(call.structures), list(arrays)
    terms[position], factors[position] = output, cotangent.conj()
    structures[position] = None if isinstance(call.wanted, tuple) else call.wanted

    # Ones spread the gradient along a label that was summed alone, and an identity puts it on a diagonal.
    kept: list[int] = []
    for label in inputs[position]:
        if label in kept:
            kept.append(max(extents) + 1 + len(kept))
            terms.append((label, kept[-1]))
            factors.append(torch.eye(extents[label], dtype=cotangent.dtype, device=cotangent.device))
        else:
            kept.append(label)
            if not any(label in term for term in terms) or 1 in _extents_along(label, inputs, shapes):
                terms.append((label,))
                factors.append(cotangent.new_ones(()).expand(extents[label]))
    structures += [None] * (len(terms) - len(structures))

    operand, own = arrays[position], call.structures[position]
    wanted = tuple(extents[label] for label in inputs[position]) if own is None else own
    transposed = BlockCall(
        Terms(tuple(terms), tuple(kept)), tuple(structures), wanted, cotangent.dtype, None, call.options
    )
    conjugate = contract(transposed, factors)[1].sum_to_size(operand.shape)
    return (conjugate.conj().resolve_conj() if operand.is_complex() else conjugate.real).to(operand.dtype)


def _extents_along(label: int, terms: Sequence[Sequence[int]], shapes: Sequence[Sequence[int]]) -> set[int]:
    return {shape[term.index(label)] for term, shape in zip(terms, shapes, strict=True) if label in term}


class _Contraction(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    @staticmethod
    def forward(held: _Opaque, *arrays: Any) -> Any:
        structure, data = held.call.execute(LIBRARY, arrays)
        return data, structure

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        (held, *arrays), (data, structure) = inputs, output
        ctx.call = held.call._replace(wanted=tuple(data.shape) if structure is None else structure, dtype=data.dtype)
        ctx.save_for_backward(*arrays)
        ctx.save_for_forward(*arrays)

    @staticmethod
    def backward(ctx: Any, cotangent: Any, _: None) -> Any:
        return None, *(
            _gradient(ctx.call, ctx.saved_tensors, position, cotangent) if is_needed else None
            for position, is_needed in enumerate(ctx.needs_input_grad[1:])
        )

    @staticmethod
    def jvp(ctx: Any, _: None, *tangents: Any) -> Any:
        arrays = ctx.saved_tensors
        changed = [(at, tangent) for at, tangent in enumerate(tangents) if tangent is not None]
        return sum(contract(ctx.call, [*arrays[:at], tangent, *arrays[at + 1 :]])[1] for at, tangent in changed), None
