"""The equation of a model typed from a printed nomogram: its axes, and their scale."""

from dataclasses import dataclass, replace

import numpy as np

from nomokit import limits
from nomokit.arrays import Floats
from nomokit.model.file.mistakes import require, require_distinct, require_length
from nomokit.model.file.typed.equation import Equation, PointsRule, stated_risks, timed_baseline
from nomokit.model.file.typed.keys import RiskAxisKeys, TypedFile, refuse
from nomokit.model.file.typed.total_points import read_axes
from nomokit.model.file.typed.vocabulary import Vocabulary
from nomokit.model.model import Baseline
from nomokit.wording import count, listing, number

WORST_RISK_GAP = 0.03
WORST_LINK_GAP = 0.25
"""The most that a reading may lie off the fitted scale. The second guards risks near 0 and 1."""


@dataclass(frozen=True)
class _RiskAxis:
    key: str
    points: Floats
    risks: Floats
    scores: Floats

    def offset(self, per_unit: float) -> float:
        """The link of the risk at zero total points."""
        return float(np.mean(self.scores - self.points / per_unit))


def drawing_equation(file: TypedFile, name: str, vocabulary: Vocabulary) -> Equation:
    refuse(file, ("baseline",), "", "does not go with [points]. Give a [[risk_axis]] instead.")
    total = read_axes(getattr(file, name), vocabulary)
    axes = _risk_axes(file)
    per_unit = _points_per_unit(file, axes)
    equation = Equation(
        effects={term: weights / per_unit for term, weights in total.weights.items()},
        constant=total.start / per_unit,
        baseline=None,
        history=("Typed from readings off a printed nomogram.", _fit(file, axes, per_unit)),
        points=PointsRule(per_unit, 0.0, anchored=not total.adrift),
    )
    if total.adrift:
        why = (
            f"The source gives points per unit for {listing(total.adrift)} but not where each "
            "axis starts, so its total points cannot be turned into a risk."
        )
        return replace(equation, history=(*equation.history, why))
    return _with_risks(equation, file, axes, per_unit) if axes else equation


def _with_risks(
    equation: Equation, file: TypedFile, axes: list[_RiskAxis], per_unit: float
) -> Equation:
    offsets = np.array([axis.offset(per_unit) for axis in axes])
    if file.outcome.timed:
        horizons = [keys.horizon for keys in file.risk_axis if keys.horizon]
        return replace(equation, baseline=timed_baseline(horizons, offsets, "risk_axis"))
    intercept = float(offsets[0])
    rule = PointsRule(per_unit, -intercept * per_unit, anchored=True)
    constant = equation.constant + intercept
    return replace(equation, constant=constant, baseline=Baseline(), points=rule)


def _risk_axes(file: TypedFile) -> list[_RiskAxis]:
    limits.HORIZONS.check(len(file.risk_axis), "The model")
    axes = [_risk_axis(keys, file, f"risk_axis[{at}]") for at, keys in enumerate(file.risk_axis, 1)]
    horizons = [keys.horizon for keys in file.risk_axis]
    one = file.outcome.timed or len(axes) < 2
    require(one, "risk_axis", "appears more than once, but a binary outcome has one. Join them.")
    require_distinct(horizons, "risk_axis")
    require(
        not axes or not file.horizons or set(horizons) == set(file.horizons),
        "horizons",
        "differ from those of the risk axes. Remove it: each axis states its own.",
    )
    return axes


def _risk_axis(keys: RiskAxisKeys, file: TypedFile, key: str) -> _RiskAxis:
    if file.outcome.timed:
        require(keys.horizon, f"{key}.horizon", "is missing. Give the time that the axis is for.")
    else:
        refuse(keys, ("horizon",), key, "does not apply to a binary outcome. Remove it.")
    risks = stated_risks(keys, file.outcome, key)
    require_length(keys.points, len(risks), f"{key}.points", "each risk or survival")
    require(
        len(set(risks)) >= (1 if file.points_per_unit else 3),
        key,
        "has too few readings to check them against each other. Read three or more, far apart.",
    )
    return _RiskAxis(key, np.array(keys.points), risks, file.outcome.link.score(risks))


def _points_per_unit(file: TypedFile, axes: list[_RiskAxis]) -> float:
    """One slope for all horizons. The error of a reading is in its points, not in its risk."""
    direction = -1 if file.more_points_lower_risk else 1
    if file.points_per_unit:
        return direction * file.points_per_unit
    require(
        axes,
        "risk_axis",
        "is missing, so the scale from points to risk is unknown, and a calibration slope or an "
        "update would mean nothing. Add a [[risk_axis]] with three or more readings, or "
        f"`points_per_unit`: the points that add 1 to the {_scale_name(file)}.",
    )
    scores = np.concatenate([axis.scores - axis.scores.mean() for axis in axes])
    slope = float(scores @ np.concatenate([axis.points for axis in axes]) / (scores @ scores))
    require(
        direction * slope > 0,
        "risk_axis",
        f"has a risk that does not {'rise' if direction > 0 else 'fall'} with the points. Check "
        "that `risk` and `survival` are not swapped. Put more_points_lower_risk = true at the top "
        "only if more points are better for the patient.",
    )
    return slope


def _fit(file: TypedFile, axes: list[_RiskAxis], per_unit: float) -> str:
    """A sentence on the scale and how well the readings lie on it. A bad fit stops."""
    scale = f"{number(abs(per_unit), 4)} points for one unit of {_scale_name(file)}"
    if not axes:
        return f"Its scale is given as {scale}."
    worst_risk, worst_points = 0.0, 0.0
    for axis in axes:
        fitted = axis.offset(per_unit) + axis.points / per_unit
        risks, off = file.outcome.link.risk(fitted), abs(fitted - axis.scores)
        gaps = abs(risks - axis.risks)
        at = int(np.argmax(off))
        require(
            gaps.max() <= WORST_RISK_GAP and off.max() <= WORST_LINK_GAP,
            axis.key,
            f"does not lie on one scale of {_scale_name(file)}. The furthest reading is at "
            f"{number(axis.points[at])} points: a risk of {number(axis.risks[at], 3)}, where the "
            f"fit gives {number(risks[at], 3)}. Read the axes again; if the readings are right, "
            "the nomogram is not of a logistic or proportional-hazards model.",
        )
        worst_risk = max(worst_risk, gaps.max())
        worst_points = max(worst_points, off.max() * abs(per_unit))
    readings = count(sum(len(axis.points) for axis in axes), "reading")
    return (
        f"A scale of {scale} fits its {readings} of risk to within {worst_risk:.4f} in risk and "
        f"{worst_points:.1f} points."
    )


def _scale_name(file: TypedFile) -> str:
    return "log hazard" if file.outcome.timed else "log odds"
