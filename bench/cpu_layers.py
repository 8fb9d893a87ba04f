"""Whole layers in f32 and f64 on the CPU, beside eager and compiled PyTorch, at sizes that take those about 0.1 s."""

import argparse
import functools
import re
import statistics
import time
from collections.abc import Callable
from typing import NamedTuple

import filtered_programs
import torch
from torch.nn import functional
from trials import SETTLING_SECONDS, seconds_per_call

import ricci

Tensors = dict[str, torch.Tensor]
CPU = torch.device("cpu")
STENCIL_WEIGHTS = (1.6, -0.2, 0.0254, -0.0018)


class Layer(NamedTuple):
    text: str
    inputs: Callable[[], Tensors]
    plain: Callable[..., torch.Tensor]


def normal(dtype: torch.dtype = torch.float32, **shapes: tuple[int, ...]) -> Tensors:
    return {name: torch.randn(shape, dtype=dtype) for name, shape in shapes.items()}


def gravity(x: torch.Tensor, m: torch.Tensor) -> torch.Tensor:
    apart = x - x[:, None]
    return (m[:, None] * apart * (apart.square().sum(-1, True) + 0.01).rsqrt() ** 3).sum(1)


def wave_text() -> str:
    def moved(axis: str, by: int) -> str:
        return "U[" + ",".join(f"{each}+{4 + by * (each == axis)}" for each in "xyz") + "]"

    rings = (
        f"{weight} * (" + " + ".join(moved(axis, by) for axis in "xyz" for by in (reach, -reach)) + ")"
        for reach, weight in enumerate(STENCIL_WEIGHTS, 1)
    )
    return f"N[x,y,z] = 2 * {moved('x', 0)} - P[x,y,z] + C[x,y,z] * ({' + '.join(rings)})"


def wave(u: torch.Tensor, p: torch.Tensor, c: torch.Tensor) -> torch.Tensor:
    def moved(axis: int, by: int) -> torch.Tensor:
        starts = [4 + by * (each == axis) for each in range(3)]
        return u[tuple(slice(start, start + extent) for start, extent in zip(starts, p.shape, strict=True))]

    rings = (
        weight * (moved(axis, reach) + moved(axis, -reach))
        for reach, weight in enumerate(STENCIL_WEIGHTS, 1)
        for axis in range(3)
    )
    return 2 * moved(0, 0) - p + c * sum(rings)


def mp2_energy(b: torch.Tensor, e: torch.Tensor, f: torch.Tensor) -> torch.Tensor:
    pairs = torch.einsum("xia,xjb->iajb", b, b)
    gaps = e.exp()[:, None] + f.exp()
    return (pairs * (2 * pairs - pairs.permute(0, 3, 2, 1)) / (gaps[..., None, None] + gaps)).sum()


def ccd_residual(*tensors: torch.Tensor) -> torch.Tensor:
    v, t, f_virtual, f_occupied, w_occupied, w_virtual, w_ring = tensors
    half = torch.einsum("ijac,bc->ijab", t, f_virtual) - torch.einsum("ikab,kj->ijab", t, f_occupied)
    half = half + torch.einsum("ikac,kbcj->ijab", 2 * t - t.transpose(2, 3), w_ring)
    ladders = torch.einsum("klab,klij->ijab", t, w_occupied) + torch.einsum("ijcd,abcd->ijab", t, w_virtual)
    return v + ladders + half + half.permute(1, 0, 3, 2)


def ccd_inputs(o: int = 12, v: int = 60) -> Tensors:
    return normal(
        torch.float64, V=(o, o, v, v), T=(o, o, v, v), Fv=(v, v), Fo=(o, o), Wo=(o,) * 4, Wv=(v,) * 4, Wr=(o, v, v, o)
    )


