"""Compares the times that `ricci explain --measure` predicts with those that it measures.

    bench/predictions.py build/ricci --target cpu apps fused functions

A suite's name stands for its file in bench/suites, and `functions` for each function in four types. On a CPU, the
largest extents of a case are halved until it has at most --most-flops.
"""

import argparse

import json
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tables import read_table

ROOT = Path(__file__).resolve().parent.parent
TYPES = {"floats": ["f32", "f64"], "reals": ["f32", "f64"], "ordered": ["f32", "f64"], "bools": []}
ALL_TYPES = ["f32", "f64", "c64", "c128"]
ARGUMENTS = ["x[i]", "y[i]", "z[i]"]


def explain(options: argparse.Namespace, arguments: list[str], *flags: str) -> Any:
    command = [options.program, "explain", *arguments, "--target", options.target, "--json", *flags]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def function_cases(elements: int) -> Iterator[tuple[str, list[str]]]:
    table = (ROOT / "compiler/ir/functions.def").read_text()
    for name, arity, domain, rest in re.findall(r"^FUNCTION\((\w+), (\d), (\w+), (.*)\)", table, re.MULTILINE):
        operands = ARGUMENTS[: int(arity)]
        symbol = re.search(r'"(.*)"', rest)
        if rest.endswith("false") and not (symbol and symbol[1]):
            continue
        text = f" {symbol[1]} ".join(operands) if symbol and len(operands) > 1 else f"{name}({', '.join(operands)})"
        for dtype in TYPES.get(domain, ALL_TYPES):
            specs = [f"{operand[0]}={dtype}[{elements}]" for operand in operands]
            yield f"{name} {dtype}", [f"w[i] = {text.replace('select(x[i]', 'select(x[i] != 0')}", *specs]


def arguments_of(row: dict[str, str], sizes: dict[str, int]) -> list[str]:
    def spec(labels: list[str]) -> str:
        extents = (sizes[label] for label in labels)
        return f"{row['dtype'].replace('tf32', 'f32')}[{','.join(map(str, extents))}]"

    if "expr" in row:
        return [row["expr"], *(spec(list(term)) for term in row["expr"].split("->")[0].split(","))]
    inputs = re.findall(r"(\w+)\[(.*?)\]", row["inputs"])
    return [row["program"], *(f"{name}={spec([*filter(None, labels.split(','))])}" for name, labels in inputs)]


def suite_cases(options: argparse.Namespace, suite: str) -> Iterator[tuple[str, list[str]]]:
    for row in read_table(ROOT / f"bench/suites/{suite}.tsv"):
        sizes = {label: int(extent) for label, extent in re.findall(r"(\w+)=(\d+)", row["sizes"])}
        while options.target == "cpu" and explain(options, arguments_of(row, sizes))["flops"] > options.most_flops:
            largest = max(sizes.values())
            sizes = {label: extent // 2 if extent == largest else extent for label, extent in sizes.items()}
        yield row["name"], arguments_of(row, sizes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", help="the ricci program")
    parser.add_argument("suites", nargs="+")
    parser.add_argument("--target", default="cpu")
    parser.add_argument("--elements", type=int, default=1 << 22, help="for each function")
    parser.add_argument("--most-flops", type=float, default=3e10)
    options = parser.parse_args()
    for suite in options.suites:
        ratios = []
        for name, arguments in (
            function_cases(options.elements) if suite == "functions" else suite_cases(options, suite)
        ):
            report = explain(options, arguments, "--measure")
            predicted, measured = report["measured"]["predicted_seconds"], report["measured"]["seconds"]
            ratios.append(measured / predicted)
            bound = report["measured"]["steps"][0]["bound"]
            print(f"{name:28}{predicted * 1e6:12.1f}{measured * 1e6:12.1f} us{ratios[-1]:7.2f}  {bound}", flush=True)
        print(f"{suite}: {sum(0.5 <= ratio <= 2 for ratio in ratios)} of {len(ratios)} within a factor of two\n")


if __name__ == "__main__":
    main()
