"""Which patients are held out for testing."""

from dataclasses import replace

import numpy as np

from nomokit.cohort.cohort import Cohort
from nomokit.evaluation.patients import Stream, generator


def split(cohort: Cohort, share: float | None, seed: int) -> tuple[Cohort, Cohort | None]:
    """Training and held-out patients, with each outcome divided in the same proportion."""
    if not share:
        return cohort, None
    rng, held = generator(seed, Stream.SPLIT), np.zeros(len(cohort), np.bool_)
    for status in np.unique(cohort.status):
        rows = np.flatnonzero(cohort.status == status)
        held[rng.choice(rows, round(share * len(rows)), replace=False)] = True
    return cohort.take(~held), replace(cohort.take(held), name="holdout")
