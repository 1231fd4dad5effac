"""Each operation on whole arrays. NaN goes through; an impossible result may be NaN or infinite."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from nomokit.arrays import Bools, Floats

TIE = 2.0**-48
"""A calculated value this near another, in proportion, equals it, as in a spreadsheet.

Otherwise 0.1 + 0.2 would exceed 0.3, and a patient on a cut-off could fall on either side.
"""
HAIR = 1e-9
"""For the same reason, a value this near a whole number is rounded as that number."""


def compare(sign: str, left: Floats, right: Floats, calculated: bool) -> Bools:
    """Whether the comparison holds. The answer means nothing where a side is missing."""
    margin = TIE * np.abs(right) if calculated else None
    low, high = (right, right) if margin is None else (right - margin, right + margin)
    if sign in ("<", ">="):
        return left < low if sign == "<" else left >= low
    if sign in (">", "<="):
        return left > high if sign == ">" else left <= high
    same: Bools = left == right if margin is None else (left >= low) & (left <= high)
    return same if sign == "==" else ~same


def _power(base: Floats, exponent: Floats) -> Floats:
    if len(exponent) == 1 and exponent[0] != 0 and not np.isnan(exponent[0]):
        return base ** float(exponent[0])
    # NaN^0 and 1^NaN would be 1.
    return np.where(np.isnan(base) | np.isnan(exponent), np.nan, base**exponent)


def _floor(values: Floats) -> Floats:
    return np.floor(values + HAIR)


def _round(values: Floats, decimals: Floats | None = None) -> Floats:
    """Halves go away from zero, as in Excel and SPSS."""
    scale = 1.0 if decimals is None else 10.0 ** float(decimals[0])
    return np.sign(values) * _floor(np.abs(values) * scale + 0.5) / scale + 0.0


def _months(days: Floats) -> Floats:
    """Whole months since 1970."""
    known = np.abs(days) < 3e6
    whole = np.floor(np.where(known, days, 0)).astype(np.int64).astype("datetime64[D]")
    return np.where(known, whole.astype("datetime64[M]").astype(np.int64), np.nan)


def _date(year: Floats, month: Floats, day: Floats) -> Floats:
    whole = (year % 1 == 0) & (month % 1 == 0) & (day % 1 == 0)
    valid = whole & (year >= 1000) & (year <= 9999) & (month >= 1) & (month <= 12)
    months = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype(np.int64)
    days = months.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64) + day - 1
    return np.where(valid & (_months(days) == months), days, np.nan)


OPERATIONS: dict[str, Callable[..., Floats]] = {
    "+": lambda *parts: reduce(np.add, parts),
    "neg": np.negative,
    "*": np.multiply,
    "/": np.divide,
    "^": _power,
    "min": lambda *parts: reduce(np.minimum, parts),
    "max": lambda *parts: reduce(np.maximum, parts),
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "round": _round,
    "floor": _floor,
    "ceiling": lambda values: 0.0 - _floor(-values),
    "date": _date,
    "year": lambda days: 1970 + np.floor(_months(days) / 12),
    "month": lambda days: _months(days) % 12 + 1,
}
