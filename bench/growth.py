"""How the time and memory of `ricci compile` grow with its input, up to the limits: growth.py [PROGRAM [TARGET]]"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

Manifest = list[dict[str, object]]


def text(size: int) -> Manifest:
    return [{"expr": "# a comment\n" * (size // 12) + "y[i] = x[i]", "inputs": ["x=f32[8]"]}]


def operands(size: int) -> Manifest:
    return [{"expr": {"inputs": [[n, n + 1] for n in range(size)]}, "inputs": ["f32[2,2]"] * size}]


def statements(size: int) -> Manifest:
    return [
        {
            "expr": "".join(f"t{n + 1}[i] = A[i,k] * t{n}[k]\n" for n in range(size)),
            "inputs": ["A=f32[8,8]", "t0=f32[8]"],
        }
    ]


def terms(size: int) -> Manifest:
    return [{"expr": "y[i] = " + " + ".join(f"x[i+{n}]" for n in range(size)), "inputs": [f"x=f32[{size + 7}]"]}]


def entries(size: int) -> Manifest:
    return [{"expr": f"y{n}[i] = x[i]", "inputs": ["x=f32[8]"]} for n in range(size)]


CASES: list[tuple[Callable[[int], Manifest], int]] = [
    (text, 1_000_000),
    (operands, 10_000),
    (statements, 5_000),
    (terms, 12_000),
    (entries, 10_000),
]


def measure(program: str, target: str, manifest: Manifest) -> str:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "manifest.json").write_text(json.dumps(manifest))
        command = [program, "compile", f"{folder}/manifest.json", "--target", target, "--cache", f"{folder}/plans"]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | {"RICCI_CACHE_DIR": folder})
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit("ricci compile failed")
    return f"{usage.ru_utime + usage.ru_stime:6.2f} s {usage.ru_maxrss // 1024:5} MiB"


def main(program: str = "build/ricci", target: str = "cpu") -> None:
    for make, largest in CASES:
        for size in [largest // 16, largest // 4, largest]:
            print(f"{make.__name__:10} {size:9,} {measure(program, target, make(size))}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
