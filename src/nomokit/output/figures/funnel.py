"""The funnel plot: each study's result against its standard error."""

import textwrap
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nomokit.meta.performance import Pooled
from nomokit.meta.scales import NATURAL
from nomokit.model.model import Z95
from nomokit.output.figures.style import ACCENT, FAINT, MUTED, Margins, house_style, panels

_TITLE_CHARACTERS, _TITLE_LINE_INCHES = {2: 36, 3: 24}, 0.15


def funnel_figure(results: Mapping[str, Pooled]) -> Figure:
    """One panel for each titled result."""
    columns = 2 if len(results) in (1, 2, 4) else 3
    titles = [textwrap.fill(title, _TITLE_CHARACTERS[columns]) for title in results]
    extra = _TITLE_LINE_INCHES * max(title.count("\n") for title in titles)
    with house_style():
        margins = Margins(left=0.64, top=0.28 + extra)
        figure, grid = panels(len(results), columns=columns, height=2.1 + extra, margins=margins)
        for axes, title, pooled in zip(grid, titles, results.values(), strict=True):
            _funnel(axes, pooled)
            axes.set_title(title)
    return figure


def _funnel(axes: Axes, pooled: Pooled) -> None:
    values, errors = np.transpose([(each.value, each.se) for each in pooled.effects if each])
    centre, deepest = pooled.fit.mean.value, 1.1 * errors.max()
    corners = [centre - Z95 * deepest, centre, centre + Z95 * deepest]
    axes.fill(corners, [deepest, 0, deepest], color=FAINT, alpha=0.6, linewidth=0)
    axes.axvline(centre, color=MUTED, linewidth=0.7, linestyle=(0, (4, 3)))
    axes.plot(values, errors, "o", color=ACCENT, markersize=4.5, markeredgecolor="white", mew=0.5)
    axes.locator_params(nbins=5)
    scale, label = pooled.measure.scale, pooled.measure.label
    axes.set(
        ylim=(deepest, 0),
        xlabel=label if scale == NATURAL else f"{label}, as {scale.name}",
        ylabel="Standard error",
    )
