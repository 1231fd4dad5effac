"""What a pooling concludes: the worst result, which model leads, and the signs of bias."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from nomokit.meta.asymmetry import ASYMMETRIC_BELOW, WEAK_BELOW
from nomokit.meta.entries import Entry
from nomokit.meta.funnels import Funnel
from nomokit.meta.gaps import ModelGap, best_first
from nomokit.meta.synthesis import Synthesis, by_setting
from nomokit.metrics.grades import Grade, discrimination_grade

REAL_BELOW = 0.05


class Lead(Enum):
    """How far the difference between two models can be believed."""

    REAL = auto()
    CONTRADICTED = auto()
    OVERCONFIDENT = auto()
    UNPROVEN = auto()


class SmallStudies(Enum):
    """What an outcome's funnel shows, from the most worrying to the least."""

    DIFFER = auto()
    MAY_DIFFER = auto()
    TOO_FEW = auto()
    UNTESTABLE = auto()
    NO_SIGN = auto()


@dataclass(frozen=True)
class Rival:
    synthesis: Synthesis
    gap: ModelGap
    lead: Lead


@dataclass(frozen=True)
class Standing:
    """One outcome's pooled models, best first. Those with a single study are `unranked`."""

    leader: Synthesis
    rivals: tuple[Rival, ...]
    unranked: tuple[Synthesis, ...]


@dataclass(frozen=True)
class Verdict:
    """`poor` and `miscalibrated` have the worst first. `weakest` is the worst discrimination.

    `lowest` is the lowest discrimination in any one cohort, and `poor_results` counts the poor
    among all `results` of single cohorts.
    """

    weakest: Synthesis | None
    poor: tuple[Synthesis, ...]
    lowest: tuple[Synthesis, Entry] | None
    poor_results: int
    results: int
    standings: tuple[Standing, ...]
    miscalibrated: tuple[Synthesis, ...]
    other_calibration: tuple[Synthesis, ...]
    small_studies: tuple[tuple[Funnel, SmallStudies], ...]

    @property
    def calibration_is_worst(self) -> bool:
        return bool(self.miscalibrated) and not self.poor


def conclude(
    syntheses: Sequence[Synthesis], gaps: Sequence[ModelGap], funnels: Sequence[Funnel]
) -> Verdict:
    ranking = [each for each in syntheses if each.measure.is_discrimination]
    calibration = [each for each in syntheses if not each.measure.is_discrimination]
    worst_first = sorted(ranking, key=lambda each: (-grade_of(each), each.estimate.value))
    results = [(each, entry) for each in ranking for entry in each.entries]
    grades = [discrimination_grade(each.shown(entry)) for each, entry in results]
    standings = [_standing(rivals, gaps) for rivals in by_setting(ranking).values()]
    return Verdict(
        weakest=next(iter(worst_first), None),
        poor=tuple(each for each in worst_first if grade_of(each) is Grade.POOR),
        lowest=min(results, key=lambda pair: pair[1].study.reported.value, default=None),
        poor_results=grades.count(Grade.POOR),
        results=len(results),
        standings=tuple(filter(None, standings)),
        miscalibrated=tuple(sorted(filter(_misses, calibration), key=_miss, reverse=True)),
        other_calibration=tuple(each for each in calibration if not _misses(each)),
        small_studies=tuple((each, _small_studies(each)) for each in funnels),
    )


def grade_of(synthesis: Synthesis) -> Grade:
    return discrimination_grade(synthesis.estimate)


def _standing(models: Sequence[Synthesis], gaps: Sequence[ModelGap]) -> Standing | None:
    pooled = best_first([each for each in models if each.pooled])
    if not pooled:
        return None
    leader, *others = pooled
    behind = {gap.second: gap for gap in gaps if gap.first == leader.topic}
    rivals = [Rival(x, behind[x.topic], _lead(leader, x, behind[x.topic])) for x in others]
    return Standing(leader, tuple(rivals), tuple(best_first([x for x in models if not x.pooled])))


def _lead(leader: Synthesis, rival: Synthesis, gap: ModelGap) -> Lead:
    # Cohorts that tested both models are free of case mix, so they overrule the pooled figures.
    if 2 * gap.reversed_in > gap.shared:
        return Lead.CONTRADICTED
    if not gap.adjusted_p < REAL_BELOW:
        return Lead.UNPROVEN
    return Lead.OVERCONFIDENT if leader.overconfident or rival.overconfident else Lead.REAL


def _misses(calibration: Synthesis) -> bool:
    found = calibration.estimate
    return not found.lower <= calibration.measure.null <= found.upper


def _miss(calibration: Synthesis) -> float:
    forward = calibration.measure.scale.forward
    return abs(forward(calibration.estimate.value) - forward(calibration.measure.null))


def _small_studies(funnel: Funnel) -> SmallStudies:
    """Any small p in the tables is owned up to, even where its test is not to be relied on."""
    enough = funnel.cohorts >= WEAK_BELOW
    if enough and funnel.trend.p < ASYMMETRIC_BELOW:
        return SmallStudies.DIFFER
    tests = [funnel.trend, *(test for each in funnel.models for test in (each.begg, each.egger))]
    if any(test.p < ASYMMETRIC_BELOW for test in tests):
        return SmallStudies.MAY_DIFFER
    if not enough:
        return SmallStudies.TOO_FEW
    return SmallStudies.UNTESTABLE if math.isnan(funnel.trend.p) else SmallStudies.NO_SIGN
