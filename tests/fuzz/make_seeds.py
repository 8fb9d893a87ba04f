"""Fills FOLDER/TARGET with inputs for each fuzz target to start from: make_seeds.py FOLDER"""

import csv
import io
import json
import sys
from pathlib import Path

import numpy as np

TESTS = Path(__file__).resolve().parents[1]


def rows(name: str) -> list[dict[str, str]]:
    lines = (TESTS / "reference" / name).read_text().splitlines()
    return list(csv.DictReader(lines[1:], delimiter="\t", quoting=csv.QUOTE_NONE))


def npy_files() -> list[bytes]:
    files = []
    for code, version in [("<f4", (1, 0)), (">c16", (2, 0)), ("?", (3, 0)), (">i2", (1, 0))]:
        for array in [np.ones((), code), np.ones((2, 0), code), np.ones((2, 3), code, order="F")]:
            file = io.BytesIO()
            np.lib.format.write_array(file, array, version)
            files.append(file.getvalue())
    return files


def seeds() -> dict[str, list[bytes]]:
    einsums = [{"expr": row["expr"], "inputs": row["inputs"].split()} for row in rows("einsum.tsv")]
    programs = [
        {"expr": row["text"].replace("\\", "\n"), "inputs": row["names"].split()} for row in rows("programs.tsv")
    ]
    stored = [entry for path in sorted((TESTS / "stored").glob("*.json")) for entry in json.loads(path.read_text())]
    return {
        "einsum": [entry["expr"].encode() for entry in einsums],
        "statements": [entry["expr"].encode() for entry in programs],
        "manifest": [json.dumps([entry]).encode() for entry in einsums + programs + stored],
        "cache_entry": [path.read_bytes() for path in (TESTS / "stored").glob("v1/plans/*")],
        "npy": npy_files(),
    }


if __name__ == "__main__":
    for target, inputs in seeds().items():
        folder = Path(sys.argv[1], target)
        folder.mkdir(parents=True, exist_ok=True)
        for number, data in enumerate(inputs):
            (folder / f"seed{number}").write_bytes(data)
