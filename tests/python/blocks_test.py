import itertools
import math
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import ricci

LEGS = {"i": [2, 1, 3], "j": [1, 2], "k": [3, 2, 1], "l": [2, 2]}
EINSUMS = ["ij,jk->ki", "ijk,jkl,l->i", "ij,ij->ij", "iij->j", "ij,kl->ljik", "ijk->j", "ij,ij->", "...j,j"]


def draw(term, make, dtype=np.float64, seed=0):
    """Two blocks in three are there."""
    generator = np.random.default_rng(seed)
    sections = [LEGS[label] for label in term.replace("...", "i")]
    blocks = [block for block in itertools.product(*(range(len(axis)) for axis in sections)) if sum(block) % 3 != 1]
    generator.shuffle(blocks)
    size = sum(math.prod(axis[at] for axis, at in zip(sections, block, strict=True)) for block in blocks)
    data = generator.standard_normal(size) + (1j * generator.standard_normal(size) if dtype == np.complex128 else 0)
    return ricci.BlockArray(sections, blocks, make(data.astype(dtype)))


def operands_of(subscripts, make, dtype=np.float64):
    return [draw(term, make, dtype, seed) for seed, term in enumerate(subscripts.partition("->")[0].split(","))]


def test_the_blocks_lie_where_their_sections_say(arrays):
    array = ricci.BlockArray([[1, 2], [2, 1]], np.array([[1, 0], [0, 1]]), arrays.make(np.arange(1.0, 6.0)))
    assert (array.sections, array.blocks, array.shape) == (((1, 2), (2, 1)), ((1, 0), (0, 1)), (3, 3))
    assert arrays.read(array.to_dense()).tolist() == [[0, 0, 5], [1, 2, 0], [3, 4, 0]]


@pytest.mark.parametrize("subscripts", EINSUMS)
def test_an_einsum_of_block_arrays_is_that_of_their_dense_forms(arrays, subscripts):
    operands = operands_of(subscripts, arrays.make)
    dense = [operand.to_dense() for operand in operands]
    wanted = np.einsum(subscripts, *map(arrays.read, dense))
    for mixed in [operands, [operands[0], *dense[1:]]]:
        result = ricci.einsum(subscripts, *mixed)
        assert isinstance(result.data, arrays.kind)
        np.testing.assert_allclose(arrays.read(result.to_dense()), wanted, atol=1e-12)


def test_block_arrays_form_a_vector_space():
    x = draw("ik", np.array, np.complex128)
    y = ricci.BlockArray(x.sections, [(0, 1), (0, 0)], np.arange(10.0))
    combined = np.float64(2) * x - y / 4 + x * x.vdot(y)
    wanted = 2 * x.to_dense() - y.to_dense() / 4 + x.to_dense() * np.vdot(x.to_dense(), y.to_dense())
    np.testing.assert_allclose(combined.to_dense(), wanted)
    assert x.norm() == pytest.approx(np.linalg.norm(x.data))
    assert float(ricci.einsum("ik,ik", y, y)) == 285
    assert pickle.loads(pickle.dumps(y)).to_dense().tolist() == y.to_dense().tolist()
    assert ricci.einsum("ik->ik", x.with_data(np.ones(x.data.size)), out=y).data.tolist() == [0] * 4 + [1] * 6


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
@pytest.mark.parametrize("subscripts", EINSUMS)
def test_the_gradients_are_those_of_the_dense_forms(torch, subscripts, dtype):
    operands = operands_of(subscripts, lambda data: torch.tensor(data, requires_grad=True), dtype)
    if len(operands) > 1:
        operands[-1] = operands[-1].to_dense().detach().requires_grad_()
    leaves = [each.data if isinstance(each, ricci.BlockArray) else each for each in operands]
    dense = [each.to_dense() if isinstance(each, ricci.BlockArray) else each for each in operands]
    found = torch.autograd.grad(ricci.einsum(subscripts, *operands).data.abs().pow(3).sum(), leaves)
    torch.testing.assert_close(found, torch.autograd.grad(torch.einsum(subscripts, *dense).abs().pow(3).sum(), leaves))


def test_derivatives_of_either_mode_and_of_the_second_order_are_right(torch):
    x, y = operands_of("ij,ij", lambda data: torch.tensor(data, requires_grad=True))
    stretched = torch.randn(1, 3, dtype=torch.float64, requires_grad=True)

    def function(first, second, third):
        return ricci.einsum("ij,ij,ij->i", x.with_data(first), y.with_data(second), third).to_dense()

    assert torch.autograd.gradcheck(function, (x.data, y.data, stretched), check_forward_ad=True)
    assert torch.autograd.gradgradcheck(function, (x.data, y.data, stretched))


@pytest.mark.parametrize(
    ("blocks", "size", "error", "words"),
    [
        ([(0, 0), (0, 0)], 4, ValueError, "block 1, which is .0,0., repeats block 0"),
        ([(0, -1)], 2, ValueError, "block 0, .* out of range on axis 1"),
        ([(0, 0)], 3, ValueError, "with the 2 elements"),
        ([(0, 0), (0, 0.5)], 2, TypeError, "of block 1 must be a list of 64-bit integers"),
    ],
)
def test_a_bad_structure_is_refused(blocks, size, error, words):
    with pytest.raises(error, match=words):
        ricci.BlockArray([[2], [1, 1]], blocks, np.zeros(size))


def test_an_array_may_have_no_blocks():
    empty = ricci.BlockArray([LEGS["j"]], [], np.zeros(0))
    result = ricci.einsum("ij,j->i", draw("ij", np.array), empty)
    assert (result.blocks, result.to_dense().tolist()) == ((), [0] * 6)
    with pytest.raises(ValueError, match="axis 0 of operand 1 has 2 sections, but axis 0 of operand 0 has 3"):
        ricci.einsum("ij,i->j", draw("ij", np.array), empty)


def test_dmrg_finds_the_ground_energy():
    subprocess.run([sys.executable, Path(__file__).parents[2] / "examples/dmrg.py"], check=True)
