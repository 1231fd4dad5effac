"""A model's odds or hazard ratios from one or two analyses, as a forest plot."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from nomokit.arrays import Floats
from nomokit.metrics.estimate import Estimate
from nomokit.output.figures.fonts import text_inches
from nomokit.output.figures.labels import wrapped
from nomokit.output.figures.marks import log_ticks
from nomokit.output.figures.style import ACCENT, FAINT, INK, MUTED, PAGE_INCHES, Margins, panels


@dataclass(frozen=True)
class RatioRow:
    """One line of a forest plot: a ratio for each series, or none for a heading."""

    label: str
    ratios: Mapping[str, Estimate]
    indented: bool = False


def ratios_figure(rows: Sequence[RatioRow], series: Sequence[str], ratio: str) -> Figure:
    """On a log scale, with heights in inches. An interval that runs off it ends in an arrow."""
    labels = [wrapped(row.label, 2.8, 8) for row in rows]
    heights = np.array([0.09 + 0.135 * len(lines) for lines in labels])
    middles = heights.cumsum() - heights / 2
    left = 0.3 + max(text_inches(line, 8) for lines in labels for line in lines)
    margins, width = Margins(left=left, right=0.2, top=0.32), min(PAGE_INCHES, left + 3.6)
    figure, (axes,) = panels(width=width, height=heights.sum() + 0.78, margins=margins)
    low, high = _limits(rows)
    axes.set(xscale="log", xlim=(low, high), ylim=(heights.sum(), 0), xlabel=ratio.capitalize())
    axes.yaxis.set_visible(False)
    axes.spines["left"].set_visible(False)
    log_ticks(axes.xaxis, low, high)
    axes.axvline(1, color=MUTED, linewidth=0.7, zorder=0)
    marks = [
        _marks(axes, rows, name, middles + 0.08 * (at - (len(series) - 1) / 2), name == series[-1])
        for at, name in enumerate(series)
    ]
    axes.legend(
        marks, series, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, borderaxespad=0.2
    )
    beside = axes.get_yaxis_transform()
    for row, lines, middle in zip(rows, labels, middles, strict=True):
        x = (0.06 + 0.12 * row.indented - left) / (width - left - margins.right)
        colour = MUTED if row.indented else INK
        axes.text(x, middle, "\n".join(lines), transform=beside, va="center", color=colour)
    starts = (middles - heights / 2)[[not row.indented for row in rows]]
    axes.hlines(starts[1:], low, high, color=FAINT, linewidth=0.5, zorder=0)
    return figure


def _limits(rows: Sequence[RatioRow]) -> tuple[float, float]:
    """Every estimate, and as much of the intervals as leaves the estimates room."""
    every = [each for row in rows for each in row.ratios.values() if 0 < each.value < np.inf]
    values = [1.0, *(each.value for each in every)]
    ends = [side for each in every for side in (each.lower, each.upper) if side > 0] + values
    return max(min(ends), min(values) / 5) / 1.1, min(max(ends), max(values) * 5) * 1.1


def _marks(axes: Axes, rows: Sequence[RatioRow], name: str, heights: Floats, final: bool) -> Line2D:
    found = (row.ratios.get(name, Estimate(np.nan)) for row in rows)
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
