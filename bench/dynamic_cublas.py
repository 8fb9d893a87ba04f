"""The speed of square products with dynamic extents, over that of cuBLAS through PyTorch."""

import functools
import statistics

import torch
from trials import seconds_per_call, working_on

import ricci

SIZES = (200, 1000, 1001, 4096)


def speed_up(size: int, dtype: torch.dtype, device: torch.device) -> float:
    a, b = (torch.randn(size, size, dtype=dtype, device=device) for _ in range(2))
    ours = functools.partial(ricci.einsum, "mk,nk->mn", a, b, options=ricci.Options(dynamic=True))
    theirs = functools.partial(torch.matmul, a, b.T)
    if torch.dist(ours(), theirs()) > 32 * torch.finfo(dtype).eps * theirs().norm():
        raise SystemExit(f"the products of size {size} in {dtype} differ")
    return seconds_per_call(theirs, device) / seconds_per_call(ours, device)


def main() -> None:
    device = torch.device("cuda")
    print("type", *SIZES, "mean", sep="\t")
    with working_on(device):
        for dtype in (torch.bfloat16, torch.float32, torch.float64):
            row = [speed_up(size, dtype, device) for size in SIZES]
            print(dtype, *(f"{each:.2f}" for each in (*row, statistics.geometric_mean(row))), sep="\t")


if __name__ == "__main__":
    main()
