"""Calibration and overall accuracy at a horizon, with intervals."""

from dataclasses import dataclass

import numpy as np

from nomokit.arrays import Floats
from nomokit.fitting.likelihood import EXACT
from nomokit.fitting.links import mean_risk, offset_for
from nomokit.fitting.samples import Sample
from nomokit.metrics.estimate import UNIT, Band, Estimate, ratio, wald
from nomokit.metrics.incidence import bins_of, incidence, observed_band, overall_incidence
from nomokit.metrics.observed import observed
from nomokit.metrics.plan import Grids, Predictions
from nomokit.metrics.scores import group_means
from nomokit.metrics.smoother import (
    Scaling,
    Smooth,
    calibration_line,
    columns_of,
    nagelkerke,
    scaling_of,
    smooth,
)
from nomokit.metrics.weighting import Horizon, Influence
from nomokit.model.model import Z95
from nomokit.model.outcome import Link

_DRAWS = np.random.default_rng(0).standard_normal((400, 10))
"""Fixed normal draws for the ICI's interval, so that it does not depend on the seed."""


@dataclass(frozen=True, eq=False)
class Calibration:
    """The smooth curve at `risks`, the grouped points, and the share of patients in 50 bins.

    `risk_shares` are the shares of patients nearest each of `risks`. A model with few distinct
    risks has a group for each, and an empty curve.
    """

    risks: Floats
    risk_shares: Floats
    curve: Band
    group_risks: Floats
    groups: Band
    group_sizes: Floats
    bin_edges: Floats
    case_shares: Floats
    control_shares: Floats
    corrected_curve: Floats | None = None
    corrected_groups: Floats | None = None

    def mean_distance(self, curve: Floats, groups: Floats) -> float:
        """From the diagonal to this curve or, if there is none, to these groups."""
        if len(self.risks):
            return float(self.risk_shares @ np.abs(curve - self.risks))
        gaps = np.nan_to_num(np.abs(groups - self.group_risks))
        return float(np.average(gaps, weights=self.group_sizes))


def slope_and_r2(sample: Sample, score: Floats) -> tuple[Estimate, Estimate]:
    """R² is Nagelkerke's after recalibration; its limits move √(likelihood ratio) by 1.96."""
    line = calibration_line(score, sample.event, sample.weights, sample.sets, EXACT)
    se = line.se
    if sample.timed and np.isfinite(se):
        x = np.atleast_2d(score - score.mean())
        found = sample.uncertainty(x, np.array([line.slope]), np.array([[se**2]]), np.empty(0))
        se = np.sqrt(found.covariance[0, 0])
    roots = np.maximum(np.sqrt(line.chi_square) + np.array([0, -Z95, Z95]), 0)
    r2, lower, upper = (nagelkerke(root**2, line.null_loglik, sample.size) for root in roots)
    return wald(line.slope, se), Estimate(r2, lower, upper, bounds=(-np.inf, 1.0))


def brier(seen: Horizon, risk: Floats) -> Influence:
    return seen.mean((1 - risk) ** 2, risk**2)


def scaled_brier(seen: Horizon, score: Influence) -> Estimate:
    """The share by which the Brier score beats that of giving everyone the observed risk."""
    actual = seen.mean(1.0, 0.0)
    null = actual.value * (1 - actual.value)
    if null < 1e-12:
        return Estimate(np.nan)
    parts = (score.value / null * (1 - 2 * actual.value) * actual.parts - score.parts) / null
    return wald(1 - score.value / null, Influence(0, parts).se, high=1)


def observed_risk(seen: Horizon) -> tuple[Estimate, float]:
    """The share with the event by the horizon, and its variance."""
    found = overall_incidence(seen.sample, np.array([seen.time]))
    return observed_band(found).at(0, 0), max(float(found.variance[0, 0]), 0.0)


def in_the_large(
    sample: Sample, actual: float, variance: float, linked: Floats, risk: Floats
) -> tuple[Estimate, Estimate]:
    """O/E, and the shift on the link scale that would make it 1."""
    if actual <= 0 or not risk.any():
        return Estimate(0.0 if risk.any() else np.nan), Estimate(np.nan)
    se, shift = np.sqrt(variance), offset_for(linked, sample.weights, actual, sample.timed)
    steepness = max(mean_risk(linked, sample.weights, shift, sample.timed)[1], 1e-300)
    # For a binary outcome this is the error of a logistic intercept with the slope fixed at 1.
    shift_se = se / steepness if sample.timed else 1 / np.sqrt(sample.size * steepness)
    return ratio(np.log(actual / risk.mean()), se / actual), wald(shift, shift_se)


