"""The unit of a time that is an expression, such as days / 365.25."""

import math
from collections.abc import Mapping

from nomokit.expressions.tree import Call, Name, Node, Number, columns_of
from nomokit.model.outcome import DAYS_IN, TimeUnit

_KEEP_THE_UNIT = ("+", "neg", "coalesce", "min", "max", "abs", "round", "floor", "ceiling")
_PLAIN_STEPS: tuple[tuple[TimeUnit, TimeUnit], ...] = (
    ("days", "weeks"),
    ("days", "months"),
    ("days", "years"),
    ("weeks", "years"),
    ("months", "years"),
)
"""The conversions whose divisor alone says what they convert."""


def unit_of(node: Node, units: Mapping[str, TimeUnit | None], by: float = 1.0) -> TimeUnit | None:
    """The unit of `node` divided `by` a number, if that is plain. `units` are its columns'."""
    match node:
        case Name(name):
            return _divided(units[name], by)
        case Call("year"):
            return _divided("years", by)
        case Call("date"):
            return _divided("days", by)
        case Call("/", (part, other)) if factor := _constant(other):
            return unit_of(part, units, by * factor)
        case Call("*", (part, other)) if factor := _constant(other):
            return unit_of(part, units, by / factor)
        case Call("*", (other, part)) if factor := _constant(other):
            return unit_of(part, units, by / factor)
        case Call(function, parts) if function in (*_KEEP_THE_UNIT, "ifelse"):
            choices = parts[function == "ifelse" :]
            found = {unit_of(part, units, by) for part in choices if columns_of(part)}
            return found.pop() if len(found) == 1 else None
    return None


def _constant(node: Node) -> float | None:
    match node:
        case Number(value):
            return value
        case Call("/", (Number(above), Number(below))) if below:
            return above / below
    return None


def _divided(unit: TimeUnit | None, by: float) -> TimeUnit | None:
    """Loosely enough that a month may have 30 days, and a year 52 weeks."""
    steps = _PLAIN_STEPS if unit is None else [(unit, target) for target in DAYS_IN]
    for source, target in steps:
        if math.isclose(DAYS_IN[source] * by, DAYS_IN[target], rel_tol=0.015):
            return target
    return None
