"""What registries and hospital sheets do to a table: each is read right, or stops with a remedy."""

import numpy as np
import pandas as pd
import pytest
from known_truth import with_outcome
from tables import cohort_of, flagged, patients

import nomokit as nk
from nomokit.spec.study import remedied

S = "Surv(months, died) ~ "


@pytest.fixture(params=[1, 2, 3])
def plain(request):
    rng = np.random.default_rng(request.param)
    table = pd.DataFrame(
        {
            "age": rng.normal(62, 11, 300).round(),
            "nodes": rng.negative_binomial(0.8, 0.2, 300),
            "sex": rng.choice(["female", "male"], 300),
            "stage": rng.choice(["I", "II", "III"], 300),
        }
    )
    full = with_outcome(rng, table, 0.04 * (table.age - 62) + 0.1 * table.nodes, "survival")
    return table.assign(months=np.ceil(12 * full.years), died=full.died)


def stop(table, formula, **options):
    with pytest.raises(nk.NomokitError) as raised:
        nk.fit(table, formula, **options)
    return raised.value.problem


def assert_same(first, second):
    np.testing.assert_allclose(first.coefficients.estimate, second.coefficients.estimate)


def mended(table, formula, code, **options):
    """The model after the first remedy for a stop."""
    problem = stop(table, formula, **options)
    assert problem.code == code
    return nk.fit(table, formula, **remedied(options, problem.remedies[0]))


def first(values, *cells):
    return pd.Series([*cells, *values[len(cells) :]])


@pytest.mark.parametrize("kept", [0, 1])
def test_time_in_two_columns(plain, kept):
    own = plain.died == kept
    table = plain.assign(months=plain.months.where(own), other=plain.months.mask(own))
    assert_same(mended(table, S + "age", "exclusion-by-outcome"), nk.fit(plain, S + "age"))


def test_a_filter_on_the_outcome_stops_and_one_on_risk_does_not(plain):
    problem = stop(plain, S + "age", where="months >= 48")
    assert (problem.code, problem.column) == ("exclusion-by-outcome", "months")
    table = plain.assign(score=plain.died + np.random.default_rng(0).normal(0, 0.5, 300))
    assert nk.fit(table, S + "age", where="score < 0.6").horizons
    unknown = plain.assign(size=plain.age.mask((plain.died == 1) & (plain.index > 60)))
    assert stop(unknown, S + "age", where="size > 20").code == "exclusion-by-outcome"


def test_a_few_gaps_that_hold_most_events_are_imputed(plain):
    table = plain.assign(y=(plain.index < 14) * 1, age=plain.age.mask(plain.index < 9))
    assert nk.develop(table, "y ~ age", bootstrap=0).performance.events.max() == 14
    assert stop(table, "y ~ age", missing="drop").code == "exclusion-by-outcome"


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("nodes", [98] * 45 + [97, 99]),
        ("nodes", [999] * 200),
        ("nodes", [-9]),
        ("age", [1956, 1961]),
        ("age", list(range(1940, 1970))),
        ("age", [6.1, 5.8]),
        ("age", [999, 998, -99]),
    ],
)
def test_detached_values_stop_until_they_are_missing_or_accepted(plain, name, cells):
    cells = [cell / 10 if 0 < cell < 10 else cell for cell in cells]
    table, formula = plain.assign(**{name: first(plain[name], *cells)}), S + "age + nodes"
    clean = nk.fit(plain[len(cells) :], formula)
    assert_same(mended(table, formula, "detached-values", missing="drop"), clean)
    problem = stop(table, formula)
    assert problem.rows == tuple(range(1, len(cells) + 1))
    study = nk.develop(table, formula, bootstrap=0, **remedied({}, problem.remedies[-1]))
    assert [each.serious for each in study.findings if each.code == "detached-values"] == [True]


def test_a_heap_of_codes_just_past_a_long_tail(plain):
    table = plain.assign(nodes=first(plain.nodes, 45, 61, 70, *[98] * 30))
    assert stop(table, S + "nodes").rows == tuple(range(4, 34))


@pytest.mark.parametrize("spread", [0.8, 1.2, 1.6])
def test_a_long_tail_never_stops(spread):
    rng = np.random.default_rng(0)
    columns = {f"psa{at}": rng.lognormal(2, spread, 120).round(1) for at in range(200)}
    assert "detached-values" not in {f.code for f in nk.inspect(pd.DataFrame(columns)).findings}


