"""The values that a predictor can take on a nomogram: a few steps, or a span of numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np

from nomokit.arrays import Bools, Floats, Ints
from nomokit.errors import ModelError
from nomokit.expressions.tree import Call, Name
from nomokit.model.design import Design
from nomokit.model.predictors import QUANTILE_LEVELS, Categorical, Numeric, Predictor
from nomokit.model.terms import Basis, Cut, Levels, Line, LinearSpline, Lookup
from nomokit.nomography.rounding import (
    multiples,
    outward,
    power_below,
    round_grid,
    roundness,
    tick_text,
)


@dataclass(frozen=True, eq=False)
class Steps:
    """Levels of a category, or bands of a number. `grid` holds one value inside each step.

    A value lies in the step `step_of[n]`, where n is how many of `edges` are below it.
    """

    predictor: Predictor
    labels: tuple[str, ...]
    grid: Floats
    edges: Floats
    step_of: Ints

    @property
    def stated(self) -> Floats:
        """The values that get an axis each when another predictor's effect depends on this one."""
        return self.grid

    @property
    def outline(self) -> Floats:
        """Values among which the effect is lowest and highest."""
        return self.grid

    @property
    def shares(self) -> list[float]:
        """The share of development patients in each step; empty if the model does not say."""
        match self.predictor:
            case Categorical(shares=shares) if shares:
                return list(np.bincount(self.step_of, shares))
            case Numeric(two_levels=[_, _], mean=float(share)):
                return [1 - share, share]
            case Numeric(quantiles=quantiles) if quantiles:
                below = np.interp(self.edges, quantiles, QUANTILE_LEVELS)
                return list(np.diff([0, *below, 1]))
        return []

    def quantiles(self, levels: Floats) -> Floats:
        """Values with these shares of the patients below them."""
        running = np.cumsum(self.shares or np.ones(len(self.grid)))
        return self.grid[np.searchsorted(running[:-1] / running[-1], levels)]

    def holds(self, values: Floats) -> Bools:
        """Which values have a place on the axis."""
        two = isinstance(self.predictor, Numeric) and self.predictor.two_levels
        return np.isin(values, self.grid) if two else np.ones(len(values), np.bool_)

    def step(self, values: Floats) -> Ints:
        return self.step_of[np.searchsorted(self.edges, values)]

    def text(self, value: float) -> str:
        return self.labels[int(self.step(np.array([value]))[0])]

    def weights(self, values: Floats) -> Floats:
        """How much each stated value's axis counts (rows) for each patient (columns)."""
        return np.eye(len(self.labels))[:, self.step(values)]


@dataclass(frozen=True, eq=False)
class Span:
    """A range of numbers. The effect jumps just past `breaks`; it bends at `corners`."""

    predictor: Numeric
    low: float
    high: float
    straight: bool
    breaks: tuple[float, ...]
    corners: tuple[float, ...]

    @cached_property
    def grid(self) -> Floats:
        """Round values, close enough together to trace the effect."""
        runs = [round_grid(self.low, self.high)]
        if self.predictor.quantiles:
            # One far outlier must not leave the other patients with a coarse grid.
            runs.append(round_grid(self.predictor.quantiles[1], self.predictor.quantiles[-2]))
        values = np.concatenate(runs)
        if self.predictor.whole:
            values = values[values == np.rint(values)]
        values = values[(values > self.low) & (values < self.high)]
        return np.unique([*values, *self._fixed, *self.corners])

    @property
    def outline(self) -> Floats:
        """Values among which the effect is lowest and highest."""
        return np.array([self.low, self.high]) if self.straight else self.grid

    def holds(self, values: Floats) -> Bools:
        """Which values have a place on the axis."""
        return (values >= self.low) & (values <= self.high)

    @property
    def few(self) -> bool:
        """Whether it takes so few values that each can have an axis."""
        return self.predictor.whole and self.high - self.low <= 4

    @cached_property
    def stated(self) -> Floats:
        """The values that get an axis each when another predictor's effect depends on this one."""
        if self.few:
            return np.unique([*multiples(self.low, self.high, 1), *self._fixed])
        shares = (0.5,) if self.straight else (0.07, 0.28, 0.5, 0.72, 0.93)
        return np.unique([*map(self._round_near, shares), *self._fixed])

    def quantiles(self, levels: Floats) -> Floats:
        """Values with these shares of the patients below them."""
        known = self.predictor.quantiles
        values = np.interp(
            levels, *((QUANTILE_LEVELS, known) if known else ((0, 1), (self.low, self.high)))
        )
        return np.rint(values) if self.predictor.whole else values

    def text(self, value: float) -> str:
        past = [edge for edge in self.breaks if value == np.nextafter(edge, np.inf)]
        return f">{tick_text(past[0])}" if past else tick_text(value)

    def weights(self, values: Floats) -> Floats:
        """How much each stated value's axis counts (rows) for each patient (columns)."""
        return np.array([np.interp(values, self.stated, row) for row in np.eye(len(self.stated))])

    @property
    def _fixed(self) -> list[float]:
        return [self.low, self.high, *self.breaks, *np.nextafter(self.breaks, np.inf)]

    def _round_near(self, share: float) -> float:
        start, stop = self.quantiles(np.array([share - 0.06, share + 0.06]))
        near = self.grid[(self.grid >= start) & (self.grid <= stop)]
        return float(near[roundness(near).argmax()]) if len(near) else self.low


