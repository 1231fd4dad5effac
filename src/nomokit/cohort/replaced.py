"""Columns that preparation changed under their own names, by which alone a model knows them."""

from collections.abc import Iterator, Sequence

import numpy as np

from nomokit import limits
from nomokit.cohort.matching import Matched, match
from nomokit.cohort.outcomes import KnownOutcomes
from nomokit.cohort.preparing import Prepared
from nomokit.cohort.status import NO_OUTCOME, Coding, StatusColumn
from nomokit.errors import NomokitError
from nomokit.model.model import Model, Origin
from nomokit.model.predictors import Categorical, Numeric
from nomokit.problems import Problem, flag
from nomokit.tables.categories import shown_texts
from nomokit.tables.column_types import Typed, as_numbers
from nomokit.tables.numbers import is_number
from nomokit.tables.spelling import name_key, value_key
from nomokit.tables.table import Column

REPLACED = "column-replaced"


def replacement_flags(
    prepared: Prepared, observed: KnownOutcomes, inputs: Sequence[Typed]
) -> Iterator[Problem]:
    table, outcome = observed.table, observed.outcome
    used = {each.predictor.name: each for each in inputs}
    plain_time = outcome.time and not (outcome.start or outcome.time_is_expression)
    for name in (*used, str(outcome.status), *[str(outcome.time)] * bool(plain_time)):
        if not (table.column(name).made and prepared.raw.has(name)):
            continue
        raw = prepared.raw.column(name)
        raw = raw.take(raw.rows.searchsorted(table.rows))
        if name == outcome.status:
            misread = _status_is_misread(raw, observed)
        else:
            misread = _is_misread(raw, used.get(name) or as_numbers(table.column(name)))
        if misread:
            yield flag(
                f"Preparation changed the values of {name!r} but not its name, so an unprepared "
                f"{name!r} is not what the model means. Give the new column its own name, or "
                "prepare new patients in the same way.",
                code=REPLACED,
                column=name,
                option="prepare",
                caveat=f"The values of {name!r} were converted before the model was made, so the "
                "source's own values do not apply.",
            )


def _status_is_misread(raw: Column, observed: KnownOutcomes) -> bool:
    outcome = observed.outcome
    try:
        values = StatusColumn(raw, Coding())
    except NomokitError:
        return False
    if not (coding := values.recorded(Coding(outcome.event, outcome.competing, outcome.censored))):
        return False
    status = values.statuses(coding)
    return bool(((status != observed.status) & (status != NO_OUTCOME)).any())


def _is_misread(raw: Column, used: Typed) -> bool:
    """Whether some cell, given as it stands, would be accepted as another value than was used."""
    values = used.values
    if isinstance(used.predictor, Categorical):
        # One at a time: alone, the 1 of a column coded 1/2 is taken for yes.
        places = np.unique(raw.distinct.codes, return_index=True)[1][: limits.LEVELS.most]
        fed = np.concatenate(
            [match(raw.take(at), used.predictor, {}).values for at in places[:, None]]
        )
        values = values[places]
    else:
        fed = match(raw, used.predictor, {}).values
    return bool((np.abs(fed - values) > 1e-9 * np.abs(values)).any())


def unprepared_inputs(origin: Origin, matched: Sequence[Matched]) -> Iterator[Problem]:
    for each in matched:
        if each.predictor.name in origin.replaced and not (each.column.made or _has_labels(each)):
            yield _doubt(each.column.name)


def _has_labels(matched: Matched) -> bool:
    """Whether the cells are the model's own levels, in words, and so no raw codes."""
    if isinstance(matched.predictor, Numeric):
        return False
    words = {value_key(level) for level in matched.predictor.levels if not is_number(level)}
    return set(map(value_key, shown_texts(matched.column))) <= {"", *words}


def unprepared_outcome(model: Model, observed: KnownOutcomes) -> Iterator[Problem]:
    replaced = set(map(name_key, model.origin.replaced))
    for name in filter(None, (observed.outcome.status, observed.outcome.time)):
        if name_key(name) in replaced and not observed.table.column(name).made:
            yield _doubt(name)


def _doubt(name: str) -> Problem:
    return flag(
        f"In development, preparation changed the values of {name!r} under the same name, and "
        "nothing has prepared it here. Give the same --derive or recode, from the study file.",
        code="column-unprepared",
        column=name,
        option="prepare",
    )
