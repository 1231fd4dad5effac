import io
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from export_cases import CASES, UNUSABLE, expected_results, patients_of

import nomokit as nk
from nomokit.cli.app import run
from nomokit.cohort.cohort import NewPatients
from nomokit.output.predictions import csv_blocks, prediction_table

KIDNEYS = (
    "id,symptoms,histology,size,stage\n"
    "007,incidental,conventional,5,P1\n"
    "1.10,incidental,sarcomatoid,5,P1\n"
    "=1+1,local,papillary,,P2\n"
    "NA,systemic,papillary,30,P3b/c\n"
)


@pytest.fixture
def kidneys(tmp_path):
    (tmp_path / "kidneys.csv").write_text(KIDNEYS)
    return tmp_path / "kidneys.csv"


def case(name):
    value, columns = CASES[name]
    return nk.Model(value), pd.DataFrame(patients_of(value, columns), index=range(24))


@pytest.mark.parametrize("name", [name for name in CASES if name != "without_baseline"])
def test_a_table_gets_the_models_risks(name):
    model, patients = case(name)
    risks = model.predict(patients.assign(other=1)).filter(like="risk")
    np.testing.assert_allclose(risks, expected_results(*CASES[name]), rtol=1e-12)


def test_the_columns_are_fixed():
    def columns(name):
        model, patients = case(name)
        return " ".join(model.predict(patients).columns)

    assert columns("binary") == "linear_predictor points risk note lower upper"
    assert columns("competing") == (
        "linear_predictor points risk_3 risk_5 note lower_3 upper_3 lower_5 upper_5"
    )


def test_one_patient_equals_the_batch_in_any_kind_of_table():
    model, patients = case("survival")
    batch = model.predict(patients)
    pd.testing.assert_frame_equal(model.predict(patients.iloc[0].to_dict()), batch[:1])
    pd.testing.assert_frame_equal(model.predict(patients.iloc[5:6, ::-1]), batch[5:6])
    pd.testing.assert_frame_equal(model.predict(pl.DataFrame(patients.to_dict("list"))), batch)
    assert ((batch.lower_5 < batch.risk_5) & (batch.risk_5 < batch.upper_5)).all()


def test_a_frames_index_and_identifiers_are_kept():
    model, patients = case("binary")
    patients = patients.assign(number=2**60 + np.arange(24)).set_axis(["b", "a", "a"] * 8)
    table = model.predict(patients, id="number")
    assert table.index.equals(patients.index)
    assert table.iloc[:, -1].equals(patients.number)


def test_an_unusable_row_stays_with_a_note_and_no_numbers():
    model, patients = case("survival")
    usual = patients.iloc[0].to_dict()
    table = model.predict([*(usual | change for change in UNUSABLE), usual])
    assert table[:-1].drop(columns="note").isna().all().all()
    assert all(next(iter(c)) in note for c, note in zip(UNUSABLE, table.note, strict=False))
    assert table.iloc[-1].notna().all()


def test_a_value_that_overflows_gives_no_risk():
    model, columns = CASES["binary"]
    extreme = {name: values[:1] for name, values in columns.items()} | {"year": np.array([1e110])}
    row = prediction_table(model, NewPatients(extreme, ("",))).iloc[0]
    assert row.dropna().tolist() == ["a value is too extreme to score"]


def test_a_model_with_no_baseline_ranks_patients_and_says_why_it_gives_no_risk():
    model, patients = case("without_baseline")
    table = model.predict(patients)
    assert list(table) == ["linear_predictor", "points", "risk", "note"]
    assert table.risk.isna().all()
    assert table.points.notna().all()
    assert table.note.str.contains("has no baseline risk").all()


def test_memory_does_not_grow_with_the_design_matrix():
    model, columns = CASES["binary"]
    patients = NewPatients({name: np.tile(v, 500) for name, v in columns.items()}, ("",) * 200_000)
    tracemalloc.start()
    table = prediction_table(model, patients)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 200_000 * len(model.coefficients)
    assert (table.risk.to_numpy().reshape(500, -1) == table.risk[:400].to_numpy()).all()


def test_a_long_table_has_one_header_and_every_row():
    table = pd.DataFrame({"points": np.arange(120_001), "note": "a, b"})
    pd.testing.assert_frame_equal(pd.read_csv(io.BytesIO(b"".join(csv_blocks(table)))), table)


def test_findings_travel_with_the_table(kidneys):
    nk.predict("kattan-2001", kidneys).to_parquet(kidneys.with_suffix(".parquet"))
    findings = pd.read_parquet(kidneys.with_suffix(".parquet")).attrs["findings"]
    assert findings[0].startswith("Warning: No risk for 1 row.")


def test_the_command_prints_only_the_table(kidneys, capsys):
    assert run(["predict", "kattan-2001", str(kidneys), "--id", "id"]) == 0
    printed = capsys.readouterr()
    table = pd.read_csv(
        io.StringIO(printed.out), dtype={"id": str}, keep_default_na=False, na_values=""
    )
    assert list(table) == ["linear_predictor", "points", "risk_5", "note", "id"]
    assert table.risk_5[0] == pytest.approx(0.0895, abs=5e-5)
    assert table.risk_5.notna().tolist() == [True, False, False, True]
    assert table.id.tolist() == ["007", "1.10", "'=1+1", "NA"]
    assert "outside the model's range" in table.note[3]
    assert "sarcomatoid" in printed.err


def test_the_command_writes_a_file_but_never_over_its_input(kidneys, capsys):
    out = kidneys.with_name("risks.csv")
    assert run(["predict", "kattan-2001", str(kidneys), "--out", str(out)]) == 0
    assert len(pd.read_csv(out)) == 4
    assert "Scored 2 rows of 4" in capsys.readouterr().err
    assert run(["predict", "kattan-2001", str(kidneys), "--out", str(kidneys)]) == 2
    assert kidneys.read_text() == KIDNEYS


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"out": "risks.ods"}, "End the name 'risks.ods' in .csv or .xlsx"),
        ({"id": "patient"}, "has no column 'patient'"),
        ({"id": "note"}, "a name that the output uses"),
        ({"horizons": 3}, "There is no option 'horizons'"),
    ],
)
def test_a_mistake_is_named(kidneys, options, message):
    with pytest.raises(nk.NomokitError, match=message):
        nk.predict("kattan-2001", kidneys, **options)


def test_predicting_loads_no_heavy_library(kidneys):
    code = (
        "import sys, nomokit as nk; nk.load('kattan-2001').predict(sys.argv[1]);"
        "print(*{'numba', 'matplotlib', 'scipy', 'docx', 'xlsxwriter'} & set(sys.modules))"
    )
    loaded = subprocess.run([sys.executable, "-c", code, kidneys], capture_output=True, check=True)
    assert loaded.stdout.strip() == b""
