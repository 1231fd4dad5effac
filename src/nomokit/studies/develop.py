"""Developing a model, and validating the procedure that made it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from pandas import DataFrame

from nomokit.arrays import Columns
from nomokit.cohort.development import development_cohort
from nomokit.errors import DataError
from nomokit.evaluation.associations import check_hazards, hazard_findings, univariable
from nomokit.evaluation.centres import Centres, leave_centres_out
from nomokit.evaluation.checks import check_drawing, performance_findings
from nomokit.evaluation.describing import (
    Description,
    Flow,
    by_outcome,
    compare_incomplete,
    describe,
    flow_of,
    group_of,
)
from nomokit.evaluation.effects import Contrast, Effects, effects_of
from nomokit.evaluation.fingerprint import remembering
from nomokit.evaluation.holdout import split
from nomokit.evaluation.influence import influence_findings
from nomokit.evaluation.losses import loss_findings
from nomokit.evaluation.modelling import Fitted, Setup, follow_up_used, run_recipe, set_up
from nomokit.evaluation.optimism import (
    Internal,
    internal_line,
    resampling_findings,
    summary_line,
    validate_internally,
)
from nomokit.evaluation.patients import decide_on_gaps
from nomokit.evaluation.training import Workspace
from nomokit.families.family import family_of
from nomokit.fitting.recipe import Chosen, Recipe
from nomokit.metrics.hazards import Proportionality
from nomokit.metrics.roles import Role
from nomokit.model.design import Design
from nomokit.model.model import Model
from nomokit.model.parser import parse_formula
from nomokit.monitor import Monitor, reach
from nomokit.problems import Problem, flag, note
from nomokit.spec.section import leave_out
from nomokit.spec.study import StudySpec
from nomokit.studies.other_patients import read_external, validate_on_others
from nomokit.studies.sample_size import Adequacy, development_adequacy
from nomokit.studies.validate import Validation


@dataclass(frozen=True, eq=False)
class Developed:
    """`columns` are the training patients' predictors, kept to measure the nomogram's error.

    `tests` holds the hold-out, if any, and then the external cohorts. `split` names patients, so
    it is no part of the report.
    """

    model: Model
    spec: StudySpec
    candidates: Design
    recipe: Recipe
    selection: Chosen
    follow_up_used: str
    separated: tuple[int, ...]
    imputations: int
    flow: Flow
    by_outcome: Description
    by_cohort: Description | None
    incomplete: Description | None
    effects: Effects
    univariable: tuple[Contrast, ...]
    hazards: Proportionality | None
    internal: Internal
    tests: tuple[Validation, ...]
    centres: Centres | None
    adequacy: Adequacy
    findings: tuple[Problem, ...]
    columns: Columns
    split: DataFrame | None


def develop(spec: StudySpec, monitor: Monitor) -> Developed:
    groupings = list(dict.fromkeys([*spec.report.subgroups, *filter(None, [spec.testing.centre])]))
    formula = parse_formula(spec.new.formula)
    read = development_cohort(
        spec.patients.data,
        formula,
        spec.cohort,
        groupings,
        spec.testing.conditions,
        spec.analysis.unit,
    )
    missing_split = decide_on_gaps(read.cohort, spec.analysis.missing)
    divided = split(read, missing_split, spec)
    training, held = divided.training, divided.held
    reach(monitor, "Fitting")
    setup = set_up(training, read.formula, spec)
    fitted = run_recipe(setup, setup.recipe, spec)
    # A fault in the drawing's options or in another cohort should cost no waiting.
    check_drawing(fitted.model, spec.drawing, setup.space.design)
    own = (read.cohort, missing_split.kept, training)
    others = read_external(fitted.model, own, spec)
    recipe, fitted, internal = _validated(setup, fitted, spec, monitor)
    space, model = fitted.trained.space, remembering(fitted.model, *own)
    reach(monitor, "Testing")
    tests = validate_on_others(fitted.model, held, others, internal.plan, spec)
    centres = leave_centres_out(setup, recipe, internal.plan, spec, monitor)
    adequacy = _adequacy(setup, space, internal)
    # The other cohorts are coded by the model's levels, which omit any that training lacks.
    cohorts = {"Development": space.patients.cohort} | {
        "Hold-out" if t.assessment.role is Role.HOLDOUT else t.assessment.cohort: t.cohort
        for t in tests
    }
    parts = [] if held is None else [group_of("Development", training), group_of("Hold-out", held)]
    study = Developed(
        model=_with_evidence(model, spec, internal, tests, adequacy),
        spec=spec,
        candidates=space.design,
        recipe=recipe,
        selection=fitted.trained.result,
        follow_up_used=follow_up_used(space),
        separated=fitted.trained.separated,
        imputations=len(space.regressions) * space.patients.imputed,
        flow=flow_of(read.cohort, missing_split.kept, parts),
        by_outcome=by_outcome(training, spec.report.p_values),
        by_cohort=describe(cohorts, spec.report.p_values) if tests else None,
        incomplete=compare_incomplete(missing_split, spec.report.p_values),
        effects=effects_of(fitted.model),
        univariable=univariable(space, recipe.terms),
        hazards=check_hazards(space, fitted.model, fitted.trained.result.fit.terms),
        internal=internal,
        tests=tests,
        centres=centres,
        adequacy=adequacy,
        findings=(
            *read.cohort.findings,
            *missing_split.findings,
            *setup.findings,
            *fitted.findings,
            *(() if recipe.penalises else influence_findings(space, fitted.trained.fits[0].terms)),
        ),
        columns=space.patients.completed[0],
        split=divided.table,
    )
    return replace(study, findings=(*study.findings, *_findings_on_results(study)))


def _findings_on_results(study: Developed) -> Iterator[Problem]:
    yield (note if study.adequacy.enough else flag)(study.adequacy.message, code="sample-size")
    yield from performance_findings(
        family_of(study.model.outcome), study.internal.apparent, "in development"
    )
    yield from hazard_findings(study.model, study.hazards)
    yield from loss_findings(study.internal.patients, study.spec)
    yield from resampling_findings(study.internal.bootstrap)
    yield from (finding for test in study.tests for finding in test.findings)
    yield from study.centres.findings if study.centres else ()


def _validated(
    setup: Setup, fitted: Fitted, spec: StudySpec, monitor: Monitor
) -> tuple[Recipe, Fitted, Internal]:
    """The final recipe, its fit and its internal validation. Shrinkage takes a second round."""
    recipe, internal = setup.recipe, _internal(setup, setup.recipe, fitted, spec, monitor)
    if spec.testing.shrink:
        recipe = replace(recipe, shrinkage=_shrinkage(internal, fitted))
        fitted = run_recipe(setup, recipe, spec)
        internal = _internal(setup, recipe, fitted, spec, monitor)
    return recipe, fitted, internal


def _internal(
    setup: Setup, recipe: Recipe, fitted: Fitted, spec: StudySpec, monitor: Monitor
) -> Internal:
    own = fitted.trained.fits[0]
    start = None if own.terms != recipe.terms or recipe.penalises else own.beta
    if recipe.late and not follow_up_used(fitted.trained.space):
        recipe = replace(recipe, late=recipe.late.in_resamples())
    return validate_internally(setup.space, fitted.model, recipe, start, spec, monitor)


def _shrinkage(internal: Internal, fitted: Fitted) -> float:
    """The corrected slope over the follow-up that the fit used."""
    cut = follow_up_used(fitted.trained.space)
    slope = (internal.honest.slope if cut else internal.honest.metrics["slope"]).value
    if not slope > 0:
        raise DataError(
            "The bootstrap finds no positive calibration slope, so there is nothing to shrink by: "
            "the predictors carry no reliable signal. Leave out --shrink to see the report.",
            code="nothing-to-shrink",
            option="shrink",
            remedies=[leave_out("shrink")],
        )
    return min(slope, 1.0)


def _adequacy(setup: Setup, used: Workspace, internal: Internal) -> Adequacy:
    cohort = setup.space.patients.cohort
    trusted = internal.corrected and internal.corrected.estimate(family_of(cohort.outcome).headline)
    return development_adequacy(
        len(cohort),
        round(used.regressions[0].sample.events),
        max(sum(setup.space.design.terms[term].width for term in setup.recipe.terms), 1),
        person_time=None if cohort.time is None else float(cohort.time.clip(max=used.end).sum()),
        horizon=max(setup.horizons, default=None),
        c_statistic=trusted.value if trusted else None,
    )


def _with_evidence(
    model: Model,
    spec: StudySpec,
    internal: Internal,
    tests: Sequence[Validation],
    adequacy: Adequacy,
) -> Model:
    """The model with its validation and limits, which travel with it into the calculator."""
    lines = [internal_line(model, internal)]
    for judged in (test.assessment for test in tests):
        setting = (
            "Held-out patients" if judged.role is Role.HOLDOUT else f"External, in {judged.name}"
        )
        lines.append(summary_line(model, judged, setting))
    limits = [*model.origin.limits, *([] if adequacy.enough else [adequacy.message])]
    if not spec.others.external:
        limits.append("It has not been tested on patients from elsewhere.")
    origin = replace(
        model.origin, title=spec.report.title or "", validation=tuple(lines), limits=tuple(limits)
    )
    return replace(model, origin=origin)
