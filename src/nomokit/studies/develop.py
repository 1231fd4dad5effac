"""Developing a model, and validating the procedure that made it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import numpy as np

from nomokit.arrays import Columns
from nomokit.cohort.cohort import Cohort
from nomokit.cohort.development import development_cohort
from nomokit.cohort.reading import Source
from nomokit.errors import DataError, OptionError
from nomokit.findings import Finding, flag
from nomokit.fitting.recipe import Recipe, Result
from nomokit.kinds.assessment import Assessment, Plan
from nomokit.kinds.kind import kind_of
from nomokit.metrics.hazards import Proportionality
from nomokit.model.design import Design
from nomokit.model.model import Model
from nomokit.model.parser import parse_formula
from nomokit.model.predictors import Categorical
from nomokit.studies.associations import check_hazards, hazard_findings, univariable
from nomokit.studies.bootstrap import Progress, silent
from nomokit.studies.centres import Centres, leave_centres_out
from nomokit.studies.checks import check_drawing, performance_findings
from nomokit.studies.describing import (
    Description,
    Flow,
    by_outcome,
    compare_incomplete,
    describe,
    flow_of,
    group_of,
)
from nomokit.studies.effects import Contrast
from nomokit.studies.fit import Fitted, Setup, run_recipe, set_up
from nomokit.studies.optimism import (
    Internal,
    internal_line,
    resampling_findings,
    summary_line,
    validate_internally,
)
from nomokit.studies.options import DevelopOptions
from nomokit.studies.patients import decide_on_gaps, split
from nomokit.studies.sample_size import Adequacy, development_adequacy
from nomokit.studies.validate import Validation, read_cohorts, validate_model
from nomokit.wording import count, quoted

_OWN_NAMES = ("apparent", "corrected", "holdout")


@dataclass(frozen=True, eq=False)
class Development:
    """`columns` are the training patients' predictors, kept to measure the nomogram's error.

    `tests` holds the hold-out, if any, and then the external cohorts.
    """

    model: Model
    options: DevelopOptions
    candidates: Design
    recipe: Recipe
    selection: Result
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
    findings: tuple[Finding, ...]
    columns: Columns

    @property
    def assessments(self) -> list[Assessment]:
        own = [self.internal.apparent, self.internal.corrected]
        return [each for each in own if each] + [test.assessment for test in self.tests]


def develop(
    source: Source,
    formula: str,
    options: DevelopOptions,
    external: Mapping[str, Source],
    progress: Progress = silent,
) -> Development:
    _check_external(external, options)
    groupings = list(dict.fromkeys([*options.subgroups, *filter(None, [options.centre])]))
    read = development_cohort(source, parse_formula(formula), replace(options, map=()), groupings)
    sorting = decide_on_gaps(read.cohort, options)
    training, held = sorting.kept, None
    if options.holdout:
        training, held = split(sorting.kept, options.holdout, options.seed)
    setup = set_up(training, read.formula, options)
    recipe, fitted = setup.recipe, run_recipe(setup, setup.recipe, options)
    check_drawing(fitted.model, options, setup.space.design)
    # Read before the long work, so that a fault in one of them costs no waiting.
    others = [
        read_cohorts(each, [fitted.model], None, _for_external(each, source, options), name)[0]
        for name, each in external.items()
    ]
    internal = _internal(setup, recipe, fitted, options, progress)
    if options.shrink:
        recipe = replace(recipe, shrinkage=_shrinkage(internal))
        fitted = run_recipe(setup, recipe, options)
        internal = _internal(setup, recipe, fitted, options, progress)
    model, space = fitted.model, setup.space
    tests = [
        validate_model(model, "", each, model.horizons, options, internal.plan) for each in others
    ]
    if held is not None:
        tests.insert(0, _test_held_out(model, held, internal.plan, options))
    centres = (
        leave_centres_out(setup, recipe, internal.plan, options, progress)
        if options.centre
        else None
    )
    hazards = check_hazards(space, model, fitted.trained.result.fit.terms)
    adequacy = _adequacy(setup, internal)
    findings = (
        *read.cohort.findings,
        *sorting.findings,
        *setup.findings,
        *fitted.findings,
        Finding(adequacy.message, serious=not adequacy.enough),
        *performance_findings(kind_of(model.outcome), internal.apparent, "in development"),
        *hazard_findings(model, hazards),
        *resampling_findings(internal.bootstrap),
        *(finding for test in tests for finding in test.findings),
        *(centres.findings if centres else ()),
    )
    # The other cohorts are coded by the model's levels, which omit any that training lacks.
    cohorts = {"Development": space.patients.cohort}
    cohorts |= {test.assessment.name: test.cohort for test in tests}
    parts = [] if held is None else [group_of("Training", training), group_of("Hold-out", held)]
    return Development(
        model=_with_evidence(model, options, internal, tests, adequacy),
        options=options,
        candidates=space.design,
        recipe=recipe,
        selection=fitted.trained.result,
        separated=fitted.trained.separated,
        imputations=len(space.problems) * space.patients.imputed,
        flow=flow_of(read.cohort, sorting.kept, parts),
        by_outcome=by_outcome(training, options.p_values),
        by_cohort=describe(cohorts, options.p_values) if tests else None,
        incomplete=compare_incomplete(sorting, options.p_values),
        univariable=univariable(space, recipe.terms),
        hazards=hazards,
        internal=internal,
        tests=tuple(tests),
        centres=centres,
        adequacy=adequacy,
        findings=findings,
        columns=space.patients.completed[0],
    )


def _check_external(external: Mapping[str, Source], options: DevelopOptions) -> None:
    if not external and (options.map or options.accept_shift):
        raise OptionError("--map and --accept-shift apply only with --external. Leave them out.")
    if taken := [name for name in external if name.casefold() in _OWN_NAMES]:
        raise OptionError(
            f"An external cohort is named {taken[0]!r}, as the results name figures of their own. "
            "Rename it."
        )


def _for_external(external: Source, source: Source, options: DevelopOptions) -> DevelopOptions:
    """The sheet is the development file's alone. Its encoding holds for files of its format."""
    formats = {
        Path(each).suffix.lower() if isinstance(each, str | PathLike) else None
        for each in (external, source)
    }
    return replace(options, sheet=None, encoding=options.encoding if len(formats) == 1 else None)


