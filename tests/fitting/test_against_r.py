"""Coefficients, errors and risks against glm, survival, rms, logistf and cmprsk."""

import numpy as np
import pytest
from from_r import OUTCOMES, PATIENTS, R

import nomokit as nk
from nomokit.evaluation.effects import contrasts, term_tests
from nomokit.model.knots import place_knots

EVERY_TERM = (
    "rcs(age, 4) + log(psa) + stage + I(volume / cores) + cut(nodes, [0, 6]) + poly(a, 2) + sex * b"
)
PLAIN = "age + log(psa) + stage + sex"


def fitted(kind, right):
    left, options = OUTCOMES[kind]
    return nk.fit(PATIENTS, f"{left} ~ {right}", **options)


@pytest.mark.parametrize(
    ("kind", "right", "key"),
    [
        ("binary", EVERY_TERM, "logistic"),
        ("survival", EVERY_TERM, "cox"),
    ],
)
def test_coefficients_and_errors(kind, right, key):
    table = fitted(kind, right).coefficients
    np.testing.assert_allclose(table.estimate, R[key]["estimate"], rtol=0, atol=1e-7)
    np.testing.assert_allclose(table.se, R[key]["se"], rtol=0, atol=1e-6)


def test_logistic_risks_and_limits():
    risks = fitted("binary", EVERY_TERM).predict(PATIENTS.head(6))
    np.testing.assert_allclose(risks.risk, R["logistic"]["risk"], atol=1e-8)
    np.testing.assert_allclose(risks.lower, R["logistic"]["lower"], atol=1e-7)


@pytest.mark.parametrize("side", ["risk", "lower", "upper"])
def test_cox_risks_and_limits_match_survfit(side):
    risks = fitted("survival", PLAIN).predict(PATIENTS.head(6))
    np.testing.assert_allclose(
        risks[[f"{side}_12", f"{side}_36"]].T, R["cox_risks"][side], atol=1e-7
    )


@pytest.mark.parametrize(
    ("key", "jitter", "on_errors"),
    # coxph takes the censoring weights as known, so its errors differ a little from crr's and ours.
    [("fine_gray", 1e-3, 1e-6), ("fine_gray_tied", 0, 1e-4)],
)
def test_fine_gray_matches_crr_without_ties_and_finegray_with_them(key, jitter, on_errors):
    table = PATIENTS.assign(months=PATIENTS.months + jitter * (PATIENTS.index + 1))
    left, options = OUTCOMES["competing"]
    model = nk.fit(table, f"{left} ~ {PLAIN}", **options)
    np.testing.assert_allclose(model.coefficients.estimate, R[key]["estimate"], rtol=0, atol=1e-7)
    np.testing.assert_allclose(model.coefficients.se, R[key]["se"], rtol=0, atol=on_errors)
    risks = model.predict(table.head(6))
    np.testing.assert_allclose(risks[["risk_12", "risk_36"]].T, R[key]["risk"], atol=1e-7)


def test_firth_with_the_intercept_fitted_again_matches_logistf():
    separated = PATIENTS.assign(y=PATIENTS.y.where(PATIENTS.stage != "IV", 1))
    model = nk.fit(separated, "y ~ age + stage")
    np.testing.assert_allclose(model.coefficients.estimate, R["firth"], atol=1e-6)


@pytest.mark.parametrize("name", R["knots"])
def test_knots_match_hmisc(name):
    shapes = {"few": PATIENTS.psa[:60], "capped": PATIENTS.age.clip(upper=70)}
    ordered = np.sort(shapes.get(name, PATIENTS.get(name)).to_numpy(float))
    for wanted, expected in zip((3, 4, 5), R["knots"][name], strict=True):
        np.testing.assert_allclose(place_knots(ordered, wanted), expected, atol=1e-9)


def test_term_tests_match_rms_anova():
    age, sex, stage, both = term_tests(fitted("binary", "rcs(age, 4) * sex + stage").value)
    rows = [row.strip() for row in R["anova"]["rows"]]
    ours = {
        "age  (Factor+Higher Order Factors)": age.whole,
        "Nonlinear (Factor+Higher Order Factors)": age.non_linear,
        "sex  (Factor+Higher Order Factors)": sex.whole,
        "stage": stage.whole,
        "age * sex  (Factor+Higher Order Factors)": both.whole,
        "Nonlinear": both.non_linear,
    }
    for name, test in ours.items():
        assert test.df == R["anova"]["df"][rows.index(name)]
        assert test.chi_square == pytest.approx(
            R["anova"]["chi_square"][rows.index(name)], abs=1e-5
        )


def test_a_splines_contrast_matches_rms_summary():
    age = contrasts(fitted("binary", "rcs(age, 4) + stage").value)[1]
    assert age.change == "67 vs 53"
    assert [age.ratio.value, age.ratio.lower, age.ratio.upper] == pytest.approx(
        R["contrast"], abs=1e-6
    )
