"""Each study in brief: its title, its verdict and its main figures."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from nomokit.evaluation.optimism import Internal
from nomokit.families.family import family_of
from nomokit.metrics.assessment import Assessment
from nomokit.metrics.catalogue import METRICS
from nomokit.metrics.roles import Role
from nomokit.model.outcome import Outcome
from nomokit.output.document.cells import interval, p_clause
from nomokit.output.document.structure import Table
from nomokit.output.sections import verdict
from nomokit.output.sections.headline import headline_cells, headline_header
from nomokit.output.sections.part import Series, at_horizon
from nomokit.wording import count, listing, sentence_case

if TYPE_CHECKING:
    from nomokit.evaluation.centres import Centres
    from nomokit.studies.develop import Developed
    from nomokit.studies.update import Adjustment, Updated
    from nomokit.studies.validate import Difference, Validation, Validations


@dataclass(frozen=True, eq=False)
class Summary:
    title: str
    verdict: list[str]
    series: list[Series]
    outcome: Outcome

    @property
    def table(self) -> Table:
        """One line a cohort or model, at the last horizon."""
        last = self.series[0].assessment.horizons[-1].horizon
        header = ["", *headline_header(self.outcome, last)]
        rows = [[s.label, *headline_cells(s.assessment, self.outcome)] for s in self.series]
        return Table("The main figures, with 95% intervals.", header, rows)


def _size(judged: Assessment) -> str:
    return f"{count(judged.patients, 'patient')} with {count(judged.events, 'event')}"


def named(label: str) -> str:
    """A model's label as part of a sentence. One with no name of its own is labelled "model"."""
    return "the model" if label == "model" else label


def _internal_series(internal: Internal, model: str, prefix: str = "") -> list[Series]:
    both = (internal.apparent, internal.corrected)
    return [Series(sentence_case(prefix + each.role), each, model) for each in both if each]


def development_summary(study: "Developed") -> Summary:
    outcome, name = study.model.outcome, study.spec.report.title or "model"
    lines, series = _on_development(study), _internal_series(study.internal, name)
    for judged in (test.assessment for test in study.tests):
        held = judged.role is Role.HOLDOUT
        where = "the hold-out" if held else judged.cohort
        opening = f"In {where} ({_size(judged)}), it"
        lines.append(verdict.on_other_patients(opening, judged, outcome))
        lines.append(verdict.usefulness(judged.horizons[-1], outcome, where))
        series.append(Series("Hold-out" if held else where, judged, name))
    lines += _on_centres(study.centres, outcome) if study.centres else []
    if study.model.design.terms and not study.spec.others.external:
        where = "outside these centres" if study.centres else "on patients from elsewhere"
        lines.append(f"It has not been tested {where}; do that before using it.")
    title = study.spec.report.title or f"A model to predict {outcome.title}"
    return Summary(title, lines, series, outcome)


def _on_development(study: "Developed") -> list[str]:
    model, judged = study.model, study.internal.honest
    if not model.design.terms:
        return [
            f"In {_size(judged)}, no candidate was selected to predict {model.outcome.title}. "
            "The model gives everyone the average risk, so it cannot tell patients apart."
        ]
    predictors = listing((p.label or p.name for p in model.design.inputs), 10)
    on_slope = verdict.overfitting(judged)
    if study.spec.testing.shrink:
        on_slope = (
            "Its effects were shrunk to offset overfitting; only other patients can test that."
        )
    return [
        f"The model predicts {model.outcome.title} from {predictors}. It rests on {_size(judged)}.",
        *verdict.on_own_patients("it", judged, model.outcome, on_slope),
    ]


def _on_centres(centres: "Centres", outcome: Outcome) -> list[str]:
    headline = family_of(outcome).headline
    if not (pooled := centres.pooled.get(headline)):
        return []
    new = interval(pooled.prediction.lower, pooled.prediction.upper, 2)
    expect = f"; in a new centre, expect {new}" if len(centres.scored) > 2 else ""
    return [
        f"With each centre left out in turn, the pooled {METRICS[headline].label} is "
        f"{verdict.with_limits(pooled.estimate)}{expect}."
    ]


