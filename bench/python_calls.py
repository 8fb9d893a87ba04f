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


def microseconds(calls: dict[str, Callable[[], Any]], device: str) -> dict[str, float]:
    """The calls take turns, so that a busy moment of the host falls on all alike."""
    samples: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(BATCHES):
        for name, call in calls.items():
            ricci.synchronize(device)
            samples[name].append(timeit.timeit(call, number=CALLS) / CALLS * 1e6)
    return {name: statistics.median(times) for name, times in samples.items()}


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
    for name, time in microseconds(calls, arguments.device).items():
        print(f"{name:24}{time:8.2f}")


if __name__ == "__main__":
    main()
