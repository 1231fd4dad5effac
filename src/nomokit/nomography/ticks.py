"""Which values of a numeric axis get a label.

First come round values, wherever there is ample room. Then, wherever a straight line between
two neighbours would still misplace a value, more are added, and labels move aside for them.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from nomokit.arrays import Bools, Floats, Ints
from nomokit.nomography.rounding import multiples, roundness, steps_from, tick_text
from nomokit.nomography.spacing import GAP, Room

AMPLE_GAP, AMPLE_PITCH = 5.5, 14.0
LONG_STRETCH = 60.0
"""No stretch longer than this is left bare if any round value can fill it."""
MOST_SHIFT = 10.0
"""How far a label may move from its tick to make room for another."""
SHIFT_FOR_ERROR = 5.0
"""How far labels may be pushed for each tolerance of error that a new tick would cure."""
FINEST = 0.3
"""An error too small to see on paper."""


@dataclass(frozen=True, eq=False)
class Curve:
    """Rising `values`, and their `places` along an axis, which only rise or only fall.

    `tolerances` say how far from its place each may be read. `favoured` values, such as 1, 2 and
    30, are labelled even where their equally round neighbours find no room.
    """

    values: Floats
    places: Floats
    widths: Floats
    tolerances: Floats
    favoured: Bools

    @cached_property
    def ranks(self) -> Floats:
        return roundness(self.values)

    def misreading(self, start: int, stop: int) -> Floats:
        """For values from one tick to the next, the error of a straight line, in tolerances."""
        ends, between = [start, stop], slice(start, stop + 1)
        read = np.interp(self.values[between], self.values[ends], self.places[ends])
        errors: Floats = np.abs(read - self.places[between])
        return errors / np.maximum(self.tolerances[between], FINEST)


def curved_ticks(curve: Curve, room: Room) -> list[int]:
    """The positions in `curve.values` to label, both ends among them."""

    def filled(chosen: list[int]) -> list[int]:
        for rank in np.unique(curve.ranks)[::-1]:
            chosen = _filled(curve, room, chosen, rank)
        return chosen

    def sharpened(chosen: list[int]) -> list[int]:
        return sorted(chosen + _sharpening(curve, room, chosen, chosen, 1.0))

    def error(chosen: list[int]) -> float:
        return max((float(curve.misreading(*pair).max()) for pair in pairwise(chosen)), default=0)

    ends = sorted({0, len(curve.values) - 1})
    regular = sharpened(filled(ends))
    if error(regular) <= 2:
        return regular
    # On a short axis, round values may have taken the room that accuracy needs.
    accurate = filled(sharpened(ends))
    return accurate if error(accurate) < 0.8 * error(regular) else regular


def second_row(curve: Curve, room: Room, chosen: list[int]) -> list[int]:
    """Positions to label on the line's other side, where one row still reads badly."""
    return _sharpening(curve, room, chosen, [], 2.5)


def even_step(span: float, length: float, widest: float, whole: bool = False) -> float:
    """The smallest round step whose labels have ample room on a straight axis."""
    pitch = max(widest + 1.5 * AMPLE_GAP, 22.0)
    return next(steps_from(max(span * pitch / max(length, 1.0), 1.0 if whole else 0.0)))


def straight_ticks(
    low: float, high: float, length: float, room: Room, whole: bool
) -> tuple[Floats, Floats]:
    """Labelled values (both ends, and an even run that clears them), and unlabelled ones."""
    if high <= low:
        return np.array([low]), np.array([])
    ends = room.widths([tick_text(low), tick_text(high)])
    finest = multiples(low, high, even_step(high - low, length, 0.0, whole))
    widest = room.widths([tick_text(value) for value in finest]).max(initial=0.0)
    step = even_step(high - low, length, widest, whole)
    values = multiples(low, high, step)
    places = (values - low) / (high - low) * length
    clear = np.minimum(places - ends[0] / 2, length - places - ends[1] / 2) >= widest / 2 + GAP
    labelled = np.array([low, *values[clear], high])
    if clear.sum() < 2:
        return labelled, np.array([])
    fraction = max(minor_step(step, length * step / (high - low) / 1.5), 1.0 if whole else 0.0)
    return labelled, np.setdiff1d(multiples(low, high, fraction), labelled)


