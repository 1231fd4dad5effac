"""Testing models, or columns of risks, on patients that they were not fitted to."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from nomokit.cohort.cohort import Cohort
from nomokit.cohort.validation import validation_cohorts
from nomokit.errors import OptionError
from nomokit.evaluation.case_mix import LocalRefit, Shift, case_mix, local_refit
from nomokit.evaluation.checks import check_drawing, few_events_findings, performance_findings
from nomokit.evaluation.cutoffs import with_youden_corrected
from nomokit.evaluation.describing import Description, Flow, by_outcome, compare_incomplete, flow_of
from nomokit.evaluation.fingerprint import was_fitted_to
from nomokit.evaluation.horizons import check_horizons, choose_horizons
from nomokit.evaluation.judging import Subgroup, by_subgroup, judge, plan_for, predict_sets
from nomokit.evaluation.losses import loss_findings, weigh_losses
from nomokit.evaluation.patients import MissingDataSplit, Patients, complete, decide_on_gaps
from nomokit.families.family import family_of
from nomokit.metrics.assessment import Assessment, Plan, paired_differences
from nomokit.metrics.estimate import Estimate
from nomokit.metrics.hazards import Test
from nomokit.metrics.plan import Predictions, from_risks
from nomokit.metrics.rubin import pooled
from nomokit.model.model import Model
from nomokit.model.parser import parse_response
from nomokit.problems import Problem, flag, note
from nomokit.spec.options import JudgingOptions, ValidateOptions
from nomokit.tables.reading import Source
from nomokit.wording import count, listing, number, quoted

Subject = Model | str
"""A model, or the name of a column of risks."""
NO_RISK = (
    "has no intercept or baseline, so it ranks patients but gives no absolute risk. "
    "Run `nomokit update` to estimate one."
)


@dataclass(frozen=True, eq=False)
class Validation:
    """One model on one cohort. `model` is None for a column of risks.

    `read` has every row with an outcome, and `patients` those used. `apparent` says that the model
    was fitted to these very patients.
    """

    label: str
    model: Model | None
    read: Cohort
    patients: Patients
    predictions: tuple[Predictions, ...]
    flow: Flow
    assessment: Assessment
    shifts: tuple[Shift, ...]
    refit: LocalRefit | None
    subgroups: tuple[Subgroup, ...]
    findings: tuple[Problem, ...]
    apparent: bool

    @property
    def cohort(self) -> Cohort:
        return self.patients.cohort


@dataclass(frozen=True)
class Difference:
    """One model's metric less another's, on the same patients."""

    first: str
    second: str
    metric: str
    horizon: float | None
    estimate: Estimate

    @property
    def z(self) -> float:
        return self.estimate.value / self.estimate.se if self.estimate.se > 0 else math.nan

    @property
    def p(self) -> float:
        return Test(self.z**2, 1).p


@dataclass(frozen=True, eq=False)
class Validations:
    """One or more models on the same patients."""

    options: ValidateOptions
    each: tuple[Validation, ...]
    by_outcome: Description
    incomplete: Description | None
    differences: tuple[Difference, ...]
    findings: tuple[Problem, ...]


@dataclass(frozen=True, eq=False)
class _Entry:
    """A subject, with the patients as it reads them: all with an outcome, and those to be used."""

    label: str
    subject: Subject
    read: Cohort
    kept: Cohort

    @property
    def model(self) -> Model | None:
        return None if isinstance(self.subject, str) else self.subject


def validate(
    subjects: Mapping[str, Subject], source: Source, options: ValidateOptions
) -> Validations:
    cohorts = read_cohorts(source, list(subjects.values()), options.outcome, options)
    refuse_reserved_name(cohorts[0].name)
    unit = cohorts[0].outcome.time_unit
    subjects = {
        label: s if isinstance(s, str) else s.in_unit(unit) for label, s in subjects.items()
    }
    if len(subjects) == 1 and isinstance(only := next(iter(subjects.values())), Model):
        check_drawing(only, options)
    missing_split = _shared_patients(cohorts, subjects, options)
    horizons, on_horizons = validation_horizons(subjects, missing_split.kept, options)
    entries = [
        _Entry(label, subject, read, read.take(read.rows.searchsorted(missing_split.kept.rows)))
        for (label, subject), read in zip(subjects.items(), cohorts, strict=True)
    ]
    each = _validate_together(entries, horizons, options)
    # A model on its own patients would win unfairly.
    pairs = combinations([one for one in each if not one.apparent], 2)
    return Validations(
        options,
        tuple(each),
        by_outcome(missing_split.kept, options.p_values),
        compare_incomplete(missing_split, options.p_values),
        tuple(found for pair in pairs for found in _differences(pair, horizons)),
        (*(f for one in each for f in one.findings), *missing_split.findings, *on_horizons),
    )


def refuse_reserved_name(name: str, *also: str) -> None:
    """Results tell a model's own figures from another cohort's by name."""
    if name.casefold() in ("apparent", "corrected", *also):
        raise OptionError(
            f"A cohort is named {name!r}, as the results name figures of their own. Rename it."
        )


def read_cohorts(
    source: Source,
    subjects: Sequence[Subject],
    outcome: str | None,
    options: JudgingOptions,
    name: str | None = None,
) -> tuple[Cohort, ...]:
    response = None if outcome is None else parse_response(outcome)
    cohorts = validation_cohorts(
        source, subjects, response, options, options.subgroups, needs_auxiliaries=name is None
    )
    if name is None:
        return cohorts
    # Beside the development cohort's findings, these must say whose they are.
    return tuple(
        replace(
            c,
            name=name,
            findings=tuple(replace(f, message=f"{name}: {f.message}") for f in c.findings),
        )
        for c in cohorts
    )


def validate_model(
    model: Model,
    cohort: Cohort,
    horizons: Sequence[float],
    options: JudgingOptions,
    earlier: Plan | None = None,
    refit: bool = True,
) -> Validation:
    missing_split = decide_on_gaps(cohort, options)
    entry = _Entry("", model, cohort, missing_split.kept)
    (found,) = _validate_together([entry], horizons, options, earlier, refit)
    on_gaps = (replace(f, message=f"{cohort.name}: {f.message}") for f in missing_split.findings)
    return replace(found, findings=(*found.findings, *on_gaps))


def _shared_patients(
    cohorts: Sequence[Cohort], subjects: Mapping[str, Subject], options: ValidateOptions
) -> MissingDataSplit:
    """The same patients for every model. A risk that other software did not give is not imputed."""
    predictors = {p.name: p for cohort in reversed(cohorts) for p in cohort.predictors}
    columns = {name: values for c in reversed(cohorts) for name, values in c.columns.items()}
    joint = replace(cohorts[0], predictors=tuple(predictors.values()), columns=columns)
    pairs = zip(subjects.values(), cohorts, strict=True)
    if any(isinstance(subject, str) and cohort.incomplete.any() for subject, cohort in pairs):
        if options.missing == "impute":
            raise OptionError("A column of risks cannot be imputed. Leave out --missing impute.")
        options = replace(options, missing="drop", imputations=None, auxiliary=())
    return decide_on_gaps(joint, options)


def validation_horizons(
    subjects: Mapping[str, Subject], cohort: Cohort, options: JudgingOptions
) -> tuple[tuple[float, ...], tuple[Problem, ...]]:
    """The stated horizons, or those that all the models share."""
    columns = [subject for subject in subjects.values() if isinstance(subject, str)]
    if columns and cohort.time is not None and len(options.times) != 1:
        raise OptionError(
            f"Say at what time column {columns[0]!r} gives the risk, with one value of --horizons."
        )
    own = [set(s.horizons) for s in subjects.values() if isinstance(s, Model) and s.horizons]
    shared = sorted(set.intersection(*own)) if own else []
    if own and not shared and not options.times:
        every = listing(map(number, sorted(set.union(*own))))
        raise OptionError(
            f"The models {quoted(subjects)} share no horizon (they have {every}). Give --horizons."
        )
    return choose_horizons(cohort, options.times or shared)


def _validate_together(
    entries: Sequence[_Entry],
    horizons: Sequence[float],
    options: JudgingOptions,
    earlier: Plan | None = None,
    refit: bool = True,
) -> list[Validation]:
    """The subjects share one imputation and one model of censoring, so that they compare fairly."""
    readings = [(each.kept, each.model.design if each.model else None) for each in entries]
    completed = complete(readings, horizons, options)
    on_horizons = check_horizons(entries[0].kept, horizons)
    predicted = [
        _predictions(entry, patients, horizons)
        for entry, patients in zip(entries, completed, strict=True)
    ]
    scores = [[each.score for each in sets] for sets in predicted]
    weighted = weigh_losses(completed[0], scores, horizons, options)
    shared = (*on_horizons, *loss_findings(weighted, options))
    found = []
    for entry, own, predictions in zip(entries, completed, predicted, strict=True):
        patients = replace(own, samples=weighted.samples)
        one = _validate(entry, patients, predictions, horizons, options, earlier)
        local = None
        if entry.model and refit:
            local = local_refit(entry.model, patients, max(horizons, default=math.inf))
        found.append(replace(one, refit=local, findings=(*one.findings, *shared)))
    return found


def _predictions(entry: _Entry, patients: Patients, horizons: Sequence[float]) -> list[Predictions]:
    if entry.model:
        return predict_sets(entry.model, patients, horizons)
    (risks,) = patients.cohort.columns.values()
    return [from_risks(risks, entry.read.outcome.link)] * len(patients.completed)


def _validate(
    entry: _Entry,
    patients: Patients,
    predictions: Sequence[Predictions],
    horizons: Sequence[float],
    options: JudgingOptions,
    earlier: Plan | None,
) -> Validation:
    label, model, read = entry.label, entry.model, entry.read
    apparent = model is not None and was_fitted_to(model, read, entry.kept)
    plan = plan_for(patients, predictions[0], horizons, options, earlier)
    judged = judge(read.name, patients, predictions, plan)
    if earlier is None:
        judged = with_youden_corrected(judged, patients.sample, predictions[0], options.seed)
    where = f"of {label} in {read.name!r}" if label else f"in {read.name!r}"
    findings = (
        *([_own_patients_flag(label, read)] if apparent else []),
        *read.findings,
        *few_events_findings(judged, read.outcome.timed),
        *performance_findings(family_of(read.outcome), judged, where),
        *_prediction_findings(label or "The model", predictions[0]),
    )
    return Validation(
        label,
        model,
        read,
        patients,
        tuple(predictions),
        flow_of(read, entry.kept),
        replace(judged, name="apparent") if apparent else judged,
        case_mix(model, entry.kept) if model else (),
        None,
        by_subgroup(patients, predictions, plan, options.subgroups),
        findings,
        apparent,
    )


def _own_patients_flag(label: str, cohort: Cohort) -> Problem:
    return flag(
        f"{cohort.name!r} holds the development patients of {label!r}: it was fitted to them. Its "
        "figures here are apparent, so too optimistic, and no paired test includes it. Give other "
        "patients, or read the corrected figures of `nomokit develop`."
    )


def _prediction_findings(label: str, predictions: Predictions) -> list[Problem]:
    findings = []
    if predictions.offsets is None:
        findings.append(flag(f"{label} {NO_RISK}"))
    if np.ptp(predictions.score) == 0:
        findings.append(flag(f"{label} gives every patient the same risk, so it has no slope."))
    if predictions.stated is not None and (certain := np.isin(predictions.stated, (0, 1)).sum()):
        said = f"{label} gives {count(certain, 'patient')} a risk of exactly 0 or 1. All are kept;"
        findings.append(note(f"{said} the slope and curve take those risks as just inside."))
    return findings


def _differences(pair: Sequence[Validation], horizons: Sequence[float]) -> list[Difference]:
    first, second = pair
    times = np.array(horizons or [0.0])
    sets = zip(first.patients.samples, first.predictions, second.predictions, strict=True)
    gaps = pooled([paired_differences(sample, both, times) for sample, *both in sets])
    return [Difference(first.label, second.label, *key, gap) for key, gap in gaps.items()]
