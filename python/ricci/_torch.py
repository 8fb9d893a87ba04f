"""PyTorch's tensors."""

import collections
import functools
import importlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar, cast

import numpy as np
import torch
from torch.autograd import forward_ad
from torch.utils.dlpack import to_dlpack

from ricci import _native
from ricci._block_call import BlockCall, Structure
from ricci._casting import Casting
from ricci._dtypes import COMMON_NAMES, common_name
from ricci._errors import ArgumentError
from ricci._library import Library, overrides, refuse_class
from ricci._options import Options
from ricci._program import Program
from ricci._subscripts import Path, Subscripts, native_einsum, spell_out

_DTYPES = {own: getattr(torch, common) for own, common in COMMON_NAMES.items()}
_HAS_EXCHANGE_API = hasattr(torch.Tensor, "__dlpack_c_exchange_api__")

# The types that `torch.sum` turns into int64, both as PyTorch's objects and by their names.
_WIDENED = {
    form
    for own, common in COMMON_NAMES.items()
    if own == "bool" or (own[0] in "iu" and own != "i64")
    for form in (common, _DTYPES[own])
}

_NO_MEMORY = "Ricci needs a dense array whose elements are in memory: not a sparse, a nested or a freed tensor"

# Every call uses these, and their public forms are slower.
_increment_version = torch._C._increment_version
_count_dispatch_modes = torch._C._len_torch_dispatch_stack
_is_jit_tracing = getattr(torch._C, "_is_tracing", lambda: False)  # PyTorch is removing TorchScript.
_has_function_modes = torch._C._is_torch_function_mode_enabled

Function = TypeVar("Function", bound=Callable[..., Any])


class UnseenError(ArgumentError):
    """The elements of a tensor cannot be reached, or PyTorch would not know that they were."""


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
            has_memory = array.untyped_storage().data_ptr() or not (array.numel() or array.is_meta)
        except RuntimeError:
            has_memory = False
        if has_memory and not array.is_neg() and not array.is_conj():
            return array if _HAS_EXCHANGE_API else to_dlpack(array)
        if not has_memory and not array._is_zerotensor():
            raise ArgumentError(_NO_MEMORY) if _is_sparse_or_freed(array) else UnseenError(_NO_MEMORY)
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
        try:
            return array, array.data_ptr()
        except RuntimeError:  # A transform of torch.func has wrapped it.
            raise UnseenError(_NO_MEMORY) from None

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

    def adopt(self, array: Any, beside: Any) -> Any:
        return torch.tensor(array, device=beside.device)

    def permute(self, array: Any, axes: tuple[int, ...]) -> Any:
        return array.permute(axes)

    def keeps_type_of(self, number: np.generic) -> bool:
        return False

    def unless_watched(self, arrays: Iterable[Any], native: Callable[..., Any], *arguments: Any) -> Any:
        if self.is_wrapped or _is_tracked(arrays) or _is_autocast_on():
            if any(array.is_nested for array in arrays):
                raise ArgumentError(_NO_MEMORY)
            return None
        try:
            return native(self, *arguments)
        except UnseenError:
            return None

    def run_watched(
        self, program: Program, written: Sequence[str], arrays: dict[str, Any], numbers: Sequence[Any]
    ) -> dict[str, Any]:
        if written:
            program = program.without_writes(written)
        tensors = [array.clone() if name in written else array for name, array in arrays.items()]
        made = dict(zip(program.results, _operators().run(program, tensors, numbers), strict=True))
        return made | {name: arrays[name].copy_(made[name]) for name in written}

    def contract_watched(self, call: BlockCall, arrays: Sequence[Any]) -> tuple[Structure, Any]:
        from ricci import _torch_blocks  # It imports this module.

        return _torch_blocks.contract(call, arrays)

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
        call = native_einsum(subscripts, dtype, path, options)
        result = self.unless_watched(operands if out is None else (*operands, out), _native.einsum, call, operands, out)
        if result is None:
            if dtype is None and out is None and len(operands) > 1:
                operands = [_autocast(operand) for operand in operands]
            result = _operators().einsum(subscripts, dtype, path, options, operands)
            if out is not None and out.shape != result.shape:
                raise ArgumentError(f"out has the shape {list(out.shape)}, but the result has {list(result.shape)}")
            return result if out is None else out.copy_(result)
        return self.finish(result, operands, dtype) if self.subclass and out is None else result


LIBRARY = PyTorch()
_WRAPPED = PyTorch(is_wrapped=True)


def library_for(kind: Any) -> Library:
    """A subclass is kept if `torch.einsum` would only keep it, and dropped if that would, as it does a Parameter."""
    if not issubclass(kind, torch.Tensor):
        raise TypeError(f"Ricci needs the elements of a tensor, so it cannot be traced with a {kind.__name__}")
    if kind.__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        return _WRAPPED
    if kind is torch.Tensor or kind.__torch_function__ is torch.nn.Parameter.__torch_function__:
        return LIBRARY
    if overrides(kind, torch.Tensor, ["__torch_function__"]):
        refuse_class(kind, "a plain torch.Tensor")
    return PyTorch(kind)


@functools.cache
def _operators() -> Any:
    """They take a while to register."""
    return importlib.import_module("ricci._torch_operators")


def _is_sparse_or_freed(tensor: Any) -> bool:
    try:
        return tensor.layout != torch.strided or not (tensor.is_meta or tensor.untyped_storage().nbytes())
    except RuntimeError:
        return False


def _is_autocast_on() -> bool:
    return bool(torch.is_autocast_enabled("cuda") or torch.is_autocast_enabled("cpu"))


def _autocast(tensor: Any) -> Any:
    """As the factor of a matrix product."""
    kind = tensor.device.type
    narrows = (
        kind != "meta"
        and torch.is_autocast_enabled(kind)
        and tensor.is_floating_point()
        and tensor.dtype != torch.float64
    )
    return tensor.to(torch.get_autocast_dtype(kind)) if narrows else tensor


def _refuse_tracers() -> None:
    """A tracer would record that a result is allocated, but not the kernels that fill it."""
    if _count_dispatch_modes() or _is_jit_tracing() or (_has_function_modes() and _has_early_dispatch_modes()):
        raise UnseenError("PyTorch is tracing, and cannot see Ricci's kernels")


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
