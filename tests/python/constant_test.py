import pickle

import numpy as np
import pytest

import ricci

CROSS = np.array([[np.cross(first, second) for second in np.eye(3)] for first in np.eye(3)])
PROGRAM = "z[b,k] = C[i,j,k] * x[b,i] * y[b,j]"


def test_a_constant_of_numpy_goes_with_the_arrays_of_any_library(arrays, run, sample):
    x, y = sample(2, 5, 3, dtype=np.float64)
    found = run(PROGRAM, C=ricci.constant(CROSS), x=arrays.make(x), y=arrays.make(y))
    assert arrays.read(found).tolist() == np.cross(x, y).tolist()

    dense = sample(40, 3, dtype=np.float64) + 1
    found = ricci.einsum("ki,bi->bk", ricci.constant(dense), arrays.make(x))
    assert arrays.read(found).tolist() == (x @ dense.T).tolist()


def test_a_constant_is_a_copy_whose_zeros_vanish():
    values = np.array([[0.0, 2.0]])
    constant = ricci.constant(values)
    values[0, 1] = 5
    assert ricci.einsum("ij,j", constant, [np.inf, 3]).tolist() == [6]
    assert ricci.einsum("ij,j", ricci.constant(values), [np.inf, 3]).tolist() == [15]
    assert ricci.einsum("ij,j", pickle.loads(pickle.dumps(constant)), [1.0, 1.0]).tolist() == [2]


def test_a_plan_keeps_its_constants():
    x, y = np.eye(1, 3), np.eye(1, 3, 1)
    plan = ricci.compile(PROGRAM, C=ricci.constant(CROSS), x="f64[?,3]", y="f64[?,3]")
    assert plan(x=x, y=y).tolist() == [[0, 0, 1]]
    with pytest.raises(ricci.ArgumentError, match="C is not a constant that the plan was compiled for"):
        plan(x=x, y=y, C=ricci.constant(-CROSS))


def test_pytorch_differentiates_and_compiles_a_call_with_a_constant(torch):
    constant = ricci.constant(CROSS)
    x, y = (torch.randn(5, 3, dtype=torch.float64, requires_grad=True) for _ in range(2))
    wanted = torch.autograd.grad(torch.linalg.cross(x, y).square().sum(), (x, y))

    def loss(x, y):
        return ricci.run(PROGRAM, C=constant, x=x, y=y).square().sum()

    for function in (loss, torch.compile(loss, fullgraph=True, backend="aot_eager")):
        torch.testing.assert_close(torch.autograd.grad(function(x, y), (x, y)), wanted)
    with pytest.raises(ricci.ArgumentError, match="a constant has no gradient"):
        ricci.constant(x)


def test_jax_differentiates_and_compiles_a_call_with_a_constant(sample):
    jax = pytest.importorskip("jax")
    constant = ricci.constant(CROSS.astype(np.float32))
    x, y = map(jax.numpy.asarray, sample(2, 5, 3))
    found = jax.jit(jax.grad(lambda x: (ricci.run(PROGRAM, C=constant, x=x, y=y) ** 2).sum()))(x)
    assert found.tolist() == jax.grad(lambda x: (jax.numpy.cross(x, y) ** 2).sum())(x).tolist()
