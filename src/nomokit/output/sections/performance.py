"""The section on discrimination and calibration."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from pandas import DataFrame

from nomokit.families.family import family_of
from nomokit.metrics.assessment import AtHorizon
from nomokit.metrics.catalogue import METRICS
from nomokit.metrics.roles import Role
from nomokit.model.outcome import Outcome
from nomokit.output.document.cells import UNKNOWN, percent, whole, with_interval
from nomokit.output.document.structure import Block, Picture, Table
from nomokit.output.figures.curves import calibration_figure, roc_figure
from nomokit.output.sections.frames import performance_frame
from nomokit.output.sections.part import (
    Part,
    Series,
    observed_risks,
    pages,
    spread,
)

_MOST_COLUMNS = 4
_KEY = (
    "Concordance (C) and the area under the ROC curve (AUC) are 0.5 by chance and 1 at best. O/E "
    "is observed over expected risk. O/E and the slope are ideally 1. Calibration-in-the-large "
    "(slope fixed at 1), the Brier score and the integrated calibration index (ICI, the mean gap "
    "between the calibration curve and the diagonal) are ideally 0."
)


def performance_part(series: Sequence[Series], drawn: Sequence[Series], outcome: Outcome) -> Part:
    """`series` are the table's columns. `drawn` joins the apparent and corrected as one."""
    columns = math.ceil(len(series) / math.ceil(len(series) / _MOST_COLUMNS))
    blocks: list[Block] = [
        *(
            _table(series[at : at + columns], outcome, at > 0)
            for at in range(0, len(series), columns)
        ),
        *_calibration_pictures(drawn, outcome),
        _roc_picture(series, drawn, outcome),
    ]
    tables = {
        "performance": performance_frame(series, outcome),
        "calibration": _groups_frame(drawn),
    }
    return Part("Performance", blocks, tables)


def _calibration_pictures(drawn: Sequence[Series], outcome: Outcome) -> list[Picture]:
    views = [
        (each.label, at) for each in drawn for at in each.assessment.horizons if at.calibration
    ]
    smooth = {bool(len(at.calibration.risks)) for _, at in views if at.calibration}
    caption = (
        "Calibration. "
        + "The curve is a spline of the outcome on the predicted risk, and its points are groups "
        "of about equal size. "
        * (True in smooth)
        + "A model with few distinct risks has a point for each, and no curve. " * (False in smooth)
        + f"Observed risks are {observed_risks(outcome, drawn)}. The bars beneath show the "
        "spread of predicted risks with and without the event, each on its own scale."
    )
    return [
        Picture(name, caption, partial(calibration_figure, page, outcome))
        for name, page in pages("calibration", views)
    ]


def _roc_picture(series: Sequence[Series], drawn: Sequence[Series], outcome: Outcome) -> Picture:
    apparent = {each.model: each for each in series if each.assessment.role is Role.APPARENT}
    curves = {}
    for each in drawn:
        shown = apparent[each.model] if each.assessment.role is Role.CORRECTED else each
        curves[each.label] = shown.assessment.horizons
    caption = "ROC curves." if len(curves) > 1 or outcome.timed else "ROC curve."
    first, *others = (horizons[-1] for horizons in curves.values())
    if not others and first.cutoffs:
        caption += " Dots mark the cut-offs."
    if others and all(np.array_equal(at.roc.sensitivity, first.roc.sensitivity) for at in others):
        caption += " They coincide, since patients are ranked in the same order."
    if apparent:
        caption += " On a model's own patients, the curve and AUC are not corrected for optimism."
    return Picture("roc", caption, partial(roc_figure, curves, outcome))


def _table(series: Sequence[Series], outcome: Outcome, continued: bool) -> Table:
    kind, judged = family_of(outcome), [each.assessment for each in series]
    rows = [["Patients (events)", *(f"{whole(a.patients)} ({whole(a.events)})" for a in judged)]]
    overall = [
        [METRICS[m].label, *(with_interval(a.metrics[m]) for a in judged)] for m in kind.overall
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
            rows.append([METRICS[metric].label, *cells])
        rows += [] if outcome.timed else overall
        rows += _mean_risks(horizons, [a.role is Role.CORRECTED for a in judged])
    note = _KEY + " The rows at a horizon use no follow-up past it." * outcome.timed
    return Table(
        f"Performance, with 95% intervals{' (continued)' * continued}.",
        ["", *(each.label for each in series)],
        rows,
        note,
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
