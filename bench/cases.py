"""The einsums of a suite, their best order, and their floor."""

import functools
import itertools
import math
import re
import string
from dataclasses import dataclass
from pathlib import Path

from tables import Row, read_table


@dataclass(frozen=True)
class Arithmetic:
    """A type that cases can run in."""

    element: str  # As NumPy and PyTorch call it.
    size: int
    rate: str  # Which of a device's rates bounds its products.
    tolerance: float  # The largest error in norm that still counts as right.


ARITHMETICS = {
    "f16": Arithmetic("float16", 2, "f16", 5e-3),
    "bf16": Arithmetic("bfloat16", 2, "f16", 3e-2),
    "tf32": Arithmetic("float32", 4, "tf32", 3e-3),
    "f32": Arithmetic("float32", 4, "f32", 1e-5),
    "f64": Arithmetic("float64", 8, "f64", 1e-12),
    "c64": Arithmetic("complex64", 8, "f32", 1e-5),
    "c128": Arithmetic("complex128", 16, "f64", 1e-12),
}

# In GB/s for the memory, and in TFLOP/s for the rest.
Rates = dict[str, float]


def split_rates(text: str) -> Rates:
    return {name.strip(): float(rate) for name, _, rate in (item.partition("=") for item in text.split(","))}


H100_NAME, _H100_TEXT = Path(__file__).with_name("h100_rates.txt").read_text(encoding="utf-8").splitlines()
H100_RATES = split_rates(_H100_TEXT)

MOST_ORDERED_OPERANDS = 12


@dataclass(frozen=True)
class Step:
    """A product of two factors. The factors are numbered: first the operands, and then the result of each step."""

    left: int
    right: int
    result: str


@dataclass(frozen=True)
class Case:
    """An einsum whose labels are ASCII letters. Of index statements, only the inputs are known."""

    name: str
    dtype: str
    inputs: tuple[str, ...]
    output: str
    extents: dict[str, int]
    is_program: bool = False
    positive: tuple[bool, ...] = ()  # For each input of a program: whether it is its absolute value plus one.

    @property
    def expression(self) -> str:
        return f"{','.join(self.inputs)}->{self.output}"

    @property
    def arithmetic(self) -> Arithmetic:
        return ARITHMETICS[self.dtype]

    def shape(self, term: str) -> list[int]:
        return [self.extents[label] for label in term]

    def volume(self, term: str) -> int:
        """A repeated label counts once."""
        return math.prod(self.extents[label] for label in set(term))


def distinct(labels: str) -> str:
    return "".join(dict.fromkeys(labels))


def best_order(case: Case) -> list[Step]:
    """The pairwise steps with the fewest multiply-adds."""
    if len(case.inputs) > MOST_ORDERED_OPERANDS:
        raise ValueError(f"the best order is not known for more than {MOST_ORDERED_OPERANDS} operands")
    everything = frozenset(range(len(case.inputs)))

    @functools.cache
    def term(group: frozenset[int]) -> str:
        inside = "".join(case.inputs[operand] for operand in sorted(group))
        outside = case.output + "".join(case.inputs[operand] for operand in everything - group)
        if len(group) == 1:
            return inside
        return case.output if group == everything else distinct("".join(c for c in inside if c in outside))

    @functools.cache
    def best_split(group: frozenset[int]) -> tuple[int, frozenset[int]]:
        """The work of a group, and the operands in the left factor of its last step."""
        first, *rest = sorted(group)
        lefts = (frozenset((first, *more)) for size in range(len(rest)) for more in itertools.combinations(rest, size))
        splits = ((work(left, group - left), left) for left in lefts)
        return min(splits, key=lambda split: split[0], default=(0, group))

    def work(left: frozenset[int], right: frozenset[int]) -> int:
        return best_split(left)[0] + best_split(right)[0] + case.volume(term(left) + term(right))

    steps: list[Step] = []

    def contract(group: frozenset[int]) -> int:
        if len(group) == 1:
            return min(group)
        _, left = best_split(group)
        steps.append(Step(contract(left), contract(group - left), term(group)))
        return len(case.inputs) + len(steps) - 1

    contract(everything)
    return steps


