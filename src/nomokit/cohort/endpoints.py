"""Other outcomes in a table, which `.` must not take for predictors."""

from collections.abc import Sequence

import numpy as np

from nomokit.arrays import Bools, Floats
from nomokit.cohort.outcomes import KnownOutcomes
from nomokit.tables.numbers import read_numbers
from nomokit.tables.spelling import words_of
from nomokit.tables.table import Column

_ROWS = 2000
_ENDPOINTS = {"os", "dfs", "pfs", "rfs", "dss", "css", "efs", "pfi", "dfi", "survival", "vital"}
_MEASURES = {"status", "event", "time", "days", "weeks", "months", "years"}
_ENDINGS = {"died", "death", "dead", "relapse", "relapsed", "recur", "recurrence", "progression"}


def other_endpoints(observed: KnownOutcomes, names: Sequence[str]) -> list[str]:
    """Those named as an endpoint is; and any second time, with the status that goes with it."""
    columns = [observed.table.column(name).head(_ROWS) for name in names]
    found = {column.name for column in columns if _named_as_endpoint(column.name)}
    for column in columns if observed.time is not None else ():
        assert observed.time is not None
        if (apart := _second_time(read_numbers(column).values, observed.time[:_ROWS])) is not None:
            found.add(column.name)
            found.update(each.name for each in columns if _is_its_status(each, apart))
    return [name for name in names if name in found]


def _named_as_endpoint(name: str) -> bool:
    words = set(words_of(name))
    return bool(words & _ENDPOINTS and words & _MEASURES and words <= _ENDPOINTS | _MEASURES)


def _second_time(values: Floats, time: Floats) -> Bools | None:
    """The rows where a time differs from ours, if it equals ours in many and never crosses it.

    The two may be in different units, so it is their ratio that must heap up at one end.
    """
    known = (values > 0) & (time > 0)
    if np.count_nonzero(known) < 20:
        return None
    logs = np.log(values, where=known, out=np.full(len(time), np.nan))
    logs[known] -= np.log(time[known])
    for end in np.quantile(logs[known], [0.05, 0.95]):
        same = np.abs(logs - end) < 0.02
        # Two columns that are nearly constant, or two short lists of codes, would match too.
        varied = len(np.unique(values[same])) >= 10 and np.ptp(np.log(time[same])) > 1
        if same.sum() >= 0.25 * known.sum() and varied:
            return np.asarray(known & ~same)
    return None


def _is_its_status(column: Column, apart: Bools) -> bool:
    """An earlier time comes with an event. A later one's status is known only by its name."""
    codes, known = column.distinct.codes, ~column.blank
    if not 2 <= len(np.unique(codes[known])) <= 3:
        return False
    if not _ENDINGS.isdisjoint(words_of(column.name)):
        return True
    if np.count_nonzero(apart & known) < 10 or not (~apart & known).any():
        return False
    ending = codes == np.bincount(codes[apart & known]).argmax()
    return bool(ending[apart & known].mean() > 0.95 and ending[~apart & known].mean() < 0.6)
