"""The funnel plot: each study's result against its standard error, in one panel an outcome."""

from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from nomokit.meta.performance import Pooled
from nomokit.meta.scales import NATURAL
from nomokit.model.model import Z95
from nomokit.output.figures.fonts import text_inches
from nomokit.output.figures.labels import wrapped
from nomokit.output.figures.style import (
    COLUMN_INCHES,
    FAINT,
    MUTED,
    PAGE_INCHES,
    PALETTE,
    Margins,
    house_style,
    panels,
)
from nomokit.wording import sentence_case

Panel = Mapping[str, Pooled]
"""The pooled result of each model, by its name."""

_SHAPES = "os^DvPX<"
_PLOT_INCHES, _LINE_INCHES, _KEY_LINE_INCHES, _KEY_INDENT = 1.9, 0.145, 0.125, 0.2
_TITLE_POINTS, _KEY_POINTS = 8.5, 7.5


def funnel_figure(outcomes: Sequence[tuple[str, Panel]], models: Sequence[str]) -> Figure:
    """Titled panels over one key. `models` lists all of a report, so each keeps its mark."""
    columns = 3 if len(outcomes) in (3, 5, 6) else min(2, len(outcomes))
    shown = [name for name in models if name and any(name in each for _, each in outcomes)]
    width = COLUMN_INCHES if columns == 1 and len(shown) <= 8 else PAGE_INCHES
    marks = {name: _mark(at) for at, name in enumerate(models)}
    with house_style():
        titles = _titles([title for title, _ in outcomes], width / columns - 0.8)
        top = 0.14 + _LINE_INCHES * max(map(len, titles))
        margins = Margins(left=0.64, right=0.16, bottom=0.48, top=top)
        height = _PLOT_INCHES + margins.top + margins.bottom
        figure, grid = panels(
            len(outcomes), columns=columns, width=width, height=height, margins=margins
        )
        for axes, title, (_, panel) in zip(grid, titles, outcomes, strict=True):
            _funnel(axes, panel, marks)
            axes.set_title("\n".join(title))
        if shown:
            _add_key(figure, {name: marks[name] for name in shown})
    return figure


def _titles(titles: Sequence[str], inches: float) -> list[list[str]]:
    if len(titles) > 1:
        titles = [
            f"{letter}  {title}" for letter, title in zip(ascii_uppercase, titles, strict=False)
        ]
    return [wrapped(title, inches, _TITLE_POINTS) for title in titles]


def _mark(index: int) -> dict[str, Any]:
    """Shape and fill differ as well as colour, for print in grey."""
    colour, hollow = PALETTE[index % len(PALETTE)], index // len(_SHAPES) % 2
    return {
        "marker": _SHAPES[index % len(_SHAPES)],
        "linestyle": "",
        "markersize": 4.5 if hollow else 5,
        "markerfacecolor": "none" if hollow else colour,
        "markeredgecolor": colour if hollow else "white",
        "markeredgewidth": 0.9 if hollow else 0.4,
    }


def _funnel(axes: Axes, panel: Panel, marks: Mapping[str, dict[str, Any]]) -> None:
    """Several models are each drawn about their own mean, or a better one would look like bias."""
    first, several = next(iter(panel.values())), len(panel) > 1
    centre = 0 if several else first.fit.mean.value
    deepest = 1.1 * max(each.se for pooled in panel.values() for each in pooled.effects if each)
    corners = [centre - Z95 * deepest, centre, centre + Z95 * deepest]
    axes.fill(corners, [deepest, 0, deepest], color=FAINT, alpha=0.6, linewidth=0)
    axes.axvline(centre, color=MUTED, linewidth=0.7, linestyle=(0, (4, 3)))
    for name, pooled in panel.items():
        values, errors = np.transpose([(each.value, each.se) for each in pooled.effects if each])
        axes.plot(values - pooled.fit.mean.value + centre, errors, clip_on=False, **marks[name])
    reach = max(abs(limit - centre) for limit in axes.get_xlim())
    scale, label = first.measure.scale, first.measure.label
    unit = "" if scale == NATURAL else f" ({scale.name})"
    own = label if scale == NATURAL else f"{sentence_case(scale.name)} of {label}"
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
    axes.set(
        xlim=(centre - reach, centre + reach),
        ylim=(deepest, 0),
        xlabel=f"Residual{unit}" if several else own,
        ylabel="Standard error",
    )


def _add_key(figure: Figure, marks: Mapping[str, dict[str, Any]]) -> None:
    """In rows under the panels. The figure grows to hold it, so no name is cut."""
    width, inches = figure.get_figwidth(), figure.dpi_scale_trans
    room = width - 0.3
    longest = max(text_inches(name, _KEY_POINTS) for name in marks) + _KEY_INDENT + 0.16
    columns = min(max(int(room / longest), int(room / 2.2)), len(marks))
    pitch = min(room / columns, longest)
    names = [
        (wrapped(x, pitch - _KEY_INDENT - 0.1, _KEY_POINTS), mark) for x, mark in marks.items()
    ]
    rows = [names[at : at + columns] for at in range(0, len(names), columns)]
    heights = [0.04 + _KEY_LINE_INCHES * max(len(lines) for lines, _ in row) for row in rows]
    top = sum(heights) + 0.06
    _grow_downward(figure, top + 0.04)
    for row, height in zip(rows, heights, strict=True):
        for at, (lines, mark) in enumerate(row):
            left = (width - columns * pitch) / 2 + at * pitch
            figure.add_artist(Line2D([left + 0.08], [top - 0.05], transform=inches, **mark))
            text = "\n".join(lines)
            figure.text(left + _KEY_INDENT, top, text, transform=inches, size=_KEY_POINTS, va="top")
        top -= height


def _grow_downward(figure: Figure, extra: float) -> None:
    before = figure.get_figheight()
    after = before + extra
    figure.set_figheight(after)
    for axes in figure.axes:
        left, bottom, wide, high = axes.get_position().bounds
        axes.set_position((left, (bottom * before + extra) / after, wide, high * before / after))
