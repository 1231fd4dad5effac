"""Readings off a printed nomogram's axes, as terms that add up to its total points."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from nomokit import limits
from nomokit.arrays import Floats
from nomokit.model.file.boundary import validated
from nomokit.model.file.mistakes import require, require_length
from nomokit.model.file.typed.effects import labels_of
from nomokit.model.file.typed.keys import AxisKeys, by_label, numbers, one_number, refuse
from nomokit.model.file.typed.vocabulary import Vocabulary
from nomokit.model.terms import Basis, Cut, Levels, Line, Lookup, Term
from nomokit.wording import listing, quoted


@dataclass(frozen=True)
class _Axis:
    """points = start + weights · the basis's columns. `anchored` if its zero point is known."""

    basis: Basis
    weights: Floats
    start: float = 0.0
    anchored: bool = True

    def at(self, transformed: Floats) -> Floats:
        points: Floats = self.start + self.weights @ self.basis.shape.expand(transformed)
        return points


@dataclass
class TotalPoints:
    """total = start + each term's weights · its columns. `adrift` lists axes of unknown origin."""

    weights: dict[Term, Floats] = field(default_factory=dict)
    start: float = 0.0
    adrift: list[str] = field(default_factory=list)

    def add(self, weights: Floats, *bases: Basis) -> None:
        self.weights[Term(bases)] = self.weights.get(Term(bases), 0) + weights


def read_axes(table: Mapping[str, Any], vocabulary: Vocabulary) -> TotalPoints:
    total, seen = TotalPoints(), set()
    for text, given in table.items():
        key = f"points.{text}"
        bases = [vocabulary.basis(request, key) for request in vocabulary.requests(text, key)]
        names = frozenset(basis.predictor for basis in bases)
        require(names not in seen, key, "repeats an axis. Keep one.")
        seen.add(names)
        read = _add_interaction if len(bases) > 1 else _add_axis
        if not read(total, given, bases, vocabulary, key):
            total.adrift.append(text)
    limits.CANDIDATES.check(sum(map(len, total.weights.values())), "The model")
    return total


def _add_axis(
    total: TotalPoints, given: object, bases: list[Basis], vocabulary: Vocabulary, key: str
) -> bool:
    """Returns whether the axis's origin is known."""
    axis = _axis(given, bases[0], vocabulary, key)
    total.start += axis.start
    total.add(axis.weights, axis.basis)
    return axis.anchored


def _add_interaction(
    total: TotalPoints, given: object, bases: list[Basis], vocabulary: Vocabulary, key: str
) -> bool:
    """One axis for each level of the last predictor: the first's, and how the others differ."""
    by = bases[-1]
    require(
        len(bases) == 2 and isinstance(by.shape, Levels) and by.predictor != bases[0].predictor,
        key,
        'must name two predictors, the second with levels, as in "age:sex". Give an axis for '
        "each of those levels.",
    )
    first, *others = axes = [
        _axis(each, bases[0], vocabulary, f"{key}.{label}")
        for label, each in _each_level(given, by, key).items()
    ]
    anchored = all(axis.anchored for axis in axes)
    require(anchored, key, "needs to know where each axis starts. Give `values` and `points`.")
    total.start += first.start
    total.add(first.weights, first.basis)
    if all(axis.basis == first.basis for axis in axes):
        total.add(np.array([axis.start - first.start for axis in others]), by)
        total.add(np.ravel([axis.weights - first.weights for axis in others]), first.basis, by)
    else:
        for weights, *parts in _curved_differences(first, others, by):
            total.add(weights, *parts)
    return True


def _curved_differences(first: _Axis, others: list[_Axis], by: Basis) -> Iterator[tuple[Any, ...]]:
    assert isinstance(by.shape, Levels)
    shapes = [axis.basis.shape for axis in (first, *others)]
    grid = np.unique([value for s in shapes if isinstance(s, Lookup) for value in s.values])
    gaps = [axis.at(grid) - first.at(grid) for axis in others]
    yield np.array([gap[0] for gap in gaps]), by
    for group, gap in enumerate(gaps, start=1):
        if np.ptp(gap) > 1e-9:
            label = by.shape.labels[group]
            own = tuple(int(each == group) for each in by.shape.group_of)
            rest = by.shape.labels[0] if len(gaps) == 1 else f"not {label}"
            curve = Lookup(tuple(grid.tolist()), tuple((gap - gap[0]).tolist()))
            only = replace(by, shape=Levels((rest, label), own))
            yield np.ones(1), replace(first.basis, shape=curve), only


def _each_level(given: Any, basis: Basis, key: str) -> dict[str, Any]:
    labels = labels_of(basis)
    require(len(labels) > 1, key, "merges every level into one. Keep two groups or more.")
    problem = f'must give each level by name, as in {{ "{labels[0]}" = ..., "{labels[1]}" = ... }}.'
    require(isinstance(given, dict), key, problem)
    named = by_label(given, labels, key, f"a level of {basis.predictor!r}")
    absent = [label for label in labels if label not in named]
    require(not absent, key, f"has nothing for {quoted(absent)}. Give every level, even at 0.")
    return {label: named[label] for label in labels}


def _axis(given: Any, basis: Basis, vocabulary: Vocabulary, key: str) -> _Axis:
    match basis.shape:
        case Levels():
            named = _each_level(given, basis, key)
            points = [one_number(value, f"{key}.{label}") for label, value in named.items()]
        case Cut(labels=labels):
            points = numbers(given, key)
            require_length(points, len(labels), key, f"each of {listing(labels)}, in that order")
        case _:
            return _measured_axis(given, basis, vocabulary, key)
    return _Axis(basis, np.array(points[1:]) - points[0], points[0])


def _measured_axis(given: Any, basis: Basis, vocabulary: Vocabulary, key: str) -> _Axis:
    problem = "needs no curve. Use the predictor's name, and read many ticks along its axis."
    require(basis.shape == Line(), key, problem)
    example = "as in { values = [40, 80], points = [0, 55] }"
    require(isinstance(given, dict), key, f"must give readings off the axis, {example}.")
    keys = validated(AxisKeys, given, key)
    if keys.per_unit is not None:
        refuse(keys, ("values", "points"), key, "does not go with `per_unit`. Remove `per_unit`.")
        return _Axis(basis, np.array([keys.per_unit]), anchored=False)
    require(len(keys.values) > 1, f"{key}.values", f"needs two readings or more, {example}.")
    require_length(keys.points, len(keys.values), f"{key}.points", "each value")
    order = slice(None, None, 1 if keys.values[0] < keys.values[-1] else -1)
    values, points = basis.transformed(np.array(keys.values[order])), keys.points[order]
    problem = f"has one at which {basis.subject} has no value. Leave that reading out."
    require(np.isfinite(values).all(), f"{key}.values", problem)
    problem = "are out of order. List them from lowest to highest, each once."
    require((np.diff(values) > 0).all(), f"{key}.values", problem)
    vocabulary.cover(basis.predictor, min(keys.values), max(keys.values))
    if len(values) > 2:
        return _Axis(replace(basis, shape=Lookup(tuple(values.tolist()), points)), np.ones(1))
    slope = np.diff(points) / np.diff(values)
    return _Axis(basis, slope, float(points[0] - slope[0] * values[0]))
