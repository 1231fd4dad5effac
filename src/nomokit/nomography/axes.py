"""The axes of the predictors: where each value lies on the points scale."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from nomokit.arrays import Floats
from nomokit.nomography.domains import Span, Steps
from nomokit.nomography.effects import Effect
from nomokit.nomography.points import PointsScale
from nomokit.nomography.rounding import simple
from nomokit.nomography.spacing import Room
from nomokit.nomography.ticks import Curve, curved_ticks, second_row, straight_ticks

TOLERANCE = 0.005
"""How far interpolation may err on one axis, in units of the linear predictor.

That is under 0.2 percentage points of risk. Beyond 99% of the patients it is four times as much.
"""


@dataclass(frozen=True)
class Tick:
    value: float
    label: str
    points: float


@dataclass(frozen=True)
class Branch:
    """A stretch of an axis along which the points only rise or only fall, by rising value.

    A `folded` branch starts at the turning point where the one before it ends; the first tick's
    label is printed there. The values `beneath` are labelled on the other side of the line.
    """

    ticks: tuple[Tick, ...]
    folded: bool = False
    beneath: frozenset[float] = frozenset()


@dataclass(frozen=True)
class Axis:
    """One effect under one condition. Steps always make a single branch, in their own order.

    `minor` has the points of the unlabelled ticks on a straight axis.
    """

    effect: Effect
    condition: tuple[float, ...]
    branches: tuple[Branch, ...]
    minor: tuple[float, ...] = ()

    @property
    def ticks(self) -> list[Tick]:
        """Every labelled tick, once."""
        return [tick for branch in self.branches for tick in branch.ticks[branch.folded :]]

    def read(self, values: Floats) -> Floats:
        """The points that a reader finds, going in straight lines between printed ticks."""
        running, ticks = self.effect.running, self.ticks
        points: Floats = np.array([tick.points for tick in ticks])
        if isinstance(running, Steps):
            return points[running.step(values)]
        return np.interp(values, [tick.value for tick in ticks], points)


def axis_of(
    effect: Effect, condition: tuple[float, ...], scale: PointsScale, room: Room, top: float
) -> Axis:
    """An axis with its ticks, where the points scale runs from 0 to `top` across the room."""
    running, stretch = effect.running, room.length / top

    def branch(values: Floats, folded: bool = False) -> Branch:
        points = scale.points(effect, effect.along(values, condition)).tolist()
        labels = map(running.text, values.tolist())
        return Branch(tuple(map(Tick, values.tolist(), labels, points)), folded)

    if isinstance(running, Steps):
        return Axis(effect, condition, (branch(running.grid),))
    grid = running.outline
    places = scale.points(effect, effect.along(grid, condition)) * stretch
    if running.straight:
        length = abs(places[-1] - places[0])
        values, minor = straight_ticks(
            running.low, running.high, length, room, running.predictor.whole
        )
        unlabelled = tuple(tick.points for tick in branch(minor).ticks)
        return Axis(effect, condition, (branch(values),), unlabelled)
    runs, branches = monotone_runs(running, places), []
    for position, (run, folded) in enumerate(runs):
        curve = _curve(running, grid[run], places[run], room, scale.per_unit * stretch)
        curve.widths[0] *= not folded
        inner = folded and position < len(runs) - 1
        own_room = beside_fold(room, places[run][0], places[run][-1]) if inner else room
        chosen = curved_ticks(curve, own_room)
        extra = second_row(curve, room, chosen) if len(runs) == 1 else []
        own = branch(curve.values[sorted(chosen + extra)], folded)
        branches.append(replace(own, beneath=frozenset(curve.values[extra].tolist())))
    return Axis(effect, condition, tuple(branches))


def monotone_runs(span: Span, heights: Floats) -> list[tuple[slice, bool]]:
    """The grid, cut at turning points and jumps; and whether each run starts at a turn."""
    jumps = np.searchsorted(span.grid, span.breaks, "right").tolist()
    runs = []
    for first, beyond in pairwise([0, *jumps, len(heights)]):
        changes = np.diff(heights[first:beyond])
        moving = np.flatnonzero(np.abs(changes) > 1e-9)
        turns = first + moving[1:][np.diff(np.sign(changes[moving])) != 0]
        for start, stop in pairwise([first, *turns.tolist(), beyond - 1]):
            runs.append((slice(start, stop + 1), start != first))
    return runs


def beside_fold(room: Room, fold: float, end: float) -> Room:
    """The room for labels that lie between two branches, and must not cross the fold."""
    before, after = replace(room, right=fold - 4), replace(room, left=fold + 4)
    own, other = (after, before) if end > fold else (before, after)
    return own if own.right - own.left >= room.measure("00000000") else other


def _curve(span: Span, values: Floats, places: Floats, room: Room, unit: float) -> Curve:
    quantiles = span.predictor.quantiles or (span.low, span.high)
    common = (values >= quantiles[0]) & (values <= quantiles[-1])
    return Curve(
        values,
        places,
        widths=room.widths([span.text(value) for value in values.tolist()]),
        tolerances=TOLERANCE * unit * np.where(common, 1.0, 4.0),
        favoured=simple(values) | np.isin(values, span.corners),
    )
