"""The section on risk groups."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

from pandas import DataFrame

from nomokit.metrics.assessment import Assessment
from nomokit.model.outcome import Outcome
from nomokit.output.document.cells import percent, percent_with_interval, whole
from nomokit.output.document.structure import Block, Picture, Table
from nomokit.output.figures.risk_groups import MOST_BANDS, risk_groups_figure
from nomokit.output.sections.part import Part, Series, at_horizon, observed_risks, pages, spread
from nomokit.spec.study import StudySpec
from nomokit.wording import number


def risk_groups_part(drawn: Sequence[Series], outcome: Outcome, spec: StudySpec) -> Part:
    rows, records = list[list[str]](), []
    for each in drawn:
        groups = each.assessment.groups
        rows += [[each.label]] * (len(drawn) > 1)
        for at, name in enumerate(_names(each.assessment)):
            seen, size, mean = groups.observed.at(-1, at), groups.sizes[at], groups.mean_risks[at]
            rows.append([name, whole(size), percent(mean), percent_with_interval(seen)])
            group = {"group": name, "n": size, "predicted": mean}
            records.append(each.key | group | spread(seen, "observed"))
    when = at_horizon(outcome, drawn[0].assessment.horizons[-1].horizon)
    how = "the stated cut-offs" if spec.drawing.risk_groups else "the tertiles of the predictions"
    how += " in development" * (not spec.drawing.risk_groups and spec.task == "develop")
    note = f"Groups are set by {how}. Observed risks are {observed_risks(outcome, drawn)}."
    header = ["Group", "Patients", "Mean predicted risk", "Observed risk (95% CI)"]
    blocks: list[Block] = [Table(f"Risk groups{when}.", header, rows, note)]
    blocks += _pictures(drawn, outcome, spec) if outcome.timed else []
    return Part("Risk groups", blocks, {"risk_groups": DataFrame(records)})


def _names(judged: Assessment) -> list[str]:
    """As on the nomogram. A model that gives no risks is cut by its score."""
    by_risk = judged.horizons[-1].calibration is not None
    before, unit, scale = ("", "%", 100) if by_risk else ("Score ", "", 1)
    edges = [number(scale * edge, 3).replace("-", "−") for edge in judged.groups.edges]
    if not edges:
        return ["All"]
    spans = [
        f"≤{edges[0]}",
        *(f">{low} to {high}" for low, high in pairwise(edges)),
        f">{edges[-1]}",
    ]
    return [before + span + unit for span in spans]


def _pictures(drawn: Sequence[Series], outcome: Outcome, spec: StudySpec) -> list[Picture]:
    views = [(each.label, each.assessment.groups, _names(each.assessment)) for each in drawn]
    survival = spec.drawing.survival_axes and outcome.kind == "survival"
    bands = ", with 95% bands" * all(len(names) <= MOST_BANDS for *_, names in views)
    caption = f"Risk groups over follow-up: {observed_risks(outcome, drawn)}{bands}."
    return [
        Picture(name, caption, partial(risk_groups_figure, page, outcome, survival))
        for name, page in pages("risk-groups", views, 4)
    ]
