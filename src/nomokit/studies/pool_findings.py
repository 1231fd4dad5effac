"""What a reader of pooled results should be told."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from nomokit.meta.asymmetry import WEAK_BELOW
from nomokit.meta.entries import Entry, LeftOut
from nomokit.meta.study import Study
from nomokit.meta.synthesis import Synthesis
from nomokit.problems import Problem, flag, note
from nomokit.wording import listing, number, quoted

WIDE_I2, FEW_STUDIES, ASYMMETRIC_BELOW = 75, 5, 0.10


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


def pooling_findings(syntheses: Sequence[Synthesis], event_rate: float | None) -> list[Problem]:
    entries = [entry for each in syntheses for entry in each.entries]
    below_chance = [
        entry.study
        for each in syntheses
        for entry in each.entries
        if each.measure.is_discrimination and entry.study.reported.value < 0.5
    ]
    findings = _assumptions(entries, event_rate)
    if below_chance:
        findings.append(
            flag(
                f"Discrimination is below 0.5, worse than chance, in {_names(below_chance)}. It is "
                "pooled as given. Check that higher scores meant higher risk in these studies.",
                code="below-chance",
            )
        )
    return findings + _topic_findings(syntheses) + _reviewers_notes(entries)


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


def _topic_findings(syntheses: Sequence[Synthesis]) -> list[Problem]:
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
            [each for each, fit in fits if not fit.estimator.between and fit.q_p < 0.05],
            "A fixed effect assumes that the studies agree, but Cochran's Q rejects that for {}. "
            "The interval is too narrow; use random effects.",
        ),
        (
            flag,
            "small-study-effect",
            [s for s, fit in fits if fit.studies >= WEAK_BELOW and s.egger.p < ASYMMETRIC_BELOW],
            "Small studies differ from large ones on {} (Egger's test). Publication bias is one "
            "possible cause.",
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
