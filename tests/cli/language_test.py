"""Runs the examples of docs/language.md."""

import json
import re

import numpy as np
import pytest
from program import ROOT, needs_cpu

pytestmark = needs_cpu

PAGE = (ROOT / "docs/language.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"^```ricci\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)
IMPLICIT_SUMS = re.findall(r"^\| `(.*)` \| `(.*sum\[k\].*)` \|$", PAGE, re.MULTILINE)

KINDS = {"i": "int", "u": "uint", "f": "float", "c": "complex"}


def array_of(text):
    """Reads `f32 [[1, 2], [3, inf]]`."""
    name, elements = text.split(" ", 1)
    words = np.array(json.loads(re.sub(r"[^][, ]+", r'"\g<0>"', elements)))
    return words.astype(KINDS[name[0]] + name[1:])


def notes(example, verb):
    """The `NAME=` and the value of each `# verb NAME = value`. An einsum's have no name."""
    found = re.findall(rf"^# {verb} (?:(\S+) = )?(.*)$", example, re.MULTILINE)
    return [(name and f"{name}=", value) for name, value in found]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.split("\n")[0])
def test_example(ricci, example):
    text = example[: re.search(r"^# (given|gives|error)", example, re.MULTILINE).start()]
    command = ["run", text, "--device", "cpu"]
    for number, (name, value) in enumerate(notes(example, "given")):
        command.append(name + (ricci.save(f"in{number}.npy", array_of(value)) if " " in value else value))

    if errors := notes(example, "error:"):
        cause, _, carets = ricci.refuses(*command).splitlines()
        assert cause == f"error: {errors[0][1]}"
        assert carets.endswith("^")
        return

    results = notes(example, "gives")
    assert results
    for number, (name, _) in enumerate(results):
        command += ["-o", f"{name}out{number}.npy"]
    ricci.call(*command)
    for number, (name, value) in enumerate(results):
        np.testing.assert_array_equal(np.load(ricci.folder / f"out{number}.npy"), array_of(value), name, strict=True)


@pytest.mark.parametrize(("implicit", "explicit"), IMPLICIT_SUMS)
def test_implicit_sum(ricci, implicit, explicit):
    random = np.random.default_rng(1)
    inputs = [
        f"{name}={ricci.save(f'{name}.npy', random.normal(size=shape))}"
        for name, shape in {"A": (3, 3), "x": 3, "b": 3}.items()
        if f"{name}[" in implicit
    ]
    left, right = (ricci.computes(f"y[i] = {side}", *inputs, "--device", "cpu") for side in (implicit, explicit))
    np.testing.assert_array_equal(left, right)


def test_no_example_is_passed_over():
    assert len(EXAMPLES) == PAGE.count("```") // 2 > 0
    assert IMPLICIT_SUMS
