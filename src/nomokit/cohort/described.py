"""Columns that describe patients, and enter no model."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from nomokit.cohort.candidates import unfit_as
from nomokit.cohort.cohort import Cohort
from nomokit.cohort.doubts import settled
from nomokit.errors import DataError, NomokitError
from nomokit.problems import Problem, note
from nomokit.tables.column_types import Typed, as_found
from nomokit.tables.remarks import REMARK
from nomokit.tables.table import Column, Table


def with_described(
    cohort: Cohort, table: Table, names: Iterable[str], accepted: Sequence[str]
) -> Cohort:
    """The cohort with these columns of its table. One that cannot be summarised stops."""
    columns = (table.column(name) for name in names)
    typed = [_typed(each, accepted) for each in columns if each.name not in cohort.columns]
    return _with(cohort, typed, [])


def with_any_described(
    cohort: Cohort, table: Table, names: Mapping[str, str], accepted: Sequence[str]
) -> Cohort:
    """The same for another cohort, which need not have them. `names` gives its name for each."""
    typed, findings = list[Typed](), list[Problem]()
    for name, theirs in names.items():
        if name in cohort.columns or not table.has(theirs):
            continue
        try:
            found = _typed(table.column(theirs), accepted)
            typed.append(replace(found, predictor=replace(found.predictor, name=name)))
        except NomokitError as error:
            said = f"The table of patients leaves out a column. {error}"
            published = f"The table of patients leaves out {theirs!r} of {cohort.name}, which "
            published += "cannot be summarised as it stands."
            findings.append(note(said, code="not-described", column=theirs, published=published))
    return _with(cohort, typed, findings)


def _typed(column: Column, accepted: Sequence[str]) -> Typed:
    if reason := unfit_as(column):
        raise DataError(
            f"Column {column.name!r} cannot be summarised ({reason}). Take it out of --describe.",
            code="unfit-to-describe",
            column=column.name,
            option="describe",
        )
    typed = as_found(column)
    settled([each for each in typed.findings if each.code == REMARK], accepted)
    return typed


def _with(cohort: Cohort, typed: list[Typed], findings: list[Problem]) -> Cohort:
    distinct = {each.predictor.name: each for each in typed}
    return replace(
        cohort,
        described=tuple(each.predictor for each in distinct.values()),
        described_columns={name: each.values for name, each in distinct.items()},
        findings=(*cohort.findings, *findings),
    )