def calibrate(
    seen: Horizon, predictions: Predictions, linked: Floats, risk: Floats, grids: Grids
) -> tuple[Calibration, Estimate]:
    """The curve and groups, and the ICI: the mean distance between the curve and the diagonal."""
    order, times = predictions.order, np.array([seen.time])
    bins = bins_of(risk, order, grids.edges)
    grouped = incidence(observed(seen.sample), bins, len(grids.edges) + 1, False, times, True)
    if len(grids.knot_levels):
        curve, ici, slack = _smoothed(seen, predictions, linked, risk, grids)
    else:
        curve = Band(grids.scores, grids.scores, grids.scores, UNIT)
        ici = float(np.abs(grouped.risk[0][bins] - risk).mean())
        errors = np.sqrt(np.maximum(grouped.variance[0], 0)) * grouped.size / len(risk)
        slack = float(np.quantile(np.abs(_DRAWS[:, : len(errors)]) @ errors, 0.95))
    risks = predictions.link.risk(grids.scores)
    nearest = bins_of(risk, order, (risks[1:] + risks[:-1]) / 2)
    edges = np.linspace(0, min(1.0, max(1.05 * risk[order[-1]], 1e-6)), 51)
    narrow = bins_of(risk, order, edges[1:-1])
    calibration = Calibration(
        risks=risks,
        risk_shares=np.bincount(nearest, minlength=len(risks)) / len(risk),
        curve=curve,
        group_risks=group_means(risk, seen.sample.weights, bins, grouped.size),
        groups=observed_band(grouped)[0],
        group_sizes=grouped.size,
        bin_edges=edges,
        case_shares=np.bincount(narrow, seen.cases, 50) / len(risk),
        control_shares=np.bincount(narrow, seen.controls, 50) / len(risk),
    )
    return calibration, Estimate(ici, max(ici - slack, 0), min(ici + slack, 1), bounds=UNIT)


def _smoothed(
    seen: Horizon, predictions: Predictions, linked: Floats, risk: Floats, grids: Grids
) -> tuple[Band, float, float]:
    """The curve, its mean distance from the diagonal, and how far out that may be."""
    cut, order = seen.sample.until(seen.time), predictions.order
    scaling = scaling_of(linked, order, cut.weights, grids.knot_levels)
    fitted = smooth(linked, scaling, cut.event, cut.weights, cut.sets, grids.scores, EXACT)
    curve = _Curve(cut, fitted, scaling, predictions.link, seen.time)
    spread = linked[order[np.linspace(0, len(order) - 1, min(len(order), 200)).astype(np.int64)]]
    ici = float(np.abs(fitted.by_patient - risk).mean())
    return curve.band(grids.scores), ici, curve.likely_error(spread)


class _Curve:
    """The smooth curve as a function of its offset and coefficients, with their covariance."""

    def __init__(
        self, cut: Sample, fitted: Smooth, scaling: Scaling, link: Link, horizon: float
    ) -> None:
        self._cut, self._scaling, self._link = cut, scaling, link
        inverse = np.linalg.pinv(fitted.fit.information, hermitian=True).astype(np.float64)
        found = cut.uncertainty(fitted.x, fitted.fit.beta, inverse, np.array([horizon]))
        self._estimate = np.append(fitted.offset, fitted.fit.beta)
        joint = np.block(
            [[found.variances, found.covariances], [found.covariances.T, found.covariance]]
        )
        spreads, axes = np.linalg.eigh(joint)
        self._root = axes * np.sqrt(np.maximum(spreads, 0))

    def _columns(self, scores: Floats) -> Floats:
        return np.vstack([np.ones(len(scores)), columns_of(scores, self._scaling, self._cut.sets)])

    def band(self, scores: Floats) -> Band:
        x = self._columns(scores)
        eta, margin = self._estimate @ x, Z95 * np.linalg.norm(self._root.T @ x, axis=0)
        risk = self._link.risk
        return Band(risk(eta), risk(eta - margin), risk(eta + margin), UNIT)

    def likely_error(self, scores: Floats) -> float:
        """The 95th centile of the mean distance between this curve and the true one.

        By the triangle inequality the ICI is at most this far out, so its interval is conservative.
        """
        x = self._columns(scores)
        eta = self._estimate @ x
        drawn = self._link.risk(eta + _DRAWS[:, : len(x)] @ (self._root.T @ x))
        distances = np.sort(np.abs(drawn - self._link.risk(eta)).mean(axis=1))
        return float(distances[int(0.95 * len(distances))])
