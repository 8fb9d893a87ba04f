"""When a call gets kernels of its own."""

import numpy as np
import pytest

import ricci


@pytest.fixture
def logged(monkeypatch, capfd):
    """Gives what the log has said since it was last asked."""
    monkeypatch.delenv("RICCI_SPECIALIZE", raising=False)
    monkeypatch.setenv("RICCI_LOG", "1")
    return lambda: capfd.readouterr().err


def test_a_new_shape_is_compiled_only_if_that_is_asked_for(logged, sample):
    a = sample(23, 29)
    assert (ricci.einsum("ij,kj", a, a) == a @ a.T).all()
    assert "running on shape-free kernels for" in logged()
    assert (ricci.einsum("ij,kj", a, a, options=ricci.Options(specialize="always")) == a @ a.T).all()
    assert "compiled plan" in logged()
    with pytest.raises(ricci.ArgumentError, match="sometimes"):
        ricci.einsum("ij,kj", a, a, options=ricci.Options(specialize="sometimes"))


def test_the_deterministic_mode_specialises_at_once(logged, torch):
    a = torch.ones(31, 37)
    torch.use_deterministic_algorithms(True)
    try:
        assert (ricci.einsum("ij,kj", a, a) == 37).all()
    finally:
        torch.use_deterministic_algorithms(False)
    assert "compiled plan" in logged()


@pytest.mark.parametrize("setting", ["auto", "always", "never"])
def test_each_setting_gives_what_numpy_does(setting, sample):
    a, b = sample(4, 5, 6, dtype=np.complex64).T, sample(5, 3, dtype=np.float64)
    result = ricci.einsum("kji,jl->ikl", a, b, options=ricci.Options(specialize=setting))
    assert result.dtype == np.complex128
    assert (result == np.einsum("kji,jl->ikl", a, b)).all()
