"""How much a term could add to a fit, from its score test and without a refit."""

from collections.abc import Sequence

import numpy as np

from nomokit.arrays import Floats
from nomokit.fitting.arithmetic import combine, project
from nomokit.fitting.likelihood import Point, information
from nomokit.fitting.regression import Fit, Regression

_BATCH = 48
_SAFETY = 1.2


def gain_ceilings(regression: Regression, fit: Fit, terms: Sequence[int]) -> Floats:
    """A ceiling on each term's likelihood-ratio statistic; infinite where none can be given.

    Along a step that moves no patient's score by more than m, the curvature falls by at most a
    factor of exp(m). So for m below 1 the likelihood ratio is at most twice the score statistic.
    """
    if fit.needed_penalty or fit.inverse is None or not terms:
        return np.full(len(terms), np.inf)
    point = regression.sample.at(combine(regression.z, fit.beta))
    batches = (terms[at : at + _BATCH] for at in range(0, len(terms), _BATCH))
    scores, moves = np.hstack([_score_tests(regression, fit, point, batch) for batch in batches])
    m = np.clip(moves, 1e-3, 1 - 1e-9)
    return np.where(moves < 1, _SAFETY * scores * 2 * ((1 - m) * np.log1p(-m) + m) / m**2, np.inf)


def _score_tests(regression: Regression, fit: Fit, point: Point, terms: Sequence[int]) -> Floats:
    """Each term's score statistic, and the most that its Newton step moves any patient."""
    assert fit.inverse is not None
    layout, sample = regression.layout, regression.sample
    x = regression.z[layout.columns([*fit.terms, *terms])]
    widths = np.array([len(layout.span(term)) for term in terms])
    own, starts = len(x) - widths.sum(), widths.cumsum() - widths
    matrix = information(x, point, sample.sets)
    across = matrix[own:, :own] @ fit.inverse
    owner = np.repeat(np.arange(len(terms)), widths)
    variance = (matrix[own:, own:] - across @ matrix[:own, own:]) * (owner == owner[:, None])
    # The trace of ridge is for a term that the sample cannot see.
    variance.flat[:: len(owner) + 1] += 1e-9 * sample.events
    net = x[own:] - across @ x[:own]
    score = project(net, point.residuals)
    step = np.linalg.solve(variance, score)
    moved = np.abs(np.add.reduceat(step[:, None] * net, starts)) * (sample.weights > 0)
    # Such a term has fewer degrees of freedom than columns, so it is refitted to count them.
    blind = (
        np.minimum.reduceat(1 / np.linalg.inv(variance).diagonal(), starts) < 1e-6 * sample.events
    )
    return np.array(
        [np.add.reduceat(step * score, starts), np.where(blind, np.inf, moved.max(axis=1))]
    )
