"""Reading a column of any type, in the SQL that PostgreSQL, DuckDB and SQLite share.

They have no safe cast and no pattern language in common, so a value is first tested as text.
"""

import re
from collections.abc import Sequence

from nomokit.model.predictors import Categorical, Numeric

_DIGITS = "'0123456789'"
_TRUTHS = (("no", "yes"), ("0", "1"), ("false", "true"))


def is_number(predictor: Numeric) -> str:
    """Whether `as_number` is safe: digits, with any sign, point and exponent of two digits."""
    text = _tidied(predictor.name)
    if predictor.two_levels:
        return f"({text} IN ('true', 'false') OR {_is_numeral(text)})"
    return _is_numeral(text)


def as_number(predictor: Numeric) -> str:
    if not predictor.two_levels:
        return f"CAST({identifier(predictor.name)} AS DOUBLE PRECISION)"
    # Through text, since PostgreSQL does not cast a Boolean to a float.
    text = _tidied(predictor.name)
    truths = "WHEN 'true' THEN 1e0 WHEN 'false' THEN 0e0"
    return f"CASE {text} {truths} ELSE CAST({text} AS DOUBLE PRECISION) END"


def at_levels(predictor: Categorical, positions: Sequence[int]) -> str:
    spellings = (text for at in positions for text in _spellings(predictor.levels, at))
    return f"CAST({identifier(predictor.name)} AS TEXT) IN ({', '.join(map(literal, spellings))})"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _tidied(name: str) -> str:
    return f"LOWER(TRIM(CAST({identifier(name)} AS TEXT)))"


def _is_numeral(text: str) -> str:
    """Each part is stripped in turn. Stripping takes a whole run, so repeats are tested apart."""
    unsigned = f"LTRIM({text}, '+-')"
    exponent = f"LTRIM(LTRIM(LTRIM({unsigned}, {_DIGITS}), '.'), {_DIGITS})"
    tests = (
        f"SUBSTR(LTRIM({unsigned}, '.'), 1, 1) IN ({', '.join(map(literal, '0123456789'))})",
        f"LENGTH({text}) - LENGTH({unsigned}) < 2 AND LENGTH({text}) < 100",
        f"{text} NOT LIKE '%.%.%'",
        f"({exponent} = ''\n      OR RTRIM({exponent}, {_DIGITS}) IN ('e', 'e+', 'e-')"
        f"\n      AND LENGTH(LTRIM({exponent}, 'e+-')) IN (1, 2))",
    )
    return "\n    AND ".join(tests)


def _spellings(levels: tuple[str, ...], at: int) -> list[str]:
    """The level, and the text that a column of floats or Booleans gives for it."""
    level, folded = levels[at], sorted(each.casefold() for each in levels)
    others = [f"{level}.0"] if re.fullmatch(r"-?\d+", level) else []
    if tuple(folded) in _TRUTHS:
        others.append(("false", "true")[folded.index(level.casefold())])
    return [level, *(other for other in others if other not in levels)]
