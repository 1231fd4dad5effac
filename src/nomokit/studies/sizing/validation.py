"""Riley's criteria for validating a binary model (Stat Med 2021, doi 10.1002/sim.9025).

All assume that the model is well calibrated in the new patients.
"""

import math

import numpy as np

from nomokit.arrays import Floats
from nomokit.model.outcome import Logit
from nomokit.spec.sizing import SampleSizeOptions
from nomokit.studies.sizing.plan import Criterion, SizePlan, criterion
from nomokit.studies.sizing.populations import BinaryPopulation, Z, normal_grid
from nomokit.wording import number

_BENEFIT_WIDTH = 0.2


def validation_plan(options: SampleSizeOptions) -> SizePlan:
    """The size at which each measure's 95% interval is as narrow as the options ask."""
    prevalence, c_statistic = options.prevalence, options.c_statistic
    assert prevalence is not None
    assert c_statistic is not None
    log_odds, weights, shape = _linear_predictor(options, prevalence, c_statistic)
    criteria = [
        _oe_ratio(prevalence, options.oe_width or 0.2),
        _slope(log_odds, weights, options.slope_width or 0.2),
        _c_statistic(prevalence, c_statistic, options.c_width or 0.1),
    ]
    if options.threshold is not None:
        criteria.append(_net_benefit(log_odds, weights, prevalence, options.threshold))
    assumptions = (
        f"A binary outcome in {number(100 * prevalence)}% of patients.",
        f"A well calibrated model with a C statistic of {number(c_statistic)}.",
        shape,
    )
    return SizePlan("Sample size for validating a model", tuple(criteria), prevalence, assumptions)


def _linear_predictor(
    options: SampleSizeOptions, prevalence: float, c_statistic: float
) -> tuple[Floats, Floats, str]:
    """Its values and their weights, and a sentence that describes them."""
    normal, weights = normal_grid(200_001, 8.0)
    if options.lp_mean is None or options.lp_sd is None:
        return (
            np.concatenate(BinaryPopulation(prevalence).log_odds(c_statistic, normal)),
            np.concatenate([prevalence * weights, (1 - prevalence) * weights]),
            "A linear predictor that is normal among patients with the event, and without it.",
        )
    log_odds = options.lp_mean + options.lp_sd * normal
    mean_risk = float(weights @ Logit().risk(log_odds))
    shape = (
        f"A normal linear predictor with mean {number(options.lp_mean)} and standard deviation "
        f"{number(options.lp_sd)}, so a mean risk of {number(100 * mean_risk, 3)}%."
    )
    if abs(Logit().score(mean_risk) - Logit().score(prevalence)) > math.log(1.5):
        shape += " That is far from the prevalence: check that the mean includes the intercept."
    return log_odds, weights, shape


def _precise(name: str, measure: str, width: float, patients: float) -> Criterion:
    return criterion(name, f"{measure}: a 95% interval {number(width)} wide", patients)


def _oe_ratio(prevalence: float, width: float) -> Criterion:
    log_se = math.asinh(width / 2) / Z
    return _precise("oe_ratio", "O/E", width, (1 - prevalence) / (prevalence * log_se**2))


def _slope(log_odds: Floats, weights: Floats, width: float) -> Criterion:
    variances = weights * Logit().risk(log_odds) * Logit().risk(-log_odds)
    information = float(variances @ (log_odds - np.average(log_odds, weights=variances)) ** 2)
    return _precise("slope", "Calibration slope", width, (2 * Z / width) ** 2 / information)


def _c_statistic(prevalence: float, c: float, width: float) -> Criterion:
    """Newcombe's variance, c (1 − c) (1 + (n/2 − 1) k) / (n² p (1 − p)), solved for n."""
    k = (1 - c) / (2 - c) + c / (1 + c)
    scale = (width / (2 * Z)) ** 2 * prevalence * (1 - prevalence) / (c * (1 - c))
    patients = (k / 2 + math.sqrt(k * k / 4 + 4 * scale * (1 - k))) / (2 * scale)
    return _precise("auc", "C statistic", width, patients)


def _net_benefit(
    log_odds: Floats, weights: Floats, prevalence: float, threshold: float
) -> Criterion:
    """Marsh's variance of net benefit / prevalence, with the accuracy that the risks imply."""
    risks = Logit().risk(log_odds)
    sensitivity = float(np.average(risks > threshold, weights=weights * risks))
    false_alarms = float(np.average(risks > threshold, weights=weights * (1 - risks)))
    harm = (1 - prevalence) / prevalence * threshold / (1 - threshold)
    variance = sensitivity * (1 - sensitivity) / prevalence
    variance += harm**2 * false_alarms * (1 - false_alarms) / (1 - prevalence)
    variance += (harm * false_alarms) ** 2 / (prevalence * (1 - prevalence))
    measure = f"Standardised net benefit at {number(threshold)}"
    patients = variance * (2 * Z / _BENEFIT_WIDTH) ** 2
    return _precise("net_benefit", measure, _BENEFIT_WIDTH, patients)
