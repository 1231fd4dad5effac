"""The report of `validate`."""

from collections.abc import Sequence
from dataclasses import replace

from nomokit.evaluation.optimism import summary_line
from nomokit.output.coefficients import coefficient_table
from nomokit.output.description import provenance
from nomokit.output.document.structure import Block, Bullets, Bundle, Paragraph
from nomokit.output.sections import methods, transport
from nomokit.output.sections.checklist import checklist_part
from nomokit.output.sections.common import drawing_part, verdict_part
from nomokit.output.sections.decisions import decisions_part
from nomokit.output.sections.part import Part, bundle
from nomokit.output.sections.patients import patients_part
from nomokit.output.sections.performance import performance_part
from nomokit.output.sections.risk_groups import risk_groups_part
from nomokit.output.sections.subgroups import subgroups_part
from nomokit.output.sections.summary import named, validation_summary
from nomokit.studies.validate import Validation, Validations
from nomokit.wording import listing

_YOUDEN = (
    "Youden's cut-off was chosen again in bootstrap resamples, and its accuracy corrected by the "
    ".632+ rule."
)


def validation_bundle(study: Validations, command: str) -> Bundle:
    summary, spec, first = validation_summary(study), study.spec, study.each[0]
    outcome, series = summary.outcome, summary.series
    tests = {each.label: each for each in study.each}
    model = first.model if len(tests) == 1 else None
    parts = [
        verdict_part(summary, study.findings),
        patients_part(
            [first.flow], {"outcome": study.by_outcome, "completeness": study.incomplete}, outcome
        ),
        transport.case_mix_part(tests),
        performance_part(series, series, outcome),
        transport.differences_part(study.differences, outcome),
        decisions_part(series, outcome, spec, shared=True),
        risk_groups_part(series, outcome, spec),
        subgroups_part({label: test.subgroups for label, test in tests.items()}, outcome),
        transport.refit_part(tests),
        _sources(study.each),
        *([drawing_part(model, first.patients.completed[0], spec.drawing)] if model else []),
        methods.methods_part(_methods(study), command, spec.analysis.seed),
    ]
    if model and not first.apparent:
        line = summary_line(model, first.assessment, f"Tested in {first.cohort.name}")
        model = replace(
            model, origin=replace(model.origin, validation=(*model.origin.validation, line))
        )
    subtitle = f"Predicting {outcome.title}"
    return bundle(summary.title, subtitle, [*parts, checklist_part(parts)], model)


def _sources(tests: Sequence[Validation]) -> Part:
    blocks: list[Block] = []
    for test in tests:
        about = provenance(test.model) if test.model else ["A column of risks from other software."]
        blocks += [Paragraph(f"{test.label}:")] * (len(tests) > 1) + [Bullets(about)]
    only = tests[0].model if len(tests) == 1 else None
    return Part("The model", blocks, {"coefficients": coefficient_table(only)} if only else {})


def on_patients(study: Validations) -> list[str]:
    """The first paragraph of the methods: who was studied, and what was applied to them."""
    first = study.each[0]
    terms = (
        "the terms of all the models, which shared the imputations"
        if study.each[1:]
        else "the model's terms"
    )
    horizons = [at.horizon for at in first.assessment.horizons if at.horizon is not None]
    said = [
        methods.on_rows(first.flow, first.patients, terms),
        methods.on_outcome(first.cohort.outcome, horizons),
    ]
    if models := [named(each.label) for each in study.each if each.model]:
        said.append(f"Patients were scored by {listing(models)}, unchanged.")
    if columns := [f"“{each.label}”" for each in study.each if not each.model]:
        said.append(f"Risks in {listing(columns)} were taken as the table gave them.")
    return said


def _methods(study: Validations) -> list[list[str]]:
    judged = [each.assessment for each in study.each]
    youden = _YOUDEN * any(each.corrected for one in judged for each in one.horizons[-1].cutoffs)
    paired = "Models were compared by paired tests on the same patients." * bool(study.differences)
    return [
        on_patients(study),
        [methods.on_metrics(study.each[0].cohort.outcome, judged), youden, paired],
    ]
