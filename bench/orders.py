"""Gives `ricci path` and cotengra the same time on the same cores, and prints log10 of their orders' costs."""

import argparse
import json
import math
import os
import subprocess
import tempfile
import time
from pathlib import Path

import cotengra

Einsum = tuple[list[list[str]], list[str], dict[str, int]]
Steps = list[list[int]]


def read_network(path: Path) -> Einsum:
    network = json.loads(path.read_text(encoding="utf-8-sig"))
    name = cotengra.get_symbol
    return (
        [[name(label) for label in term] for term in network["inputs"]],
        [name(label) for label in network["output"]],
        {name(int(label)): size for label, size in network["sizes"].items()},
    )


def log10_flops(einsum: Einsum, path: Steps) -> float:
    """Both orders are scored by cotengra."""
    return math.log10(cotengra.ContractionTree.from_path(*einsum, path=path).contraction_cost())


def ricci_path(program: str, network: Path, seconds: float) -> Steps:
    with tempfile.TemporaryDirectory() as cache:
        command = [program, "path", str(network), "--seconds", str(seconds), "--json"]
        printed = subprocess.check_output(command, env=os.environ | {"RICCI_CACHE_DIR": cache})
    return list(json.loads(printed)["path"])


def cotengra_path(einsum: Einsum, seconds: float) -> Steps | None:
    """None if every trial failed, as one does whose cost overflows."""
    cores = len(os.sched_getaffinity(0))
    optimizer = cotengra.HyperOptimizer(minimize="flops", max_time=seconds, max_repeats=10**9, parallel=cores)
    try:
        return [list(step) for step in optimizer.search(*einsum).get_path()]
    except KeyError:
        if "tree" in optimizer.best:
            raise
        return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="+", type=Path, metavar="NETWORK.json")
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--program", default="build/ricci")
    parser.add_argument("--alone", action="store_true", help="leave cotengra's search out")
    arguments = parser.parse_args()

    # Trials that are under way when cotengra's time ends go on running, so all of Ricci's searches come first.
    ours = [ricci_path(arguments.program, network, arguments.seconds) for network in arguments.networks]
    print("name\tricci" + ("" if arguments.alone else "\tcotengra\tcotengra_seconds"))
    for network, path in zip(arguments.networks, ours, strict=True):
        einsum = read_network(network)
        row = f"{network.stem}\t{log10_flops(einsum, path):.3f}"
        if not arguments.alone:
            start = time.monotonic()
            theirs = cotengra_path(einsum, arguments.seconds)
            seconds = time.monotonic() - start
            cost = math.nan if theirs is None else log10_flops(einsum, theirs)
            row += f"\t{cost:.3f}\t{seconds:.0f}"
        print(row, flush=True)


if __name__ == "__main__":
    main()
