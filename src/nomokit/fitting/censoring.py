"""The censoring distribution, for weighting by its inverse. Patients are in order of time."""

import numpy as np

from nomokit.arrays import NO_EVENT, Floats, Statuses
from nomokit.fitting.compiled import kernel


@kernel
def uncensored_before(
    time: Floats, status: Statuses, weights: Floats, events_first: bool
) -> Floats:
    """Kaplan and Meier's chance of being uncensored just before each patient's time.

    With `events_first`, a patient who fails at a time was not at risk of censoring at it.
    """
    chances, chance = np.empty(len(time)), 1.0
    remaining = censored = failed = 0.0
    for weight in weights:
        remaining += weight
    for i in range(len(time)):
        chances[i] = chance
        censored += weights[i] if status[i] == NO_EVENT else 0.0
        failed += 0.0 if status[i] == NO_EVENT else weights[i]
        if i + 1 == len(time) or time[i + 1] != time[i]:
            if censored > 0:
                exposed = remaining - failed if events_first else remaining
                # Never quite zero, so that a patient with no weight still counts for nothing.
                chance *= max(1 - censored / exposed, 1e-100)
            remaining -= censored + failed
            censored = failed = 0.0
    return chances


class CensoringMartingale:
    """Each patient's part in the estimated censoring distribution, for standard errors."""

    def __init__(self, time: Floats, status: Statuses, weights: Floats) -> None:
        changes = np.append(True, time[1:] != time[:-1])
        self.starts = np.flatnonzero(changes)
        """The first row at each distinct time."""
        self._place = np.cumsum(changes) - 1
        self._censored = status == NO_EVENT
        self._at_risk = np.maximum(np.cumsum(weights[::-1])[::-1][self.starts], 1e-300)
        self._hazard = np.add.reduceat(weights * self._censored, self.starts) / self._at_risk

    def integrate(self, stakes: Floats) -> Floats:
        """∫ stakes / (number at risk) dM for each patient, given one stake a distinct time."""
        each = stakes / self._at_risk
        exposed = np.cumsum(each * self._hazard)
        return np.asarray(self._censored * each[self._place] - exposed[self._place])
