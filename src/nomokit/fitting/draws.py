"""Draws of one variable given others, with each regression's coefficients drawn too.

Each function learns from the rows in `known`, and returns `count` draws for each row in `gap`.
"""

import numpy as np

from nomokit.arrays import Bools, Floats
from nomokit.fitting.arithmetic import combine, gram, project
from nomokit.fitting.likelihood import newton
from nomokit.fitting.links import risks_of
from nomokit.fitting.risk_sets import RiskSets

DONORS = 5


def _noise(information: Floats, rng: np.random.Generator) -> Floats:
    """A draw with the inverse of `information` as its covariance."""
    root = np.linalg.cholesky(information)
    return np.asarray(np.linalg.solve(root.T, rng.standard_normal(len(root))), np.float64)


def draw_coefficients(
    x: Floats,
    event: Floats,
    weights: Floats,
    sets: RiskSets | None,
    start: Floats,
    rng: np.random.Generator,
) -> Floats:
    """From the normal approximation to a logistic or Cox posterior with a weak prior."""
    ridge = np.eye(len(x)) / 9
    if sets is None:
        ridge[0, 0] = 1e-3
    fit = newton(x, event, weights, sets, ridge, start, 1e-2)
    return fit.beta + _noise(fit.information, rng)


def draw_numbers(
    x: Floats, values: Floats, known: Bools, gap: Bools, count: int, rng: np.random.Generator
) -> Floats:
    """Predictive mean matching: the value of a patient whose predicted value is near."""
    weights, donors = known.astype(np.float64), np.flatnonzero(known)
    target, shape = values - values[donors].mean(), (count, np.count_nonzero(gap))
    matrix = gram(x, weights)
    matrix.flat[:: len(x) + 1] += 1e-5 * (1 + matrix.diagonal())
    beta = np.asarray(np.linalg.solve(matrix, project(x, weights * target)), np.float64)
    fitted = combine(x, beta)
    sigma = np.sqrt(weights @ (target - fitted) ** 2 / rng.chisquare(max(len(donors) - len(x), 1)))
    wanted = combine(x, beta + sigma * _noise(matrix, rng))[gap]
    donors = donors[np.argsort(fitted[donors])]
    ordered = fitted[donors]
    # The nearest donors form a window, which starts where the midpoints say. Several draws need a
    # window wide enough to show the whole spread.
    size = min(DONORS if count == 1 else int(2 * np.sqrt(len(donors))) + DONORS, len(donors))
    start = ((ordered[:-size] + ordered[size:]) / 2).searchsorted(wanted)
    picked = start + rng.integers(size, size=shape)
    # Donors with equal predictions must be equally likely, however they happened to sort.
    runs = np.flatnonzero(np.diff(ordered, prepend=-np.inf, append=np.inf))
    run = np.repeat(np.arange(len(runs) - 1), np.diff(runs))[picked]
    chosen = runs[run] + (rng.random(shape) * np.diff(runs)[run]).astype(np.int64)
    drawn = values[donors[chosen]]
    if count == 1:
        return np.asarray(drawn)
    # Those donors are further off, so each lends its residual, and the nearest real value is taken.
    real = np.unique(values[~gap])
    return np.asarray(
        real[((real[1:] + real[:-1]) / 2).searchsorted(drawn + wanted - ordered[chosen])]
    )


def draw_levels(
    x: Floats, values: Floats, known: Bools, gap: Bools, count: int, rng: np.random.Generator
) -> Floats:
    """A chain of logistic regressions, each of one level against those that are commoner."""
    sizes = np.bincount(values[known].astype(np.int64))
    levels = [level for level in np.argsort(sizes, kind="stable") if sizes[level]]
    drawn = np.full((count, np.count_nonzero(gap)), np.nan)
    weights, lacking = known.astype(np.float64), np.ascontiguousarray(x[:, gap])
    for at, level in enumerate(levels[:-1]):
        event, start = (values == level) * 1.0, np.zeros(len(x))
        start[0] = np.log(sizes[level] / sizes[levels[at + 1 :]].sum())
        beta = draw_coefficients(x, event, weights, None, start, rng)
        chance = risks_of(combine(lacking, beta), 0.0, False)
        drawn[np.isnan(drawn) & (rng.random(drawn.shape) < chance)] = level
        weights = weights * (1 - event)
    return np.where(np.isnan(drawn), levels[-1], drawn)
