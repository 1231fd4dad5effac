"""Tests of whether small studies report different results from large ones."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nomokit.arrays import Floats
from nomokit.meta.pooling import two_sided_p, values_and_variances
from nomokit.meta.scales import ScaledEstimate

WEAK_BELOW, ASYMMETRIC_BELOW = 10, 0.10
_EXACT_UP_TO = 150


@dataclass(frozen=True)
class Asymmetry:
    """NaN with under three studies, or when their errors or their results are all equal."""

    estimate: float = math.nan
    p: float = math.nan


def egger(effects: Sequence[ScaledEstimate]) -> Asymmetry:
    """Egger's (1997) intercept, from regressing effect / se on 1 / se, with its t test."""
    values, variances = values_and_variances(effects)
    if not _testable(values, variances):
        return Asymmetry()
    precision = variances**-0.5
    standardised, centred = values * precision, precision - precision.mean()
    slope = centred @ standardised / (centred @ centred)
    intercept = float(standardised.mean() - slope * precision.mean())
    residuals, df = standardised - intercept - slope * precision, len(values) - 2
    leverage = 1 / len(values) + precision.mean() ** 2 / (centred @ centred)
    se = math.sqrt(residuals @ residuals / df * leverage)
    # Two distinct studies, one of them repeated, fit exactly and leave nothing to test with.
    return Asymmetry(intercept, two_sided_p(intercept / se, df) if se > 1e-9 else math.nan)


def begg(effects: Sequence[ScaledEstimate]) -> Asymmetry:
    """Begg and Mazumdar's (1994) Kendall τ of standardised effects with their variances.

    The p-value is exact without ties, and otherwise from the normal approximation.
    """
    values, variances = values_and_variances(effects)
    if not _testable(values, variances):
        return Asymmetry()
    weights, studies = 1 / variances, len(values)
    deviates = values - np.average(values, weights=weights)
    deviates /= np.sqrt(variances * (weights.sum() - weights) / weights.sum())
    first, second = (np.sign(each[:, None] - each) for each in (deviates, variances))
    score = float((first * second).sum()) / 2
    untied = math.sqrt(np.count_nonzero(first) * np.count_nonzero(second)) / 2
    if untied == math.comb(studies, 2) and studies <= _EXACT_UP_TO:
        return Asymmetry(score / untied, _exact_p(studies, round((untied - abs(score)) / 2)))
    return Asymmetry(score / untied, two_sided_p(score / _score_sd(first, second)))


def _testable(values: Floats, variances: Floats) -> bool:
    varied = np.ptp(variances) > 1e-9 * variances.max() and np.ptp(values) > 0
    return len(values) >= 3 and bool(varied)


def _exact_p(studies: int, discordant: int) -> float:
    """Twice the chance that a random order has at most this many inversions."""
    chances = np.ones(1)
    for size in range(2, studies + 1):
        chances = np.convolve(chances, np.full(size, 1 / size))
    return min(1.0, 2 * float(chances[: discordant + 1].sum()))


def _score_sd(first: Floats, second: Floats) -> float:
    """Daniels's (1944) permutation variance of Kendall's score, which allows for any ties."""
    studies = len(first)
    pairs = [float((signs**2).sum()) for signs in (first, second)]
    triples = [
        float((signs.sum(axis=1) ** 2).sum() - (signs**2).sum()) for signs in (first, second)
    ]
    return math.sqrt(
        math.prod(triples) / math.perm(studies, 3) + math.prod(pairs) / 2 / math.perm(studies, 2)
    )
