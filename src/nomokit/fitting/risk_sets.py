"""The partial likelihood of Cox and of Fine and Gray, with Efron's ties, in linear time.

Patients are in order of time, with events first among ties. Integer weights equal repeated rows:
the number of tied events is the sum of their weights.
"""

from typing import NamedTuple

import numpy as np

from nomokit.arrays import Floats, Ints
from nomokit.fitting.arithmetic import exp, gram
from nomokit.fitting.compiled import kernel, vector_kernel


class RiskSets(NamedTuple):
    """For each event time, its events are rows first:last and its risk set is rows first:.

    Under Fine and Gray, a patient with a competing event stays on in later risk sets with the
    weight Σ `competing_weights[k, patient] * uncensored[k, event time]`. There is one row k where
    all patients share their chance of being censored, a few where they do not, and none under Cox.
    """

    first: Ints
    last: Ints
    competing_weights: Floats
    uncensored: Floats


HAZARD, TIED, SQUARE, TIED_SQUARE, TWICE_TIED_SQUARE, EVENTS = range(6)
"""Rows of the steps: sums over one time's events of 1/D, f/D, 1/D², f/D², f²/D² and 1, where D
is the risk set's total and f the share of the tied events that Efron's method has removed."""


@vector_kernel
def relative_risks(eta: Floats, weights: Floats) -> Floats:
    """weight × exp(eta), with eta held where the squares of sums stay finite."""
    risks = np.empty(len(eta))
    for i in range(len(eta)):
        risks[i] = weights[i] * exp(min(max(eta[i], -300.0), 300.0))
    return risks


@kernel
def totals(values: Floats, risks: Floats, sets: RiskSets) -> tuple[Floats, Floats]:
    """The sum of values × risks over each risk set, and over each time's events."""
    rows = len(risks)
    running = np.empty(rows + 1)
    running[rows] = total = 0.0
    for i in range(rows):
        back = np.uint64(rows - 1 - i)
        total += values[back] * risks[back]
        running[back] = total
    at_risk, failing = np.empty(len(sets.first)), np.empty(len(sets.first))
    for g in range(len(at_risk)):
        at_risk[g] = running[sets.first[g]]
        failing[g] = at_risk[g] - running[sets.last[g]]
    for k in range(len(sets.competing_weights)):
        running[0] = 0.0
        for i in range(rows):
            running[i + 1] = running[i] + values[i] * risks[i] * sets.competing_weights[k, i]
        for g in range(len(at_risk)):
            at_risk[g] += sets.uncensored[k, g] * running[sets.first[g]]
    return at_risk, failing


@kernel
def hazard_steps(eta: Floats, weights: Floats, sets: RiskSets) -> tuple[float, Floats, Floats]:
    """The log partial likelihood, the relative risks, and the steps at each event time."""
    risks = relative_risks(eta, weights)
    at_risk, failing = totals(np.ones(len(eta)), risks, sets)
    steps, loglik = np.zeros((6, len(at_risk))), 0.0
    for g in range(len(at_risk)):
        events = 0.0
        for i in range(sets.first[g], sets.last[g]):
            events += weights[i]
            loglik += weights[i] * min(max(eta[i], -300.0), 300.0)
        if events == 0:
            continue
        steps[EVENTS, g] = events
        parts = max(1, int(events + 0.5))
        share = events / parts
        for part in range(parts):
            removed = part / parts
            inverse = 1 / (at_risk[g] - removed * failing[g])
            loglik += share * np.log(inverse)
            steps[HAZARD, g] += share * inverse
            steps[TIED, g] += share * inverse * removed
            steps[SQUARE, g] += share * inverse * inverse
            steps[TIED_SQUARE, g] += share * inverse * inverse * removed
            steps[TWICE_TIED_SQUARE, g] += share * inverse * inverse * removed * removed
    return loglik, risks, steps


@kernel
def expected_events(risks: Floats, steps: Floats, sets: RiskSets) -> Floats:
    """Each patient's relative risk times the baseline hazard that they were exposed to."""
    exposure, expected = np.zeros(len(risks) + 1), np.empty(len(risks))
    for g in range(len(sets.first)):
        exposure[sets.first[g]] += steps[HAZARD, g] - steps[TIED, g]
        exposure[sets.last[g]] += steps[TIED, g]
    total = 0.0
    for i in range(len(risks)):
        total += exposure[i]
        expected[i] = total * risks[i]
    for k in range(len(sets.competing_weights)):
        g, total = len(sets.first) - 1, 0.0
        for i in range(len(risks) - 1, -1, -1):
            while g >= 0 and sets.first[g] > i:
                total += sets.uncensored[k, g] * steps[HAZARD, g]
                g -= 1
            expected[i] += total * risks[i] * sets.competing_weights[k, i]
    return expected


@kernel
def between_sets(x: Floats, risks: Floats, steps: Floats, sets: RiskSets) -> Floats:
    """The sum over events of mean × mean', where the mean is that of x in the risk set.

    The information is gram(x, expected_events) less this. Efron's sum over a time's events
    reduces to two outer products, by completing the square.
    """
    times = len(sets.first)
    vectors, scales = np.empty((len(x), 2 * times)), np.empty(2 * times)
    lean = np.zeros(times)
    for g in range(times):
        if steps[SQUARE, g] != 0:
            lean[g] = steps[TIED_SQUARE, g] / steps[SQUARE, g]
        scales[g] = steps[SQUARE, g]
        scales[times + g] = steps[TWICE_TIED_SQUARE, g] - lean[g] * steps[TIED_SQUARE, g]
    for j in range(len(x)):
        at_risk, failing = totals(x[j], risks, sets)
        for g in range(times):
            vectors[j, g] = at_risk[g] - lean[g] * failing[g]
            vectors[j, times + g] = failing[g]
    return gram(vectors, scales)
