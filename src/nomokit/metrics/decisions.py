"""What acting on the risks would do. A patient is positive when the risk is above the cut-off.

Under censoring, the share of positives (or negatives) with the event is their observed risk.
"""

from dataclasses import dataclass

import numpy as np

from nomokit.arrays import Floats, Ints
from nomokit.metrics.estimate import Band, Estimate, proportion_band, ratio
from nomokit.metrics.incidence import bins_of, incidence
from nomokit.metrics.scores import net_benefit
from nomokit.metrics.weighting import Horizon, observed
from nomokit.model.model import Z95


@dataclass(frozen=True, eq=False)
class Decision:
    """Net benefit a patient, of the model and of treating everyone. Treating none has 0."""

    thresholds: Floats
    benefit: Band
    treat_all: Floats
    corrected: Floats | None = None


def decision_curve(seen: Horizon, risk: Floats, order: Ints, thresholds: Floats) -> Decision:
    bins, times = bins_of(risk, order, thresholds), np.array([seen.time])
    flagged = incidence(observed(seen.sample), bins, len(thresholds) + 1, True, times, True)
    benefit, share = net_benefit(flagged, thresholds), flagged.size[1:] / len(risk)
    variance = (share / (1 - thresholds)) ** 2 * flagged.variance[0, 1:]
    variance += benefit**2 * (1 - share) / np.maximum(flagged.size[1:], 1)
    margin = Z95 * np.sqrt(np.maximum(variance, 0))
    treat_all = (flagged.risk[0, 0] - thresholds) / (1 - thresholds)
    band = Band(benefit, benefit - margin, np.minimum(benefit + margin, 1), (-np.inf, 1.0))
    return Decision(thresholds, band, treat_all)


@dataclass(frozen=True)
class Threshold:
    """A cut-off on risk, and whether it was stated or found by Youden's index."""

    risk: float
    from_data: bool = False


@dataclass(frozen=True)
class Cutoff:
    """The two-by-two table at one threshold. Under censoring its counts are estimates."""

    threshold: Threshold
    true_positive: float
    false_positive: float
    false_negative: float
    true_negative: float
    sensitivity: Estimate
    specificity: Estimate
    ppv: Estimate
    npv: Estimate
    accuracy: Estimate
    lr_positive: Estimate
    lr_negative: Estimate

    @property
    def patients(self) -> float:
        return self.true_positive + self.false_positive + self.negatives

    @property
    def negatives(self) -> float:
        """The patients whom the cut-off spares the procedure."""
        return self.false_negative + self.true_negative


_TP, _FP, _FN, _TN = np.eye(4)


def cutoff_table(seen: Horizon, risk: Floats, threshold: Threshold) -> Cutoff:
    cells = _Cells(seen, (risk > threshold.risk).astype(np.int64))
    true_positive, false_positive, false_negative, true_negative = cells.counts.tolist()
    cases, controls = _TP + _FN, _FP + _TN
    return Cutoff(
        threshold,
        true_positive,
        false_positive,
        false_negative,
        true_negative,
        sensitivity=cells.proportion(_TP, cases),
        specificity=cells.proportion(_TN, controls),
        ppv=cells.proportion(_TP, _TP + _FP),
        npv=cells.proportion(_TN, _TN + _FN),
        accuracy=cells.proportion(_TP + _TN, cases + controls),
        lr_positive=cells.likelihood_ratio(_TP, cases, _FP, controls),
        lr_negative=cells.likelihood_ratio(_FN, cases, _TN, controls),
    )


class _Cells:
    """The four counts and their covariance, which is multinomial where nobody is censored."""

    def __init__(self, seen: Horizon, positive: Ints) -> None:
        found = incidence(observed(seen.sample), positive, 2, False, np.array([seen.time]), True)
        (low, high), (negatives, positives) = np.nan_to_num(found.risk[0]), found.size
        per_patient = np.array([high, 1 - high, low, 1 - low])
        # Rounding only clears the dust from counts that are whole.
        self.counts = (per_patient * np.repeat([positives, negatives], 2)).round(8)
        moves = np.array([per_patient * [1, 1, -1, -1], _TP - _FP, _FN - _TN])
        variances = [
            positives * negatives / len(positive),
            *(found.size**2 * found.variance[0])[::-1],
        ]
        self._covariance = (moves.T * variances) @ moves

    def proportion(self, part: Floats, whole: Floats) -> Estimate:
        size = whole @ self.counts
        if size == 0:
            return Estimate(np.nan)
        value = part @ self.counts / size
        gradient = (part - value * whole) / size
        return proportion_band(value, gradient @ self._covariance @ gradient, size).at()

    def likelihood_ratio(self, *sums: Floats) -> Estimate:
        """(first / second) / (third / fourth), with limits on the log scale."""
        sizes, signs = np.array(sums) @ self.counts, np.array([1, -1, -1, 1])
        if not sizes.all():
            with np.errstate(divide="ignore", invalid="ignore"):
                return Estimate(float(sizes[0] / sizes[1] / (sizes[2] / sizes[3])))
        gradient = (signs / sizes) @ np.array(sums)
        variance = max(gradient @ self._covariance @ gradient, 0)
        return ratio(signs @ np.log(sizes), np.sqrt(variance))
