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


def fingerprint(cohort: Cohort, model: Model, scale: float = 1) -> str:
    """SHA-256 of sums over all the rows of the outcome and the model's inputs.

    Times are multiplied by `scale`. No row can be looked up in it.
    Saved models hold it, so it must never change.
    """
    columns, sums = list(_columns(cohort, model, scale)), np.zeros(2, np.uint64)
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


def _columns(cohort: Cohort, model: Model, scale: float) -> Iterator[Floats]:
    yield (cohort.status == EVENT) * 1.0
    if cohort.time is not None:
        yield cohort.time * scale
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
    """An update may have changed the model's unit of time since, so each unit is tried."""
    known, unit = model.origin.cohort_digests, cohorts[0].outcome.time_unit
    scales = [DAYS_IN[unit] / days for days in DAYS_IN.values()] if unit else [1]
    digests = (fingerprint(each, model, scale) for each in _distinct(cohorts) for scale in scales)
    return bool(known) and any(digest in known for digest in digests)


def _distinct(nested: Iterable[Cohort]) -> Iterable[Cohort]:
    return {len(each): each for each in nested}.values()