def minor_step(step: float, length: float) -> float:
    """A round fraction of a step that is drawn `length` long; the step itself if none fits."""
    finer = steps_from(step * min(max(3.5 / length, 0.1), 1.0))
    return next(each for each in finer if abs(step / each - round(step / each)) < 1e-6)


def _filled(curve: Curve, room: Room, chosen: list[int], rank: float) -> list[int]:
    """Add values of one rank between each pair of ticks: all that lie there, or else a few."""
    centres = curve.places.copy()
    centres[chosen] = room.spread(curve.places[chosen], curve.widths[chosen])
    offered = np.flatnonzero(curve.ranks == rank)
    added: list[int] = []
    for start, stop in pairwise(chosen):
        inside = offered[(offered > start) & (offered < stop)]
        run = np.concatenate([[start], inside, [stop]])
        if len(inside) and (_slack(curve, centres, run[:-1], run[1:]) >= 0).all():
            added += inside.tolist()
        else:
            added += _some(curve, centres, start, inside, stop)
    return sorted(chosen + added)


def _some(curve: Curve, centres: Floats, start: int, inside: Ints, stop: int) -> list[int]:
    bare = abs(centres[stop] - centres[start]) > LONG_STRETCH
    offered = inside if bare else inside[curve.favoured[inside]]
    if not len(offered):
        return []
    slack = np.minimum(
        _slack(curve, centres, start, offered), _slack(curve, centres, offered, stop)
    )
    if slack.max() < 0:
        return []
    best = int(offered[slack.argmax()])
    before = _some(curve, centres, start, inside[inside < best], best)
    return [*before, best, *_some(curve, centres, best, inside[inside > best], stop)]


def _slack(curve: Curve, centres: Floats, first: Ints | int, second: Ints | int) -> Floats:
    """The room to spare between labels; negative where they would crowd or be out of order."""
    direction = np.sign(curve.places[-1] - curve.places[0])
    needed = np.maximum((curve.widths[first] + curve.widths[second]) / 2 + AMPLE_GAP, AMPLE_PITCH)
    slack: Floats = (centres[second] - centres[first]) * direction - needed
    return slack


def _sharpening(
    curve: Curve, room: Room, chosen: list[int], row: list[int], bearable: float
) -> list[int]:
    """Ticks that split the worst-read stretch, again and again, while `row` has room."""
    added: list[int] = []
    errors = {pair: curve.misreading(*pair) for pair in pairwise(chosen)}
    while errors:
        start, stop = max(errors, key=lambda pair: errors[pair].max())
        worst = errors.pop((start, stop))
        if worst.max() <= bearable:
            break
        helpful = np.flatnonzero(worst >= 0.6 * worst.max())
        roundest_first = helpful[np.lexsort((-worst[helpful], -curve.ranks[start + helpful]))]
        nudge = SHIFT_FOR_ERROR * (worst.max() - 1)
        for index in (start + roundest_first[:3]).tolist():
            distinct = np.abs(curve.places[[start, stop]] - curve.places[index]).min() >= 1.5
            if distinct and _fits(curve, room, row + added, index, nudge):
                added.append(index)
                errors |= {p: curve.misreading(*p) for p in ((start, index), (index, stop))}
                break
    return added


def _fits(curve: Curve, room: Room, row: list[int], index: int, nudge: float) -> bool:
    """Whether one more label finds room if none is pushed further than `nudge`."""

    def shifts(ticks: list[int]) -> Floats:
        places = curve.places[ticks]
        return np.abs(room.spread(places, curve.widths[ticks]) - places)

    together = [*row, index]
    if not room.holds(curve.widths[together]):
        return False
    before = np.append(shifts(row), 0.0) + 1e-9
    return bool((shifts(together) <= np.clip(MOST_SHIFT, before, before + nudge)).all())
