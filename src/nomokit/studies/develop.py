"""Developing a model, and validating the procedure that made it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from nomokit.arrays import Columns
from nomokit.cohort.development import development_cohort
from nomokit.errors import DataError
from nomokit.evaluation.associations import check_hazards, hazard_findings, univariable
from nomokit.evaluation.bootstrap import Progress, silent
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
from nomokit.evaluation.effects import Contrast
from nomokit.evaluation.fingerprint import remembering
from nomokit.evaluation.losses import loss_findings
from nomokit.evaluation.modelling import Fitted, Setup, follow_up_used, run_recipe, set_up
from nomokit.evaluation.optimism import (
    Internal,
    internal_line,
    resampling_findings,
    summary_line,
    validate_internally,
)
from nomokit.evaluation.patients import decide_on_gaps, split
from nomokit.evaluation.training import Workspace
from nomokit.families.family import family_of
from nomokit.fitting.recipe import Chosen, Recipe
from nomokit.metrics.hazards import Proportionality
from nomokit.model.design import Design
from nomokit.model.model import Model
from nomokit.model.parser import parse_formula
from nomokit.problems import Problem, flag, note
from nomokit.spec.options import DevelopOptions
from nomokit.studies.other_patients import check_external, read_external, validate_on_others
from nomokit.studies.sample_size import Adequacy, development_adequacy
from nomokit.studies.validate import Validation
from nomokit.tables.reading import Source


@dataclass(frozen=True, eq=False)
class Developed:
    """`columns` are the training patients' predictors, kept to measure the nomogram's error.

    `tests` holds the hold-out, if any, and then the external cohorts.
    """

    model: Model
    options: DevelopOptions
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
    univariable: tuple[Contrast, ...]
    hazards: Proportionality | None
    internal: Internal
    tests: tuple[Validation, ...]
    centres: Centres | None
    adequacy: Adequacy
    findings: tuple[Problem, ...]
    columns: Columns


def develop(
    source: Source,
    formula: str,
    options: DevelopOptions,
    external: Mapping[str, Source],
    progress: Progress = silent,
) -> Developed:
    check_external(external, options)
    groupings = list(dict.fromkeys([*options.subgroups, *filter(None, [options.centre])]))
    read = development_cohort(source, parse_formula(formula), options, groupings)
    missing_split = decide_on_gaps(read.cohort, options)
    training, held = split(missing_split.kept, options.holdout, options.seed)
    setup = set_up(training, read.formula, options)
    fitted = run_recipe(setup, setup.recipe, options)
    # A fault in the drawing's options or in another cohort should cost no waiting.
    check_drawing(fitted.model, options, setup.space.design)
    own = (read.cohort, missing_split.kept, training)
    others = read_external(external, source, fitted.model, own, options)
    recipe, fitted, internal = _validated(setup, fitted, options, progress)
    space, model = fitted.trained.space, remembering(fitted.model, *own)
    tests = validate_on_others(fitted.model, held, others, internal.plan, options)
    centres = leave_centres_out(setup, recipe, internal.plan, options, progress)
    adequacy = _adequacy(setup, space, internal)
    # The other cohorts are coded by the model's levels, which omit any that training lacks.
    cohorts = {"Development": space.patients.cohort} | {t.cohort.name: t.cohort for t in tests}
    parts = [] if held is None else [group_of("Development", training), group_of("Hold-out", held)]
    study = Developed(
        model=_with_evidence(model, options, internal, tests, adequacy),
        options=options,
        candidates=space.design,
        recipe=recipe,
        selection=fitted.trained.result,
        follow_up_used=follow_up_used(space),
        separated=fitted.trained.separated,
        imputations=len(space.regressions) * space.patients.imputed,
        flow=flow_of(read.cohort, missing_split.kept, parts),
        by_outcome=by_outcome(training, options.p_values),
        by_cohort=describe(cohorts, options.p_values) if tests else None,
        incomplete=compare_incomplete(missing_split, options.p_values),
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
        ),
        columns=space.patients.completed[0],
    )
    return replace(study, findings=(*study.findings, *_findings_on_results(study)))


def _findings_on_results(study: Developed) -> Iterator[Problem]:
    yield (note if study.adequacy.enough else flag)(study.adequacy.message)
    yield from performance_findings(
        family_of(study.model.outcome), study.internal.apparent, "in development"
    )
    yield from hazard_findings(study.model, study.hazards)
    yield from loss_findings(study.internal.patients, study.options)
    yield from resampling_findings(study.internal.bootstrap)
    yield from (finding for test in study.tests for finding in test.findings)
    yield from study.centres.findings if study.centres else ()


def _validated(
    setup: Setup, fitted: Fitted, options: DevelopOptions, progress: Progress
) -> tuple[Recipe, Fitted, Internal]:
    """The final recipe, its fit and its internal validation. Shrinkage takes a second round."""
    recipe, internal = setup.recipe, _internal(setup, setup.recipe, fitted, options, progress)
    if options.shrink:
        recipe = replace(recipe, shrinkage=_shrinkage(internal, fitted))
        fitted = run_recipe(setup, recipe, options)
        internal = _internal(setup, recipe, fitted, options, progress)
    return recipe, fitted, internal


def _internal(
    setup: Setup, recipe: Recipe, fitted: Fitted, options: DevelopOptions, progress: Progress
) -> Internal:
    own = fitted.trained.fits[0]
    start = None if own.terms != recipe.terms or recipe.penalises else own.beta
    if recipe.late and not follow_up_used(fitted.trained.space):
        recipe = replace(recipe, late=recipe.late.in_resamples())
    return validate_internally(setup.space, fitted.model, recipe, start, options, progress)


def _shrinkage(internal: Internal, fitted: Fitted) -> float:
    """The corrected slope over the follow-up that the fit used."""
    cut = follow_up_used(fitted.trained.space)
    slope = (internal.honest.slope if cut else internal.honest.metrics["slope"]).value
    if not slope > 0:
        raise DataError(
            "The bootstrap finds no positive calibration slope, so there is nothing to shrink by: "
            "the predictors carry no reliable signal. Leave out --shrink to see the report."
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
    options: DevelopOptions,
    internal: Internal,
    tests: Sequence[Validation],
    adequacy: Adequacy,
) -> Model:
    """The model with its validation and limits, which travel with it into the calculator."""
    lines = [internal_line(model, internal)]
    for judged in (test.assessment for test in tests):
        setting = "Held-out patients" if judged.name == "holdout" else f"External, in {judged.name}"
        lines.append(summary_line(model, judged, setting))
    limits = [*model.origin.limits, *([] if adequacy.enough else [adequacy.message])]
    if len(tests) == bool(options.holdout):
        limits.append("It has not been tested on patients from elsewhere.")
    origin = replace(
        model.origin, title=options.title or "", validation=tuple(lines), limits=tuple(limits)
    )
    return replace(model, origin=origin)
