"""Where a spline's knots go: Harrell's quantiles, moved so that ties do not swallow them."""

import numpy as np

from nomokit.arrays import Floats
from nomokit.model.predictors import sorted_quantiles

_HEAP = 0.05
"""A value held by at least this share of patients counts as heaped."""


def place_knots(ordered: Floats, wanted: int) -> Floats:
    """Up to `wanted` distinct knots for sorted values. Under three means that no spline fits.

    The rule is that of Harrell's Regression Modeling Strategies, section 2.4.6. When values heap
    only at an end, as counts do at zero, the outer knot is the next value in, and the others
    spread over the values beyond it. With few distinct values, the inner ones are the knots.
    """
    starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
    distinct = ordered[starts]
    if len(distinct) <= wanted + 2:
        return distinct[1:-1] if len(distinct) >= 5 else distinct[:0]
    heaped = np.diff(starts, append=len(ordered)) >= _HEAP * len(ordered)
    low, high = (False, False) if heaped[1:-1].any() else (bool(heaped[0]), bool(heaped[-1]))
    free = ordered[starts[2] if low else 0 : starts[-2] if high else None]
    knots = _spread(free, wanted, wanted - low - high)
    if len(free) < 100 and len(knots) > 1 and len(free) >= 10:
        # In a small sample, outer quantiles would rest on one or two patients.
        knots[0], knots[-1] = knots[0] if low else free[4], knots[-1] if high else free[-5]
    knots = np.unique(np.concatenate([distinct[1:2][:low], knots, distinct[-2:-1][:high]]))
    return knots if len(knots) >= 3 else _spread(distinct, wanted, wanted)


def _spread(ordered: Floats, wanted: int, number: int) -> Floats:
    outer = 0.1 if wanted == 3 else 0.05 if wanted < 7 else 0.025
    return sorted_quantiles(ordered, np.linspace(outer if number > 2 else 0.5, 1 - outer, number))
