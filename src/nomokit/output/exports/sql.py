"""The risk as an expression in standard SQL."""

import math
from collections.abc import Sequence

from nomokit.model.calculations import Calculation
from nomokit.model.design import Design
from nomokit.model.model import Model
from nomokit.model.portable import portable
from nomokit.model.predictors import Categorical
from nomokit.output.description import input_lines, model_title, provenance, risk_column
from nomokit.output.exports import algebra
from nomokit.output.exports.sql_writer import SqlWriter

_USAGE = (
    "Paste this between SELECT and FROM. The result is NULL for a missing value, a level that is",
    "not spelt as below, or a value that a term cannot take. Values outside the range are scored.",
    "MySQL needs the modes ANSI_QUOTES and NO_BACKSLASH_ESCAPES; SQL Server spells LN as LOG.",
)


class _Sql(algebra.Dialect):
    """Every number is floating-point, so that no database divides integers or rounds decimals."""

    def number(self, value: float) -> str:
        text = repr(float(value)).removesuffix(".0")
        return text if "e" in text else f"{text}e0"

    def measurement(self, name: str) -> str:
        return f"CAST({_identifier(name)} AS DOUBLE PRECISION)"

    def among(self, predictor: Categorical, positions: Sequence[int]) -> str:
        return f"CASE WHEN {_at_levels(predictor, positions)} THEN 1 ELSE 0 END"

    def within(self, value: str, above: float, up_to: float | None) -> str:
        upper = "" if up_to is None else f" AND {value} <= {self.number(up_to)}"
        return f"CASE WHEN {value} > {self.number(above)}{upper} THEN 1 ELSE 0 END"

    def call(self, function: str, value: str) -> str:
        if base := {"log2": 2, "log10": 10}.get(function):
            return f"(LN({value}) / {self.number(math.log(base))})"
        return f"{'LN' if function == 'log' else function.upper()}({value})"

    def positive_part(self, value: str) -> str:
        return f"CASE WHEN {value} > 0 THEN {value} ELSE 0 END"

    def power(self, value: str, exponent: int) -> str:
        return f"POWER({value}, {exponent})"

    def calculated(self, calculation: Calculation, design: Design) -> str:
        return SqlWriter(self, design).value(portable(calculation))


_SQL = _Sql()


def sql_text(model: Model) -> str:
    """One named expression for each risk; for a model with none, its linear predictor."""
    total = algebra.linear_predictor(model, _SQL)
    results = {
        risk_column(horizon): _risk(model, _score(total, model.offset(horizon)))
        for horizon in model.risk_horizons
    } or {"linear_predictor": _score(total, 0.0)}
    usable = "\n  AND ".join(_conditions(model.design)) or "1 = 1"
    expressions = (
        f"CASE WHEN {usable}\nTHEN\n  {result}\nEND AS {_identifier(name)}"
        for name, result in results.items()
    )
    return f"{_comments(model)}\n" + ",\n".join(expressions) + "\n"


def _score(total: algebra.LinearPredictor, offset: float) -> str:
    lines = [_SQL.number(total.intercept + offset)]
    for each in total.summands:
        size = _SQL.number(abs(each.coefficient))
        lines.append(f"{algebra.sign(each.coefficient)} {size} * {each.expression}")
    return "\n    ".join(lines)


def _risk(model: Model, score: str) -> str:
    risk = algebra.risk(model, _SQL, score)
    if not model.outcome.timed:
        return risk
    # Past 4 the risk is 1 to the last digit. Past 6.6 EXP underflows, which stops PostgreSQL.
    return f"CASE WHEN {score} > 4\n  THEN 1e0\n  ELSE {risk}\n  END"


def _conditions(design: Design) -> list[str]:
    """What must hold of a patient. A NULL fails each test that it enters."""
    conditions = []
    for predictor in design.inputs:
        if isinstance(predictor, Categorical):
            conditions.append(_at_levels(predictor, range(len(predictor.levels))))
        else:
            # SQLite would read text such as 'NA', and the name of an absent column, as zero.
            conditions.append(f"{_identifier(predictor.name)} = {_SQL.measurement(predictor.name)}")
    for basis in (basis for term in design.terms for basis in term.bases):
        if algebra.calculation_of(basis, design):
            # Not IS NOT NULL, since SQLite overflows to infinity.
            conditions.append(f"ABS({algebra.value_of(basis, design, _SQL)}) < 1e308")
        if basis.transform != "none":
            value = _SQL.plus(algebra.value_of(basis, design, _SQL), basis.shift)
            conditions.append(f"{value} {'>=' if basis.transform == 'sqrt' else '>'} 0")
    return list(dict.fromkeys(conditions))


def _comments(model: Model) -> str:
    meanings = (f"{risk_column(at)}: {model.outcome.risk_title(at)}" for at in model.risk_horizons)
    lines = [
        model_title(model),
        *provenance(model),
        "",
        *_USAGE,
        "",
        *input_lines(model),
        *meanings,
    ]
    # A line break in a label would end the comment, and let the rest run as SQL.
    return "\n".join(f"-- {' '.join(line.split())}".rstrip() for line in lines)


def _at_levels(predictor: Categorical, positions: Sequence[int]) -> str:
    levels = ", ".join(_quoted(predictor.levels[at], "'") for at in positions)
    return f"{_identifier(predictor.name)} IN ({levels})"


def _identifier(name: str) -> str:
    return _quoted(name, '"')


def _quoted(text: str, quote: str) -> str:
    return quote + text.replace(quote, 2 * quote) + quote