LAYERS = {
    "attention_f32": Layer(
        "S[b,h,q,t] = 0.125 * Q[b,h,q,d] * K[b,h,t,d]; E[b,h,q,t] = exp(S[b,h,q,t] - max[u](S[b,h,q,u]));"
        "O[b,h,q,e] = E[b,h,q,t] * V[b,h,t,e] / sum[u](E[b,h,q,u])",
        lambda: normal(Q=(1, 8, 2048, 64), K=(1, 8, 2048, 64), V=(1, 8, 2048, 64)),
        lambda q, k, v: (0.125 * (q @ k.mT)).softmax(-1) @ v,
    ),
    "conv3x3_f32": Layer(
        "Y[n,o,y,x] = X[n,c,y+r,x+s] * W[o,c,r,s]",
        lambda: normal(X=(48, 64, 58, 58), W=(64, 64, 3, 3)),
        functional.conv2d,
    ),
    "embedding_bag": Layer(
        "Y[b,d] = sum[n](E[ids[b,n],d])",
        lambda: normal(E=(1_000_000, 128)) | {"ids": torch.randint(1_000_000, (65536, 40))},
        lambda e, ids: functional.embedding_bag(ids, e, mode="sum"),
    ),
    "sinkhorn": Layer(
        "f[i] = logsumexp[j](g[j] - sum[d]((X[i,d] - Y[j,d])^2))",
        lambda: normal(X=(4096, 3), Y=(4096, 3), g=(4096,)),
        lambda x, y, g: (g - (x[:, None] - y).square().sum(-1)).logsumexp(-1),
    ),
    "n_body": Layer(
        "D[i,j,d] = X[j,d] - X[i,d]; A[i,d] = sum[j](m[j] * D[i,j,d] * rsqrt(sum[e](D[i,j,e]^2) + 0.01)^3)",
        lambda: normal(X=(4096, 3), m=(4096,)),
        gravity,
    ),
    "gaussian_kernel": Layer(
        "f[i,c] = sum[j](exp(-0.02 * sum[d]((X[i,d] - Y[j,d])^2)) * B[j,c])",
        lambda: normal(X=(6144, 32), Y=(6144, 32), B=(6144, 16)),
        lambda x, y, b: (-0.02 * torch.cdist(x, y).square()).exp() @ b,
    ),
    "wave_stencil": Layer(wave_text(), lambda: normal(U=(308,) * 3, P=(300,) * 3, C=(300,) * 3), wave),
    "sparse_ell": Layer(
        "y[i] = A[i,n] * x[col[i,n]]",
        lambda: (
            normal(torch.float64, A=(2_000_000, 27), x=(2_000_000,))
            | {"col": torch.randint(2_000_000, (2_000_000, 27), dtype=torch.int32)}
        ),
        lambda a, x, col: (a * x[col]).sum(1),
    ),
    "mp2_energy": Layer(
        "G[i,a,j,b] = B[x,i,a] * B[x,j,b]; E = sum[i,a,j,b](G[i,a,j,b] * (2*G[i,a,j,b] - G[i,b,j,a])"
        " / (exp(e[i]) + exp(f[a]) + exp(e[j]) + exp(f[b])))",
        lambda: normal(torch.float64, B=(330, 20, 150), e=(20,), f=(150,)),
        mp2_energy,
    ),
    "ccd_residual": Layer(
        "P[i,j,a,b] = T[i,j,a,c]*Fv[b,c] - T[i,k,a,b]*Fo[k,j] + (2*T[i,k,a,c] - T[i,k,c,a])*Wr[k,b,c,j];"
        "R[i,j,a,b] = V[i,j,a,b] + T[k,l,a,b]*Wo[k,l,i,j] + T[i,j,c,d]*Wv[a,b,c,d] + P[i,j,a,b] + P[j,i,b,a]",
        ccd_inputs,
        ccd_residual,
    ),
} | {
    name: Layer(case.text, functools.partial(case.inputs, 30_000_000), case.plain)
    for name, case in filtered_programs.CASES.items()
}


def times(layer: Layer) -> list[float]:
    """Those of Ricci, of eager PyTorch and of `torch.compile`."""
    inputs = layer.inputs()
    options = ricci.Options(specialize="always")
    calls: list[Callable[[], torch.Tensor]] = [
        lambda: ricci.run(layer.text, inputs, options=options),
        functools.partial(layer.plain, *inputs.values()),
        functools.partial(torch.compile(layer.plain, dynamic=False), *inputs.values()),
    ]
    wanted = calls[1]()
    if not torch.dist(calls[0](), wanted) <= 1e-4 * wanted.norm():
        raise SystemExit(f"the results of {layer.text} differ")
    seconds = []
    for call in calls:
        time.sleep(SETTLING_SECONDS)
        seconds.append(seconds_per_call(call, CPU))
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--filter", default="", help="a regular expression for the layers' names")
    arguments = parser.parse_args()
    torch.manual_seed(0)
    print("name", "ms", "eager", "compiled", "speed-up", sep="\t")
    speedups = []
    for name, layer in LAYERS.items():
        if re.search(arguments.filter, name):
            ours, *theirs = times(layer)
            speedups.append(min(theirs) / ours)
            print(name, *(f"{each * 1e3:.1f}" for each in (ours, *theirs)), f"{speedups[-1]:.2f}", sep="\t", flush=True)
    print(f"geometric mean: {statistics.geometric_mean(speedups):.2f}")


if __name__ == "__main__":
    main()
