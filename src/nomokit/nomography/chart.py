"""A whole nomogram as numbers, with ticks chosen for the room that it has."""

from dataclasses import dataclass

import numpy as np

from nomokit.arrays import Columns, Floats
from nomokit.errors import OptionError
from nomokit.limits import Limit
from nomokit.model.model import Model
from nomokit.nomography.axes import Axis, axis_of
from nomokit.nomography.points import PointsScale
from nomokit.nomography.spacing import Room
from nomokit.nomography.totals import (
    RiskAxis,
    RiskGroup,
    Ruler,
    risk_axis,
    risk_groups,
    ruler,
    total_ruler,
)
from nomokit.spec.drawing import NomogramOptions
from nomokit.spec.section import leave_out
from nomokit.wording import flag_of

AXES = Limit(100, "axes", "Use the calculator for this model, or select fewer predictors.")


@dataclass(frozen=True)
class Chart:
    """`axes` holds, for each of the scale's effects, one axis for each of its conditions."""

    model: Model
    scale: PointsScale
    points: Ruler
    axes: tuple[tuple[Axis, ...], ...]
    totals: Ruler
    risks: tuple[RiskAxis, ...]
    groups: tuple[RiskGroup, ...]

    def read_total(self, columns: Columns) -> Floats:
        """The total that a reader finds from printed ticks. `columns` must hold the ratios."""
        total = np.zeros(len(next(iter(columns.values()))))
        for effect, axes in zip(self.scale.effects, self.axes, strict=True):
            values = columns[effect.running.predictor.name]
            for axis, weights in zip(axes, effect.weights(columns), strict=True):
                total += weights * axis.read(values)
        return total


def check_size(scale: PointsScale) -> None:
    AXES.check(sum(effect.axis_count for effect in scale.effects), "The nomogram")


def check_survival_axes(options: NomogramOptions, kind: str) -> None:
    """Refuse survival axes where one minus the risk is not survival. Cheap enough to call early."""
    reasons = {
        "binary": "this outcome has no follow-up time",
        "competing": "with a competing event, one minus the risk is not survival",
    }
    if options.survival_axes and kind in reasons:
        raise OptionError(
            f"--survival-axes does not apply: {reasons[kind]}. Leave it out.",
            code="option-not-applicable",
            option="survival_axes",
            remedies=[leave_out("survival_axes")],
        )


def chart_of(model: Model, scale: PointsScale, room: Room, options: NomogramOptions) -> Chart:
    check_survival_axes(options, model.outcome.kind)
    if not model.risk_horizons and (options.risk_groups or options.survival_axes):
        option = "risk_groups" if options.risk_groups else "survival_axes"
        raise OptionError(
            f"{flag_of(option)} does not apply: "
            "this model gives no absolute risk. Leave it out, or run `nomokit update` first.",
            code="option-not-applicable",
            option=option,
            remedies=[leave_out(option)],
        )
    points = ruler(0, scale.longest, room, least_step=10 if scale.longest > 50 else 0)
    totals = total_ruler(model, scale, room)
    return Chart(
        model,
        scale,
        points,
        axes=tuple(
            tuple(axis_of(effect, held, scale, room, points.stop) for held in effect.conditions)
            for effect in scale.effects
        ),
        totals=totals,
        risks=tuple(
            risk_axis(model, scale, horizon, totals, room, options.survival_axes)
            for horizon in model.risk_horizons
        ),
        groups=tuple(risk_groups(model, scale, options.risk_groups) if options.risk_groups else ()),
    )
