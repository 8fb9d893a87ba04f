"""Contracts a network of random tensors as its users do in Python: cotengra finds the order, and PyTorch runs it."""

import argparse
import math
import os
import time
from pathlib import Path

import cotengra
import torch
from orders import Einsum, read_network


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
    # On a GPU, PyTorch cannot copy a tensor of more than 25 axes.
    parser.add_argument("--log2-size", type=int, default=25, help="slice until no tensor has more elements")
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
        value = tree.contract(tensors, backend="torch").cpu()
        print(f"{which} run: {time.monotonic() - start:.4f} s", flush=True)
    if arguments.device.type == "cuda":
        print(f"peak: {torch.cuda.max_memory_allocated(arguments.device)} bytes")
    print(f"value: {value}")


if __name__ == "__main__":
    main()
