"""Outcomes with case weights, one class for each regression. A resample is a change of weights."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from nomokit.arrays import COMPETING, EVENT, Bools, Floats, Ints, Statuses
from nomokit.fitting.arithmetic import combine
from nomokit.fitting.censoring import SAME_RATES, CensoringMartingale, rate_nodes, uncensored_before
from nomokit.fitting.likelihood import Point, evaluate
from nomokit.fitting.links import offset_for
from nomokit.fitting.risk_sets import (
    EVENTS,
    HAZARD,
    SQUARE,
    TIED,
    TIED_SQUARE,
    TWICE_TIED_SQUARE,
    RiskSets,
    expected_events,
    hazard_steps,
    totals,
)

_NOBODY = np.empty((0, 0))


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """The covariance of the coefficients and, for each time, that of the baseline's offset."""

    covariance: Floats
    variances: Floats
    covariances: Floats


@dataclass(frozen=True, eq=False)
class Sample:
    """Binary outcomes, for logistic regression. Time is zero throughout, and so is the horizon.

    That makes them a special case of follow-up, so one set of metrics serves every kind.
    `loss_rates` are the patients' relative hazards of being censored, if those differ.
    """

    status: Statuses
    time: Floats
    weights: Floats
    event: Floats
    sets: RiskSets | None
    loss_rates: Floats

    timed: ClassVar[bool] = False

    @classmethod
    def of(cls, status: Statuses, time: Floats | None, loss_rates: Floats = SAME_RATES) -> Self:
        """Patients must already be in the order that `ordering` gives."""
        time = np.zeros(len(status)) if time is None else np.array(time, np.float64)
        weights = np.ones(len(status))
        event = (status == EVENT).astype(np.float64)
        sets = _risk_sets(time, status) if cls.timed else None
        return cls(np.array(status, np.int8), time, weights, event, sets, loss_rates).weighted(
            weights
        )

    @classmethod
    def _sort_key(cls, status: Statuses, time: Floats | None) -> NDArray[np.uint64]:
        return np.zeros(len(status), np.uint64)

    @classmethod
    def ordering(cls, status: Statuses, time: Floats | None) -> Ints:
        """What puts patients in the order that the likelihood needs."""
        return np.argsort(cls._sort_key(status, time))

    @classmethod
    def in_order(cls, status: Statuses, time: Floats | None) -> bool:
        key = cls._sort_key(status, time)
        return bool((key[:-1] <= key[1:]).all())

    def __len__(self) -> int:
        return len(self.status)

    @cached_property
    def size(self) -> float:
        return float(self.weights.sum())

    @cached_property
    def events(self) -> float:
        return float(self.weights @ self.event)

    @property
    def informative_size(self) -> float:
        """The sample size that BIC charges for."""
        return self.size

    @property
    def can_fit(self) -> bool:
        return 0 < self.events < self.size

    @cached_property
    def uncensored(self) -> Floats:
        """A typical patient's chance of being uncensored just before each patient's time."""
        return uncensored_before(self.time, self.status, self.weights, self.loss_rates, True)

    @cached_property
    def censoring(self) -> CensoringMartingale:
        return CensoringMartingale(self.time, self.status, self.weights, self.loss_rates)

    def weighted(self, weights: Floats) -> Self:
        return type(self)(self.status, self.time, weights, self.event, self.sets, self.loss_rates)

    def with_loss_rates(self, rates: Floats) -> Self:
        return type(self)(
            self.status, self.time, self.weights, self.event, self.sets, rates
        ).weighted(self.weights)

    def take(self, rows: Ints) -> Self:
        """These rows, which must not decrease, each with a weight of one."""
        rates = self.loss_rates[rows] if len(self.loss_rates) else SAME_RATES
        return self.of(self.status[rows], self.time[rows], rates)

    def until(self, horizon: float) -> Self:
        """The sample as the likelihood would see it had follow-up ended at the horizon."""
        return self

    def at(self, eta: Floats) -> Point:
        return evaluate(eta, self.event, self.weights, self.sets)

    def null_start(self, size: int) -> Floats:
        """The coefficients of the model with no predictors."""
        start = np.zeros(size)
        start[0] = np.log(self.events / (self.size - self.events))
        return start

    def offsets(self, eta: Floats, times: Floats) -> Floats:
        """The baseline that suits `eta`: what to add to it to reach the link of each risk."""
        return np.full(len(times), offset_for(eta, self.weights, self.events / self.size, False))

    def uncertainty(self, x: Floats, beta: Floats, inverse: Floats, times: Floats) -> Uncertainty:
        """`inverse` is that of the information. Here the intercept is one of the coefficients."""
        return Uncertainty(inverse, np.zeros(len(times)), np.zeros((len(times), len(beta))))

    def penalised_uncertainty(
        self, x: Floats, beta: Floats, inverse: Floats, times: Floats
    ) -> Uncertainty:
        """The same for a fit that needed a penalty to be finite."""
        return self.uncertainty(x, beta, inverse, times)


