"""What a reader of pooled results should be told."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from nomokit.meta.entries import Entry, LeftOut
from nomokit.meta.study import Study
from nomokit.meta.synthesis import Synthesis
from nomokit.metrics.grades import MODERATE_FROM
from nomokit.problems import Problem, flag, note
from nomokit.studies.pool_verdict import SmallStudies, Verdict
from nomokit.wording import listing, number, quoted

WIDE_I2, FEW_STUDIES = 75, 5


def left_out_findings(left_out: Sequence[LeftOut]) -> list[Problem]:
    """One finding for each reason."""
    reasons = defaultdict(list)
    for each in left_out:
        reasons[each.reason, each.serious].append(each.study)
    return [
        (flag if serious else note)(
            f"Left out because {reason}: {_names(studies)}.", code="study-left-out"
        )
        for (reason, serious), studies in reasons.items()
    ]


def poor_findings(syntheses: Sequence[Synthesis], verdict: Verdict) -> list[Problem]:
    """Discrimination that is poor overall, or low in one cohort though an average may hide it."""
    ranking = [x.study for s in syntheses if s.measure.is_discrimination for x in s.entries]
    below_chance = [each for each in ranking if each.reported.value < 0.5]
    low = [
        x for x in ranking if x.reported.value >= 0.5 and round(x.reported.value, 2) < MODERATE_FROM
    ]
    concerns = (
        (
            "below-chance",
            _names(below_chance),
            "Discrimination is below 0.5, worse than chance, in {}. It is pooled as given. Check "
            "that higher scores meant higher risk in these studies.",
        ),
        (
            "poor-pooled-discrimination",
            listing((each.topic.title for each in verdict.poor), 5),
            f"Discrimination is poor (below {MODERATE_FROM:.2f}, or not shown to beat chance) "
            "on {}.",
        ),
        ("poor-in-a-cohort", _names(low), f"Discrimination is below {MODERATE_FROM:.2f} in {{}}."),
    )
    return [flag(message.format(names), code=code) for code, names, message in concerns if names]


def pooling_findings(
    syntheses: Sequence[Synthesis], verdict: Verdict, event_rate: float | None
) -> list[Problem]:
    entries = [entry for each in syntheses for entry in each.entries]
    return [
        *_development(entries),
        *_assumptions(entries, event_rate),
        *_topic_findings(syntheses, verdict),
        *_reviewers_notes(entries),
    ]


def _development(entries: Sequence[Entry]) -> list[Problem]:
    own = [entry.study for entry in entries if entry.study.development]
    message = (
        f"A model was developed on the patients of {_names(own)}, so its results there are "
        "optimistic. Delete those rows to pool external validations alone."
    )
    return [flag(message, code="development-cohort-pooled")] if own else []


def _assumptions(entries: Sequence[Entry], event_rate: float | None) -> list[Problem]:
    assumed = [entry.study for entry in entries if entry.source == "assumed event rate"]
    if event_rate is None:
        return []
    return [
        flag(
            f"An event rate of {number(100 * event_rate)}% was assumed for {_names(assumed)}. "
            "Their weights rest on it; try other rates.",
            code="event-rate-assumed",
            option="event_rate",
        )
    ]


def _topic_findings(syntheses: Sequence[Synthesis], verdict: Verdict) -> list[Problem]:
    fits = [(each, each.pooled.fit) for each in syntheses if each.pooled]
    concerns = (
        (
            flag,
            "studies-disagree",
            [each for each, fit in fits if fit.i2 >= WIDE_I2],
            f"The studies disagree widely (I² of {WIDE_I2}% or more) on {{}}. The pooled value is "
            "an average, and a new hospital may see something quite different.",
        ),
        (
            flag,
            "fixed-effect-rejected",
            [each for each in syntheses if each.overconfident],
            "A fixed effect assumes that the studies agree, but Cochran's Q rejects that for {}. "
            "The interval is too narrow; use random effects.",
        ),
        (
            flag,
            "small-study-effect",
            [each for each, sign in verdict.small_studies if sign is SmallStudies.DIFFER],
            "Small studies differ from large ones on {}. Publication bias is one possible cause.",
        ),
        (
            note,
            "one-study",
            [each for each in syntheses if not each.pooled],
            "Only one study gives {}, so it is shown but not pooled.",
        ),
        (
            note,
            "two-studies",
            [each for each, fit in fits if fit.studies == 2],
            "Only two studies give {}. That is too few for a prediction interval.",
        ),
        (
            note,
            "few-studies",
            [each for each, fit in fits if fit.studies < FEW_STUDIES],
            "With fewer than five studies the spread between them is poorly known, as for {}.",
        ),
    )
    return [
        kind(message.format(listing((each.topic.title for each in topics), 5)), code=code)
        for kind, code, topics, message in concerns
        if topics
    ]


def _reviewers_notes(entries: Sequence[Entry]) -> list[Problem]:
    noted = defaultdict(list)
    for entry in entries:
        if entry.study.note:
            noted[entry.study.note.rstrip(".")].append(entry.study)
    return [
        note(f"{text}: {_names(studies)}.", code="study-noted") for text, studies in noted.items()
    ]


def _names(studies: Iterable[Study]) -> str:
    return quoted(dict.fromkeys(study.name for study in studies))
