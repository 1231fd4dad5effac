"""Tables as an Excel workbook, which needs no guess at an encoding or a decimal mark."""

import math
from collections.abc import Iterable, Mapping
from datetime import datetime
from io import BytesIO
from typing import Any

import pandas as pd
from xlsxwriter import Workbook

from nomokit.errors import LimitError

MOST_ROWS = 1_048_575
"""What a sheet holds below its header."""
_LONGEST_NAME = 31
_MOST_DIGITS = 15
_NARROWEST, _WIDEST = 12, 60


def tables_xlsx(tables: Mapping[str, pd.DataFrame]) -> bytes:
    """A sheet for each table, without its index. The same tables always give the same bytes."""
    file = BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})
        bold = book.add_format({"bold": True})
        for name, table in zip(_sheet_names(tables), tables.values(), strict=True):
            _check_length(table)
            _write_table(book.add_worksheet(name), table, bold)
    return file.getvalue()


def _check_length(table: pd.DataFrame) -> None:
    if len(table) > MOST_ROWS:
        raise LimitError(
            f"The table has {len(table):,} rows, and an Excel sheet holds {MOST_ROWS:,}. "
            "Save it as .csv.",
            code="too-long-for-excel",
            option="out",
        )


def _sheet_names(names: Iterable[str]) -> list[str]:
    """A name that is too long for Excel is cut, and ends in its sheet's number to stay distinct."""
    return [
        name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 4]}~{place}"
        for place, name in enumerate(names, 1)
    ]


def _write_table(sheet: Any, table: pd.DataFrame, bold: Any) -> None:
    sheet.freeze_panes(1, 0)
    sheet.set_row(0, None, bold)
    for column, (name, cells) in enumerate(table.items()):
        values = [str(name), *cells.tolist()]
        longest = max(len(value) for value in values if isinstance(value, str))
        sheet.set_column(column, column, min(max(longest + 2, _NARROWEST), _WIDEST))
        for row, (value, missing) in enumerate(zip(values, [False, *cells.isna()], strict=True)):
            if not missing:
                _write_cell(sheet, row, column, value)


def _write_cell(sheet: Any, row: int, column: int, value: object) -> None:
    """Never by `sheet.write`, which makes formulas and links of text."""
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif _excel_keeps(value):
        sheet.write_number(row, column, value)
    elif (text := str(value)).startswith("<r>"):
        # XlsxWriter would take this for its own markup and copy it unescaped, unless in pieces.
        sheet.write_rich_string(row, column, "<", "r", text[2:])
    elif text:
        sheet.write_string(row, column, text)


def _excel_keeps(value: object) -> bool:
    """Excel has no infinity, and would round the last digits of a long identifier."""
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, int) and abs(value) < 10**_MOST_DIGITS