@dataclass(frozen=True, eq=False)
class CoxSample(Sample):
    """Times to one kind of event."""

    sets: RiskSets

    timed: ClassVar[bool] = True

    @classmethod
    def _sort_key(cls, status: Statuses, time: Floats | None) -> NDArray[np.uint64]:
        # Non-negative floats order as their bits do, which leaves a spare bit to break ties.
        bits = (np.asarray(time, np.float64) + 0.0).view(np.uint64)
        return np.asarray((bits << np.uint64(1)) | (status != EVENT))

    @property
    def informative_size(self) -> float:
        return self.events

    @property
    def can_fit(self) -> bool:
        return self.events > 0

    @cached_property
    def event_times(self) -> Floats:
        return self.time[self.sets.first]

    def until(self, horizon: float) -> Self:
        return self._keeping(slice(int(self.event_times.searchsorted(horizon, "right"))))

    def after(self, horizon: float) -> Self:
        """The rest of the likelihood: that of the events past the horizon."""
        return self._keeping(slice(int(self.event_times.searchsorted(horizon, "right")), None))

    def _keeping(self, times: slice) -> Self:
        first, last, competing_weights, uncensored = self.sets
        if len(first[times]) == len(first):
            return self
        sets = RiskSets(first[times], last[times], competing_weights, uncensored[:, times].copy())
        event = np.zeros(len(self))
        if len(sets.first):
            rows = slice(sets.first[0], sets.last[-1])
            event[rows] = self.event[rows]
        return type(self)(self.status, self.time, self.weights, event, sets, self.loss_rates)

    @classmethod
    def ending(cls, ended: Bools, time: Floats) -> tuple[Ints | slice, Self]:
        """The order and the sample for a Cox model of one way in which follow-up ends."""
        status = ended.astype(np.int8)
        order = slice(None) if cls.in_order(status, time) else cls.ordering(status, time)
        return order, cls.of(status[order], time[order])

    def null_start(self, size: int) -> Floats:
        return np.zeros(size)

    def offsets(self, eta: Floats, times: Floats) -> Floats:
        steps = hazard_steps(eta, self.weights, self.sets)[2]
        return np.log(np.maximum(self._by(times, steps[HAZARD]), 1e-300))

    def _by(self, times: Floats, steps: Floats) -> Floats:
        """The sum of the steps up to each time."""
        running = np.zeros(len(steps) + 1)
        steps.cumsum(out=running[1:])
        return running[self.event_times.searchsorted(times, "right")]

    def uncertainty(self, x: Floats, beta: Floats, inverse: Floats, times: Floats) -> Uncertainty:
        point = self.at(combine(x, beta))
        hazard = self._by(times, point.steps[HAZARD])
        means = self._mean_exposed(x, point, times) / hazard[:, None]
        own = self._by(times, point.steps[SQUARE]) / hazard**2
        return Uncertainty(inverse, own + (means @ inverse * means).sum(axis=1), -means @ inverse)

    def _mean_exposed(self, x: Floats, point: Point, times: Floats) -> Floats:
        """∫ (mean of x in the risk set) d(baseline hazard), up to each time."""
        means = np.empty((len(times), len(x)))
        for j, column in enumerate(x):
            at_risk, failing = totals(column, point.risks, self.sets)
            steps = point.steps[SQUARE] * at_risk - point.steps[TIED_SQUARE] * failing
            means[:, j] = self._by(times, steps)
        return means


