"""What an .xlsx sheet says beside its values, which the library that reads those leaves out."""

import re
import zipfile
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

import numpy as np

from nomokit.errors import DataError
from nomokit.problems import Problem, flag
from nomokit.tables.table import Table, rows_named
from nomokit.wording import listing

_FORMULA = re.compile(
    rb'<c r="([A-Z]+)(\d+)"([^>]*)>\s*<f\b[^>]*?(?:/>|>[^<]*</f>)\s*(?:<v[^>/]*>([^<]*))?'
)
_HIDDEN_ROW = re.compile(rb'<row (?=[^>]*\bhidden="(?:1|true)")[^>]*?\br="(\d+)"')
_BOOK, _LINKS = "xl/workbook.xml", "xl/_rels/workbook.xml.rels"


def check_markup(path: Path, sheet: str, table: Table) -> list[Problem]:
    """Stop at formulas that were never computed, and flag patients whom the sheet hides."""
    if not zipfile.is_zipfile(path):
        return []
    with zipfile.ZipFile(path) as archive:
        if not {_BOOK, _LINKS} <= set(archive.namelist()):
            return []
        book = archive.read(_BOOK)
        markup = _markup(archive, book, sheet)
    _refuse_uncomputed(markup, b'fullCalcOnLoad="1"' in book, path.name)
    hidden = np.intersect1d(table.rows, [int(row) for row in _HIDDEN_ROW.findall(markup)])
    if not len(hidden):
        return []
    message = (
        f"Sheet {sheet!r} hides {rows_named(hidden)}, by a filter or by hand. Hidden rows are "
        "read like the others. To leave patients out, give --where."
    )
    return [flag(message, code="hidden-rows-read", option="where", rows=hidden)]


def _markup(archive: zipfile.ZipFile, book: bytes, sheet: str) -> bytes:
    links = {
        link.get("Id"): PurePosixPath(link.get("Target", "")).name
        for link in ElementTree.fromstring(archive.read(_LINKS))
    }
    parts = {
        f"xl/worksheets/{links.get(value)}".lower()
        for entry in ElementTree.fromstring(book).iterfind(".//{*}sheet")
        for key, value in entry.items()
        if entry.get("name") == sheet and key.endswith("}id")
    }
    return b"".join(archive.read(name) for name in archive.namelist() if name.lower() in parts)


def _refuse_uncomputed(markup: bytes, awaits_computing: bool, name: str) -> None:
    formulas = _FORMULA.findall(markup) if b"</f>" in markup else []
    # Some programs store 0 for every formula, and ask the spreadsheet to compute them on opening.
    zeros = awaits_computing and all(value == b"0" for *_, value in formulas)
    cells = [
        (column.decode(), int(row))
        for column, row, attributes, value in formulas
        if zeros or not (value or b't="str"' in attributes)
    ]
    if cells:
        raise DataError(
            f"{name} holds formulas with no stored value, in "
            f"{listing((f'{column}{row}' for column, row in cells), 5)}. "
            "Open the workbook in a spreadsheet program and save it, so that they are computed.",
            code="formulas-not-computed",
            rows=dict.fromkeys(row for _, row in cells),
        )
