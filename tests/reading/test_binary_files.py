"""SAS, compressed SPSS, and macro-enabled and binary Excel files agree with their CSV twin.

files/make.py says how the kept files were made.
"""

import struct
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from openpyxl import Workbook
from tables import assert_same_patients, cohort_of

import nomokit as nk
from nomokit import limits
from nomokit.errors import LimitError

FILES = Path(__file__).parent / "files"
CSV = FILES / "patients.csv"
TABLE = pd.read_csv(CSV, parse_dates=["surgery", "last_seen"])
FORMULA = "Surv(surgery, last_seen, died) ~ ."


def write_zsav(path):
    dated = TABLE.assign(surgery=TABLE.surgery.dt.date)
    pyreadstat.write_sav(dated, path, compress=True, column_labels={"age": "Age (years)"})
    assert path.read_bytes().startswith(b"$FL3"), "not compressed with zlib"


def write_xlsm(path):
    book = Workbook()
    book.active.append(list(TABLE))
    for row in TABLE.itertuples(index=False):
        book.active.append([None if pd.isna(cell) else cell for cell in row])
    # openpyxl declares a workbook macro-enabled if it has an archive of macros, even an empty one.
    with zipfile.ZipFile(path.with_suffix(".zip"), "w") as macros:
        macros.writestr("[Content_Types].xml", "<Types/>")
        macros.writestr("_rels/.rels", "<Relationships/>")
        book.vba_archive = macros
        book.save(path)
    with zipfile.ZipFile(path) as archive:
        assert b"sheet.macroEnabled" in archive.read("[Content_Types].xml")


@pytest.fixture(params=["sas7bdat", "zsav", "xlsm", "xlsb"])
def path(request, tmp_path):
    name = f"patients.{request.param}"
    if write := {"zsav": write_zsav, "xlsm": write_xlsm}.get(request.param):
        write(tmp_path / name)
        return tmp_path / name
    return FILES / name


def test_the_patients_are_those_of_the_csv(path):
    found, expected = (cohort_of(each, FORMULA, time_unit="days") for each in (path, CSV))
    if path.suffix in (".sas7bdat", ".zsav"):
        age, *others = expected.predictors
        expected = replace(expected, predictors=(replace(age, label="Age", unit="years"), *others))
    assert_same_patients(found, expected)
    followed = TABLE.dropna(subset="last_seen")
    np.testing.assert_array_equal(found.time, (followed.last_seen - followed.surgery).dt.days)
    np.testing.assert_array_equal(found.columns["psa"], followed.psa)
    assert found.predictors[-1].levels == ("Köln", "Liège", "São Paulo")


def test_each_column_is_described_as_in_the_csv(path):
    found = [replace(each, label="") for each in nk.inspect(path).value.columns]
    assert found == list(nk.inspect(CSV).value.columns)
    assert {each.column: (each.read_as, each.missing) for each in found if each.missing} == {
        "psa": ("number", 1),
        "stage": ("category", 1),
        "last_seen": ("dates", 1),
    }


SAS_DAY = (pd.Timestamp("2021-03-01") - pd.Timestamp("1960-01-01")).days
SPSS_DAY = (np.datetime64("2021-03-01") - np.datetime64("1582-10-14")).astype(int)
WRITERS = {
    "xpt": pyreadstat.write_xport,
    "zsav": lambda *given, **named: pyreadstat.write_sav(*given, **named, compress=True),
    "dta": pyreadstat.write_dta,
}


def described(folder, suffix, display, value):
    path = folder / f"a.{suffix}"
    WRITERS[suffix](pd.DataFrame({"x": [value, np.nan]}), path, variable_format={"x": display})
    return nk.inspect(path).value.columns[0]


@pytest.mark.parametrize(
    ("suffix", "display", "value"),
    [
        *(
            ("xpt", display, SAS_DAY)
            for display in ("DATE9.", "WORDDATX.", "MONYY7.", "YYMMS7.", "NLDATE20.", "EURDFDD10.")
        ),
        *(("xpt", display, SAS_DAY * 86400) for display in ("DATETIME20.", "NLDATM30.")),
        *(("zsav", display, SPSS_DAY * 86400) for display in ("EDATE10", "MOYR8", "QYR8")),
        *(("dta", display, SAS_DAY) for display in ("%td", "%tdnn/dd/CCYY", "%-tdMon_CCYY")),
        *(("dta", display, SAS_DAY * 86400e3) for display in ("%tc", "%tcCCYY-NN-DD_HH:MM")),
    ],
)
def test_a_date_is_a_date_however_it_is_displayed(tmp_path, suffix, display, value):
    column = described(tmp_path, suffix, display, value)
    assert (column.read_as, column.values) == ("dates", "2021-03-01 to 2021-03-01")


@pytest.mark.parametrize(
    ("suffix", "display"),
    [("xpt", "BEST12."), ("xpt", "MONYYGRP."), ("zsav", "F8.2"), ("dta", "%ty")],
)
def test_other_displays_leave_a_number_as_it_is(tmp_path, suffix, display):
    column = described(tmp_path, suffix, display, 2021)
    assert (column.read_as, column.values[:4]) == ("number", "2021")


def test_a_binary_sheet_is_limited_by_the_cells_that_it_fills(tmp_path, monkeypatch):
    rows, columns = len(TABLE) + 1, TABLE.shape[1]
    # Formatting alone can make a sheet claim to reach the last row and column.
    true, whole = (
        b"\x94\x01\x10" + struct.pack("<4I", 0, height - 1, 0, width - 1)
        for height, width in [(rows, columns), (2**20, 2**14)]
    )
    path = tmp_path / "a.xlsb"
    with zipfile.ZipFile(FILES / "patients.xlsb") as kept, zipfile.ZipFile(path, "w") as changed:
        assert true in kept.read("xl/worksheets/sheet1.bin")
        for name in kept.namelist():
            changed.writestr(name, kept.read(name).replace(true, whole))
    monkeypatch.setattr(limits, "SHEET_CELLS", limits.Limit(rows * columns, "cells", ""))
    assert nk.inspect(path).value.rows == len(TABLE)
    monkeypatch.setattr(limits, "SHEET_CELLS", limits.Limit(rows * columns - 1, "cells", ""))
    for each in (path, FILES / "patients.xlsb"):
        with pytest.raises(LimitError, match=f"has {rows * columns} cells"):
            nk.inspect(each)
