"""PyTorch's tensors, and the derivatives of an einsum."""

import collections
import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar, cast

import numpy as np
import torch
from torch.autograd import forward_ad
from torch.utils.dlpack import to_dlpack

from ricci import _native
from ricci._casting import Casting
from ricci._contraction import Contraction
from ricci._dtypes import COMMON_NAMES, common_name
from ricci._errors import ArgumentError
from ricci._library import Library, overrides, refuse_class
from ricci._options import Options
from ricci._subscripts import Path, Subscripts, Terms, native_einsum, spell_out

_DTYPES = {own: getattr(torch, common) for own, common in COMMON_NAMES.items()}
_HAS_EXCHANGE_API = hasattr(torch.Tensor, "__dlpack_c_exchange_api__")

# The types that `torch.sum` turns into int64, both as PyTorch's objects and by their names.
_WIDENED = {
    form
    for own, common in COMMON_NAMES.items()
    if own == "bool" or (own[0] in "iu" and own != "i64")
    for form in (common, _DTYPES[own])
}

_NO_MEMORY = (
    "Ricci needs a dense array whose elements are in memory: not a sparse, meta or freed tensor, a wrapper of other "
    "tensors, nor one that a tracer or a transform of torch.func has made"
)

# Every call uses these, and their public forms are slower.
_increment_version = torch._C._increment_version
_count_dispatch_modes = torch._C._len_torch_dispatch_stack
_is_jit_tracing = getattr(torch._C, "_is_tracing", lambda: False)  # PyTorch is removing TorchScript.
_has_function_modes = torch._C._is_torch_function_mode_enabled

Function = TypeVar("Function", bound=Callable[..., Any])


def _never_compiled(function: Function) -> Function:
    """Hides a function from `torch.compile`, which would drop what it does to a tensor's version.

    `torch.compiler.disable` does the same, but it imports the whole compiler and slows every call.
    """
    frames = torch._C._dynamo.eval_frame
    if not hasattr(frames, "set_code_exec_strategy"):
        return cast(Function, torch.compiler.disable(function))
    skip = frames._FrameAction.SKIP
    frames.set_code_exec_strategy(function.__code__, frames._FrameExecStrategy(skip, skip))
    vars(function)["_torchdynamo_disable"] = True
    return function


class PyTorch(Library):
    """Every call that runs goes through `export_output` or `empty`, so those two keep tracers out."""

    name = "PyTorch"

    @_never_compiled
    def export(self, array: Any, is_output: bool = False) -> object:
        try:
            # A view's own address would be an offset from null.
            has_memory = array.untyped_storage().data_ptr() or not array.numel()
        except RuntimeError:
            has_memory = False
        if has_memory and not array.is_neg() and not array.is_conj():
            return array if _HAS_EXCHANGE_API else to_dlpack(array)
        if not has_memory and not array._is_zerotensor():
            raise ArgumentError(_NO_MEMORY)
        # DLPack cannot say that a tensor's values differ from what its memory holds.
        if is_output:
            raise ArgumentError("an output cannot be a conjugated or a negated view, or a zero with no memory")
        return self.export(array.clone())

    @_never_compiled
    def export_output(self, array: Any) -> object:
        _refuse_tracers()
        exported = self.export(array, True)
        # So that a backward pass notices if it needs the old values.
        _increment_version((array,))
        return exported

    @_never_compiled
    def empty(self, shape: list[int], strides: list[int], dtype: str, gpu: int | None) -> tuple[Any, int]:
        _refuse_tracers()
        array = torch.empty_strided(shape, strides, dtype=_DTYPES[dtype], device=_device(gpu))
        return array, array.data_ptr()

    @_never_compiled
    def stream(self, gpu: int) -> int:
        # The public torch.cuda.current_stream takes several microseconds.
        handle: int = torch._C._cuda_getCurrentRawStream(gpu)
        return handle

    is_deterministic = staticmethod(torch._C._get_deterministic_algorithms)

    def finish(self, array: Any, operands: Iterable[Any], asked: str | None) -> Any:
        return array.as_subclass(self.subclass) if self.subclass else array

    def scalar(self, number: np.generic, beside: Any) -> Any:
        return torch.full((), number.item(), dtype=getattr(torch, common_name(number.dtype)), device=beside.device)

    def permute(self, array: Any, axes: tuple[int, ...]) -> Any:
        return array.permute(axes)

    def keeps_type_of(self, number: np.generic) -> bool:
        return False

    def refuse_gradients(self, arrays: Iterable[Any], caller: str) -> None:
        if _is_tracked(arrays):
            raise _not_differentiable(caller)

    def product_type(
        self, subscripts: Subscripts, operands: Sequence[Any], out: Any, dtype: Any, casting: Casting
    ) -> str | None:
        product = super().product_type(subscripts, operands, out, dtype, casting)
        may_widen = out is None and dtype is None and all(operand.dtype in _WIDENED for operand in operands)
        if may_widen and _sums_one_operand(subscripts, tuple(operand.shape for operand in operands)):
            return "int64"
        return product

    @_never_compiled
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
        # The usual call converts nothing, and is spared the rules for types.
        may_convert = operands[0].dtype in _WIDENED if out is None else not _all_have(operands, out.dtype)
        if may_convert or dtype is not None or casting != "same_kind":
            dtype = self.product_type(subscripts, operands, out, dtype, casting)
        if out is not None:
            if _is_tracked((*operands, out)):
                raise _not_differentiable("ricci.einsum with out")
            return _native.einsum(self, native_einsum(subscripts, dtype, path, options), operands, out)
        if _is_tracked(operands):
            result = _Einsum.apply(subscripts, dtype, path, options, *operands)
        else:
            result = _native.einsum(self, native_einsum(subscripts, dtype, path, options), operands, None)
        return self.finish(result, operands, dtype) if self.subclass else result


