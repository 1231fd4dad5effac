"""The two links inside compiled loops. `timed` picks the complementary log-log over the logit."""

import numpy as np

from nomokit.arrays import Floats
from nomokit.fitting.arithmetic import exp
from nomokit.fitting.compiled import elementary, kernel, vector_kernel


@elementary
def _risk_and_slope(score: float, timed: bool) -> tuple[float, float]:
    power = exp(score)
    spared = exp(-power) if timed else 1 / (1 + power)
    risk = (power if power < 1e-8 else 1 - spared) if timed else power * spared
    return risk, (power if timed else risk) * spared


@vector_kernel
def risks_of(scores: Floats, offset: float, timed: bool) -> Floats:
    risks = np.empty(len(scores))
    for i in range(len(scores)):
        risks[i] = _risk_and_slope(scores[i] + offset, timed)[0]
    return risks


@vector_kernel
def mean_risk(scores: Floats, weights: Floats, offset: float, timed: bool) -> tuple[float, float]:
    """The mean risk at scores + offset, and its derivative by the offset."""
    total = risks = slopes = 0.0
    for i in range(len(scores)):
        risk, slope = _risk_and_slope(scores[i] + offset, timed)
        total += weights[i]
        risks += weights[i] * risk
        slopes += weights[i] * slope
    return risks / total, slopes / total


@kernel
def offset_for(scores: Floats, weights: Floats, target: float, timed: bool) -> float:
    """The offset that makes the mean risk `target`: for the logit, the intercept's estimate."""
    if not 0 < target < 1 - 1e-12:  # an observed risk of 1 can fall short by rounding
        return np.nan
    offset, low, high = 0.0, -np.inf, np.inf
    for _ in range(200):
        mean, slope = mean_risk(scores, weights, offset, timed)
        low, high = (offset, high) if mean < target else (low, offset)
        reach = 2 + abs(offset)
        step = min(max((target - mean) / max(slope, 1e-300), -reach), reach)
        if abs(step) < 1e-6:
            return offset + step
        offset = offset + step if low < offset + step < high else (low + high) / 2
    return offset
