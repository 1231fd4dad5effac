"""Rows left out, counted by outcome: to lose most of one side would bias every risk."""

from collections.abc import Iterator

import numpy as np

from nomokit.arrays import Bools, Statuses
from nomokit.cohort.cohort import Cause, Exclusion
from nomokit.cohort.plan import ancestors
from nomokit.cohort.preparing import Prepared, Removed
from nomokit.cohort.status import NO_OUTCOME, Tally
from nomokit.expressions.printing import quoted_name
from nomokit.model.formula import Response
from nomokit.problems import Problem, Remedy, flag
from nomokit.tables.numbers import read_numbers
from nomokit.tables.spelling import name_key
from nomokit.tables.table import Table, rows_named
from nomokit.wording import count

_FEWEST, _LEAST_GAP = 5, 0.3


def lopsided(lost: Tally, kept: Tally) -> str:
    """What is lost, if that is most of one side and far less of the other; or else nothing."""
    events, others = lost.events + kept.events, lost.others + kept.others
    shares = lost.events / max(events, 1), lost.others / max(others, 1)
    most = lost.events if shares[0] > shares[1] else lost.others
    if max(shares) <= 0.5 or max(shares) - min(shares) < _LEAST_GAP or most < _FEWEST:
        return ""
    return (
        f"{lost.events:,} of {count(events, 'event')} and {lost.others:,} of "
        f"{count(others, 'other patient')}, which would bias every risk"
    )


def exclusion(removed: Removed, lost: Tally | None) -> Exclusion:
    events = lost.events if lost else None
    return Exclusion(
        removed.reason, len(removed.table), events if len(removed.table) else 0, removed.cause
    )


def filter_doubts(
    removed: Removed, lost: Tally | None, kept: Tally, prepared: Prepared, response: Response
) -> Iterator[Problem]:
    """Eligibility may rightly take those at high risk. A gap, or the outcome itself, may not."""
    made = ancestors(prepared.steps)

    def with_sources(name: str) -> set[str]:
        return {name_key(name), *made.get(name_key(name), ())}

    # A filter on a date from which follow-up starts says nothing of how it ended.
    own = [name for name in response.columns if name != response.start]
    outcome = set().union(*map(with_sources, own))
    tied = [name for name in removed.reads if with_sources(name) <= outcome | {name_key(name)}]
    tied = [name for name in tied if with_sources(name) & outcome]
    blamed = removed.reads if removed.cause is Cause.UNDECIDED else tied
    if blamed and lost and (said := lopsided(lost, kept)):
        yield flag(
            f"The exclusion {removed.reason!r} takes {said}. Filter only on what was known for "
            "everyone at the start of follow-up.",
            code="exclusion-by-outcome",
            column=blamed[0],
            rows=removed.table.rows,
            option="prepare",
        )


def untimed_doubts(
    table: Table, response: Response, status: Statuses, known: Bools
) -> Iterator[Problem]:
    """Registries keep the time to death and the time to last contact in two columns."""
    untimed = ~known & (status != NO_OUTCOME)
    if not untimed.any() or not (
        said := lopsided(Tally.of(status[untimed]), Tally.of(status[known]))
    ):
        return
    time = next(name for name in reversed(response.columns) if name != response.status)
    other, name = _complement(table, untimed, known), quoted_name(time)
    step = f"{name} = coalesce({name}, {quoted_name(other or '')})"
    advice = f"Column {other!r} may hold them." if other else "Fill in their times."
    yield flag(
        f"There is no follow-up time in column {time!r} for {rows_named(table.rows[untimed])}. "
        f"Leaving them out takes {said}. {advice}",
        code="exclusion-by-outcome",
        column=time,
        rows=table.rows[untimed],
        remedies=[Remedy(f"Take those times from {other!r}", adds={"derive": [step]})]
        * bool(other),
    )


def _complement(table: Table, untimed: Bools, timed: Bools) -> str | None:
    """A column of many values that is filled where the time is not, and seldom where it is."""
    for column in map(table.at, range(min(len(table.names), 1000))):
        filled = ~column.blank
        if filled[untimed].mean() > 0.8 and 2 * filled[timed].sum() <= timed.sum():
            values = column.cells if column.dated else read_numbers(column).values
            if len(np.unique(values[untimed & ~np.isnan(values)])) >= _FEWEST - 1:
                return column.name
    return None
