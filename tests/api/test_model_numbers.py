"""A model's covariance and curve, and the comparison of two scores."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from random_models import random_model
from tables import patients

import nomokit as nk
from nomokit.model.model import Z95

TERMS = ("age", "weight")
TIMED = nk.Model(random_model(1, "survival", TERMS, lookup=False)[0])
PATIENT = {"age": 61, "weight": 70}


def test_a_logistic_covariance_is_the_inverse_of_the_information():
    table = patients(300)
    model = nk.fit(table, "died ~ age + psa")
    x, risk = np.column_stack([np.ones(300), table.age, table.psa]), model.predict(table).risk
    information = x.T @ (x * (risk * (1 - risk)).to_numpy()[:, None])
    np.testing.assert_allclose(model.covariance, np.linalg.inv(information), rtol=1e-6)
    assert list(model.covariance.index) == list(model.covariance) == ["Intercept", "age", "psa"]


def test_a_timed_covariance_has_no_intercept_and_a_typed_model_has_none():
    assert list(TIMED.covariance) == list(TIMED.coefficients.term)
    np.testing.assert_allclose(np.diag(TIMED.covariance), TIMED.coefficients.se**2)
    assert nk.load("kattan-2001").covariance is None


def test_the_curve_follows_the_baseline_through_every_stored_time():
    # This model's baseline cumulative hazard is 0.05 t.
    curve, value = TIMED.curve(PATIENT), TIMED.value
    x = np.array([61, 70]) - value.centre
    hazard = 0.05 * np.array(TIMED.times) * np.exp(x @ value.coefficients)
    variance = value.baseline.variances[0] + x @ TIMED.covariance @ x
    margin = Z95 * np.sqrt(variance + 2 * x @ value.baseline.covariances[0])
    assert list(curve) == ["time", "risk", "lower", "upper"]
    assert tuple(curve.time) == TIMED.times
    for name, shift in {"risk": 0, "lower": -margin, "upper": margin}.items():
        np.testing.assert_allclose(curve[name], -np.expm1(-hazard * np.exp(shift)))
    risks = TIMED.predict([PATIENT, PATIENT], horizons=[7.5, 0.5])
    assert risks["risk_7.5"].tolist() == [curve.risk[14]] * 2
    assert TIMED.predict(PATIENT, horizons=0.5)["upper_0.5"][0] == curve.upper[0]


def test_a_fitted_curve_rises_through_the_risks_at_its_horizons():
    model = nk.fit(patients(), "Surv(months, died) ~ age", horizons=36)
    curve = model.curve({"age": 60}).set_index("time")
    assert curve.risk.is_monotonic_increasing
    assert curve.risk[36] == model.predict({"age": 60}).risk_36[0]


@pytest.mark.parametrize(
    ("call", "code"),
    [
        (lambda: TIMED.predict(PATIENT, horizons=[3.2]), "time-not-stored"),
        (lambda: TIMED.predict(PATIENT, horizons="soon"), "time-not-stored"),
        (lambda: TIMED.curve([PATIENT, PATIENT]), "not-one-patient"),
        (lambda: TIMED.curve(PATIENT | {"age": None}), "input-unusable"),
        (lambda: nk.Model(random_model(1, terms=TERMS)[0]).curve(PATIENT), "model-has-no-times"),
    ],
)
def test_a_risk_that_the_model_does_not_hold_is_refused(call, code):
    with pytest.raises(nk.NomokitError) as caught:
        call()
    assert caught.value.problem.code == code


def test_two_scores_are_compared_as_proc_compares_them():
    table = pd.read_csv(Path(__file__).parents[1] / "reference" / "asah.csv")
    found = nk.auc(table.poor, table.wfns, versus=table.s100b)
    assert (found.z, found.p) == pytest.approx((2.208984, 0.02717578), abs=1e-6)
    assert (found.lower, found.upper) == pytest.approx((0.01040618, 0.17421442), abs=1e-7)
    assert found.second == nk.auc(table.poor, table.s100b)
    assert nk.auc(table.poor, np.log(table.s100b), versus=table.wfns * 10).z == -found.z
    same = nk.auc(table.poor, table.wfns, versus=table.wfns + 1)
    assert same.value == 0
    assert np.isnan(same.p)
