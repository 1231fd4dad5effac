"""Observed risk over follow-up in each risk group, with the numbers at risk."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nomokit.metrics.assessment import RiskGroups
from nomokit.model.outcome import Outcome
from nomokit.output.document.cells import whole
from nomokit.output.figures.fonts import text_inches
from nomokit.output.figures.labels import shortened
from nomokit.output.figures.marks import in_percent
from nomokit.output.figures.style import MUTED, PALETTE, Margins, panels

MOST_BANDS = 4
"""With more groups than this, their bands would hide the curves."""
_RISING = tuple(PALETTE[at] for at in (0, 5, 2, 4, 1, 3))
"""From cool to warm, for groups of rising risk."""
_PLOT_INCHES, _ROW_INCHES = 2.25, 0.15


def risk_groups_figure(
    views: Sequence[tuple[str, RiskGroups, Sequence[str]]], outcome: Outcome, survival: bool
) -> Figure:
    """One panel for each view: a cohort's name, its groups, and their names."""
    overhang = 0.1 + max(text_inches(whole(groups.sizes.max()), 7) for _, groups, _ in views) / 2
    widest = max(text_inches(name, 7) for *_, names in views for name in names)
    rows = max(len(names) for *_, names in views)
    left = max(0.62, 0.08 + widest + overhang)
    margins = Margins(left=left, right=max(0.22, overhang), bottom=0.68 + _ROW_INCHES * rows)
    height, width = _PLOT_INCHES + margins.bottom + margins.top, 4.4 if len(views) == 1 else None
    figure, grid = panels(len(views), width=width, height=height, margins=margins)
    for axes, (cohort, groups, names) in zip(grid, views, strict=True):
        _curves(axes, groups, survival)
        _numbers_at_risk(axes, groups, names, overhang)
        axes.set_xlabel((outcome.time_unit or "time").capitalize())
        axes.set_ylabel("Event-free (%)" if survival else "Cumulative incidence (%)")
        axes.yaxis.set_label_coords(-0.36 / axes.get_position().width / figure.get_figwidth(), 0.5)
        axes.set_title(shortened(cohort, 2.4, 8.5))
    top = min(1.0, 1.1 * max(np.nanmax(groups.observed.upper) for _, groups, _ in views))
    for axes in grid:
        axes.set_ylim((1 - top, 1 + 0.01 * top) if survival else (0, top))
    return figure


def _colours(count: int) -> Sequence[str]:
    return _RISING[:: 1 if count > 3 else 2][:count]


def _curves(axes: Axes, groups: RiskGroups, survival: bool) -> None:
    seen = groups.observed
    for group, colour in enumerate(_colours(len(groups.sizes))):
        followed = groups.at_risk[:, group] > 0
        sides = [side[followed, group] for side in (seen.value, seen.lower, seen.upper)]
        value, lower, upper = (1 - side if survival else side for side in sides)
        times = groups.times[followed]
        if len(groups.sizes) <= MOST_BANDS:
            axes.fill_between(times, lower, upper, step="post", color=colour, alpha=0.15, lw=0)
        axes.step(times, value, where="post", color=colour, linewidth=1.2)
    axes.set(xlim=(0, groups.times[-1]), xticks=groups.times[groups.ticks])
    in_percent(axes.yaxis)


def _numbers_at_risk(axes: Axes, groups: RiskGroups, names: Sequence[str], overhang: float) -> None:
    """The names double as the key. They end `overhang` inches left of time zero."""

    def write(time: float, row: int, text: str, colour: str, align: str, shift: float = 0) -> None:
        place, offset = ("data", "axes fraction"), (72 * shift, -72 * (0.68 + _ROW_INCHES * row))
        axes.annotate(
            text,
            (time, 0),
            offset,
            place,
            "offset points",
            color=colour,
            size=7,
            ha=align,
            va="center",
            annotation_clip=False,
        )

    write(0, -1, "Number at risk", MUTED, "left")
    for group, (name, colour) in enumerate(zip(names, _colours(len(names)), strict=True)):
        write(0, group, name, colour, "right", -overhang)
        for row in groups.ticks:
            write(groups.times[row], group, whole(groups.at_risk[row, group]), colour, "center")
