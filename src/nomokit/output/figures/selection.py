"""How terms were chosen, and how much that choice and the risks move across resamples."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

from nomokit.fitting.lasso import Tuning
from nomokit.output.figures.curves import DASHED, in_percent, legend
from nomokit.output.figures.fonts import text_inches
from nomokit.output.figures.labels import shortened
from nomokit.output.figures.style import (
    ACCENT,
    FAINT,
    HIGHLIGHT,
    INK,
    MUTED,
    PALETTE,
    Margins,
    panels,
)
from nomokit.studies.optimism import Stability
from nomokit.wording import number

_NAMED = 12


def lasso_figure(tuning: Tuning, labels: Sequence[str]) -> Figure:
    """The cross-validation curve, and each term's size along the path. The largest are named."""
    figure, (curve, path) = panels(2, height=3.0)
    penalties = tuning.penalties
    curve.vlines(
        penalties,
        tuning.deviance - tuning.se,
        tuning.deviance + tuning.se,
        color=FAINT,
        linewidth=1.2,
    )
    curve.plot(penalties, tuning.deviance, "o", color=ACCENT, markersize=2.2)
    curve.set(title="Cross-validation", ylabel="Deviance a patient (± 1 SE)")
    ends = tuning.sizes[-1]
    named = [term for term in np.argsort(-ends)[:_NAMED] if ends[term] > 0]
    path.plot(penalties, tuning.sizes[:, ends > 0], color=FAINT, linewidth=0.7)
    top = height = 1.05 * max(tuning.sizes.max(), 1e-6)
    for rank, (term, colour) in enumerate(zip(named, PALETTE * 2, strict=False)):
        path.plot(penalties, tuning.sizes[:, term], color=colour, linewidth=1.1)
        # Each name sits by its curve's end, or as near as the names above and below allow.
        height = max(min(ends[term], height - top / 20), (len(named) - rank - 0.5) * top / 20)
        name = shortened(labels[term], 0.72, 7)
        path.text(
            1.02,
            height,
            name,
            transform=path.get_yaxis_transform(),
            color=colour,
            size=7,
            va="center",
        )
    path.set(title="Path", ylabel="Size of the term's effect (SD)", ylim=(0, top))
    box = path.get_position()
    path.set_position((box.x0, box.y0, box.width * 0.77, box.height))
    path.yaxis.set_label_coords(-0.19, 0.5)
    for axes in (curve, path):
        marks = _penalty_axis(axes, tuning)
    legend(curve, marks, "upper center")
    return figure


def _penalty_axis(axes: Axes, tuning: Tuning) -> list[tuple[object, str]]:
    axes.set(
        xscale="log", xlabel="Penalty λ", xlim=(tuning.penalties[0] * 1.05, tuning.penalties[-1])
    )
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: number(value, 3)))
    if tuning.penalties[0] / tuning.penalties[-1] < 30:
        axes.set_xticks(
            [
                float(number(t, 2))
                for t in np.geomspace(tuning.penalties[2], tuning.penalties[-3], 4)
            ]
        )
    axes.xaxis.set_minor_locator(NullLocator())
    return [
        (axes.axvline(tuning.penalties[at], color=colour, linewidth=0.8, linestyle=DASHED), name)
        for at, colour, name in (
            (tuning.within_one_se, HIGHLIGHT, "λ.1se"),
            (tuning.best, INK, "λ.min"),
        )
    ]


def frequency_figure(
    labels: Sequence[str], shares: Sequence[float], kept: Sequence[bool]
) -> Figure:
    """One bar a term, in the order given."""
    names = [shortened(label, 2.2, 8) for label in labels]
    left = 0.2 + max(text_inches(name, 8) for name in names)
    margins = Margins(left=left, right=0.25, top=0.1)
    figure, (axes,) = panels(width=left + 3.0, height=0.19 * len(names) + 0.6, margins=margins)
    axes.barh(
        range(len(names)), shares, 0.66, color=[ACCENT if each else "#b4bcc9" for each in kept]
    )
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
    same = axes.plot([0, top], [0, top], color=MUTED, linewidth=0.8, linestyle=DASHED)[0]
    legend(axes, [(bars, "95% of resamples"), (same, "No change")], "upper left")
    axes.set(xlim=(0, top), ylim=(0, top), xlabel="Risk from the model (%)")
    axes.set_ylabel("Risk from the resamples' models (%)")
    in_percent(axes.xaxis, axes.yaxis)
    return figure
