"""Multiple imputation by chained equations (van Buuren, Flexible Imputation of Missing Data).

A number is drawn by predictive mean matching, so it is always a value that some patient has. A
category is drawn by a chain of logistic regressions, one level against those after it. Every
regression's coefficients are drawn from their posterior, and every one includes the outcome.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nomokit.arrays import COMPETING, EVENT, Bools, Floats
from nomokit.fitting.arithmetic import combine, gram, project
from nomokit.fitting.likelihood import newton
from nomokit.fitting.links import risks_of
from nomokit.fitting.samples import CoxSample, Sample

DONORS, CYCLES = 5, 5
_MOST_COLUMNS = 60
"""Past this many, a regression keeps the columns that are most correlated with its target."""


@dataclass(frozen=True, eq=False)
class Variable:
    """A column with gaps as NaN. `levels` is 0 for numbers."""

    values: Floats
    levels: int = 0

    def features(self, values: Floats) -> Floats:
        """What other variables' regressions see: indicators, or the value at unit spread."""
        if self.levels:
            return np.asarray(values == np.arange(1, self.levels)[:, None], np.float64)
        centred = values - values.mean()
        return np.atleast_2d(centred / (np.sqrt(centred @ centred / len(centred)) or 1.0))


def outcome_features(sample: Sample) -> Floats:
    """The event and, with follow-up, its Nelson-Aalen hazard (White and Royston, Stat Med 2009).

    A competing event adds its own indicator and hazard.
    """
    features = []
    for cause in (EVENT, COMPETING):
        happened = sample.status == cause
        if happened.any():
            features.append(happened * 1.0)
            if isinstance(sample, CoxSample):
                at_risk = len(sample) - sample.time.searchsorted(sample.time)
                hazard = np.cumsum(happened / at_risk)
                hazard = hazard[sample.time.searchsorted(sample.time, "right") - 1]
                features.append(Variable(hazard).features(hazard)[0])
    return np.array(features).reshape(len(features), len(sample))


def impute(
    variables: Sequence[Variable], outcome: Floats, rng: np.random.Generator
) -> list[Floats]:
    """One completed copy of each variable. Each must have at least one known value."""
    gaps = [np.isnan(variable.values) for variable in variables]
    filled = [
        v.values.copy() if gap.any() else v.values for v, gap in zip(variables, gaps, strict=True)
    ]
    incomplete = [at for at, gap in enumerate(gaps) if gap.any()]
    for at in incomplete:
        filled[at][gaps[at]] = rng.choice(filled[at][~gaps[at]], int(gaps[at].sum()))
    blocks = [np.ones((1, outcome.shape[1])), outcome]
    blocks += [v.features(values) for v, values in zip(variables, filled, strict=True)]
    edges = np.cumsum([len(block) for block in blocks])[1:]
    features = np.concatenate(blocks)
    # With one incomplete variable nothing feeds back, so one cycle is already the limit.
    for _ in range(CYCLES if len(incomplete) > 1 else 1):
        for at in incomplete:
            own = slice(edges[at], edges[at + 1])
            x = _regressors(features, own, edges[0], gaps[at])
            draw = _draw_levels if variables[at].levels else _draw_numbers
            filled[at][gaps[at]] = draw(x, filled[at], gaps[at], rng)
            features[own] = variables[at].features(filled[at])
    return filled


def _regressors(features: Floats, own: slice, always: int, gap: Bools) -> Floats:
    others = np.r_[: own.start, own.stop : len(features)]
    most = min(_MOST_COLUMNS, max(int((~gap).sum()) // 2, always))
    if len(others) > most:
        known = features[:, ~gap] - features[:, ~gap].mean(axis=1, keepdims=True)
        known /= np.maximum(np.linalg.norm(known, axis=1, keepdims=True), 1e-12)
        strength = np.abs(known[others] @ known[own].T).max(axis=1, initial=0)
        strength[:always] = np.inf
        others = others[np.sort(np.argsort(-strength, kind="stable")[:most])]
    return features[others]


def _noise(information: Floats, rng: np.random.Generator) -> Floats:
    """A draw with the inverse of `information` as its covariance."""
    root = np.linalg.cholesky(information)
    return np.asarray(np.linalg.solve(root.T, rng.standard_normal(len(root))), np.float64)


def _draw_numbers(x: Floats, values: Floats, gap: Bools, rng: np.random.Generator) -> Floats:
    known = np.where(gap, 0.0, 1.0)
    target = values - values[~gap].mean()
    matrix = gram(x, known)
    matrix[np.diag_indices(len(x))] += 1e-5 * (1 + matrix.diagonal())
    beta = np.asarray(np.linalg.solve(matrix, project(x, known * target)), np.float64)
    fitted = combine(x, beta)
    spare = max(known.sum() - len(x), 1)
    sigma = np.sqrt(known @ (target - fitted) ** 2 / rng.chisquare(spare))
    wanted = combine(x, beta + sigma * _noise(matrix, rng))[gap]
    donors = np.flatnonzero(~gap)
    if np.ptp(fitted) == 0:
        return np.asarray(rng.choice(values[donors], len(wanted)))
    donors = donors[np.argsort(fitted[donors])]
    ordered = fitted[donors]
    # The nearest few donors form a window, and it starts where the midpoints say.
    size = min(DONORS, len(donors))
    start = ((ordered[:-size] + ordered[size:]) / 2).searchsorted(wanted)
    picked = ordered[start + rng.integers(size, size=len(wanted))]
    # Donors with equal predictions must be equally likely, however they happened to sort.
    chosen = rng.integers(ordered.searchsorted(picked), ordered.searchsorted(picked, "right"))
    return np.asarray(values[donors[chosen]])


def _draw_levels(x: Floats, values: Floats, gap: Bools, rng: np.random.Generator) -> Floats:
    levels, counts = np.unique(values[~gap], return_counts=True)
    levels = levels[np.argsort(counts, kind="stable")]
    drawn, weights = np.full(int(gap.sum()), np.nan), np.where(gap, 0.0, 1.0)
    # A weak prior keeps a level that some column predicts perfectly finite.
    ridge, lacking = np.eye(len(x)) / 9, np.ascontiguousarray(x[:, gap])
    ridge[0, 0] = 1e-3
    for level in levels[:-1]:
        event, start = (values == level) * 1.0, np.zeros(len(x))
        start[0] = np.log(weights @ event / (weights @ (1 - event)))
        fit = newton(x, event, weights, None, ridge, start, 1e-2)
        chance = risks_of(combine(lacking, fit.beta + _noise(fit.information, rng)), 0.0, False)
        drawn[np.isnan(drawn) & (rng.random(len(drawn)) < chance)] = level
        weights = weights * (1 - event)
    return np.where(np.isnan(drawn), levels[-1], drawn)
