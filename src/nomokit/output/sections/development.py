"""The report of `develop`."""

from nomokit.families.family import family_of
from nomokit.metrics.roles import Role
from nomokit.output.document.structure import Bundle
from nomokit.output.sections import methods, transport
from nomokit.output.sections.checklist import checklist_part
from nomokit.output.sections.common import drawing_part, verdict_part
from nomokit.output.sections.decisions import decisions_part
from nomokit.output.sections.effects import model_part
from nomokit.output.sections.part import Part, Series, bundle
from nomokit.output.sections.patients import patients_part
from nomokit.output.sections.performance import performance_part
from nomokit.output.sections.risk_groups import risk_groups_part
from nomokit.output.sections.selection import selection_part
from nomokit.output.sections.subgroups import centres_part, subgroups_part
from nomokit.output.sections.summary import development_summary
from nomokit.studies.develop import Developed
from nomokit.studies.validate import Validation
from nomokit.wording import count, listing, sentence_case

_IGNORED = (
    "The multivariable intervals and p-values ignore selection: the same data chose these terms, "
    "so the intervals are too narrow and the p-values too small."
)
_ALL_FOLLOW_UP = (
    "All follow-up was used, as there was no evidence that effects differ after the last horizon."
)
_SHRUNK = (
    "The shrinkage factor is the bootstrap's slope. Resamples reused it, so the corrected slope "
    "is no independent test of it."
)


def development_bundle(study: Developed, command: str) -> Bundle:
    model, spec, summary = study.model, study.spec, development_summary(study)
    outcome, tested = model.outcome, summary.series[len(summary.series) - len(study.tests) :]
    drawn = [Series("Development", study.internal.honest, summary.series[0].model), *tested]
    tests = {each.label: test for each, test in zip(tested, study.tests, strict=True)}
    external = {label: test for label, test in tests.items() if test in _external(study)}
    subgroups = {"Development, apparent": study.internal.subgroups}
    subgroups |= {label: test.subgroups for label, test in tests.items()}
    caveat = _IGNORED * study.recipe.selects
    parts = [
        verdict_part(summary, study.findings),
        drawing_part(model, study.columns, spec.drawing, study.candidates),
        _patients(study),
        model_part(
            model,
            study.effects,
            {"Univariable": study.univariable},
            "Multivariable",
            study.hazards,
            caveat,
        ),
        performance_part(summary.series, drawn, outcome),
        selection_part(study),
        decisions_part(drawn, outcome, spec, shared=False),
        risk_groups_part(drawn, outcome, spec),
        transport.case_mix_part(external),
        transport.refit_part(external),
        subgroups_part(subgroups, outcome),
        centres_part(study.centres, outcome),
        methods.methods_part(_methods(study), command, spec.analysis.seed),
    ]
    subtitle = f"{sentence_case(family_of(outcome).regression)}, on {study.flow.name}"
    return bundle(summary.title, subtitle, [*parts, checklist_part(parts)], model)


def _external(study: Developed) -> list[Validation]:
    return [test for test in study.tests if test.assessment.role is Role.EXTERNAL]


def _patients(study: Developed) -> Part:
    flows = [study.flow, *(test.flow for test in _external(study))]
    described = {
        "outcome": study.by_outcome,
        "cohort": study.by_cohort,
        "completeness": study.incomplete,
    }
    whose = "development patients" if study.tests else "patients"
    return patients_part(flows, described, study.model.outcome, whose)


def _methods(study: Developed) -> list[list[str]]:
    model, spec = study.model, study.spec
    patients = [
        methods.on_rows(study.flow, study.internal.patients, "all the candidate terms"),
        methods.on_outcome(model.outcome, model.horizons),
    ]
    if spec.testing.holds_out:
        patients.append(f"{_held_out(spec.testing.holdout)} and used for nothing but testing.")
        held = study.tests[0].patients
        patients += ["Held-out patients were imputed apart, with the model's terms."] * held.imputed
    fitting = [methods.on_terms(study.candidates), methods.on_history(model.origin.history)]
    if study.recipe.late and not study.follow_up_used:
        fitting.append(_ALL_FOLLOW_UP)
    judging = [
        methods.on_metrics(model.outcome, [study.internal.apparent]),
        methods.on_bootstrap(study.internal, _repeated_steps(study)),
        _SHRUNK * spec.testing.shrink,
    ]
    return [patients, [*fitting, study.adequacy.message], judging, _elsewhere(study)]


def _held_out(holdout: float | str | None) -> str:
    if isinstance(holdout, float):
        return f"A random {holdout:.0%}, stratified by outcome, was held out"
    who = f"with “{holdout}”" if holdout else "named by a split that was made beforehand"
    return f"The patients {who} were held out"


def _repeated_steps(study: Developed) -> list[str]:
    ran = {
        "the imputation": study.imputations,
        "the screening": study.recipe.screen,
        "the selection": study.recipe.lasso or study.recipe.stepwise,
        "the tuning": study.selection.lasso and study.selection.lasso.tuning,
        "the choice of follow-up": study.recipe.late,
        "the fit": True,
    }
    return [step for step, did in ran.items() if did]


def _elsewhere(study: Developed) -> list[str]:
    said = []
    if external := _external(study):
        names = listing(test.assessment.name for test in external)
        said.append(f"The model was then applied, unchanged, to {names}.")
        said += [
            methods.on_rows(test.flow, test.patients, "the model's terms") for test in external
        ]
    if study.centres:
        said.append(
            f"Each of {count(len(study.centres.parts), 'centre')} was left out in turn, and "
            "scored by a model made without it if it had enough events."
        )
        said += ["Results were pooled by REML with Hartung-Knapp intervals."] * bool(
            study.centres.pooled
        )
    return said
