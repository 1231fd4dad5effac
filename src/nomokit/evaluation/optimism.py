"""Internal validation: a model on its own patients, and the same corrected by the bootstrap."""

from dataclasses import dataclass

import numpy as np

from nomokit.arrays import Floats
from nomokit.evaluation.bootstrap import Bootstrap, Resampler, bootstrap
from nomokit.evaluation.judging import Subgroup, by_subgroup, judge, plan_for, predict_sets
from nomokit.evaluation.losses import weigh_losses
from nomokit.evaluation.patients import Patients
from nomokit.evaluation.training import Workspace
from nomokit.families.family import family_of
from nomokit.fitting.recipe import Procedure
from nomokit.fitting.samples import Sample
from nomokit.metrics.assessment import Assessment, Plan
from nomokit.metrics.catalogue import METRICS
from nomokit.metrics.correction import corrected
from nomokit.metrics.plan import Predictions
from nomokit.metrics.roles import Role
from nomokit.model.model import Model
from nomokit.monitor import Monitor
from nomokit.problems import Problem, note
from nomokit.spec.study import StudySpec
from nomokit.wording import count

_WATCHED = 300
METHOD_NAMES = {"auto": "the .632+ bootstrap", "optimism": "Harrell's bootstrap"}


@dataclass(frozen=True, eq=False)
class Stability:
    """How far risks move across resamples, for patients at evenly spaced ranks of risk.

    `lower` and `upper` hold 95% of a patient's risks, and `mean_shift` is the mean distance from
    the model's own (Riley and Collins, Biom J 2023).
    """

    risks: Floats
    lower: Floats
    upper: Floats
    mean_shift: float


@dataclass(frozen=True, eq=False)
class Internal:
    """A model judged on its own patients. What needs resamples is None where there were none."""

    patients: Patients
    plan: Plan
    apparent: Assessment
    subgroups: tuple[Subgroup, ...]
    corrected: Assessment | None = None
    bootstrap: Bootstrap | None = None
    stability: Stability | None = None

    @property
    def honest(self) -> Assessment:
        """The corrected figures, or the apparent ones where there are none."""
        return self.corrected or self.apparent


def validate_internally(
    space: Workspace,
    model: Model,
    procedure: Procedure,
    start: Floats | None,
    spec: StudySpec,
    monitor: Monitor,
    ranking_fixed: bool = False,
) -> Internal:
    predictions = predict_sets(model, space.patients, model.horizons)
    patients = weigh_losses(space.patients, [[p.score for p in predictions]], model.horizons, spec)
    plan = plan_for(patients, predictions[0], model.horizons, spec)
    apparent = judge(patients.cohort.name, Role.APPARENT, patients, predictions, plan, model)
    subgroups = by_subgroup(patients, predictions, plan, spec.report.subgroups, Role.APPARENT)
    if not spec.resampling.bootstrap:
        return Internal(patients, plan, apparent, subgroups)
    ranked = predictions[0].order
    if (whole := ~patients.cohort.incomplete).any():
        # An imputed patient's risk would also move with the imputation.
        ranked = ranked[whole[ranked]]
    watched = ranked[np.linspace(0, len(ranked) - 1, min(len(ranked), _WATCHED)).astype(np.int64)]
    space = space.with_outcomes_of(patients)
    method = (
        spec.resampling.correction if _can_leave_out(patients.sample, plan.horizons) else "optimism"
    )
    resampler = Resampler(space, procedure, plan, start, watched, spec.analysis.seed, method)
    found = bootstrap(resampler, spec.resampling, monitor)
    stability = _stability(predictions[0].take(watched), found.watched, len(plan.horizons) - 1)
    all_tied = not np.ptp(predictions[0].score)
    resampled = found.scores_for(has_terms=bool(model.design.terms))
    honest = corrected(apparent, resampled, found.method, ranking_fixed or all_tied)
    return Internal(patients, plan, apparent, subgroups, honest, found, stability)


def _can_leave_out(sample: Sample, horizons: Floats) -> bool:
    """Whether a resample and the patients whom it leaves out can both span the horizons."""
    spared = (sample.time >= horizons[-1]) & (sample.until(horizons[-1]).event == 0)
    return min(sample.until(horizons[0]).events, int(spared.sum())) > 1


def _stability(own: Predictions, resampled: Floats, at: int) -> Stability:
    lower, upper = np.quantile(resampled, [0.025, 0.975], axis=0)
    return Stability(own.risk(at), lower, upper, float(np.abs(resampled - own.risk(at)).mean()))


def resampling_findings(found: Bootstrap | None) -> tuple[Problem, ...]:
    if found is None:
        return (
            note(
                "No resamples were run, so the apparent figures are too optimistic.",
                code="no-resamples",
                option="bootstrap",
            ),
        )
    of = f"of {count(found.resamples, 'resample')}"
    unscored = sum(not replay.scores for replay in found.replays)
    happened = (
        (found.needed_penalty, "lost a level or met separation; each still gave a finite model."),
        (found.empty, "selected nothing."),
        (unscored, "left out too few patients to be scored on."),
    )
    return tuple(
        note(f"{number} {of} {what}", code="unusual-resamples")
        for number, what in happened
        if number > 0
    )


def summary_line(model: Model, judged: Assessment, setting: str) -> str:
    """A sentence on performance, for the model file and its calculator."""
    parts = []
    for metric in (family_of(model.outcome).headline, "slope"):
        found = judged.estimate(metric)
        if found and np.isfinite([found.value, found.lower, found.upper]).all():
            limits = f"95% CI {found.lower:.2f} to {found.upper:.2f}"
            parts.append(f"{METRICS[metric].label} {found.value:.2f} ({limits})")
    size = f"{count(judged.patients, 'patient')}, {count(judged.events, 'event')}"
    return f"{setting} ({size}): {'; '.join(parts) or 'not estimable'}."


def internal_line(model: Model, internal: Internal) -> str:
    if internal.bootstrap is None:
        return summary_line(model, internal.apparent, "Apparent, so too optimistic")
    resamples = count(internal.bootstrap.resamples, "resample")
    setting = f"Corrected for optimism by {METHOD_NAMES[internal.bootstrap.method]}, in {resamples}"
    return summary_line(model, internal.honest, setting)
