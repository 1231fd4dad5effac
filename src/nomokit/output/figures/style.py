"""The look that all figures share, and the quick way to start one."""

import logging
import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from string import ascii_uppercase
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import MaxNLocator

from nomokit.output.figures.fonts import font_families, outline_fallback_text

INK, MUTED, FAINT = "#1c2430", "#667085", "#dde2e9"
PALETTE = ("#1f5fa8", "#d1600f", "#1b8a6b", "#a8478f", "#8a6d1a", "#4ba3d8", "#5b6472")
"""Series colours, told apart under the common forms of colour blindness."""
ACCENT, HIGHLIGHT = PALETTE[0], PALETTE[1]
COLUMN_INCHES, MIDDLE_INCHES, PAGE_INCHES = 3.5, 5.35, 7.2
"""A journal's widths: 89, 136 and 183 mm."""

_SETTINGS: dict[Any, Any] = {
    "font.size": 8,
    "text.parse_math": False,
    "text.hinting": "no_hinting",
    "text.color": INK,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.7,
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 8.5,
    "axes.titlelocation": "left",
    # A fixed height spares matplotlib from measuring every tick label to place the title.
    "axes.titley": 1.0,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    "lines.linewidth": 1.4,
    "pdf.fonttype": 42,
    "savefig.dpi": 300,
    "svg.hashsalt": "nomokit",
}
_DEFAULTS: dict[Any, Any] = {
    key: value for key, value in dict.items(mpl.rcParamsDefault) if key != "backend"
}
_LETTER: dict[str, Any] = {"size": 10, "weight": "bold", "annotation_clip": False}
_DRAWING = threading.RLock()
_MISSING_GLYPH = re.compile("(?s)Glyph .* missing from|Matplotlib currently does not")


@contextmanager
def house_style() -> Iterator[None]:
    """Build and save figures inside this. It neither uses nor changes the user's own settings.

    matplotlib has one set of settings and fonts for the whole process, so threads take turns.
    """
    with _DRAWING, mpl.rc_context(), _without_glyph_warnings(), _without_font_log():
        dict.update(mpl.rcParams, _DEFAULTS)
        mpl.rcParams.update(_SETTINGS | {"font.family": list(font_families())})
        yield


@contextmanager
def _without_glyph_warnings() -> Iterator[None]:
    """Saving names a missing font once, in place of a warning for each character and weight.

    Not `catch_warnings`, which would undo or outlast what other threads do to the filters.
    """
    ours = ("ignore", _MISSING_GLYPH, UserWarning, None, 0)
    before: Any = warnings.filters
    before.insert(0, ours)
    try:
        yield
    finally:
        # Another thread's `catch_warnings` may have put a copy of the list in its place.
        now: Any = warnings.filters
        for filters in (before, now):
            filters[:] = [each for each in filters if each is not ours]


@contextmanager
def _without_font_log() -> Iterator[None]:
    log, thread = logging.getLogger("matplotlib.font_manager"), threading.get_ident()

    def passes(record: logging.LogRecord) -> bool:
        return record.levelno >= logging.ERROR or threading.get_ident() != thread

    log.addFilter(passes)
    try:
        yield
    finally:
        log.removeFilter(passes)


class HouseFigure(Figure):
    """Keeps its fonts and look wherever it is drawn, since matplotlib makes ticks only then."""

    def draw(self, renderer: RendererBase) -> None:
        with house_style():
            super().draw(renderer)

    def savefig(self, *arguments: Any, **keywords: Any) -> None:
        with house_style():
            outline_fallback_text(self)
            super().savefig(*arguments, **keywords)

    def get_tightbbox(self, *arguments: Any, **keywords: Any) -> Any:
        with house_style():
            return super().get_tightbbox(*arguments, **keywords)

    def _repr_svg_(self) -> str:
        buffer = BytesIO()
        self.savefig(buffer, format="svg")
        return buffer.getvalue().decode()


@dataclass(frozen=True)
class Margins:
    """Inches around each panel, for its tick labels, axis labels and title."""

    left: float = 0.58
    right: float = 0.14
    bottom: float = 0.46
    top: float = 0.26


def panels(
    count: int = 1,
    *,
    columns: int = 2,
    width: float | None = None,
    height: float = 3.0,
    margins: Margins | None = None,
) -> tuple[Figure, list[Axes]]:
    """A figure of lettered panels in reading order, at fixed margins and with no layout engine.

    `width` is the whole figure's: by default a journal's column for one panel and its page for
    more. `height` is that of one row. Call it, and draw, inside `house_style()`. To stay quick,
    give a legend its `loc`, and draw many marks with one call.
    """
    margins, columns = margins or Margins(), min(columns, count)
    rows = -(-count // columns)
    width = width or (COLUMN_INCHES if columns == 1 else PAGE_INCHES)
    figure, cell = HouseFigure(figsize=(width, rows * height)), width / columns
    wide, high = cell - margins.left - margins.right, height - margins.bottom - margins.top
    made = []
    for row, column in (divmod(index, columns) for index in range(count)):
        left, bottom = column * cell + margins.left, (rows - 1 - row) * height + margins.bottom
        box = (left / width, bottom / (rows * height), wide / width, high / (rows * height))
        axes = figure.add_axes(box)
        axes.xaxis.set_label_coords(0.5, -0.26 / high)
        axes.yaxis.set_label_coords(-(margins.left - 0.17) / wide, 0.5)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        made.append(axes)
    for axes, letter in zip(made if count > 1 else (), ascii_uppercase, strict=False):
        offset = (72 * (0.06 - margins.left), 6)
        axes.annotate(letter, (0, 1), offset, "axes fraction", "offset points", **_LETTER)
    return figure, made


def journal_width(inches: float) -> float:
    """The narrowest of a journal's widths that holds this much."""
    return next((each for each in (COLUMN_INCHES, MIDDLE_INCHES) if inches <= each), PAGE_INCHES)
