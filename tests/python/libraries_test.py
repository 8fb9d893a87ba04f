"""What holds for the arrays of every library."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ricci

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]


@pytest.mark.parametrize("dtype", ["bool", *INTEGERS, "float16", "float32", "float64", "complex64", "complex128"])
def test_the_result_is_of_the_operands_library_type_and_device(arrays, sample, dtype):
    a, b = sample(5, 3, dtype=dtype), sample(3, 4, dtype=dtype)
    left = arrays.make(a)
    result = ricci.einsum("ij,jk", left, arrays.make(b))
    assert isinstance(result, arrays.kind)
    assert result.device == left.device
    assert_array_equal(arrays.read(result), a @ b, strict=True)


def test_views_are_read_by_their_strides(arrays, sample):
    a = sample(6, 8)
    assert_array_equal(arrays.read(ricci.einsum("ij->j", arrays.make(a)[1::2, 3:].T)), a[1::2, 3:].sum(1))


def test_empty_and_rank_0_arrays_pass(arrays, sample):
    empty, scalar = arrays.make(sample(0, 3)), arrays.make(np.array(2, np.float32))
    assert_array_equal(arrays.read(ricci.einsum("ij,->j", empty, scalar)), [0, 0, 0])
    assert ricci.einsum("ij->ji", empty).shape == (3, 0)
    assert arrays.read(ricci.einsum(",", scalar, scalar)) == 4


def test_dtype_sets_the_type_of_the_sum(arrays):
    hundreds = arrays.make(np.full(3, 100, np.int8))
    wide = arrays.make(np.zeros(1, np.int32)).dtype
    assert arrays.read(ricci.einsum("i,i", hundreds, hundreds, dtype=wide)) == 30000


def test_an_output_is_written_in_place(arrays, sample):
    a = sample(4, 4)
    array = arrays.make(a)
    if not arrays.is_writable:
        with pytest.raises(TypeError, match="cannot be written"):
            ricci.einsum("ij->ji", array, out=array)
        return
    assert ricci.einsum("ij->ji", array, out=array) is array
    ricci.run("y[i] += 10 * x[i]", y=array[:, 0], x=array[1])
    expected = a.T.copy()
    expected[:, 0] += 10 * a.T[1]
    assert_array_equal(arrays.read(array), expected)


def test_a_product_of_several_operands_gets_its_workspace(arrays, sample):
    factors = [sample(96, 96, dtype=np.float64) for _ in range(4)]
    operands = list(map(arrays.make, factors))
    assert ricci.compile("ij,jk,kl,lm", *operands).workspace_bytes > 0
    assert_array_equal(arrays.read(ricci.einsum("ij,jk,kl,lm", *operands)), np.linalg.multi_dot(factors))


def test_statements_and_plans_return_new_arrays(arrays, sample):
    x = sample(3, 5)
    program = "top[i] = max[j](X[i,j]); Y[i,j] = scale * (X[i,j] - top[i])"
    bindings = {"X": arrays.make(x), "scale": 2}
    plan = ricci.compile(program, bindings, results=["Y", "top"])
    for shifted, top in ricci.run(program, bindings, results=["Y", "top"]), plan(bindings):
        assert isinstance(shifted, arrays.kind)
        assert_array_equal(arrays.read(top), x.max(1))
        assert_array_equal(arrays.read(shifted), 2 * (x - x.max(1, keepdims=True)))


def test_a_gather_out_of_range_is_reported(arrays, sample):
    def gather():
        ricci.run("y[t] = x[ids[t]]", x=arrays.make(sample(4)), ids=arrays.make(np.array([0, 4])))
        ricci.synchronize()

    with pytest.raises(ricci.ArgumentError, match="position outside axis 0 of x"):
        gather()


def test_libraries_do_not_mix(torch):
    with pytest.raises(TypeError, match="not of PyTorch and NumPy"):
        ricci.einsum("i,i", torch.ones(2), np.ones(2))
    with pytest.raises(TypeError, match="lists and numbers"):
        ricci.einsum("i,", torch.ones(2), 0.5)
    with pytest.raises(TypeError, match="for NumPy's arrays"):
        ricci.einsum("i", torch.ones(2), order="F")


def test_pytorchs_own_types_and_lazy_views_pass(torch):
    halves = torch.arange(6, dtype=torch.bfloat16).reshape(2, 3)
    assert torch.equal(ricci.einsum("ij,kj", halves, halves), halves @ halves.T)
    z = torch.tensor([1 + 2j, 3 - 1j])
    assert ricci.einsum("i,i", z.conj(), z).item() == 15
    assert ricci.einsum("i->", z.conj().imag).item() == -1
    with pytest.raises(ricci.ArgumentError, match="conjugated"):
        ricci.einsum("i->i", z, out=torch.empty_like(z).conj())
    for dtype in torch.float8_e5m2fnuz, torch.float4_e2m1fn_x2:
        with pytest.raises(ricci.DTypeError):
            ricci.einsum("i", torch.empty(4, dtype=dtype)[::2])


def test_a_tensor_without_dense_memory_is_refused():
    torch = pytest.importorskip("torch", minversion="2.11")
    dense = torch.eye(2)
    calls = [
        lambda x: ricci.einsum("ij->i", x),
        lambda x: ricci.einsum("ij->ji", dense, out=x),
        lambda x: ricci.run("y[i] = sum[j](x[i,j])", x=x),
        lambda x: ricci.compile("ij->i", x),
    ]
    nested = torch.nested.nested_tensor([torch.ones(2), torch.ones(3)], layout=torch.jagged)
    for call in calls:
        for tensor in dense.to_sparse(), nested:
            with pytest.raises(ricci.ArgumentError, match="dense array whose elements are in memory"):
                call(tensor)


def test_cupy_strides_may_be_negative_on_cuda():
    cupy = pytest.importorskip("cupy")
    values = cupy.arange(6.0).reshape(2, 3)
    assert_array_equal(ricci.einsum("ij->ji", values[::-1, ::-2]).get(), [[5, 2], [3, 0]])
