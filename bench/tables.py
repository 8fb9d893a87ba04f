"""Tab-separated files, read as `ricci bench` reads them."""

import csv
from pathlib import Path

Row = dict[str, str]


def read_table(path: Path) -> list[Row]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        lines = [[cell.strip() for cell in cells] for cells in csv.reader(file, delimiter="\t")]
    header, *rows = [cells for cells in lines if any(cells) and not cells[0].startswith("#")] or [[]]
    return [{name.lower(): row[i] if i < len(row) else "" for i, name in enumerate(header)} for row in rows]
