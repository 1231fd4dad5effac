"""Each study in brief: its title, its verdict and its main figures."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from nomokit.kinds.kind import kind_of
from nomokit.metrics.estimate import Estimate
from nomokit.model.outcome import Outcome
from nomokit.output.report.cells import decimal, interval, p_clause, with_interval
from nomokit.output.report.document import Table
from nomokit.output.study import verdict
from nomokit.output.study.part import Series, sentence_case
from nomokit.studies.optimism import Internal
from nomokit.wording import METRIC_NAMES, count, listing

if TYPE_CHECKING:
    from nomokit.studies.develop import Development
    from nomokit.studies.update import Adjustment, Update
    from nomokit.studies.validate import Validations


@dataclass(frozen=True, eq=False)
class Summary:
    title: str
    verdict: list[str]
    series: list[Series]
    outcome: Outcome

    @property
    def table(self) -> Table:
        """One line a cohort or model, at the last horizon."""
        metrics = [kind_of(self.outcome).headline, "slope", "oe_ratio"]
        rows = [
            [
                each.label,
                *(
                    with_interval(
                        each.assessment.estimate(m) or Estimate(float("nan")), 2 + (m == metrics[0])
                    )
                    for m in metrics
                ),
            ]
            for each in self.series
        ]
        last = self.series[0].assessment.horizons[-1].horizon
        header = ["", *(METRIC_NAMES[metric] for metric in metrics)]
        header[-1] += "" if last is None else f", {self.outcome.span(last)}"
        return Table("The main figures, with 95% intervals.", header, rows)


def _size(patients: int, events: int) -> str:
    return f"{count(patients, 'patient')} with {count(events, 'event')}"


def _internal_series(internal: Internal, model: str, prefix: str = "") -> list[Series]:
    both = (internal.apparent, internal.corrected)
    return [Series(sentence_case(prefix + each.name), each, model) for each in both if each]


def development_summary(study: "Development") -> Summary:
    model, internal = study.model, study.internal
    outcome, name, own = model.outcome, study.options.title or "model", internal.apparent
    predictors = listing((p.label or p.name for p in model.design.inputs), 10) or "no predictor"
    lines = [
        (
            f"The model predicts {outcome.title} from {predictors}, "
            f"and rests on {_size(own.patients, own.events)}."
        ),
        *verdict.on_own_patients(internal.honest, outcome),
    ]
    series = _internal_series(internal, name)
    for judged in (test.assessment for test in study.tests):
        held = judged.name == "holdout"
        where = "the held-out patients" if held else judged.name
        lines.append(
            verdict.on_other_patients(
                f"In {where} ({_size(judged.patients, judged.events)})", judged, outcome
            )
        )
        series.append(Series("Hold-out" if held else judged.name, judged, name))
    headline = kind_of(outcome).headline
    if study.centres and (pooled := study.centres.pooled.get(headline)):
        new = interval(pooled.prediction.lower, pooled.prediction.upper, 2)
        expect = f"; in a new centre, expect {new}" if len(study.centres.scored) > 2 else ""
        lines.append(
            "Leaving out one centre at a time gives a pooled "
            f"{verdict.stated(METRIC_NAMES[headline], pooled.estimate)}{expect}."
        )
    if len(study.tests) == bool(study.options.holdout):
        lines.append("It has not been tested on patients from elsewhere; do that before using it.")
    return Summary(
        study.options.title or f"A model to predict {outcome.title}", lines, series, outcome
    )


def validation_summary(study: "Validations") -> Summary:
    first = study.each[0]
    outcome, judged = first.cohort.outcome, first.assessment
    lines = [f"The test is on {_size(judged.patients, judged.events)} from {judged.name}."]
    for each in study.each:
        opening = f"For {each.label}" if len(study.each) > 1 else "In them"
        lines.append(verdict.on_other_patients(opening, each.assessment, outcome))
    if len(study.each) == 1:
        lines.append(verdict.usefulness(judged.horizons[-1], outcome))
    headline = kind_of(outcome).headline
    for gap in (gap for gap in study.differences if gap.metric == headline):
        figure = verdict.stated(f"a difference in {METRIC_NAMES[headline]} of", gap.estimate, 3)
        lines.append(f"{gap.first} less {gap.second} is {figure} ({p_clause(gap.p)}).")
    title = (
        study.options.title
        or f"Validation of {listing(each.label for each in study.each)} in {judged.name}"
    )
    series = [Series(each.label, each.assessment, each.label) for each in study.each]
    return Summary(title, [line for line in lines if line], series, outcome)


def update_summary(study: "Update") -> Summary:
    before, outcome = study.before.each[0], study.model.outcome
    judged = before.assessment
    opening = f"Before the update, in {judged.name} ({_size(judged.patients, judged.events)})"
    after, *more = verdict.on_own_patients(study.internal.honest, outcome)
    lines = [
        verdict.on_other_patients(opening, judged, outcome),
        study.model.origin.history[-1],
        *adjustment_sentences(study.adjustments, outcome),
        f"After the update: {after[0].lower()}{after[1:]}",
        *more,
        "The figures after the update are internal: only other patients can validate it.",
    ]
    series = [Series("Original", judged, before.label)]
    series += _internal_series(study.internal, f"{before.label}, updated", "updated, ")
    return Summary(
        study.options.title or f"Update of {before.label} for {judged.name}", lines, series, outcome
    )


def adjustment_sentences(adjustments: Sequence["Adjustment"], outcome: Outcome) -> list[str]:
    sentences = []
    for each in adjustments:
        when = "" if each.horizon is None else f" at {outcome.span(each.horizon)}"
        level = "log baseline hazard" if outcome.timed else "intercept"
        if each.is_new:
            sentences.append(
                "The model had none of its own; its "
                f"{verdict.stated(f'{level}{when} is', each.shift)}."
            )
            continue
        sentences.append(f"The {verdict.stated(f'{level}{when} moves by', each.shift)}.")
        if each.points:
            way, sign = ("subtract", -1) if each.points.value < 0 else ("add", 1)
            lower, upper = sorted((sign * each.points.lower, sign * each.points.upper))
            sentences[-1] += (
                f" On the original nomogram, {way} {decimal(abs(each.points.value), 0)} points "
                f"(95% CI {interval(lower, upper, 0)}) before reading the risk."
            )
    return sentences
