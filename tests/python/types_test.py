"""Casts, promotion and scalars: nothing wraps or is truncated where the caller's library would not do so."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal

import ricci


def test_a_cast_that_loses_a_kind_needs_unsafe(arrays, einsum):
    x = arrays.make(np.array([1.5, -2.5], np.float32))
    whole = arrays.make(np.zeros(2, np.int32))
    for keywords in [{"dtype": whole.dtype}, *([{"out": whole}] if arrays.is_writable else [])]:
        with pytest.raises(ricci.DTypeError, match=r"'same_kind' does not allow .* to int32"):
            einsum("i->i", x, **keywords)
        assert not arrays.read(whole).any()
        assert arrays.read(einsum("i->i", x, casting="unsafe", **keywords)).tolist() == [1, -2]


def test_casting_may_be_stricter_or_misspelt(arrays, einsum):
    wide, narrow = arrays.make(np.ones(2)), arrays.make(np.ones(2, np.float32))
    assert einsum("i,i", wide, wide, dtype=narrow.dtype).dtype == narrow.dtype
    with pytest.raises(ricci.DTypeError, match="operand 1 to be cast from float64 to float32"):
        einsum("i,i", narrow, wide, dtype=narrow.dtype, casting="safe")
    with pytest.raises(ricci.ArgumentError, match="not 'save'"):
        einsum("i,i", wide, wide, casting="save")


def test_numpy_makes_its_own_unsafe_casts(einsum):
    x = np.array([200.5, 1])
    out = einsum("i->i", x, out=np.zeros(2, np.int8), casting="unsafe")
    assert_array_equal(out, x.astype(np.int8))


@pytest.mark.parametrize(
    ("x", "out"), [(np.int8([90, 90]), np.int32), (np.array([True, True]), np.uint8), (np.float32([1e8, 1]), float)]
)
def test_the_type_of_numpys_out_takes_part_in_promotion(einsum, x, out):
    assert einsum("i->", x, out=np.zeros((), out)) == x.sum(dtype=out)


def test_casts_of_bfloat16(torch):
    brain, half = torch.ones(2, dtype=torch.bfloat16), torch.ones(2, dtype=torch.float16)
    assert ricci.einsum("i,i->i", brain, half, out=torch.empty(2), casting="safe").tolist() == [1, 1]
    with pytest.raises(ricci.DTypeError, match="from bfloat16 to float16"):
        ricci.einsum("i->i", brain, out=half, casting="safe")


@pytest.mark.parametrize(
    ("subscripts", "shapes"),
    [
        ("ij->j", [(3, 2)]),
        ("ii", [(3, 3)]),
        ("i->", [(1,)]),
        ("ij->ji", [(3, 2)]),
        ("i,j->i", [(2,), (3,)]),
        ("i,j->i", [(2,), (1,)]),
        ("i,i", [(1,), (3,)]),
        ("ij,jk", [(2, 3), (3, 2)]),
    ],
)
def test_narrow_integers_give_what_torch_einsum_gives(einsum, subscripts, shapes):
    torch = pytest.importorskip("torch")
    operands = [torch.full(shape, 100, dtype=torch.int8) for shape in shapes]
    torch.testing.assert_close(einsum(subscripts, *operands), torch.einsum(subscripts, *operands))


def test_a_plan_from_specs_follows_the_library_that_calls_it():
    torch = pytest.importorskip("torch")
    plan = ricci.compile("i->", "bool[3]", options=ricci.Options(device="cpu"))
    assert plan(np.ones(3, bool)) is np.True_
    assert plan(torch.ones(3, dtype=torch.bool)).item() == 3


@pytest.mark.parametrize(
    ("x", "number"),
    [
        (np.uint8([7, 200]), np.int16(-3)),
        (np.float32([1, 3]), np.float64(1e100)),
        (np.int8([1, 3]), np.float32(0.5)),
        (np.uint64([1, 3]), np.uint64(2**64 - 1)),
        (np.uint64([1, 3]), 2**63),
    ],
)
def test_a_scalar_promotes_as_in_numpy(run, x, number):
    assert_array_equal(run("y[i] = s * x[i]", x=x, s=number), number * x, strict=True)


def test_a_scalar_promotes_as_in_each_library(arrays, run):
    x = arrays.make(np.int8([100]))
    assert_array_equal(
        arrays.read(run("y[i] = x[i] * s", x=x, s=np.int32(3))), arrays.read(x * np.int32(3)), strict=True
    )
    assert arrays.read(run("y[i] = x[i] + s", x=arrays.make(np.uint64([1])), s=2**63 + 1)).tolist() == [2**63 + 2]


def test_a_plan_takes_numbers_of_any_type():
    x = np.int8([100])
    for example in 0, np.int16(0):
        plan = ricci.compile("y[i] = x[i] * s", x=x, s=example)
        for number in 1, np.int16(300), np.int64(2**40):
            assert_array_equal(plan(x=x, s=number), x * number, strict=True)


def test_a_scalar_of_numpy_may_stand_in_a_subscript_or_a_bound(run):
    assert run("y[i] = x[i + m] where i < n", x=np.arange(5), m=np.int32(1), n=np.uint8(2)).tolist() == [1, 2]
    with pytest.raises(ricci.DTypeError, match="timedelta64"):
        run("y[i] = x[i] * s", x=np.ones(2), s=np.timedelta64(3, "ns"))


def test_jax_without_64_bits_loses_nothing_in_silence(run, einsum):
    jax = pytest.importorskip("jax")
    with jax.enable_x64(False):
        x = jax.numpy.array([2**30, 2**30 + 1])
        assert run("at = argmax[i](x[i])", x=x) == 1
        assert run("y[i] = x[i] / 3", x=x).dtype == np.float32
        calls = [
            lambda: run("y[i] = f64(x[i])", x=x),
            lambda: einsum("i->", x, dtype=np.int64),
            lambda: einsum("i,i", x, x.astype(np.uint32)),
        ]
        for call in calls:
            with pytest.raises(ricci.DTypeError, match="jax_enable_x64"):
                call()


@pytest.mark.parametrize(("name", "dtype"), [("e4m3", torch.float8_e4m3fn), ("e5m2", torch.float8_e5m2)])
def test_8_bit_floats_convert_and_multiply_as_in_pytorch(name, dtype):
    patterns = torch.arange(256, dtype=torch.uint8).view(dtype)
    values = ricci.run("y[i] = f32(x[i])", x=patterns)
    torch.testing.assert_close(values, patterns.float(), rtol=0, atol=0, equal_nan=True)

    ordered = values[values.isfinite()].sort().values
    ties = (ordered[1:] + ordered[:-1]) / 2
    samples = torch.cat([ordered, ties, ties * 1.001, ties * 0.999])
    narrow = ricci.run(f"y[i] = {name}(x[i])", x=samples)
    assert narrow.dtype == dtype
    assert torch.equal(narrow.view(torch.uint8), samples.to(dtype).view(torch.uint8))

    weights = torch.randn(5, 40, generator=torch.Generator().manual_seed(0)).to(dtype)
    assert ricci.einsum("nk->kn", weights).dtype == dtype
    expected = weights.float() @ weights.float().T
    torch.testing.assert_close(ricci.einsum("mk,nk", weights.float(), weights), expected)
    torch.testing.assert_close(ricci.einsum("mk,nk", weights, weights, dtype=torch.float32), expected)
