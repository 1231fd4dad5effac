"""Readings off one axis of a printed nomogram."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nomokit.arrays import Floats
from nomokit.model.file.boundary import validated
from nomokit.model.file.mistakes import require, require_length
from nomokit.model.file.typed.effects import labels_of
from nomokit.model.file.typed.keys import AxisKeys, by_label, numbers, one_number, refuse
from nomokit.model.file.typed.vocabulary import Vocabulary
from nomokit.model.terms import Basis, Cut, Levels, Line, Lookup
from nomokit.wording import listing, quoted


@dataclass(frozen=True)
class Axis:
    """points = start + weights · the basis's columns. `anchored` if its zero point is known."""

    basis: Basis
    weights: Floats
    start: float = 0.0
    anchored: bool = True

    def at(self, transformed: Floats) -> Floats:
        points: Floats = self.start + self.weights @ self.basis.shape.expand(transformed)
        return points


def each_level(given: Any, basis: Basis, key: str) -> dict[str, Any]:
    labels = labels_of(basis)
    require(len(labels) > 1, key, "merges every level into one. Keep two groups or more.")
    problem = f'must give each level by name, as in {{ "{labels[0]}" = ..., "{labels[1]}" = ... }}.'
    require(isinstance(given, dict), key, problem)
    named = by_label(given, labels, key, f"a level of {basis.predictor!r}")
    absent = [label for label in labels if label not in named]
    require(not absent, key, f"has nothing for {quoted(absent)}. Give every level, even at 0.")
    return {label: named[label] for label in labels}


def read_axis(given: Any, basis: Basis, vocabulary: Vocabulary, key: str) -> Axis:
    match basis.shape:
        case Levels():
            named = each_level(given, basis, key)
            points = [one_number(value, f"{key}.{label}") for label, value in named.items()]
        case Cut(labels=labels):
            points = numbers(given, key)
            require_length(points, len(labels), key, f"each of {listing(labels)}, in that order")
        case _:
            return _measured_axis(given, basis, vocabulary, key)
    return Axis(basis, np.array(points[1:]) - points[0], points[0])


def _measured_axis(given: Any, basis: Basis, vocabulary: Vocabulary, key: str) -> Axis:
    problem = "needs no curve. Use the predictor's name, and read many ticks along its axis."
    require(basis.shape == Line() and not basis.expression, key, problem)
    example = "as in { values = [40, 80], points = [0, 55] }"
    require(isinstance(given, dict), key, f"must give readings off the axis, {example}.")
    keys = validated(AxisKeys, given, key)
    if keys.per_unit is not None:
        refuse(keys, ("values", "points"), key, "does not go with `per_unit`. Remove `per_unit`.")
        return Axis(basis, np.array([keys.per_unit]), anchored=False)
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
        return Axis(replace(basis, shape=Lookup(tuple(values.tolist()), points)), np.ones(1))
    slope = np.diff(points) / np.diff(values)
    return Axis(basis, slope, float(points[0] - slope[0] * values[0]))
