"""The patients that a newly developed model is tested on: held out, or from elsewhere."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from nomokit.cohort.cohort import Cohort
from nomokit.errors import DataError, OptionError
from nomokit.evaluation.fingerprint import remembering, was_fitted_to
from nomokit.metrics.assessment import Plan
from nomokit.model.model import Model
from nomokit.model.predictors import Categorical
from nomokit.problems import Problem, flag
from nomokit.spec.options import DevelopOptions
from nomokit.studies.validate import Validation, read_cohorts, refuse_reserved_name, validate_model
from nomokit.tables.reading import Source
from nomokit.wording import count, quoted


def check_external(external: Mapping[str, Source], options: DevelopOptions) -> None:
    if not external and (options.map or options.accept_shift):
        raise OptionError("--map and --accept-shift apply only with --external. Leave them out.")
    for name in external:
        refuse_reserved_name(name, "holdout")


def read_external(
    external: Mapping[str, Source],
    source: Source,
    model: Model,
    own: Sequence[Cohort],
    options: DevelopOptions,
) -> list[Cohort]:
    """The other cohorts. One that holds just the model's `own` patients stops the run."""
    cohorts = [
        read_cohorts(each, [model], None, _for_external(each, source, options), name)[0]
        for name, each in external.items()
    ]
    for cohort in cohorts:
        if was_fitted_to(remembering(model, *(c for c in own if len(c) == len(cohort))), cohort):
            raise DataError(
                f"The external cohort {cohort.name!r} holds the very patients that the model was "
                "developed on. Give other patients, or leave it out of --external."
            )
    return cohorts


def _for_external(external: Source, source: Source, options: DevelopOptions) -> DevelopOptions:
    """The sheet is the development file's alone. Its encoding holds for files of its format."""
    formats = {
        Path(each).suffix.lower() if isinstance(each, str | PathLike) else None
        for each in (external, source)
    }
    return replace(options, sheet=None, encoding=options.encoding if len(formats) == 1 else None)


def validate_on_others(
    model: Model, held: Cohort | None, external: list[Cohort], plan: Plan, options: DevelopOptions
) -> tuple[Validation, ...]:
    """The hold-out, if any, and then the external cohorts."""
    own = [] if held is None else [_test_held_out(model, held, plan, options)]
    return (
        *own,
        *(validate_model(model, each, model.horizons, options, plan) for each in external),
    )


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
    findings: tuple[Problem, ...] = ()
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
    return validate_model(model, scored, model.horizons, decided, plan, refit=False)
