"""An expression's values in a table, and what the user should know about them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nomokit.arrays import Bools, Floats
from nomokit.cohort.far_values import far_values
from nomokit.cohort.operands import Operands
from nomokit.errors import OptionError
from nomokit.expressions import Expression, Kind, Result, Unmatched, evaluate
from nomokit.expressions.tree import Name, Number, walk
from nomokit.problems import Problem, flag, note
from nomokit.tables.categories import shown_texts
from nomokit.tables.spelling import value_key
from nomokit.tables.table import Table, rows_named
from nomokit.wording import count, quoted, suggestion

_FEWEST_TO_EXPECT_EVERY_VALUE = 20


@dataclass(frozen=True, eq=False)
class Computed:
    expression: Expression
    result: Result
    operands: Operands

    @property
    def impossible(self) -> Bools:
        """The rows that have every input, and yet no value."""
        return self.result.impossible & ~self.operands.unknown

    def truths(self, option: str) -> Floats:
        """1, 0 or NaN for each row. What is not a condition stops."""
        result, root = self.result, self.expression.root
        if result.condition:
            return result.values
        values = result.values if result.kind is Kind.NUMBER else None
        if isinstance(root, Name) and result.kind is Kind.TEXT:
            values = self.operands.truths(root.name)
        if values is None or not (np.isnan(values) | (values == 0) | (values == 1)).all():
            raise OptionError(
                f"{self.expression.written!r} is not true or false for each row. "
                "Write a comparison, such as age >= 18.",
                code="not-a-condition",
                option=option,
            )
        return values

    def findings(self, used: Bools, raw: Table, option: str) -> Iterator[Problem]:
        """What matters in the rows that are `used` in the end. `raw` is the table as read."""
        yield from self.operands.findings
        for each in self.result.unmatched:
            yield from _unmatched(self, each, raw, option)
        if (impossible := self.impossible & used).any():
            yield _impossible(self, impossible, option)
        yield from _far_inputs(self, used)


def compute(
    expression: Expression, table: Table, date_order: str | None, lenient: bool = False
) -> Computed:
    advice = f"It is read by {expression.written[:120]!r}; text needs quotes, as in stage == 'IV'."
    table.require(expression.columns, advice)
    operands = Operands(table, expression.columns, date_order, lenient)
    return Computed(expression, evaluate(expression, operands), operands)


def _unmatched(computed: Computed, absent: Unmatched, raw: Table, option: str) -> Iterator[Problem]:
    """A value that only an earlier filter took away is no misspelling."""
    column = computed.operands.columns[absent.column]
    whole = column if column.made else raw.column(column.name)
    held = [text for text in dict.fromkeys((*column.order, *shown_texts(whole))) if text]
    if value_key(absent.value) not in map(value_key, held):
        say = flag if len(raw) >= _FEWEST_TO_EXPECT_EVERY_VALUE else note
        # A column with many values may hold names, which no report should list.
        listed = f"{suggestion(absent.value, held)} It holds {quoted(held, 12) or 'nothing'}."
        yield say(
            f"No row has {absent.value!r} in column {column.name!r}, which "
            f"{computed.expression.written[:120]!r} looks for.{listed * (len(held) <= 12)}",
            published=f"No row has {absent.value!r} in column {column.name!r}, which "
            f"{computed.expression.written[:120]!r} looks for.",
            code="value-never-held",
            column=column.name,
            option=option,
        )


def _impossible(computed: Computed, chosen: Bools, option: str) -> Problem:
    rows, columns = computed.operands.table.rows[chosen], list(computed.operands.columns.values())
    lone = columns[0] if len(columns) == 1 else None
    return flag(
        f"{computed.expression.written[:120]!r} cannot be worked out in {count(len(rows), 'row')}, "
        f"where it counts as missing: {lone.cite(chosen) if lone else rows_named(rows)}. "
        "Correct the values, or say what they should give with ifelse().",
        published=f"{computed.expression.written[:120]!r} cannot be worked out in "
        f"{rows_named(rows)}, where it counts as missing.",
        code="value-impossible",
        column=lone.name if lone else None,
        rows=rows,
        option=option,
    )


def _far_inputs(computed: Computed, used: Bools) -> Iterator[Problem]:
    """A code such as 999 would hide in `age > 65`. One that the expression names is dealt with."""
    named = [part.value for part in walk(computed.expression.root) if isinstance(part, Number)]
    counted = used & ~np.isnan(computed.result.values)
    for column, values in computed.operands.measured.items():
        if far_values(column, values):  # Most columns have none at all, and then need no copy.
            places = np.flatnonzero(counted & ~np.isin(values, named))
            yield from far_values(column.take(places), values[places])
