"""The model: an immutable value with no patient rows.

linear predictor = constant + (columns − centre) · coefficients
risk             = link⁻¹(baseline offset + linear predictor)
"""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from nomokit.arrays import Columns, Floats, Ints
from nomokit.errors import ModelError
from nomokit.model.design import Design
from nomokit.model.outcome import DAYS_IN, Outcome, TimeUnit
from nomokit.wording import listing, number

Z95 = 1.959963984540054
MOST_RISK_GROUPS, HAIR = 6, 1e-9
Matrix: TypeAlias = tuple[tuple[float, ...], ...]


@dataclass(frozen=True)
class Baseline:
    """The link of the risk of a patient whose linear predictor is zero.

    A timed outcome has one offset, a log cumulative hazard, for each of `times`: the horizons
    and a fixed grid. A binary one has no times and the single offset 0, since its constant holds
    the intercept. `variances` and `covariances` (with the coefficients) have one entry for each
    offset, and describe offset + constant.
    """

    times: tuple[float, ...] = ()
    offsets: tuple[float, ...] = (0.0,)
    variances: tuple[float, ...] | None = None
    covariances: Matrix | None = None

    def position(self, horizon: float | None, outcome: Outcome) -> int:
        """Where a horizon's entries lie."""
        if horizon is None and not self.times:
            return 0
        if horizon in self.times:
            return self.times.index(horizon)
        stored = listing(number(time) for time in self.times) or "no horizon"
        asked = "none" if horizon is None else outcome.span(horizon)
        raise ModelError(
            f"The model gives risks at {stored}, not at {asked}. Use one of those.",
            code="time-not-stored",
            option="horizons",
        )


@dataclass(frozen=True)
class Origin:
    """Where a model came from, in words fit for its calculator and reports.

    `history` has one sentence for each step, oldest first. `validation` has one for each headline
    result. `no_interval` says why there is no covariance. `cohort_digests` are one-way digests of
    the whole cohorts that the model was fitted to. `replaced` names the columns whose values
    preparation changed under the same name.
    """

    source: Literal["developed", "typed", "updated"]
    title: str = ""
    citation: str = ""
    population: str = ""
    patients: int | None = None
    events: int | None = None
    follow_up: float | None = None
    history: tuple[str, ...] = ()
    validation: tuple[str, ...] = ()
    limits: tuple[str, ...] = ()
    no_interval: str = ""
    cohort_digests: tuple[str, ...] = ()
    replaced: tuple[str, ...] = ()


@dataclass(frozen=True)
class RiskGroups:
    """Named groups of rising risk. `edges` are the linear predictors between them."""

    names: tuple[str, ...]
    edges: tuple[float, ...]

    @property
    def ceilings(self) -> tuple[float, ...]:
        """The edges and a hair, so that no program's rounding lifts a patient off an edge."""
        return tuple(edge + HAIR for edge in self.edges)

    def of(self, linear_predictor: Floats) -> Ints:
        """Each patient's group. One who lies on an edge is in the lower."""
        return np.searchsorted(self.ceilings, linear_predictor)


@dataclass(frozen=True)
class RiskInterval:
    """95% limits of each patient's risk."""

    lower: Floats
    upper: Floats


@dataclass(frozen=True)
class Model:
    """Fitted, typed in from a paper or updated, a model is this one type.

    Without a `baseline` it ranks patients but gives no absolute risk. `points_per_unit` is the
    points that a printed nomogram gave one unit of the linear predictor; it is set only where
    that nomogram's origins are known, and our drawing then keeps its scale.
    """

    outcome: Outcome
    design: Design
    coefficients: tuple[float, ...]
    centre: tuple[float, ...]
    constant: float
    baseline: Baseline | None
    origin: Origin
    horizons: tuple[float, ...] = ()
    covariance: Matrix | None = None
    points_per_unit: float | None = None
    risk_groups: RiskGroups | None = None

    @property
    def risk_horizons(self) -> tuple[float | None, ...]:
        """One entry for each risk that the model gives: None for a binary outcome's."""
        if self.baseline is None:
            return ()
        return self.horizons if self.outcome.timed else (None,)

    @property
    def intercept(self) -> float:
        """The linear predictor with every column zero."""
        return self.constant - float(np.dot(self.centre, self.coefficients))

    @property
    def has_intervals(self) -> bool:
        known = self.baseline is not None and self.baseline.variances is not None
        return known and self.covariance is not None

    def in_unit(self, unit: TimeUnit | None) -> "Model":
        """The same model with its times in another unit."""
        own = self.outcome.time_unit
        if unit is None or own is None or unit == own:
            return self

        def converted(times: tuple[float, ...]) -> tuple[float, ...]:
            return tuple(float(number(time * DAYS_IN[own] / DAYS_IN[unit], 12)) for time in times)

        return replace(
            self,
            outcome=self.outcome.in_unit(unit),
            baseline=self.baseline and replace(self.baseline, times=converted(self.baseline.times)),
            horizons=converted(self.horizons),
            origin=replace(self.origin, follow_up=None),
        )

    def centred_matrix(self, columns: Columns, rows: int | None = None) -> Floats:
        """The design matrix less the centre: one row a coefficient, one column a patient."""
        matrix = self.design.matrix(columns, rows)
        matrix -= np.array(self.centre)[:, None]
        return matrix

    def linear_predictor(self, columns: Columns, rows: int | None = None) -> Floats:
        """Log odds, or log hazard relative to the baseline. NaN where an input is missing."""
        matrix = self.centred_matrix(columns, rows)
        # Not a BLAS product: equal patients must get bit-equal scores, or their ties would break.
        total = np.full(matrix.shape[1], self.constant)
        for coefficient, column in zip(self.coefficients, matrix, strict=True):
            total += coefficient * column
        return total

    def offset(self, horizon: float | None = None) -> float:
        """What to add to the linear predictor to reach the link of the risk."""
        if self.baseline is None:
            missing = "baseline risk" if self.outcome.timed else "intercept"
            raise ModelError(
                f"This model has no {missing}, so it ranks patients but gives no absolute risk. "
                "Run `nomokit update` on your own patients to estimate one.",
                code="model-has-no-baseline",
            )
        return self.baseline.offsets[self.baseline.position(horizon, self.outcome)]

    def risk(self, linear_predictor: Floats, horizon: float | None = None) -> Floats:
        """The risk of the event, never survival."""
        return self.outcome.link.risk(self.offset(horizon) + linear_predictor)

    def risk_interval(
        self, columns: Columns, horizon: float | None = None, rows: int | None = None
    ) -> RiskInterval | None:
        """Wald limits on the link scale, or None for a model with no valid covariance."""
        baseline = self.baseline
        if self.covariance is None or baseline is None:
            return None
        if baseline.variances is None or baseline.covariances is None:
            return None
        at, matrix = baseline.position(horizon, self.outcome), self.centred_matrix(columns, rows)
        covariance = np.reshape(self.covariance, (len(matrix), len(matrix)))
        variance = baseline.variances[at] + 2 * np.array(baseline.covariances[at]) @ matrix
        variance += np.einsum("ij,ij->j", covariance @ matrix, matrix)
        margin = Z95 * np.sqrt(np.maximum(variance, 0))
        score = self.linear_predictor(columns, rows)
        return RiskInterval(self.risk(score - margin, horizon), self.risk(score + margin, horizon))
