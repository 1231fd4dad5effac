"""Where the table lies in a sheet or text file that was laid out for people."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nomokit.arrays import Bools, Ints
from nomokit.problems import Problem, note
from nomokit.tables.numbers import is_number, marks_shown
from nomokit.tables.spelling import name_key, tidy
from nomokit.tables.table import Column, DecimalMark, Notation, Table, unnamed
from nomokit.wording import count

HEAD_ROWS = 100
"""The header is looked for in this many rows."""
_SUMMARY = re.compile(r"((grand )?totals?|sum|mean|average|合计|总计)( ?\(.*\))?:?", re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    """The header's position among the rows, and how many of the wanted names it has."""

    place: int
    matches: int


def find_header(head: Sequence[Sequence[str]], wanted: Sequence[str]) -> Header:
    """The first row that has most of the wanted names and, among those, the most words."""
    keys = {name_key(name) for name in wanted}
    scores = []
    for row in head:
        words = {name_key(cell) for cell in row if cell.strip() and not is_number(cell)}
        # R and pandas leave the heading of their row numbers empty.
        numbered = len(words) > 1 and len(words) == len(row) - 1 and not row[0].strip()
        found = len(keys.intersection(name_key(cell) for cell in row)) if keys else 0
        scores.append((found, len(words) + numbered))
        if keys and found == len(keys) and all(cell.strip() for cell in row) and len(row) > 2:
            break
    best = max(scores, default=(0, 0))
    return Header(scores.index(best) if scores else 0, best[0])


def decimal_of(head: Sequence[Sequence[str]], default: DecimalMark | None) -> DecimalMark | None:
    """The decimal mark that the first rows show."""
    shown = marks_shown(cell for row in head for cell in row[:50])
    return "point" if "point" in shown else "comma" if shown else default


def is_summary(cells: Sequence[str]) -> bool:
    """Whether a row starts with a word such as 'Total' and goes on with numbers alone."""
    filled = [cell for cell in map(tidy, cells) if cell]
    return bool(filled and _SUMMARY.fullmatch(filled[0])) and all(map(is_number, filled[1:]))


def laid_out(
    name: str, header: Sequence[str], columns: Sequence[Column], rows: Ints, notation: Notation
) -> Table:
    """The table under a header, without its empty rows and columns, totals and footnotes."""
    named = [
        (tidy(heading) or unnamed(place), column)
        for place, (heading, column) in enumerate(zip(header, columns, strict=True))
        if tidy(heading) or not _blank(column).all()
    ]
    kept = [column for _, column in named]
    table = Table(name, tuple(name for name, _ in named), rows, kept.__getitem__, notation)
    filled = ~_empty_rows(kept, len(rows))
    findings = _drop_footer(table, filled)
    last = int(np.flatnonzero(filled)[-1]) if filled.any() else 0
    if len(kept) == 1:  # An empty row here is a patient with a missing value.
        filled[:last] = True
    if gaps := np.count_nonzero(~filled[:last]):
        findings.append(
            note(
                f"Skipped {count(gaps, 'empty row')} inside the table.",
                code="empty-rows-skipped",
                rows=rows[:last][~filled[:last]],
            )
        )
    return replace(table.keeping(filled), findings=tuple(findings))


def _blank(column: Column, places: Ints | None = None) -> Bools:
    cells = column.cells if places is None else column.cells.take(places)
    if column.stores_numbers:
        return np.isnan(cells)
    blank = pc.or_(pc.equal(cells, ""), pc.utf8_is_space(cells)).fill_null(pa.scalar(True))
    return np.array(blank, np.bool_)


def _empty_rows(columns: Sequence[Column], size: int) -> Bools:
    empty = _blank(columns[0]) if columns else np.ones(size, np.bool_)
    for column in columns[1:]:
        if not empty.any():
            break
        places = np.flatnonzero(empty)
        empty[places] = _blank(column, places)
    return empty


def _drop_footer(table: Table, filled: Bools) -> list[Problem]:
    """Unmark the last rows while they are totals, or remarks."""
    findings = []
    tail = np.flatnonzero(filled)[:0:-1][:20].tolist() if len(table.names) > 1 else []
    for place in tail:
        cells = [_cell(table.fetch(at), place) for at in range(len(table.names))]
        texts = [cell for cell in map(tidy, cells) if cell]
        lone = len(texts) == 1 and cells[0] != "" and not is_number(texts[0])
        remark = lone and (len(texts[0].split()) > 3 or re.match(r"[#*]|\w+: ", texts[0]))
        if not remark and not (is_summary(cells) and _starts_alone(table, cells)):
            break
        filled[place] = False
        what = "a remark" if remark else "a summary"
        findings.append(
            note(
                f"Skipped row {table.rows[place]}, {what} under the table.",
                code="footer-skipped",
                rows=[table.rows[place]],
            )
        )
    return findings[::-1]


def _starts_alone(table: Table, cells: Sequence[str]) -> bool:
    """'Total' is a level, as of a gastrectomy, if other rows have it too."""
    place, word = next((place, cell) for place, cell in enumerate(cells) if tidy(cell))
    return bool(pc.sum(pc.equal(table.fetch(place).cells, word)).as_py() == 1)


def _cell(column: Column, place: int) -> str:
    cell = column.cells[place]
    if column.stores_numbers:
        return "" if np.isnan(cell) else str(cell)
    return cell.as_py() or ""
