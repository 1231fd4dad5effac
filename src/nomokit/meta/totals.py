"""How many patients and events lie behind a result."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nomokit.meta.study import Study


@dataclass(frozen=True)
class Totals:
    """Sums over one set of studies. Each is NaN unless all of them give it, so that they agree.

    `event_free` is the share of their patients with no event. `follow_up` is the median of their
    follow-up times, weighted by patients.
    """

    studies: int
    patients: float
    events: float
    event_free: float
    follow_up: float
    shortest_follow_up: float
    longest_follow_up: float


def totals(studies: Sequence[Study]) -> Totals:
    patients, events = sum(each.patients for each in studies), sum(each.events for each in studies)
    times = np.array([each.follow_up for each in studies])
    return Totals(
        studies=len(studies),
        patients=patients,
        events=events,
        event_free=1 - events / patients,
        follow_up=math.nan if math.isnan(patients + times.sum()) else _median_follow_up(studies),
        shortest_follow_up=float(times.min()),
        longest_follow_up=float(times.max()),
    )


def nested_totals(studies: Sequence[Study]) -> tuple[Totals, ...]:
    """The totals of all the studies, then of each smaller set that gives what others lack."""
    sized = tuple(each for each in studies if not math.isnan(each.patients))
    counted = tuple(each for each in sized if not math.isnan(each.events))
    followed = tuple(each for each in sized if not math.isnan(each.follow_up))
    sets = {tuple(map(id, each)): each for each in (studies, sized, followed, counted) if each}
    return tuple(map(totals, sets.values()))


def _median_follow_up(studies: Sequence[Study]) -> float:
    """As if each patient had the study's value: midway between two that split them evenly."""
    times, patients = np.transpose(sorted((each.follow_up, each.patients) for each in studies))
    reached, half = np.cumsum(patients), patients.sum() / 2
    return float(times[reached >= half][0] + times[reached > half][0]) / 2
