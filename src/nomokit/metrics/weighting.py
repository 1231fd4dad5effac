"""Who had the event by a horizon and who did not, weighted to stand in for the censored."""

from dataclasses import dataclass

import numpy as np

from nomokit.arrays import COMPETING, EVENT, Floats
from nomokit.fitting.compiled import NO, ONE, kernel
from nomokit.fitting.samples import Sample
from nomokit.metrics.incidence import incidence
from nomokit.metrics.observed import Observed, inverse_chance, observed


@kernel
def cases_and_controls(seen: Observed, horizon: float) -> tuple[Floats, Floats]:
    """Each patient's weight as a case, and as a control, by inverse probability of censoring.

    A competing event makes a control. So does censoring at the horizon itself, since that patient
    is known to have come through it; this is why a horizon at the end of follow-up works.
    """
    cases, controls = np.zeros(len(seen.time)), np.zeros(len(seen.time))
    at = 0
    for i in range(len(cases)):
        at = i if seen.time[at] < horizon else at
        weight = seen.weights[i] * inverse_chance(seen, i, at)
        case = seen.status[i] == EVENT and seen.time[i] <= horizon
        known = seen.status[i] == COMPETING or seen.time[i] >= horizon
        cases[i], controls[i] = weight * case, weight * (known and not case)
    if len(seen.loss_rates):
        # Kaplan-Meier weights add up to the observed risk by themselves; modelled ones do not.
        found = incidence(seen, np.zeros(len(cases), np.int64), ONE, NO, np.full(1, horizon), NO)
        _scale(cases, found.size[0] * found.risk[0, 0])
        _scale(controls, found.size[0] * (1 - found.risk[0, 0]))
    return cases, controls


@kernel
def _scale(weights: Floats, total: float) -> None:
    own = 1e-300
    for weight in weights:
        own += weight
    for i in range(len(weights)):
        weights[i] = weights[i] / own * total


@dataclass(frozen=True, eq=False)
class Influence:
    """An estimate and each patient's part in its error, which makes paired tests possible."""

    value: float
    parts: Floats

    @property
    def se(self) -> float:
        return float(np.sqrt(self.parts @ self.parts))

    def __sub__(self, other: "Influence") -> "Influence":
        return Influence(self.value - other.value, self.parts - other.parts)


class Horizon:
    """A sample of unweighted patients as seen at one horizon."""

    def __init__(self, sample: Sample, time: float) -> None:
        self.sample, self.time = sample, float(time)
        self.cases, self.controls = cases_and_controls(observed(sample), self.time)

    def influence(self, value: float, parts: Floats) -> Influence:
        """Add to the parts of a weighted sum those that come from estimating its weights."""
        if self.sample.timed:
            censoring = self.sample.censoring
            starts = censoring.starts
            later = np.append(np.cumsum((parts * censoring.rates)[::-1])[::-1][starts[1:]], 0.0)
            parts = parts + censoring.integrate(later * (self.sample.time[starts] < self.time))
        rows = len(parts)
        return Influence(value, (parts - parts.mean()) * np.sqrt(rows / max(rows - 1, 1)))

    def mean(self, if_case: Floats | float, if_control: Floats | float) -> Influence:
        """The mean, had nobody been censored, of a quantity that depends on the outcome."""
        parts = (self.cases * if_case + self.controls * if_control) / len(self.cases)
        return self.influence(float(parts.sum()), parts)
