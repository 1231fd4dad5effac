"""Who had the event by a horizon and who did not, weighted to stand in for the censored."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nomokit.arrays import COMPETING, EVENT, Floats, Statuses
from nomokit.fitting.censoring import CensoringMartingale
from nomokit.fitting.compiled import kernel
from nomokit.fitting.samples import Sample


class Observed(NamedTuple):
    """A sample's outcomes in the form that compiled loops take."""

    status: Statuses
    time: Floats
    weights: Floats
    uncensored: Floats


def observed(sample: Sample) -> Observed:
    return Observed(sample.status, sample.time, sample.weights, sample.uncensored)


@kernel
def cases_and_controls(seen: Observed, horizon: float) -> tuple[Floats, Floats]:
    """Each patient's weight as a case, and as a control, by inverse probability of censoring.

    A competing event makes a control. So does censoring at the horizon itself, since that patient
    is known to have come through it; this is why a horizon at the end of follow-up works.
    """
    cases, controls = np.zeros(len(seen.time)), np.zeros(len(seen.time))
    inverse = 1.0
    for i in range(len(cases)):
        if i == 0 or seen.time[i - 1] < horizon:
            inverse = 1 / seen.uncensored[i]
        case = seen.status[i] == EVENT and seen.time[i] <= horizon
        known = seen.status[i] == COMPETING or seen.time[i] >= horizon
        cases[i] = seen.weights[i] * inverse * case
        controls[i] = seen.weights[i] * inverse * (known and not case)
    return cases, controls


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

    @cached_property
    def _censoring(self) -> CensoringMartingale:
        return CensoringMartingale(self.sample.time, self.sample.status, self.sample.weights)

    def influence(self, value: float, parts: Floats) -> Influence:
        """Add to the parts of a weighted sum those that come from estimating its weights."""
        if self.sample.timed:
            starts = self._censoring.starts
            later = np.append(np.cumsum(parts[::-1])[::-1][starts[1:]], 0.0)
            parts = parts + self._censoring.integrate(
                later * (self.sample.time[starts] < self.time)
            )
        rows = len(parts)
        return Influence(value, (parts - parts.mean()) * np.sqrt(rows / max(rows - 1, 1)))

    def mean(self, if_case: Floats | float, if_control: Floats | float) -> Influence:
        """The mean, had nobody been censored, of a quantity that depends on the outcome."""
        parts = (self.cases * if_case + self.controls * if_control) / len(self.cases)
        return self.influence(float(parts.sum()), parts)
