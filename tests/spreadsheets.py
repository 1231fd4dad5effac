"""Filling in an exported workbook, and recalculating it with LibreOffice."""

import subprocess
from io import BytesIO

from openpyxl import load_workbook
from programs import require_program

from nomokit.output.exports.workbook import workbook_bytes

FIRST_INPUT = 5


def put(cell, value):
    cell.value = value
    if isinstance(value, str):
        cell.data_type = "s"


def filled(model, patients):
    """The first patient on the Patient sheet, and all of them on the other."""
    book = load_workbook(BytesIO(workbook_bytes(model)))
    for place, value in enumerate(patients[0].values()):
        put(book["Patient"].cell(FIRST_INPUT + place, 2), value)
    for row, patient in enumerate(patients, 2):
        for column, value in enumerate(patient.values(), 2):
            put(book["Many patients"].cell(row, column), value)
    return book


def recalculate(folder):
    """The values in each of a folder's workbooks, by its name."""
    soffice = require_program("soffice", "libreoffice")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = [soffice, profile, "--headless", "--convert-to", "xlsx", "--outdir", folder / "out"]
    subprocess.run([*command, *folder.glob("*.xlsx")], check=True, capture_output=True, timeout=300)
    return {path.stem: load_workbook(path, data_only=True) for path in (folder / "out").iterdir()}


def many(book, rows):
    header, *values = book["Many patients"].iter_rows(max_row=rows + 1, values_only=True)
    return {name: [row[place] for row in values] for place, name in enumerate(header)}