def validation_summary(study: "Validations") -> Summary:
    first, several = study.each[0], len(study.each) > 1
    outcome, judged, cohort = first.cohort.outcome, first.assessment, first.cohort.name
    names = [
        named(each.label) if each.model else f"the column “{each.label}”" for each in study.each
    ]
    tested = f"{len(names)} models were" if several else "The model was"
    lines = [f"{tested} tested on {_size(judged)}, from {cohort}."]
    for name, each in zip(names, study.each, strict=True):
        subject = name if name == each.label else sentence_case(name)
        lines.append(_on_tested(subject if several else "It", each))
    if not (several or first.apparent):
        lines.append(verdict.usefulness(judged.horizons[-1], outcome, cohort))
    headline = family_of(outcome).headline, judged.horizons[-1].horizon
    lines += [_on_difference(g) for g in study.differences if (g.metric, g.horizon) == headline]
    title = study.spec.report.title or f"Validation of {listing(names)} in {cohort}"
    series = [
        Series(e.label + " (apparent)" * e.apparent, e.assessment, e.label) for e in study.each
    ]
    return Summary(title, [line for line in lines if line], series, outcome)


def _on_tested(opening: str, test: "Validation") -> str:
    """`opening` ends with the sentence's subject. A model's own patients cannot vouch for it."""
    if not test.apparent:
        return verdict.on_other_patients(opening, test.assessment, test.cohort.outcome)
    return (
        f"{opening} {verdict.ranking(test.assessment, test.cohort.outcome)}. That figure is "
        "apparent, so may flatter it: these are its development patients."
    )


def _on_difference(gap: "Difference") -> str:
    figure = verdict.with_limits(gap.estimate, 3, p_clause(gap.p))
    return (
        f"The difference in {METRICS[gap.metric].label}, "
        f"{gap.first} minus {gap.second}, is {figure}."
    )


def update_summary(study: "Updated") -> Summary:
    before, outcome, after = study.before.each[0], study.model.outcome, study.internal.honest
    judged, method = before.assessment, study.choice.method
    cohort = before.cohort.name
    opening = f"In {cohort} ({_size(judged)}), the original model"
    lines = [_on_tested(opening, before), *update_sentences(study)]
    if method != "none":
        # A new intercept leaves the effects as they were, so their slope is not overfitting.
        on_slope = (
            "Its effects are unchanged." if method == "intercept" else verdict.overfitting(after)
        )
        lines += verdict.on_own_patients("the updated model", after, outcome, on_slope, cohort)
        lines.append(
            "The figures after the update are internal: only other patients can validate it."
        )
    series = [Series("Original", judged, before.label)]
    series += _internal_series(study.internal, f"{before.label}, updated", "updated, ")
    title = study.spec.report.title or f"Update of {named(before.label)} for {cohort}"
    return Summary(title, lines, series, outcome)


def update_sentences(study: "Updated") -> list[str]:
    """What was changed, and by how much."""
    done = sentence_case(study.done) + "."
    return [done, *(_on_adjustment(each, study.model.outcome) for each in study.adjustments)]


def _on_adjustment(each: "Adjustment", outcome: Outcome) -> str:
    level = "log baseline hazard" if outcome.timed else "intercept"
    level, figure = level + at_horizon(outcome, each.horizon), verdict.with_limits(each.shift)
    if each.is_new:
        return f"The original had no {level}; the new one is {figure}."
    said = f"The {level} moves by {figure}."
    if not each.points:
        return said
    way, sign = ("subtract", -1) if each.points.value < 0 else ("add", 1)
    drawing = "the original nomogram"
    if each.redrawn:
        drawing = "nomokit's drawing of the original (a printed one may use other points)"
    lower, upper = sorted((sign * each.points.lower, sign * each.points.upper))
    return (
        f"{said} On {drawing}, {way} {count(abs(each.points.value), 'point')} "
        f"(95% CI {interval(lower, upper, 0)}) before reading the risk."
    )
