"""A finite fit of chosen terms, whatever the sample: with help only where it needs some."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nomokit.arrays import Floats, Ints
from nomokit.fitting.arithmetic import combine, gram, project
from nomokit.fitting.likelihood import CONVERGED, DIVERGED, EXACT, SINGULAR, Maximum, newton
from nomokit.fitting.samples import Sample
from nomokit.fitting.standard import Layout

_RIDGE = 1 / 9
"""As a prior, this gives each level's effect a standard deviation of 3 about the term's mean."""


@dataclass(frozen=True, eq=False)
class Regression:
    """Standard columns and outcomes. Rows that are copies of one patient share a number."""

    z: Floats
    layout: Layout
    sample: Sample
    patients: Ints
    tolerance: float = EXACT

    def weighted(self, weights: Floats) -> "Regression":
        return replace(self, sample=self.sample.weighted(weights))

    def until(self, time: float) -> "Regression":
        """The problem had follow-up ended at this time."""
        return replace(self, sample=self.sample.until(time))


@dataclass(frozen=True, eq=False)
class Fit:
    """`beta` has a place for every standard column, and zeros outside `terms`.

    `inverse` is that of the information, for the columns of `terms`; None where a penalty or
    shrinkage leaves no valid covariance. `separated` names the terms whose estimates were
    infinite, and `deficient` says that the sample could not tell some columns apart.
    """

    terms: tuple[int, ...]
    beta: Floats
    loglik: float = np.nan
    rank: int = 0
    inverse: Floats | None = None
    separated: tuple[int, ...] = ()
    deficient: bool = False

    @property
    def needed_penalty(self) -> bool:
        return bool(self.separated) or self.deficient


def fit_terms(
    regression: Regression, terms: Sequence[int], start: Floats | None = None, finite: bool = True
) -> Fit:
    """Maximum likelihood, or a penalised fit if that is infinite and `finite` is asked for.

    In directions that the sample says nothing about, the coefficients are the smallest possible.
    That gives a level that is absent from the sample its term's average effect.
    """
    layout, sample = regression.layout, regression.sample
    columns = layout.columns(terms)
    x = regression.z if len(columns) == layout.size else regression.z[columns]
    null = sample.null_start(len(columns))
    result = _maximise(
        x, regression, _first_guess(x, regression, null) if start is None else start[columns]
    )
    basis = np.eye(len(columns))
    if result.state == SINGULAR:
        basis = _visible_directions(x, sample.weights, layout.intercepts)
        x = basis.T @ x
        result = _maximise(x, regression, basis.T @ null)
    if result.state == SINGULAR and sample.timed and not result.step.any():
        result = _within_risk_sets(x, regression, result.information)
    separated: tuple[int, ...] = ()
    if result.state != CONVERGED:
        separated = _moving_terms(basis @ result.step, terms, columns, layout)
        if finite and sample.timed:
            ridge = basis.T @ _weak_ridge(regression, separated, columns) @ basis
            result = _ridge_fit(x, regression, ridge)
        elif finite:
            result = _firth(x, sample, basis.T @ null)
    beta = np.zeros(layout.size)
    beta[columns] = basis @ result.beta
    inverse = basis @ _inverse(result.information) @ basis.T
    deficient = len(x) < len(columns)
    return Fit(tuple(terms), beta, result.loglik, len(x), inverse, separated, deficient)


def _first_guess(x: Floats, regression: Regression, null: Floats) -> Floats:
    """On many rows, a fit to a few of them saves half the passes over the rest."""
    if x.shape[1] < 200_000:
        return null
    rows = np.arange(0, x.shape[1], 23)
    few = regression.sample.take(rows).weighted(regression.sample.weights[rows])
    result = _maximise(x.take(rows, axis=1), replace(regression, sample=few, tolerance=1e-2), null)
    return result.beta if result.state == CONVERGED else null


def _maximise(
    x: Floats, regression: Regression, start: Floats, ridge: Floats | None = None
) -> Maximum:
    sample = regression.sample
    ridge = np.zeros((len(x), len(x))) if ridge is None else ridge
    return newton(x, sample.event, sample.weights, sample.sets, ridge, start, regression.tolerance)


def _inverse(matrix: Floats) -> Floats:
    try:
        return np.asarray(np.linalg.inv(matrix), np.float64)
    except np.linalg.LinAlgError:
        return np.asarray(np.linalg.pinv(matrix, hermitian=True), np.float64)


def _visible_directions(x: Floats, weights: Floats, intercepts: int) -> Floats:
    """An orthonormal basis for the intercept and the directions in which weighted patients vary."""
    shares = weights / weights.sum()
    means = project(x, shares)
    covariance = (gram(x, shares) - np.outer(means, means))[intercepts:, intercepts:]
    spreads, axes = np.linalg.eigh(covariance)
    visible = axes[:, spreads > 1e-10]
    basis = np.zeros((len(x), intercepts + visible.shape[1]))
    basis[:intercepts, :intercepts] = 1
    basis[intercepts:, intercepts:] = visible
    return basis


def _within_risk_sets(x: Floats, regression: Regression, information: Floats) -> Maximum:
    """The fit where some directions vary only among patients censored before the first event.

    The likelihood is flat along those, so they are reported as the way to infinity.
    """
    spreads, axes = np.linalg.eigh(information)
    varies = spreads > 1e-10 * max(regression.sample.events, 1)
    seen, flat = axes[:, varies], axes[:, ~varies]
    found = _maximise(seen.T @ x, regression, np.zeros(seen.shape[1]))
    # Unequal weights, so that two flat directions cannot cancel within a term.
    step = flat @ np.geomspace(1, 2, flat.shape[1])
    if found.state != CONVERGED:
        step += seen @ found.step / (np.linalg.norm(found.step) or 1.0)
    matrix = seen @ found.information @ seen.T + flat @ flat.T
    return Maximum(DIVERGED, seen @ found.beta, found.loglik, matrix, step)


def _moving_terms(
    step: Floats, terms: Sequence[int], columns: Ints, layout: Layout
) -> tuple[int, ...]:
    """The terms that take part in a step towards infinity."""
    sizes = np.array([np.linalg.norm(step[columns.searchsorted(layout.span(t))]) for t in terms])
    floor = 0.01 * sizes.max(initial=0)
    return tuple(term for term, size in zip(terms, sizes, strict=True) if size >= floor)


def _weak_ridge(regression: Regression, terms: Sequence[int], columns: Ints) -> Floats:
    """A ridge on each term's standard columns, with patients weighted by their leverage.

    Unweighted, it would barely touch the rare level that caused the trouble, and would shrink the
    common ones instead. This way each level counts once.
    """
    ridge = np.zeros((len(columns), len(columns)))
    shares = regression.sample.weights / regression.sample.size
    for term in terms:
        span = regression.layout.span(term)
        z = regression.z[span.start : span.stop]
        place = columns.searchsorted(span)
        ridge[np.ix_(place, place)] = _RIDGE * gram(z, shares * np.einsum("ij,ij->j", z, z))
    return ridge


def _ridge_fit(x: Floats, regression: Regression, ridge: Floats) -> Maximum:
    result = _maximise(x, regression, np.zeros(len(x)), ridge)
    if result.state != CONVERGED:
        # With one term held, others separate in turn, or never vary within a risk set.
        result = _maximise(x, regression, np.zeros(len(x)), ridge + _RIDGE * np.eye(len(x)))
    return result


def _firth(x: Floats, sample: Sample, beta: Floats) -> Maximum:
    """Firth's fit, with the intercept then fitted again (Puhr and others, Stat Med 2017)."""

    def state(beta: Floats) -> tuple[float, Floats, Floats]:
        eta = combine(x, beta)
        point = sample.at(eta)
        matrix = gram(x, point.curvature)
        leverage = point.curvature * np.einsum("ij,ij->j", _inverse(matrix) @ x, x)
        tilt = np.tanh(eta / 2)
        gradient = project(x, point.residuals - leverage * tilt / 2)
        # The curvature that the penalty's pseudo-observations add keeps the steps from swinging.
        steeper = matrix + gram(x, leverage * (1 - tilt**2) / 4)
        step = _inverse(steeper) @ gradient
        return point.loglik + np.linalg.slogdet(matrix)[1] / 2, gradient, step

    value, gradient, step = state(beta)
    for _ in range(500):
        if gradient @ step < 1e-16:
            break
        reached, next_gradient, next_step = state(beta + step)
        if reached >= value - 1e-11 * (1 + abs(value)):
            beta, value, gradient, step = beta + step, reached, next_gradient, next_step
        else:
            step = step / 2
    beta = beta.copy()
    beta[0] += sample.offsets(combine(x, beta), np.zeros(1))[0]
    point = sample.at(combine(x, beta))
    return Maximum(CONVERGED, beta, point.loglik, gram(x, point.curvature), step)
