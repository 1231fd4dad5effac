"""A sheet as a matplotlib figure."""

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from nomokit.output.figures.nomogram.sheet import Bar, Dot, Role, Sheet, Stroke, Text
from nomokit.output.figures.style import ACCENT, HIGHLIGHT, INK, MUTED, HouseFigure, house_style

COLOURS: dict[Role, str] = {
    "ink": INK,
    "muted": "#4d5666",
    "grid": "#eceff3",
    "axis": INK,
    "tick": INK,
    "leader": MUTED,
    "patient": HIGHLIGHT,
    "guide": HIGHLIGHT,
    "spread": ACCENT,
    "group": ACCENT,
    "turn": INK,
}
GREYS: dict[Role, str] = dict.fromkeys(COLOURS, "#000000") | {
    "muted": "#444444",
    "grid": "#eeeeee",
    "leader": "#666666",
    "guide": "#555555",
}
WEIGHTS: dict[Role, float] = {"grid": 0.5, "guide": 0.6, "leader": 0.4, "tick": 0.6, "axis": 0.9}
"""Line widths, in the order of drawing."""
BASELINE = 0.36
"""How far below the middle of a line of text its baseline lies, as a share of its size."""


def draw(sheet: Sheet, greyscale: bool = False) -> Figure:
    colours = GREYS if greyscale else COLOURS
    with house_style():
        figure = HouseFigure(figsize=(sheet.width / 72, sheet.height / 72))
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, sheet.width), ylim=(sheet.height, 0))
        axes.set_axis_off()
        _strokes(axes, [mark for mark in sheet.marks if isinstance(mark, Stroke)], colours)
        _bars(axes, [mark for mark in sheet.marks if isinstance(mark, Bar)], colours)
        _dots(axes, [mark for mark in sheet.marks if isinstance(mark, Dot)], colours)
        for text in (mark for mark in sheet.marks if isinstance(mark, Text)):
            axes.text(
                text.x,
                text.y + BASELINE * text.face.size,
                text.text,
                size=text.face.size,
                weight=text.face.weight,
                color=colours[text.role],
                horizontalalignment=text.align,
                zorder=5,
            )
    return figure


def _strokes(axes: Axes, strokes: list[Stroke], colours: dict[Role, str]) -> None:
    for role, weight in WEIGHTS.items():
        lines = LineCollection(
            [((s.x, s.y), (s.x + s.dx, s.y + s.dy)) for s in strokes if s.role == role],
            colors=colours[role],
            linewidths=weight,
            linestyles=[(0, (2, 3))] if role == "guide" else "solid",
            capstyle="round",
            zorder=0 if role == "grid" else 2,
            snap=False,
        )
        axes.add_collection(lines, autolim=False)


def _bars(axes: Axes, bars: list[Bar], colours: dict[Role, str]) -> None:
    corners = ((0, -0.5), (1, -0.5), (1, 0.5), (0, 0.5))
    shapes = PolyCollection(
        [[(b.x + across * b.width, b.y + up * b.height) for across, up in corners] for b in bars],
        facecolors=[to_rgba(colours[bar.role], bar.strength) for bar in bars],
        linewidths=0,
    )
    axes.add_collection(shapes, autolim=False)


def _dots(axes: Axes, dots: list[Dot], colours: dict[Role, str]) -> None:
    looks: dict[Role, tuple[str, float, float, int]] = {
        "spread": ("o", 0.4, 0.0, 1),
        "turn": ("D", 1.0, 0.0, 3),
        "patient": ("o", 1.0, 0.6, 4),
    }
    for role, (marker, alpha, rim, layer) in looks.items():
        if own := [dot for dot in dots if dot.role == role]:
            axes.scatter(
                [dot.x for dot in own],
                [dot.y for dot in own],
                s=[dot.diameter**2 for dot in own],
                marker=marker,
                color=to_rgba(colours[role], alpha),
                edgecolors="white",
                linewidths=rim,
                zorder=layer,
            )
