"""An `I()` as a tree of numbers and few operations, for the languages that it is exported to.

No text is left. A category appears only as among(name, positions...), which is 1 at those levels.
A comparison has a third argument: the share of its right side within which the two sides tie.
"in", "round", "ceiling", "true" and "false" are spelt out with the other operations.
"""

from dataclasses import replace

import numpy as np

from nomokit.arrays import Floats
from nomokit.expressions.arithmetic import HAIR, TIE
from nomokit.expressions.evaluation import Vocabulary
from nomokit.expressions.traits import is_calculated, is_condition
from nomokit.expressions.tree import (
    COMPARISONS,
    Call,
    Kind,
    Name,
    Node,
    Number,
    Text,
    columns_of,
    negated,
)
from nomokit.model.calculations import Calculation

_NA = Call("NA")


def portable(calculation: Calculation) -> Node:
    """It has the calculation's value for any patient who has every input."""
    return _Simplifier(calculation).simple(calculation.tree)


def _call(function: str, *parts: Node) -> Call:
    return Call(function, parts)


def _constant(value: float) -> Node:
    return _NA if np.isnan(value) else Number(float(value))


def _floor(*summands: Node) -> Node:
    return _call("floor", _call("+", *summands, Number(HAIR)))


def _round(value: Node, decimals: Node = _NA) -> Node:
    scale = Number(10.0**decimals.value if isinstance(decimals, Number) else 1.0)
    size = _floor(_call("*", _call("abs", value), scale), Number(0.5))
    sign = _call("ifelse", _call("<", value, Number(0.0), Number(0.0)), Number(-1.0), Number(1.0))
    return _call("/", _call("*", sign, size), scale)


def _by_level(name: str, values: Floats) -> Node:
    """A category's value at each of its levels."""

    def among(chosen: np.ndarray) -> Node:
        return _call("among", Name(name), *(Number(float(at)) for at in np.flatnonzero(chosen)))

    parts = [
        among(values == value) if value == 1 else _call("*", Number(value), among(values == value))
        for value in np.unique(values[~np.isnan(values) & (values != 0)]).tolist()
    ] or [Number(0.0)]
    total = parts[0] if len(parts) == 1 else _call("+", *parts)
    return _call("ifelse", among(np.isnan(values)), _NA, total) if np.isnan(values).any() else total


class _Simplifier:
    def __init__(self, calculation: Calculation) -> None:
        self.calculation, self.words = calculation, Vocabulary(calculation.key)

    def simple(self, node: Node) -> Node:
        levels = self.calculation.levels
        if isinstance(node, Text):
            return _constant(self.words.code(node.value))
        if isinstance(node, Name) and node.name in levels:
            codes = np.array([self.words.code(level) for level in levels[node.name]], np.float64)
            return _by_level(node.name, codes)
        if not isinstance(node, Call):
            return node
        names = columns_of(node)
        if node.kind is Kind.NUMBER and len(names) < 2 and all(name in levels for name in names):
            return self._tabulated(node, *names)
        return self._spelt_out(node, [self.simple(part) for part in node.arguments])

    def _tabulated(self, node: Call, category: str | None = None) -> Node:
        """A part that reads no more than one category is worked out here, once for each level."""
        if category is None:
            return _constant(self.calculation.part(node, {}, 1).values[0])
        codes = np.arange(len(self.calculation.levels[category]), dtype=np.float64)
        return _by_level(
            category, self.calculation.part(node, {category: codes}, len(codes)).values
        )

    def _spelt_out(self, call: Call, parts: list[Node]) -> Node:
        tie = Number(TIE if is_condition(call) and is_calculated(call) else 0.0)
        match call.function:
            case "in":
                tests = [_call("==", parts[0], option, tie) for option in parts[1:]]
                return tests[0] if len(tests) == 1 else _call("or", *tests)
            case "round":
                return _round(*parts)
            case "floor":
                return _floor(parts[0])
            case "ceiling":
                return negated(_floor(negated(parts[0])))
        return replace(call, arguments=(*parts, tie) if call.function in COMPARISONS else (*parts,))
