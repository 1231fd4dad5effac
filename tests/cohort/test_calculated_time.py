"""Surv() with a time that is an expression."""

import numpy as np
import pandas as pd
import pytest

import nomokit as nk
from nomokit.cohort.follow_up import unit_named
from nomokit.cohort.time_units import unit_of
from nomokit.expressions import parse


def simulated(rows=200):
    rng = np.random.default_rng(1)
    x = rng.normal(size=rows).round(2)
    days = np.ceil(rng.exponential(900 / np.exp(x / 2))).clip(max=3000)
    surgery = pd.Timestamp("2010-01-01") + pd.to_timedelta(rng.integers(0, 900, rows), "D")
    table = pd.DataFrame({"x": x, "days": days, "died": (rng.random(rows) < 0.7) * 1})
    return table.assign(surgery=surgery, seen=surgery + pd.to_timedelta(days, "D"))


TABLE = simulated()
IN_YEARS = TABLE.assign(years=TABLE.days / 365.25)


@pytest.mark.parametrize(
    ("text", "unit"),
    [
        ("days / 365.25", "years"),
        ("time / 365", "years"),
        ("time / 30", "months"),
        ("os_days / (365.25 / 12)", "months"),
        ("12 * time / 365.25", "months"),
        ("time / 7", "weeks"),
        ("time / 12", "years"),
        ("years * 12", "months"),
        ("(days + 1) / 365.25", "years"),
        ("coalesce(days_to_death, days_to_contact)", "days"),
        ("ifelse(died == 1, days / 365.25, min(years, 5))", "years"),
        ("coalesce(days, months)", None),
        ("months / 365.25", None),
        ("days / 12", None),
        ("days / 100", None),
        ("days / weeks", None),
        ("log(days)", None),
    ],
)
def test_the_unit_is_inferred_only_where_it_is_plain(text, unit):
    expression = parse(text)
    assert unit_of(expression.root, {c: unit_named(c) for c in expression.columns}) == unit


@pytest.mark.parametrize(
    "time",
    ["DAYS / 365.25", "(seen - surgery) / 365.25", "ifelse(died == 1, days, days) / 365.25"],
)
def test_it_equals_a_precomputed_time_and_is_applied_again(time, tmp_path):
    model = nk.fit(TABLE, f"Surv({time}, died) ~ x", horizons=2)
    plain = nk.fit(IN_YEARS, "Surv(years, died) ~ x", horizons=2)
    assert model.value.outcome.time_unit == "years"
    np.testing.assert_allclose(model.predict(TABLE).risk_2, plain.predict(TABLE).risk_2, rtol=1e-9)
    saved = model.save(tmp_path / "model.json")
    found, wanted = nk.validate(saved, TABLE[50:]), nk.validate(plain, IN_YEARS[50:])
    np.testing.assert_allclose(found.performance.estimate, wanted.performance.estimate, rtol=1e-7)


def test_other_times_are_never_taken_to_be_in_the_models_unit():
    model = nk.fit(TABLE, "Surv(days / 365.25, died) ~ x", horizons=2)
    renamed = TABLE.rename(columns={"days": "time"})
    for table, options in [
        (TABLE, {"outcome": "Surv(days, died)"}),
        (TABLE, {"outcome": "Surv(days / 30, died)"}),
        (renamed, {"map": {"days": "time"}}),
    ]:
        with pytest.raises(nk.OptionError) as caught:
            nk.validate(model, table, **options)
        assert caught.value.problem.code == "time-unit-needed"
    in_days = nk.validate(model, TABLE[50:], outcome="Surv(days, died)", time_unit="days")
    as_fitted = nk.validate(model, TABLE[50:])
    np.testing.assert_allclose(in_days.performance.estimate, as_fitted.performance.estimate)


def test_the_dot_leaves_out_the_columns_of_the_time():
    assert nk.fit(TABLE, "Surv(days / 365.25, died) ~ .", horizons=2).inputs == ("x",)


@pytest.mark.parametrize(
    ("time", "options", "code"),
    [
        ("days - 100", {}, "negative-times"),
        ("sqrt(days - 100)", {}, "time-without-value"),
        ("seen + 1", {}, "not-a-duration"),
        ("days / 365.25", {"time_unit": "days"}, "time-unit-contradicted"),
    ],
)
def test_a_wrong_time_stops(time, options, code):
    with pytest.raises(nk.NomokitError) as caught:
        nk.fit(TABLE, f"Surv({time}, died) ~ x", **options)
    assert caught.value.problem.code == code
