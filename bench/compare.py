"""Compares the output of `ricci bench --out` with the peers' times on an H100."""

import argparse
import csv
import math
import statistics
import sys
from pathlib import Path

Row = dict[str, str]


def read_table(path: Path) -> list[Row]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader((line for line in file if not line.startswith("#")), delimiter="\t"))


def report(suite: str, results: list[Row], peers: list[Row]) -> str:
    times = {(row["name"], row["dtype"]): float(row["us"] or "nan") for row in results}
    dtypes = {dtype for _, dtype in times}
    cases = [peer for peer in peers if peer["suite"] == suite and peer["dtype"] in dtypes]
    if not cases:
        raise ValueError(f"the peers have no times for {suite} in these types")
    missing = [case["name"] for case in cases if math.isnan(times.get((case["name"], case["dtype"]), math.nan))]
    if missing:
        raise ValueError(f"there is no time for {', '.join(missing)}")

    def ratios(column: str) -> list[tuple[float, str]]:
        known = [case for case in cases if case[column]]
        return sorted((float(case[column]) / times[case["name"], case["dtype"]], case["name"]) for case in known)

    speed_ups = ratios("best_us")
    mean = statistics.geometric_mean(ratio for ratio, _ in speed_ups)
    summary = f"{suite}: {len(cases)} cases, {mean:.2f}x the best peer"
    if shares := ratios("floor_us"):
        summary += f", {statistics.geometric_mean(ratio for ratio, _ in shares):.0%} of the floor's speed"
    worst = ", ".join(f"{name} {ratio:.2f}x" for ratio, name in speed_ups[:5])
    return f"{summary}\nworst: {worst}"


def main() -> None:
    peers = read_table(Path(__file__).with_name("h100_peers.tsv"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=sorted({peer["suite"] for peer in peers}))
    parser.add_argument("results", type=Path, help="from a run of ricci bench in which no case failed")
    arguments = parser.parse_args()
    try:
        print(report(arguments.suite, read_table(arguments.results), peers))
    except KeyError as column:
        sys.exit(f"error: {arguments.results} has no column {column}")
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
