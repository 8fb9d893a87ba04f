"""The plot of each case's time over its floor."""

from pathlib import Path

import matplotlib
from comparison import Comparison
from matplotlib.axes import Axes
from matplotlib.figure import Figure

RICCI_COLOUR = "#0b62c4"
PEER_COLOUR = "#8a8f98"
LOSS_COLOUR = "#d6452c"

# Ricci's time and the best peer's, each over the floor.
Point = tuple[float, float]


def points_of(comparison: Comparison) -> list[Point]:
    points = [(case.ricci / case.floor, case.peer / case.floor) for case in comparison.cases if case.floor]
    return sorted(points, key=lambda point: point[1])


def draw_panel(axes: Axes, title: str, points: list[Point]) -> None:
    places = range(len(points))
    ricci, peer = zip(*points, strict=True)
    stems = [LOSS_COLOUR if ours > theirs else "#d5d8dd" for ours, theirs in points]
    name = title.replace(" ", "-")
    axes.axhline(1, color="black", linewidth=0.8, label="floor")
    axes.vlines(places, ricci, peer, colors=stems, linewidth=0.8)
    axes.plot(places, peer, "o", markersize=3, color=PEER_COLOUR, label="best peer", gid=f"peer-{name}")
    axes.plot(places, ricci, "o", markersize=3, color=RICCI_COLOUR, label="Ricci", gid=f"ricci-{name}")
    axes.plot([], [], color=LOSS_COLOUR, label="Ricci is slower")
    axes.set_title(title, fontsize=10)
    axes.set_yscale("log", base=2)
    axes.yaxis.set_major_formatter("{x:g}")
    axes.set_xticks([])
    axes.grid(axis="y", color="#ececef")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)


def save_plot(comparisons: list[Comparison], path: Path) -> None:
    """One panel for each comparison that has floors, in an SVG file whose bytes depend on the times alone."""
    panels = [(comparison.title, points) for comparison in comparisons if (points := points_of(comparison))]
    if not panels:
        raise ValueError("no case has a floor to be plotted against")
    columns = min(len(panels), 4)
    rows = -(-len(panels) // columns)
    figure = Figure(figsize=(max(2.8 * columns, 6), 2.4 * rows + 0.8), layout="constrained")
    grid = list(figure.subplots(rows, columns, sharey=True, squeeze=False).flat)
    for axes, (title, points) in zip(grid, panels, strict=False):
        draw_panel(axes, title, points)
    for axes in grid[len(panels) :]:
        axes.set_visible(False)
    figure.legend(*grid[0].get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
    figure.supxlabel("cases, in the order of the best peer's distance from the floor", fontsize=10)
    figure.supylabel("time over the floor (lower is better)", fontsize=10)
    with matplotlib.rc_context({"svg.hashsalt": "ricci", "svg.fonttype": "none"}):
        figure.savefig(path, format="svg", metadata={"Date": None})
