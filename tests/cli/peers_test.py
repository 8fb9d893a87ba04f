"""bench/peers.py, on the CPU. Times are checked only for being there."""

import contextlib
import importlib.util
import subprocess
import sys
from pathlib import Path

import pytest

BENCH = Path(__file__).parents[2] / "bench"
sys.path.insert(0, str(BENCH))

from cases import H100_RATES, floor_us, parse_case, read_suite  # noqa: E402
from tables import read_table  # noqa: E402

HEADER = "name\texpr\tsizes\n"

needs_torch = pytest.mark.skipif(
    not all(map(importlib.util.find_spec, ["torch", "opt_einsum", "pytblis"])),
    reason="PyTorch, opt_einsum or pytblis is not installed",
)


def script(name, *arguments):
    return subprocess.run([sys.executable, "-B", BENCH / name, *arguments], capture_output=True, text=True, check=False)


def peers(tmp_path, suite, *options):
    (tmp_path / "small.tsv").write_text(suite)
    return script("peers.py", tmp_path / "small.tsv", "--device", "cpu", "--out", tmp_path / "peers.tsv", *options)


@pytest.mark.parametrize("suite", ["apps", "odd", "tccg", "transpose"])
def test_the_floors_are_those_recorded_for_an_h100(suite):
    recorded = [row for row in read_table(BENCH / "h100_peers.tsv") if row["suite"] == suite]
    assert recorded
    for row in recorded:
        cases = read_suite(BENCH / "suites" / f"{suite}.tsv", row["dtype"], row["name"])
        (case,) = (case for case in cases if case.name == row["name"])
        assert floor_us(case, H100_RATES) == pytest.approx(float(row["floor_us"]), abs=0.051)


@pytest.mark.parametrize(
    ("suite", "cause"),
    [
        ("name\tprogram\tsizes\tinputs\nx\ty[i] = x[i]\ti=2\tx[j]\n", "case 'x': 'j' has no size"),
        ("name;expr;sizes\nx;i;i=2\n", "needs the columns"),
        (HEADER, "no case"),
        (HEADER + "x\tij\ti=2\n", "'j' has no size"),
        (HEADER + "x\ti->ii\ti=2\n", "must be distinct"),
    ],
)
def test_a_bad_suite_is_refused_before_anything_runs(tmp_path, suite, cause):
    result = peers(tmp_path, suite)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr
    assert not (tmp_path / "peers.tsv").exists()


@needs_torch
@pytest.mark.parametrize("dtype", ["bf16", "f32", "c128"])
def test_every_form_of_einsum_is_timed_and_can_be_compared(tmp_path, dtype):
    cases = [
        "a,->a\ta=9",
        "i->i\ti=5000",
        "iji->ji\ti=7,j=3",
        "bA,Ac,Z\tA=3,Z=2,b=4,c=5",
        "λβ , βθ -> θλ\tλ=300, β=4, θ=50",
        "ij,jk->ik\ti=3,j=0,k=2",
        "ij,jk->ik\ti=0,j=3,k=2",
        "pqrs,pi,qj,rk,sl->ijkl\ti=9,j=8,k=7,l=6,p=5,q=6,r=7,s=8",
    ]
    suite = HEADER + "".join(f"{number}\t{case}\n" for number, case in enumerate(cases))
    result = peers(tmp_path, suite, "--dtype", dtype, "--rates", "memory=10,f16=1,f32=1,f64=1")
    assert result.returncode == 0, result.stderr
    rows = read_table(tmp_path / "peers.tsv")
    assert len(rows) == len(cases)
    for row in rows:
        times = [float(row[peer]) for peer in ("torch_us", "numpy_us", "tblis_us") if row[peer]]
        assert float(row["best_us"]) == min(times) > 0
    assert dtype == "bf16" or all(rows[-1][peer] for peer in ("numpy_us", "tblis_us"))

    ours = tmp_path / "small-results.tsv"
    ours.write_text("name\tdtype\tus\n" + "".join(f"{r['name']}\t{dtype}\t{float(r['best_us']) / 2}\n" for r in rows))
    summary = script("compare.py", ours, "--peers", tmp_path / "peers.tsv").stdout
    assert summary.startswith(f"small {dtype}: 8 cases, 2.00x the best peer, ")


@needs_torch
def test_each_eager_program_agrees_with_ricci(ricci):
    import numpy as np
    import torch
    from eager_programs import NUMPY, TORCH

    programs = [row for row in read_table(BENCH / "suites" / "fused.tsv") if row["name"] in TORCH]
    assert len(programs) == len(TORCH) == len(NUMPY)
    for row in programs:
        case = parse_case(row, "c128" if row["dtype"] == "c64" else "f64")
        dtype = getattr(torch, case.arithmetic.element)
        operands = [torch.rand([min(n, 5) for n in case.shape(term)], dtype=dtype) for term in case.inputs]
        names = [word.partition("[")[0] for word in row["inputs"].split()]
        inputs = [
            f"{name}={ricci.save(f'{name}.npy', each.numpy())}" for name, each in zip(names, operands, strict=True)
        ]
        expected = ricci.computes(row["program"], *inputs)
        np.testing.assert_allclose(TORCH[case.name](*operands), expected, atol=1e-12)
        np.testing.assert_allclose(NUMPY[case.name](*(each.numpy() for each in operands)), expected, atol=1e-12)


@needs_torch
def test_the_rest_go_on_after_a_failure(tmp_path):
    result = peers(tmp_path, HEADER + "enormous\tij->i\ti=1000000,j=1000000000\nsmall\tij->i\ti=2,j=3\n")
    assert result.returncode == 1
    assert [bool(row["best_us"]) for row in read_table(tmp_path / "peers.tsv")] == [False, True]


@needs_torch
def test_cutensor_is_refused_on_the_cpu(tmp_path):
    assert "only on a GPU" in peers(tmp_path, HEADER + "x\ti\ti=2\n", "--cutensor", "libcutensor.so.2").stderr


@needs_torch
@pytest.mark.parametrize(
    ("fault", "verdict"),
    [
        (lambda result: result * 1.0001, "the error is over"),
        (lambda result: result.T.contiguous(), "the error is over"),
        (lambda result: result.T.contiguous().T, "not row-major"),
        (lambda result: result.where(result != result[123, 45], float("nan")), "never written"),
    ],
)
def test_a_wrong_result_is_not_timed(fault, verdict):
    import torch
    from trials import Trial

    trial = Trial(parse_case({"name": "x", "expr": "ij,jk", "sizes": "i=200,j=3,k=200"}, "f32"), torch.device("cpu"))
    with pytest.raises(RuntimeError, match=verdict):
        trial.microseconds(lambda _, operands: contextlib.nullcontext(lambda: fault(operands[0] @ operands[1])))
