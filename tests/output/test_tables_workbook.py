"""Tables reach Excel as they are: numbers as numbers, and text as text."""

from io import BytesIO

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sample_reports import sample_bundle

import nomokit as nk
from nomokit.errors import LimitError
from nomokit.output.folder import write_folder
from nomokit.output.writing import workbook
from nomokit.output.writing.workbook import tables_xlsx


def written(cells):
    book = openpyxl.load_workbook(BytesIO(tables_xlsx({"t": pd.DataFrame({"=x": cells})})))
    return [(cell.value, cell.data_type) for cell in book["t"]["A"]]


def test_text_is_never_a_formula_a_number_or_markup():
    texts = ["=1+1", "{=1+1}", "007", "1e5", "≤ 3 années", "年龄", "mailto:a", "<r>a & b</r>"]
    assert written(texts) == [(text, "s") for text in ["=x", *texts]]


def test_numbers_stay_numbers_unless_excel_would_change_them():
    assert written([0.25, np.nan, -np.inf])[1:] == [(0.25, "n"), (None, "n"), ("-inf", "s")]
    assert written([7, 10**17 + 1])[1:] == [(7, "n"), ("100000000000000001", "s")]
    assert written(pd.array([None, True]))[1:] == [(None, "n"), (True, "b")]


def test_long_names_that_start_alike_get_a_sheet_each():
    tables = {"a" * 40 + end: pd.DataFrame({"x": [1]}) for end in "bc"}
    names = openpyxl.load_workbook(BytesIO(tables_xlsx(tables))).sheetnames
    assert names == ["a" * 27 + "~1", "a" * 27 + "~2"]


def test_a_table_too_long_for_a_sheet_is_refused_and_not_cut(monkeypatch):
    monkeypatch.setattr(workbook, "MOST_ROWS", 2)
    assert len(written([1, 2])) == 3
    with pytest.raises(LimitError, match=r"3 rows.*Save it as \.csv"):
        written([1, 2, 3])


def test_the_results_workbook_holds_every_table(tmp_path):
    write_folder(bundle := sample_bundle(), tmp_path)
    sheets = pd.read_excel(tmp_path / "tables.xlsx", sheet_name=None, engine="openpyxl")
    assert list(sheets) == list(bundle.tables)
    for name, table in bundle.tables.items():
        pd.testing.assert_frame_equal(sheets[name], table, check_dtype=False)


def test_predictions_are_saved_as_a_workbook(tmp_path):
    patient = {"symptoms": "local", "histology": "papillary", "size": 6, "stage": "P1"}
    patients = pd.DataFrame([patient | {"who": name} for name in ("007", "=Zoë")])
    table = nk.predict("kattan-2001", patients, tmp_path / "risks.xlsx", id="who")
    found = pd.read_excel(tmp_path / "risks.xlsx", dtype={"who": object}, engine="openpyxl")
    assert list(found.columns) == list(table.columns)
    assert list(found.who) == ["007", "=Zoë"]
    np.testing.assert_allclose(found.linear_predictor, table.linear_predictor, rtol=1e-15)
