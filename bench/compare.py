"""Compares files from `ricci bench --out` with the peers' times, and names the cases that Ricci loses."""

import argparse
import statistics
import sys
from pathlib import Path

from comparison import Comparison, Times, compare
from tables import read_table


def report(comparison: Comparison) -> str:
    def spell(cases: list[Times]) -> str:
        return ", ".join(f"{case.name} {case.speed_up:.2f}x" for case in cases)

    cases = sorted(comparison.cases, key=lambda case: case.speed_up)
    mean = statistics.geometric_mean(case.speed_up for case in cases)
    summary = f"{comparison.title}: {len(cases)} cases, {mean:.2f}x the best peer"
    if shares := [case.floor / case.ricci for case in cases if case.floor]:
        summary += f", {statistics.geometric_mean(shares):.0%} of the floor's speed"
    if lost := [case for case in cases if case.speed_up < 1]:
        return f"{summary}\n  loses {len(lost)}: {spell(lost)}"
    return f"{summary}\n  loses none; closest: {spell(cases[:3])}"


def suite_of(path: Path, suites: set[str]) -> str:
    fitting = [suite for suite in suites if f"{path.stem}-".startswith(f"{suite}-")]
    if not fitting:
        raise ValueError(f"name {path} after its suite, or give that before it: one of {', '.join(sorted(suites))}")
    return max(fitting, key=len)


def pair_with_suites(words: list[str], suites: set[str]) -> list[tuple[str, Path]]:
    if words[-1] in suites:
        raise ValueError(f"a file of results must follow {words[-1]}")
    return [
        (previous if previous in suites else suite_of(Path(word), suites), Path(word))
        for previous, word in zip(["", *words], words, strict=False)
        if word not in suites
    ]


def run(arguments: argparse.Namespace) -> None:
    peers = [row for path in arguments.peers for row in read_table(path)]
    files = pair_with_suites(arguments.results, {row["suite"] for row in peers})
    comparisons = [compare(suite, read_table(path), peers) for suite, path in files]
    for comparison in comparisons:
        print(report(comparison))
    if arguments.plot:
        from plot import save_plot  # Nothing else needs matplotlib.

        save_plot(comparisons, arguments.plot)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "results",
        nargs="+",
        metavar="[SUITE] RESULTS.tsv",
        help="the suite may be left out if the file is named after it, as tccg.tsv and tccg-f64.tsv are",
    )
    parser.add_argument(
        "--peers", type=Path, action="append", metavar="FILE.tsv", help="from peers.py (default: the times on an H100)"
    )
    parser.add_argument("--plot", type=Path, metavar="FILE.svg", help="draw each case that has a floor against it")
    arguments = parser.parse_args()
    arguments.peers = arguments.peers or [Path(__file__).with_name("h100_peers.tsv")]
    try:
        run(arguments)
    except KeyError as column:
        sys.exit(f"error: a file has no column {column}")
    except ModuleNotFoundError as error:
        sys.exit(f"error: this needs the Python package {error.name}")
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
