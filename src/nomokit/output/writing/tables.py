"""Tables as CSV that is safe to open in a spreadsheet."""

import re
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER_OR_SIGNS = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|[+-]+")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def csv_text(frame: pd.DataFrame) -> str:
    """Comma-separated text, without the index.

    Numbers keep full precision, a whole one has no ".0", and a missing value is empty. Text that
    a spreadsheet would run as a formula gets a leading apostrophe.
    """
    header = ",".join(_cell(name) for name in frame.columns)
    if frame.empty:
        return header + "\n"
    # Readers skip a blank line, which would drop a row from a table of one column.
    blank = '""' if frame.shape[1] == 1 else ""
    columns = [_column(column).fill_null(blank) for _, column in frame.items()]
    lines = pc.binary_join_element_wise(*columns, ",")
    return "\n".join([header, *lines.to_pylist(), ""])


def _column(column: "pd.Series[Any]") -> Any:
    if column.dtype.kind in "iuf":
        return pa.array(column).cast(pa.string())
    codes, distinct = pd.factorize(column)
    cells = pa.array([_cell(value) for value in distinct], pa.string())
    return cells.take(pa.array(codes, mask=codes < 0))


def _cell(value: object) -> str:
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    text = str(value)
    if _FORMULA.match(text) and not _NUMBER_OR_SIGNS.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