Domain: TypeAlias = Steps | Span


def domain_of(name: str, bases: Sequence[Basis], design: Design, squared: bool) -> Domain:
    """What an axis must show of a predictor with these bases; `squared` if two are multiplied."""
    predictor = design.by_name[name]
    if isinstance(predictor, Categorical):
        return _levels(predictor, bases)
    if labels := predictor.two_levels:
        return Steps(predictor, labels, np.array([0.0, 1.0]), np.array([0.5]), np.arange(2))
    breaks = sorted({edge for b in bases if isinstance(b.shape, Cut) for edge in b.shape.breaks})
    if all(isinstance(basis.shape, Cut) for basis in bases):
        grid = np.array([*breaks, np.nextafter(breaks[-1], np.inf)])
        labels = Cut(tuple(breaks)).labels
        return Steps(predictor, labels, grid, np.array(breaks), np.arange(len(grid)))
    low, high = _ends(predictor, bases, design)
    plain = all(isinstance(b.shape, Line) and b.is_direct for b in bases)
    return Span(
        replace(predictor, range=predictor.range or (low, high)),
        low,
        high,
        straight=plain and not squared,
        breaks=tuple(edge for edge in breaks if low <= edge < high),
        corners=tuple(value for basis in bases for value in _corners(basis) if low < value < high),
    )


def _corners(basis: Basis) -> tuple[float, ...]:
    if isinstance(basis.shape, LinearSpline) and basis.is_direct:
        return basis.shape.knots
    return basis.shape.values if isinstance(basis.shape, Lookup) else ()


def _levels(predictor: Categorical, bases: Sequence[Basis]) -> Steps:
    """Levels that the model merges share a step."""
    shapes = {basis.shape for basis in bases}
    only = shapes.pop()
    names = list(predictor.levels)
    if not shapes and isinstance(only, Levels):
        names = [only.labels[group] for group in only.group_of]
    labels = tuple(dict.fromkeys(names))
    return Steps(
        predictor,
        labels,
        grid=np.array([names.index(label) for label in labels], np.float64),
        edges=np.arange(0.5, len(names) - 1, dtype=np.float64),
        step_of=np.array([labels.index(name) for name in names]),
    )


def _ends(predictor: Numeric, bases: Sequence[Basis], design: Design) -> tuple[float, float]:
    """The model's range, widened a little to round numbers where it was measured."""
    given = predictor.range or _range_of_readings(bases)
    low, high = given or _range_of_ratio(predictor, design)

    def unbroken(start: float, stop: float) -> bool:
        return all(basis.is_direct or basis.is_unbroken(start, stop) for basis in bases)

    if not unbroken(low, high):
        raise ModelError(
            f"The range of {predictor.name!r} is {tick_text(low)} to {tick_text(high)}, but its "
            "logarithm, root or power has no value somewhere in that, so its axis cannot be drawn. "
            "Narrow the range.",
            code="range-without-value",
            column=predictor.name,
        )
    typed = given and not predictor.quantiles
    if typed or predictor.whole or high <= low:
        return low, high
    step = power_below((high - low) / 20)
    start, stop = (
        outward(end, min(step, power_below(abs(end)) / 10) if end else step, direction)
        for end, direction in ((low, -1), (high, 1))
    )
    return start if unbroken(start, high) else low, stop if unbroken(low, stop) else high


def _range_of_readings(bases: Sequence[Basis]) -> tuple[float, float] | None:
    for basis in bases:
        if isinstance(basis.shape, Lookup) and basis.is_direct:
            return basis.shape.values[0], basis.shape.values[-1]
    return None


def _range_of_ratio(predictor: Numeric, design: Design) -> tuple[float, float]:
    """The ends of a ratio of two inputs follow from theirs; those of other expressions need not."""
    match predictor.expression and predictor.expression.root:
        case Call("/", (Name(above), Name(below))):
            parts = (design.by_name[name] for name in (above, below))
            ranges = [part.range for part in parts if isinstance(part, Numeric) and part.range]
            if len(ranges) == 2 and ranges[1][0] > 0:
                ratios = [top / bottom for top in ranges[0] for bottom in ranges[1]]
                return min(ratios), max(ratios)
    raise ModelError(
        f"The model gives no range for {predictor.name!r}, so its axis has no ends. "
        "Add its lowest and highest value to the model file, as in range = [40, 90].",
        code="no-range",
        column=predictor.name,
    )
