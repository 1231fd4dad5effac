"""The patients of a table whose outcome is known."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nomokit.arrays import COMPETING, EVENT, Floats, Statuses
from nomokit.cohort.cohort import Cohort, Exclusion
from nomokit.cohort.doubts import settled
from nomokit.cohort.exclusions import exclusion, filter_doubts, untimed_doubts
from nomokit.cohort.follow_up import FollowUp, without_rounding_error
from nomokit.cohort.preparing import Prepared, Removed
from nomokit.cohort.status import NO_OUTCOME, Coding, StatusColumn, Tally
from nomokit.errors import DataError, NomokitError, OptionError
from nomokit.model.formula import Response
from nomokit.model.outcome import KindName, Outcome
from nomokit.model.predictors import Categorical
from nomokit.problems import Problem, flag, note
from nomokit.spec.reading import CohortOptions
from nomokit.spec.section import leave_out
from nomokit.tables.column_types import Typed, as_category
from nomokit.tables.identifiers import refuse_repeated_ids
from nomokit.tables.remarks import remark_doubts
from nomokit.tables.table import Table, rows_named
from nomokit.wording import count, listing


@dataclass(frozen=True, eq=False)
class KnownOutcomes:
    """`table` holds only the rows that have an outcome."""

    table: Table
    outcome: Outcome
    status: Statuses
    time: Floats | None
    rows_read: int
    findings: tuple[Problem, ...]
    filtered: tuple[Exclusion, ...]
    events_without_time: int | None
    accepted: tuple[str, ...]

    @property
    def columns(self) -> dict[str, Floats]:
        """The status and any time, by the names of their columns."""
        columns = {str(self.outcome.status): self.status.astype(np.float64)}
        return columns if self.time is None else columns | {str(self.outcome.time): self.time}

    def cohort(
        self,
        inputs: Sequence[Typed],
        groupings: Sequence[str],
        findings: Sequence[Problem],
        auxiliaries: Sequence[Typed] = (),
    ) -> Cohort:
        """These patients with their predictors. Groupings keep the names they were asked by."""
        groups = {name: as_category(self.table.column(name)) for name in groupings}
        typed = (*inputs, *groups.values(), *auxiliaries)
        said = (finding for each in typed for finding in each.findings)
        return Cohort(
            name=self.table.name,
            outcome=self.outcome,
            predictors=tuple(each.predictor for each in inputs),
            columns={each.predictor.name: each.values for each in inputs},
            status=self.status,
            time=self.time,
            rows=self.table.rows,
            rows_read=self.rows_read,
            without_outcome=self.rows_read
            - sum(e.patients for e in self.filtered)
            - len(self.table),
            groupings=tuple(
                replace(each.predictor, name=name)
                for name, each in groups.items()
                if isinstance(each.predictor, Categorical)
            ),
            groups={name: each.values for name, each in groups.items()},
            auxiliaries=tuple(each.predictor for each in auxiliaries),
            auxiliary_columns={each.predictor.name: each.values for each in auxiliaries},
            findings=settled((*self.findings, *said, *findings), self.accepted),
            filtered=self.filtered,
            events_without_time=self.events_without_time,
        )


def named_coding(response: Response, options: CohortOptions) -> Coding:
    """What the user said of the status values. An option that does not apply stops."""
    if len(set(response.columns)) < len(response.columns):
        raise DataError(
            "Surv() names one column twice. Write Surv(time, status).", code="outcome-column-twice"
        )
    if response.event and options.event and tuple(options.event) != response.event:
        raise OptionError(
            "The outcome names its event with ==, and so does --event. Keep one.",
            code="event-named-twice",
            option="event",
            remedies=[leave_out("event")],
        )
    for name in ("competing", "time_unit"):
        if response.time is None and getattr(options, name):
            raise OptionError(
                f"--{name.replace('_', '-')} applies only to an outcome with follow-up. "
                f"Leave it out, or write Surv(time, {response.status}).",
                code="option-not-applicable",
                option=name,
                remedies=[leave_out(name)],
            )
    event = response.event or tuple(options.event)
    return Coding(event, tuple(options.competing), tuple(options.censored))


def refuse_idle_date_order(
    response: Response, options: CohortOptions, conditions: Sequence[str] = ()
) -> None:
    reads_dates = response.start or response.expression or options.prepare or conditions
    if options.date_order and not reads_dates:
        raise OptionError(
            "--date-order applies only to Surv(start, end, status), and to dates in expressions. "
            "Leave it out.",
            code="option-not-applicable",
            option="date_order",
            remedies=[leave_out("date_order")],
        )


def observe(
    table: Table,
    response: Response,
    options: CohortOptions,
    follow_up: FollowUp | None,
    recorded: Coding | None = None,
    prepared: Prepared | None = None,
) -> KnownOutcomes:
    """Read the outcome. `recorded` is set in validation, and is used where it fits the data.

    `prepared` tells how the table came about.
    """
    prepared = prepared or Prepared(table, table)
    named, column = named_coding(response, options), table.column(response.status)
    values = StatusColumn(column, named, event_in_formula=bool(response.event))
    settled(remark_doubts(column, named.values), options.accept)
    left_out = [_status_of(each, column.name, named) for each in prepared.removed]
    coding = values.recorded(recorded) if recorded and named == Coding() else None
    coding = coding or values.coding(
        named, follow_up is not None, recorded or Coding(), list(filter(None, left_out))
    )
    status = values.statuses(coding)
    known = status != NO_OUTCOME
    if follow_up is not None:
        known &= ~np.isnan(follow_up.times)
    if options.id is not None:
        refuse_repeated_ids(table.column(options.id))
    competing = coding.competing or named.competing
    kind: KindName = "competing" if competing else "survival" if follow_up else "binary"
    unit = (follow_up.was_in or follow_up.unit) if follow_up else None
    outcome = Outcome(kind, column.label, column.name, response.time, response.start, unit)
    outcome = replace(outcome, event=coding.event, competing=competing, censored=coding.censored)
    outcome = replace(outcome, time_is_expression=response.expression is not None)
    if follow_up and follow_up.unit:
        outcome = outcome.in_unit(follow_up.unit)
    lost = [own.tally(coding, named) if own else None for own in left_out]
    removed = list(zip(prepared.removed, lost, strict=True))
    doubts = list(untimed_doubts(table, response, status, known))
    for each, own in removed:
        doubts += filter_doubts(each, own, Tally.of(status), prepared, response)
    # Before any other check, which the loss of these rows could set off.
    settled(doubts, options.accept)
    without_time, status = status[~known & (status != NO_OUTCOME)], status[known]
    _require_contrast(outcome, status)
    findings = (
        _echo(outcome, status),
        *doubts,
        *_dropped(table, known),
        *table.findings,
        *prepared.findings,
    )
    time = without_rounding_error(follow_up.times[known]) if follow_up else None
    findings += follow_up.findings if follow_up else ()
    return KnownOutcomes(
        table.keeping(known),
        outcome,
        status,
        time,
        len(prepared.raw),
        findings,
        tuple(exclusion(each, own) for each, own in removed),
        int(np.count_nonzero(without_time == EVENT)) if len(without_time) else None,
        options.accept,
    )


def _status_of(removed: Removed, name: str, named: Coding) -> StatusColumn | None:
    """Rows may have been left out for the very faults that make them unreadable."""
    try:
        return StatusColumn(removed.column(name), named)
    except NomokitError:
        return None


def _require_contrast(outcome: Outcome, status: Statuses) -> None:
    events, patients = np.count_nonzero(status == EVENT), count(len(status), "patient")
    if not events:
        raise DataError(
            f"Column {outcome.status!r} shows no events among {patients} with an outcome. "
            "Check the column, and name the event's value with --event.",
            code="no-events",
            column=outcome.status,
            option="event",
        )
    if events == len(status) and not outcome.timed:
        raise DataError(
            f"Column {outcome.status!r} shows the event in every one of {patients}. Patients "
            "without it are needed too; if they were left blank, fill in 0 or no.",
            code="only-events",
            column=outcome.status,
        )


def _echo(outcome: Outcome, status: Statuses) -> Problem:
    def tally(code: int, noun: str, values: tuple[str, ...]) -> str:
        size = np.count_nonzero(status == code)
        return f"{count(size, noun)} ({outcome.status} = {listing(values, last='or')})"

    message = f"{tally(EVENT, 'event', outcome.event)} of {len(status):,}"
    if outcome.competing:
        message += f", and {tally(COMPETING, 'competing event', outcome.competing)}"
    if len(outcome.censored) > 1:
        meaning = "censored" if outcome.timed else "no event"
        message += f"; {listing(outcome.censored)} count as {meaning}"
    return note(message + ".", code="outcome-read", column=outcome.status)


def _dropped(table: Table, known: np.ndarray) -> tuple[Problem, ...]:
    if known.all():
        return ()
    rows = table.rows[~known]
    say = flag if len(rows) > 0.05 * len(table) else note
    size = f"{len(rows):,} of {count(len(table), 'row')}"
    return (
        say(
            f"Left out {size} for a missing outcome: {rows_named(rows)}.",
            code="outcome-missing",
            rows=rows,
        ),
    )
