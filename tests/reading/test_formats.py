"""A messy file and its clean twin give the same patients."""

from contextlib import suppress

import numpy as np
import polars as pl
import pyreadstat
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import assert_same_patients, cohort_of, flagged, patients, said

import nomokit as nk
from nomokit import limits
from nomokit.errors import DataError, LimitError, NomokitError, OptionError
from nomokit.model.predictors import Categorical, Numeric
from nomokit.spec.reading import ReadOptions
from nomokit.tables.plain import read_plain

FORMULA = "Surv(months, died) ~ ."
CLEAN = patients(60, site=["Liège", "Köln", "São Paulo"])
CLEAN.loc[4, "psa"] = np.nan
TEXT = CLEAN.to_csv(index=False, lineterminator="\n")
LINES = TEXT.splitlines()
EUROPEAN = CLEAN.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n")


def assert_twin(source, **options):
    assert_same_patients(cohort_of(source, FORMULA, **options), cohort_of(CLEAN, FORMULA))


def written(folder, content, name="patients.csv"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for place, row in enumerate(rows):
                sheet.write_row(place + 1, 1, [None if cell != cell else cell for cell in row])
    return path


MESSY = {
    "clean": TEXT,
    "tabs": TEXT.replace(",", "\t"),
    "decimal commas": EUROPEAN,
    "windows-1252": EUROPEAN.encode("cp1252"),
    "byte-order mark": TEXT.encode("utf-8-sig"),
    "utf-16": TEXT.replace(",", "\t").encode("utf-16"),
    "old mac": TEXT.replace("\n", "\r"),
    "title": "Prostate audit, 2020\n\n" + TEXT,
    "padded title": "Audit;;;;;;\r\n;;;;;;\r\n" + EUROPEAN + ";;;;;;\r\n",
    "sep line": "sep=;\r\n" + EUROPEAN,
    "empty rows": "\n".join([*LINES[:9], "", ",,,,,,", *LINES[9:], "", ""]),
    "footer": TEXT + "Total,,,,2500,31,\n\nSource: the registry\n",
    "trailing separators": "\n".join([LINES[0], *(line + "," for line in LINES[1:])]),
    "spaces": TEXT.replace(",", " , "),
    "quotes": CLEAN.to_csv(index=False, quoting=1),
    "spaced quotes": CLEAN.to_csv(index=False, quoting=1).replace(",", ", "),
    "row names": CLEAN.to_csv(na_rep="NA"),
    "line breaks": TEXT.replace("São Paulo", '"São\nPaulo"'),
}


@pytest.mark.parametrize("name", MESSY)
def test_text_files(tmp_path, name):
    path = written(tmp_path, MESSY[name])
    assert_twin(path)
    inspected, cohort = nk.inspect(path).value.frame(), cohort_of(path, FORMULA)
    assert (len(inspected), inspected.index.tolist()) == (60, sorted(cohort.rows))
    assert list(inspected)[-len(CLEAN.columns) :] == list(CLEAN)


@pytest.mark.parametrize("encoding", ["gbk", "utf-8"])
def test_chinese_text_far_down_a_long_file(tmp_path, encoding):
    table = patients(12_000, kind=["other"] * 5000 + ["阳性", "阴性", "存活", "死亡"] * 1750)
    path = written(tmp_path, table.to_csv(index=False).encode(encoding))
    assert set(cohort_of(path, "died ~ kind").predictors[0].levels) == set(table["kind"])


@pytest.mark.parametrize(
    ("encoding", "words"),
    [("gbk", "男女"), ("gbk", "是否"), ("big5", "男女"), ("cp949", "남여")],
)
def test_two_repeated_letters_tell_the_encoding(tmp_path, encoding, words):
    table = patients(200, sex=list(words) * 100)
    path = written(tmp_path, table.to_csv(index=False).encode(encoding))
    assert set(cohort_of(path, "died ~ sex").predictors[0].levels) == set(words)


def test_the_encoding_can_be_stated(tmp_path):
    path = written(tmp_path, TEXT.encode("mac_roman"))
    assert_twin(path, encoding="mac_roman")
    with pytest.raises(DataError, match="is not utf-8 text"):
        cohort_of(path, encoding="utf-8")
    with pytest.raises(OptionError, match="Use a name such as"):
        cohort_of(path, encoding="klingon")


def test_rows_are_numbered_as_the_user_sees_them(tmp_path):
    path = written(tmp_path, "Title\n\n" + MESSY["empty rows"])
    assert cohort_of(path).rows[[0, 7, 8]].tolist() == [4, 11, 14]
    assert cohort_of(path).name == "patients"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("50,4,5,II,no,12,1,Köln", "Row 4 of patients.csv has 8 cells"),
        ("50,II,no,12,1,Köln", "Row 4 of patients.csv has 6 cells"),
        ('50,4.5,II,no,12,1,"Köln', "Row 4 of patients.csv opens a quotation mark"),
    ],
)
def test_a_row_that_would_shift_or_swallow_values_stops(tmp_path, line, message):
    with pytest.raises(DataError, match=message):
        cohort_of(written(tmp_path, "\n".join([*LINES[:3], line, *LINES[3:]])))


