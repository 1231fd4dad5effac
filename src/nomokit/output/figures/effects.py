"""A model's effects as curves: along a predictor, and over follow-up."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from nomokit.evaluation.effects import EffectCurve
from nomokit.metrics.hazards import Proportionality
from nomokit.model.outcome import Outcome
from nomokit.output.document.cells import p_clause
from nomokit.output.figures.labels import folded, shortened
from nomokit.output.figures.marks import DASHED, REFERENCE, legend, log_ticks, shade
from nomokit.output.figures.style import ACCENT, FAINT, HIGHLIGHT, PALETTE, Margins, panels

MOST_PANELS = 12
_WIDEST_RATIO = 1000


def _grid(count: int, margins: Margins) -> tuple[Figure, list[Axes], float]:
    """The panels, and the inches that a label has across each."""
    columns = 3 if count > 2 and count != 4 else 2
    figure, grid = panels(count, columns=columns, height=2.25, margins=margins)
    return figure, grid, grid[0].get_position().width * figure.get_figwidth()


def effects_figure(curves: Sequence[EffectCurve], ratio: str) -> Figure:
    figure, grid, room = _grid(len(curves), Margins(left=0.62, top=0.12, bottom=0.58))
    for axes, effect in zip(grid, curves, strict=True):
        entries = [
            (shade(axes, effect.values, band, colour), shortened(given, room - 0.4, 7))
            for (given, band), colour in zip(effect.curves.items(), cycle(PALETTE), strict=False)
        ]
        low, high = _ratio_limits(effect)
        axes.axhline(1, **REFERENCE)
        axes.set(yscale="log", ylim=(low, high), xlim=effect.values[[0, -1]])
        axes.set_ylabel(ratio.capitalize().replace("Subdistribution", "Subdist."))
        axes.set_xlabel(folded(effect.predictor.title, room, 8))
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        log_ticks(axes.yaxis, low, high)
        if entries[0][1]:
            legend(axes, entries, "best")
    return figure


def _ratio_limits(effect: EffectCurve) -> tuple[float, float]:
    """The curves and some of their bands, unless one wild curve would flatten the others."""
    values = np.array([band.value for band in effect.curves.values()])
    limits = np.array([[band.lower, band.upper] for band in effect.curves.values()]).ravel()
    low = np.nanmin([values.min(), *np.maximum(limits, values.min() / 4)])
    high = np.nanmax([values.max(), *np.minimum(limits, values.max() * 4)])
    return max(low, 1 / _WIDEST_RATIO) / 1.08, min(high, _WIDEST_RATIO) * 1.08


def hazards_figure(checked: Proportionality, titles: Sequence[str], outcome: Outcome) -> Figure:
    """The terms with the smallest p-values, if there are too many to show."""
    shown = sorted(np.argsort([drift.test.p for drift in checked.terms])[:MOST_PANELS])
    figure, grid, room = _grid(len(shown), Margins(left=0.62, top=0.42))
    for axes, term in zip(grid, shown, strict=True):
        drift = checked.terms[term]
        shade(axes, checked.times, drift.over_time, ACCENT)
        axes.axhline(drift.fitted, color=HIGHLIGHT, linewidth=1, linestyle=DASHED)
        axes.axhline(0, color=FAINT, linewidth=0.8, zorder=0)
        axes.set_title(f"{shortened(titles[term], room, 8.5)}\n{p_clause(drift.test.p)}")
        axes.set(xlabel=(outcome.time_unit or "time").capitalize(), ylabel="Log ratio per SD")
        axes.set_xlim(0, checked.times[-1])
    return figure
