"""Testing models, or columns of risks, on patients that they were not fitted to."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from nomokit.cohort.cohort import Cohort
from nomokit.cohort.validation import validation_cohorts
from nomokit.errors import ModelError, OptionError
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
from nomokit.metrics.roles import Role
from nomokit.metrics.rubin import pooled
from nomokit.model.model import Model
from nomokit.model.parser import parse_response
from nomokit.monitor import Monitor, reach
from nomokit.problems import Problem, flag, note
from nomokit.spec.analysis import Missing
from nomokit.spec.section import leave_out
from nomokit.spec.study import StudySpec
from nomokit.wording import count, listing, number, quoted

Subject = Model | str
"""A model, or the name of a column of risks."""
NO_RISK = "no-absolute-risk"
"""The code of the finding that a model only ranks patients."""


@dataclass(frozen=True, eq=False)
class Validation:
    """One model on one cohort. `model` is None for a column of risks.

    `read` has every row with an outcome, and `patients` those used.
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

    @property
    def apparent(self) -> bool:
        """Whether the model was fitted to these very patients."""
        return self.assessment.role is Role.APPARENT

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

    spec: StudySpec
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
    role: Role
    read: Cohort
    kept: Cohort

    @property
    def model(self) -> Model | None:
        return None if isinstance(self.subject, str) else self.subject


def validate(subjects: Mapping[str, Subject], spec: StudySpec, monitor: Monitor) -> Validations:
    response = None if spec.given.outcome is None else parse_response(spec.given.outcome)
    listed = list(subjects.values())
    cohorts = validation_cohorts(
        spec.patients.data,
        listed,
        response,
        spec.cohort,
        spec.report.subgroups,
        unit=spec.analysis.unit,
    )
    _check_options(listed, cohorts[0], spec)
    gaps = _shared_patients(cohorts, subjects, spec.analysis.missing)
    entries = [
        _entry(label, subject, read, read.take(read.rows.searchsorted(gaps.kept.rows)))
        for (label, subject), read in zip(subjects.items(), cohorts, strict=True)
    ]
    horizons, on_horizons = validation_horizons(
        {e.label: e.subject for e in entries}, gaps.kept, spec
    )
    reach(monitor, "Testing")
    each = _validate_together(entries, horizons, spec)
    # A model on its own patients would win unfairly.
    pairs = combinations([one for one in each if not one.apparent], 2)
    return Validations(
        spec,
        tuple(each),
        by_outcome(gaps.kept, spec.report.p_values),
        compare_incomplete(gaps, spec.report.p_values),
        tuple(found for pair in pairs for found in _differences(pair, horizons)),
        (*(f for one in each for f in one.findings), *gaps.findings, *on_horizons),
    )


def _check_options(subjects: Sequence[Subject], cohort: Cohort, spec: StudySpec) -> None:
    """Refuse what these models or this outcome cannot use. An update gives a model its risks."""
    models = [each for each in subjects if isinstance(each, Model)]
    if cohort.time is None:
        spec.refuse_for_binary()
    if len(subjects) == 1 and models:
        check_drawing(models[0], spec.drawing)
    asked = [key for key in ("thresholds", "risk_groups") if key in spec.keys()]  # noqa: SIM118
    if asked and spec.task == "validate" and any(each.baseline is None for each in models):
        raise ModelError(
            "This model gives no absolute risk, so --thresholds and --risk-groups do not apply. "
            "Leave them out, or run `nomokit update` first.",
            code=NO_RISK,
            option=asked[0],
            remedies=[leave_out(*asked)],
        )


def _entry(label: str, subject: Subject, read: Cohort, kept: Cohort) -> _Entry:
    if isinstance(subject, str):
        return _Entry(label, subject, Role.EXTERNAL, read, kept)
    role = Role.APPARENT if was_fitted_to(subject, read, kept) else Role.EXTERNAL
    return _Entry(label, subject.in_unit(read.outcome.time_unit), role, read, kept)


def validate_model(
    model: Model, cohort: Cohort, role: Role, spec: StudySpec, plan: Plan
) -> Validation:
    """A new model on held-out or external patients, at the cut-offs of its development."""
    # For a hold-out, whether to impute was decided once, before the split.
    gaps = decide_on_gaps(cohort, "impute" if role is Role.HOLDOUT else spec.analysis.missing)
    entry = _Entry("", model, role, cohort, gaps.kept)
    (found,) = _validate_together([entry], model.horizons, spec, plan)
    on_gaps = (replace(f, message=f"{cohort.name}: {f.message}") for f in gaps.findings)
    return replace(found, findings=(*found.findings, *on_gaps))


