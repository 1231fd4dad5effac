"""A one-way digest of a whole cohort, by which a model knows the patients that it was fitted to."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from nomokit.arrays import EVENT, Floats
from nomokit.cohort.cohort import Cohort
from nomokit.model.model import Model
from nomokit.model.outcome import DAYS_IN
from nomokit.model.predictors import Categorical

_BLOCK = 1 << 14
_MIX, _HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)


def fingerprint(cohort: Cohort, model: Model) -> str:
    """SHA-256 of sums over all the rows of the outcome and the model's inputs.

    No row can be looked up in it. Saved models hold it, so it must never change.
    """
    columns, sums = list(_columns(cohort, model)), np.zeros(2, np.uint64)
    for start in range(0, len(cohort), _BLOCK):
        rows = np.ones(min(_BLOCK, len(cohort) - start), np.uint64)
        for column in columns:
            # Single precision is the same whatever file format the values came through.
            values = np.fmin(np.maximum(column[start : start + _BLOCK], -1e38) + 0.0, 1e38)
            rows += values.astype(np.float32).view(np.uint32)
            rows *= _MIX
            rows ^= rows >> _HALF
        sums += np.array([rows.sum(), rows @ rows])
    return hashlib.sha256(f"{len(cohort)} {sums[0]} {sums[1]}".encode()).hexdigest()[:32]


def _columns(cohort: Cohort, model: Model) -> Iterator[Floats]:
    yield (cohort.status == EVENT) * 1.0
    if cohort.time is not None:
        theirs, own = cohort.outcome.time_unit, model.outcome.time_unit
        yield cohort.time * (DAYS_IN[theirs] / DAYS_IN[own]) if theirs and own else cohort.time
    read = {predictor.name: predictor for predictor in cohort.predictors}
    for predictor in model.design.inputs:
        coded, values = read[predictor.name], cohort.columns[predictor.name]
        if isinstance(coded, Categorical) and isinstance(predictor, Categorical):
            values = (
                values
                if coded.levels == predictor.levels
                else coded.recoded(values, predictor.levels)
            )
        yield values


def remembering(model: Model, *cohorts: Cohort) -> Model:
    """The model with the digests of these cohorts: the patients read, and those of them used."""
    digests = (fingerprint(each, model) for each in _distinct(cohorts))
    known = tuple(dict.fromkeys([*model.origin.cohort_digests, *digests]))
    return replace(model, origin=replace(model.origin, cohort_digests=known))


def was_fitted_to(model: Model, *cohorts: Cohort) -> bool:
    known = model.origin.cohort_digests
    return bool(known) and any(fingerprint(each, model) in known for each in _distinct(cohorts))


def _distinct(nested: Iterable[Cohort]) -> Iterable[Cohort]:
    return {len(each): each for each in nested}.values()
