import csv
import subprocess
import sys
from pathlib import Path

BENCH = Path(__file__).parents[2] / "bench"


def compare(tmp_path, rows, suite="odd"):
    results = tmp_path / "results.tsv"
    results.write_text("name\tdtype\tus\n" + "".join(f"{name}\tf32\t{us}\n" for name, us in rows))
    command = [sys.executable, BENCH / "compare.py", suite, results]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def peer_times(suite="odd"):
    lines = [line for line in (BENCH / "h100_peers.tsv").read_text().splitlines() if not line.startswith("#")]
    rows = csv.DictReader(lines, delimiter="\t")
    return [(row["name"], float(row["best_us"])) for row in rows if (row["suite"], row["dtype"]) == (suite, "f32")]


def test_the_mean_is_geometric(tmp_path):
    rows = [(name, us / (8 if number % 2 else 0.5)) for number, (name, us) in enumerate(peer_times())]
    assert compare(tmp_path, rows).stdout.startswith("odd: 24 cases, 2.00x the best peer")


def test_a_suite_may_have_no_floors(tmp_path):
    assert compare(tmp_path, peer_times("fused"), "fused").stdout.startswith("fused: 9 cases, 1.00x the best peer\n")


def test_a_missing_or_failed_case_is_an_error(tmp_path):
    first, second, *rest = peer_times()
    result = compare(tmp_path, [(first[0], ""), *rest])
    assert result.returncode == 1
    assert result.stderr == f"error: there is no time for {first[0]}, {second[0]}\n"
