"""The ways to adapt a model to new patients, as a procedure that resampling can replay."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from nomokit.arrays import Floats
from nomokit.fitting.arithmetic import combine
from nomokit.fitting.links import offset_for, risks_of
from nomokit.fitting.recipe import Chosen, shrunk
from nomokit.fitting.regression import Fit, Regression, fit_terms
from nomokit.fitting.samples import Sample
from nomokit.metrics.hazards import Test
from nomokit.metrics.incidence import overall_incidence
from nomokit.metrics.smoother import calibration_line

Method: TypeAlias = Literal["none", "intercept", "slope", "refit"]
ALPHA = 0.05


def matched_offsets(sample: Sample, score: Floats, times: Floats) -> Floats:
    """The baseline that makes the mean risk the observed one at each time, whatever the slope."""
    # Where everyone has had the event, half a patient is spared, to keep the baseline finite.
    risks = np.clip(overall_incidence(sample, times).risk[:, 0], 1e-12, 1 - 0.5 / sample.size)
    mean = float(score.mean())
    offsets = [offset_for(score - mean, sample.weights, risk, sample.timed) for risk in risks]
    return np.maximum.accumulate(offsets) - mean


@dataclass(frozen=True, eq=False)
class Choice(Chosen):
    """The update made. Each of `tests` sets a simpler one against the fullest."""

    method: Method = "none"
    slope: float = 1.0
    tests: tuple[tuple[Method, Test], ...] = ()

    @property
    def keeps_ranking(self) -> bool:
        return self.method != "refit" and self.slope > 0


@dataclass(frozen=True, eq=False)
class Updating:
    """`original` is the model in the patients' standard columns, and `offsets` its baseline.

    With "auto", the closed test of Vergouwe and others (Stat Med 2017;36:4529) keeps the simplest
    update that the fullest does not beat. Effects are judged on follow-up to `until`.
    `known` is the share of their information that is not imputed, which alone is evidence.
    """

    method: Method | Literal["auto"]
    original: Fit
    offsets: Floats | None
    horizons: Floats
    until: float
    can_refit: bool
    known: float = 1.0

    def run(
        self, regression: Regression, rng: np.random.Generator, start: Floats | None = None
    ) -> Choice:
        regression = regression.until(self.until)
        choice = self._choose(regression, start)
        if choice.method in ("intercept", "slope") and regression.sample.timed:
            score = combine(regression.z, choice.fit.beta)
            return replace(choice, offsets=matched_offsets(regression.sample, score, self.horizons))
        return choice

    def _choose(self, regression: Regression, start: Floats | None) -> Choice:
        if self.method == "intercept":
            return Choice(shrunk(self.original, regression, 1.0), method="intercept")
        if self.method == "refit":
            return Choice(fit_terms(regression, self.original.terms, start), method="refit")
        sample, score = regression.sample, combine(regression.z, self.original.beta)
        line = calibration_line(
            score, sample.event, sample.weights, sample.sets, regression.tolerance
        )
        refit = None
        if self.method == "auto" and self.can_refit:
            refit = fit_terms(regression, self.original.terms, start)
        tests: tuple[tuple[Method, Test], ...] = ()
        if self.method != "auto":
            method: Method = self.method
        else:
            tests = self._tests(regression, score, line.null_loglik + line.chi_square / 2, refit)
            fullest: Method = "refit" if refit else "slope"
            method = next((simpler for simpler, test in tests if not test.p < ALPHA), fullest)
        if method == "refit" and refit:
            return Choice(refit, method=method, tests=tests)
        if method == "none":
            return Choice(self.original, offsets=self.offsets, method=method, tests=tests)
        slope = line.slope if method == "slope" and np.isfinite(line.slope) else 1.0
        return Choice(
            shrunk(self.original, regression, slope), method=method, slope=slope, tests=tests
        )

    def _tests(
        self, regression: Regression, score: Floats, with_slope: float, refit: Fit | None
    ) -> tuple[tuple[Method, Test], ...]:
        sample = regression.sample
        with_intercept = sample.at(
            combine(regression.z, shrunk(self.original, regression, 1.0).beta)
        ).loglik
        # The effects that each method estimates, less those of the fullest.
        best, spare = (
            (refit.loglik, refit.rank - regression.layout.intercepts) if refit else (with_slope, 1)
        )
        tests: list[tuple[Method, Test]] = [
            ("intercept", Test(2 * self.known * (best - with_intercept), spare))
        ]
        if refit:
            tests.append(("slope", Test(2 * self.known * (best - with_slope), spare - 1)))
        if self.offsets is not None:
            gain = 2 * (with_intercept - sample.at(score).loglik)
            if sample.timed:
                gain = self._baseline_misfit(sample, score + self.offsets[-1])
            tests.insert(0, ("none", Test(tests[0][1].chi_square + gain, spare + 1)))
        return tuple(tests)

    def _baseline_misfit(self, sample: Sample, linked: Floats) -> float:
        """A partial likelihood cannot see the baseline, so this is the squared z of log O/E."""
        found = overall_incidence(sample, self.horizons[-1:])
        actual, variance = found.risk[0, 0], found.variance[0, 0]
        expected = sample.weights @ risks_of(linked, 0.0, True) / sample.size
        return float((actual * np.log(actual / expected)) ** 2 / variance) if variance > 0 else 0.0
