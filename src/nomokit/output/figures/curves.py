"""Performance curves: calibration, ROC, net benefit, and observed risk by risk group."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from nomokit.arrays import Floats
from nomokit.kinds.assessment import AtHorizon, RiskGroups
from nomokit.metrics.estimate import Band
from nomokit.model.outcome import Outcome
from nomokit.output.figures.fonts import text_inches
from nomokit.output.figures.labels import shortened
from nomokit.output.figures.style import ACCENT, HIGHLIGHT, INK, MUTED, PALETTE, Margins, panels
from nomokit.output.report.cells import decimal, whole
from nomokit.wording import number

DASHED = (0, (4, 3))
_RISING = tuple(PALETTE[at] for at in (0, 5, 2, 4, 1, 3))
"""From cool to warm, for groups of rising risk."""
_LEGEND: dict[str, Any] = {"fontsize": 7, "handlelength": 1.6, "labelspacing": 0.3}


def in_percent(*axes: Any) -> None:
    for axis in axes:
        axis.set_major_formatter(
            FuncFormatter(lambda value, _: number(100 * value, 4).replace("-", "−"))
        )


def shade(axes: Axes, x: Floats, band: Band, colour: str, **line: Any) -> Any:
    """A curve with its 95% band."""
    axes.fill_between(x, band.lower, band.upper, color=colour, alpha=0.15, linewidth=0)
    return axes.plot(x, band.value, color=colour, **line)[0]


def legend(axes: Axes, entries: Sequence[tuple[Any, str]], where: str) -> None:
    """Handles are passed with their labels, so that one starting with "_" is not dropped."""
    handles, labels = zip(*entries, strict=True)
    axes.legend(handles, labels, loc=where, **_LEGEND)  # type: ignore[call-overload]


def _title(outcome: Outcome, at: AtHorizon, cohort: str = "") -> str:
    when = "" if at.horizon is None else f"at {outcome.span(at.horizon)}"
    text = ", ".join(filter(None, [shortened(cohort, 1.9, 8.5), when]))
    return text if cohort else text.capitalize()


def calibration_figure(views: Sequence[tuple[str, AtHorizon]], outcome: Outcome) -> Figure:
    """One panel for each cohort and horizon."""
    figure, grid = panels(len(views), height=3.75)
    for axes, (cohort, at) in zip(grid, views, strict=True):
        _calibration_panel(axes, at)
        axes.set(xlabel="Predicted risk (%)", ylabel="Observed risk (%)")
        axes.set_title(_title(outcome, at, cohort))
    return figure


def _calibration_panel(axes: Axes, at: AtHorizon) -> None:
    found = at.calibration
    assert found is not None
    groups, x = found.groups, found.group_risks
    top = min(1.0, 1.08 * np.nanmax([*found.risks, *groups.upper, *found.curve.value, 0.01]))
    ideal = axes.plot([0, top], [0, top], color=MUTED, linewidth=0.8, linestyle=DASHED)[0]
    curve = shade(axes, found.risks, found.curve, ACCENT)
    axes.vlines(x, groups.lower, groups.upper, color=INK, linewidth=0.7)
    dots = axes.plot(x, groups.value, "o", color=INK, markersize=3.2)[0]
    entries = [(ideal, "Ideal"), (curve, "Smooth, 95% band"), (dots, "Groups, 95% CI")]
    if found.corrected_curve is not None and found.corrected_groups is not None:
        line = axes.plot(
            found.risks,
            found.corrected_curve,
            color=HIGHLIGHT,
            linewidth=1,
            linestyle=(0, (2.5, 2.5)),
        )[0]
        marks = axes.plot(
            x, found.corrected_groups, "x", color=HIGHLIGHT, markersize=4.5, markeredgewidth=1
        )[0]
        entries.append(((line, marks), "Corrected for optimism"))
    above = np.nanmean(found.curve.value - found.risks) > 0.1 * top
    legend(axes, entries, "center right" if above else "upper left")
    # The spread of risks hangs below the plot: events upwards, the others downwards.
    middle, reach = (
        -0.085 * top,
        0.065 * top / max(*found.case_shares, *found.control_shares, 1e-12),
    )
    for shares, colour, label, side in (
        (found.case_shares, HIGHLIGHT, "Event", 1),
        (found.control_shares, MUTED, "No event", -1),
    ):
        heights = middle + side * reach * np.append(shares, 0)
        axes.fill_between(
            found.bin_edges, middle, heights, step="post", color=colour, linewidth=0, alpha=0.75
        )
        axes.text(
            top, middle + side * 0.042 * top, label, color=colour, size=6.5, ha="right", va="center"
        )
    ticks = [t for t in MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(0, top) if t <= top + 1e-9]
    axes.set(xlim=(0, top), ylim=(-0.165 * top, top), xticks=ticks, yticks=ticks)
    axes.spines["left"].set_bounds(0, top)
    in_percent(axes.xaxis, axes.yaxis)


def roc_figure(series: Mapping[str, Sequence[AtHorizon]], outcome: Outcome) -> Figure:
    """One panel for each horizon, with a curve for each cohort or model."""
    first = next(iter(series.values()))
    figure, grid = panels(len(first), height=3.45)
    for place, axes in enumerate(grid):
        axes.plot([0, 1], [0, 1], color=MUTED, linewidth=0.8, linestyle=DASHED)
        entries = []
        for colour, (label, horizons) in zip(PALETTE * len(series), series.items(), strict=False):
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
    """One panel for each cohort and horizon, with a curve for each model."""
    figure, grid = panels(len(views), height=3.0, margins=Margins(left=0.66))
    for axes, (cohort, models) in zip(grid, views, strict=True):
        _decision_panel(axes, models)
        axes.set(xlabel="Threshold risk (%)", ylabel="Net benefit")
        axes.set_title(_title(outcome, next(iter(models.values())), cohort))
    return figure


def _decision_panel(axes: Axes, models: Mapping[str, AtHorizon]) -> None:
    curves = {label: at.decision for label, at in models.items() if at.decision}
    entries, top = [], 1.12 * max(next(iter(models.values())).observed.value, 1e-3)
    for colour, (label, found) in zip(PALETTE * len(curves), curves.items(), strict=False):
        entries.append(
            (shade(axes, found.thresholds, found.benefit, colour), shortened(label, 1.3, 7))
        )
        if found.corrected is not None:
            line = axes.plot(
                found.thresholds,
                found.corrected,
                color=HIGHLIGHT,
                linewidth=1,
                linestyle=(0, (2.5, 2.5)),
            )
            entries.append((line[0], "Corrected for optimism"))
    widest = max(curves.values(), key=lambda found: found.thresholds[-1])
    everyone = axes.plot(
        widest.thresholds, widest.treat_all, color=MUTED, linewidth=1, linestyle=DASHED
    )
    entries += [
        (everyone[0], "Treat all"),
        (axes.axhline(0, color=INK, linewidth=0.7), "Treat none"),
    ]
    legend(axes, entries, "upper right")
    axes.set(xlim=(0, widest.thresholds[-1]), ylim=(-0.15 * top, 1.15 * top))
    in_percent(axes.xaxis)


def risk_groups_figure(
    views: Mapping[str, tuple[RiskGroups, Sequence[str]]], outcome: Outcome, survival: bool
) -> Figure:
    """One panel for each cohort, with the numbers at risk beneath it."""
    every = [names for _, names in views.values()]
    left = max(0.62, 0.3 + max(text_inches(name, 7) for names in every for name in names))
    margins = Margins(left=left, right=0.22, bottom=0.68 + 0.15 * max(map(len, every)))
    height = 2.25 + margins.bottom + margins.top
    figure, grid = panels(
        len(views), width=4.4 if len(views) == 1 else None, height=height, margins=margins
    )
    top = min(1.0, 1.1 * max(np.nanmax(groups.observed.upper) for groups, _ in views.values()))
    for axes, (cohort, (groups, names)) in zip(grid, views.items(), strict=True):
        end, ticks = groups.times[-1], groups.times[groups.ticks]
        for group, (name, colour) in enumerate(
            zip(names, _RISING if len(names) > 3 else _RISING[::2], strict=False)
        ):
            _group_curve(axes, groups, group, colour, survival)
            _numbers_at_risk(axes, groups, group, name, colour)
        axes.text(
            0,
            -0.52 / 2.25,
            "Number at risk",
            transform=axes.transAxes,
            size=7,
            color=MUTED,
            va="center",
        )
        label = "Event-free" if survival else "Observed risk"
        axes.set(xlim=(0, end), ylim=(1 - top, 1) if survival else (0, top), xticks=ticks)
        axes.set(xlabel=(outcome.time_unit or "time").capitalize(), ylabel=f"{label} (%)")
        axes.yaxis.set_label_coords(-0.36 / axes.get_position().width / figure.get_figwidth(), 0.5)
        axes.set_title(shortened(cohort, 2.4, 8.5))
        in_percent(axes.yaxis)
    return figure


def _group_curve(axes: Axes, groups: RiskGroups, group: int, colour: str, survival: bool) -> None:
    followed, seen = groups.at_risk[:, group] > 0, groups.observed
    sides = [side[followed, group] for side in (seen.value, seen.lower, seen.upper)]
    value, lower, upper = (1 - side if survival else side for side in sides)
    axes.fill_between(
        groups.times[followed], lower, upper, step="post", color=colour, alpha=0.15, linewidth=0
    )
    axes.step(groups.times[followed], value, where="post", color=colour, linewidth=1.2)


def _numbers_at_risk(axes: Axes, groups: RiskGroups, group: int, name: str, colour: str) -> None:
    height, beneath = -(0.68 + 0.15 * group) / 2.25, axes.get_xaxis_transform()
    axes.annotate(
        name,
        (0, height),
        (-16, 0),
        "axes fraction",
        "offset points",
        color=colour,
        size=7,
        ha="right",
        va="center",
    )
    for row, tick in zip(groups.ticks, groups.times[groups.ticks], strict=True):
        axes.text(
            tick,
            height,
            whole(groups.at_risk[row, group]),
            transform=beneath,
            color=colour,
            size=7,
            ha="center",
            va="center",
        )
