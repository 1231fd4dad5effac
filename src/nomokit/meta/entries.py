"""A reported result to an effect that can be pooled, or to the reason that it cannot."""

import math
from dataclasses import dataclass, replace
from typing import Literal

from nomokit.meta.performance import Measure
from nomokit.meta.scales import ScaledEstimate
from nomokit.meta.study import Study
from nomokit.metrics.estimate import Estimate
from nomokit.wording import number

ErrorSource = Literal["reported", "interval", "counts", "assumed event rate"]


@dataclass(frozen=True)
class Entry:
    """A study that can be pooled, and where its standard error came from."""

    study: Study
    effect: ScaledEstimate
    source: ErrorSource


@dataclass(frozen=True)
class LeftOut:
    """`serious` is false only where the study had no result to lose."""

    study: Study
    reason: str
    serious: bool = True


def enter(study: Study, measure: Measure, event_rate: float | None = None) -> Entry | LeftOut:
    """Take the first of these that the study has: a standard error, an interval, its counts."""
    reported = study.reported
    if math.isnan(reported.value):
        return LeftOut(study, f"no {measure.label} is given", serious=False)
    if not measure.scale.holds(reported.value):
        edge = f"{measure.label} of exactly {number(reported.value)}"
        return LeftOut(study, f"an {edge} is infinite on the {measure.scale.name} scale")
    assumed = math.nan if event_rate is None else event_rate * study.patients
    candidates: dict[ErrorSource, Estimate] = {
        "reported": Estimate(reported.value, se=reported.se),
        "interval": replace(reported, se=math.nan),
        "counts": _from_counts(study, measure, study.events),
    }
    if math.isnan(study.events):
        candidates["assumed event rate"] = _from_counts(study, measure, assumed)
    for source, estimate in candidates.items():
        if effect := measure.scale.effect(estimate):
            return Entry(study, effect, source)
    return LeftOut(study, _lack(study, measure))


def _from_counts(study: Study, measure: Measure, events: float) -> Estimate:
    value = study.reported.value
    if measure.se_from_counts is None or not 0 < events < study.patients:
        return Estimate(value)
    return Estimate(value, se=measure.se_from_counts(value, study.patients, events))


def _lack(study: Study, measure: Measure) -> str:
    if measure.se_from_counts is None:
        return "no standard error or interval is given"
    if math.isnan(study.patients):
        return "no standard error, interval or number of patients is given"
    if math.isnan(study.events):
        return "no standard error, interval or number of events is given (--event-rate assumes one)"
    return "no standard error or interval is given, and all patients or none had the event"
