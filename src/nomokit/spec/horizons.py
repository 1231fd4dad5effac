"""Horizons as users write them: 5, or "5 years"."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from nomokit.model.outcome import DAYS_IN, TimeUnit
from nomokit.spec.section import as_text
from nomokit.wording import number

_UNITS: dict[str, TimeUnit] = {
    spelling: unit for unit in DAYS_IN for spelling in (unit, unit[:-1], unit[0])
} | {"yr": "years", "yrs": "years", "mo": "months", "wk": "weeks"}


@dataclass(frozen=True)
class Horizon:
    time: float
    unit: TimeUnit | None = None


def checked_horizon(given: object) -> float | str:
    """A number, or text in the one spelling that `_horizon` reads."""
    text = str(as_text(given)).strip().casefold()[:100]
    word = re.findall("[a-z]*$", text)[0]
    time = float(text.removesuffix(word).rstrip(" -"))
    if not 0 < time < math.inf or (word and word not in _UNITS):
        raise ValueError
    return f"{number(time, 15)} {_UNITS[word]}" if word else time


def _horizon(checked: float | str) -> Horizon:
    if not isinstance(checked, str):
        return Horizon(checked)
    time, unit = checked.split()
    return Horizon(float(time), _UNITS[unit])


def unit_of(horizons: Sequence[float | str]) -> TimeUnit | None:
    """The shortest unit that is named."""
    units = (each.unit for each in map(_horizon, horizons) if each.unit)
    return min(units, key=DAYS_IN.__getitem__, default=None)


def times_of(horizons: Sequence[float | str]) -> tuple[float, ...]:
    """Rising times in `unit_of`. A bare number takes the next unit, as in "1, 3, 5 years"."""
    shortest, times = unit_of(horizons), set()
    unit = next((each.unit for each in map(_horizon, reversed(horizons)) if each.unit), None)
    for each in map(_horizon, reversed(horizons)):
        unit = each.unit or unit
        scale = DAYS_IN[unit] / DAYS_IN[shortest] if unit and shortest else 1
        times.add(each.time if scale == 1 else float(number(each.time * scale, 12)))
    return tuple(sorted(times))
