"""Runs the Python examples of the manual, and those in examples/."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ricci

ROOT = Path(__file__).parents[2]


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        *(f"docs/{name}.md" for name in ["getting-started", "python", "derivatives", "block-sparse", "constants"]),
    ],
)
def test_the_examples_run(page):
    examples = re.findall(r"^```python\n(.*?)^```", read(page), re.MULTILINE | re.DOTALL)
    assert examples
    if "torch" in "".join(examples):
        pytest.importorskip("torch")
    exec("".join(examples), {})


@pytest.mark.parametrize("library", ["torch", "jax"])
def test_a_model_trains_as_it_does_without_ricci(library):
    pytest.importorskip(library)
    subprocess.run([sys.executable, ROOT / f"examples/train_{library}.py"], check=True)


NUMPY_SECTION = read("docs/coming-from.md").split("\n## ")[1]


@pytest.mark.parametrize(("numpy", "statement"), re.findall(r"^\| `(.*)` \| `(.*)` \|$", NUMPY_SECTION, re.MULTILINE))
def test_a_statement_does_what_numpy_does(numpy, statement):
    normal = np.random.default_rng(0).standard_normal
    arrays = {"A": normal((5, 5)), "B": normal((5, 5)), "x": normal(5), "w": normal(2), "ids": np.array([3, 0, 3])}
    used = {name: array for name, array in arrays.items() if re.search(rf"\b{name}\[", statement)}
    assert_allclose(ricci.run(statement, used), eval(numpy, {"np": np}, arrays), strict=True)
