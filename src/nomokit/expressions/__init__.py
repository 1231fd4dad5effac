"""One closed language for filters, derived columns and `I()`. It is parsed, and never run as code.

    expression = parse("age >= 18 and stage != 'IV'")
    expression.columns      # ("age", "stage")
    str(expression)         # 'age >= 18 and stage != "IV"', which parses back to the same value
    result = evaluate(expression, source)

`source` is a `Source`, which the caller implements over its own table. The `Result` has:

    kind         Kind.NUMBER, Kind.DATE or Kind.TEXT
    values       a float for each row, NaN where missing: the number (true is 1 and false 0),
                 the days since 1970, or the position of the text in `labels`
    labels       the texts, in the order in which the expression comes to them
    condition    whether the values are true and false by construction, as a filter's should be
    impossible   the rows that an operation such as log(0) left missing; the others lack an input
    unmatched    each value that a column is compared with but never holds: perhaps a misspelling

Faults of the text raise `ExpressionError`, which points at their place, or `LimitError`.
"""

from nomokit.expressions.evaluation import Result, Unmatched, evaluate
from nomokit.expressions.expression import Expression, parse
from nomokit.expressions.faults import ExpressionError
from nomokit.expressions.source import Source, Texts
from nomokit.expressions.tree import Kind

__all__ = [
    "Expression",
    "ExpressionError",
    "Kind",
    "Result",
    "Source",
    "Texts",
    "Unmatched",
    "evaluate",
    "parse",
]
