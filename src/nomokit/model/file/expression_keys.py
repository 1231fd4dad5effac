"""Keys that hold an expression, in either form of the file."""

from collections.abc import Mapping

from nomokit.errors import FormulaError
from nomokit.expressions import Expression, parse
from nomokit.expressions.tree import Call, Name
from nomokit.model.calculations import Calculation
from nomokit.model.file.mistakes import mistake, require
from nomokit.model.predictors import Categorical, Predictor
from nomokit.wording import suggestion


def parsed(text: str, key: str) -> Expression:
    try:
        return parse(text)
    except FormulaError as error:
        raise mistake(key, f"is wrong. {error}") from None


def read_expression(
    text: str | None, table: str, ratio: tuple[str, str] | None = None
) -> Expression | None:
    """The `expression` of the table at this key, or its `ratio`, which is a short way to one."""
    if ratio is not None:
        require(text is None, f"{table}.ratio", "does not go with `expression`. Remove one.")
        return Expression(Call("/", (Name(ratio[0]), Name(ratio[1]))))
    return None if text is None else parsed(text, f"{table}.expression")


def check_derived(expression: Expression, predictors: Mapping[str, Predictor], key: str) -> None:
    """An expression reads inputs, never another derived predictor, and must suit them."""
    for name in expression.columns:
        part = predictors.get(name)
        require(
            isinstance(part, Categorical) or (part is not None and not part.expression),
            key,
            f"names {name!r}, which is not a measured predictor or a category."
            f"{'' if part else suggestion(name, predictors)} Name one that is in `predictors`.",
        )
    try:
        Calculation.of(expression, predictors).check()
    except FormulaError as error:
        raise mistake(key, f"is wrong. {error}") from None
