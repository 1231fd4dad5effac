"""Everything that is worked out from the studies of one topic."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nomokit.meta.asymmetry import Asymmetry, begg, egger
from nomokit.meta.entries import Entry
from nomokit.meta.performance import Measure, Pooled, pool_measure
from nomokit.meta.pooling import Estimator
from nomokit.meta.study import Study, Topic


@dataclass(frozen=True)
class Totals:
    """Each over the studies that report it, and NaN if none does.

    `event_free` is the share of their patients with no event. `follow_up` is the median of their
    follow-up times, weighted by patients.
    """

    patients: float
    events: float
    event_free: float
    follow_up: float


@dataclass(frozen=True)
class Synthesis:
    """`pooled` is None for one study. From three, `without` holds the result without each."""

    topic: Topic
    measure: Measure
    entries: tuple[Entry, ...]
    pooled: Pooled | None
    without: tuple[Pooled, ...]
    begg: Asymmetry
    egger: Asymmetry
    totals: Totals


def synthesise(entries: Sequence[Entry], measure: Measure, estimator: Estimator) -> Synthesis:
    effects = [entry.effect for entry in entries]
    others = (effects[:at] + effects[at + 1 :] for at in range(len(effects)))
    return Synthesis(
        topic=entries[0].study.topic,
        measure=measure,
        entries=tuple(entries),
        pooled=pool_measure(measure, effects, estimator),
        without=tuple(filter(None, (pool_measure(measure, each, estimator) for each in others))),
        begg=begg(effects),
        egger=egger(effects),
        totals=totals([entry.study for entry in entries]),
    )


def totals(studies: Sequence[Study]) -> Totals:
    sized = [study for study in studies if not math.isnan(study.patients)]
    counted = [study for study in sized if not math.isnan(study.events)]
    events = sum(study.events for study in counted) if counted else math.nan
    return Totals(
        patients=sum(study.patients for study in sized) if sized else math.nan,
        events=events,
        event_free=1 - events / max(sum(study.patients for study in counted), 1),
        follow_up=_median_follow_up([study for study in sized if not math.isnan(study.follow_up)]),
    )


def _median_follow_up(studies: Sequence[Study]) -> float:
    """As if each patient had the study's value: midway between two that split them evenly."""
    if not studies:
        return math.nan
    times, patients = np.transpose(sorted((each.follow_up, each.patients) for each in studies))
    reached, half = np.cumsum(patients), patients.sum() / 2
    return float(times[reached >= half][0] + times[reached > half][0]) / 2