@dataclass(frozen=True, eq=False)
class FineGraySample(CoxSample):
    """Times to an event that another can forestall (Fine and Gray, JASA 1999;94:496)."""

    @cached_property
    def nodes(self) -> tuple[Floats, Floats]:
        """The rates of loss that the rows of the risk sets stand for, and patients' shares."""
        if len(self.loss_rates):
            return rate_nodes(self.loss_rates)
        return np.ones(1), np.ones((1, len(self)))

    def weighted(self, weights: Floats) -> Self:
        typical = uncensored_before(self.time, self.status, weights, self.loss_rates, True)
        rates, shares = self.nodes
        uncensored = np.maximum([typical**rate for rate in rates.tolist()], 1e-100)
        competing_weights = shares * (self.status == COMPETING) / uncensored
        at_events = uncensored.take(self.sets.first, axis=1)
        sets = self.sets._replace(competing_weights=competing_weights, uncensored=at_events)
        return replace(self, weights=weights, sets=sets)

    def uncertainty(self, x: Floats, beta: Floats, inverse: Floats, times: Floats) -> Uncertainty:
        """Robust: this likelihood is not a true one, and its weights are estimated."""
        point = self.at(combine(x, beta))
        influence = _Influence(self, point)
        scores = np.empty_like(x)
        for j, column in enumerate(x):
            scores[j] = influence.of(column, *totals(column, point.risks, self.sets))
        on_beta = inverse @ scores
        hazard = self._by(times, point.steps[HAZARD])
        means = self._mean_exposed(x, point, times)
        variances, covariances = np.empty(len(times)), np.empty((len(times), len(x)))
        for k, time in enumerate(times):
            passed = (self.event_times <= time) * 1.0
            on_offset = (influence.of(0.0, -passed, 0 * passed) - means[k] @ on_beta) / hazard[k]
            variances[k] = self.weights @ on_offset**2
            covariances[k] = on_beta @ (self.weights * on_offset)
        return Uncertainty((on_beta * self.weights) @ on_beta.T, variances, covariances)

    def penalised_uncertainty(
        self, x: Floats, beta: Floats, inverse: Floats, times: Floats
    ) -> Uncertainty:
        """From the information: a level with no events has no residuals for a robust error."""
        return super().uncertainty(x, beta, inverse, times)


class _Influence:
    """Each patient's part in Σ over events of (own value − the risk set's), weights included."""

    def __init__(self, sample: FineGraySample, point: Point) -> None:
        self._sample, self._steps = sample, point.steps
        self._risks = point.risks / np.maximum(sample.weights, 1e-300)
        self._passed = sample.event_times.searchsorted(sample.time, "right")
        self._earlier = sample.event_times.searchsorted(sample.time[sample.censoring.starts])

    def of(self, own: Floats | float, at_risk: Floats, failing: Floats) -> Floats:
        """The risk set's value is (at_risk − f × failing) / D; see `risk_sets.HAZARD`."""
        sample, steps, starts = self._sample, self._steps, self._sample.censoring.starts
        mean = (steps[HAZARD] * at_risk - steps[TIED] * failing) / np.maximum(steps[EVENTS], 1e-300)
        of_set = steps[[SQUARE, TIED_SQUARE]] * at_risk
        of_set -= steps[[TIED_SQUARE, TWICE_TIED_SQUARE]] * failing
        influence = sample.event * (own - np.append(0.0, mean)[self._passed])
        stakes = np.zeros(len(starts))
        rows = list(
            zip(sample.nodes[0], sample.sets.competing_weights, sample.sets.uncensored, strict=True)
        )
        for by_patient, by_time in ((own, steps), (-1.0, of_set)):
            influence -= by_patient * expected_events(self._risks, by_time, sample.sets)
            for rate, competing_weights, uncensored in rows:
                to_come = np.append((by_time[HAZARD] * uncensored)[::-1].cumsum()[::-1], 0.0)
                left = np.cumsum(by_patient * self._risks * competing_weights * sample.weights)
                stakes += rate * np.append(0.0, left)[starts] * to_come[self._earlier]
        return np.asarray(influence + sample.censoring.integrate(stakes))


def _risk_sets(time: Floats, status: Statuses) -> RiskSets:
    rows = np.flatnonzero(status == EVENT)
    changes = np.flatnonzero(np.diff(time[rows], prepend=-1.0))
    first = rows[changes]
    return RiskSets(first, first + np.diff(changes, append=len(rows)), _NOBODY, _NOBODY)
