"""Room for labels along a line. Lengths are in printer's points, from the line's left end."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from nomokit.arrays import Floats

GAP = 4.0
"""The least space between two labels."""


@dataclass(frozen=True)
class Room:
    """A full axis is `length` long; its labels may reach from `left` to `right`."""

    length: float
    left: float
    right: float
    measure: Callable[[str], float]

    def widths(self, labels: Sequence[str]) -> Floats:
        return np.array([self.measure(label) for label in labels])

    def holds(self, widths: Floats, gap: float = GAP) -> bool:
        """Whether labels of these widths fit in one row."""
        return bool(widths.sum() + gap * (len(widths) - 1) <= self.right - self.left)

    def spread(self, places: Floats, widths: Floats, gap: float = GAP) -> Floats:
        """Centres for labels, as near their places as they can be without touching.

        With the widths taken out, this is isotonic regression: pool neighbours that collide.
        """
        order = np.argsort(places, kind="stable")
        padded = widths[order] + gap
        ahead = np.cumsum(padded) - padded / 2
        pools: list[tuple[float, int]] = []
        for wanted in (places[order] - ahead).tolist():
            mean, size = wanted, 1
            while pools and pools[-1][0] > mean:
                other, others = pools.pop()
                mean, size = (mean * size + other * others) / (size + others), size + others
            pools.append((mean, size))
        starts = np.array([mean for mean, size in pools for _ in range(size)])
        centres = np.empty(len(places))
        last_start = self.right + gap / 2 - padded.sum()
        centres[order] = np.minimum(np.maximum(starts, self.left - gap / 2), last_start) + ahead
        return centres
