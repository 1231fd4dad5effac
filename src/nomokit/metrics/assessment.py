"""Every metric and curve of one set of predictions, with intervals."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from nomokit.arrays import Floats, Ints
from nomokit.families.family import Family
from nomokit.fitting.samples import Sample
from nomokit.metrics import calibration
from nomokit.metrics.calibration import Calibration
from nomokit.metrics.concordance import concordance, dense_ranks
from nomokit.metrics.decisions import Cutoff, Decision, Threshold, cutoff_table, decision_curve
from nomokit.metrics.estimate import Band, Estimate, concordance_estimate, wald
from nomokit.metrics.gonen_heller import gonen_heller
from nomokit.metrics.incidence import bins_of, incidence, observed_band
from nomokit.metrics.observed import observed
from nomokit.metrics.plan import Grids, Predictions
from nomokit.metrics.roc import Roc, auc, roc_curve
from nomokit.metrics.roles import Role
from nomokit.metrics.weighting import Horizon, Influence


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
    """`horizon` is None for a binary outcome. Scores that only rank have the first four alone.

    `chance_brier` is the Brier score of these risks if they were dealt to the patients at random.
    """

    horizon: float | None
    metrics: dict[str, Estimate]
    roc: Roc
    observed: Estimate
    mean_risk: float = np.nan
    mean_risk_of_cases: float = np.nan
    mean_risk_of_controls: float = np.nan
    chance_brier: float = np.nan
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
    """A model's figures in one set of patients, who go by `name`."""

    name: str
    role: Role
    patients: int
    events: int
    metrics: dict[str, Estimate]
    horizons: tuple[AtHorizon, ...]
    groups: RiskGroups = field(repr=False)
    censored_by_risk: bool = False

    @property
    def cohort(self) -> str:
        """What the tables call these figures: their role, unless they are from elsewhere."""
        if self.role is not Role.EXTERNAL:
            return self.role.value
        taken = self.name.casefold() in set(Role) - {Role.EXTERNAL}
        return self.name + " (external)" * taken

    def measures(self) -> Iterator[Measure]:
        """Those over all follow-up, then each horizon's; for a binary outcome, the AUC first."""
        overall = [Measure(name, None, value) for name, value in self.metrics.items()]
        timed = [Measure(n, at.horizon, v) for at in self.horizons for n, v in at.metrics.items()]
        yield from timed + overall if self.horizons[0].horizon is None else overall + timed

    def estimate(self, metric: str) -> Estimate | None:
        """A metric at the last horizon, or else over all follow-up."""
        return self.horizons[-1].metrics.get(metric) or self.metrics.get(metric)

    @property
    def slope(self) -> Estimate:
        """The calibration slope that a verdict goes by: up to the last horizon."""
        return self.horizons[-1].metrics.get("slope") or self.metrics["slope"]


def assess(
    name: str,
    role: Role,
    family: Family,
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
        "c_harrell": lambda: _ranking(concordance(observed(sample), ranks), sample),
        "c_gonen_heller": lambda: gonen_heller(score, order, slope, model_variance),
    }
    return Assessment(
        name,
        role,
        len(sample),
        round(sample.events),
        {metric: overall[metric]() for metric in family.overall},
        tuple(
            _at_horizon(family, sample, predictions, ranks, plan, at)
            for at in range(len(plan.horizons))
        ),
        _risk_groups(sample, predictions, plan),
        len(sample.loss_rates) > 0,
    )


def _ranking(found: Influence, sample: Sample) -> Estimate:
    return concordance_estimate(found.value, found.se, sample.events, sample.size - sample.events)


def _at_horizon(
    family: Family, sample: Sample, predictions: Predictions, ranks: Ints, plan: Plan, at: int
) -> AtHorizon:
    seen, score, order = Horizon(sample, plan.horizons[at]), predictions.score, predictions.order
    cut = sample.until(seen.time)
    metrics = {"auc": _ranking(auc(seen, score, order), cut)}
    if sample.timed:
        metrics["c_uno"] = _ranking(concordance(observed(sample), ranks, seen.time), cut)
        metrics["slope"] = calibration.slope_and_r2(cut, score)[0]
    actual, variance = calibration.observed_risk(seen)
    ranked = AtHorizon(
        seen.time if sample.timed else None, metrics, roc_curve(seen, score, order), actual
    )
    if predictions.offsets is None:
        return ranked
    risk, linked, grids = predictions.risk(at), score + predictions.offsets[at], plan.grids[at]
    brier = calibration.brier(seen, risk)
    metrics["brier"] = wald(brier.value, brier.se, 0, 1)
    metrics["brier_scaled"] = calibration.scaled_brier(seen, brier)
    metrics["oe_ratio"], metrics["citl"] = calibration.in_the_large(
        sample, actual.value, variance, linked, risk
    )
    curve, metrics["ici"] = calibration.calibrate(seen, predictions, linked, risk, grids)
    return replace(
        ranked,
        metrics={metric: metrics[metric] for metric in family.at_horizon},
        mean_risk=float(risk.mean()),
        mean_risk_of_cases=_weighted_mean(risk, seen.cases),
        mean_risk_of_controls=_weighted_mean(risk, seen.controls),
        chance_brier=float(actual.value * (1 - 2 * risk.mean()) + risk @ risk / len(risk)),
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


def paired_differences(
    sample: Sample, pair: Sequence[Predictions], horizons: Floats
) -> dict[tuple[str, float | None], Estimate]:
    """The first model's discrimination and Brier score less the second's, on the same patients."""

    def influences(each: Predictions) -> dict[tuple[str, float | None], Influence]:
        found: dict[tuple[str, float | None], Influence] = {}
        ranks = dense_ranks(each.score, each.order)
        if sample.timed:
            found["c_harrell", None] = concordance(observed(sample), ranks)
        for at, time in enumerate(horizons):
            seen = Horizon(sample, time)
            horizon = seen.time if sample.timed else None
            found["auc", horizon] = auc(seen, each.score, each.order)
            if sample.timed:
                found["c_uno", horizon] = concordance(observed(sample), ranks, seen.time)
            if each.offsets is not None:
                found["brier", horizon] = calibration.brier(seen, each.risk(at))
        return found

    first, second = (influences(each) for each in pair)
    gaps = {key: first[key] - second[key] for key in first if key in second}
    return {key: wald(gap.value, gap.se) for key, gap in gaps.items()}
