"""Pooled results as the report shows them."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby

from nomokit.meta.asymmetry import WEAK_BELOW
from nomokit.meta.performance import MEASURES, Pooled
from nomokit.meta.scales import WALTER
from nomokit.meta.study import Study, Topic
from nomokit.meta.synthesis import Synthesis
from nomokit.output.document.cells import (
    UNKNOWN,
    decimal,
    interval,
    p_value,
    percent,
    whole,
    with_interval,
)
from nomokit.output.document.structure import Table
from nomokit.output.sections.pool.frames import odds_ratio
from nomokit.studies.pool import Pooling
from nomokit.wording import number

Cells = Callable[[Synthesis, Pooled], Sequence[str]]


def heading(topic: Topic) -> str:
    """What models that are shown together have in common, as in "AUC: DFS"."""
    return ": ".join(filter(None, (MEASURES[topic.metric].label, topic.setting)))


def pooled_table(pooling: Pooling) -> Table:
    def cells(synthesis: Synthesis, pooled: Pooled) -> Sequence[str]:
        prediction = interval(pooled.prediction.lower, pooled.prediction.upper)
        i2 = f"{decimal(pooled.fit.i2, 0)}%"
        return whole(pooled.fit.studies), with_interval(pooled.estimate), prediction, i2

    return Table(
        "Pooled performance.",
        ("Model", "Studies", "Pooled (95% CI)", "Prediction interval", "I²"),
        _rows(pooling, cells),
        "The confidence interval is for the average over settings. The prediction interval is for "
        "the true value in a new setting; it needs random effects and three studies.",
    )


def odds_ratio_table(pooling: Pooling) -> Table:
    def cells(_: Synthesis, pooled: Pooled) -> Sequence[str]:
        odds = with_interval(odds_ratio(pooled), 2) if pooled.measure.scale == WALTER else UNKNOWN
        return pooled.fit.estimator.name, odds, with_interval(pooled.estimate)

    header = ("Model", "Pooling", "Odds ratio (95% CI)", "Converted back (95% CI)")
    return Table("Pooled odds ratios.", header, _rows(pooling, cells), text_columns=2)


def patients_table(pooling: Pooling) -> Table:
    def cells(synthesis: Synthesis, _: Pooled) -> Sequence[str]:
        sums = synthesis.totals
        median = UNKNOWN if math.isnan(sums.follow_up) else number(sums.follow_up, 4)
        return whole(sums.patients), whole(sums.events), percent(sums.event_free), median

    return Table(
        "Patients behind each pooled result.",
        ("Model", "Patients", "Events", "Event-free", "Median follow-up"),
        _rows(pooling, cells),
        "Each column covers the studies that report it. Event-free is a crude share, which ignores "
        "censoring. Follow-up is weighted by patients, in the unit that the studies' table uses.",
    )


def tests_table(pooling: Pooling) -> Table:
    def cells(synthesis: Synthesis, pooled: Pooled) -> Sequence[str]:
        fit = pooled.fit
        statistic = f"{'z' if math.isinf(fit.df) else 't'} = {decimal(pooled.statistic, 2)}"
        spread = decimal(fit.q, 1), p_value(fit.q_p), decimal(fit.tau2)
        asymmetry = p_value(synthesis.begg.p), p_value(synthesis.egger.p)
        return statistic, p_value(pooled.p), *spread, *asymmetry

    return Table(
        "Tests of the overall effect, of heterogeneity and of small-study effects.",
        ("Model", "Overall effect", "p", "Q", "p for Q", "τ²", "Begg p", "Egger p"),
        _rows(pooling, cells),
        "The overall effect is tested against chance (0.5) for discrimination, and against perfect "
        "calibration otherwise. τ² is on the pooling scale. Begg's and Egger's tests are weak "
        f"below {WEAK_BELOW} studies: there, a large p does not rule out publication bias.",
    )


def differences_table(pooling: Pooling) -> Table:
    rows: list[Sequence[str]] = []
    for title, contrasts in groupby(pooling.contrasts, lambda each: heading(each.first)):
        rows.append([title])
        for each in contrasts:
            gap = with_interval(each.difference.estimate), p_value(each.difference.p)
            rows.append([each.first.model, each.second.model, *gap, whole(len(each.shared))])
    return Table(
        "Differences between models' pooled discrimination.",
        ("Model", "Compared with", "Difference (95% CI)", "p", "Shared cohorts"),
        rows,
        "Intervals carry both pooled uncertainties, and are not adjusted for multiple comparisons.",
        text_columns=2,
    )


def influence_table(pooling: Pooling) -> Table:
    rows: list[Sequence[str]] = []
    for each in pooling.syntheses:
        rows += [[each.topic.title]] if each.without else []
        for entry, rest in zip(each.entries, each.without, strict=False):
            rows.append([entry.study.name, with_interval(rest.estimate), f"{rest.fit.i2:.0f}%"])
    header = ("Study left out", "Pooled without it (95% CI)", "I²")
    return Table("The pooled result when each study is left out in turn.", header, rows)


def studies_table(pooling: Pooling) -> Table:
    rows: list[Sequence[str]] = []
    for each in pooling.syntheses:
        rows.append([each.topic.title])
        for entry in each.entries:
            se = decimal(each.measure.scale.estimate(entry.effect).se, 4)
            rows.append([entry.study.name, entry.source, *_reported(entry.study), se])
    header = ("Study", "Source of error", "Patients", "Events", "Estimate", "Standard error")
    return Table("The studies that were used.", header, rows, text_columns=2)


def left_out_table(pooling: Pooling) -> Table:
    rows = [
        (each.study.name, each.study.topic.title, each.reason[0].upper() + each.reason[1:])
        for each in pooling.left_out
    ]
    return Table("The studies that were left out.", ("Study", "Result", "Reason"), rows, "", 3)


def _reported(study: Study) -> Sequence[str]:
    return whole(study.patients), whole(study.events), decimal(study.reported.value)


def _rows(pooling: Pooling, cells: Cells) -> Sequence[Sequence[str]]:
    """One row for each pooled model, under the heading of its metric and outcome."""
    pairs: Iterable[tuple[Synthesis, Pooled]] = (
        (each, each.pooled) for each in pooling.syntheses if each.pooled
    )
    rows: list[Sequence[str]] = []
    for title, group in groupby(pairs, lambda pair: heading(pair[0].topic)):
        rows.append([title])
        rows += [[each.topic.model or "All studies", *cells(each, fit)] for each, fit in group]
    return rows
