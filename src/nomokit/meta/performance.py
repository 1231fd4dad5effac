"""Pooling a model's performance over studies or centres."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from nomokit.meta.counts import hanley_mcneil_se, newcombe_se, oe_ratio_se
from nomokit.meta.pooling import REML, Estimator, PooledFit, pool_effects, t_quantile, two_sided_p
from nomokit.meta.scales import LOG, LOGIT, NATURAL, WALTER, Scale, ScaledEstimate
from nomokit.metrics.catalogue import METRICS
from nomokit.metrics.estimate import Estimate


@dataclass(frozen=True)
class Measure:
    """How a metric is pooled. `null` is chance for discrimination, and perfect for calibration."""

    label: str
    scale: Scale
    null: float
    se_from_counts: Callable[[float, float, float], float] | None = None

    @property
    def is_discrimination(self) -> bool:
        return self.scale.high == 1


def _measure(
    name: str, scale: Scale, se_from_counts: Callable[[float, float, float], float] | None = None
) -> Measure:
    metric = METRICS[name]
    return Measure(metric.label, scale, metric.chance or metric.ideal, se_from_counts)


MEASURES = {
    **{name: _measure(name, LOGIT, newcombe_se) for name in ("auc", "c_harrell", "c_uno")},
    "oe_ratio": _measure("oe_ratio", LOG, oe_ratio_se),
    "slope": _measure("slope", NATURAL),
    "citl": _measure("citl", NATURAL),
}
WALTER_MEASURES = MEASURES | {
    metric: replace(measure, scale=WALTER, se_from_counts=hanley_mcneil_se)
    for metric, measure in MEASURES.items()
    if measure.is_discrimination
}


@dataclass(frozen=True)
class Pooled:
    """A pooled metric. `effects` has one entry for each study given: None where it was unusable."""

    measure: Measure
    effects: tuple[ScaledEstimate | None, ...]
    fit: PooledFit

    @property
    def estimate(self) -> Estimate:
        """On the natural scale, with its 95% confidence interval."""
        return self.at_level(0.05)

    def at_level(self, alpha: float) -> Estimate:
        return self.measure.scale.estimate(self.fit.mean, t_quantile(self.fit.df, alpha))

    @property
    def prediction(self) -> Estimate:
        """Limits for the true value in a new study; NaN for a fixed effect or two studies."""
        back, mean, margin = self.measure.scale.back, self.fit.mean, self.fit.prediction_margin
        return Estimate(back(mean.value), back(mean.value - margin), back(mean.value + margin))

    @property
    def weights(self) -> tuple[float, ...]:
        """Each given study's share of the weight: NaN where it was unusable."""
        shares = iter(self.fit.weights)
        return tuple(next(shares) if effect else math.nan for effect in self.effects)

    @property
    def statistic(self) -> float:
        """The test of overall effect, against the measure's `null`: z, or t on `fit.df`."""
        mean = self.fit.mean
        return (mean.value - self.measure.scale.forward(self.measure.null)) / mean.se

    @property
    def p(self) -> float:
        return two_sided_p(self.statistic, self.fit.df)


def pool_metric(
    metric: str, estimates: Sequence[Estimate], estimator: Estimator = REML
) -> Pooled | None:
    """Pool estimates given on their natural scale. None if fewer than two are usable.

    One is unusable if it is NaN, lies on the edge of its range (an AUC of 1, an O/E of 0), or has
    neither a standard error nor an interval. The caller should name those: see `Pooled.effects`.
    """
    measure = MEASURES[metric]
    return pool_measure(measure, [measure.scale.effect(each) for each in estimates], estimator)


def pool_measure(
    measure: Measure, effects: Sequence[ScaledEstimate | None], estimator: Estimator
) -> Pooled | None:
    usable = [effect for effect in effects if effect]
    if len(usable) < 2:
        return None
    return Pooled(measure, tuple(effects), pool_effects(usable, estimator))
