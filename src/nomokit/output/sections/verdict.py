"""Performance in plain words: how good, and how sure."""

import math

import numpy as np

from nomokit.families.family import family_of
from nomokit.metrics.assessment import Assessment, AtHorizon
from nomokit.metrics.catalogue import METRICS
from nomokit.metrics.estimate import Estimate
from nomokit.metrics.roles import Role
from nomokit.model.outcome import Outcome
from nomokit.output.document.cells import decimal, interval, percent
from nomokit.output.sections.part import at_horizon
from nomokit.wording import listing, number

_NO_SLOPE = "Its calibration slope cannot be estimated."


def stated(name: str, estimate: Estimate, places: int = 2) -> str:
    """For use within brackets: "AUC 0.70, 95% CI 0.63 to 0.76"."""
    return ", ".join([f"{name} {decimal(estimate.value, places)}", *_limits(estimate, places)])


def with_limits(estimate: Estimate, places: int = 2, *more: str) -> str:
    """For use in a sentence: "0.70 (95% CI 0.63 to 0.76)"."""
    aside = "; ".join([*_limits(estimate, places), *more])
    return decimal(estimate.value, places) + (f" ({aside})" if aside else "")


def _limits(estimate: Estimate, places: int) -> list[str]:
    known = estimate.lower < estimate.upper
    return [f"95% CI {interval(estimate.lower, estimate.upper, places)}"] if known else []


def ranking(judged: Assessment, outcome: Outcome) -> str:
    """As in "ranks 68% of pairs of patients correctly (AUC 0.68, ...)"."""
    metric = family_of(outcome).headline
    found = judged.estimate(metric)
    if found is None or math.isnan(found.value):
        return "cannot be judged on its ranking of patients"
    if found.lower > 0.5:
        chance = ""
    else:
        chance = f", which {'is worse' if found.upper < 0.5 else 'may be no better'} than chance"
    figure = stated(METRICS[metric].label + at_horizon(outcome, judged.horizons[-1].horizon), found)
    return f"ranks {percent(found.value, 0)} of pairs of patients correctly ({figure}){chance}"


def overfitting(judged: Assessment) -> str:
    """What the corrected slope says of effects fitted to these patients, by its size alone."""
    slope = judged.slope
    if math.isnan(slope.value):
        return _NO_SLOPE
    figure = f"({stated('calibration slope', slope)})"
    if slope.value > 1.1:
        return f"Its effects are, if anything, too weak {figure}."
    if slope.value >= 0.9:
        return f"It shows little overfitting {figure}."
    amount = "some" if slope.value >= 0.8 else "marked" if slope.value >= 0.6 else "severe"
    return (
        f"It shows {amount} overfitting {figure}: in new patients, expect high risks to be too "
        "high and low ones too low."
    )


def size_of_effects(judged: Assessment) -> str:
    """What the slope says of effects that were not fitted to these patients."""
    slope = judged.slope
    if math.isnan(slope.value):
        return _NO_SLOPE
    figure = f"({stated('calibration slope', slope)})"
    if slope.upper < 0:
        return f"Its effects run the wrong way in these patients {figure}."
    if slope.upper < 1 or slope.lower > 1:
        way = "strong" if slope.upper < 1 else "weak"
        return f"Its effects are too {way} for these patients {figure}."
    if slope.lower < 0.7 or slope.upper > 1.4:
        return f"There are too few patients to tell if its effects are the right size {figure}."
    return f"Its effects are about the right size {figure}."


def level_of_risks(at: AtHorizon, outcome: Outcome) -> str:
    """What O/E says; empty for a model that gives no risks."""
    found = at.metrics.get("oe_ratio")
    if found is None or math.isnan(found.value):
        return ""
    when = at_horizon(outcome, at.horizon)
    way = "too low" if found.lower > 1 else "too high" if found.upper < 1 else "about right"
    if way == "about right" and not 0.75 < found.lower < found.upper < 1.33:
        way = "not clearly wrong"
    figures = f"{percent(at.mean_risk)} predicted, {percent(at.observed.value)} observed"
    return f"Its risks{when} are {way} on average ({figures}; {stated('O/E', found)})."


def usefulness(at: AtHorizon, outcome: Outcome, cohort: str) -> str:
    """The longest run of thresholds at which the whole band is above treating all and none."""
    if at.decision is None:
        return ""
    curve = at.decision
    floor = (curve.corrected or curve.benefit).lower
    better = floor > np.maximum(curve.treat_all, 0) + 1e-9
    edges = np.flatnonzero(np.diff(better, prepend=False, append=False)).reshape(-1, 2)
    acting = f"In {cohort}, acting on its risks{at_horizon(outcome, at.horizon)}"
    if not len(edges):
        return f"{acting} is not shown to be better than treating everyone or no one."
    start, stop = edges[np.diff(edges).argmax()]
    where = "thresholds" if stop - start > 1 else "a threshold"
    ends = dict.fromkeys(f"{number(100 * curve.thresholds[place])}%" for place in (start, stop - 1))
    return f"{acting} beats treating everyone or no one at {where} of {listing(ends, last='to')}."


def on_own_patients(
    subject: str,
    judged: Assessment,
    outcome: Outcome,
    on_slope: str = "",
    cohort: str = "the development patients",
) -> list[str]:
    """Without a correction for optimism, the slope and net benefit would only flatter."""
    if judged.role is not Role.CORRECTED:
        return [f"Before any correction for optimism, {subject} {ranking(judged, outcome)}."]
    ranked = f"Corrected for optimism, {subject} {ranking(judged, outcome)}. {on_slope}"
    return [ranked, usefulness(judged.horizons[-1], outcome, f"{cohort}, after correction")]


def on_other_patients(opening: str, judged: Assessment, outcome: Outcome) -> str:
    """`opening` ends with the sentence's subject."""
    level = level_of_risks(judged.horizons[-1], outcome)
    sentences = [f"{opening} {ranking(judged, outcome)}.", level, size_of_effects(judged)]
    return " ".join(filter(None, sentences))
