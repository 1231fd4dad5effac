"""The report of `develop`."""

from collections.abc import Sequence

from nomokit.kinds.kind import kind_of
from nomokit.output.report.document import Bundle
from nomokit.output.study import methods, transport
from nomokit.output.study.checklist import checklist_part
from nomokit.output.study.common import drawing_part, verdict_part
from nomokit.output.study.decisions import decisions_part, risk_groups_part
from nomokit.output.study.effects import model_part
from nomokit.output.study.part import Series, bundle, sentence_case
from nomokit.output.study.patients import patients_part
from nomokit.output.study.performance import performance_part
from nomokit.output.study.selection import selection_part
from nomokit.output.study.summary import development_summary
from nomokit.studies.develop import Development
from nomokit.wording import count, listing

_IGNORED = (
    "The multivariable intervals and p-values ignore selection: the same data chose these terms, "
    "so the intervals are too narrow and the p-values too small."
)


def development_bundle(study: Development, command: str, inputs: Sequence[str]) -> Bundle:
    model, options, summary = study.model, study.options, development_summary(study)
    outcome, tested = model.outcome, summary.series[len(summary.series) - len(study.tests) :]
    drawn = [Series("Development", study.internal.honest, summary.series[0].model), *tested]
    tests = {each.label: test for each, test in zip(tested, study.tests, strict=True)}
    external = {label: test for label, test in tests.items() if test.assessment.name != "holdout"}
    described = {
        "outcome": study.by_outcome,
        "cohort": study.by_cohort,
        "completeness": study.incomplete,
    }
    subgroups = {"Development, apparent": study.internal.subgroups} | {
        k: t.subgroups for k, t in tests.items()
    }
    parts = [
        verdict_part(summary, study.findings),
        drawing_part(model, study.columns, options, study.candidates),
        patients_part([study.flow, *(test.flow for test in external.values())], described, outcome),
        model_part(
            model,
            {"Univariable": study.univariable},
            "Multivariable",
            study.hazards,
            _IGNORED * study.recipe.selects,
        ),
        performance_part(summary.series, drawn, outcome),
        selection_part(study),
        decisions_part(drawn, outcome, options, shared=False),
        risk_groups_part(drawn, outcome, options),
        transport.case_mix_part(external),
        transport.refit_part(external),
        transport.subgroups_part(subgroups, outcome),
        transport.centres_part(study.centres, outcome),
        methods.methods_part(_methods(study), command, options.seed),
    ]
    subtitle = f"{sentence_case(kind_of(outcome).regression)}, on {study.flow.name}"
    return bundle(summary.title, subtitle, [*parts, checklist_part(parts)], model, inputs)


def _methods(study: Development) -> list[list[str]]:
    model, recipe, options = study.model, study.recipe, study.options
    steps = ["the imputation"] * bool(study.imputations) + ["the screening"] * bool(recipe.screen)
    steps += ["the selection"] * (recipe.select != "none")
    steps += ["the tuning"] * bool(study.selection.lasso and study.selection.lasso.tuning) + [
        "the fit"
    ]
    held = [
        f"A random {options.holdout:.0%}, stratified by outcome, was held out and used for nothing "
        "but testing."
        if options.holdout
        else ""
    ]
    external = [test for test in study.tests if test.assessment.name != "holdout"]
    elsewhere = [methods.on_rows(test.flow, len(test.predictions)) for test in external]
    if external:
        names = listing(test.assessment.name for test in external)
        elsewhere.insert(0, f"The model was then applied, unchanged, to {names}.")
    if study.centres:
        elsewhere.append(
            f"Each of {count(len(study.centres.parts), 'centre')} "
            "was left out in turn and scored by a model made "
            "without it; results were pooled by REML with Hartung-Knapp intervals."
        )
    shrunk = (
        "The shrinkage factor is the bootstrap's slope; resamples "
        "reused it, so the corrected slope is near 1 by design."
    )
    return [
        [
            methods.on_rows(study.flow, study.imputations),
            methods.on_outcome(model.outcome, model.horizons),
            *held,
        ],
        [methods.on_terms(study.candidates), *model.origin.history, study.adequacy.message],
        [
            methods.on_metrics(model.outcome),
            methods.on_bootstrap(study.internal, steps),
            shrunk * options.shrink,
        ],
        elsewhere,
    ]
