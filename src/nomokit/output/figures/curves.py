"""Performance curves: calibration, ROC and net benefit."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from nomokit.metrics.assessment import AtHorizon
from nomokit.metrics.calibration import Calibration
from nomokit.model.outcome import Outcome
from nomokit.output.document.cells import decimal
from nomokit.output.figures.labels import shortened
from nomokit.output.figures.marks import (
    APPARENT,
    CORRECTED,
    REFERENCE,
    Entry,
    in_percent,
    key_beneath,
    legend,
    shade,
)
from nomokit.output.figures.style import ACCENT, HIGHLIGHT, INK, MUTED, PALETTE, Margins, panels
from nomokit.wording import number


def _title(outcome: Outcome, at: AtHorizon, cohort: str = "") -> str:
    when = "" if at.horizon is None else f"at {outcome.span(at.horizon)}"
    text = ", ".join(filter(None, [shortened(cohort, 1.9, 8.5), when]))
    return text if cohort else text.capitalize()


def calibration_figure(views: Sequence[tuple[str, AtHorizon]], outcome: Outcome) -> Figure:
    """One panel for each cohort and horizon."""
    figure, grid = panels(len(views), height=3.6 if len(views) < 5 else 2.95)
    entries = []
    for axes, (cohort, at) in zip(grid, views, strict=True):
        assert at.calibration
        entries += _calibration_panel(axes, at.calibration)
        axes.set(xlabel="Predicted risk (%)", ylabel="Observed risk (%)")
        axes.set_title(_title(outcome, at, cohort))
    key_beneath(figure, entries)
    return figure


def _calibration_panel(axes: Axes, found: Calibration) -> list[Entry]:
    groups, x = found.groups, found.group_risks
    top = min(1.0, 1.08 * np.nanmax([*found.risks, *x, *groups.upper, *found.curve.value, 0.01]))
    ideal = axes.plot([0, top], [0, top], **REFERENCE)[0]
    entries: list[Entry] = [(ideal, "Ideal")]
    if len(found.risks):
        entries.append((shade(axes, found.risks, found.curve, ACCENT), "Smooth, 95% band"))
    axes.vlines(x, groups.lower, groups.upper, color=INK, linewidth=0.7)
    dots = axes.plot(x, groups.value, "o", color=INK, markersize=3.2)[0]
    entries.append((dots, "Groups, 95% CI"))
    if found.corrected_curve is not None and found.corrected_groups is not None:
        line = axes.plot(found.risks, found.corrected_curve, **CORRECTED)[0]
        marks = axes.plot(x, found.corrected_groups, "x", color=HIGHLIGHT, markersize=4.5)[0]
        entries.append(((line, marks) if len(found.risks) else marks, "Corrected for optimism"))
    _spread_beneath(axes, found, top)
    ticks = [t for t in MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(0, top) if t <= top + 1e-9]
    axes.set(xlim=(0, top), ylim=(-0.175 * top, top), xticks=ticks, yticks=ticks)
    axes.spines["left"].set_bounds(0, top)
    in_percent(axes.xaxis, axes.yaxis)
    return entries


def _spread_beneath(axes: Axes, found: Calibration, top: float) -> None:
    """Events upwards and the others downwards, each on its own scale so that a rare event shows."""
    middle = -0.095 * top
    for shares, colour, label, side in (
        (found.case_shares, HIGHLIGHT, "Event", top),
        (found.control_shares, MUTED, "No event", -top),
    ):
        heights = middle + 0.065 * side * np.append(shares, 0) / max(shares.max(), 1e-12)
        axes.fill_between(
            found.bin_edges, middle, heights, step="post", color=colour, linewidth=0, alpha=0.75
        )
        height = middle + 0.03 * side
        axes.text(-0.02 * top, height, label, color=colour, size=6.5, ha="right", va="center")


def roc_figure(series: Mapping[str, Sequence[AtHorizon]], outcome: Outcome) -> Figure:
    """One panel for each horizon, with a curve for each cohort or model."""
    first = next(iter(series.values()))
    figure, grid = panels(len(first), height=3.45 if len(first) < 5 else 2.95)
    for place, axes in enumerate(grid):
        axes.plot([0, 1], [0, 1], **REFERENCE)
        entries = []
        for colour, (label, horizons) in zip(cycle(PALETTE), series.items(), strict=False):
            at = horizons[place]
            line = axes.plot(at.roc.false_positive, at.roc.sensitivity, color=colour)[0]
            area = decimal(at.metrics["auc"].value)
            entries.append((line, f"{shortened(label, 1.15, 7)}: AUC {area}"))
            if len(series) == 1:
                _mark_cutoffs(axes, at)
        legend(axes, entries, "lower right")
        axes.set(xlim=(-0.01, 1), ylim=(0, 1.01), xlabel="1 − specificity", ylabel="Sensitivity")
        axes.set_title(_title(outcome, first[place]))
    return figure


def _mark_cutoffs(axes: Axes, at: AtHorizon) -> None:
    """Each is labelled with its risk, unless that would collide with the last label."""
    last = np.inf
    for cutoff in sorted(at.cutoffs, key=lambda each: each.threshold.risk):
        x, y = 1 - cutoff.specificity.value, cutoff.sensitivity.value
        axes.plot(x, y, "o", color=INK, markersize=3, clip_on=False)
        if last - (x + y) > 0.12 and x < 0.85 and y > 0.1:
            axes.text(
                x + 0.02, y - 0.02, f"{number(100 * cutoff.threshold.risk, 3)}%", size=7, va="top"
            )
            last = x + y


def decision_figure(
    views: Sequence[tuple[str, Mapping[str, AtHorizon]]], outcome: Outcome
) -> Figure:
    """One panel for each cohort and horizon, with a curve for each model that gives risks."""
    figure, grid = panels(len(views), height=2.8, margins=Margins(left=0.66))
    entries = []
    for axes, (cohort, models) in zip(grid, views, strict=True):
        entries += _decision_panel(axes, models)
        axes.set(xlabel="Threshold risk (%)", ylabel="Net benefit")
        axes.set_title(_title(outcome, next(iter(models.values())), cohort))
    key_beneath(figure, entries)
    return figure


def _decision_panel(axes: Axes, models: Mapping[str, AtHorizon]) -> list[Entry]:
    """A model keeps the colour of its ROC curve."""
    entries, curves = list[Entry](), []
    for colour, (label, at) in zip(cycle(PALETTE), models.items(), strict=False):
        if found := at.decision:
            curves.append(found)
            line = shade(axes, found.thresholds, found.corrected or found.benefit, colour)
            entries.append((line, shortened(label, 2.6, 7)))
            if found.corrected:
                line = axes.plot(found.thresholds, found.benefit.value, **APPARENT)[0]
                entries.append((line, "Before correction for optimism"))
    widest = max(curves, key=lambda found: found.thresholds[-1])
    everyone = axes.plot(widest.thresholds, widest.treat_all, **REFERENCE)[0]
    # Near a threshold of 1 a band can be of any width, so its first value alone sets the scale.
    bands = [found.corrected or found.benefit for found in curves]
    top = 1.05 * np.nanmax([1e-3, *widest.treat_all, *(band.upper[0] for band in bands)])
    harm = min(found.benefit.value.min() for found in curves)
    bottom = np.clip(1.1 * harm, -0.5 * top, -0.15 * top)
    axes.set(xlim=(0, widest.thresholds[-1]), ylim=(bottom, top))
    in_percent(axes.xaxis)
    nobody = axes.axhline(0, color=INK, linewidth=0.7)
    return [*entries, (everyone, "Treat all"), (nobody, "Treat none")]
