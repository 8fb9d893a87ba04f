"""Compares the times that `explain` predicts with those that it measures.

A suite's name stands for its file in bench/suites, and `functions` for each function in up to four types. On a CPU,
the largest extents of a case are halved until it has at most 3e10 flops.
"""

import argparse
import json
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from tables import Row, read_table

import ricci

ROOT = Path(__file__).resolve().parent.parent
MOST_CPU_FLOPS = 3e10
REAL_DOMAINS = ("floats", "reals", "ordered")


@dataclass(frozen=True)
class Case:
    name: str
    text: str
    dtype: str
    inputs: dict[str, list[str]]  # The labels of each.
    sizes: dict[str, int]

    def compile(self, device: str) -> ricci.Plan:
        sizes = self.sizes
        while True:
            shapes = {name: ",".join(str(sizes[label]) for label in labels) for name, labels in self.inputs.items()}
            specs = {name: f"{self.dtype}[{shape}]" for name, shape in shapes.items()}
            ordered, named = ([], specs) if "=" in self.text else ([*specs.values()], {})
            plan = ricci.compile(self.text, *ordered, options=ricci.Options(device=device), **named)
            if device != "cpu" or plan.flops <= MOST_CPU_FLOPS:
                return plan
            largest = max(sizes.values())
            sizes = {label: extent // 2 if extent == largest else extent for label, extent in sizes.items()}


def function_cases(elements: int) -> Iterator[Case]:
    table = (ROOT / "compiler/ir/functions.def").read_text()
    for name, arity, domain, rest in re.findall(r"^FUNCTION\((\w+), (\d), (\w+), (.*)\)", table, re.MULTILINE):
        inputs = {operand: ["i"] for operand in "xyz"[: int(arity)]}
        operands = [f"{operand}[i]" for operand in inputs]
        if name == "select":
            operands[0] += " != 0"
        if not rest.endswith("false"):
            text = f"{name}({', '.join(operands)})"
        elif domain != "bools" and (symbol := re.search(r'"(.+)"', rest)):
            text = f" {symbol[1]} ".join(operands)
        else:
            continue
        for dtype in ["f32", "f64"] + ["c64", "c128"] * (domain not in REAL_DOMAINS):
            yield Case(f"{name} {dtype}", f"w[i] = {text}", dtype, inputs, {"i": elements})


def suite_case(row: Row) -> Case:
    sizes = {label: int(extent) for label, extent in re.findall(r"(\w+)=(\d+)", row["sizes"])}
    if "expr" in row:
        inputs = {str(number): list(term) for number, term in enumerate(row["expr"].split("->")[0].split(","))}
    else:
        inputs = {name: labels.split(",") for name, labels in re.findall(r"(\w+)\[(.+?)\]", row["inputs"])}
    return Case(row["name"], row.get("expr") or row["program"], row.get("dtype", "f32"), inputs, sizes)


def compare(cases: list[Case], device: str) -> int:
    """Prints each case, and returns how many are within a factor of two."""
    with ThreadPoolExecutor() as pool:
        plans = list(pool.map(lambda case: case.compile(device), cases))
    near = 0
    for case, plan in zip(cases, plans, strict=True):
        report = json.loads(plan.explain("json", measure=True))["measured"]
        predicted, measured = report["predicted_seconds"] * 1e6, report["seconds"] * 1e6
        near += 0.5 <= measured / predicted <= 2
        bound = report["steps"][0]["bound"]
        print(f"{case.name:28}{predicted:12.1f}{measured:12.1f} us{measured / predicted:7.2f}  {bound}")
    return near


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["cpu", "cuda"])
    parser.add_argument("suites", nargs="+")
    parser.add_argument("--elements", type=int, default=1 << 22, help="for each function")
    arguments = parser.parse_args()
    for suite in arguments.suites:
        if suite == "functions":
            cases = list(function_cases(arguments.elements))
        else:
            cases = [suite_case(row) for row in read_table(ROOT / f"bench/suites/{suite}.tsv")]
        print(f"{suite}: {compare(cases, arguments.device)} of {len(cases)} within a factor of two\n", flush=True)


if __name__ == "__main__":
    main()
