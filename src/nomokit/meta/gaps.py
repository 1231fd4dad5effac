"""Every comparison between models that were pooled for the same outcome."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from nomokit.meta.differences import Difference, difference
from nomokit.meta.study import Topic
from nomokit.meta.synthesis import Synthesis, by_setting


@dataclass(frozen=True)
class ModelGap:
    """Two models' pooled discrimination for one outcome, the higher first.

    `adjusted_p` allows for all the comparisons of the pooling. `shared` counts the cohorts that
    tested both models, and `reversed_in` those of them in which the second did better.
    """

    first: Topic
    second: Topic
    difference: Difference
    adjusted_p: float
    shared: int
    reversed_in: int


def model_gaps(syntheses: Sequence[Synthesis]) -> list[ModelGap]:
    ranked = [each for each in syntheses if each.measure.is_discrimination]
    pairs = [
        (first, second, difference(first.pooled, second.pooled))
        for rivals in by_setting(ranked).values()
        for first, second in combinations(best_first(rivals), 2)
        if first.pooled and second.pooled
    ]
    adjusted = holm([gap.p for *_, gap in pairs])
    return [
        ModelGap(first.topic, second.topic, gap, p, *_head_to_head(first, second))
        for (first, second, gap), p in zip(pairs, adjusted, strict=True)
    ]


def best_first(rivals: Sequence[Synthesis]) -> list[Synthesis]:
    return sorted(rivals, key=lambda each: -each.estimate.value)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's (1979) adjusted p-values, which hold however the tests are correlated."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    stepped = np.sort(p_values) * np.arange(len(p_values), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(stepped), 1)
    return [float(each) for each in adjusted]


def _head_to_head(first: Synthesis, second: Synthesis) -> tuple[int, int]:
    ahead, behind = (
        {entry.study.name: entry.study.reported.value for entry in each.entries}
        for each in (first, second)
    )
    shared = ahead.keys() & behind.keys()
    return len(shared), sum(behind[name] > ahead[name] for name in shared)
