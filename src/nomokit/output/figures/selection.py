"""How terms were chosen, and how much that choice and the risks move across resamples."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nomokit.evaluation.lasso_path import LassoPath
from nomokit.evaluation.optimism import Stability
from nomokit.fitting.lasso import Tuning
from nomokit.output.figures.labels import folded, most_lines, widest
from nomokit.output.figures.marks import (
    DASHED,
    REFERENCE,
    Entry,
    in_percent,
    key_beneath,
    line_style,
    log_ticks,
)
from nomokit.output.figures.style import (
    ACCENT,
    FAINT,
    INK,
    MUTED,
    Margins,
    journal_width,
    panels,
)
from nomokit.wording import number

_NAMED = 12
_GREY = "#b4bcc9"


def lasso_figure(path: LassoPath) -> Figure:
    """The cross-validation curve, and each coefficient along the path."""
    tuning, ends = path.tuning, np.abs(path.coefficients[-1] * path.spreads)
    named = [at for at in np.argsort(-ends)[:_NAMED].tolist() if ends[at] > 0]
    figure, (curve, lines) = panels(2, height=3.2, margins=Margins(left=0.66, top=0.5))
    lower, upper = tuning.deviance - tuning.se, tuning.deviance + tuning.se
    curve.vlines(tuning.penalties, lower, upper, color=_GREY, linewidth=0.8)
    curve.plot(tuning.penalties, tuning.deviance, "o", color=ACCENT, markersize=2.2)
    curve.set(ylabel="Mean deviance (± 1 SE)")
    scaled, entries = path.coefficients * path.spreads, list[Entry]()
    lines.plot(tuning.penalties, scaled, color=FAINT, linewidth=0.7)
    for place, at in enumerate(named):
        line = lines.plot(tuning.penalties, scaled[:, at], linewidth=1.1, **line_style(place))[0]
        entries.append((line, path.titles[at]))
    lines.set(ylabel="Coefficient × SD")
    for axes in (curve, lines):
        marks = _penalty_axis(axes, tuning)
    key_beneath(figure, [*marks, *entries])
    return figure


def _penalty_axis(axes: Axes, tuning: Tuning) -> list[Entry]:
    """Along the top runs the number of terms that are in the model."""
    high, low = tuning.penalties[0] * 1.05, tuning.penalties[-1] / 1.03
    axes.set(xscale="log", xlabel="Penalty λ", xlim=(high, low))
    log_ticks(axes.xaxis, low, high)
    above: dict[str, Any] = {"transform": axes.get_xaxis_transform(), "size": 7, "ha": "center"}
    for at in np.unique(np.linspace(0, len(tuning.penalties) - 1, 9).round().astype(int)).tolist():
        axes.text(tuning.penalties[at], 1.02, str(np.count_nonzero(tuning.sizes[at])), **above)
    axes.text(np.sqrt(high * low), 1.095, "Terms in the model", color=MUTED, **above)
    marked = ((tuning.within_one_se, MUTED, DASHED, "λ.1se"), (tuning.best, INK, "solid", "λ.min"))
    return [
        (axes.axvline(tuning.penalties[at], color=colour, linewidth=0.7, linestyle=style), name)
        for at, colour, style, name in marked
    ]


def frequency_figure(
    labels: Sequence[str], shares: Sequence[float], kept: Sequence[bool]
) -> Figure:
    """One bar a term, in the order given."""
    names = [folded(label, 2.8, 8, 3) for label in labels]
    left, pitch = 0.2 + widest(names, 8), 0.06 + 0.13 * most_lines(names)
    margins = Margins(left=left, right=0.25, top=0.1)
    width, height = journal_width(left + 2.6), pitch * len(names) + 0.6
    figure, (axes,) = panels(width=width, height=height, margins=margins)
    axes.barh(range(len(names)), shares, 0.66, color=[ACCENT if each else _GREY for each in kept])
    axes.set_yticks(range(len(names)), names)
    axes.tick_params(axis="y", length=0)
    axes.set(xlim=(0, 1), ylim=(len(names) - 0.4, -0.6), xlabel="Resamples that chose the term (%)")
    in_percent(axes.xaxis)
    return figure


def stability_figure(found: Stability) -> Figure:
    figure, (axes,) = panels(height=3.4)
    top = min(1.0, 1.05 * max(found.upper.max(), 0.01))
    # A line's exact place would give back its patient's values.
    risks = [float(number(risk, 2)) for risk in found.risks.tolist()]
    bars = axes.vlines(risks, found.lower, found.upper, color=ACCENT, linewidth=0.7, alpha=0.55)
    same = axes.plot([0, top], [0, top], **REFERENCE)[0]
    axes.set(xlim=(0, top), ylim=(0, top), xlabel="Risk from the model (%)")
    axes.set_ylabel("Risk from the resamples' models (%)")
    in_percent(axes.xaxis, axes.yaxis)
    key_beneath(figure, [(bars, "95% of resamples"), (same, "No change")])
    return figure
