"""What a part of an expression comes to, and how a missing or impossible value spreads.

An array of length one stands for every row.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nomokit.arrays import Bools, Floats

FALSE, UNKNOWN, TRUE = 0, 1, 2
"""In this order, 'and' is the least of its parts, and 'or' the greatest."""
_AS_FLOATS = np.array([0.0, np.nan, 1.0])


@dataclass(frozen=True, eq=False)
class Value:
    """Floats, or for a condition a byte a row. `failed` marks the impossible rows, if any."""

    data: NDArray[Any]
    failed: Bools | None = None

    @property
    def is_truth(self) -> bool:
        return bool(self.data.dtype == np.int8)

    @property
    def floats(self) -> Floats:
        return _AS_FLOATS[self.data] if self.is_truth else self.data

    @property
    def truth(self) -> NDArray[np.int8]:
        return self.data if self.is_truth else _truth(self.data != 0, self.missing)

    @property
    def missing(self) -> Bools:
        missing: Bools = self.data == UNKNOWN if self.is_truth else np.isnan(self.data)
        return missing


def _truth(holds: Bools, unknown: Bools) -> NDArray[np.int8]:
    true = (holds & ~unknown).view(np.int8)
    truth: NDArray[np.int8] = true + true + unknown.view(np.int8)
    return truth


def constant(value: float) -> Value:
    return Value(np.array([value], np.float64))


def _either(marks: Iterable[Bools | None]) -> Bools | None:
    found = [each for each in marks if each is not None]
    return reduce(np.logical_or, found) if found else None


def _from(data: NDArray[Any], parts: Iterable[Value]) -> Value:
    """A part's failure counts only in the rows that it leaves missing."""
    failed = _either(part.failed for part in parts)
    return Value(data, None if failed is None else failed & Value(data).missing)


def tested(holds: Bools, parts: Sequence[Value]) -> Value:
    """A test's result, which is unknown where any part is missing."""
    unknown = reduce(np.logical_or, (part.missing for part in parts if _has_gaps(part)), _NONE)
    return _from(_truth(holds, unknown), parts)


_NONE = np.zeros(1, np.bool_)


def _has_gaps(part: Value) -> bool:
    return len(part.data) != 1 or bool(part.missing[0])


def logical(function: str, parts: Sequence[Value]) -> Value:
    truths = [part.truth for part in parts]
    if function == "not":
        return _from(TRUE - truths[0], parts)
    return _from(reduce(np.minimum if function == "and" else np.maximum, truths), parts)


def computed(operation: Callable[..., Floats], parts: Sequence[Value]) -> Value:
    """Arithmetic, which has failed where it has every input and no finite result."""
    inputs = [part.floats for part in parts]
    result = operation(*inputs)
    rows = np.flatnonzero(~np.isfinite(result))
    result[rows] = np.nan
    for values in inputs:
        rows = rows[~np.isnan(np.broadcast_to(values, result.shape)[rows])]
    if not len(rows):
        return _from(result, parts)
    failed = np.zeros(len(result), np.bool_)
    failed[rows] = True
    return Value(result, _either([failed, _from(result, parts).failed]))


def chosen(test: Value, then: Value, otherwise: Value) -> Value:
    """A conditional. Nothing in the branch that a row does not take can affect that row."""
    truth = test.truth
    yes, no = truth == TRUE, truth == FALSE
    result = np.where(yes, then.floats, otherwise.floats)
    np.copyto(result, np.nan, where=truth == UNKNOWN)
    taken = ((then.failed, yes), (otherwise.failed, no))
    failures = [test.failed, *(failed & rows for failed, rows in taken if failed is not None)]
    return Value(result, _either(failures))


def first_known(parts: Sequence[Value]) -> Value:
    floats = (part.floats for part in parts)
    return _from(reduce(lambda known, more: np.where(np.isnan(known), more, known), floats), parts)
