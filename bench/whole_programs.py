"""Programs whose shapes keep changing. Each function sets one up, and returns the work to time."""

import functools
import random
from collections.abc import Callable
from typing import Any

import numpy as np

import ricci

Value = Any  # An array, a number or a module of a library with no types.
Work = Callable[[], Value]

WATER = "O 0 0 0.117; H 0 0.757 -0.469; H 0 -0.757 -0.469"


def coupled_cluster(basis: str, uses_ricci: bool) -> Work:
    """Two codes for CCSD, an excitation energy, and unrestricted CCSD of the cation."""
    import pyscf.cc.rccsd
    import pyscf.lib

    if uses_ricci:
        pyscf.lib.einsum = pyscf.lib.numpy_helper.einsum = np.einsum = ricci.einsum

    def work() -> Value:
        neutral = pyscf.M(atom=WATER, basis=basis, verbose=0).RHF().run(conv_tol=1e-11)
        cation = pyscf.M(atom=WATER, basis=basis, charge=1, spin=1, verbose=0).UHF().run(conv_tol=1e-11)
        excitations, _ = neutral.CCSD().run().eomee_ccsd_singlet(nroots=2)
        return excitations[0] + pyscf.cc.rccsd.RCCSD(neutral).run().e_corr + cation.CCSD().run().e_corr

    return work


def import_quimb(uses_ricci: bool) -> Value:
    import quimb.tensor

    if uses_ricci:
        quimb.tensor.set_contract_backend("ricci")
        quimb.tensor.set_tensor_linop_backend("ricci")
    return quimb.tensor


def ground_state(uses_ricci: bool) -> Work:
    tensor = import_quimb(uses_ricci)

    def work() -> Value:
        start = tensor.MPS_rand_state(30, 4, seed=1)
        solver = tensor.DMRG2(tensor.MPO_ham_heis(30), bond_dims=[10, 20, 40, 64], cutoffs=1e-10, p0=start)
        solver.solve(tol=1e-9, max_sweeps=5)
        return solver.energy.real

    return work


def quench(uses_ricci: bool) -> Work:
    tensor = import_quimb(uses_ricci)

    def work() -> Value:
        truncation = {"cutoff": 1e-10, "max_bond": 64}
        chain = tensor.TEBD(tensor.MPS_neel_state(20), tensor.ham_1d_heis(20), progbar=False, split_opts=truncation)
        chain.update_to(3.0, dt=0.1, order=2)
        return chain.pt.entropy(10)

    return work


def circuit(uses_ricci: bool) -> Work:
    """600 gates on random pairs of 16 qubits."""
    einsum: Value = ricci.einsum if uses_ricci else np.einsum
    generator = np.random.default_rng(0)
    gates = np.linalg.qr(generator.random((600, 4, 4)) + 1j).Q.reshape(-1, 2, 2, 2, 2)
    pairs = [generator.choice(16, 2, replace=False).tolist() for _ in gates]

    def work() -> Value:
        state = np.ones([2] * 16, complex)
        for gate, (first, second) in zip(gates, pairs, strict=True):
            after = list(range(16))
            after[first], after[second] = 16, 17
            state = einsum(gate, [16, 17, first, second], state, list(range(16)), after, optimize=True)
        return abs(state.flat[0])

    return work


def symmetric_blocks(uses_ricci: bool) -> Work:
    """DMRG's effective Hamiltonian with a conserved charge, block by block, at bonds of about 400."""
    import autoray
    import symmray

    if uses_ricci:
        autoray.register_function("numpy", "tensordot", ricci.tensordot)
    generator = np.random.default_rng(0)
    spin, channel = {0: 1, 1: 1}, {-1: 1, 0: 3, 1: 1}

    def bond() -> dict[int, int]:
        return {q: max(1, int(93 * np.exp(-(q**2) / 6) * generator.uniform(0.8, 1.2))) for q in range(-5, 6)}

    def array(duals: str, *legs: dict[int, int]) -> Value:
        indices = [symmray.BlockIndex(leg, dual=dual == "-") for leg, dual in zip(legs, duals, strict=True)]
        return symmray.U1Array.random(indices, charge=0, seed=1)

    operator = array("--++", channel, spin, spin, channel)
    sites = [
        (array("++-", a, channel, a), array("+++-", a, spin, spin, b), array("+--", b, channel, b))
        for a, b in ((bond(), bond()) for _ in range(8))
    ]
    contract = functools.partial(symmray.tensordot, mode="blockwise")

    def apply(left: Value, state: Value, right: Value) -> Value:
        state = contract(contract(left, state, ((2,), (0,))), operator, ((1, 2), (0, 1)))
        return contract(contract(state, operator, ((4, 1), (0, 1))), right, ((1, 4), (0, 1)))

    return lambda: sum(apply(*site).norm() for site in sites * 5)


def replay_on_gpu(calls: list[tuple[Any, ...]], uses_ricci: bool) -> Work:
    import torch

    einsum = ricci.einsum if uses_ricci else torch.einsum
    torch.ones(1, device="cuda").norm().item()

    def work() -> Value:
        for call in calls:
            result = einsum(*call).contiguous()
        return result.float().norm().item()

    return work


def sweeps(uses_ricci: bool) -> Work:
    """Four sweeps of DMRG over 20 sites with growing, unequal bonds. Each site takes 12 Lanczos steps."""
    import torch

    torch.manual_seed(0)
    new = functools.partial(torch.randn, dtype=torch.float64, device="cuda")
    generator = random.Random(1)
    calls: list[tuple[Any, ...]] = []
    for limit in np.repeat([32, 100, 300, 700], 20).tolist():
        a, b = (generator.randint(limit // 2, limit) for _ in range(2))
        left, right, operator, site = new(a, 5, a), new(b, 5, b), new(5, 5, 2, 2), new(a, 2, b)
        calls += [("awx,asub,wvts,vzru,bzy->xtry", left, new(a, 2, 2, b), operator, operator, right)] * 12
        calls.append(("awx,asb,wvts,xty->bvy", left, site, operator, site))
    return replay_on_gpu(calls, uses_ricci)


def requests(uses_ricci: bool) -> Work:
    """A projection to heads in each of 32 layers, for 200 requests of up to 2,048 tokens."""
    import torch

    torch.manual_seed(0)
    new = functools.partial(torch.randn, dtype=torch.bfloat16, device="cuda")
    generator = random.Random(1)
    weights = new(4096, 32, 128)
    batches = [new(generator.randint(1, 2048), 4096) for _ in range(200)]
    return replay_on_gpu([("tk,khd->htd", tokens, weights) for tokens in batches for _ in range(32)], uses_ricci)


PROGRAMS: dict[str, dict[str, Callable[[bool], Work]]] = {
    "cpu": {
        "ccsd_small": functools.partial(coupled_cluster, "cc-pvdz"),
        "ccsd_large": functools.partial(coupled_cluster, "cc-pvtz"),
        "dmrg": ground_state,
        "tebd": quench,
        "circuit": circuit,
        "blocks": symmetric_blocks,
    },
    "cuda": {"sweeps": sweeps, "requests": requests},
}
