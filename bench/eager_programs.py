"""The programs of the `fused` suite that a CPU runs, as users of PyTorch and of NumPy would write them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from cases import Case
from trials import Call

Array = Any  # Of either library.
Form = Callable[..., Array]

# Rows at a time, where all at once would need a tensor with three long axes.
CHUNK = 8


def numpy_softmax(x: Array) -> Array:
    powers = np.exp(x - x.max(1, keepdims=True))
    powers /= powers.sum(1, keepdims=True)
    return powers


def gauss_sum(library: Any, x: Array, y: Array, q: Array) -> Array:  # noqa: ANN401
    return library.exp(2 * x @ y.T - (x * x).sum(1)[:, None] - (y * y).sum(1)) @ q


def laplacian(u: Array) -> Array:
    middle = slice(1, -1)
    total = -6 * u[middle, middle, middle]
    for side in (slice(2, None), slice(None, -2)):
        total += u[side, middle, middle]
        total += u[middle, side, middle]
        total += u[middle, middle, side]
    return total


def ccsd_update(v: Array, w: Array, u: Array, e: Array, f: Array) -> Array:
    ladder = u.reshape(len(e) ** 2, -1) @ w.reshape(len(f) ** 2, -1).T
    return (v + 0.5 * ladder.reshape(v.shape)) / ((e[:, None] + e)[:, :, None, None] + (f[:, None] + f))


def antisymmetrize(x: Array) -> Array:
    half = x - x.swapaxes(0, 1)
    return half - half.swapaxes(2, 3)


def triples_energy(t: Array, v: Array, e: Array, f: Array) -> Array:
    w = t.reshape(-1, len(f)) @ v.reshape(len(f), -1)
    rows = (e[:, None, None] + e[:, None] + f).reshape(-1, 1)
    columns = (e[:, None, None] + f[:, None] + f).reshape(-1)
    w *= w
    w /= rows + columns
    return w.sum()


SHARED: dict[str, Form] = {
    "laplacian": laplacian,
    "ccsd_update": ccsd_update,
    "antisymmetrize": antisymmetrize,
    "triples_energy": triples_energy,
}

TORCH: dict[str, Form] = SHARED | {
    "softmax": lambda x: x.softmax(1),
    "trinary": lambda a, b, c: c.addcmul(a.tanh().permute(3, 2, 1, 0), b.permute(1, 0, 3, 2), value=2),
    "absmax": lambda a: a.abs().amax((1, 3)).T,
    "l1_distance": lambda x, y: torch.cdist(x, y, p=1),
    "min_plus": lambda a, b: torch.cat([(rows[:, :, None] + b).amin(1) for rows in a.split(CHUNK)]),
    "gauss_sum": lambda *operands: gauss_sum(torch, *operands),
    "adjacent_difference": lambda a: a.diff(prepend=a.new_zeros(1)),
    "phase": lambda p, y: (1j * p).exp() * y.mH,
    "nearest_centroid": lambda x, y, n: n.addmm(x, y.T, alpha=-2).argmin(1),
}

NUMPY: dict[str, Form] = SHARED | {
    "softmax": numpy_softmax,
    "trinary": lambda a, b, c: 2 * np.tanh(a).T * b.transpose(1, 0, 3, 2) + c,
    "absmax": lambda a: np.abs(a).max((1, 3)).T,
    "l1_distance": lambda x, y: np.stack([np.abs(row - y).sum(1) for row in x]),
    "min_plus": lambda a, b: np.stack([(row[:, None] + b).min(0) for row in a]),
    "gauss_sum": lambda *operands: gauss_sum(np, *operands),
    "adjacent_difference": lambda a: np.diff(a, prepend=np.zeros(1, a.dtype)),
    "phase": lambda p, y: np.exp(1j * p) * y.conj().T,
    "nearest_centroid": lambda x, y, n: (n - 2 * x @ y.T).argmin(1),
}


def form_of(case: Case, forms: dict[str, Form]) -> Form:
    if case.name not in forms:
        raise RuntimeError("nobody has written this program for it")
    return forms[case.name]


@contextmanager
def in_torch(case: Case, operands: list[torch.Tensor]) -> Iterator[Call]:
    form = form_of(case, TORCH)
    yield lambda: form(*operands).contiguous()


@contextmanager
def in_numpy(case: Case, operands: list[torch.Tensor]) -> Iterator[Call]:
    form = form_of(case, NUMPY)
    arrays = [operand.numpy() for operand in operands]
    yield lambda: torch.from_numpy(np.asarray(form(*arrays), order="C"))