def _internal(
    setup: Setup, recipe: Recipe, fitted: Fitted, options: DevelopOptions, progress: Progress
) -> Internal:
    own = fitted.trained.fits[0]
    start = None if own.terms != recipe.terms or recipe.penalises else own.beta
    return validate_internally(setup.space, fitted.model, recipe, start, options, progress)


def _shrinkage(internal: Internal) -> float:
    slope = internal.honest.metrics["slope"].value
    if not slope > 0:
        raise DataError(
            "The bootstrap finds no positive calibration slope, so there is nothing to shrink by: "
            "the predictors carry no reliable signal. Leave out --shrink to see the report."
        )
    return min(slope, 1.0)


def _test_held_out(model: Model, held: Cohort, plan: Plan, options: DevelopOptions) -> Validation:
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
    findings: tuple[Finding, ...] = ()
    if names:
        said = (
            f"{count(unknown.sum(), 'held-out patient')} "
            "could not be scored, as no training patient"
        )
        findings = (flag(f"{said} shares their level of {quoted(names)}. Merge rare levels."),)
    scored = replace(held, predictors=model.design.inputs, columns=columns, findings=findings)
    scored = replace(scored.take(~unknown), rows_read=len(held), without_outcome=0)
    # Whether to impute was decided once, before the split.
    decided = replace(options, missing="impute")
    return validate_model(model, "", scored, model.horizons, decided, plan)


def _adequacy(setup: Setup, internal: Internal) -> Adequacy:
    cohort = setup.space.patients.cohort
    trusted = internal.corrected and internal.corrected.estimate(kind_of(cohort.outcome).headline)
    return development_adequacy(
        len(cohort),
        cohort.events,
        max(sum(setup.space.design.terms[term].width for term in setup.recipe.terms), 1),
        person_time=None if cohort.time is None else float(cohort.time.sum()),
        horizon=max(setup.horizons, default=None),
        c_statistic=trusted.value if trusted else None,
    )


def _with_evidence(
    model: Model,
    options: DevelopOptions,
    internal: Internal,
    tests: list[Validation],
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
