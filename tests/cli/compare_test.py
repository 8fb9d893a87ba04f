import csv
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

BENCH = Path(__file__).parents[2] / "bench"


def write_results(path, rows, dtype="f32", error=0):
    path.write_text("name\tdtype\tus\terror\n" + "".join(f"{name}\t{dtype}\t{us}\t{error}\n" for name, us in rows))
    return path


def compare(*arguments):
    command = [sys.executable, "-B", BENCH / "compare.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def peer_times(suite="odd", dtype="f32"):
    lines = [line for line in (BENCH / "h100_peers.tsv").read_text().splitlines() if not line.startswith("#")]
    rows = csv.DictReader(lines, delimiter="\t")
    return [(row["name"], float(row["best_us"])) for row in rows if (row["suite"], row["dtype"]) == (suite, dtype)]


def test_the_mean_is_geometric(tmp_path):
    rows = [(name, us / (8 if number % 2 else 0.5)) for number, (name, us) in enumerate(peer_times())]
    result = compare("odd", write_results(tmp_path / "results.tsv", rows))
    assert result.stdout.startswith("odd f32: 24 cases, 2.00x the best peer")


def test_a_suite_may_have_no_floors(tmp_path):
    results = write_results(tmp_path / "fused.tsv", peer_times("fused"))
    assert compare(results).stdout.startswith("fused f32: 9 cases, 1.00x the best peer\n")


def test_a_missing_or_failed_case_is_an_error(tmp_path):
    first, second, *rest = peer_times()
    result = compare(write_results(tmp_path / "odd.tsv", [(first[0], ""), *rest]))
    assert result.returncode == 1
    assert result.stderr == f"error: there is no time for {first[0]}, {second[0]}\n"


@pytest.mark.parametrize("error", [2e-5, "nan"])
def test_a_wrong_case_is_an_error(tmp_path, error):
    assert "the result was wrong in" in compare(write_results(tmp_path / "odd.tsv", peer_times(), error=error)).stderr


def test_a_file_needs_a_suite(tmp_path):
    assert "after its suite" in compare(write_results(tmp_path / "oddity.tsv", peer_times())).stderr
    assert "must follow odd" in compare("odd").stderr


def test_every_loss_is_named_against_any_peers(tmp_path):
    peers = tmp_path / "peers.tsv"
    peers.write_text(
        "suite\tname\tdtype\tfloor_us\tbest_us\n"
        + "".join(f"my-suite\t{name}\t{dtype}\t1\t4\n" for name in "abc" for dtype in ("f32", "f64"))
    )
    single = write_results(tmp_path / "my-suite.tsv", [("a", 5), ("b", 0.2), ("c", 8)])
    double = write_results(tmp_path / "my-suite-f64.tsv", [("a", 1), ("b", 2), ("c", 4)], "f64")
    assert compare(single, double, "--peers", peers).stdout.splitlines() == [
        "my-suite f32: 3 cases, 2.00x the best peer, 50% of the floor's speed",
        "  loses 2: c 0.50x, a 0.80x",
        "my-suite f64: 3 cases, 2.00x the best peer, 50% of the floor's speed",
        "  loses none; closest: c 1.00x, b 2.00x, a 4.00x",
    ]


def test_the_plot_has_two_marks_for_each_case_with_a_floor(tmp_path):
    pytest.importorskip("matplotlib")
    files = [
        write_results(tmp_path / f"{suite}-{dtype}.tsv", [(n, us / 2) for n, us in peer_times(suite, dtype)], dtype)
        for suite, dtype in [("odd", "f32"), ("tccg", "bf16"), ("fused", "f32")]
    ]
    assert compare(*files, "--plot", tmp_path / "plot.svg").returncode == 0
    heights = {
        group.get("id"): [float(mark.get("y")) for mark in group.iterfind(".//{*}use")]
        for group in ElementTree.parse(tmp_path / "plot.svg").iterfind(".//{*}g[@id]")
        if group.get("id").startswith(("ricci-", "peer-"))
    }
    counts = {"peer-odd-f32": 24, "ricci-odd-f32": 24, "peer-tccg-bf16": 48, "ricci-tccg-bf16": 48}
    assert {name: len(marks) for name, marks in heights.items()} == counts
    assert all(ours > theirs for ours, theirs in zip(heights["ricci-odd-f32"], heights["peer-odd-f32"], strict=True))
    assert "no case has a floor" in compare(files[-1], "--plot", tmp_path / "plot.svg").stderr
