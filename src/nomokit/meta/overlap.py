"""Signs that the same patients are counted more than once."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from nomokit.meta.performance import MEASURES
from nomokit.meta.study import Study
from nomokit.problems import Problem, flag
from nomokit.wording import count, listing, number, quoted


@dataclass(frozen=True)
class Duplicate:
    """Studies that may be the same patients. One name alone is a study that was entered twice."""

    names: tuple[str, ...]
    finding: Problem


def duplicates(studies: Sequence[Study]) -> list[Duplicate]:
    """A study entered twice, and differently named ones whose numbers are the same."""
    twice = _alike(studies, lambda study: (study.name, study.topic))
    messages: dict[str, frozenset[str]] = {_twice(x): frozenset([x[0].name]) for x in twice}
    sized = [study for study in studies if not math.isnan(study.patients)]
    counted = [study for study in sized if not math.isnan(study.events)]
    twins: dict[frozenset[str], str] = {}
    for group in _alike(sized, lambda s: (s.patients, s.topic.metric, s.reported.value)):
        result = f"{MEASURES[group[0].topic.metric].label} {number(group[0].reported.value, 4)}"
        twins.setdefault(frozenset(each.name for each in group), _same(group, result))
    for group in _alike(counted, lambda study: (study.patients, study.events)):
        events = count(group[0].events, "event")
        twins.setdefault(frozenset(each.name for each in group), _same(group, events))
    messages |= {message: names for names, message in twins.items() if len(names) > 1}
    return [
        Duplicate(tuple(sorted(names)), flag(message, code="studies-may-overlap"))
        for message, names in messages.items()
    ]


def distinct_cohorts(studies: Sequence[Study]) -> list[Study]:
    """One study of each name, the largest, however many models and outcomes it reports."""
    by_size = sorted(studies, key=lambda study: 0 if math.isnan(study.patients) else study.patients)
    return list({study.name: study for study in by_size}.values())


def _alike(studies: Sequence[Study], key: Callable[[Study], Hashable]) -> list[list[Study]]:
    groups = defaultdict(list)
    for study in studies:
        groups[key(study)].append(study)
    return [group for group in groups.values() if len(group) > 1]


def _twice(group: Sequence[Study]) -> str:
    return (
        f"Study {group[0].name!r} is counted more than once for one result "
        f"({listing(dict.fromkeys(each.place for each in group))}). If these are the same "
        "patients, keep one; if not, give them different names."
    )


def _same(group: Sequence[Study], shared: str) -> str:
    return (
        f"{quoted(dict.fromkeys(each.name for each in group))} look like duplicates: each has "
        f"{count(group[0].patients, 'patient')} and {shared}. Check that they are different "
        "cohorts, and that neither was copied from the other."
    )
