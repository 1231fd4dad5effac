"""The rules by which a verdict calls a figure good, moderate or poor."""

import math
from enum import IntEnum

from nomokit.metrics.estimate import Estimate

CHANCE, MODERATE_FROM, GOOD_FROM = 0.5, 0.60, 0.75
DISCRIMINATION_RULE = (
    f"Discrimination is poor below {MODERATE_FROM:.2f} or if its interval reaches 0.5, and good "
    f"from {GOOD_FROM:.2f}, unless its interval reaches below {MODERATE_FROM:.2f}, when it is "
    "uncertain. Otherwise it is moderate."
)


class Grade(IntEnum):
    """A judgement in one word. The worse is the greater, so `max` finds the worst."""

    GOOD = 0
    UNCERTAIN = 1
    MODERATE = 2
    POOR = 3

    @property
    def word(self) -> str:
        return self.name.lower()


def discrimination_grade(found: Estimate) -> Grade:
    """An AUC or C is poor below 0.60 or if its interval reaches 0.5, and good from 0.75.

    A good figure whose interval reaches a poor one is uncertain. It is judged at two decimals, so
    that the word agrees with the figure printed beside it.
    """
    if math.isnan(found.value):
        return Grade.UNCERTAIN
    value, lower = round(float(found.value), 2), round(float(found.lower), 2)
    if value < MODERATE_FROM or lower <= CHANCE:
        return Grade.POOR
    if value < GOOD_FROM:
        return Grade.MODERATE
    return Grade.UNCERTAIN if lower < MODERATE_FROM else Grade.GOOD
