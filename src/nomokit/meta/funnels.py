"""Small-study effects over all the models of one outcome.

Egger's test of all their results together would mistake a better model in larger studies for
bias, and would count a cohort once for each model that it tested.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nomokit.arrays import Floats
from nomokit.meta.asymmetry import Asymmetry
from nomokit.meta.pooling import DERSIMONIAN_LAIRD, pool_effects, two_sided_p, values_and_variances
from nomokit.meta.study import Topic
from nomokit.meta.synthesis import Synthesis, by_setting


@dataclass(frozen=True)
class Funnel:
    """The pooled models of one outcome. A positive `trend` is higher results in smaller cohorts.

    The trend is on 1 / √n if `by_size`, and on the standard error where a study gives no n.
    """

    topic: Topic
    models: tuple[Synthesis, ...]
    cohorts: int
    by_size: bool
    trend: Asymmetry


def funnels(syntheses: Sequence[Synthesis]) -> list[Funnel]:
    settings = by_setting(each for each in syntheses if each.pooled)
    return [_funnel(topic, models) for topic, models in settings.items()]


def _funnel(topic: Topic, models: Sequence[Synthesis]) -> Funnel:
    # The error of a logit AUC grows with the AUC itself, which tilts a funnel with no bias in it.
    by_size = not any(math.isnan(each.totals.patients) for each in models)
    results = defaultdict(list)
    for model in models:
        for entry, point in zip(model.entries, _centred(model, by_size), strict=True):
            results[entry.study.name].append(point)
    cohorts = np.array([np.mean(points, axis=0) for points in results.values()])
    trend = _trend(cohorts, df=len(cohorts) - len(models) - 1)
    return Funnel(topic, tuple(models), len(cohorts), by_size, trend)


def _centred(model: Synthesis, by_size: bool) -> Floats:
    """A row a study: its smallness and its result, each less the model's mean, and its variance."""
    effects = [entry.effect for entry in model.entries]
    values, within = values_and_variances(effects)
    variances = within + pool_effects(effects, DERSIMONIAN_LAIRD).tau2
    patients = np.array([entry.study.patients for entry in model.entries])
    points = np.column_stack([patients**-0.5 if by_size else within**0.5, values])
    return np.column_stack([points - np.average(points, 0, 1 / variances), variances])


def _trend(cohorts: Floats, df: int) -> Asymmetry:
    """The weighted slope of result on smallness, with its t test."""
    smallness, results = cohorts[:, :2].T / np.sqrt(cohorts[:, 2])
    spread = float(smallness @ smallness)
    if df < 1 or spread < 1e-18:
        return Asymmetry()
    slope = float(smallness @ results) / spread
    scatter = float(np.sum((results - slope * smallness) ** 2)) / df
    if scatter < 1e-18:
        return Asymmetry()
    return Asymmetry(slope, two_sided_p(slope / math.sqrt(scatter / spread), df))
