"""Multiple imputation by chained equations (van Buuren, Flexible Imputation of Missing Data).

Every regression includes the outcome: the event and, with follow-up, its Nelson-Aalen hazard
(White and Royston, Stat Med 2009). That summary of follow-up weakens a strong effect by a tenth or
more, so further cycles then draw by the Cox likelihood itself (Bartlett and others, SMMR 2015).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nomokit.arrays import COMPETING, EVENT, Bools, Floats
from nomokit.fitting.arithmetic import combine
from nomokit.fitting.draws import draw_coefficients, draw_levels, draw_numbers
from nomokit.fitting.samples import CoxSample, Sample

CYCLES = 5
_PROPOSALS = 12
_MOST_COLUMNS = 60
"""Past this many, a regression keeps the columns that are most correlated with its target."""


@dataclass(frozen=True, eq=False)
class Variable:
    """A column with gaps as NaN, and at least one known value. `levels` is 0 for numbers."""

    values: Floats
    levels: int = 0


class _Chained:
    """One variable's current values, and its rows of the features that the others see."""

    def __init__(self, variable: Variable, first: int, rng: np.random.Generator) -> None:
        self.levels, self.gap = variable.levels, np.isnan(variable.values)
        self.rows = slice(first, first + (self.levels - 1 if self.levels else 1))
        self.draw = draw_levels if self.levels else draw_numbers
        self.values = known = variable.values
        self.incomplete = bool(self.gap.any())
        if self.incomplete:
            self.values, known = self.values.copy(), known[~self.gap]
            self.values[self.gap] = rng.choice(known, len(self.values) - len(known))
        self._mean, self._sd = float(known.mean()), float(known.std()) or 1.0

    def features(self, values: Floats) -> Floats:
        """Indicators, or the value at unit spread."""
        if self.levels:
            return np.asarray(values == np.arange(1, self.levels)[:, None], np.float64)
        return np.atleast_2d((values - self._mean) / self._sd)

    def effect(self, values: Floats, beta: Floats) -> Floats:
        if self.levels:
            return np.append(0.0, beta)[values.astype(np.int64)]
        return np.asarray(beta[0] * (values - self._mean) / self._sd)

    def fill(self, values: Floats, features: Floats) -> None:
        self.values[self.gap] = values
        features[self.rows] = self.features(self.values)


def impute(variables: Sequence[Variable], sample: Sample, rng: np.random.Generator) -> list[Floats]:
    """One completed copy of each variable."""
    fixed = np.array([np.ones(len(sample)), *_outcome_features(sample)])
    chain: list[_Chained] = []
    for variable in variables:
        chain.append(_Chained(variable, chain[-1].rows.stop if chain else len(fixed), rng))
    features = np.concatenate([fixed, *(each.features(each.values) for each in chain)])
    incomplete = [each for each in chain if each.incomplete]
    width = len(features) - len(fixed)
    by_likelihood = sample.timed and 0 < width <= min(_MOST_COLUMNS, sample.events / 3)
    # With one incomplete variable nothing feeds back, so one cycle is already the limit.
    for _ in range(1 if len(incomplete) < 2 else 2 if by_likelihood else CYCLES):
        for each in incomplete:
            x = _regressors(features, each.rows, len(fixed), each.gap)
            each.fill(each.draw(x, each.values, ~each.gap, each.gap, 1, rng)[0], features)
    if by_likelihood:
        hazards = [_Hazard(sample, cause, len(fixed)) for cause in _causes(sample)]
        for _ in range(CYCLES):
            for hazard in hazards:
                hazard.redraw(features, rng)
            for each in incomplete:
                _draw_by_likelihood(each, features, len(fixed), hazards, rng)
    return [each.values for each in chain]


def _causes(sample: Sample) -> list[int]:
    return [cause for cause in (EVENT, COMPETING) if (sample.status == cause).any()]


def _outcome_features(sample: Sample) -> list[Floats]:
    features = []
    for cause in _causes(sample):
        features.append((sample.status == cause) * 1.0)
        if sample.timed:
            hazard = np.cumsum(features[-1] / (len(sample) - sample.time.searchsorted(sample.time)))
            hazard = hazard[sample.time.searchsorted(sample.time, "right") - 1]
            features.append((hazard - hazard.mean()) / (hazard.std() or 1.0))
    return features


def _regressors(features: Floats, own: slice, always: int, gap: Bools) -> Floats:
    others = np.delete(np.arange(len(features)), own)
    most = min(_MOST_COLUMNS, max(int((~gap).sum()) // 2, always))
    if len(others) > most:
        known = features[:, ~gap] - features[:, ~gap].mean(axis=1, keepdims=True)
        known /= np.maximum(np.linalg.norm(known, axis=1, keepdims=True), 1e-12)
        strength = np.abs(known[others] @ known[own].T).max(axis=1, initial=0)
        strength[:always] = np.inf
        others = others[np.sort(np.argsort(-strength, kind="stable")[:most])]
    return features[others]


class _Hazard:
    """A Cox model of one cause on the variables: its coefficients, and the events it expects."""

    def __init__(self, sample: Sample, cause: int, first: int) -> None:
        self.event, self._first = (sample.status == cause).astype(np.int8), first
        self._order = CoxSample.ordering(self.event, sample.time)
        self._sample = CoxSample.of(self.event[self._order], sample.time[self._order])
        self.beta, self.expected = np.empty(0), np.empty(len(sample))

    def redraw(self, features: Floats, rng: np.random.Generator) -> None:
        x, own = features[self._first :].take(self._order, axis=1), self._sample
        start = self.beta[self._first :] if len(self.beta) else np.zeros(len(x))
        beta = draw_coefficients(x, own.event, own.weights, own.sets, start, rng)
        self.expected[self._order] = own.at(combine(x, beta)).curvature
        self.beta = np.append(np.zeros(self._first), beta)


def _draw_by_likelihood(
    each: _Chained, features: Floats, first: int, hazards: list[_Hazard], rng: np.random.Generator
) -> None:
    """Propose values from the other variables alone, then pick by how well each explains follow-up.

    The current value is one of the proposals, which makes this an exact Markov step.
    """
    gap, current = each.gap, each.values[each.gap]
    x = features[[0, *range(first, each.rows.start), *range(each.rows.stop, len(features))]]
    proposed = each.draw(x, each.values, np.ones(len(gap), np.bool_), gap, _PROPOSALS, rng)
    proposed = np.vstack([current, proposed])
    effects = [each.effect(proposed, hazard.beta[each.rows]) for hazard in hazards]
    changes = [np.clip(effect - effect[0], -30, 30) for effect in effects]
    logliks = sum(
        hazard.event[gap] * change - hazard.expected[gap] * np.exp(change)
        for hazard, change in zip(hazards, changes, strict=True)
    )
    chances = np.cumsum(np.exp(logliks - np.max(logliks, axis=0)), axis=0)
    picked = (chances < rng.random(len(current)) * chances[-1]).sum(axis=0), np.arange(len(current))
    each.fill(proposed[picked], features)
    for hazard, change in zip(hazards, changes, strict=True):
        hazard.expected[gap] *= np.exp(change[picked])
