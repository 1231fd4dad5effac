"""The marks of one axis. x runs from the left end of the points scale; the line is at y = 0."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nomokit.arrays import Floats
from nomokit.nomography.axes import Axis, Tick, beside_fold
from nomokit.nomography.spacing import GAP, Room
from nomokit.nomography.totals import Ruler
from nomokit.output.figures.nomogram.lettering import LABEL, one_line
from nomokit.output.figures.nomogram.sheet import Dot, Mark, Stroke, Text

UP, DOWN = -1, 1
TICK, LEADER, FOLD = 3.0, 4.0, 7.0
WORD_GAP, MOST_WORD_SHIFT = 7.0, 14.0


@dataclass(frozen=True)
class Track:
    """Where points lie on the page."""

    ruler: Ruler
    room: Room

    def x(self, points: Sequence[float] | Floats) -> Floats:
        return self.ruler.share(np.asarray(points, np.float64)) * self.room.length

    def places(self, ticks: Sequence[Tick]) -> Floats:
        return self.x([tick.points for tick in ticks])


def line(places: Floats, y: float = 0.0) -> Stroke:
    return Stroke(places.min(), y, places.max() - places.min(), 0, "axis")


def ruler_row(track: Track) -> list[Mark]:
    return numbered_row(track.ruler.ticks, track) + _minor(track.x(track.ruler.minor))


def numbered_row(ticks: Sequence[Tick], track: Track) -> list[Mark]:
    places = track.places(ticks)
    return [line(places), *_labelled(places, [t.label for t in ticks], track.room, 0.0, UP)]


def folded_row(axis: Axis, track: Track) -> tuple[list[Mark], list[float]]:
    """A numeric axis, and the y of each branch. Each turn drops to a new line and doubles back."""
    marks = _minor(track.x(axis.minor))
    levels: list[float] = []
    for position, branch in enumerate(axis.branches):
        places = track.places(branch.ticks)
        last = 0 < position == len(axis.branches) - 1
        drop = FOLD if last else FOLD + TICK + LEADER + LABEL.leading
        y = levels[-1] + drop if levels else 0.0
        room = track.room
        if branch.folded:
            marks += [
                Stroke(places[0], y, 0, -drop, "axis"),
                Dot(places[0], y - drop / 2, 4, "turn"),
            ]
            room = room if last else beside_fold(room, places[0], places[-1])
        marks.append(line(places, y))
        for side in (UP, DOWN):
            printed = branch.ticks[branch.folded :]
            if ticks := [
                t for t in printed if (last or t.value in branch.beneath) == (side == DOWN)
            ]:
                marks += _labelled(track.places(ticks), [t.label for t in ticks], room, y, side)
        levels.append(y)
    return marks, levels


def named_row(places: Floats, names: Sequence[str], room: Room) -> list[Mark]:
    """Every name at its place: in one row if they fit, else in two, else one under another."""
    order = np.argsort(places, kind="stable")
    places, names = places[order], [one_line(names[i]) for i in order]
    widths = room.widths(names)

    def fits(part: slice, most_shift: float) -> bool:
        shifts = np.abs(room.spread(places[part], widths[part], WORD_GAP) - places[part])
        # A long name may slide along for as long as it still stands over its tick.
        allowed = np.maximum(most_shift, widths[part] / 2 - 4)
        return room.holds(widths[part], WORD_GAP) and bool((shifts <= allowed).all())

    def side(part: slice, direction: int) -> list[Mark]:
        return _labelled(places[part], names[part], room, 0.0, direction, WORD_GAP)

    everything, odd, even = slice(None), slice(0, None, 2), slice(1, None, 2)
    if room.holds(widths, WORD_GAP) and (np.diff(places) >= _pitches(widths)).all():
        return side(everything, UP)
    if len(names) > 1 and fits(odd, MOST_WORD_SHIFT) and fits(even, MOST_WORD_SHIFT):
        return side(odd, UP) + side(even, DOWN)
    return _staircase(places, names, room)


def _minor(places: Floats) -> list[Mark]:
    return [Stroke(x, 0, 0, UP * TICK / 2, "tick") for x in places.tolist()]


def _pitches(widths: Floats) -> Floats:
    return (widths[1:] + widths[:-1]) / 2 + WORD_GAP


def _labelled(
    places: Floats, labels: Sequence[str], room: Room, y: float, side: int, gap: float = GAP
) -> list[Mark]:
    """Ticks with labels in one row. Leaders slant to any that had to move aside."""
    if places[-1] < places[0]:
        places, labels = places[::-1], labels[::-1]
    widths = room.widths(labels)
    centres = room.spread(places, widths, gap)
    # A leader meets a long name wherever is nearest, and a short one in its middle.
    play = np.maximum(widths / 2 - 10, 0)
    slants = np.clip(places, centres - play, centres + play) - places
    moved = np.abs(slants).max() > 1.5
    rise = TICK + moved * LEADER + LABEL.leading / 2 + 0.5
    marks: list[Mark] = []
    for place, centre, slant, label in zip(places, centres, slants, labels, strict=True):
        marks += [Stroke(place, y, 0, side * TICK, "tick")]
        marks += [Text(centre, y + side * rise, label, LABEL, "center")]
        if moved:
            marks += [Stroke(place, y + side * TICK, slant, side * LEADER, "leader")]
    return marks


def _staircase(places: Floats, names: Sequence[str], room: Room) -> list[Mark]:
    """Names as flags on poles, which cannot cross a name because the outer poles are taller.

    Those on the left half fly to the right, above the line; the rest fly to the left, below it.
    """
    middle = (room.left + room.right) / 2
    pairs = list(zip(places.tolist(), names, strict=True))
    left, right = [p for p in pairs if p[0] <= middle], [p for p in pairs if p[0] > middle]
    marks: list[Mark] = []
    for flags, side in ((left[::-1], UP), (right, DOWN)):
        height = TICK
        for place, name in flags:
            x = place - side * 4.5
            lines = LABEL.wrap(name, room.right - x if side == UP else x - room.left)
            top = min(side * height, side * (height + len(lines) * LABEL.leading))
            levels = [top + (n + 0.5) * LABEL.leading for n in range(len(lines))]
            marks += [Stroke(place, 0, 0, side * TICK, "tick")]
            marks += [Stroke(place, 0, 0, levels[0], "leader")]
            marks += [Stroke(place, levels[0], -side * 3, 0, "leader")]
            for level, text in zip(levels, lines, strict=True):
                marks += [Text(x, level, text, LABEL, "left" if side == UP else "right")]
            height += len(lines) * LABEL.leading + 0.5
    return marks
