"""Filters, derived columns and recodes, against the same work done in pandas."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from tables import assert_same_patients, cohort_of, developed, flagged, patients, said, with_cells

import nomokit as nk
from nomokit.cohort.development import development_cohort
from nomokit.cohort.validation import validation_cohorts
from nomokit.model.parser import parse_formula
from nomokit.spec.reading import CohortOptions

FORMULA = "Surv(years, died) ~ age + sex + size"
STEPS = [
    {"keep": "visit == 1", "reason": "A later visit"},
    {"keep": "age >= 18"},
    {"column": "years", "value": "coalesce(days_to_death, days_to_contact) / 365.25"},
    {"column": "died", "value": "vital == 'Dead'"},
    {"column": "size", "value": "number(size)"},
    {"column": "sex", "recode": {2: "woman", 1: "man", 9: ""}},
]
OPTIONS = {"prepare": STEPS, "missing_codes": "age:999"}


def export(rows=300):
    rng = np.random.default_rng(3)
    days, dead = rng.integers(1, 3000, rows).astype(float), rng.random(rows) < 0.4
    days[::37] = np.nan
    first = pd.DataFrame(
        {
            "patient_id": [f"{at:04}" for at in range(rows)],
            "visit": 1,
            "age": np.where(np.arange(rows) % 29, rng.integers(10, 90, rows), 999),
            "sex": rng.choice([1, 2, 9], rows, p=[0.49, 0.49, 0.02]),
            "size": [f"{mm} mm" for mm in rng.integers(2, 60, rows)],
            "vital": np.where(dead, "Dead", "Alive"),
            "days_to_death": np.where(dead, days, np.nan),
            "days_to_contact": np.where(dead, np.nan, days),
        }
    )
    return pd.concat([first, first.head(20).assign(visit=2)], ignore_index=True)


def cleaned(raw):
    table = raw[(raw.visit == 1) & (raw.age >= 18) & (raw.age != 999)]
    return table.assign(
        years=table.days_to_death.fillna(table.days_to_contact) / 365.25,
        died=table.vital == "Dead",
        size=table["size"].str.removesuffix(" mm").astype(float),
        sex=pd.Categorical(table.sex.map({1: "man", 2: "woman"}), ["woman", "man"]),
    )


def prepared(table, *steps, **options):
    return nk.inspect(table, prepare=list(steps), **options)


def codes(result):
    return [each.code for each in result.findings if each.serious]


def failure(work):
    with pytest.raises(nk.NomokitError) as caught:
        work()
    return caught.value.problem


def test_an_export_gives_the_patients_that_pandas_does(tmp_path):
    raw = export()
    (path := tmp_path / "a.csv").write_text("Registry export\n" + raw.to_csv(index=False))
    found, expected = developed(path, FORMULA, id="patient_id", **OPTIONS), cleaned(raw)
    assert_same_patients(found.cohort, cohort_of(expected, FORMULA))
    expected = expected.dropna(subset="years")
    assert found.cohort.rows.tolist() == (expected.index + 3).tolist()
    assert found.identifiers(found.cohort.rows[::-7]) == expected.patient_id.tolist()[::-7]
    assert codes(found.cohort) == []


def test_the_flow_counts_each_exclusion_and_its_events(tmp_path):
    raw = export()
    study = nk.develop(raw, FORMULA, horizons=3, bootstrap=0, missing="drop", **OPTIONS)
    first, clean = raw[raw.visit == 1], cleaned(raw)
    parts = {
        "A later visit": raw[raw.visit == 2],
        "age below 18": first[first.age < 18],
        "Unknown whether age >= 18": first[first.age == 999],
        "No outcome": clean[clean.years.isna()],
        "Lacking a predictor": clean[clean.years.notna() & clean.sex.isna()],
    }
    expected = [[why, len(rows), (rows.vital == "Dead").sum()] for why, rows in parts.items()]
    table = study.tables["flow"]
    assert table[["reason", "excluded", "excluded_events"]][1:].to_numpy().tolist() == expected
    assert table.read[0] == len(raw) == table.analysed[0] + table.excluded.sum()
    assert table.filtered[0] == len(raw) - len(clean)
    report = study.save(tmp_path / "out").read_text(encoding="utf-8")
    drawn = [text.get_text() for text in study.figures["flow"].axes[0].texts]
    assert f"A later visit\n20 left out, {expected[0][2]} events" in drawn
    assert f"20 were excluded as “A later visit” ({expected[0][2]} events)" in report


def test_outcome_values_that_only_excluded_rows_have_do_not_stop_the_run():
    table = patients(died=["yes", "no", "no", "lost"])
    (lost,) = cohort_of(table, where=["died != 'lost'"]).filtered
    assert (lost.reason, lost.patients, lost.events) == ("died is lost", 30, None)
    (named,) = cohort_of(table, where=["died != 'lost'"], event="yes,lost").filtered
    assert named.events == 30
    table = with_cells(patients(code=[1, 2], arm=["a", "a", "b"]), "code", {2: "void"})
    steps = [{"keep": "arm == 'a'"}, {"column": "died", "value": "code > 1"}]
    assert cohort_of(table, prepare=steps).filtered[0].events is None


def test_a_filter_that_cannot_be_meant_is_reported():
    table = patients()
    nobody = failure(lambda: cohort_of(table, where=["stage == 'IIII'"]))
    assert nobody.code == "filter-leaves-nobody"
    assert "Did you mean 'III'?" in nobody.message
    assert codes(cohort_of(table, where=["stage != 'lll'"])) == ["value-never-held"]
    assert codes(cohort_of(table, where=["stage != 'I'", "stage not in ('I', 'II')"])) == []
    assert failure(lambda: cohort_of(table, where=["age"])).code == "not-a-condition"
    assert failure(lambda: cohort_of(table, where=["stage == III"])).code == "column-not-found"
    assert failure(lambda: prepared(table, {"column": " ", "value": "1"})).code == "bad-step"
    assert len(cohort_of(table, where=["smoker"])) == (table.smoker == "yes").sum()


@pytest.mark.parametrize(
    ("condition", "reason"),
    [
        ("age > 40 and age <= 80", "age at most 40, or age above 80"),
        ("stage in ('I', 'II')", "stage is not I or II"),
        ("not is_missing(psa)", "psa is missing"),
        ("age > 40 or psa > 4", "Did not meet age > 40 or psa > 4"),
    ],
)
def test_a_filter_without_a_reason_is_put_into_words(condition, reason):
    assert cohort_of(patients(), where=[condition]).filtered[0].reason == reason


def test_an_impossible_value_is_flagged_only_in_rows_that_are_used():
    table = with_cells(patients(), "psa", {4: 0, 9: None})
    cohort = cohort_of(table, "died ~ ln", derive=["ln = log(psa)"])
    assert [(f.code, f.rows) for f in cohort.findings if f.serious] == [("value-impossible", (5,))]
    assert codes(cohort_of(table, "died ~ ln", derive=["ln = log(psa)"], where=["psa > 0"])) == []
    sizes = {"size": ["12 mm", "unknown", "999 mm", "refused"]}
    found = nk.inspect(sizes, derive=["size = number(size)"], missing_codes="size:999")
    np.testing.assert_array_equal(found.data["size"], [12, np.nan, np.nan, np.nan])
    assert [f.rows for f in found.findings if f.serious] == [(4,)]


def test_a_code_for_unknown_is_flagged_though_a_step_hides_it():
    table = with_cells(patients(), "age", {3: 999})
    for formula in ("died ~ old", "died ~ age"):
        found = cohort_of(table, formula, derive=["old = age > 65"], accept="age")
        assert codes(found) == ["detached-values"]
    assert codes(nk.inspect(table, where=["age >= 40"])) == ["detached-values"]
    assert codes(cohort_of(table, derive=["age = ifelse(age == 999, NA, age)"])) == []


def test_missing_codes_describe_the_file_and_not_what_is_worked_out():
    table, steps = {"a": [8, 9, 4], "b": [8, 9, 4]}, ["a = a + 1", "c = b + 1", "d = b + 1"]
    found = nk.inspect(table, derive=steps, missing_codes="9,a:5,d:5").data
    expected = {"a": [9, np.nan, 5], "c": [9, np.nan, 5], "d": [9, np.nan, np.nan]}
    np.testing.assert_array_equal(found[list(expected)], pd.DataFrame(expected))


def test_decimal_commas_and_the_order_of_dates_are_respected(tmp_path):
    text = "kg;psa;start;end\n70,5;<0,1;01/02/2020;25/03/2020\n80;1,25 ng;03/04/2020;05/04/2020\n"
    (path := tmp_path / "a.csv").write_text(text)
    found = nk.inspect(path, derive=["g = kg * 1000", "psa = number(psa)", "days = end - start"])
    assert found.data[["g", "psa", "days"]].to_numpy().tolist() == [
        [70500, 0.1, 53],
        [80000, 1.25, 2],
    ]
    assert failure(lambda: nk.inspect(path, derive=["m = month(start)"])).option == "date_order"
    assert nk.inspect(path, derive=["m = month(start)"], date_order="mdy").data.m.tolist() == [1, 3]


def test_a_number_with_a_comma_equals_itself_among_text():
    found = nk.inspect({"x": ["4,0", "4,5", "<1"]}, derive=["four = x == 4"])
    assert found.data.four.tolist() == [1, 0, 0]


def test_a_word_for_missing_is_remedied_at_its_source():
    table, formula = export().replace({"age": {999: 50}}), "Surv(days, died) ~ age"
    words = table.astype(object).where(table.notna(), "does not apply")
    steps = ["days = coalesce(days_to_death, days_to_contact)", "died = vital == 'Dead'"]
    (remedy,) = failure(lambda: cohort_of(words, formula, derive=steps)).remedies
    found = cohort_of(words, formula, derive=steps, **remedy.adds)
    assert_same_patients(found, cohort_of(table, formula, derive=steps))


def test_labels_last_only_while_the_quantity_does(tmp_path):
    pyreadstat.write_sav(
        patients(grade=[1, 2, 3, 9]),
        path := tmp_path / "a.sav",
        column_labels={"psa": "PSA (ng/ml)", "age": "Age (years)", "grade": "Grade"},
        variable_value_labels={"grade": {1: "well", 2: "fairly", 3: "badly", 9: "not graded"}},
    )
    steps = ["psa = min(psa, 20)", "age = age * 12", "grade = ifelse(grade == 9, NA, grade)"]
    psa, age, grade = cohort_of(path, "died ~ psa + age + grade", derive=steps).predictors
    assert (psa.label, psa.unit, age.label, age.unit) == ("PSA", "ng/ml", "", "")
    assert (grade.label, grade.levels) == ("Grade", ("well", "fairly", "badly"))
    timed = cohort_of(path, "Surv(months, died) ~ age", derive=["months = months / 12"])
    assert timed.outcome.time_unit is None


def test_a_recode_merges_orders_and_loses_nothing():
    table = {"x": ["3", "1.0", "2", "9", "7", None, "high"]}
    found = prepared(table, {"column": "X", "recode": {3: "high", 1: "low", 2: "low", 9: ""}})
    assert list(found.data.x.cat.categories) == ["high", "low", "7"]
    assert found.data.x.cat.codes.tolist() == [0, 1, 1, -1, 2, -1, 0]
    assert [(f.code, f.rows) for f in found.findings if f.serious] == [("value-not-recoded", (5,))]
    swapped = prepared({"x": [1, 2]}, {"column": "x", "recode": {1: 2, 2: 1}})
    assert swapped.data.x.tolist() == ["2", "1"]
    blank = prepared({"x": [1, None]}, {"column": "x", "recode": {"": "untested", 1: "yes"}})
    assert blank.data.x.tolist() == ["yes", "untested"]
    numbers = prepared({"x": [61, 999, 48]}, {"column": "x", "recode": {999: ""}})
    np.testing.assert_array_equal(numbers.data.x, [61, np.nan, 48])


def test_the_dot_leaves_out_what_the_outcome_came_from_and_what_is_restated():
    rng = np.random.default_rng(1)
    raw = export().assign(kg=rng.normal(70, 9, 320), m=rng.normal(1.7, 0.1, 320))
    more = ["late = years > 2", "decades = age / 10", "bmi = kg / m^2"]
    found = developed(raw, "Surv(years, died) ~ .", derive=more, **OPTIONS)
    assert found.formula.predictor_columns == ("sex", "size", "kg", "m", "decades", "bmi")
    assert "vital (the outcome is made from it)" in said(found.cohort)


def test_a_predictor_that_the_raw_column_would_pass_for_is_flagged():
    assert codes(cohort_of(patients(), derive=["psa = log(psa)"])) == ["column-replaced"]
    steps = [{"column": "smoker", "recode": {1: "no", 2: "yes"}}]
    assert "unprepared 'smoker'" in flagged(cohort_of(patients(smoker=[1, 2]), prepare=steps))


def test_options_may_name_derived_columns():
    steps = ["old = age > 65", "twice = psa * 2", "who = number(code)"]
    table = patients(code=[f"P{at}" for at in range(120)])
    options = {"derive": steps, "auxiliary": "psa", "id": "who", "labels": {"twice": "Double"}}
    cohort = cohort_of(table, "died ~ twice", ["old"], **options)
    assert cohort.predictors[0].label == "Double"
    np.testing.assert_array_equal(cohort.groups["old"], table.age > 65)


def test_a_condition_stays_with_its_patients():
    table = with_cells(patients(year=[2012, 2015, 2018]), "year", {1: None})
    options, text = CohortOptions(derive=["since = year - 2000"]), "since >= 15"
    found = development_cohort(table, parse_formula("died ~ . - year"), options, conditions=[text])
    taken = found.cohort.take(np.array([2, 1, 0]))
    np.testing.assert_array_equal(taken.conditions[text], [1, np.nan, 0])
    assert "since" not in found.formula.predictor_columns


@pytest.fixture(scope="module")
def model():
    return nk.fit(export(), FORMULA, horizons=3, **OPTIONS)


def test_validation_prepares_as_development_does(model):
    (found,) = validation_cohorts(export(), [model.value], None, CohortOptions(**OPTIONS))
    expected = cohort_of(export(), FORMULA, **OPTIONS)
    np.testing.assert_array_equal(found.columns["sex"], expected.columns["sex"])
    np.testing.assert_array_equal(found.time, expected.time)
    assert found.filtered == expected.filtered


def test_predict_keeps_every_row_and_needs_no_outcome(model):
    new = pd.DataFrame(
        {
            "visit": 1,
            "age": [17, 60, 999, "sixty", 45, 50],
            "sex": [1, 2, 1, 1, 1, 7],
            "size": ["5 mm", "20 mm", "5 mm", "5 mm", "big", "5 mm"],
        }
    )
    found = model.predict(new, **OPTIONS)
    assert found.note.tolist() == [
        "left out: age below 18",
        "",
        "left out: Unknown whether age >= 18",
        "age is not a usable number",
        "number(size) has no value; size is missing",
        "sex is '7', which is not a level of the model",
    ]
    assert found.risk_3.dropna().to_dict() == {
        1: model.predict({"age": 60, "sex": "woman", "size": 20}).risk_3[0]
    }
    assert model.predict(new.head(1), **OPTIONS).note.tolist() == ["left out: age below 18"]


def test_a_model_that_needs_no_input_gives_no_risk_to_a_filtered_row():
    constant = nk.fit(patients(), "died ~ age", select="backward", criterion="p", alpha=1e-9)
    assert constant.inputs == ()
    found = constant.predict({"age": [17, 40]}, where=["age >= 18"])
    assert found.risk.isna().tolist() == [True, False]
    assert found.note.tolist() == ["left out: age below 18", ""]


def test_inspect_says_what_each_step_did():
    found = nk.inspect(export(), **OPTIONS)
    told = [each.message for each in found.findings if each.code == "step-applied"]
    assert told[0] == "Kept 300 of 320 rows where visit == 1: it is false in 20 and unknown in 0."
    assert len(told) == len(STEPS)
    np.testing.assert_array_equal(found.data.years, cleaned(export()).years)


def test_the_longest_preparation_runs_and_a_longer_is_refused():
    steps = [{"column": "a", "value": "a + 1"}, {"keep": "a != 50"}] * 100
    assert prepared({"a": [0, 100], "b": [1, 2]}, *steps).data.to_numpy().tolist() == [[200, 2]]
    with pytest.raises(nk.LimitError):
        prepared({"a": [0]}, *steps, steps[0])
