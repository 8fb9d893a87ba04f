"""Ricci's time in each case of a suite, beside the best peer's and the floor."""

from dataclasses import dataclass

from cases import ARITHMETICS
from tables import Row


@dataclass(frozen=True)
class Times:
    """In microseconds."""

    name: str
    ricci: float
    peer: float
    floor: float | None

    @property
    def speed_up(self) -> float:
        return self.peer / self.ricci


@dataclass(frozen=True)
class Comparison:
    title: str
    cases: list[Times]


def compare(suite: str, results: list[Row], peers: list[Row]) -> Comparison:
    """Every case that the peers ran in the results' types must have a time, and must be right."""
    ours = {(row["name"], row["dtype"]): row for row in results if row["us"]}
    dtypes = {row["dtype"] for row in results}
    theirs = {(row["name"], row["dtype"]): row for row in peers if row["suite"] == suite and row["best_us"]}
    keys = [(name, dtype) for name, dtype in theirs if dtype in dtypes]
    if not keys:
        raise ValueError(f"the peers have no times for {suite} in these types")
    if missing := [name for name, dtype in keys if (name, dtype) not in ours]:
        raise ValueError(f"there is no time for {', '.join(missing)}")
    if wrong := [key[0] for key in keys if not float(ours[key].get("error", 0)) <= ARITHMETICS[key[1]].tolerance]:
        raise ValueError(f"the result was wrong in {', '.join(wrong)}")

    cases = []
    for key in keys:
        floor = float(theirs[key]["floor_us"] or 0) or None
        cases.append(Times(key[0], float(ours[key]["us"]), float(theirs[key]["best_us"]), floor))
    return Comparison(f"{suite} {min(dtypes)}" if len(dtypes) == 1 else suite, cases)