def floor_us(case: Case, rates: Rates) -> float | None:
    """As docs/performance.md defines it. None if it takes a rate or an order that is not known."""
    arithmetic = case.arithmetic
    if case.is_program or not {"memory", arithmetic.rate} <= rates.keys() or len(case.inputs) > MOST_ORDERED_OPERANDS:
        return None
    steps = best_order(case)
    terms = [*case.inputs, *(step.result for step in steps)]
    multiply_adds = sum(case.volume(terms[step.left] + terms[step.right]) for step in steps)
    flops = multiply_adds * (8 if arithmetic.element.startswith("complex") else 2)
    moved = sum(case.volume(term) for term in (*case.inputs, case.output)) * arithmetic.size
    return max(moved / rates["memory"] / 1e3, flops / rates[arithmetic.rate] / 1e6)


def parse_rates(text: str) -> Rates:
    """Reads "memory=3020,f32=137"."""
    rates = split_rates(text)
    if not all(name in H100_RATES and 0 < rate < math.inf for name, rate in rates.items()):
        raise ValueError(text)
    return rates


def parse_program(row: Row, dtype: str, sizes: dict[str, int]) -> Case:
    """Reads inputs such as "X[m,k] e[i]~pos"."""
    inputs = re.findall(r"\w+(?:\[([^\]]*)\])?(~pos)?", row["inputs"])
    letters = dict(zip(sizes, string.ascii_letters, strict=False))
    try:
        terms = ["".join(letters[index] for index in re.findall(r"\w+", indices)) for indices, _ in inputs]
    except KeyError as index:
        raise ValueError(f"{index} has no size") from None
    extents = {letter: sizes[index] for index, letter in letters.items()}
    return Case(row["name"], dtype, tuple(terms), "", extents, True, tuple(bool(mark) for _, mark in inputs))


def parse_case(row: Row, dtype: str | None) -> Case:
    if not {"name", "inputs" if row.get("program") else "expr", "sizes"} <= row.keys():
        raise ValueError("a suite needs the columns name, sizes, and expr or else program and inputs")
    dtype = dtype or row.get("dtype") or "f32"
    if dtype not in ARITHMETICS:
        raise ValueError(f"'{dtype}' is none of the types {', '.join(ARITHMETICS)}")

    items = [item.partition("=") for item in row["sizes"].replace(" ", "").split(",") if item]
    sizes = {label: int(extent) for label, _, extent in items if extent.isdecimal()}
    if row.get("program"):
        return parse_program(row, dtype, sizes)

    operands, arrow, output = row["expr"].replace(" ", "").partition("->")
    labels = sorted(set(operands) - {","})
    if not arrow:
        output = "".join(label for label in labels if operands.count(label) == 1)
    if unsized := [label for label in labels if label not in sizes]:
        raise ValueError(f"'{unsized[0]}' has no size")
    if output != distinct(output) or not set(output) <= set(labels):
        raise ValueError("the labels of the result must be distinct, and come from the operands")
    if len(labels) > len(string.ascii_letters):
        raise ValueError(f"the peers take at most {len(string.ascii_letters)} labels")

    letters = dict(zip(labels, string.ascii_letters, strict=False))
    rename = str.maketrans(letters)
    extents = {letter: sizes[label] for label, letter in letters.items()}
    return Case(row["name"], dtype, tuple(operands.translate(rename).split(",")), output.translate(rename), extents)


def read_suite(path: Path, dtype: str | None = None, name_filter: str = "") -> list[Case]:
    """The cases whose name holds the filter, in `dtype`, or else in their own type, or else in f32."""
    cases = []
    for row in read_table(path):
        try:
            if name_filter in row.get("name", ""):
                cases.append(parse_case(row, dtype))
        except ValueError as error:
            raise ValueError(f"{path}: case '{row.get('name', '')}': {error}") from None
    if not cases:
        raise ValueError(f"no case in {path} has '{name_filter}' in its name")
    return cases