def test_semicolons_leave_a_point_before_three_digits_in_doubt(tmp_path):
    with pytest.raises(DataError, match="--decimal"):
        cohort_of(written(tmp_path, "cost;died\n1.200;1\n850;0\n"), "died ~ cost")


def test_a_workbook_laid_out_for_people(tmp_path):
    rows = CLEAN.to_numpy().tolist()
    rows[0][1], rows[1][0] = str(rows[0][1]).replace(".", ","), f" {rows[1][0]}"
    sheet = [
        ["Audit"],
        ["Patient", None, None, None, "Outcome"],
        list(CLEAN),
        *rows[:9],
        [],
        *rows[9:],
    ]
    path = workbook(tmp_path / "a.xlsx", Notes=[["age", "in years"]], Data=[*sheet, ["Mean", 8.1]])
    assert_twin(path)
    assert_twin(path, sheet="data")
    assert cohort_of(path).rows[0] == 5


def test_two_sheets_with_the_columns_need_a_choice(tmp_path):
    rows = [list(CLEAN), *CLEAN.to_numpy().tolist()]
    path = workbook(tmp_path / "a.xlsx", Training=rows[:30], Testing=rows)
    with pytest.raises(DataError, match=r"'Training' and 'Testing'.*--sheet"):
        cohort_of(path)
    with pytest.raises(DataError, match="Did you mean 'Testing'"):
        cohort_of(path, sheet="Testng")
    assert_twin(path, sheet=2)


def test_error_cells_are_named_and_merged_cells_fill_down(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["centre", "bmi", "died"])
        sheet.merge_range("A2:A3", "North")
        sheet.write_column("A4", ["South", None])
        sheet.write_column("B2", [21.5, 30, 25])
        sheet.write_formula("B5", "=1/0", None, "#DIV/0!")
        sheet.write_column("C2", [True, False, True, False])
    cohort = cohort_of(tmp_path / "a.xlsx", "died ~ centre + bmi")
    np.testing.assert_array_equal(cohort.columns["centre"], [0, 0, 1, np.nan])
    assert "'#DIV/0!' means missing (1 row)" in said(cohort)


@pytest.mark.parametrize("suffix", ["sav", "dta", "xpt"])
def test_statistical_packages(tmp_path, suffix):
    write = {
        "sav": pyreadstat.write_sav,
        "dta": pyreadstat.write_dta,
        "xpt": pyreadstat.write_xport,
    }
    write[suffix](CLEAN, tmp_path / f"a.{suffix}")
    assert_twin(tmp_path / f"a.{suffix}")


def test_labels_order_and_declared_missing_codes_carry_through(tmp_path):
    table = patients(age=[50, 61, 999, 72, 90], stage=[3, 1, 2], died=[1, 2])
    pyreadstat.write_sav(
        table,
        tmp_path / "a.sav",
        column_labels={"age": "Age (years)", "stage": "Spread", "died": "death"},
        variable_value_labels={
            "age": {999: "unknown", 90: "90 or over"},
            "stage": {3: "distant", 1: "local", 2: "nodal"},
            "died": {1: "Yes", 2: "No"},
        },
        missing_ranges={"age": [999]},
    )
    cohort = cohort_of(tmp_path / "a.sav", "died ~ age + stage")
    spread = Categorical("stage", ("local", "nodal", "distant"), "Spread")
    assert cohort.predictors == (Numeric("age", "Age", "years"), spread)
    np.testing.assert_array_equal(cohort.columns["age"][:3], [50, 61, np.nan])
    assert (cohort.outcome.label, cohort.status[:2].tolist()) == ("death", [1, 0])
    assert "'90 = 90 or over'" in flagged(cohort)


def test_a_code_of_1_that_is_labelled_alive_is_not_the_event(tmp_path):
    path, labels = tmp_path / "a.dta", {"died": {0: "Dead", 1: "Alive"}}
    pyreadstat.write_dta(patients(died=[0, 1, 1]), path, variable_value_labels=labels)
    with pytest.raises(DataError, match="0 = 'Dead'"):
        cohort_of(path)
    assert cohort_of(path, event="dead").events == cohort_of(path, event=0).events == 40


