"""The section on discrimination and calibration."""

from collections.abc import Sequence
from functools import partial
from typing import TypeVar

from pandas import DataFrame

from nomokit.kinds.assessment import AtHorizon
from nomokit.kinds.kind import kind_of
from nomokit.model.outcome import Outcome
from nomokit.output.figures.curves import calibration_figure, roc_figure
from nomokit.output.report.cells import UNKNOWN, percent, whole, with_interval
from nomokit.output.report.document import Block, Picture, Table
from nomokit.output.study.frames import performance_frame
from nomokit.output.study.part import Part, Series, spread
from nomokit.wording import METRIC_NAMES

View = TypeVar("View")
MOST_PANELS = 6
_MOST_COLUMNS = 4


def performance_part(series: Sequence[Series], drawn: Sequence[Series], outcome: Outcome) -> Part:
    """`series` are the table's columns. `drawn` joins the apparent and corrected as one."""
    blocks: list[Block] = [
        _table(series[at : at + _MOST_COLUMNS], outcome)
        for at in range(0, len(series), _MOST_COLUMNS)
    ]
    views = [
        (each.label, at) for each in drawn for at in each.assessment.horizons if at.calibration
    ]
    caption = (
        "Calibration. The curve is a spline of the outcome "
        "on the predicted risk. Points are groups "
        f"of equal size, as {kind_of(outcome).observed}. The bars beneath show the spread of risks."
    )
    for name, page in pages("calibration", views):
        blocks.append(Picture(name, caption, partial(calibration_figure, page, outcome)))
    apparent = {each.assessment.name: each for each in series}.get("apparent")
    curves = {
        each.label: (
            apparent if apparent and each.assessment.name == "corrected" else each
        ).assessment.horizons
        for each in drawn
    }
    own = " On a model's own patients, the curve is not corrected for optimism." * bool(apparent)
    dots = " Dots mark the cut-offs." * (len(drawn) == 1 and bool(views))
    blocks.append(Picture("roc", f"ROC curves.{dots}{own}", partial(roc_figure, curves, outcome)))
    tables = {
        "performance": performance_frame(series, outcome),
        "calibration": _groups_frame(drawn),
    }
    return Part("Performance", blocks, tables)


def pages(name: str, views: Sequence[View]) -> list[tuple[str, Sequence[View]]]:
    """Panels in figures that each fit on a page, with the figures' names."""
    starts = range(0, len(views), MOST_PANELS)
    return [
        (f"{name}-{page + 1}" if page else name, views[at : at + MOST_PANELS])
        for page, at in enumerate(starts)
    ]


def _table(series: Sequence[Series], outcome: Outcome) -> Table:
    kind, judged = kind_of(outcome), [each.assessment for each in series]
    rows = [["Patients (events)", *(f"{whole(a.patients)} ({whole(a.events)})" for a in judged)]]
    overall = [
        [METRIC_NAMES[m], *(with_interval(a.metrics[m]) for a in judged)] for m in kind.overall
    ]
    if outcome.timed:
        rows += [["Over all follow-up"], *overall]
    for horizons in zip(*(a.horizons for a in judged), strict=True):
        if horizons[0].horizon is not None:
            rows.append([f"At {outcome.span(horizons[0].horizon)}"])
        for metric in (m for m in kind.at_horizon if any(m in at.metrics for at in horizons)):
            cells = (
                with_interval(at.metrics[metric]) if metric in at.metrics else UNKNOWN
                for at in horizons
            )
            rows.append([METRIC_NAMES[metric], *cells])
        rows += [] if outcome.timed else overall
        rows += _mean_risks(horizons, [a.name == "corrected" for a in judged])
    note = (
        "Concordance and AUC are 0.5 by chance and 1 at "
        "best. O/E is observed over expected risk. O/E "
        "and the slope are ideally 1; calibration-in-the-large (slope fixed at 1), the Brier score "
        "and the ICI (the mean gap between the calibration curve and the diagonal) are ideally 0."
    )
    if any(a.name == "corrected" for a in judged):
        note += " A corrected interval is the apparent one, moved by the optimism."
    return Table(
        "Performance, with 95% intervals.", ["", *(each.label for each in series)], rows, note
    )


def _mean_risks(horizons: Sequence[AtHorizon], skipped: Sequence[bool]) -> list[list[str]]:
    lines = {
        "Observed risk": [at.observed.value for at in horizons],
        "Mean predicted risk": [at.mean_risk for at in horizons],
        "\u2003in those with the event": [at.mean_risk_of_cases for at in horizons],
        "\u2003in those without it": [at.mean_risk_of_controls for at in horizons],
    }
    return [
        [
            name,
            *("" if skip else percent(value) for value, skip in zip(values, skipped, strict=True)),
        ]
        for name, values in lines.items()
        if any(value >= 0 for value in values)
    ]


def _groups_frame(drawn: Sequence[Series]) -> DataFrame:
    return DataFrame(
        each.key
        | {
            "horizon": at.horizon,
            "group": group + 1,
            "n": found.group_sizes[group],
            "predicted": risk,
        }
        | spread(found.groups.at(group), "observed")
        | ({} if found.corrected_groups is None else {"corrected": found.corrected_groups[group]})
        for each in drawn
        for at in each.assessment.horizons
        if (found := at.calibration)
        for group, risk in enumerate(found.group_risks)
    )
