"""The result of a sample-size calculation."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Criterion:
    """One aim of the study, and the fewest patients that meet it."""

    name: str
    aim: str
    patients: int


def criterion(name: str, aim: str, patients: float) -> Criterion:
    """A criterion with its patients rounded up."""
    return Criterion(name, aim, _rounded_up(patients))


@dataclass(frozen=True)
class SizePlan:
    """Every criterion must be met, so the largest sets the size."""

    title: str
    criteria: tuple[Criterion, ...]
    event_share: float
    assumptions: tuple[str, ...]

    @property
    def patients(self) -> int:
        return max(each.patients for each in self.criteria)

    @property
    def events(self) -> int:
        """The events to be expected among that many patients."""
        return _rounded_up(self.patients * self.event_share)


def _rounded_up(amount: float) -> int:
    # Rounding error must not turn exactly 100 into 101.
    return math.ceil(round(amount, 9))
