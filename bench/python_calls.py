"""What the host spends on a warm call from Python that multiplies two 8 x 8 matrices, in microseconds."""

import argparse
import importlib
import statistics
import timeit
from collections.abc import Callable
from typing import Any

import ricci

BATCHES = 501
CALLS = 100  # Too few to fill a GPU's queue.
PRODUCT = "ij,jk->ik"


def microseconds(call: Callable[[], Any], device: str) -> float:
    samples = []
    for _ in range(BATCHES):
        ricci.synchronize(device)
        samples.append(timeit.timeit(call, number=CALLS))
    return statistics.median(samples) / CALLS * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", choices=["numpy", "torch", "cupy"])
    parser.add_argument("device", choices=["cpu", "cuda"])
    arguments = parser.parse_args()
    library = importlib.import_module(arguments.library)
    place = {"device": arguments.device} if arguments.library == "torch" else {}
    a, b, c = (library.ones((8, 8), dtype=library.float32, **place) for _ in range(3))
    plan = ricci.compile(PRODUCT, a, b)
    calls = {
        "ricci.einsum": lambda: ricci.einsum(PRODUCT, a, b),
        "ricci.einsum with out": lambda: ricci.einsum(PRODUCT, a, b, out=c),
        "ricci.run": lambda: ricci.run("C[i,k] = A[i,j] * B[j,k]", A=a, B=b),
        "a plan": lambda: plan(a, b),
        f"{arguments.library}.einsum": lambda: library.einsum(PRODUCT, a, b),
    }
    for name, call in calls.items():
        print(f"{name:24}{microseconds(call, arguments.device):8.2f}")


if __name__ == "__main__":
    main()
