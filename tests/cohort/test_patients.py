import subprocess
import sys

import numpy as np
import pytest
from tables import flagged, model_of, patients

from nomokit.cohort.patients import new_patients, stated_values
from nomokit.errors import DataError, OptionError
from nomokit.spec.reading import PatientOptions

TABLE = patients(cores=[8, 12], size=["<=20", "a, b"])
DESIGN = model_of(TABLE, "died ~ age + log(psa) + I(psa / cores) + size + smoker").design
FIT = {"age": 60, "psa": 7.5, "cores": 10, "size": "<=20", "smoker": "yes"}
FAULTS = [
    ({}, ""),
    ({"age": None}, "age is missing"),
    ({"size": "huge"}, "size is 'huge', which is not a level of the model"),
    ({"psa": "<0.1"}, "psa is '<0.1', which is not a usable number"),
    ({"age": np.inf}, "age is 'inf', which is not a usable number"),
    ({"psa": 0}, "log(psa) has no value"),
    ({"cores": 0}, "psa / cores has no value"),
    ({"age": 95}, "age is outside the model's range (30 to 85)"),
    ({"age": "NA", "smoker": ""}, "age is missing; smoker is missing"),
]


def coded(source, design=DESIGN):
    return new_patients(source, design, PatientOptions())


def test_every_row_stays_with_its_note():
    batch = coded([FIT | fault for fault, _ in FAULTS])
    assert list(batch.notes) == [note for _, note in FAULTS]
    scored = ~np.isnan(DESIGN.matrix(batch.columns)).any(axis=0)
    assert np.flatnonzero(scored).tolist() == [0, 7]
    assert "No risk for 1 row. In column 'size', row 3 holds 'huge'" in flagged(batch)


def test_one_row_equals_the_batch():
    records = [FIT | fault for fault, _ in FAULTS]
    batch = coded(records)
    for row, record in enumerate(records):
        alone = coded({name.upper(): value for name, value in reversed(record.items())})
        assert alone.notes == (batch.notes[row],)
        np.testing.assert_equal(alone.columns, {n: v[[row]] for n, v in batch.columns.items()})


def test_no_rows_give_no_rows():
    assert coded(TABLE.head(0)).notes == ()


def test_an_absent_column_stops():
    with pytest.raises(DataError, match=r"no column 'psa'.*--map"):
        coded(TABLE.drop(columns="psa"))


def test_a_column_coded_1_and_2_is_not_taken_for_yes():
    assert np.isnan(coded(TABLE.assign(smoker=[1, 2] * 60)).columns["smoker"]).all()


def test_in_other_units_a_few_rows_are_flagged_and_a_cohort_stops():
    in_months = TABLE.assign(age=TABLE["age"] * 12)
    assert "Check its unit" in flagged(coded(in_months[:19]))
    with pytest.raises(DataError, match="--accept-shift"):
        coded(in_months[:20])


def test_a_blank_line_in_a_table_of_one_column_is_a_patient(tmp_path):
    (tmp_path / "a.csv").write_text("age\n50\n\n60\n\n")
    found = coded(tmp_path / "a.csv", model_of(TABLE, "died ~ age").design)
    assert (found.notes, found.rows.tolist()) == (("", "age is missing", ""), [2, 3, 4])


def test_stated_values_may_hold_signs_and_commas():
    assert stated_values("AGE=60.5, size=<=20", DESIGN) == {"age": 60.5, "size": 0}
    assert stated_values("size=a, b,psa=4,5", DESIGN) == {"size": 1, "psa": 4.5}
    assert stated_values({"smoker": True}, DESIGN) == {"smoker": 1}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("age=60,smokr=no", "Did you mean 'smoker'"),
        ("smoker=maybe", "Give 'no' or 'yes'"),
        ("age=", "Give a plain number"),
        ("age=1,age=2", "given twice"),
        ("psa=0", r"log\(psa\) has no value"),
        ("sixty", "Write values as in"),
    ],
)
def test_faulty_stated_values_stop(given, message):
    with pytest.raises(OptionError, match=message):
        stated_values(given, DESIGN)


def test_importing_it_loads_no_file_library():
    heavy = "{'pyreadstat', 'python_calamine', 'scipy', 'numba', 'matplotlib'}"
    code = f"import sys, nomokit.cohort.patients; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
