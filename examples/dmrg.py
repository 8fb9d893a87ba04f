"""The ground energy of an open chain of 20 spins in the Heisenberg model, by two-site DMRG with conserved spin.

Each bond has a section for each total spin along z to its left. Ricci sees only the blocks that this allows.
"""

from collections import defaultdict
from typing import Any, TypeAlias

import numpy as np

import ricci
from ricci import BlockArray

SITES = 20
MOST_STATES = 64
EXACT_ENERGY = -8.682473334399  # By exact diagonalisation.
SPINS = (1, -1)  # Twice the spin along z.
SITE = (1, 1)
CHANNELS = (1, 1, 1, 1, 1)  # Nothing yet; S+, S- or Sz on the last site; finished.

Parts: TypeAlias = dict[tuple[int, ...], Any]


def assemble(sections: list[Any], parts: Parts) -> BlockArray:
    return BlockArray(sections, list(parts), np.concatenate([np.ravel(part) for part in parts.values()]))


def parts_of(array: BlockArray) -> Parts:
    shapes = [[axis[at] for axis, at in zip(array.sections, block, strict=True)] for block in array.blocks]
    pieces = np.split(array.data, np.cumsum([np.prod(shape) for shape in shapes])[:-1])
    return {block: piece.reshape(shape) for block, piece, shape in zip(array.blocks, pieces, shapes, strict=True)}


def hamiltonian() -> BlockArray:
    """One site's factor, with the axes: left channel, right channel, new spin, old spin."""
    parts: Parts = {(0, 1, 0, 1): 1.0, (1, 4, 1, 0): 0.5, (0, 2, 1, 0): 1.0, (2, 4, 0, 1): 0.5}
    for at, spin in enumerate(SPINS):
        parts |= {(0, 0, at, at): 1.0, (4, 4, at, at): 1.0, (0, 3, at, at): spin / 2, (3, 4, at, at): spin / 2}
    return assemble([CHANNELS, CHANNELS, SITE, SITE], parts)


def lowest_state(operands: list[BlockArray], start: BlockArray) -> tuple[float, BlockArray]:
    """By a few steps of Lanczos's method."""
    basis = [start / start.norm()]
    matrix = np.zeros((7, 7))
    for step in range(6):
        vector = ricci.einsum("awx,wvts,vzru,bzy,asub->xtry", *operands, basis[step])
        for row, earlier in enumerate(basis):
            matrix[row, step] = earlier.vdot(vector)
            vector = vector - matrix[row, step] * earlier
        if vector.norm() < 1e-5:
            break
        basis.append(vector / vector.norm())
    values, vectors = np.linalg.eigh(matrix[: step + 1, : step + 1], UPLO="U")
    terms = [weight * vector for weight, vector in zip(vectors[:, 0], basis, strict=False)]
    return values[0], sum(terms[1:], terms[0])


def split(pair: BlockArray, charges: list[int], moves_right: bool) -> tuple[BlockArray, BlockArray, list[int]]:
    """Takes two sites apart by a truncated SVD of each sector, given the charges of their left bond."""
    left_bond, _, _, right_bond = pair.sections
    sectors: dict[int, Parts] = defaultdict(dict)
    for (a, s, u, b), part in parts_of(pair).items():
        sectors[charges[a] + SPINS[s]][a, s, u, b] = part[:, 0, 0]
    factors = {}
    for charge, parts in sectors.items():
        rows, columns = sorted({block[:2] for block in parts}), sorted({block[2:] for block in parts})
        grid = [[parts.get((a, s, u, b), np.zeros((left_bond[a], right_bond[b]))) for u, b in columns] for a, s in rows]
        factors[charge] = rows, columns, np.linalg.svd(np.block(grid), full_matrices=False)
    least = max(np.sort(np.concatenate([svd.S for *_, svd in factors.values()]))[-MOST_STATES:][0], 1e-12)

    kept = {charge: int(np.sum(least <= svd.S)) for charge, (*_, svd) in factors.items() if svd.S[0] >= least}
    left: Parts = {}
    right: Parts = {}
    for at, (charge, count) in enumerate(kept.items()):
        rows, columns, (first, weights, second) = factors[charge]
        first = first[:, :count] * (1 if moves_right else weights[:count])
        second = second[:count] * (weights[:count, None] if moves_right else 1)
        for a, s in rows:
            left[a, s, at], first = first[: left_bond[a]], first[left_bond[a] :]
        for u, b in columns:
            right[at, u, b], second = second[:, : right_bond[b]], second[:, right_bond[b] :]
    bond = list(kept.values())
    return assemble([left_bond, SITE, bond], left), assemble([bond, SITE, right_bond], right), list(kept)


def ground_energy() -> float:
    w = hamiltonian()
    state = [assemble([[1], SITE, [1]], {(0, site % 2, 0): 1.0}) for site in range(SITES)]
    charges = [[site % 2] for site in range(SITES + 1)]
    lefts = {0: assemble([[1], CHANNELS, [1]], {(0, 0, 0): 1.0})}
    rights = {SITES: assemble([[1], CHANNELS, [1]], {(0, 4, 0): 1.0})}

    def extend_right(site: int) -> None:
        rights[site] = ricci.einsum("bzy,asb,wzts,xty->awx", rights[site + 1], state[site], w, state[site])

    for site in reversed(range(2, SITES)):
        extend_right(site)
    there_and_back = [(site, True) for site in range(SITES - 2)] + [(site, False) for site in range(SITES - 2, 0, -1)]
    for site, moves_right in 4 * there_and_back:
        pair = ricci.einsum("asm,mub->asub", state[site], state[site + 1])
        energy, pair = lowest_state([lefts[site], w, w, rights[site + 2]], pair)
        state[site], state[site + 1], charges[site + 1] = split(pair, charges[site], moves_right)
        if moves_right:
            lefts[site + 1] = ricci.einsum("awx,asb,wzts,xty->bzy", lefts[site], state[site], w, state[site])
        else:
            extend_right(site + 1)
    return energy


if __name__ == "__main__":
    found = ground_energy()
    print(f"the ground energy is {found:.9f}, and should be {EXACT_ENERGY:.9f}")
    raise SystemExit(0 if abs(found - EXACT_ENERGY) < 1e-8 else 1)
