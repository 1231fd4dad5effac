"""Whether new patients' values are on the scale that the model was developed on."""

import numpy as np

from nomokit.arrays import Bools, Floats
from nomokit.errors import DataError
from nomokit.model.predictors import Numeric
from nomokit.problems import Problem, Remedy, flag, note
from nomokit.wording import count, number

_LEAST_OVERLAP = 0.25
_SCALE_FACTOR = 6
"""A spread this many times wider or narrower suggests other units; mm for cm is 10."""


def outside_range(predictor: Numeric, values: Floats) -> Bools:
    low, high = predictor.range or (-np.inf, np.inf)
    return (values < low) | (values > high)


def range_text(predictor: Numeric) -> str:
    assert predictor.range is not None
    return f"{number(predictor.range[0])} to {number(predictor.range[1])} {predictor.unit}".strip()


def scale_findings(predictor: Numeric, values: Floats, accepted: bool) -> tuple[Problem, ...]:
    """Stop at a cohort that seems to be in other units, unless the user has `accepted` it."""
    doubt = unit_doubt(predictor, values)
    if doubt is None:
        return range_findings(predictor, values)
    if not accepted:
        raise DataError(
            f"{doubt} Convert it to the model's unit, or confirm the values with --accept-shift.",
            code="units-in-doubt",
            column=predictor.name,
            option="accept_shift",
            remedies=[Remedy("The values are in the model's unit", sets={"accept_shift": True})],
        )
    return (
        flag(
            f"{doubt} --accept-shift confirmed the values.",
            published=f"The values of {predictor.name!r} are unlike the model's, as if in another "
            "unit. --accept-shift confirmed them.",
            code="shift-accepted",
            column=predictor.name,
            option="accept_shift",
        ),
    )


def unit_doubt(predictor: Numeric, values: Floats) -> str | None:
    """Why these values cannot be taken for the model's own quantity, if they cannot."""
    values = values[~np.isnan(values)]
    if not len(values):
        return None
    runs = f"{predictor.name!r} runs from {number(values.min())} to {number(values.max())} here"
    if _are_fractions_for_percent(predictor, values):
        scale = f"has {range_text(predictor)}" if predictor.range else "takes percent"
        return f"{runs}, but the model {scale}: these look like fractions, not percent."
    if predictor.range is None:
        return None
    runs += f", but from {range_text(predictor)} in the model"
    inside = np.count_nonzero(~outside_range(predictor, values))
    if inside < _LEAST_OVERLAP * len(values):
        return f"{runs}, and that range holds only {inside:,} of {count(len(values), 'patient')}."
    return f"{runs}: it seems to be in other units." if _is_rescaled(predictor, values) else None


def _are_fractions_for_percent(predictor: Numeric, values: Floats) -> bool:
    fractions = values.min() >= 0 and values.max() <= 1 and (values != np.rint(values)).any()
    if predictor.range is None:
        return bool(fractions and predictor.unit in ("%", "percent"))
    return bool(
        fractions and 10 <= predictor.range[1] <= 100 and (predictor.quantile(0.75) or 0) > 2
    )


def _is_rescaled(predictor: Numeric, values: Floats) -> bool:
    """Compares upper quantiles, which a heap of zeros and a few outliers leave alone."""
    assert predictor.range is not None
    here, there = float(np.quantile(values, 0.9)), predictor.quantile(0.9) or 0.0
    if min(here, there) <= 0:
        return False
    if here > max(_SCALE_FACTOR * there, 2 * predictor.range[1]):
        return True
    if not predictor.quantiles or here * _SCALE_FACTOR > there:
        return False
    # Low counts, such as nodes in early disease, are a case mix and not a unit.
    return here < (predictor.quantile(0.25) or 0) or bool((values != np.rint(values)).any())


def range_findings(predictor: Numeric, values: Floats) -> tuple[Problem, ...]:
    size = np.count_nonzero(outside_range(predictor, values))
    if not size:
        return ()
    say = flag if size > 0.1 * len(values) else note
    return (
        say(
            f"{predictor.name!r} lies outside the model's range ({range_text(predictor)}) in "
            f"{size:,} of {count(len(values), 'patient')}, whose risks are extrapolated.",
            code="outside-range",
            column=predictor.name,
        ),
    )
