"""How terms were chosen, and how much that choice and the risks move across resamples."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nomokit.evaluation.optimism import Stability
from nomokit.fitting.lasso import Tuning
from nomokit.output.figures.fonts import text_inches
from nomokit.output.figures.labels import shortened
from nomokit.output.figures.marks import (
    DASHED,
    REFERENCE,
    Entry,
    in_percent,
    key_beneath,
    log_ticks,
)
from nomokit.output.figures.style import (
    ACCENT,
    FAINT,
    HIGHLIGHT,
    INK,
    PAGE_INCHES,
    PALETTE,
    Margins,
    panels,
)

_NAMED = 12
_GREY = "#b4bcc9"


def lasso_figure(tuning: Tuning, labels: Sequence[str]) -> Figure:
    """The cross-validation curve, and each term's size along the path."""
    figure, (curve, path) = panels(2, height=3.0)
    lower, upper = tuning.deviance - tuning.se, tuning.deviance + tuning.se
    curve.vlines(tuning.penalties, lower, upper, color=_GREY, linewidth=0.8)
    curve.plot(tuning.penalties, tuning.deviance, "o", color=ACCENT, markersize=2.2)
    curve.set(title="Cross-validation", ylabel="Mean deviance (± 1 SE)")
    _path_panel(path, tuning, labels)
    # The names beside the path take their room from both panels.
    for axes, left in ((curve, 0.58), (path, 3.65)):
        box = axes.get_position()
        axes.set_position((left / PAGE_INCHES, box.y0, 2.35 / PAGE_INCHES, box.height))
        axes.yaxis.set_label_coords(-0.18, 0.5)
        marks = _penalty_axis(axes, tuning)
    key_beneath(figure, marks)
    return figure


def _path_panel(axes: Axes, tuning: Tuning, labels: Sequence[str]) -> None:
    """The largest terms are named, each as near its curve's end as its neighbours allow."""
    ends = tuning.sizes[-1]
    named = [term for term in np.argsort(-ends)[:_NAMED] if ends[term] > 0]
    axes.plot(tuning.penalties, tuning.sizes[:, ends > 0], color=FAINT, linewidth=0.7)
    top = height = 1.05 * max(tuning.sizes.max(), 1e-6)
    beside = axes.get_yaxis_transform()
    for rank, (term, colour) in enumerate(zip(named, PALETTE * 2, strict=False)):
        axes.plot(tuning.penalties, tuning.sizes[:, term], color=colour, linewidth=1.1)
        height = max(min(ends[term], height - top / 20), (len(named) - rank - 0.5) * top / 20)
        name = shortened(labels[term], 1.12, 7)
        axes.text(1.02, height, name, transform=beside, color=colour, size=7, va="center")
    axes.set(title="Path", ylabel="Size of the term's effect (SD)", ylim=(0, top))


def _penalty_axis(axes: Axes, tuning: Tuning) -> list[Entry]:
    high, low = tuning.penalties[0] * 1.05, tuning.penalties[-1] / 1.03
    axes.set(xscale="log", xlabel="Penalty λ", xlim=(high, low))
    log_ticks(axes.xaxis, low, high)
    if len(ticks := [tick for tick in axes.get_xticks() if low <= tick <= high]) > 5:
        axes.set_xticks(ticks[::2])
    marked = ((tuning.within_one_se, HIGHLIGHT, "λ.1se"), (tuning.best, INK, "λ.min"))
    return [
        (axes.axvline(tuning.penalties[at], color=colour, linewidth=0.8, linestyle=DASHED), name)
        for at, colour, name in marked
    ]


def frequency_figure(
    labels: Sequence[str], shares: Sequence[float], kept: Sequence[bool]
) -> Figure:
    """One bar a term, in the order given."""
    names = [shortened(label, 2.2, 8) for label in labels]
    left = 0.2 + max(text_inches(name, 8) for name in names)
    margins = Margins(left=left, right=0.25, top=0.1)
    figure, (axes,) = panels(width=left + 3.0, height=0.19 * len(names) + 0.6, margins=margins)
    axes.barh(range(len(names)), shares, 0.66, color=[ACCENT if each else _GREY for each in kept])
    axes.set_yticks(range(len(names)), names)
    axes.tick_params(axis="y", length=0)
    axes.set(xlim=(0, 1), ylim=(len(names) - 0.4, -0.6), xlabel="Resamples that chose the term (%)")
    in_percent(axes.xaxis)
    return figure


def stability_figure(found: Stability) -> Figure:
    figure, (axes,) = panels(height=3.4)
    top = min(1.0, 1.05 * max(found.upper.max(), 0.01))
    bars = axes.vlines(
        found.risks, found.lower, found.upper, color=ACCENT, linewidth=0.7, alpha=0.55
    )
    same = axes.plot([0, top], [0, top], **REFERENCE)[0]
    axes.set(xlim=(0, top), ylim=(0, top), xlabel="Risk from the model (%)")
    axes.set_ylabel("Risk from the resamples' models (%)")
    in_percent(axes.xaxis, axes.yaxis)
    key_beneath(figure, [(bars, "95% of resamples"), (same, "No change")])
    return figure
