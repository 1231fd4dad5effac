"""McLernon and others (Ann Intern Med 2023): Rotterdam and GBSG, to the printed digits."""

import math

import pytest
from from_r import FOLDER, R, metric

import nomokit as nk

FORMULA = "Surv(years, event) ~ size + rcs(nodes, [0, 1, 9]) + grade"


@pytest.fixture(scope="module")
def study():
    external = {"gbsg": nk.example("gbsg")}
    return nk.develop(
        nk.example("rotterdam"), FORMULA, horizons=[4.99, 5], external=external, bootstrap=0
    )


def test_coefficients_and_baseline(study):
    assert list(study.model.coefficients.estimate.round(6)) == [
        0.341842,
        0.573555,
        0.303965,
        -0.811167,
        0.361710,
    ]
    risk = study.model.predict({"size": "<=20", "nodes": 0, "grade": "1-2"}).risk_5.item()
    assert round(1 - risk, 6) == 0.803806


@pytest.mark.parametrize(
    ("cohort", "name", "horizon", "printed"),
    [
        ("apparent", "c_harrell", None, "0.68215"),
        ("apparent", "c_uno", 5, "0.68155"),
        ("apparent", "auc", 4.99, "0.72146"),
        ("apparent", "brier", 4.99, "0.20725"),
        ("apparent", "brier_scaled", 4.99, "0.15544"),
        ("gbsg", "c_harrell", None, "0.65240 0.6196 0.6852"),
        ("gbsg", "c_uno", 5, "0.63537"),
        ("gbsg", "auc", 4.99, "0.67746 0.6225 0.7324"),
        ("gbsg", "brier", 4.99, "0.22478"),
        ("gbsg", "brier_scaled", 4.99, "0.10064"),
        ("gbsg", "oe_ratio", 5, "1.017390"),
        ("gbsg", "slope", None, "1.056204 0.815887 1.296521"),
    ],
)
def test_performance(study, cohort, name, horizon, printed):
    row = metric(study, name, cohort, horizon)
    for text, value in zip(printed.split(), (row.estimate, row.lower, row.upper), strict=False):
        assert f"{value:.{len(text) - 2}f}" == text


def test_the_ici_is_that_of_the_papers_method_run_to_convergence(study):
    # The printed 0.030180 comes from cph stopping early at its default tolerance.
    assert round(R["gbsg_ici"]["default"], 6) == 0.030180
    found = metric(study, "ici", "gbsg", 5).estimate
    assert found == pytest.approx(R["gbsg_ici"]["converged"], abs=1e-7)


def test_net_benefit(study):
    row = study.tables["decision_curve"].query(
        "cohort == 'apparent' and horizon == 5 and threshold == 0.23"
    )
    assert round(row.net_benefit.item(), 5) == 0.26741


def test_a_horizon_at_the_end_of_follow_up_works(study):
    for name in ("auc", "brier"):
        at_end, before = (metric(study, name, "apparent", horizon) for horizon in (5, 4.99))
        assert math.isclose(at_end.estimate, before.estimate, abs_tol=0.002)
        assert at_end.lower < at_end.estimate < at_end.upper


def test_times_in_months_are_converted_or_refused(study):
    gbsg = nk.example("gbsg")
    in_months = gbsg.assign(months=gbsg.years * 12).drop(columns="years")
    with pytest.raises(nk.OptionError, match="--time-unit months"):
        nk.validate(study.model, in_months, outcome="Surv(months, event)")
    found = nk.validate(study.model, in_months, outcome="Surv(months, event)", time_unit="months")
    assert round(metric(found, "oe_ratio", horizon=5).estimate, 6) == 1.017390


def test_a_converted_time_falls_on_its_decimal_horizon():
    gbsg = nk.example("gbsg").assign(years=lambda table: table.years.round(1))
    model = nk.fit(nk.example("rotterdam"), FORMULA, horizons=0.7)
    in_months = gbsg.assign(months=(12 * gbsg.years).round(1)).drop(columns="years")
    found = nk.validate(model, in_months, outcome="Surv(months, event)", time_unit="months")
    assert found.performance.equals(nk.validate(model, gbsg).performance)


def test_the_longest_follow_up_is_a_valid_horizon():
    gbsg = nk.example("gbsg").assign(years=lambda table: table.years / 3)
    assert nk.fit(gbsg, FORMULA, horizons=gbsg.years.max()).horizons == (5 / 3,)


def test_data_given_in_place_of_the_model_is_named():
    with pytest.raises(nk.ModelError, match="Give the model first"):
        nk.validate(FOLDER / "simulated.csv", "kattan-2001")
