"""The flow of rows from the file to the analysis."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nomokit.evaluation.describing import Flow, Group
from nomokit.output.figures.labels import folded
from nomokit.output.figures.style import ACCENT, INK, MUTED, PAGE_INCHES, Margins, panels
from nomokit.wording import count


def flow_figure(flows: Sequence[Flow]) -> Figure:
    """One chart for each file, side by side as far as a page allows. Coordinates are inches."""
    corners, x, y, width, height = [], 0.0, 0.0, 0.0, 0.0
    for flow in flows:
        wide = 3.5 if flow.parts or _left_out(flow) else 1.85
        if x + wide > PAGE_INCHES + 0.01:
            x, y = 0.0, height + 0.2
        corners.append((x, y))
        x += wide
        width, height = max(width, x), max(height, y + (2.9 if flow.parts else 2.0))
    figure, (axes,) = panels(width=width, height=height, margins=Margins(0, 0, 0, 0))
    axes.set(xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    for flow, corner in zip(flows, corners, strict=True):
        _draw(axes, flow, *corner)
    return figure


def _left_out(flow: Flow) -> list[str]:
    reasons = {"with no outcome": flow.without_outcome, "lacking a predictor": flow.dropped}
    return [f"{amount:,} {reason}" for reason, amount in reasons.items() if amount]


def _draw(axes: Axes, flow: Flow, left: float, top: float) -> None:
    left_out = _left_out(flow)
    spine = 1.75 if flow.parts and not left_out else 0.925
    imputed = [f"{flow.imputed:,} with imputed values"] if flow.imputed else []
    boxes = [
        (spine, 0.32, [folded(flow.name, 1.55, 7.5), f"{count(flow.read, 'row')} read"], ACCENT),
        (
            spine,
            1.55,
            ["Analysed" if left_out else "All analysed", _size(flow.used), *imputed],
            ACCENT,
        ),
    ]
    lines = [([spine, spine], [0.32, 1.55])]
    if left_out:
        lines.append(([spine, 2.55], [0.92, 0.92]))
        boxes.append((2.55, 0.92, ["Left out", *left_out], MUTED))
    for x, part in zip((0.925, 2.575), flow.parts, strict=False):
        lines.append(([spine, spine, x, x], [1.55, 2.1, 2.1, 2.55]))
        boxes.append((x, 2.55, [part.name, _size(part)], ACCENT))
    for xs, ys in lines:
        axes.plot([left + x for x in xs], [top + y for y in ys], color=INK, linewidth=0.7, zorder=1)
    for x, y, text, edge in boxes:
        _box(axes, left + x, top + y, text, edge)


def _size(group: Group) -> str:
    return f"{count(group.patients, 'patient')}\n{count(group.events, 'event')}"


def _box(axes: Axes, x: float, y: float, lines: Sequence[str], edge: str) -> None:
    frame = {
        "boxstyle": "round,pad=0.55",
        "facecolor": "white",
        "edgecolor": edge,
        "linewidth": 0.8,
    }
    axes.text(
        x, y, "\n".join(lines), ha="center", va="center", size=7.5, linespacing=1.4, bbox=frame
    )
