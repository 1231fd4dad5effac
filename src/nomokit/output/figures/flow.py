"""The flow of rows from the file to the analysis."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nomokit.output.figures.labels import shortened
from nomokit.output.figures.style import ACCENT, INK, MUTED, Margins, panels
from nomokit.studies.describing import Flow, Group
from nomokit.wording import count


def flow_figure(flows: Sequence[Flow]) -> Figure:
    """One panel for each file. Coordinates are inches from the panel's top left."""
    height = 2.75 if any(flow.parts for flow in flows) else 1.95
    figure, grid = panels(len(flows), height=height, margins=Margins(0, 0, 0, 0))
    for axes, flow in zip(grid, flows, strict=True):
        axes.set(xlim=(0, 3.5), ylim=(height, 0))
        axes.set_axis_off()
        _draw(axes, flow)
    return figure


def _draw(axes: Axes, flow: Flow) -> None:
    left_out = [
        f"{amount:,} {reason}"
        for amount, reason in (
            (flow.without_outcome, "with no outcome"),
            (flow.dropped, "lacking a predictor"),
        )
        if amount
    ]
    spine = 0.95 if left_out else 1.75
    lines = [([spine, spine], [0.3, 1.55])]
    _box(axes, spine, 0.3, [shortened(flow.name, 1.5, 7.5), f"{count(flow.read, 'row')} read"])
    if left_out:
        lines.append(([spine, 2.55], [0.9, 0.9]))
        _box(axes, 2.55, 0.9, ["Left out", *left_out], MUTED)
    imputed = [f"{flow.imputed:,} with imputed values"] if flow.imputed else []
    _box(
        axes, spine, 1.55, ["Analysed" if left_out else "All analysed", _size(flow.used), *imputed]
    )
    for x, part in zip((0.9, 2.62), flow.parts, strict=False):
        lines.append(([spine, spine, x, x], [1.55, 2.0, 2.0, 2.42]))
        _box(axes, x, 2.42, [part.name, _size(part)])
    for xs, ys in lines:
        axes.plot(xs, ys, color=INK, linewidth=0.7, zorder=1)


def _size(group: Group) -> str:
    return f"n = {group.patients:,}; {count(group.events, 'event')}"


def _box(axes: Axes, x: float, y: float, lines: Sequence[str], edge: str = ACCENT) -> None:
    frame = {
        "boxstyle": "round,pad=0.55",
        "facecolor": "white",
        "edgecolor": edge,
        "linewidth": 0.8,
    }
    axes.text(
        x, y, "\n".join(lines), ha="center", va="center", size=7.5, linespacing=1.4, bbox=frame
    )
