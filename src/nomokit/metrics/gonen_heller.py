"""Gönen and Heller's concordance probability (Biometrika 2005;92:965), in linear time.

It is the mean over pairs of 1 / (1 + u), with u = exp(−|difference in log hazard|). A polynomial
in u matches that to 2e-12, and a sum of any power of u over lower patients is a running sum.

The formula never looks at outcomes, so the scores are first multiplied by their calibration slope.
That slope is 1 on the rows that a model was fitted to.
"""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from nomokit.arrays import Floats, Ints
from nomokit.fitting.arithmetic import dot, exp, gathered
from nomokit.fitting.compiled import kernel
from nomokit.metrics.estimate import Estimate, wald

_SERIES = Chebyshev.interpolate(lambda u: 1 / (1 + u), 15, (0, 1)).convert(kind=Polynomial).coef
_POWERS = np.arange(16.0)


@kernel
def _against_earlier(ordered: Floats, weights: Floats, scale: float) -> Floats:
    """For each sorted score, the sum of the pair function over those before it.

    The second row is the sum of its derivative.
    """
    sums, running = np.zeros((2, len(ordered))), np.zeros(len(_SERIES))
    for i in range(1, len(ordered)):
        gap, weight = abs(scale * (ordered[i] - ordered[i - 1])), weights[i - 1]
        for k in range(len(running)):
            running[k] = (running[k] + weight) * exp(-min(_POWERS[k] * gap, 40.0))
        # Left free to reorder so short a sum, the compiler does it anew in each caller.
        total = slope = 0.0
        for k in range(len(running)):
            total += _SERIES[k] * running[k]
            slope -= _POWERS[k] * _SERIES[k] * running[k]
        sums[0, i], sums[1, i] = total, slope
    return sums


@kernel
def gonen_heller_value(score: Floats, order: Ints, weights: Floats, slope: float) -> float:
    """Below 0.5 where the slope is negative. Tied scores count as a half."""
    size = 0.0
    for weight in weights:
        size += weight
    copies = (dot(weights, weights) - size) / 4
    weights = gathered(weights, order)
    total = dot(weights, _against_earlier(gathered(score, order), weights, slope)[0]) + copies
    value = total / (size * (size - 1) / 2)
    return value if slope >= 0 else 1 - value


def gonen_heller(
    score: Floats,
    order: Ints,
    slope: Estimate,
    model_variance: Callable[[Floats], float] | None = None,
) -> Estimate:
    """The error joins that of sampling the pairs to that of the slope.

    On a model's own rows, `model_variance` takes the gradient by each patient's score and gives
    the variance that all the coefficients add, as in the original paper.
    """
    if np.isnan(slope.value):
        return Estimate(0.5 if score[order[0]] == score[order[-1]] else np.nan)
    rows, ones = len(score), np.ones(len(score))
    lower = _against_earlier(score[order], ones, slope.value)
    higher = _against_earlier(score[order[::-1]], ones, slope.value)[:, ::-1]
    gradient = np.empty(rows)
    gradient[order] = (lower[1] - higher[1]) / (rows * (rows - 1) / 2)
    if model_variance:
        variance = model_variance(gradient * slope.value)
    else:
        variance = (float(gradient @ (score - score.mean())) * slope.se) ** 2
    variance += 4 * float(np.var((lower[0] + higher[0]) / (rows - 1))) / rows
    return wald(gonen_heller_value(score, order, ones, slope.value), np.sqrt(variance), 0, 1)
