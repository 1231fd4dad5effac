"""The patients that a newly developed model is tested on: held out, or from elsewhere."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nomokit.cohort.cohort import Cohort
from nomokit.cohort.validation import validation_cohorts
from nomokit.errors import DataError, NomokitError
from nomokit.evaluation.fingerprint import remembering, was_fitted_to
from nomokit.metrics.assessment import Plan
from nomokit.metrics.roles import Role
from nomokit.model.model import Model
from nomokit.model.predictors import Categorical
from nomokit.problems import Problem, flag
from nomokit.spec.sources import External
from nomokit.spec.study import StudySpec
from nomokit.studies.validate import Validation, validate_model
from nomokit.wording import count, quoted


def read_external(model: Model, own: Sequence[Cohort], spec: StudySpec) -> list[Cohort]:
    """The other cohorts. One that holds just the model's `own` patients stops the run."""
    cohorts = [_read(each, model, spec) for each in spec.others.external]
    for cohort in cohorts:
        if was_fitted_to(remembering(model, *(c for c in own if len(c) == len(cohort))), cohort):
            raise DataError(
                f"The external cohort {cohort.name!r} holds the very patients that the model was "
                "developed on. Give other patients, or leave it out of --external.",
                code="own-patients",
                option="external",
            )
    return cohorts


def _read(external: External, model: Model, spec: StudySpec) -> Cohort:
    options, subgroups = external.options(spec.cohort, spec.patients.data), spec.report.subgroups
    try:
        (cohort,) = validation_cohorts(
            external.data, [model], None, options, subgroups, needs_auxiliaries=False
        )
    except NomokitError as error:
        error.problem = _about(external, error.problem)
        error.args = (error.problem.message,)
        raise
    findings = tuple(_about(external, each) for each in cohort.findings)
    return replace(cohort, name=external.name, findings=findings)


def _about(external: External, problem: Problem) -> Problem:
    """A problem that says whose it is. A change of shared keys would misread the other cohorts."""
    safe = {"map", "accept", "accept_shift", "missing_codes"} - external.own.keys()
    remedies = tuple(each for each in problem.remedies if {*each.sets, *each.adds} <= safe)
    advice = " Give such keys for this cohort alone, under [[external]] in a study file."
    advice *= len(remedies) < len(problem.remedies)
    return replace(
        problem, message=f"{external.name}: {problem.message}{advice}", remedies=remedies
    )


def validate_on_others(
    model: Model, held: Cohort | None, external: list[Cohort], plan: Plan, spec: StudySpec
) -> tuple[Validation, ...]:
    """The hold-out, if any, and then the external cohorts."""
    own = [] if held is None else [_test_held_out(model, held, plan, spec)]
    return (
        *own,
        *(validate_model(model, each, Role.EXTERNAL, spec, plan) for each in external),
    )


def _test_held_out(model: Model, held: Cohort, plan: Plan, spec: StudySpec) -> Validation:
    """A level that only held-out patients have is unknown to the model, so they go unscored."""
    columns, unknown, names = {}, np.zeros(len(held), np.bool_), []
    own = {predictor.name: predictor for predictor in held.predictors}
    for predictor in model.design.inputs:
        values, theirs = held.columns[predictor.name], own[predictor.name]
        columns[predictor.name] = values
        if isinstance(predictor, Categorical) and isinstance(theirs, Categorical):
            columns[predictor.name] = theirs.recoded(values, predictor.levels)
            lost = np.isnan(columns[predictor.name]) & ~np.isnan(values)
            unknown |= lost
            names += [predictor.name] * bool(lost.any())
    findings: tuple[Problem, ...] = ()
    if names:
        said = (
            f"{count(unknown.sum(), 'held-out patient')} "
            "could not be scored, as no training patient"
        )
        findings = (
            flag(
                f"{said} shares their level of {quoted(names)}. Merge rare levels.",
                code="level-only-held-out",
                column=names[0],
            ),
        )
    scored = replace(held, predictors=model.design.inputs, columns=columns, findings=findings)
    scored = replace(scored.take(~unknown), rows_read=len(held), without_outcome=0)
    return validate_model(model, scored, Role.HOLDOUT, spec, plan)
