"""Every metric and curve of one set of predictions, with intervals."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from nomokit.arrays import Floats, Ints
from nomokit.fitting.samples import Sample
from nomokit.kinds.kind import Kind
from nomokit.metrics import calibration
from nomokit.metrics.calibration import Calibration
from nomokit.metrics.concordance import concordance, dense_ranks
from nomokit.metrics.decisions import Cutoff, Decision, Threshold, cutoff_table, decision_curve
from nomokit.metrics.estimate import Band, Estimate, wald
from nomokit.metrics.gonen_heller import gonen_heller
from nomokit.metrics.incidence import bins_of, incidence, observed_band
from nomokit.metrics.plan import Grids, Predictions
from nomokit.metrics.roc import Roc, auc, roc_curve
from nomokit.metrics.scores import Scores
from nomokit.metrics.weighting import Horizon, Influence, observed


@dataclass(frozen=True, eq=False)
class Plan:
    """What to work out, fixed before any imputed set or resample is judged.

    A binary outcome has the one horizon 0. `grids` and `cutoffs` have an entry for each horizon,
    unless the scores only rank. `group_edges` are the scores between the risk groups.
    """

    horizons: Floats
    grids: tuple[Grids, ...]
    cutoffs: tuple[tuple[Threshold, ...], ...]
    group_edges: Floats


@dataclass(frozen=True, eq=False)
class AtHorizon:
    """`horizon` is None for a binary outcome. Scores that only rank have the first four alone."""

    horizon: float | None
    metrics: dict[str, Estimate]
    roc: Roc
    observed: Estimate
    mean_risk: float = np.nan
    mean_risk_of_cases: float = np.nan
    mean_risk_of_controls: float = np.nan
    calibration: Calibration | None = None
    decision: Decision | None = None
    cutoffs: tuple[Cutoff, ...] = ()


@dataclass(frozen=True, eq=False)
class RiskGroups:
    """Observed risk and numbers at risk: one row for each of `times`, one column for each group.

    `edges` are risks at the last horizon, or scores where there are no risks. `ticks` are the
    rows of a few round times.
    """

    edges: Floats
    sizes: Floats
    mean_risks: Floats
    times: Floats
    ticks: list[int]
    observed: Band
    at_risk: Floats


@dataclass(frozen=True)
class Measure:
    metric: str
    horizon: float | None
    estimate: Estimate


@dataclass(frozen=True, eq=False)
class Assessment:
    name: str
    patients: int
    events: int
    metrics: dict[str, Estimate]
    horizons: tuple[AtHorizon, ...]
    groups: RiskGroups = field(repr=False)

    def measures(self) -> Iterator[Measure]:
        """Those over all follow-up, then each horizon's; for a binary outcome, the AUC first."""
        overall = [Measure(name, None, value) for name, value in self.metrics.items()]
        timed = [Measure(n, at.horizon, v) for at in self.horizons for n, v in at.metrics.items()]
        yield from timed + overall if self.horizons[0].horizon is None else overall + timed

    def estimate(self, metric: str) -> Estimate | None:
        """A metric over all follow-up, or else at the last horizon."""
        return self.metrics.get(metric) or self.horizons[-1].metrics.get(metric)


def assess(
    name: str,
    kind: Kind,
    sample: Sample,
    predictions: Predictions,
    plan: Plan,
    model_variance: Callable[[Floats], float] | None = None,
) -> Assessment:
    """`model_variance` is for a model's own rows; see `gonen_heller`."""
    score, order = predictions.score, predictions.order
    ranks = dense_ranks(score, order)
    slope, r2 = calibration.slope_and_r2(sample, score)
    overall: dict[str, Callable[[], Estimate]] = {
        "slope": lambda: slope,
        "r2": lambda: r2,
        "c_harrell": lambda: _share(concordance(observed(sample), ranks)),
        "c_gonen_heller": lambda: gonen_heller(score, order, slope, model_variance),
    }
    return Assessment(
        name,
        len(sample),
        round(sample.events),
        {metric: overall[metric]() for metric in kind.overall},
        tuple(
            _at_horizon(kind, sample, predictions, ranks, plan, at)
            for at in range(len(plan.horizons))
        ),
        _risk_groups(sample, predictions, plan),
    )


def _share(found: Influence) -> Estimate:
    return wald(found.value, found.se, 0, 1)


