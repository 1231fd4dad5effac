"""The expression inside an `I()`: what it may hold, and its value for a model's coded patients."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nomokit import limits
from nomokit.arrays import Columns, Floats
from nomokit.errors import FormulaError
from nomokit.expressions import Expression, Kind, Result, Texts
from nomokit.expressions.evaluation import evaluate_tree, typed_tree
from nomokit.expressions.traits import can_fail, written_size
from nomokit.expressions.tree import Call, Name, Node, Text, is_call, walk, with_leaves
from nomokit.model.predictors import Categorical, Predictor
from nomokit.wording import quoted, suggestion

_READS_CELLS = "reads dates or the numbers in a text, which a model cannot do"
_PREPARE = "Make a column of it with --derive, and name that column in the formula."


def numeric_inputs(expression: Expression) -> set[str]:
    """The columns that must hold numbers. It also refuses what cannot travel in a model."""
    parts = list(walk(expression.root))
    limits.TERM_PARTS.check(len(parts), "An expression in I()")
    limits.TERM_WRITTEN_OUT.check(written_size(expression.root), "An expression in I()")
    if not expression.columns:
        raise _refusal(expression, "names no column", "Leave it out.", "constant-term")
    tree = typed_tree(expression, lambda _: Kind.TEXT)
    if any(part.kind is Kind.DATE or is_call(part, "number") for part in walk(tree)):
        raise _refusal(expression, _READS_CELLS)
    if any(map(_asks_for_a_gap, parts)):
        raise _refusal(expression, "deals with a missing input, but a model needs every input")
    return {p.name for p in walk(tree) if isinstance(p, Name) and p.kind is Kind.NUMBER}


def _asks_for_a_gap(node: Node) -> bool:
    """coalesce(a / b, 0) has a use with every input known, and coalesce(a, 0) has none."""
    if not isinstance(node, Call) or not is_call(node, "coalesce", "is_missing"):
        return False
    return not all(map(can_fail, node.arguments[:-1] or node.arguments))


def _refusal(
    expression: Expression, fault: str, remedy: str = _PREPARE, code: str = "belongs-to-preparation"
) -> FormulaError:
    return FormulaError(f"I({expression}) {fault}. {remedy}", code=code, option="formula")


@dataclass(frozen=True, eq=False)
class Calculation:
    """An expression over a model's inputs. `levels` has those of each category among them."""

    expression: Expression
    levels: Mapping[str, tuple[str, ...]]

    @classmethod
    def of(cls, expression: Expression, predictors: Mapping[str, Predictor]) -> "Calculation":
        inputs = (predictors[name] for name in expression.columns)
        return cls(expression, {p.name: p.levels for p in inputs if isinstance(p, Categorical)})

    @cached_property
    def tree(self) -> Node:
        return typed_tree(self.expression, self.kind)

    @cached_property
    def _case_counts(self) -> bool:
        """As it does for the genotypes AA, Aa and aa."""
        return any(len({x.casefold() for x in own}) < len(own) for own in self.levels.values())

    def kind(self, name: str) -> Kind:
        return Kind.TEXT if name in self.levels else Kind.NUMBER

    def key(self, text: str) -> str:
        return text.strip() if self._case_counts else text.strip().casefold()

    def part(self, node: Node, columns: Columns, rows: int) -> Result:
        """The value of any part of `tree`."""
        return evaluate_tree(node, _Coded(columns, rows, self))

    def values(self, columns: Columns) -> Floats:
        """NaN wherever an input is missing, even one that the row's branch does not read."""
        inputs = [columns[name] for name in self.expression.columns]
        lacking = np.logical_or.reduce([np.isnan(values) for values in inputs])
        return np.where(lacking, np.nan, self.part(self.tree, columns, len(lacking)).values)

    def respelt(self) -> Expression:
        """With each level as its category spells it, for readers whose programs heed case."""
        known = [level for levels in self.levels.values() for level in levels]
        by_key = {self.key(level): level for level in known}

        def spelt(leaf: Node) -> Node:
            if not isinstance(leaf, Text) or leaf.value in known:
                return leaf
            return Text(by_key.get(self.key(leaf.value), leaf.value), leaf.at)

        return replace(self.expression, root=with_leaves(self.expression.root, spelt))

    def check(self) -> None:
        """Refuse an expression that does not suit these inputs."""
        numeric_inputs(self.expression)
        for part in walk(self.tree):
            if isinstance(part, Name) and part.kind is not self.kind(part.name):
                raise self._wrong_kind(part.name)
        if self.tree.kind is not Kind.NUMBER:
            raise _refusal(self.expression, "gives text, not a number")
        nobody = dict.fromkeys(self.expression.columns, np.empty(0))
        for each in self.part(self.tree, nobody, 0).unmatched:
            raise no_such_level(each.value, self.levels[each.column], each.column)

    def _wrong_kind(self, name: str) -> FormulaError:
        if name in self.levels:
            return not_numbers(name, self.levels[name])
        return FormulaError(
            f"I({self.expression}) treats {name!r} as text, but it holds numbers. "
            "Compare it with a number, without quotes.",
            code="numbers-as-text",
            column=name,
            option="formula",
        )


def not_numbers(column: str, levels: tuple[str, ...]) -> FormulaError:
    return FormulaError(
        f"The formula treats {column!r} as numbers, but it is a category with "
        f"levels {quoted(levels)}. Use it as it is, or correct the column.",
        code="category-as-numbers",
        column=column,
        option="formula",
    )


def no_such_level(level: str, known: tuple[str, ...], column: str) -> FormulaError:
    return FormulaError(
        f"Column {column!r} has no level {level!r}.{suggestion(level, known)} "
        f"Choose from {quoted(known, 20)}.",
        code="unknown-level",
        column=column,
        option="formula",
    )


@dataclass(frozen=True, eq=False)
class _Coded:
    """A model's columns, as the source of an expression."""

    columns: Columns
    rows: int
    calculation: Calculation

    def __len__(self) -> int:
        return self.rows

    def kind(self, name: str) -> Kind:
        return self.calculation.kind(name)

    def numbers(self, name: str) -> Floats:
        return self.columns[name]

    def dates(self, name: str) -> Floats:
        raise _refusal(self.calculation.expression, _READS_CELLS)

    def numbers_from(self, name: str, pieces: Texts) -> Floats:
        raise _refusal(self.calculation.expression, _READS_CELLS)

    def texts(self, name: str) -> Texts:
        codes = np.fmax(self.columns[name], -1).astype(np.int64)
        return Texts(self.calculation.levels[name], codes)

    def key(self, text: str) -> str:
        return self.calculation.key(text)
