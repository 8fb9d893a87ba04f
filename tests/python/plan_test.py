"""ricci.compile and ricci.contract_path."""

import copy
import json
import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ricci

ON_CPU = ricci.Options(device="cpu")


def test_a_plan_takes_arrays_that_fit_its_specs(sample):
    a, b = sample(4, 3), sample(3, 5)
    plan = ricci.compile("ij,jk", "f32[4,3]", b)
    assert (plan.inputs, plan.outputs, plan.flops) == (("f32[4,3]", "f32[3,5]"), ("f32[4,5]",), 120)
    assert_array_equal(plan(a, b), a @ b)
    out = np.empty((4, 5), np.float32)
    assert plan(a, b, out=out) is out
    assert_array_equal(out, a @ b)
    with pytest.raises(ricci.DTypeError):
        plan(a.astype(float), b)
    with pytest.raises(ricci.ArgumentError):
        plan(a)
    with pytest.raises(TypeError, match="no b"):
        plan(a, b=b)


def test_a_plan_may_be_for_a_given_output_and_type(sample):
    a = sample(4, 3)
    out = np.empty((4, 4), order="F")
    ricci.compile("ij,kj", a, a, out=out, dtype=np.float64)(a, a, out=out)
    assert_array_equal(out, a @ a.T)


def test_a_dynamic_plan_makes_results_of_each_size(sample):
    plan = ricci.compile("ij->i", "f32[?,3]", options=ON_CPU)
    for rows in 2, 300:
        a = sample(rows, 3)
        assert_array_equal(plan(a), a.sum(1))


def test_a_plan_of_statements_takes_names():
    plan = ricci.compile("y[i] += alpha * x[i]", y="f64[3]", x="f64[3]", alpha=0.0, options=ON_CPU)
    y = np.ones(3)
    assert plan(x=np.arange(3.0), y=y, alpha=2) is y
    assert_array_equal(y, [1, 3, 5])
    with pytest.raises(ricci.ArgumentError, match="needs an array for y"):
        plan(x=y, alpha=2)
    with pytest.raises(ricci.ArgumentError, match="has no array z"):
        plan(x=y, y=y, z=y, alpha=2)
    with pytest.raises(ricci.ArgumentError, match="alpha"):
        plan(x=np.ones(3), y=y)


def test_a_plan_lays_its_result_out_as_einsum_does(sample):
    a, b = np.asfortranarray(sample(2, 3)), np.asfortranarray(sample(3, 4))
    plan = ricci.compile("ij,jk", a, b)
    assert plan(a, b).strides == ricci.einsum("ij,jk", a, b).strides == (4, 8)
    assert_array_equal(plan(a, b), a @ b)
    assert_array_equal(plan(a, b, out=np.empty((2, 4), np.float32)), a @ b)


def test_a_plan_takes_the_overlap_that_it_was_compiled_for(sample, einsum, run):
    a = sample(5, 5)
    expected = a @ a
    assert_array_equal(einsum("ij,jk", a, a, out=a), expected)
    x = np.arange(6.0)
    run("y[i] = w[i] + 2 * x[i]", w=np.ones(5), y=x[1:], x=x[-2::-1])
    assert x.tolist() == [0, 9, 7, 5, 3, 1]
    run("u[i] += v[5 - i]", u=x, v=x)
    assert x.tolist() == [1, 12, 12, 12, 12, 1]


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda plan: pickle.loads(pickle.dumps(plan))])
def test_a_plan_can_be_copied_and_pickled(sample, clone):
    a = sample(3, 3)
    expected = a.T.copy()
    assert_array_equal(clone(ricci.compile(a, ["i", "j"], ["j", "i"], out=a, dtype=float))(a, out=a), expected)
    plan = ricci.compile("s = k * A[i,i]; t = s + n", A="f32[?,?]", k=np.float32(0), n=0, results=["t"], options=ON_CPU)
    assert clone(plan).explain() == plan.explain()
    assert clone(plan)(A=a, k=np.float32(2), n=1) == (2 * a.trace() + 1,)


def test_a_plan_for_a_gpu_can_be_read_without_one():
    plan = ricci.compile("mk,kn", "bf16[4096,4096]", "bf16[4096,4096]", options=ricci.Options(target="sm_90a"))
    kernel = plan.kernels[-1]
    assert json.loads(plan.explain("json"))["kernels"][-1]["family"] == kernel.family == "gemm"
    assert kernel.name in kernel.code()
    assert "wgmma" in kernel.code("ptx")
    assert kernel.cubin().startswith(b"\x7fELF")


def test_a_path_is_one_that_numpy_can_follow(sample):
    operands = sample(2, 50), sample(50, 60), sample(60, 70)
    path, info = ricci.contract_path("ij,jk,kl", *operands)
    assert path == [(0, 1), (0, 1)]
    assert info.log10_flops == pytest.approx(math.log10(2 * 50 * 60 + 2 * 60 * 70))
    assert (info.slices, info.seconds) == ({}, None)
    expected = np.einsum("ij,jk,kl", *operands, optimize=["einsum_path", *path])
    assert_array_equal(ricci.einsum("ij,jk,kl", *operands, optimize=path), expected)


def test_a_given_path_is_followed_and_priced():
    shapes, worse = [(2, 50), (50, 60), (60, 70)], [(1, 2), (0, 1)]
    work = 50 * 60 * 70 + 2 * 50 * 70
    _, info = ricci.contract_path("ij,jk,kl", *shapes, optimize=worse, options=ricci.Options(target="sm_90a"))
    assert info.log10_flops == pytest.approx(math.log10(work))
    assert info.seconds > 0
    assert ricci.compile("ij,jk,kl", *shapes, optimize=worse, options=ON_CPU).flops == 2 * work
    with pytest.raises(ricci.ArgumentError, match="positions"):
        ricci.contract_path("ij,jk,kl", *shapes, optimize=[(-1, 0)])


def test_a_memory_limit_slices_labels():
    limit = 2**20
    _, info = ricci.contract_path("ij,jk,kl,li", *["f64[1000,1000]"] * 4, options=ricci.Options(memory_limit=limit))
    assert info.slices
    assert set(info.slices) <= set("ijkl")
    assert info.peak_bytes <= limit


def test_a_plan_measures_its_steps():
    plan = ricci.compile("ij,jk->ik", np.ones((9, 8)), np.ones((8, 7)), options=ricci.Options(threads=1))
    measured = json.loads(plan.explain("json", measure=True))["measured"]
    assert measured["device"].endswith("1 thread")
    assert measured["steps"][0]["measured_seconds"] == measured["seconds"] > 0
    assert "<svg" in plan.explain("html")