def _shared_patients(
    cohorts: Sequence[Cohort], subjects: Mapping[str, Subject], missing: Missing
) -> MissingDataSplit:
    """The same patients for every model. A risk that other software did not give is not imputed."""
    predictors = {p.name: p for cohort in reversed(cohorts) for p in cohort.predictors}
    columns = {name: values for c in reversed(cohorts) for name, values in c.columns.items()}
    joint = replace(cohorts[0], predictors=tuple(predictors.values()), columns=columns)
    pairs = zip(subjects.values(), cohorts, strict=True)
    if any(isinstance(subject, str) and cohort.incomplete.any() for subject, cohort in pairs):
        if missing == "impute":
            raise OptionError(
                "A column of risks cannot be imputed. Leave out --missing impute.",
                code="idle-option",
                option="missing",
                remedies=[leave_out("missing")],
            )
        missing = "drop"
    return decide_on_gaps(joint, missing)


def validation_horizons(
    subjects: Mapping[str, Subject], cohort: Cohort, spec: StudySpec
) -> tuple[tuple[float, ...], tuple[Problem, ...]]:
    """The stated horizons, or those that all the models share."""
    columns = [subject for subject in subjects.values() if isinstance(subject, str)]
    if columns and cohort.time is not None and len(spec.analysis.times) != 1:
        raise OptionError(
            f"Say at what time column {columns[0]!r} gives the risk, with one value of --horizons.",
            code="missing-option",
            option="horizons",
        )
    own = [set(s.horizons) for s in subjects.values() if isinstance(s, Model) and s.horizons]
    shared = sorted(set.intersection(*own)) if own else []
    if own and not shared and not spec.analysis.times:
        every = listing(map(number, sorted(set.union(*own))))
        raise OptionError(
            f"The models {quoted(subjects)} share no horizon (they have {every}). Give --horizons.",
            code="missing-option",
            option="horizons",
        )
    return choose_horizons(cohort, spec.analysis.times or shared)


def _validate_together(
    entries: Sequence[_Entry],
    horizons: Sequence[float],
    spec: StudySpec,
    earlier: Plan | None = None,
) -> list[Validation]:
    """The subjects share one imputation and one model of censoring, so that they compare fairly."""
    readings = [(each.kept, each.model.design if each.model else None) for each in entries]
    completed = complete(readings, horizons, spec)
    on_horizons = check_horizons(entries[0].kept, horizons)
    predicted = [
        _predictions(entry, patients, horizons)
        for entry, patients in zip(entries, completed, strict=True)
    ]
    scores = [[each.score for each in sets] for sets in predicted]
    weighted = weigh_losses(completed[0], scores, horizons, spec)
    shared = (*on_horizons, *loss_findings(weighted, spec))
    found = []
    for entry, own, predictions in zip(entries, completed, predicted, strict=True):
        patients = replace(own, samples=weighted.samples)
        one = _validate(entry, patients, predictions, horizons, spec, earlier)
        local = None
        if entry.model and entry.role is not Role.HOLDOUT:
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
    spec: StudySpec,
    earlier: Plan | None,
) -> Validation:
    label, model, read = entry.label, entry.model, entry.read
    plan = plan_for(patients, predictions[0], horizons, spec, earlier)
    judged = judge(read.name, entry.role, patients, predictions, plan)
    if earlier is None:
        judged = with_youden_corrected(judged, patients.sample, predictions[0], spec.analysis.seed)
    where = f"of {label} in {read.name!r}" if label else f"in {read.name!r}"
    findings = (
        *([_own_patients_flag(label, read)] if entry.role is Role.APPARENT else []),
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
        judged,
        case_mix(model, entry.kept) if model else (),
        None,
        by_subgroup(patients, predictions, plan, spec.report.subgroups, entry.role),
        findings,
    )


def _own_patients_flag(label: str, cohort: Cohort) -> Problem:
    return flag(
        f"{cohort.name!r} holds the development patients of {label!r}: it was fitted to them. Its "
        "figures here are apparent, so may flatter it, and no paired test includes it. Give other "
        "patients, or read the corrected figures of `nomokit develop`.",
        code="own-patients",
    )


def _prediction_findings(label: str, predictions: Predictions) -> list[Problem]:
    findings = []
    if predictions.offsets is None:
        findings.append(
            flag(
                f"{label} has no intercept or baseline, so it ranks patients but gives no absolute "
                "risk. Run `nomokit update` to estimate one.",
                code=NO_RISK,
            )
        )
    if np.ptp(predictions.score) == 0:
        findings.append(
            flag(f"{label} gives every patient the same risk, so it has no slope.", code="one-risk")
        )
    if predictions.stated is not None and (certain := np.isin(predictions.stated, (0, 1)).sum()):
        said = f"{label} gives {count(certain, 'patient')} a risk of exactly 0 or 1. All are kept;"
        findings.append(
            note(
                f"{said} the slope and curve take those risks as just inside.", code="certain-risks"
            )
        )
    return findings


def _differences(pair: Sequence[Validation], horizons: Sequence[float]) -> list[Difference]:
    first, second = pair
    times = np.array(horizons or [0.0])
    sets = zip(first.patients.samples, first.predictions, second.predictions, strict=True)
    gaps = pooled([paired_differences(sample, both, times) for sample, *both in sets])
    return [Difference(first.label, second.label, *key, gap) for key, gap in gaps.items()]