def test_the_report_gives_a_term_without_the_few_who_drive_it(plain):
    table = plain.assign(nodes=first(plain.nodes, 90, 120), months=first(plain.months, 110, 115))
    table.loc[:1, "died"] = 0
    study = nk.develop(table, S + "age + nodes", bootstrap=0)
    (found,) = (each for each in study.findings if each.code == "few-drive-term")
    assert (found.column, found.rows) == ("nodes", (1, 2))
    ratio = np.exp(nk.fit(table[2:], S + "age + nodes").coefficients.estimate.iloc[1])
    assert any(f"without them {ratio**step:.4g} " in found.message for step in (1, 10))


def test_registries_words_are_missing_in_every_column(plain):
    words = ["--", "Blank(s)", "[Not Available]", "'--", "not reported", "[Unknown]"]
    for name in ("stage", "age", "died"):
        table = plain.assign(**{name: first(plain[name], *words)})
        assert_same(nk.fit(table, S + "age + stage"), nk.fit(plain[6:], S + "age + stage"))


def test_a_third_value_of_a_binary_outcome(plain):
    table = plain.assign(y=first(plain.died.map({1: "Relapsed", 0: "Free"}), *["Lost"] * 40))
    assert stop(table, "y ~ age", event="Relapsed").code == "status-unexplained"
    unknown = nk.fit(table, "y ~ age", event="Relapsed", missing_codes="y:Lost")
    assert_same(unknown, nk.fit(plain[40:], "died ~ age"))
    free = nk.fit(table, "y ~ age", event="Relapsed", censored="Free,Lost")
    assert_same(free, nk.fit(plain.assign(died=first(plain.died, *[0] * 40)), "died ~ age"))


def test_a_named_value_that_no_row_has(plain):
    assert stop(plain, S + "age", event=1, competing="died").code == "status-not-found"
    with pytest.raises(nk.DataError, match="No patient has '2'"):
        nk.validate(nk.fit(plain, S + "age"), plain[1:], event=1, competing=2)


@pytest.mark.parametrize("name", ["alive", "Censored", "survived_flag", "event_free"])
def test_a_status_that_may_be_reversed(plain, name):
    table, formula = plain.assign(**{name: 1 - plain.died}), f"Surv(months, {name}) ~ age"
    assert_same(mended(table, formula, "event-in-doubt"), nk.fit(plain, S + "age"))


@pytest.mark.parametrize("scale", [1, 30.4375])
def test_a_second_endpoint_is_no_predictor(plain, scale):
    rng = np.random.default_rng(0)
    earlier = np.where(
        rng.random(300) < 0.4, plain.months * rng.uniform(0.3, 0.9, 300), plain.months
    )
    table = plain.assign(t2=(earlier * scale).round(1), s2=(earlier < plain.months) * 1)
    for formula in (S + ".", "Surv(t2, s2) ~ ."):
        assert set(nk.fit(table, formula).inputs) == {"age", "nodes", "sex", "stage"}
    named = plain.rename(columns={"months": "OS_MONTHS"}).assign(
        vital_capacity=rng.normal(size=300)
    )
    assert set(nk.fit(named, "died ~ .").inputs) & {"OS_MONTHS", "vital_capacity"} == {
        "vital_capacity"
    }


def test_a_unit_that_the_name_contradicts(plain):
    problem = stop(plain, S + "age", time_unit="years", horizons=5)
    assert problem.code == "column-names-other-unit"
    assert '--horizons "5 years"' in problem.message


def test_two_spellings_of_sex_are_one_level_here_and_in_new_patients(plain):
    table = plain.assign(sex=first(plain.sex, *plain.sex[:40].str[0].str.upper()))
    model = nk.fit(table, S + "sex")
    assert_same(model, nk.fit(plain, S + "sex"))
    pd.testing.assert_frame_equal(model.predict(table), model.predict(plain))


def test_a_unit_in_every_cell(plain):
    table = plain.assign(age=[f"{age:.0f} years" for age in plain.age])
    model = nk.fit(table, S + "age")
    assert_same(model, nk.fit(plain, S + "age"))
    risks = model.predict([{"age": "67 years"}, {"age": 67}, {"age": "67 months"}])
    assert list(risks.linear_predictor.isna()) == [False, False, True]
    assert risks.linear_predictor[0] == risks.linear_predictor[1]
    for odd in ("80+ years", "9 months"):
        problem = stop(table.assign(age=first(table.age, odd)), S + "age")
        assert (problem.code, problem.rows) == ("text-among-numbers", (1,))
        # Taking the number alone would make nine months nine years.
        assert any("derive" in each.adds for each in problem.remedies) == (odd == "80+ years")


def test_a_value_near_zero_in_a_column_of_both_signs_is_no_slip():
    change = np.append(np.linspace(-2, -0.1, 50), [1e-5, *np.linspace(0.1, 2, 69)])
    assert not flagged(cohort_of(patients(change=change), "died ~ change"))
