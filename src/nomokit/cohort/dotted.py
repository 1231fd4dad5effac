"""A new patient's "1.200", where the model's limits allow 1200."""

import re
from dataclasses import replace

import numpy as np

from nomokit.cohort.matching import Matched
from nomokit.model.plausibility import beyond, bounds_of
from nomokit.model.predictors import Numeric
from nomokit.tables.numbers import marks_shown
from nomokit.tables.spelling import plain

_DOTTED = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}(?![\d.,eE])")


def with_dots_doubted(matched: Matched) -> Matched:
    """Mark such cells as unfit, unless the user or the column's other cells settle the mark."""
    predictor, column, numbers = matched.predictor, matched.column, matched.numbers
    if numbers is None or not isinstance(predictor, Numeric):
        return matched
    if (
        column.stores_numbers
        or column.notation.stated
        or not (predictor.range or predictor.possible)
    ):
        return matched
    sizes, possible = np.abs(matched.values), bounds_of(predictor).possible
    doubtful = (sizes >= 1) & (sizes < 1000) & ~beyond(possible, 1000 * matched.values)
    if not doubtful.any() or marks_shown(column.distinct.texts):
        return matched
    doubtful &= column.distinct.where(bool(_DOTTED.match(plain(t))) for t in column.distinct.texts)
    values = np.where(doubtful, np.nan, matched.values)
    numbers = replace(numbers, values=values, doubtful=numbers.doubtful | doubtful)
    return replace(matched, values=values, unfit=matched.unfit | doubtful, numbers=numbers)
