"""The report of `validate`."""

from collections.abc import Sequence
from dataclasses import replace

from nomokit.output.coefficients import coefficient_table
from nomokit.output.report.document import Bullets, Bundle
from nomokit.output.study import methods, transport
from nomokit.output.study.checklist import checklist_part
from nomokit.output.study.common import drawing_part, verdict_part
from nomokit.output.study.decisions import decisions_part, risk_groups_part
from nomokit.output.study.part import Part, bundle
from nomokit.output.study.patients import patients_part
from nomokit.output.study.performance import performance_part
from nomokit.output.study.summary import validation_summary
from nomokit.studies.optimism import summary_line
from nomokit.studies.validate import Validation, Validations
from nomokit.wording import listing


def validation_bundle(study: Validations, command: str, inputs: Sequence[str]) -> Bundle:
    summary, options, first = validation_summary(study), study.options, study.each[0]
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
        decisions_part(series, outcome, options, shared=True),
        risk_groups_part(series, outcome, options),
        transport.subgroups_part({label: test.subgroups for label, test in tests.items()}, outcome),
        transport.refit_part(tests),
        _sources(study.each),
        *([drawing_part(model, first.patients.completed[0], options)] if model else []),
        methods.methods_part(validation_methods(study), command, options.seed),
    ]
    if model:
        line = summary_line(model, first.assessment, f"Tested in {first.cohort.name}")
        model = replace(
            model, origin=replace(model.origin, validation=(*model.origin.validation, line))
        )
    subtitle = f"Predicting {outcome.title}"
    return bundle(summary.title, subtitle, [*parts, checklist_part(parts)], model, inputs)


def _sources(tests: Sequence[Validation]) -> Part:
    items = []
    for test in tests:
        about = ["a column of risks from other software."]
        if test.model:
            origin = test.model.origin
            about = [origin.citation, origin.population, *origin.history, *origin.limits]
        items.append(f"{test.label}: {' '.join(filter(None, about))}")
    only = tests[0].model if len(tests) == 1 else None
    return Part(
        "The model", [Bullets(items)], {"coefficients": coefficient_table(only)} if only else {}
    )


def validation_methods(study: Validations) -> list[list[str]]:
    first = study.each[0]
    horizons = [at.horizon for at in first.assessment.horizons if at.horizon is not None]
    outcome, sets = first.cohort.outcome, max(len(each.predictions) for each in study.each)
    applied = f"Risks came from {listing(each.label for each in study.each)}, applied unchanged."
    risks = any(each.predictions[0].offsets is not None for each in study.each)
    paired = "Models were compared by paired tests on the same patients." * bool(study.differences)
    return [
        [methods.on_rows(first.flow, sets), methods.on_outcome(outcome, horizons), applied],
        [methods.on_metrics(outcome, risks), paired],
    ]
