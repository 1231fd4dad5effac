"""Calibration plots: one model in full, or several overlaid."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from nomokit.metrics.assessment import AtHorizon
from nomokit.metrics.calibration import Calibration
from nomokit.output.figures.grids import Grid
from nomokit.output.figures.marks import (
    CORRECTED,
    REFERENCE,
    Entry,
    in_percent,
    key_beneath,
    line_style,
    shade,
)
from nomokit.output.figures.style import HIGHLIGHT, INK, MUTED, Margins

_SHAPES = "osD^vP"


def calibration_figure(grid: Grid[AtHorizon], survival: bool) -> Figure:
    """On the `survival` scale both axes are turned round, and their ticks written as survival."""
    figure, panels = grid.panels(Margins(), shape=1.04)
    entries, scale = list[Entry](), "survival" if survival else "risk"
    for axes, (_, models) in zip(panels, grid.cells, strict=True):
        found = {label: at.calibration for label, at in models.items() if at.calibration}
        top = min(1.0, 1.08 * np.nanmax([0.01, *(_reach(each) for each in found.values())]))
        entries.append((axes.plot([0, top], [0, top], **REFERENCE)[0], "Ideal"))
        ends, beneath = ((top, 0.0) if survival else (0.0, top)), 0.0
        if len(grid.places) > 1:
            entries += _overlaid(axes, found, grid.places)
        else:
            (only,) = found.values()
            entries += _in_full(axes, only)
            beneath = _spread_beneath(axes, only, ends)
        ticks = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(0, top)
        ticks = [tick for tick in ticks if tick <= top + 1e-9]
        axes.set(xticks=ticks, yticks=ticks, xlim=ends, ylim=(ends[0] - beneath, ends[1]))
        axes.set(xlabel=f"Predicted {scale} (%)", ylabel=f"Observed {scale} (%)")
        axes.spines["left"].set_bounds(0, top)
        in_percent(axes.xaxis, axes.yaxis, complement=survival)
    key_beneath(figure, entries)
    return figure


def _reach(found: Calibration) -> float:
    """It is never nothing, though every group may be masked."""
    drawn = [*found.risks, *found.group_risks, *found.groups.upper, *found.curve.value]
    return float(np.nanmax([0.01, *drawn]))


def _in_full(axes: Axes, found: Calibration) -> list[Entry]:
    groups, x, entries = found.groups, found.group_risks, list[Entry]()
    if len(found.risks):
        entries.append((shade(axes, found.risks, found.curve), "Smooth, 95% band"))
    axes.vlines(x, groups.lower, groups.upper, color=INK, linewidth=0.7)
    dots = axes.plot(x, groups.value, "o", color=INK, markersize=3.2)[0]
    entries.append((dots, "Groups, 95% CI"))
    if found.corrected_curve is not None and found.corrected_groups is not None:
        line = axes.plot(found.risks, found.corrected_curve, **CORRECTED)[0]
        marks = axes.plot(x, found.corrected_groups, "x", color=HIGHLIGHT, markersize=4.5)[0]
        entries.append(((line, marks) if len(found.risks) else marks, "Corrected for optimism"))
    return entries


def _overlaid(
    axes: Axes, models: Mapping[str, Calibration], places: Mapping[str, int]
) -> list[Entry]:
    """Each model's curve and groups, corrected for optimism where they can be."""
    entries = list[Entry]()
    for label, found in models.items():
        style, groups = line_style(places[label]), found.groups
        curve = found.curve.value if found.corrected_curve is None else found.corrected_curve
        seen = groups.value if found.corrected_groups is None else found.corrected_groups
        lower, upper = (side + seen - groups.value for side in (groups.lower, groups.upper))
        axes.vlines(found.group_risks, lower, upper, color=style["color"], linewidth=0.6, alpha=0.7)
        shape = _SHAPES[places[label] % len(_SHAPES)]
        dots = axes.plot(found.group_risks, seen, shape, color=style["color"], markersize=3)[0]
        line = axes.plot(found.risks, curve, linewidth=1.1, **style)[0]
        entries.append(((line, dots) if len(found.risks) else dots, label))
    return entries


def _spread_beneath(axes: Axes, found: Calibration, ends: tuple[float, float]) -> float:
    """Events upwards and the others downwards, each on its own scale so that a rare event shows.

    It gives the room that they take below the plot.
    """
    span = ends[1] - ends[0]
    middle = ends[0] - 0.105 * span
    for shares, colour, label, side in (
        (found.case_shares, HIGHLIGHT, "Event", span),
        (found.control_shares, MUTED, "No event", -span),
    ):
        heights = middle + 0.065 * side * np.append(shares, 0) / max(shares.max(), 1e-12)
        axes.fill_between(
            found.bin_edges, middle, heights, step="post", color=colour, linewidth=0, alpha=0.75
        )
        place = (ends[0] - 0.02 * span, middle + 0.04 * side)
        axes.text(*place, label, color=colour, size=6.5, ha="right", va="center")
    return 0.185 * span
