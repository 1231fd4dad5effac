"""Which counts are too small to publish, and which others would give them back."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nomokit.arrays import Bools

HIDDEN: Any = np.nan
"""A masked count. All that is worked out from it is unknown too, and is printed as such."""


@dataclass(frozen=True)
class Mask:
    """Counts from 1 to below `limit` are small. An estimated count goes by its nearest whole."""

    limit: int

    def small(self, counts: ArrayLike) -> Bools:
        sizes = np.asarray(counts, np.float64)
        return (sizes >= 0.5) & (sizes < self.limit - 0.5)

    def any_small(self, *counts: float) -> bool:
        return bool(self.small(counts).any())

    def splits_small(self, patients: ArrayLike, events: ArrayLike) -> Bools:
        """Where those with the event are few, or those without it."""
        return self.small(events) | self.small(np.subtract(patients, events)) | self.small(patients)

    def covering(self, counts: ArrayLike, hidden: Bools | None = None) -> Bools:
        """The parts of a known total to hide: the small ones and any that are `hidden` already.

        The next smallest join them until they are at least two, and their sum is not small.
        """
        sizes = np.asarray(counts, np.float64)
        chosen = self.small(sizes) if hidden is None else self.small(sizes) | hidden
        for place in np.argsort(sizes, kind="stable") if chosen.any() else ():
            if chosen.sum() > 1 and not self.any_small(sizes[chosen].sum()):
                break
            chosen[place] |= sizes[place] >= 0.5
        return chosen
