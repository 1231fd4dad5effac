"""A printed nomogram's axes, as terms that add up to its total points."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from nomokit import limits
from nomokit.arrays import Floats
from nomokit.model.file.mistakes import mistake, require, require_rising
from nomokit.model.file.typed.axes import Axis, each_level, read_axis
from nomokit.model.file.typed.keys import one_number
from nomokit.model.file.typed.vocabulary import Vocabulary
from nomokit.model.terms import Basis, Levels, Lookup, Term


@dataclass
class TotalPoints:
    """total = start + each term's weights · its columns. `adrift` lists axes of unknown origin."""

    weights: dict[Term, Floats] = field(default_factory=dict)
    start: float = 0.0
    adrift: list[str] = field(default_factory=list)

    def add(self, weights: Floats, *bases: Basis) -> None:
        self.weights[Term(bases)] = self.weights.get(Term(bases), 0) + weights

    def add_axis(self, axis: Axis) -> None:
        self.start += axis.start
        self.add(axis.weights, axis.basis)


def read_axes(table: Mapping[str, Any], vocabulary: Vocabulary) -> TotalPoints:
    total, seen = TotalPoints(), set()
    for text, given in table.items():
        key = f"points.{text}"
        bases = [vocabulary.basis(request, key) for request in vocabulary.requests(text, key)]
        names = frozenset(basis.predictor for basis in bases)
        require(names not in seen, key, "repeats an axis. Keep one.")
        seen.add(names)
        if len(bases) > 1:
            _add_interaction(total, given, bases, vocabulary, key)
            continue
        axis = read_axis(given, bases[0], vocabulary, key)
        total.add_axis(axis)
        total.adrift += [] if axis.anchored else [text]
    limits.CANDIDATES.check(sum(map(len, total.weights.values())), "The model")
    return total


def _add_interaction(
    total: TotalPoints, given: Any, bases: list[Basis], vocabulary: Vocabulary, key: str
) -> None:
    """An axis for each level or value of the second predictor: the first, and how others differ."""
    running, by = bases[0], bases[-1]
    levelled = isinstance(by.shape, Levels)
    require(
        len(bases) == 2
        and by.predictor != running.predictor
        and (levelled or by == Basis(by.predictor)),
        key,
        'must name two predictors, as in "age:sex": the one along the axes, and then, by its '
        "plain name, the one that has an axis for each level or value.",
    )
    readings = each_level(given, by, key) if levelled else _each_value(given, by, key)
    axes = [read_axis(each, running, vocabulary, f"{key}.{at}") for at, each in readings.items()]
    anchored = all(axis.anchored for axis in axes)
    require(anchored, key, "needs to know where each axis starts. Give `values` and `points`.")
    first, *others = axes
    total.add_axis(first)
    if not levelled:
        values = tuple(map(float, readings))
        vocabulary.cover(by.predictor, values[0], values[-1])
        _add_between_values(total, first, others, by, values)
    elif all(axis.basis == first.basis for axis in axes):
        total.add(np.array([axis.start - first.start for axis in others]), by)
        total.add(np.ravel([axis.weights - first.weights for axis in others]), first.basis, by)
    else:
        _add_curves_by_level(total, first, others, by)


def _each_value(given: Any, by: Basis, key: str) -> dict[str, Any]:
    problem = f"needs an axis for each of two or more values of {by.predictor!r}, such as 40."
    require(isinstance(given, dict) and len(given) > 1, key, problem)
    limits.LEVELS.check(len(given), f"`{key}`")
    try:
        require_rising([one_number(float(value), key) for value in given], key)
    except ValueError:
        raise mistake(key, problem) from None
    return dict(given)


def _add_between_values(
    total: TotalPoints, first: Axis, others: list[Axis], by: Basis, values: tuple[float, ...]
) -> None:
    """A patient between two stated values is read between their axes."""
    for position, axis in enumerate(others, start=1):
        peak = tuple(float(at == position) for at in range(len(values)))
        share = replace(by, shape=Lookup(values, peak))
        total.add(np.array([axis.start - first.start]), share)
        total.add(axis.weights, axis.basis, share)
        total.add(-first.weights, first.basis, share)


def _add_curves_by_level(total: TotalPoints, first: Axis, others: list[Axis], by: Basis) -> None:
    """Each level's gap from the first is itself a lookup, with the corners of both."""
    assert isinstance(by.shape, Levels)
    shapes = [axis.basis.shape for axis in (first, *others)]
    grid = np.unique([value for s in shapes if isinstance(s, Lookup) for value in s.values])
    gaps = [axis.at(grid) - first.at(grid) for axis in others]
    total.add(np.array([gap[0] for gap in gaps]), by)
    for group, gap in enumerate(gaps, start=1):
        if np.ptp(gap) > 1e-9:
            label = by.shape.labels[group]
            own = tuple(int(each == group) for each in by.shape.group_of)
            rest = by.shape.labels[0] if len(gaps) == 1 else f"not {label}"
            curve = Lookup(tuple(grid.tolist()), tuple((gap - gap[0]).tolist()))
            only = replace(by, shape=Levels((rest, label), own))
            total.add(np.ones(1), replace(first.basis, shape=curve), only)
