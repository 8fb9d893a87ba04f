"""PyTorch's tensors, and the derivatives of an einsum."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch.autograd import forward_ad
from torch.utils.dlpack import to_dlpack

from ricci import _native
from ricci._contraction import Contraction
from ricci._dtypes import COMMON_NAMES
from ricci._errors import ArgumentError
from ricci._library import Library
from ricci._options import Options
from ricci._subscripts import Path, Subscripts, Terms, native_einsum

_DTYPES = {own: getattr(torch, common) for own, common in COMMON_NAMES.items()}
_HAS_EXCHANGE_API = hasattr(torch.Tensor, "__dlpack_c_exchange_api__")


class PyTorch(Library):
    name = "PyTorch"

    def export(self, array: Any) -> object:
        # DLPack cannot say that a tensor's values differ from what its memory holds.
        if array.is_conj() or array.is_neg() or array._is_zerotensor():
            array = array.clone()
        return array if _HAS_EXCHANGE_API else to_dlpack(array)

    def export_output(self, array: Any) -> object:
        if array.is_conj() or array.is_neg():
            raise ArgumentError("an output cannot be a conjugated or a negated view")
        # So that a backward pass notices if it needs the old values.
        torch.autograd.graph.increment_version(array)
        return array if _HAS_EXCHANGE_API else to_dlpack(array)

    def empty(self, shape: list[int], strides: list[int], dtype: str, gpu: int | None) -> tuple[Any, int]:
        array = torch.empty_strided(shape, strides, dtype=_DTYPES[dtype], device=_device(gpu))
        return array, array.data_ptr()

    def stream(self, gpu: int) -> int:
        # The public torch.cuda.current_stream takes several microseconds.
        handle: int = torch._C._cuda_getCurrentRawStream(gpu)
        return handle

    def refuse_gradients(self, arrays: Iterable[Any], caller: str) -> None:
        if _is_tracked(arrays):
            raise ArgumentError(
                f"{caller} is not differentiable, but a tensor requires a gradient: use ricci.einsum with no out, "
                "detach the tensor, or call under torch.no_grad()"
            )

    def einsum(
        self,
        subscripts: Subscripts,
        operands: Sequence[Any],
        out: Any,
        dtype: Any,
        path: Path | None,
        options: Options | None,
    ) -> Any:
        if out is not None:
            self.refuse_gradients([*operands, out], "ricci.einsum with out")
        elif _is_tracked(operands):
            return _Einsum.apply(subscripts, dtype, path, options, *operands)
        return _native.einsum(self, native_einsum(subscripts, dtype, path, options), operands, out)


LIBRARY = PyTorch()


@functools.cache
def _device(gpu: int | None) -> Any:
    return torch.device("cpu" if gpu is None else f"cuda:{gpu}")


def _is_tracked(tensors: Iterable[Any]) -> bool:
    has_duals = forward_ad._current_level >= 0
    for tensor in tensors:
        if tensor.requires_grad and torch.is_grad_enabled():
            return True
        if has_duals and forward_ad.unpack_dual(tensor).tangent is not None:
            return True
    return False


class _Einsum(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    """Its gradients are calls of itself, so derivatives of every order exist."""

    @staticmethod
    def forward(
        ctx: Any,
        form: Subscripts | Contraction,
        dtype: Any,
        path: Path | None,
        options: Options | None,
        *operands: Any,
    ) -> Any:
        if isinstance(form, Contraction):
            result = _evaluate(form, operands, dtype, options)
        else:
            result = _native.einsum(LIBRARY, native_einsum(form, dtype, path, options), operands, None)
        ctx.form, ctx.dtype, ctx.path, ctx.options = form, result.dtype, path, options
        ctx.shapes = tuple(tuple(operand.shape) for operand in operands)
        ctx.is_complex = [operand.is_complex() for operand in operands]
        # An operand is needed only for the gradients of the others.
        wanted = ctx.needs_input_grad[-len(operands) :]
        ctx.save_for_backward(
            *(item if sum(wanted) > own else None for item, own in zip(operands, wanted, strict=True))
        )
        ctx.save_for_forward(*operands)
        return result

    @staticmethod
    def backward(ctx: Any, incoming: Any) -> Any:
        form = ctx.form if isinstance(ctx.form, Contraction) else Contraction.of(ctx.form, ctx.shapes)
        operands = ctx.saved_tensors
        gradients: list[Any] = [None] * len(ctx.needs_input_grad)
        for number in range(-len(operands), 0):
            if ctx.needs_input_grad[number]:
                factors = list(operands)
                factors[number] = incoming.conj()
                conjugate = _Einsum.apply(form.gradient(number), ctx.dtype, None, ctx.options, *factors)
                gradients[number] = conjugate.conj().resolve_conj() if ctx.is_complex[number] else conjugate.real
        return tuple(gradients)

    @staticmethod
    def jvp(ctx: Any, *incoming: Any) -> Any:
        operands = ctx.saved_tensors
        return sum(
            _Einsum.apply(ctx.form, ctx.dtype, ctx.path, ctx.options, *operands[:at], tangent, *operands[at + 1 :])
            for at, tangent in enumerate(incoming[-len(operands) :])
            if tangent is not None
        )


def _evaluate(form: Contraction, operands: Sequence[Any], dtype: Any, options: Options | None) -> Any:
    """One einsum, in which a broadcast is a stride of 0 in an operand, and a diagonal is a view of the result."""
    first, *others = operands
    axes = tuple(dict.fromkeys(form.output))
    absent = tuple(label for label in axes if all(label not in term for term in form.inputs))
    factors = [first.expand(*form.shape_of(absent), *first.shape) if absent else first, *others]
    call = native_einsum(Terms((absent + form.inputs[0], *form.inputs[1:]), axes), dtype, None, options)
    if axes == form.output:
        return _native.einsum(LIBRARY, call, factors, None)
    result = torch.zeros(form.shape_of(form.output), dtype=dtype, device=first.device)
    strides = list(zip(form.output, result.stride(), strict=True))
    diagonal = result.as_strided(
        form.shape_of(axes), [sum(step for of, step in strides if of == axis) for axis in axes]
    )
    _native.einsum(LIBRARY, call, factors, diagonal)
    return result
