"""The times at which risks are given."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

import numpy as np

from nomokit.arrays import EVENT, Floats
from nomokit.cohort.cohort import Cohort
from nomokit.errors import DataError
from nomokit.fitting.samples import Sample
from nomokit.problems import Problem, flag, note
from nomokit.wording import count, number

_USUAL = {
    "years": (0.25, 0.5, 1, 2, 3, 5, 10),
    "months": (1, 3, 6, 12, 24, 36, 60, 120),
    "weeks": (1, 4, 12, 26, 52, 104, 260),
    "days": (7, 14, 30, 90, 180, 365, 730, 1095, 1825, 3650),
}
_ROUND = tuple(float(f"{digit}e{power}") for power in range(-9, 13) for digit in (1, 2, 5))


def choose_horizons(
    cohort: Cohort, stated: Sequence[float]
) -> tuple[tuple[float, ...], tuple[Problem, ...]]:
    """The stated horizons, checked; or else the last usual one that a fifth of patients reach."""
    if cohort.time is None:
        return (), ()
    if not cohort.time.any():
        raise DataError(
            f"Follow-up is zero for every patient in {cohort.name!r}, so there is no time at "
            "which to give a risk. Check the time column, or model the status alone.",
            code="no-follow-up",
            column=cohort.outcome.time,
        )
    if stated:
        return tuple(stated), check_horizons(cohort, stated)
    first, reached = _first_event(cohort), float(np.quantile(cohort.time, 0.8))
    usual = _USUAL.get(cohort.outcome.time_unit or "", ())
    choices = [t for t in usual if first <= t <= reached] or [
        t for t in _ROUND if first <= t <= reached
    ]
    if not choices:
        earliest = max(first, reached, float(cohort.time[cohort.time > 0].min()))
        choices = [_rounded_inwards(earliest, float(cohort.time.max()), 1)[0]]
    horizon = float(choices[-1])
    said = (
        f"Risks are given at {cohort.outcome.span(horizon)}. Use --horizons to choose other times."
    )
    return (horizon,), (
        note(said, code="default-horizon", option="horizons"),
        *check_horizons(cohort, [horizon]),
    )


def _rounded_inwards(low: float, high: float, fewest: int) -> tuple[float, float]:
    """The ends of a range to as few digits as keep both inside it."""
    for digits in range(fewest, 17):
        up, down = Context(digits, ROUND_CEILING), Context(digits, ROUND_FLOOR)
        ends = float(up.create_decimal(repr(low))), float(down.create_decimal(repr(high)))
        if ends[0] <= ends[1]:
            return ends
    return low, high


def _first_event(cohort: Cohort) -> float:
    assert cohort.time is not None
    return float(cohort.time[cohort.status == EVENT].min(initial=np.inf))


def check_horizons(cohort: Cohort, horizons: Sequence[float]) -> tuple[Problem, ...]:
    """Stop at a horizon outside follow-up, and flag one that few patients reach."""
    if cohort.time is None:
        return ()
    first, last, span = _first_event(cohort), float(cohort.time.max()), cohort.outcome.span
    findings = []
    for horizon in horizons:
        if not first <= horizon <= last:
            where = "past the end of follow-up" if horizon > last else "before the first event"
            low, high = _rounded_inwards(first, last, 4)
            raise DataError(
                f"The horizon of {span(horizon)} is {where} in {cohort.name!r} (column "
                f"{cohort.outcome.time!r}). Give --horizons from {number(low, 15)} to "
                f"{number(high, 15)}, and check the time unit.",
                code="horizon-outside-follow-up",
                column=cohort.outcome.time,
                option="horizons",
            )
        at_risk = int(np.count_nonzero(cohort.time >= horizon))
        if at_risk < max(10, min(0.05 * len(cohort), 50)):
            findings.append(
                flag(
                    f"Only {count(at_risk, 'patient')} in {cohort.name!r} reached {span(horizon)}, "
                    "so results at that horizon are unreliable. Prefer an earlier one.",
                    code="few-at-horizon",
                    option="horizons",
                )
            )
    return tuple(findings)


def baseline_times(cohort: Cohort, horizons: Sequence[float], end: float = np.inf) -> Floats:
    """The horizons and a round grid over follow-up, which gives away no patient's own time."""
    if cohort.time is None:
        return np.zeros(1)
    last = min(float(cohort.time.max()), end)
    step = next((step for step in _ROUND if last / step <= 60), last or 1.0)
    grid = np.array([float(number(step * k, 12)) for k in range(1, 61)])
    return np.union1d(grid[(grid >= _first_event(cohort)) & (grid <= last)], horizons)


@dataclass(frozen=True, eq=False)
class TimeAxis:
    """A fine grid of times, and where on it the round `ticks` and the `horizons` lie."""

    times: Floats
    ticks: list[int]
    horizons: list[int]


def time_axis(sample: Sample, horizons: Floats) -> TimeAxis:
    """It runs to the last horizon, or on to a round time that a twentieth of patients reach."""
    if not sample.timed:
        return TimeAxis(np.zeros(1), [0], [0])
    last = float(horizons[-1])
    reach = max(last, float(sample.time[-min(max(len(sample) // 20, 10), len(sample))]))
    unit = 10.0 ** np.floor(np.log10(reach / 3))
    # Months fall on whole years.
    steps = [12, 24] * (reach >= 36 and last % 12 == 0) + [unit, 2 * unit, 5 * unit]
    step = next(step for step in steps if reach / step <= 7)
    rounds = (step * np.arange(int(reach / step + 1e-9) + 1)).round(12)
    end, ticks = max(last, rounds[-1]), list[float]()
    for time in (0.0, *horizons[::-1].tolist(), *rounds.tolist()):
        ticks += [time] * all(abs(time - other) > end / 9 for other in ticks)
    times = np.union1d(np.linspace(0, end, 241), [*ticks, *horizons])
    return TimeAxis(
        times, *(times.searchsorted(np.sort(each)).tolist() for each in (ticks, horizons))
    )
