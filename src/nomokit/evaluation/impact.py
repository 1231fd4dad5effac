"""What a cut-off would mean for a clinic, against giving every patient the procedure."""

from dataclasses import dataclass

from nomokit.metrics.decisions import Cutoff
from nomokit.spec.study import StudySpec


@dataclass(frozen=True)
class Impact:
    """Counts among `patients`. `saved` is the cost of the procedures avoided, if one is given."""

    patients: float
    yearly: bool
    avoided: float
    missed: float
    found: float
    saved: float | None
    complications: dict[str, float]


def impacts(cutoff: Cutoff, spec: StudySpec) -> tuple[Impact, ...]:
    """For 1,000 patients, and then for the yearly volume if there is one."""

    def among(patients: float, yearly: bool) -> Impact:
        scale = patients / cutoff.patients
        avoided = scale * cutoff.negatives
        return Impact(
            patients,
            yearly,
            avoided,
            missed=scale * cutoff.false_negative,
            found=scale * cutoff.true_positive,
            saved=spec.decisions.cost and avoided * spec.decisions.cost,
            complications={
                name: avoided * rate for name, rate in spec.decisions.complications.items()
            },
        )

    return (
        among(1000, False),
        *([among(spec.decisions.volume, True)] if spec.decisions.volume else []),
    )
