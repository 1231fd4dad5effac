"""The parts that open and illustrate every study's report."""

from collections.abc import Sequence

from nomokit.arrays import Columns
from nomokit.model.design import Design
from nomokit.model.model import Model
from nomokit.output.document.structure import Picture, led_verdict
from nomokit.output.sections.assembly import Part
from nomokit.output.sections.nomogram import nomogram_part
from nomokit.output.sections.summary import Summary
from nomokit.problems import Problem
from nomokit.spec.study import StudySpec


def verdict_part(summary: Summary, findings: Sequence[Problem]) -> Part:
    return Part("Verdict", led_verdict(summary.verdict, findings, summary.table))


def drawing_part(
    model: Model,
    columns: Columns,
    spec: StudySpec,
    candidates: Design | None = None,
    heading: str = "",
) -> Part:
    own = {predictor.name: columns[predictor.name] for predictor in model.design.inputs}
    # The reading error counts patients beyond an axis, of whom a model's own cohort has none.
    masked = spec.report.mask_below and spec.task != "develop"
    drawn = nomogram_part(model, None if masked else own, spec.drawing, candidates, heading)
    pictures = [block for block in drawn.section.blocks if isinstance(block, Picture)]
    return Part(drawn.section.title, drawn.section.blocks, drawn.tables, {"nomogram": pictures})
