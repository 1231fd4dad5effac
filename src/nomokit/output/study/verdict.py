"""Performance in plain words: how good, and how sure."""

import math

import numpy as np

from nomokit.kinds.assessment import Assessment, AtHorizon
from nomokit.kinds.kind import kind_of
from nomokit.metrics.estimate import Estimate
from nomokit.model.outcome import Outcome
from nomokit.output.report.cells import decimal, interval, percent
from nomokit.wording import METRIC_NAMES, listing, number


def stated(name: str, estimate: Estimate, places: int = 2) -> str:
    limits = (
        ""
        if math.isnan(estimate.lower)
        else f", 95% CI {interval(estimate.lower, estimate.upper, places)}"
    )
    return f"{name} {decimal(estimate.value, places)}{limits}"


def ranking(judged: Assessment, outcome: Outcome) -> str:
    """As in "it ranks 68% of pairs of patients rightly (Harrell's C 0.68, ...)"."""
    metric = kind_of(outcome).headline
    found = judged.estimate(metric)
    if found is None or math.isnan(found.value):
        return "its ranking of patients cannot be judged"
    chance = "; that may be no better than chance" if not found.lower > 0.5 else ""
    figure = stated(METRIC_NAMES[metric], found)
    return f"it ranks {percent(found.value, 0)} of pairs of patients rightly ({figure}){chance}"


def spread_of_risks(judged: Assessment, internal: bool) -> str:
    """What the calibration slope says. A corrected slope is judged by its size alone."""
    slope = judged.metrics["slope"]
    if math.isnan(slope.value):
        return "It has no calibration slope."
    figure = f"({stated('calibration slope', slope)})"
    if internal:
        amount = "little" if slope.value >= 0.9 else "clear" if slope.value >= 0.7 else "severe"
        result = (
            ""
            if slope.value >= 0.9
            else ": in new patients, expect high risks to be too high and low ones too low"
        )
        return f"It shows {amount} overfitting {figure}{result}."
    if slope.upper < 1 or slope.lower > 1:
        return (
            f"Its effects are too {'strong' if slope.upper < 1 else 'weak'} "
            f"for these patients {figure}."
        )
    if slope.lower < 0.7 or slope.upper > 1.4:
        return (
            f"These patients are too few to tell whether its effects are the right size {figure}."
        )
    return f"Its effects are about the right size {figure}."


def level_of_risks(at: AtHorizon, outcome: Outcome) -> str:
    """What O/E says; empty for a model that gives no risks."""
    found = at.metrics.get("oe_ratio")
    if found is None or math.isnan(found.value):
        return ""
    when = "" if at.horizon is None else f" at {outcome.span(at.horizon)}"
    way = "too low" if found.lower > 1 else "too high" if found.upper < 1 else "about right"
    if way == "about right" and not 0.75 < found.lower < found.upper < 1.33:
        way = "not clearly wrong"
    figures = f"{percent(at.mean_risk)} predicted, {percent(at.observed.value)} observed"
    return f"Its risks{when} are {way} on average ({figures}; {stated('O/E', found)})."


def usefulness(at: AtHorizon, outcome: Outcome) -> str:
    """The longest run of thresholds at which the model beats treating all and treating none."""
    if at.decision is None:
        return ""
    curve = at.decision
    benefit = curve.benefit.value if curve.corrected is None else curve.corrected
    better = benefit > np.maximum(curve.treat_all, 0) + 0.005 * at.observed.value
    edges = np.flatnonzero(np.diff(better, prepend=False, append=False)).reshape(-1, 2)
    acting = (
        "Acting on it"
        if at.horizon is None
        else f"Acting on its risk at {outcome.span(at.horizon)}"
    )
    if not len(edges):
        return f"{acting} does not beat treating all or none at any threshold."
    start, stop = edges[np.diff(edges).argmax()]
    ends = dict.fromkeys(f"{number(100 * curve.thresholds[place])}%" for place in (start, stop - 1))
    return f"{acting} beats treating all or none at thresholds of {listing(ends, last='to')}."


def on_own_patients(judged: Assessment, outcome: Outcome) -> list[str]:
    if judged.name != "corrected":
        return [f"On its own patients, which flatters it, {ranking(judged, outcome)}."]
    ranked = f"Corrected for optimism, {ranking(judged, outcome)}. {spread_of_risks(judged, True)}"
    return [ranked, usefulness(judged.horizons[-1], outcome)]


def on_other_patients(opening: str, judged: Assessment, outcome: Outcome) -> str:
    level = level_of_risks(judged.horizons[-1], outcome)
    sentences = [f"{opening}, {ranking(judged, outcome)}.", level, spread_of_risks(judged, False)]
    return " ".join(filter(None, sentences))
