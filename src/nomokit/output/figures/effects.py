"""A model's effects: ratios side by side, curves, and their course over follow-up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from nomokit.metrics.estimate import Estimate
from nomokit.metrics.hazards import Proportionality
from nomokit.model.model import Model
from nomokit.output.figures.curves import DASHED, legend, shade
from nomokit.output.figures.fonts import text_inches
from nomokit.output.figures.labels import shortened, wrapped
from nomokit.output.figures.style import (
    ACCENT,
    FAINT,
    HIGHLIGHT,
    INK,
    MUTED,
    PAGE_INCHES,
    PALETTE,
    Margins,
    panels,
)
from nomokit.output.report.cells import p_clause
from nomokit.studies.effects import EffectCurve
from nomokit.wording import number

MOST_PANELS = 12
_LINE = 0.22


@dataclass(frozen=True)
class RatioRow:
    """One line of a forest plot: a ratio for each series, or none for a heading."""

    label: str
    ratios: Mapping[str, Estimate]
    indented: bool = False


def _ratio_scale(axis: Axis, low: float, high: float) -> None:
    steps = (1, 1.5, 2, 3, 5, 7) if high / low < 12 else (1, 2, 5) if high / low < 300 else (1,)
    locator = LogLocator(subs=steps) if high / low > 2.5 else MaxNLocator(5, steps=[1, 2, 5, 10])
    axis.set_major_locator(locator)
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: number(value, 3)))


def ratios_figure(rows: Sequence[RatioRow], series: Sequence[str], ratio: str) -> Figure:
    """A forest plot on a log scale. An interval that runs off it ends in an arrow."""
    lines = [
        RatioRow(part, row.ratios if at == 0 else {}, row.indented)
        for row in rows
        for at, part in enumerate(wrapped(row.label, 2.6, 8))
    ]
    left = 0.3 + max(text_inches(line.label, 8) for line in lines)
    margins, width = Margins(left=left, right=0.2, top=0.32), min(PAGE_INCHES, left + 3.6)
    figure, (axes,) = panels(width=width, height=len(lines) * _LINE + 0.78, margins=margins)
    every = [each for line in lines for each in line.ratios.values() if 0 < each.value < np.inf]
    values = [1.0, *(each.value for each in every)]
    limits = np.array(
        [side for each in every for side in (each.lower, each.upper) if side > 0] + values
    )
    low, high = max(limits.min(), min(values) / 5) / 1.1, min(limits.max(), max(values) * 5) * 1.1
    axes.set(xscale="log", xlim=(low, high), ylim=(len(lines) - 0.5, -0.5))
    axes.set_xlabel(f"{ratio.capitalize()} (95% CI)")
    axes.yaxis.set_visible(False)
    axes.spines["left"].set_visible(False)
    _ratio_scale(axes.xaxis, low, high)
    axes.axvline(1, color=MUTED, linewidth=0.7, zorder=0)
    marks = [
        _ratio_marks(axes, lines, name, place, len(series)) for place, name in enumerate(series)
    ]
    axes.legend(
        marks, series, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, borderaxespad=0.2
    )
    for row, line in enumerate(lines):
        x = (0.06 + 0.12 * line.indented - left) / (width - left - 0.2)
        colour = MUTED if line.indented else INK
        axes.text(
            x, row, line.label, transform=axes.get_yaxis_transform(), va="center", color=colour
        )
    starts = [
        row - 0.5
        for row, line in enumerate(lines)
        if row and not line.indented and line.label in {r.label for r in rows}
    ]
    axes.hlines(starts, low, high, color=FAINT, linewidth=0.5, zorder=0)
    return figure


def _ratio_marks(
    axes: Axes, lines: Sequence[RatioRow], name: str, place: int, total: int
) -> Line2D:
    own = [(row, line.ratios[name]) for row, line in enumerate(lines) if name in line.ratios]
    table = np.array([(row, e.value, e.lower, e.upper) for row, e in own]).reshape(-1, 4)
    (rows, values, lowers, uppers), (low, high) = table.T, axes.get_xlim()
    rows, final = rows + 0.36 * (place - (total - 1) / 2), place == total - 1
    colour = ACCENT if final else MUTED
    axes.hlines(
        rows, np.maximum(lowers, low), np.minimum(uppers, high), color=colour, linewidth=0.9
    )
    for beyond, edge, arrow in ((lowers < low, low, "<"), (uppers > high, high, ">")):
        if beyond.any():
            axes.plot(
                [edge] * beyond.sum(),
                rows[beyond],
                arrow,
                color=colour,
                markersize=3,
                clip_on=False,
            )
    face = colour if final else "white"
    return axes.plot(
        values, rows, "s" if final else "o", color=colour, markersize=3.6, markerfacecolor=face
    )[0]


def _grid(count: int) -> tuple[Figure, list[Axes]]:
    return panels(
        count,
        columns=3 if count > 2 and count != 4 else 2,
        height=2.3,
        margins=Margins(left=0.62, top=0.36),
    )


def effects_figure(curves: Sequence[EffectCurve], ratio: str) -> Figure:
    figure, grid = _grid(len(curves))
    for axes, effect in zip(grid, curves, strict=True):
        colours = PALETTE * len(effect.curves)
        pairs = zip(effect.curves.items(), colours, strict=False)
        entries = [
            (shade(axes, effect.values, band, c), shortened(given, 1.3, 7))
            for (given, band), c in pairs
        ]
        if len(entries) > 1 or entries[0][1]:
            legend(axes, entries, "best")
        values = np.array([band.value for band in effect.curves.values()])
        limits = np.array([[band.lower, band.upper] for band in effect.curves.values()])
        low = np.nanmin([values.min(), *np.maximum(limits.ravel(), values.min() / 4)]) / 1.08
        high = np.nanmax([values.max(), *np.minimum(limits.ravel(), values.max() * 4)]) * 1.08
        axes.axhline(1, color=MUTED, linewidth=0.7, linestyle=DASHED)
        axes.set(yscale="log", ylim=(low, high), xlim=effect.values[[0, -1]])
        axes.set_ylabel(ratio.capitalize().replace("Subdistribution", "Subdist."))
        axes.set_title("\n".join(wrapped(effect.predictor.title, 1.7, 8.5)[:2]))
        axes.set_xlabel(shortened(effect.predictor.unit or effect.predictor.name, 1.6, 8))
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        _ratio_scale(axes.yaxis, low, high)
    return figure


def hazards_figure(model: Model, checked: Proportionality) -> Figure:
    """The terms with the smallest p-values, if there are too many to show."""
    shown = sorted(np.argsort([drift.test.p for drift in checked.terms])[:MOST_PANELS])
    figure, grid = _grid(len(shown))
    for axes, term in zip(grid, shown, strict=True):
        drift = checked.terms[term]
        shade(axes, checked.times, drift.over_time, ACCENT)
        axes.axhline(drift.fitted, color=HIGHLIGHT, linewidth=1, linestyle=DASHED)
        axes.axhline(0, color=FAINT, linewidth=0.8, zorder=0)
        axes.set_title(
            f"{shortened(model.design.terms[term].label, 1.6, 8.5)}\n{p_clause(drift.test.p)}"
        )
        axes.set(xlabel=(model.outcome.time_unit or "time").capitalize(), ylabel="Log ratio per SD")
        axes.set_xlim(0, checked.times[-1])
    return figure
