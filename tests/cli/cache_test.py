"""The cache on disk, under processes that race, die and run out of room, and the command that tends it."""

import json
import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from program import Program, limit_files, needs_cpu, obey_permissions

pytestmark = needs_cpu

A = np.arange(9, dtype="f4").reshape(3, 3)


@pytest.fixture
def folder(ricci: Program, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """An automatic cache that no process has used, and that every call will."""
    path = tmp_path_factory.mktemp("cold") / "cache"
    ricci.environment |= {"RICCI_CACHE_DIR": str(path), "RICCI_SPECIALIZE": "always"}
    ricci.save("a.npy", A)
    return path


def cube(ricci: Program, **options) -> str:
    """Checks the result, and returns what went to standard error."""
    done = ricci.call("run", "ij,jk,kl->il", "a.npy", "a.npy", "a.npy", "--device", "cpu", **options)
    assert json.loads(done.stdout) == (A @ A @ A).tolist()
    return done.stderr.decode()


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def test_sixteen_processes_start_cold_on_one_cache(ricci: Program, folder: Path) -> None:
    ricci.environment["RICCI_RECORD"] = "manifest.json"
    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(cube, [ricci] * 16)) == [""] * 16
    assert f"checked {len(files_in(folder))} entries, and found 0 damaged" in ricci.prints("cache", "verify")
    assert len(json.loads((ricci.folder / "manifest.json").read_text())) == 1
    ricci.environment["RICCI_JIT"] = "off"
    cube(ricci)


def test_a_process_is_killed_while_it_writes(ricci: Program, folder: Path) -> None:
    arguments = ["run", "ij,jk,kl->il", "a.npy", "a.npy", "a.npy", "--device", "cpu"]
    ricci.call(*arguments, status=-signal.SIGXFSZ, preexec_fn=limit_files(signal.SIG_DFL))
    halves = files_in(folder)
    assert 500 in [path.stat().st_size for path in halves]
    assert "checked 0 entries" in ricci.prints("cache", "verify")
    assert cube(ricci) == ""

    for path in halves:
        os.utime(path, (0, 0))
    ricci.call("cache", "prune")
    assert not set(halves) & set(files_in(folder))


def test_a_full_disk_is_one_warning(ricci: Program, folder: Path) -> None:
    assert cube(ricci, preexec_fn=limit_files()).count("warning: cannot write to the cache") == 1
    assert files_in(folder) == []


def test_a_read_only_cache_still_serves(ricci: Program, folder: Path) -> None:
    cube(ricci)
    for path in [folder, *folder.rglob("*")]:
        path.chmod(0o500)
    before = files_in(folder)
    assert cube(ricci, preexec_fn=obey_permissions) == ""
    done = ricci.call("run", "ii->", "a.npy", "--device", "cpu", preexec_fn=obey_permissions)
    assert float(done.stdout) == 12
    if files_in(folder) != before:
        pytest.skip("this user cannot be kept from writing")
    assert done.stderr.count(b"warning: cannot write to the cache") == 1


def test_the_folder_vanishes_again_and_again(ricci: Program, folder: Path) -> None:
    with ThreadPoolExecutor(4) as pool:
        runs = [pool.submit(cube, ricci) for _ in range(8)]
        while not all(run.done() for run in runs):
            shutil.rmtree(folder, ignore_errors=True)
        assert all(run.result().count("\n") <= 1 for run in runs)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: data[:-99] + bytes([data[-99] ^ 1]) + data[-98:],
        lambda data: data.replace(b"ricci 1", b"ricci 2", 1),
        lambda data: b"",
    ],
    ids=["cut", "flipped", "version", "empty"],
)
def test_damage_is_found_and_mended(ricci: Program, folder: Path, damage) -> None:
    cube(ricci)
    for path in files_in(folder):
        path.write_bytes(damage(path.read_bytes()))
    assert f"found {len(files_in(folder))} damaged" in ricci.prints("cache", "verify", status=1)
    assert "damaged: " in ricci.prints("cache", "list")
    assert cube(ricci) == ""
    assert "found 0 damaged" in ricci.prints("cache", "verify")


def test_pruning_removes_entries_that_were_cut_short_or_emptied(ricci: Program, folder: Path) -> None:
    cube(ricci)
    for number, path in enumerate(files_in(folder)):
        os.truncate(path, 40 * number)
    ricci.call("cache", "prune")
    assert files_in(folder) == []


def test_tending_a_folder_touches_only_entries(ricci: Program, folder: Path) -> None:
    assert "plans:    0" in ricci.prints("cache", "info")
    cube(ricci)
    assert "plans:    1" in ricci.prints("cache", "info")
    assert '"expr":"ij,jk,kl->il"' in ricci.prints("cache", "list")
    count = len(files_in(folder))
    notes = folder / "v1" / "plans" / "notes.txt"
    notes.write_text("mine")

    assert ricci.prints("cache", "prune") == "removed 0 entries\n"
    oldest = files_in(folder)[0]
    os.utime(oldest, (0, 0))
    total = sum(path.stat().st_size for path in files_in(folder) if path != notes)
    assert ricci.prints("cache", "prune", "--limit", str(total - 1)) == "removed 1 entry\n"
    assert not oldest.exists()
    assert ricci.prints("cache", "clear", "--cache", str(folder)).startswith(f"removed {count - 1} ")
    assert files_in(folder) == [notes]
    assert "no folder 'absent'" in ricci.refuses("cache", "clear", "--cache", "absent")
