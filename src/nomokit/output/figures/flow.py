"""The flow of rows from the file to the analysis."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nomokit.cohort.cohort import Exclusion
from nomokit.evaluation.describing import Flow, Group
from nomokit.output.figures.fonts import text_inches
from nomokit.output.figures.labels import folded
from nomokit.output.figures.style import (
    ACCENT,
    INK,
    MUTED,
    PAGE_INCHES,
    Margins,
    journal_width,
    panels,
)
from nomokit.wording import count

_POINTS, _LINE, _PAD = 7.5, 0.135, 0.06
_SPINE, _SIDE, _REASON_INCHES = 0.925, 1.25, 2.1
"""Where a chart's line runs, where its exclusions start, and how wide a reason may be."""
_TOP, _GAP = 0.62, 0.1
_MOST_EXCLUSIONS = 14


@dataclass(frozen=True)
class _Chart:
    """One file's chart, with the text of each box of exclusions. Lengths are inches."""

    flow: Flow
    boxes: tuple[str, ...]

    @property
    def width(self) -> float:
        lines = (line for box in self.boxes for line in box.split("\n"))
        widest = max((_SIDE + text_inches(line, _POINTS) + 0.25 for line in lines), default=0)
        return max(widest, 3.5 if self.flow.parts else 1.85)

    @property
    def analysed_at(self) -> float:
        return _TOP + max(sum(_height(box) + _GAP for box in self.boxes), 0.2) + 0.42

    @property
    def height(self) -> float:
        return self.analysed_at + (1.35 if self.flow.parts else 0.45)


def flow_figure(flows: Sequence[Flow]) -> Figure:
    """One chart for each file, side by side as far as a page allows. Coordinates are inches."""
    charts = [_Chart(flow, _boxes(flow.exclusions)) for flow in flows]
    corners, x, y, width, height = [], 0.0, 0.0, 0.0, 0.0
    for chart in charts:
        if x + chart.width > PAGE_INCHES + 0.01:
            x, y = 0.0, height + 0.2
        corners.append((x, y))
        x += chart.width
        width, height = max(width, x), max(height, y + chart.height)
    spare = (journal_width(width) - width) / 2
    figure, (axes,) = panels(width=width + 2 * spare, height=height, margins=Margins(0, 0, 0, 0))
    axes.set(xlim=(-spare, width + spare), ylim=(height, 0))
    axes.set_axis_off()
    for chart, corner in zip(charts, corners, strict=True):
        _draw(axes, chart, *corner)
    return figure


def _boxes(exclusions: Sequence[Exclusion]) -> tuple[str, ...]:
    """More than a page holds end in one box, and the table of the flow has them all."""
    shown, rest = exclusions[:_MOST_EXCLUSIONS], exclusions[_MOST_EXCLUSIONS:]
    boxes = [f"{folded(each.reason, _REASON_INCHES, _POINTS, 4)}\n{_lost(each)}" for each in shown]
    if rest:
        patients = count(sum(each.patients for each in rest), "patient")
        boxes.append(f"{count(len(rest), 'further reason')}\n{patients} left out")
    return tuple(boxes)


def _lost(exclusion: Exclusion) -> str:
    events = "events unknown" if exclusion.events is None else count(exclusion.events, "event")
    if math.isnan(exclusion.patients):
        return "number masked"
    return f"{exclusion.patients:,} left out, {events}" if exclusion.patients else "none left out"


def _height(box: str) -> float:
    return _LINE * (box.count("\n") + 1) + 2 * _PAD


def _draw(axes: Axes, chart: _Chart, left: float, top: float) -> None:
    flow, end = chart.flow, chart.analysed_at
    spine = 1.75 if flow.parts and not chart.boxes else _SPINE
    imputed = f"\n{_number(flow.imputed)} with imputed values" if flow.imputed else ""
    title = "Analysed" if flow.used.patients != flow.read else "All analysed"
    boxes = [
        (spine, 0.32, f"{folded(flow.name, 1.55, _POINTS, 3)}\n{_read(flow)}"),
        (spine, end, f"{title}\n{_size(flow.used)}{imputed}"),
    ]
    lines, y = [([spine, spine], [0.32, end])], _TOP + _GAP / 2
    for box in chart.boxes:
        middle = y + _height(box) / 2
        lines.append(([spine, _SIDE], [middle, middle]))
        _box(axes, left + _SIDE, top + middle, box, MUTED, "left")
        y += _height(box) + _GAP
    for x, part in zip((_SPINE, 2.575), flow.parts, strict=False):
        lines.append(([spine, spine, x, x], [end, end + 0.55, end + 0.55, end + 1]))
        boxes.append((x, end + 1, f"{part.name}\n{_size(part)}"))
    for xs, ys in lines:
        axes.plot([left + x for x in xs], [top + y for y in ys], color=INK, linewidth=0.7, zorder=1)
    for x, y, text in boxes:
        _box(axes, left + x, top + y, text, ACCENT, "center")


def _number(patients: float) -> str:
    return "some" if math.isnan(patients) else f"{patients:,}"


def _read(flow: Flow) -> str:
    return "rows read: masked" if math.isnan(flow.read) else f"{count(flow.read, 'row')} read"


def _size(group: Group) -> str:
    return f"{count(group.patients, 'patient')}\n{count(group.events, 'event')}"


def _box(axes: Axes, x: float, y: float, text: str, edge: str, side: str) -> None:
    frame = {
        "boxstyle": "round,pad=0.55",
        "facecolor": "white",
        "edgecolor": edge,
        "linewidth": 0.8,
    }
    axes.text(x, y, text, ha=side, va="center", size=_POINTS, linespacing=1.4, bbox=frame)
