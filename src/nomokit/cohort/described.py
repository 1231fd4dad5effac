"""Columns that describe patients, and enter no model."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from nomokit.cohort.candidates import unfit_as
from nomokit.cohort.cohort import Cohort
from nomokit.errors import DataError, NomokitError
from nomokit.problems import Problem, note
from nomokit.tables.column_types import Typed, as_found
from nomokit.tables.table import Column, Table


def with_described(cohort: Cohort, table: Table, names: Iterable[str]) -> Cohort:
    """The cohort with these columns of its table. One that cannot be summarised stops."""
    columns = (table.column(name) for name in names)
    return _with(cohort, [_typed(each) for each in columns if each.name not in cohort.columns], [])


def with_any_described(cohort: Cohort, table: Table, names: Mapping[str, str]) -> Cohort:
    """The same for another cohort, which need not have them. `names` gives its name for each."""
    typed, findings = list[Typed](), list[Problem]()
    for name, theirs in names.items():
        if name in cohort.columns or not table.has(theirs):
            continue
        try:
            found = _typed(table.column(theirs))
            typed.append(replace(found, predictor=replace(found.predictor, name=name)))
        except NomokitError as error:
            said = f"The table of patients leaves out a column. {error}"
            findings.append(note(said, code="not-described", column=theirs))
    return _with(cohort, typed, findings)


def _typed(column: Column) -> Typed:
    if reason := unfit_as(column):
        raise DataError(
            f"Column {column.name!r} cannot be summarised ({reason}). Take it out of --describe.",
            code="unfit-to-describe",
            column=column.name,
            option="describe",
        )
    return as_found(column)


def _with(cohort: Cohort, typed: list[Typed], findings: list[Problem]) -> Cohort:
    distinct = {each.predictor.name: each for each in typed}
    return replace(
        cohort,
        described=tuple(each.predictor for each in distinct.values()),
        described_columns={name: each.values for name, each in distinct.items()},
        findings=(*cohort.findings, *findings),
    )
