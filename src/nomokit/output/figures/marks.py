"""The lines, bands, scales and keys that plots share."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from nomokit.arrays import Floats
from nomokit.metrics.estimate import Band
from nomokit.output.figures.fonts import text_inches
from nomokit.output.figures.style import HIGHLIGHT, INK, MUTED
from nomokit.wording import number

Entry: TypeAlias = tuple[Any, str]
"""A mark and what it means. Passed together, a label that starts with "_" is not dropped."""
DASHED = (0, (4, 3))
REFERENCE: dict[str, Any] = {"color": MUTED, "linewidth": 0.8, "linestyle": DASHED}
CORRECTED: dict[str, Any] = {"color": HIGHLIGHT, "linewidth": 1, "linestyle": (0, (2.5, 2.5))}
APPARENT: dict[str, Any] = {"color": INK, "linewidth": 0.8, "linestyle": (0, (1, 1.5))}
_LEGEND: dict[str, Any] = {"fontsize": 7, "handlelength": 1.6, "labelspacing": 0.3}


def in_percent(*axes: Axis) -> None:
    for axis in axes:
        axis.set_major_formatter(
            FuncFormatter(lambda value, _: number(100 * value, 4).replace("-", "−"))
        )


def log_ticks(axis: Axis, low: float, high: float) -> None:
    """Round numbers, written plainly, on a log scale of any span."""
    steps = (1, 1.5, 2, 3, 5, 7) if high / low < 10 else (1, 2, 5) if high / low < 200 else (1,)
    locator = LogLocator(subs=steps) if high / low > 2.5 else MaxNLocator(5, steps=[1, 2, 5, 10])
    axis.set_major_locator(locator)
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: number(value, 3)))


def shade(axes: Axes, x: Floats, band: Band, colour: str) -> Any:
    """A curve with its 95% band."""
    axes.fill_between(x, band.lower, band.upper, color=colour, alpha=0.15, linewidth=0)
    return axes.plot(x, band.value, color=colour)[0]


def legend(axes: Axes, entries: Sequence[Entry], where: str) -> None:
    """Inside a panel, for a plot that is sure to leave that corner empty."""
    handles, labels = zip(*entries, strict=True)
    axes.legend(handles, labels, loc=where, **_LEGEND)  # type: ignore[call-overload]


def key_beneath(figure: Figure, entries: Sequence[Entry]) -> None:
    """One key for all panels, in a strip added beneath them, where no data can run into it."""
    marks = {label: mark for mark, label in entries}
    width, height = figure.get_size_inches()
    widest = 0.45 + max(text_inches(label, 7) for label in marks)
    rows = -(-len(marks) // max(int(width / widest), 1))
    strip = 0.06 + 0.14 * rows
    figure.set_size_inches(width, height + strip)
    kept = height / (height + strip)
    for axes in figure.axes:
        box = axes.get_position()
        axes.set_position((box.x0, 1 - kept + box.y0 * kept, box.width, box.height * kept))
    columns = -(-len(marks) // rows)
    figure.legend(
        [*marks.values()], [*marks], loc="lower center", ncols=columns, borderaxespad=0.1, **_LEGEND
    )