def _at_horizon(
    kind: Kind, sample: Sample, predictions: Predictions, ranks: Ints, plan: Plan, at: int
) -> AtHorizon:
    seen, score, order = Horizon(sample, plan.horizons[at]), predictions.score, predictions.order
    metrics = {"auc": _share(auc(seen, score, order))}
    if "c_uno" in kind.at_horizon:
        metrics["c_uno"] = _share(concordance(observed(sample), ranks, seen.time))
    actual, variance = calibration.observed_risk(seen)
    ranked = AtHorizon(
        seen.time if sample.timed else None, metrics, roc_curve(seen, score, order), actual
    )
    if predictions.offsets is None:
        return ranked
    risk, linked, grids = predictions.risk(at), score + predictions.offsets[at], plan.grids[at]
    brier = calibration.brier(seen, risk)
    metrics |= {"brier": _share(brier), "brier_scaled": calibration.scaled_brier(seen, brier)}
    metrics["oe_ratio"], metrics["citl"] = calibration.in_the_large(
        sample, actual.value, variance, linked, risk
    )
    curve, metrics["ici"] = calibration.calibrate(seen, predictions, linked, risk, grids)
    return replace(
        ranked,
        metrics={metric: metrics[metric] for metric in kind.at_horizon},
        mean_risk=float(risk.mean()),
        mean_risk_of_cases=_weighted_mean(risk, seen.cases),
        mean_risk_of_controls=_weighted_mean(risk, seen.controls),
        calibration=curve,
        decision=decision_curve(seen, risk, order, grids.thresholds),
        cutoffs=tuple(cutoff_table(seen, risk, threshold) for threshold in plan.cutoffs[at]),
    )


def _weighted_mean(values: Floats, weights: Floats) -> float:
    return float(values @ weights / weights.sum()) if weights.any() else np.nan


def _risk_groups(sample: Sample, predictions: Predictions, plan: Plan) -> RiskGroups:
    """Followed on a fixed grid of times, so that the curves do not list patients' own."""
    bins = bins_of(predictions.score, predictions.order, plan.group_edges)
    times, ticks = _round_times(float(plan.horizons[-1]))
    found = incidence(observed(sample), bins, len(plan.group_edges) + 1, False, times, True)
    edges, means = plan.group_edges, np.full(len(found.size), np.nan)
    if predictions.offsets is not None:
        edges = predictions.link.risk(edges + predictions.offsets[-1])
        totals = np.bincount(bins, predictions.risk(len(plan.horizons) - 1), len(means))
        np.divide(totals, found.size, out=means, where=found.size > 0)
    return RiskGroups(edges, found.size, means, times, ticks, observed_band(found), found.at_risk)


def _round_times(end: float) -> tuple[Floats, list[int]]:
    """A fine grid from 0 to `end`, and where its round times lie."""
    if not end:
        return np.zeros(1), [0]
    unit = 10.0 ** np.floor(np.log10(end / 3))
    # Months fall on whole years.
    steps = [12, 24] * (end >= 36 and end % 12 == 0) + [unit, 2 * unit, 5 * unit]
    step = next(step for step in steps if end / step <= 7)
    ticks = (step * np.arange(int(end / step + 1e-9) + 1)).round(12)
    times = np.union1d(np.linspace(0, end, 241), ticks[ticks <= end])
    return times, times.searchsorted(ticks[ticks <= end]).tolist()


_OF_RANKING = ("auc", "c_harrell", "c_uno", "c_gonen_heller", "r2")


def corrected(apparent: Assessment, optimism: Scores, ranking_fixed: bool = False) -> Assessment:
    """Every estimate less its optimism. An interval moves with its estimate.

    Where these patients had no say in the ranking, its measures have no optimism and stay put.
    """

    def shift(metrics: dict[str, Estimate], at: int) -> dict[str, Estimate]:
        return {
            name: each
            if ranking_fixed and name in _OF_RANKING
            else each.shifted(-optimism.value(name, at))
            for name, each in metrics.items()
        }

    horizons = []
    for at, (own, excess) in enumerate(zip(apparent.horizons, optimism.horizons, strict=True)):
        assert own.calibration
        assert own.decision
        curves = replace(
            own.calibration,
            corrected_curve=np.clip(own.calibration.curve.value - excess.curve, 0, 1),
            corrected_groups=np.clip(own.calibration.groups.value - excess.gaps, 0, 1),
        )
        decision = replace(own.decision, corrected=own.decision.benefit.value - excess.benefit)
        metrics = shift(own.metrics, at)
        horizons.append(replace(own, metrics=metrics, calibration=curves, decision=decision))
    metrics = shift(apparent.metrics, 0)
    return replace(apparent, name="corrected", metrics=metrics, horizons=tuple(horizons))


def paired_differences(
    kind: Kind, sample: Sample, pair: Sequence[Predictions], horizons: Floats
) -> dict[tuple[str, float | None], Estimate]:
    """The first model's discrimination and Brier score less the second's, on the same patients."""

    def influences(each: Predictions) -> dict[tuple[str, float | None], Influence]:
        found: dict[tuple[str, float | None], Influence] = {}
        if "c_harrell" in kind.overall:
            ranks = dense_ranks(each.score, each.order)
            found["c_harrell", None] = concordance(observed(sample), ranks)
        for at, time in enumerate(horizons):
            seen = Horizon(sample, time)
            horizon = seen.time if sample.timed else None
            found["auc", horizon] = auc(seen, each.score, each.order)
            if each.offsets is not None:
                found["brier", horizon] = calibration.brier(seen, each.risk(at))
        return found

    first, second = (influences(each) for each in pair)
    gaps = {key: first[key] - second[key] for key in first if key in second}
    return {key: wald(gap.value, gap.se) for key, gap in gaps.items()}