LIBRARY = PyTorch()


def library_for(kind: Any) -> Library:
    """A subclass is kept if `torch.einsum` would only keep it, and dropped if that would, as it does a Parameter."""
    if not issubclass(kind, torch.Tensor):
        raise TypeError(f"Ricci needs the elements of a tensor, so it cannot be traced with a {kind.__name__}")
    if kind.__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        raise ArgumentError(f"{_NO_MEMORY}, such as the subclass {kind.__name__}")
    if kind is torch.Tensor or kind.__torch_function__ is torch.nn.Parameter.__torch_function__:
        return LIBRARY
    if overrides(kind, torch.Tensor, ["__torch_function__"]):
        refuse_class(kind, "a plain torch.Tensor")
    return PyTorch(kind)


def _not_differentiable(caller: str) -> ArgumentError:
    return ArgumentError(
        f"{caller} is not differentiable, but a tensor requires a gradient: use ricci.einsum with no out, "
        "detach the tensor, or call under torch.no_grad()"
    )


def _refuse_tracers() -> None:
    """A tracer would record that a result is allocated, but not the kernels that fill it."""
    if _count_dispatch_modes() or _is_jit_tracing() or (_has_function_modes() and _has_early_dispatch_modes()):
        raise ArgumentError(
            "PyTorch cannot see Ricci's kernels, so a call cannot be traced or run under a dispatch mode, as it is by "
            "make_fx, torch.jit.trace and torch.export"
        )


def _has_early_dispatch_modes() -> bool:
    """Those of `make_fx(pre_dispatch=True)` have a stack of their own, and come with a function mode."""
    return bool(torch._ops._len_torch_dispatch_stack_pre_dispatch())


def _all_have(operands: Sequence[Any], dtype: Any) -> bool:
    for operand in operands:  # noqa: SIM110 (a generator takes twice as long)
        if operand.dtype is not dtype:
            return False
    return True


@functools.lru_cache(maxsize=1024)
def _sums_one_operand(subscripts: Subscripts, shapes: tuple[Sequence[int], ...]) -> bool:
    """Whether `torch.einsum` would call `torch.sum`: for a summed label that only one operand varies along."""
    inputs, output = spell_out(subscripts, shapes)
    holders = collections.Counter(
        label
        for term, shape in zip(inputs, shapes, strict=False)
        for label, extent in dict(zip(term, shape, strict=False)).items()
        if label not in output and (extent != 1 or len(shapes) == 1)
    )
    return 1 in holders.values()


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
