"""The three figures that stand for an assessment in one row of a table."""

from nomokit.families.family import family_of
from nomokit.metrics.assessment import Assessment
from nomokit.model.outcome import Outcome
from nomokit.output.document.cells import UNKNOWN, with_interval
from nomokit.output.sections.part import at_horizon
from nomokit.wording import METRIC_NAMES


def headline_header(outcome: Outcome, last_horizon: float | None) -> list[str]:
    when = at_horizon(outcome, last_horizon)
    return [
        METRIC_NAMES[each] + when for each in (family_of(outcome).headline, "slope", "oe_ratio")
    ]


def headline_cells(judged: Assessment, outcome: Outcome) -> list[str]:
    places = {family_of(outcome).headline: 3, "slope": 2, "oe_ratio": 2}
    return [
        with_interval(found, digits) if (found := judged.estimate(metric)) else UNKNOWN
        for metric, digits in places.items()
    ]
