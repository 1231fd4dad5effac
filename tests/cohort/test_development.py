import numpy as np
import pandas as pd
import pytest
from tables import cohort_of, developed, flagged, patients, said

from nomokit.errors import DataError, FormulaError, OptionError
from nomokit.model.parser import parse_formula
from nomokit.model.predictors import Categorical, Numeric


def test_names_match_in_any_case_and_spacing():
    table = patients().rename(columns={"age": " Age at\nsurgery ", "died": "DIED"})
    formula = developed(table, "died ~ age_at_surgery + PSA + psa + stage - STAGE").formula
    assert formula == parse_formula("DIED ~ `Age at surgery` + psa - stage")


def test_an_absent_or_doubled_column_stops():
    with pytest.raises(DataError, match=r"no column 'stge'\. Did you mean 'stage'"):
        cohort_of(patients(), "died ~ stge")
    doubled = patients().rename(columns={"psa": "age"})
    with pytest.raises(DataError, match="2 columns named 'age'"):
        cohort_of(doubled, "died ~ age")
    assert len(cohort_of(doubled, "died ~ stage")) == 120


def test_the_dot_leaves_out_what_cannot_predict_and_says_so():
    table = patients(centre=["A", "B", "C"], seen=["2020-01-05", "2021-03-09"], blank=[None])
    table = table.assign(
        patient_id=table.index * 7 % 500,
        counter=table.index + 1,
        code=table.index * 1.5,
        remark=[f"seen on ward {row}" for row in table.index],
        days=(table["months"] * 30.4).round(),
        vital=table["died"].map({0: "alive", 1: "dead"}),
        cause=table["stage"].where(table["died"] == 1),
    )
    found = developed(table, "Surv(months, died) ~ . - psa", ["Centre"], id="code")
    assert found.formula.predictor_columns == ("age", "stage", "smoker")
    assert (
        "Left out of '.': centre (groups the patients), seen (dates), blank (empty), patient_id "
        "(identifier), counter (identifier), code (identifier), remark (free text), days (a copy "
        "of the time), vital (a copy of the outcome) and cause (a copy of the outcome)."
    ) in said(found.cohort)
    assert found.cohort.groupings == (Categorical("Centre", ("A", "B", "C")),)
    assert found.cohort.groups["Centre"][:3].tolist() == [0, 1, 2]


@pytest.mark.parametrize("spelling", ["{:.2e}", "{:.0f} 000"])
def test_the_dot_keeps_numbers_in_any_spelling(spelling):
    table = patients(x=[spelling.format(value) for value in range(100, 219)])
    assert Numeric("x") in cohort_of(table, "died ~ .").predictors


@pytest.mark.parametrize(
    ("name", "error", "message"),
    [
        ("DIED", FormulaError, "is the outcome"),
        ("log(months)", FormulaError, "is the follow-up"),
        ("code", FormulaError, "is the identifier"),
        ("PatientID", DataError, "identifies patients"),
        ("surname", DataError, "different text"),
        ("years", DataError, "copy of the follow-up"),
        ("seen", DataError, "holds dates"),
    ],
)
def test_a_named_identifier_outcome_or_time_stops(name, error, message):
    rows = np.arange(120)
    table = patients(
        code=rows, PatientID=rows, surname=[f"n{i}" for i in rows], seen=["2020-01-05"]
    )
    with pytest.raises(error, match=message):
        cohort_of(
            table.assign(years=table["months"] / 12), f"Surv(months, died) ~ {name}", id="code"
        )


def test_repeated_patients_are_flagged():
    table = pd.concat([patients(), patients().head(6)])
    assert "repeated exactly in 6 rows" in flagged(cohort_of(table))
    assert "repeated exactly in 6 rows" in flagged(cohort_of(table, "died ~ stage"))
    assert "2 rows share their 'id'" in flagged(cohort_of(patients(id=list(range(119)))))


@pytest.mark.parametrize("seed", range(5))
def test_rows_that_are_identical_by_chance_are_not_flagged(seed):
    table = patients(3000, seed).drop(columns=["psa", "months"])
    table = table.assign(age_days=table["age"] * 365, older=table["age"] > 60)
    assert table.duplicated().sum() > 1000
    assert not flagged(cohort_of(table, "died ~ ."))


def test_a_repeated_id_stops():
    with pytest.raises(DataError, match="repeats a patient in rows 1 and 120"):
        cohort_of(patients(code=[f"p{row}" for row in range(119)]), id="code")
    assert (
        len(
            cohort_of(
                patients(4, died=[0, 1], code=["007", "7", None, None]), "died ~ age", id="code"
            )
        )
        == 4
    )


def test_labels_come_from_a_mapping_or_a_file(tmp_path):
    path = tmp_path / "labels.csv"
    path.write_text("name,label,unit\nAGE,Age,years\ndied,death,\nt,Follow-up,weeks\n")
    mapping = {"age": "Age (years)", "died": "death", "t": "Follow-up (weeks)"}
    for labels in (path, mapping):
        cohort = cohort_of(patients(t=[1, 2, 3]), "Surv(t, died) ~ age", labels=labels)
        assert cohort.predictors == (Numeric("age", "Age", "years"),)
        assert (cohort.outcome.label, cohort.outcome.time_unit) == ("death", "weeks")
    with pytest.raises(OptionError, match="Did you mean 'age'"):
        cohort_of(patients(), labels={"agee": "Age"})


def test_the_callers_frame_is_neither_changed_nor_shared():
    table = patients()
    cohort = cohort_of(table)
    cohort.columns["psa"][:] = 0
    pd.testing.assert_frame_equal(table, patients())
    assert cohort.name == "data"


def test_the_dot_keeps_its_columns_when_rows_are_sorted_or_all_have_the_event():
    for table in (patients(900).sort_values("died"), patients(died=[1])):
        found = developed(table, "Surv(months, died) ~ .").formula
        assert found.predictor_columns == ("age", "psa", "stage", "smoker")
