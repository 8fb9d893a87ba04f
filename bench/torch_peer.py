"""PyTorch as a peer."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from cases import Case
from trials import Call


def einsum_for(case: Case) -> Callable[..., torch.Tensor]:
    if len(case.inputs) > 2 and not torch.backends.opt_einsum.is_available():
        raise RuntimeError("install opt_einsum, without which PyTorch contracts from left to right")
    torch.set_float32_matmul_precision("high" if case.dtype == "tf32" else "highest")
    expression = case.expression
    if len(case.inputs) == 1 and set(case.inputs[0]) == set(case.output):
        # Here `einsum` gives a view, which `contiguous` might return as it is.
        return lambda operand: torch.einsum(expression, operand).clone(memory_format=torch.contiguous_format)
    return lambda *operands: torch.einsum(expression, *operands).contiguous()


@contextmanager
def eager(case: Case, operands: list[torch.Tensor]) -> Iterator[Call]:
    einsum = einsum_for(case)
    yield lambda: einsum(*operands)


@contextmanager
def compiled(case: Case, operands: list[torch.Tensor]) -> Iterator[Call]:
    torch.compiler.reset()  # After a few cases it would stop compiling, and fall back on the eager code.
    einsum = torch.compile(einsum_for(case), dynamic=False)
    yield lambda: einsum(*operands)
