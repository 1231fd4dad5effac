"""An expression's value in every row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from nomokit.arrays import Bools, Floats
from nomokit.expressions import values
from nomokit.expressions.arithmetic import OPERATIONS, compare
from nomokit.expressions.cells import nth_numbers
from nomokit.expressions.expression import Expression
from nomokit.expressions.faults import pointing_into
from nomokit.expressions.kinds import resolved, standing_alone
from nomokit.expressions.source import Source
from nomokit.expressions.traits import is_calculated, is_condition
from nomokit.expressions.tree import COMPARISONS, Call, Kind, Name, Node, Number, Text
from nomokit.expressions.values import Value

_CONSTANTS = {"true": 1.0, "false": 0.0, "NA": np.nan}


@dataclass(frozen=True)
class Unmatched:
    """A value that a column is compared with, and that none of its cells holds."""

    column: str
    value: str


@dataclass(frozen=True, eq=False)
class Result:
    """An expression's values. The package's docstring describes each field."""

    kind: Kind
    values: Floats
    labels: tuple[str, ...]
    condition: bool
    impossible: Bools
    unmatched: tuple[Unmatched, ...]


def typed_tree(expression: Expression, kind_of: Callable[[str], Kind]) -> Node:
    """The expression's tree with its kinds set, or an error where they do not fit together."""
    with pointing_into(expression.written or str(expression)):
        return standing_alone(resolved(expression.root, kind_of))


def evaluate(expression: Expression, source: Source) -> Result:
    """The expression's value in each of the source's rows."""
    return evaluate_tree(typed_tree(expression, source.kind), source)


def evaluate_tree(root: Node, source: Source) -> Result:
    """As `evaluate`, for a tree that `typed_tree` gave, or any part of one."""
    evaluator, labels = _Evaluator(source), Vocabulary(str)
    with np.errstate(all="ignore"):
        value = evaluator.value(root, labels)
    rows = len(source)
    floats = value.floats if len(value.data) == rows else np.full(rows, value.floats[0])
    failed = np.zeros(rows, np.bool_)
    if value.failed is not None:
        failed |= value.failed
    texts = tuple(labels.places) if root.kind is Kind.TEXT else ()
    return Result(root.kind, floats, texts, is_condition(root), failed, tuple(evaluator.unmatched))


class Vocabulary:
    """Numbers for texts, so that choosing and comparing them is arithmetic."""

    def __init__(self, key: Callable[[str], str]) -> None:
        self.key = key
        self.places: dict[str, int] = {}

    def code(self, text: str) -> float:
        return self.places.setdefault(self.key(text), len(self.places)) if text.strip() else np.nan


class _Evaluator:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.keys = Vocabulary(source.key)
        self.unmatched: dict[Unmatched, None] = {}
        self._read: dict[tuple[Name, Vocabulary | None], Value] = {}
        self._held: dict[str, set[float]] = {}

    def value(self, node: Node, words: Vocabulary) -> Value:
        """`words` codes any text that the node gives."""
        match node:
            case Number(value):
                return values.constant(value)
            case Text(text):
                return values.constant(words.code(text))
            case Name():
                key = (node, words if node.kind is Kind.TEXT else None)
                if key not in self._read:
                    self._read[key] = Value(self._column(node, words))
                return self._read[key]
            case Call():
                return self._call(node, words)

    def _column(self, column: Name, words: Vocabulary) -> Floats:
        if column.kind is not Kind.TEXT:
            read = self.source.dates if column.kind is Kind.DATE else self.source.numbers
            return np.asarray(read(column.name), np.float64)
        cells = self.source.texts(column.name)
        codes = [words.code(label) for label in cells.labels]
        if words is self.keys:
            self._held[column.name] = set(codes)
        return np.array([*codes, np.nan])[cells.codes]

    def _call(self, call: Call, words: Vocabulary) -> Value:
        function = call.function
        if function in _CONSTANTS:
            return values.constant(_CONSTANTS[function])
        if function == "number":
            return self._number_within(call.arguments)
        parts = [
            self.value(part, words if call.kind is Kind.TEXT else self.keys)
            for part in call.arguments
        ]
        if function in (*COMPARISONS, "in"):
            self._note_unmatched(call.arguments)
            return values.tested(_holds(call, [part.floats for part in parts]), parts)
        if function in ("and", "or", "not"):
            return values.logical(function, parts)
        if function == "is_missing":
            return values.tested(parts[0].missing, [])
        if function == "ifelse":
            return values.chosen(*parts)
        if function == "coalesce":
            return values.first_known(parts)
        return values.computed(OPERATIONS[function], parts)

    def _number_within(self, arguments: Sequence[Node]) -> Value:
        column, place = arguments[0], arguments[-1]
        assert isinstance(column, Name)
        nth = int(place.value) if isinstance(place, Number) else 1
        if column.kind is Kind.NUMBER:
            whole = self.value(column, self.keys)
            return whole if nth == 1 else Value(whole.data * np.nan, ~whole.missing)
        cells = self.source.texts(column.name)
        found = self.source.numbers_from(column.name, nth_numbers(cells, nth))
        return Value(found, np.isnan(found) & (cells.codes >= 0))

    def _note_unmatched(self, sides: Sequence[Node]) -> None:
        for column in (side for side in sides if isinstance(side, Name)):
            for text in (side.value for side in sides if isinstance(side, Text)):
                if self.keys.code(text) not in self._held[column.name]:
                    self.unmatched[Unmatched(column.name, text)] = None


def _holds(call: Call, sides: Sequence[Floats]) -> Bools:
    calculated = is_calculated(call)
    if call.function != "in":
        return compare(call.function, sides[0], sides[1], calculated)
    if not calculated:
        return np.isin(sides[0], np.concatenate(sides[1:]))
    holds = np.zeros(len(sides[0]), np.bool_)
    for option in sides[1:]:
        holds |= compare("==", sides[0], option, calculated)
    return holds
