"""A model's odds or hazard ratios from one or two analyses, as a forest plot with its columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nomokit.arrays import Floats
from nomokit.evaluation.effects import Contrast
from nomokit.metrics.estimate import Estimate
from nomokit.output.document.cells import p_value, ratio_text, whole
from nomokit.output.figures.labels import folded, most_lines, widest
from nomokit.output.figures.marks import key_beneath, log_ticks
from nomokit.output.figures.style import ACCENT, FAINT, INK, MUTED, PAGE_INCHES, Margins, panels
from nomokit.wording import sentence_case

REFERENCE = "1 (reference)"
_POINTS, _LINE, _EDGE, _GAP, _INDENT = 7.5, 0.13, 0.05, 0.18, 0.12


@dataclass(frozen=True)
class RatioRow:
    """A heading, a reference level, or a contrast with what each analysis found."""

    label: str
    indented: bool = False
    patients: float = np.nan
    found: Mapping[str, Contrast] = field(default_factory=dict)
    is_reference: bool = False

    @property
    def counted(self) -> str:
        return "" if np.isnan(self.patients) else whole(self.patients)


def ratios_figure(rows: Sequence[RatioRow], series: Sequence[str], ratio: str) -> Figure:
    """On a log scale, with heights in inches. An interval that runs off it ends in an arrow."""
    labels = [folded(row.label, 2.3, _POINTS) for row in rows]
    lines = [
        max(most_lines([t]), len(series) * bool(r.found)) for t, r in zip(labels, rows, strict=True)
    ]
    heights = 0.045 + _LINE * np.array(lines, np.float64)
    middles = heights.cumsum() - heights / 2
    counts_end = _EDGE + _INDENT + widest(labels, _POINTS) + _GAP
    counts_end += widest([row.counted for row in rows], _POINTS)
    results = [ratio_text(each.ratio) for row in rows for each in row.found.values()]
    right = 0.55 + _GAP + widest([*results, "Estimate (95% CI)  "], _POINTS)
    margins = Margins(left=counts_end + _GAP, right=right + _GAP / 2, top=0.28)
    figure, (axes,) = panels(width=PAGE_INCHES, height=heights.sum() + 0.74, margins=margins)
    _frame(axes, rows, heights, ratio)
    columns = _Columns(axes, margins, counts_end)
    columns.write(
        -0.14,
        ["Predictor", "n" * any(r.counted for r in rows), "Estimate (95% CI)", "p"],
        weight="bold",
    )
    for row, label, middle in zip(rows, labels, middles, strict=True):
        columns.write(middle, [label, row.counted, REFERENCE * row.is_reference], row.indented)
    entries = []
    for at, name in enumerate(series):
        levels, final = middles + _LINE * (at - (len(series) - 1) / 2), name == series[-1]
        entries.append((_marks(axes, rows, name, levels, final), name))
        for own, level in (
            (r.found[name], y) for r, y in zip(rows, levels, strict=True) if name in r.found
        ):
            texts = ["", "", ratio_text(own.ratio), p_value(own.p)]
            columns.write(level, texts, color=INK if final else MUTED)
    references = middles[[row.is_reference for row in rows]]
    axes.plot(np.ones(len(references)), references, "s", color=MUTED, markersize=2.4)
    if len(series) > 1:
        key_beneath(figure, entries)
    return figure


@dataclass(frozen=True)
class _Columns:
    """The text on both sides of the plot: label, count, estimate and p."""

    axes: Axes
    margins: Margins
    counts_end: float

    def write(self, y: float, texts: Sequence[str], indented: bool = False, **look: Any) -> None:
        places = (
            _EDGE + _INDENT * indented,
            self.counts_end,
            PAGE_INCHES - 0.6,
            PAGE_INCHES - _EDGE,
        )
        wide, beside = (
            PAGE_INCHES - self.margins.left - self.margins.right,
            self.axes.get_yaxis_transform(),
        )
        for at, (inches, text) in enumerate(zip(places, texts, strict=False)):
            if text:
                x, side = (inches - self.margins.left) / wide, "right" if at else "left"
                self.axes.text(
                    x, y, text, transform=beside, ha=side, va="center", size=_POINTS, **look
                )


def _frame(axes: Axes, rows: Sequence[RatioRow], heights: Floats, ratio: str) -> None:
    low, high = _limits(rows)
    axes.set(xscale="log", xlim=(low, high), ylim=(heights.sum(), 0), xlabel=sentence_case(ratio))
    axes.yaxis.set_visible(False)
    axes.spines["left"].set_visible(False)
    log_ticks(axes.xaxis, low, high)
    axes.axvline(1, color=MUTED, linewidth=0.7, zorder=0)
    starts, box = (
        (heights.cumsum() - heights)[[not row.indented for row in rows]],
        axes.get_position(),
    )
    across = (0.005 - box.x0) / box.width, (0.995 - box.x0) / box.width
    rules: dict[str, Any] = {"linewidth": 0.5, "zorder": 0, "clip_on": False}
    colours = [INK, *[FAINT] * (len(starts) - 1)]
    axes.hlines(starts, *across, colours, transform=axes.get_yaxis_transform(), **rules)


def _limits(rows: Sequence[RatioRow]) -> tuple[float, float]:
    """Every estimate, as much of the intervals as leaves them room, and a tick each side of 1."""
    every = [c.ratio for row in rows for c in row.found.values() if 0 < c.ratio.value < np.inf]
    values = [1.0, *(each.value for each in every)]
    ends = [side for each in every for side in (each.lower, each.upper) if side > 0] + values
    low, high = max(min(ends), min(values) / 5), min(max(ends), max(values) * 5)
    reach = (high / low) ** 0.17
    least = next(step for step in (1.25, 2, 5, 10, 100, 1e4, np.inf) if step >= reach)
    least = min(least, 1e4)
    return min(low, 1 / least) / 1.08, max(high, least) * 1.08


def _marks(axes: Axes, rows: Sequence[RatioRow], name: str, heights: Floats, final: bool) -> Any:
    found = (row.found[name].ratio if name in row.found else Estimate(np.nan) for row in rows)
    values, lowers, uppers = np.array([(e.value, e.lower, e.upper) for e in found]).T
    (low, high), colour = axes.get_xlim(), ACCENT if final else MUTED
    axes.hlines(
        heights, np.maximum(lowers, low), np.minimum(uppers, high), color=colour, linewidth=0.9
    )
    for beyond, edge, arrow in ((lowers < low, low, "<"), (uppers > high, high, ">")):
        if beyond.any():
            edges = [edge] * beyond.sum()
            axes.plot(edges, heights[beyond], arrow, color=colour, markersize=3, clip_on=False)
    shape, face = ("s", colour) if final else ("o", "white")
    return axes.plot(values, heights, shape, color=colour, markersize=3.6, markerfacecolor=face)[0]
