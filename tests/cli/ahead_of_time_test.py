"""The command compile, and programs that use its folder."""

import json
import os

import numpy as np
import pytest
from program import Program, needs_cpu, needs_cuda

SOFTMAX = "E[i,j] = exp(X[i,j] - max[k](X[i,k]))\nP[i,j] = E[i,j] / sum[k](E[i,k])"
MANIFEST = json.dumps(
    [{"expr": "ij,jk->ik", "inputs": ["f32[2,3]", "f32[3,4]"]}, {"expr": SOFTMAX, "inputs": ["X=f32[2,3]"]}], indent=2
)
PRODUCT = ["explain", "ij,jk->ik", "f32[2,3]", "f32[3,4]"]


def deploy(ricci: Program) -> None:
    """From here on, the program has only the folder `plans`."""
    ricci.environment |= {"RICCI_CACHE_DIR": "unused", "RICCI_PRECOMPILED": "plans", "RICCI_JIT": "off"}


@needs_cpu
@pytest.mark.parametrize(
    "text", [MANIFEST, "\ufeff" + MANIFEST.replace("\n", "\r\n") + "\r\n"], ids=["clean", "notepad"]
)
def test_a_program_runs_from_the_folder_alone(ricci: Program, text: str) -> None:
    output = ricci.prints("compile", ricci.write("m.json", text), "--target", "cpu", "--cache", "plans")
    assert output == "wrote 2 plans to plans\n"
    deploy(ricci)
    x = ricci.save("x.npy", np.zeros((2, 3), "f4"))
    saved = ricci.write("softmax.txt", "\ufeff" + SOFTMAX.replace("\n", "\r\n") + "\r\n")
    for expression in [SOFTMAX, "@" + saved]:
        np.testing.assert_allclose(ricci.computes(expression, f"X={x}", "--device", "cpu"), 1 / 3, rtol=1e-6)
    assert '{"version":1,"expr":"ij->","inputs":["f32[2,3]"]}' in ricci.refuses("run", "ij->", x, "--device", "cpu")
    assert not (ricci.folder / "unused").exists()


@needs_cuda
def test_plans_for_gpus_are_made_without_one_and_load_without_nvrtc(ricci: Program) -> None:
    ricci.environment |= {"CUDA_VISIBLE_DEVICES": "", "RICCI_CACHE_DIR": "cold", "LD_DEBUG": "files"}
    done = ricci.call("compile", ricci.write("m.json", MANIFEST), "--target", "sm_80", "sm_90a", "--cache", "plans")
    assert done.stdout == b"wrote 4 plans to plans\n"
    assert b"libnvrtc" in done.stderr
    deploy(ricci)
    for target in ["sm_80", "sm_90a"]:
        loaded = ricci.call(*PRODUCT, "--target", target).stderr
        assert b"libricci" in loaded
        assert b"libnvrtc" not in loaded
        assert b"libLLVM" not in loaded
    del ricci.environment["LD_DEBUG"]
    assert "--target sm_86" in ricci.refuses(*PRODUCT, "--target", "sm_86")


@needs_cpu
def test_progress_is_shown_on_a_terminal(ricci: Program) -> None:
    screen, terminal = os.openpty()
    ricci.call("compile", ricci.write("m.json", MANIFEST), "--target", "cpu", "--cache", "plans", stderr=terminal)
    os.close(terminal)
    assert b"plans" in os.read(screen, 4096)
    os.close(screen)


@pytest.mark.parametrize(
    ("contents", "target", "cause"),
    [
        (
            MANIFEST.replace('"inputs"', '"inptus"', 1),
            "cpu",
            'entry 1 of the manifest: it has the unknown key "inptus"',
        ),
        (MANIFEST[:-2] + ",]", "cpu", "malformed JSON"),
        (MANIFEST.encode("utf-16"), "cpu", "UTF-16"),
        (MANIFEST, "hopper", "hopper"),
    ],
    ids=["key", "comma", "utf16", "target"],
)
def test_a_mistake_is_named(ricci: Program, contents: str | bytes, target: str, cause: str) -> None:
    assert cause in ricci.refuses("compile", ricci.write("m.json", contents), "--target", target, "--cache", "plans")
