"""The patients that a new model is planned for: what their outcome allows and demands.

Riley and others turn a C statistic into R² by simulating a million patients. These are the
expectations that such a simulation estimates, by quadrature, so they need no seed.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist
from typing import ClassVar, TypeAlias

import numpy as np

from nomokit.arrays import Floats

Z = 1.96
"""As the criteria were published, so that sizes match theirs to the patient."""


def normal_grid(points: int, reach: float) -> tuple[Floats, Floats]:
    """Evenly spaced values of a standard normal, and their weights."""
    values = np.linspace(-reach, reach, points)
    density = np.exp(-values * values / 2)
    return values, density / density.sum()


_VALUES, _WEIGHTS = normal_grid(81, 6.0)


@dataclass(frozen=True)
class BinaryPopulation:
    """`event_share` is the prevalence."""

    event_share: float
    highest_c: ClassVar[float] = 1.0

    @property
    def max_r2(self) -> float:
        """The Cox-Snell R² of a perfect model."""
        share = self.event_share
        return -math.expm1(2 * (share * math.log(share) + (1 - share) * math.log1p(-share)))

    def patients_for_risk(self, margin: float) -> float:
        """How many give the overall risk to within ± margin."""
        return (Z / margin) ** 2 * self.event_share * (1 - self.event_share)

    def log_odds(self, c_statistic: float, normal: Floats) -> tuple[Floats, Floats]:
        """A calibrated model's log odds with and without the event: normal, of equal spread."""
        spread = math.sqrt(2) * NormalDist().inv_cdf(c_statistic)
        middle = math.log(self.event_share / (1 - self.event_share)) + spread * normal
        return middle + spread**2 / 2, middle - spread**2 / 2

    def r2(self, c_statistic: float) -> float:
        """The Cox-Snell R² of a model with this AUC."""
        cases, controls = self.log_odds(c_statistic, _VALUES)
        loss = self.event_share * np.logaddexp(0, -cases)
        loss += (1 - self.event_share) * np.logaddexp(0, controls)
        return 1 - (1 - self.max_r2) * math.exp(2 * loss @ _WEIGHTS)


@dataclass(frozen=True)
class SurvivalPopulation:
    """`event_share` is events per patient; `hazard` is the event rate times the horizon."""

    event_share: float
    hazard: float
    highest_c: ClassVar[float] = 0.95

    @property
    def max_r2(self) -> float:
        """The bound on Cox-Snell R² that Riley takes from an exponential model."""
        return -math.expm1(2 * self.event_share * (math.log(self.event_share) - 1))

    def patients_for_risk(self, margin: float) -> float:
        """How many keep both 95% limits of the risk at the horizon within the margin."""
        # The lower limit is the further one: exp(−hazard) (exp(room) − 1) = margin.
        room = float(np.logaddexp(0, self.hazard + math.log(margin)))
        return (Z * self.hazard / room) ** 2 / self.event_share

    def r2(self, c_statistic: float) -> float:
        """The Cox-Snell R² of a Cox model with this Harrell's C, up to `max_r2`.

        The log hazard is normal, and times to the event and to censoring are exponential.
        """
        target = NormalDist().inv_cdf(c_statistic)
        spread = _root(lambda s: NormalDist().inv_cdf(self._harrell_c(s)) - target, 2 * target)
        hazards = np.exp(self._mean_log_hazard(spread) + spread * _VALUES)
        return min(-math.expm1(-2 * _partial_likelihood_gain(hazards)), self.max_r2)

    def _mean_log_hazard(self, spread: float) -> float:
        """With a censoring hazard of 1, a patient's event is seen with odds equal to their own."""
        share = min(self.event_share, 0.999)
        log_odds, relative = math.log(share / (1 - share)), np.exp(spread * _VALUES)

        def gap(mean: float) -> float:
            censored = _WEIGHTS @ (1 / (1 + math.exp(mean) * relative))
            return math.log((1 - censored) / censored) - log_odds

        return _root(gap, log_odds * math.sqrt(1 + spread**2 / 6))

    def _harrell_c(self, spread: float) -> float:
        """Patient i is seen to fail before j with probability hᵢ / (hᵢ + hⱼ + 2)."""
        pair = np.exp(self._mean_log_hazard(spread) + spread * _VALUES[::2] / math.sqrt(2))
        ratio = np.exp(spread * _GAPS / math.sqrt(2))
        higher, lower = np.outer(pair, ratio), np.outer(pair, 1 / ratio)
        chances = np.stack([higher, lower]) / (higher + lower + 2)
        concordant, discordant = _WEIGHTS[::2] @ chances @ _GAP_WEIGHTS
        return float(concordant / (concordant + discordant))


Population: TypeAlias = BinaryPopulation | SurvivalPopulation


def _half_normal_grid() -> tuple[Floats, Floats]:
    """Gauss-Legendre nodes, since an even grid is poor at the edge of a half-normal."""
    nodes, weights = np.polynomial.legendre.leggauss(24)
    values = 3 * (nodes + 1)
    return values, weights * np.exp(-values * values / 2)


_GAPS, _GAP_WEIGHTS = _half_normal_grid()


def _partial_likelihood_gain(hazards: Floats) -> float:
    """The true model's expected log partial likelihood over the null model's, for one patient."""
    step = 0.5
    times = np.exp(np.arange(-12 - math.log1p(hazards[-1]), 3 - math.log1p(hazards[0]), step))
    at_risk = _WEIGHTS * np.exp(-np.outer(times, hazards + 1))
    failing = at_risk @ hazards
    gain = at_risk @ (hazards * np.log(hazards)) - failing * np.log(failing / at_risk.sum(axis=1))
    return float(step * times @ gain)


def _root(function: Callable[[float], float], start: float) -> float:
    """The secant method, for functions that are close to straight lines."""
    before, now = start, start + 0.01
    value_before = function(before)
    for _ in range(50):
        value = function(now)
        if abs(value) < 1e-9 or value == value_before:
            break
        before, now, value_before = (
            now,
            now - value * (now - before) / (value - value_before),
            value,
        )
    return now
