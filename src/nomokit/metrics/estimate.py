"""An estimate with its 95% interval."""

import math
from dataclasses import dataclass

from nomokit.model.model import Z95


@dataclass(frozen=True)
class Estimate:
    """A value, its 95% limits and its standard error. What cannot be estimated is NaN."""

    value: float
    lower: float = math.nan
    upper: float = math.nan
    se: float = math.nan

    def __float__(self) -> float:
        return self.value


def wald(value: float, se: float, low: float = -math.inf, high: float = math.inf) -> Estimate:
    """value ± 1.96 se, kept between `low` and `high`."""
    value, se = float(value), float(se)
    return Estimate(value, max(value - Z95 * se, low), min(value + Z95 * se, high), se)


def ratio(log_value: float, log_se: float) -> Estimate:
    """A ratio from its logarithm and the logarithm's standard error."""
    on_log_scale = wald(log_value, log_se)
    limits = (on_log_scale.value, on_log_scale.lower, on_log_scale.upper)
    value, lower, upper = (math.exp(min(limit, 700)) for limit in limits)
    return Estimate(value, lower, upper, value * on_log_scale.se)
