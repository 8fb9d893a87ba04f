"""Contracts a network of random tensors as its users do in Python: cotengra finds the order, and PyTorch runs it."""

import argparse
import math
import os
import time
from collections.abc import Sequence
from pathlib import Path

import cotengra
import torch
from orders import Einsum, read_network

# PyTorch cannot copy a tensor of more axes on a GPU, so its own `tensordot` fails on large networks.
MOST_COPIED_AXES = 25


def copy(destination: torch.Tensor, source: torch.Tensor) -> None:
    if source.ndim <= MOST_COPIED_AXES:
        destination.copy_(source)
        return
    for parts in zip(destination, source, strict=True):
        copy(*parts)


def as_matrix(tensor: torch.Tensor, summed: Sequence[int]) -> tuple[torch.Tensor, list[int]]:
    """With the summed axes as its columns, and the shape of its rows."""
    free = [axis for axis in range(tensor.ndim) if axis not in summed]
    permuted = dense = tensor.permute([*free, *summed])
    if not permuted.is_contiguous():
        dense = torch.empty(permuted.shape, dtype=tensor.dtype, device=tensor.device)
        copy(dense, permuted)
    shape = [tensor.shape[axis] for axis in free]
    return dense.view(math.prod(shape), -1), shape


def tensordot(left: torch.Tensor, right: torch.Tensor, axes: Sequence[Sequence[int]]) -> torch.Tensor:
    if max(left.ndim, right.ndim) <= MOST_COPIED_AXES:
        return torch.tensordot(left, right, [list(each) for each in axes])
    (first, rows), (second, columns) = as_matrix(left, axes[0]), as_matrix(right, axes[1])
    return (first @ second.T).view(rows + columns)


def find_tree(einsum: Einsum, seconds: float, log2_size: int) -> cotengra.ContractionTree:
    optimizer = cotengra.HyperOptimizer(
        minimize="combo",
        slicing_reconf_opts={"target_size": 2**log2_size},
        max_time=seconds,
        max_repeats=10**9,
        parallel=len(os.sched_getaffinity(0)),
    )
    return optimizer.search(*einsum)


def random_tensors(einsum: Einsum, device: torch.device) -> list[torch.Tensor]:
    """Scaled as those of `bench_network` are."""
    inputs, _, sizes = einsum
    shapes = [[sizes[label] for label in term] for term in inputs]
    return [torch.randn(shape, dtype=torch.complex64, device=device) * math.prod(shape) ** -0.25 for shape in shapes]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", type=Path, metavar="NETWORK.json")
    parser.add_argument("--seconds", type=float, default=10, help="for the search")
    parser.add_argument("--log2-size", type=int, default=29, help="slice until no tensor has more elements")
    parser.add_argument("--device", type=torch.device, default="cuda")
    arguments = parser.parse_args()

    einsum = read_network(arguments.network)
    start = time.monotonic()
    tree = find_tree(einsum, arguments.seconds, arguments.log2_size)
    flops = math.log10(tree.contraction_cost())
    print(f"planned in {time.monotonic() - start:.2f} s: log10 flops {flops:.2f}, {tree.nslices} slices", flush=True)

    tensors = random_tensors(einsum, arguments.device)
    for which in ("first", "second"):
        start = time.monotonic()
        value = tree.contract(tensors, backend="torch", implementation=(torch.einsum, tensordot)).cpu()
        print(f"{which} run: {time.monotonic() - start:.4f} s", flush=True)
    if arguments.device.type == "cuda":
        print(f"peak: {torch.cuda.max_memory_allocated(arguments.device)} bytes")
    print(f"value: {value}")


if __name__ == "__main__":
    main()
