"""NumPy and TBLIS as peers. They work on the memory of PyTorch's tensors."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pytblis
import torch
from cases import Case
from trials import Call

# From glibc's malloc.h.
M_TRIM_THRESHOLD = -1
M_MMAP_MAX = -4

MOST_PLAIN_POSITIONS = 10**8


def keep_freed_memory() -> None:
    """Ricci is given its result and its workspace, so no peer is made to wait for fresh pages either."""
    library = ctypes.CDLL(None)
    library.mallopt(M_MMAP_MAX, 0)
    library.mallopt(M_TRIM_THRESHOLD, -1)


@contextmanager
def numpy_einsum(case: Case, operands: list[torch.Tensor]) -> Iterator[Call]:
    arrays = [operand.numpy() for operand in operands]
    terms = [*case.inputs]
    for step in np.einsum_path(case.expression, *arrays, optimize=True)[0][1:]:
        labels = "".join(terms.pop(position) for position in sorted(step, reverse=True))
        if len(step) > 2 and case.volume(labels) > MOST_PLAIN_POSITIONS:
            raise ValueError("its order ends in one plain loop over several operands, which would take too long")
        terms.append("".join(set(labels) & set(case.output + "".join(terms))))
    # Of one operand, `einsum` may give a view.
    copy = True if len(arrays) == 1 else None
    yield lambda: torch.from_numpy(np.array(np.einsum(case.expression, *arrays, optimize=True), order="C", copy=copy))


@contextmanager
def tblis(case: Case, operands: list[torch.Tensor]) -> Iterator[Call]:
    if any(case.volume(term) == 0 for term in case.inputs):
        raise ValueError("TBLIS takes no empty operand")
    arrays = [operand.numpy() for operand in operands]
    result = torch.empty(case.shape(case.output), dtype=operands[0].dtype)
    out = result.numpy()
    # Its `einsum` would leave a transpose to NumPy, and search for an order at every call.
    direct = {1: pytblis.transpose_add, 2: pytblis.contract}.get(len(arrays))
    options = {} if direct else {"optimize": np.einsum_path(case.expression, *arrays, optimize=("optimal", 2**40))[0]}

    def call() -> torch.Tensor:
        (direct or pytblis.einsum)(case.expression, *arrays, out=out, **options)
        return result

    yield call
