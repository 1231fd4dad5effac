"""The patients behind each result, each outcome and each model, with every cohort counted once."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from nomokit.meta.overlap import distinct_cohorts
from nomokit.meta.study import Study, Topic
from nomokit.meta.synthesis import Synthesis, by_setting
from nomokit.meta.totals import Totals, nested_totals


@dataclass(frozen=True)
class Coverage:
    """The `nested_totals` of a model in a setting. None stands for all models, or all settings."""

    setting: Topic | None
    model: str | None
    totals: tuple[Totals, ...]


def coverage(syntheses: Sequence[Synthesis]) -> list[Coverage]:
    """Each setting's models and their union; then, if outcomes differ, each model's cohorts."""
    found, settings = [], by_setting(syntheses)
    for setting, models in settings.items():
        found += [Coverage(setting, x.topic.model, nested_totals(_studies([x]))) for x in models]
        if len(models) > 1:
            found.append(Coverage(setting, None, nested_totals(distinct_cohorts(_studies(models)))))
    by_model = defaultdict(list)
    for each in syntheses if len({setting.outcome for setting in settings}) > 1 else ():
        by_model[each.topic.model].append(each)
    return found + [Coverage(None, model, cohort_totals(own)) for model, own in by_model.items()]


def cohort_totals(syntheses: Sequence[Synthesis]) -> tuple[Totals, ...]:
    """Without events, since those of different outcomes cannot be added."""
    cohorts = distinct_cohorts(_studies(syntheses))
    return nested_totals([replace(each, events=math.nan) for each in cohorts])


def _studies(syntheses: Sequence[Synthesis]) -> list[Study]:
    return [entry.study for each in syntheses for entry in each.entries]