def test_parquet_and_frames(tmp_path):
    CLEAN.set_index(CLEAN.index * 3 % 61).to_parquet(tmp_path / "a.parquet")
    polars = pl.from_pandas(CLEAN)
    sources = [tmp_path / "a.parquet", polars, polars.cast({"stage": pl.Categorical})]
    sources += [CLEAN.astype(object), CLEAN.convert_dtypes(), CLEAN.astype(str)]
    for source in [*sources, CLEAN.to_dict("list"), CLEAN.to_dict("records")]:
        assert_twin(source)
    ordered = polars.cast({"stage": pl.Enum(["III", "I", "II"])})
    assert cohort_of(ordered, "died ~ stage").predictors[0].levels == ("III", "I", "II")


@pytest.mark.parametrize(
    "suffix",
    ["csv", "xlsx", "xlsm", "xlsb", "xls", "sav", "zsav", "dta", "sas7bdat", "xpt", "parquet"],
)
@pytest.mark.parametrize("content", [b"", bytes(range(256))])
def test_a_damaged_file_gets_our_own_error(tmp_path, suffix, content):
    with pytest.raises(DataError, match=f"a.{suffix}"):
        cohort_of(written(tmp_path, content, f"a.{suffix}"))


def test_a_wrong_path_or_an_idle_option_stops(tmp_path):
    path = written(tmp_path, TEXT)
    with pytest.raises(DataError, match=r"Did you mean 'patients\.csv'"):
        cohort_of(tmp_path / "patient.csv")
    with pytest.raises(DataError, match="is a folder"):
        cohort_of(tmp_path)
    with pytest.raises(OptionError, match="--sheet does not apply"):
        cohort_of(path, sheet="Data")
    with pytest.raises(DataError, match="no rows under its header"):
        cohort_of(written(tmp_path, LINES[0]))


@pytest.mark.parametrize("limit", ["FILE_BYTES", "WORKBOOK_BYTES", "ROWS"])
def test_input_past_a_limit_is_refused(tmp_path, monkeypatch, limit):
    CLEAN.to_excel(tmp_path / "a.xlsx", index=False)
    monkeypatch.setattr(limits, limit, limits.Limit(50, "units", "Use less."))
    with pytest.raises(LimitError, match=r"the limit is 50\. Use less"):
        cohort_of(tmp_path / "a.xlsx")


def test_a_stray_far_cell_is_refused_before_it_fills_the_memory(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "age")
        sheet.write("XFD1048576", "x")
    with pytest.raises(LimitError, match="Delete stray cells"):
        cohort_of(tmp_path / "a.xlsx")


def test_a_plain_table(tmp_path):
    path = written(tmp_path, "Review\nStudy;AUC\nAhn 2010;0,71\n007;NA\n")
    columns = {"numbers": ["auc", "se"], "texts": ["study", "model"]}
    read = read_plain(path, ReadOptions(), **columns, required=["auc"])
    assert read.texts == {"study": ["Ahn 2010", "007"], "model": [None, None]}
    np.testing.assert_equal(read.numbers, {"auc": [0.71, np.nan], "se": [np.nan, np.nan]})
    assert read.rows.tolist() == [3, 4]
    with pytest.raises(DataError, match="no column 'se'"):
        read_plain(path, ReadOptions(), **columns, required=["se"])


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.sampled_from(["", "x,y\n"]), st.text("xy01,,;.\"'\\\t é\n\n\r", max_size=40))
def test_any_text_ends_in_a_table_or_our_own_error(tmp_path_factory, header, text):
    path = written(tmp_path_factory.getbasetemp(), header + text)
    with suppress(NomokitError):
        assert nk.inspect(path).value.rows > 0
    with suppress(NomokitError):
        assert cohort_of(path, "y ~ x").events > 0


def test_a_last_patient_whose_level_is_total_stays(tmp_path):
    path = written(tmp_path, "resection,died\nTotal,1\nPartial,0\nTotal,0\n")
    assert len(cohort_of(path, "died ~ resection")) == 3


def test_numeric_levels_do_not_depend_on_the_decimal_mark(tmp_path):
    path = written(tmp_path, "dose;died\n2,5;1\n10,0;0\n2,25;0\n")
    assert cohort_of(path, "died ~ factor(dose)").predictors[0].levels == ("2.25", "2.5", "10")


@pytest.mark.parametrize("word", ["Größe", "20–50", "µg", "élevé", "não"])
def test_one_western_word_among_numbers(tmp_path, word):
    path = written(tmp_path, patients(x=[word, "z"]).to_csv(index=False).encode("cp1252"))
    assert word in cohort_of(path, "died ~ x").predictors[0].levels
