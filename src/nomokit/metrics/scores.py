"""Every metric and curve for one weighted sample, without intervals: what a resample needs.

The work is gathered into two compiled calls, so that threads seldom wait for the interpreter.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nomokit.arrays import Floats, Ints
from nomokit.fitting.arithmetic import dot
from nomokit.fitting.compiled import NO, YES, kernel, vector_kernel
from nomokit.fitting.likelihood import QUICK, moved
from nomokit.fitting.links import offset_for, risks_of
from nomokit.fitting.risk_sets import RiskSets
from nomokit.fitting.samples import Sample
from nomokit.metrics.concordance import concordances, dense_ranks
from nomokit.metrics.gonen_heller import gonen_heller_value
from nomokit.metrics.incidence import Incidence, bins_of, incidence
from nomokit.metrics.plan import Grids, Predictions
from nomokit.metrics.roc import placements
from nomokit.metrics.smoother import calibration_line, nagelkerke, scaling_of, smooth
from nomokit.metrics.weighting import Observed, cases_and_controls, observed

OVERALL = ("slope", "r2", "c_gonen_heller", "c_harrell")
AT_HORIZON = ("auc", "brier", "brier_scaled", "oe_ratio", "citl", "ici")


class HorizonScores(NamedTuple):
    """`values` follows AT_HORIZON. `gaps` is observed less predicted risk in each group."""

    values: Floats
    curve: Floats
    gaps: Floats
    benefit: Floats


@dataclass(frozen=True, eq=False)
class Scores:
    """`overall` follows OVERALL, and then has Uno's C at each horizon."""

    overall: Floats
    horizons: tuple[HorizonScores, ...]

    def __sub__(self, other: "Scores") -> "Scores":
        with np.errstate(invalid="ignore"):
            pairs = zip(self.horizons, other.horizons, strict=True)
            horizons = tuple(HorizonScores(*map(np.subtract, *pair)) for pair in pairs)
            return Scores(self.overall - other.overall, horizons)

    def flat(self) -> Floats:
        return np.concatenate([self.overall, *(part for each in self.horizons for part in each)])

    def shaped(self, flat: Floats) -> "Scores":
        """Numbers in the order of `flat`, arranged as these scores are."""
        sizes = [len(self.overall), *(len(part) for each in self.horizons for part in each)]
        overall, *parts = np.split(flat, np.cumsum(sizes)[:-1])
        width = len(HorizonScores._fields)
        starts = range(0, len(parts), width)
        return Scores(overall, tuple(HorizonScores(*parts[at : at + width]) for at in starts))

    def value(self, metric: str, at: int) -> float:
        """A metric at the horizon in this position, or over all follow-up if it has none."""
        if metric in AT_HORIZON:
            return float(self.horizons[at].values[AT_HORIZON.index(metric)])
        return float(
            self.overall[OVERALL.index(metric) if metric in OVERALL else len(OVERALL) + at]
        )


def score_sample(
    sample: Sample, predictions: Predictions, horizons: Floats, grids: Sequence[Grids]
) -> Scores:
    assert predictions.offsets is not None
    seen, score, order = observed(sample), predictions.score, predictions.order
    overall = _overall(seen, sample.event, sample.sets, score, order, horizons)
    by_horizon = []
    for horizon, offset, grid in zip(horizons, predictions.offsets, grids, strict=True):
        cut = sample.until(horizon)
        by_horizon.append(
            _at_horizon(seen, cut.event, cut.sets, score, order, offset, horizon, grid)
        )
    return Scores(overall, tuple(by_horizon))


@kernel
def _overall(
    seen: Observed,
    event: Floats,
    sets: RiskSets | None,
    score: Floats,
    order: Ints,
    horizons: Floats,
) -> Floats:
    values = np.full(4 + len(horizons), np.nan)
    line = calibration_line(score, event, seen.weights, sets, QUICK)
    values[0] = line.slope
    values[1] = nagelkerke(
        line.chi_square, line.null_loglik, dot(seen.weights, np.ones(len(score)))
    )
    if sets is not None:
        competing = len(sets.lingering) > 0
        if score[order[0]] == score[order[-1]]:
            values[2] = 0.5
        elif not competing and np.isfinite(line.slope):
            values[2] = gonen_heller_value(score, order, seen.weights, line.slope)
        ranked = concordances(seen, dense_ranks(score, order), horizons, competing)
        for at in range(len(ranked)):
            values[3 + at] = ranked[at]
    return values


@vector_kernel
def _means(
    risk: Floats, smoothed: Floats, weights: Floats, cases: Floats, controls: Floats
) -> tuple[float, float, float, float]:
    """The observed and predicted risks, the Brier score and the ICI."""
    size = seen = predicted = brier = gap = 0.0
    for i in range(len(risk)):
        size += weights[i]
        seen += cases[i]
        predicted += weights[i] * risk[i]
        brier += cases[i] * (1 - risk[i]) ** 2 + controls[i] * risk[i] ** 2
        gap += weights[i] * abs(smoothed[i] - risk[i])
    return seen / size, predicted / size, brier / size, gap / size


@kernel
def net_benefit(flagged: Incidence, thresholds: Floats) -> Floats:
    """True positives less false ones at the threshold's odds (Vickers and Elkin 2006)."""
    benefit = np.zeros(len(thresholds))
    for at, threshold in enumerate(thresholds):
        if flagged.size[at + 1] > 0:
            excess = (flagged.risk[0, at + 1] - threshold) / (1 - threshold)
            benefit[at] = flagged.size[at + 1] / flagged.size[0] * excess
    return benefit


@kernel
def group_means(risk: Floats, weights: Floats, bins: Ints, sizes: Floats) -> Floats:
    means = np.zeros(len(sizes))
    for i in range(len(risk)):
        means[bins[i]] += weights[i] * risk[i]
    for group in range(len(sizes)):
        means[group] /= sizes[group]
    return means


@kernel
def _at_horizon(
    seen: Observed,
    event: Floats,
    sets: RiskSets | None,
    score: Floats,
    order: Ints,
    offset: float,
    horizon: float,
    grids: Grids,
) -> HorizonScores:
    timed, weights, times = sets is not None, seen.weights, np.full(1, horizon)
    linked = moved(score, np.ones(len(score)), offset)
    risk = risks_of(linked, 0.0, timed)
    cases, controls = cases_and_controls(seen, horizon)
    scaling = scaling_of(linked, order, weights, grids.knot_levels)
    smoothed = smooth(linked, scaling, event, weights, sets, grids.scores, 100 * QUICK)
    values = np.empty(6)
    actual, predicted, values[1], values[5] = _means(
        risk, smoothed.by_patient, weights, cases, controls
    )
    values[0] = placements(score, order, cases, controls)[0]
    null = actual * (1 - actual)
    values[2], values[3] = 1 - values[1] / null if null > 1e-12 else np.nan, actual / predicted
    values[4] = offset_for(linked, weights, actual, timed)
    bins = bins_of(risk, order, grids.edges)
    grouped = incidence(seen, bins, len(grids.edges) + 1, NO, times, NO)
    gaps = moved(grouped.risk[0], group_means(risk, weights, bins, grouped.size), -1.0)
    bins = bins_of(risk, order, grids.thresholds)
    flagged = incidence(seen, bins, len(grids.thresholds) + 1, YES, times, NO)
    return HorizonScores(values, smoothed.on_grid, gaps, net_benefit(flagged, grids.thresholds))
