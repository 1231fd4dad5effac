"""Letters, numbers and dates come out as they were entered, or the true reason is given."""

import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter
from tables import cohort_of, patients

import nomokit as nk
from nomokit.errors import DataError, LimitError
from nomokit.spec.reading import ReadOptions
from nomokit.tables.reading import read_table


def read(source, **options):
    return read_table(source, ReadOptions(**options))


def encoded(folder, words, encoding):
    path = folder / "a.csv"
    path.write_bytes(("sex,age\n" + "".join(f"{word},50\n" for word in words)).encode(encoding))
    return path


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1255", "זכר נקבה"),
        ("cp1256", "ذكر أنثى"),
        ("cp874", "ชาย หญิง"),
        ("cp1251", "мужской женский"),
    ],
)
def test_other_scripts_keep_their_letters(tmp_path, encoding, words):
    table = read(encoded(tmp_path, words.split(), encoding))
    assert table.column("sex").distinct.texts == words.split()


def test_letters_that_fit_several_encodings_stop_with_a_choice(tmp_path):
    path = encoded(tmp_path, "мж", "cp1251")
    with pytest.raises(DataError, match="--encoding") as stop:
        read(path)
    offered = [read(path, **remedy.sets) for remedy in stop.value.problem.remedies]
    assert list("мж") in [table.column("sex").distinct.texts for table in offered]


def test_single_precision_gives_the_number_that_was_typed(tmp_path):
    typed = [0.15, 0.1, 1234.56]
    frame = pd.DataFrame({"x": [*typed, None]}, dtype="float32")
    frame.to_stata(tmp_path / "a.dta", write_index=False)
    frame.to_parquet(tmp_path / "a.parquet")
    sources = [frame, frame.astype("Float32"), tmp_path / "a.dta", tmp_path / "a.parquet"]
    for source in [*sources, {"x": frame.x.to_numpy()}]:
        np.testing.assert_array_equal(read(source).column("x").cells, [*typed, np.nan])
    assert read(frame.iloc[0]).column("x").cells.tolist() == [0.15]


@pytest.mark.parametrize(
    ("display", "value", "date"),
    [
        ("%tw", 61 * 52 + 2, "2021-01-15"),
        ("%tmCCYY-NN", 61 * 12 + 2, "2021-03-01"),
        ("%tq", 61 * 4 + 2, "2021-07-01"),
        ("%th", -1, "1959-07-01"),
    ],
)
def test_statas_periods_are_their_first_days(tmp_path, display, value, date):
    frame = pd.DataFrame({"x": [value, np.nan]})
    pyreadstat.write_dta(frame, tmp_path / "a.dta", variable_format={"x": display})
    assert read(tmp_path / "a.dta").column("x").distinct.texts == [date, ""]


@pytest.mark.parametrize(
    ("suffix", "display"), [("sav", "TIME8"), ("sav", "DTIME11"), ("xpt", "TIME8.")]
)
def test_a_duration_runs_past_a_day(tmp_path, suffix, display):
    write = pyreadstat.write_sav if suffix == "sav" else pyreadstat.write_xport
    path = tmp_path / f"a.{suffix}"
    write(
        pd.DataFrame({"stay": [6 * 3600.0, 60 * 3600.0]}), path, variable_format={"stay": display}
    )
    stay = read(path).column("stay")
    assert (stay.cells.tolist(), stay.unit) == ([0.25, 2.5], "days")


@pytest.mark.parametrize("far", [99999999.0, -1e30])
def test_a_far_date_is_named_and_stops_only_what_uses_it(tmp_path, far):
    path, frame = tmp_path / "a.dta", patients(30, scan=[22000.0], seen=[22400.0])
    frame.loc[5, "scan"] = far
    pyreadstat.write_dta(frame, path, variable_format={"scan": "%td", "seen": "%td"})
    (found,) = [each for each in nk.inspect(path).findings if each.code == "date-out-of-range"]
    assert (found.column, found.rows) == ("scan", (6,))
    assert len(cohort_of(path, "died ~ age")) == 30
    with pytest.raises(DataError, match="row 6"):
        cohort_of(path, "Surv(scan, seen, died) ~ age")


def saved(folder, **cells):
    book = openpyxl.Workbook()
    book.create_sheet("Unused", 0)
    for row in [["age", "died"], [50, 1], [60, 0], [70, 1]]:
        book["Sheet"].append(row)
    for place, value in cells.items():
        book["Sheet"][place] = value
    book.save(folder / "a.xlsx")
    return folder / "a.xlsx"


def test_a_formula_with_no_stored_value_stops(tmp_path):
    with pytest.raises(DataError, match=r"in A3\. Open the workbook"):
        read(saved(tmp_path, A3="=A2+10"))


def test_a_stored_zero_counts_only_beside_other_results(tmp_path):
    def with_results(*results):
        with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, ["age", "died"])
            for place, result in enumerate(results, 1):
                sheet.write_formula(place, 0, "=B2", None, result)
        return read(tmp_path / "a.xlsx").column("age").cells.tolist()

    assert with_results(0, 60) == [0, 60]
    with pytest.raises(DataError, match="in A2 and A3"):
        with_results(0, 0)


def test_hidden_rows_are_read_and_flagged(tmp_path):
    book = openpyxl.load_workbook(path := saved(tmp_path))
    book["Sheet"].row_dimensions[3].hidden = True
    book.save(path)
    (found,) = [each for each in read(path).findings if each.serious]
    assert (len(read(path)), found.code, found.rows) == (3, "hidden-rows-read", (3,))


def test_a_sparse_sheet_is_refused_with_its_reach(tmp_path):
    with pytest.raises(LimitError, match="row 900,000 and column 26"):
        read(saved(tmp_path, Z900000="x"))


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"age,died\n50,1\n", r"end its name in \.csv"),
        (b"<html><table></table></html>", "web page"),
        (b"", "empty"),
        (b"PK\x03\x04 cut short", "damaged"),
    ],
)
def test_a_workbook_that_cannot_be_opened_gets_the_reason(tmp_path, content, reason):
    (tmp_path / "a.xlsx").write_bytes(content)
    with pytest.raises(DataError, match=reason) as stop:
        read(tmp_path / "a.xlsx")
    assert "password" not in stop.value.problem.message


def test_only_an_encrypted_package_is_blamed_on_a_password(tmp_path):
    (tmp_path / "a.xlsx").write_bytes(b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"))
    with pytest.raises(DataError, match="without a password"):
        read(tmp_path / "a.xlsx")


def test_a_far_date_in_a_workbook_leaves_the_other_columns(tmp_path):
    book = openpyxl.load_workbook(path := saved(tmp_path, C1="scan", C2=44000, C3=99999999))
    for place in ("C2", "C3"):
        book["Sheet"][place].number_format = "yyyy-mm-dd"
    book.save(path)
    assert nk.inspect(path).value.frame()["age"].tolist() == [50, 60, 70]


def test_the_librarys_own_complaint_is_passed_on(tmp_path):
    path = tmp_path / "b.xlsx"
    with zipfile.ZipFile(saved(tmp_path)) as whole, zipfile.ZipFile(path, "w") as changed:
        for name in whole.namelist():
            changed.writestr(name, whole.read(name).replace(b'"visible"', b'"shown"'))
    with pytest.raises(DataError, match="shown"):
        read(path)
