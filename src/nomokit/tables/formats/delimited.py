"""CSV and its kin, read as text so that nothing is typed on the way in."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from nomokit import limits
from nomokit.errors import DataError
from nomokit.spec.reading import ReadOptions
from nomokit.tables.formats.encoding import as_utf8
from nomokit.tables.formats.header import HEAD_ROWS, find_header, is_comment
from nomokit.tables.formats.layout import decimal_of, is_summary, laid_out
from nomokit.tables.numbers import is_number
from nomokit.tables.table import Column, Notation, Table, Texts
from nomokit.wording import count

_DELIMITERS = "\t;|,"
"""The comma loses a tie, since it is also a decimal mark."""
_LINE = re.compile(rb"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


def read_delimited(path: Path, options: ReadOptions, wanted: Sequence[str]) -> Table:
    data, guessed = as_utf8(path, options.encoding)
    source = _Text(path.name, data, _delimiter(data))
    head = list(islice(source.records(), HEAD_ROWS))
    cells = [record.cells for record in head]
    if not any(cell.strip() for row in cells for cell in row):
        raise DataError(
            f"{path.name} is empty. Give a table with a row of column names.", code="file-empty"
        )
    found = find_header(cells, wanted)
    header = head[found.place]
    columns = source.regular_columns(header)
    if columns is None:
        columns = source.ragged_columns(header)
    names = header.cells + [""] * (len(columns) - len(header.cells))
    decimal = decimal_of(cells[header.row :], None if source.delimiter == ";" else "point")
    body = [Column(each) for each in columns]
    table = laid_out(path.stem, found, names, body, header.row, Notation(decimal))
    return replace(table, findings=(*guessed, *table.findings))


def _delimiter(data: bytes) -> str:
    """The one that cuts most of the first rows to one width."""
    lines = [line[0].decode() for line in islice(_LINE.finditer(data), HEAD_ROWS)]

    def fit(delimiter: str) -> tuple[int, int]:
        widths: Counter[int] = Counter()
        with suppress(csv.Error):  # A quotation mark left open, which reading will report.
            widths.update(map(len, csv.reader(lines, delimiter=delimiter, skipinitialspace=True)))
        return max(((rows, width) for width, rows in widths.items() if width > 1), default=(0, 0))

    fits = {delimiter: fit(delimiter) for delimiter in _DELIMITERS}
    best = max(fits, key=fits.__getitem__)
    return best if fits[best][0] else ","


@dataclass(frozen=True)
class _Record:
    """A row's cells, its number, and where in the text it ends."""

    cells: list[str]
    row: int
    end: int


@dataclass(frozen=True)
class _Text:
    name: str
    data: bytes
    delimiter: str

    def records(self) -> Iterator[_Record]:
        end = row = 0

        def lines() -> Iterator[str]:
            nonlocal end
            for line in _LINE.finditer(self.data):
                end = line.end()
                yield line[0].decode()

        try:
            reader = csv.reader(lines(), delimiter=self.delimiter, skipinitialspace=True)
            for row, cells in enumerate(reader, 1):
                yield _Record(cells, row, end)
        except csv.Error:
            raise self._open_quote(row + 1) from None

    def regular_columns(self, header: _Record) -> list[Texts] | None:
        """The quick way, open when each line is one full row."""
        data, start = self.data, header.end
        quoted, lines = b'"' in data, None
        if quoted or len(data) > 10 * limits.ROWS.most:
            breaks = data.count(b"\n", start) or data.count(b"\r", start)
            lines = breaks + (not data.endswith((b"\n", b"\r")))
            limits.ROWS.check(lines, self.name)
        if quoted and f'{self.delimiter} "'.encode() in data:
            return None
        names = [str(place) for place in range(len(header.cells))]
        types = dict.fromkeys(names, pa.string())
        # Arrow's threads may let go of their input after Python has shut down, so they must own it.
        owned = pa.allocate_buffer(len(data) - start)
        memoryview(owned).cast("B")[:] = memoryview(data)[start:]
        try:
            table = pyarrow.csv.read_csv(
                owned,
                pyarrow.csv.ReadOptions(column_names=names, block_size=1 << 21),
                pyarrow.csv.ParseOptions(delimiter=self.delimiter, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(column_types=types, check_utf8=False),
            )
        except pa.ArrowInvalid:
            return None
        return list(table.columns) if lines in (None, len(table)) else None

    def ragged_columns(self, header: _Record) -> list[Texts]:
        """Row by row, for footnotes, trailing separators and cells of several lines."""
        width = len(header.cells)
        rows = (self._fitted(record, header) for record in islice(self.records(), header.row, None))
        chunks: list[list[Texts]] = [[] for _ in range(width)]
        while batch := list(islice(rows, 20_000)):
            limits.ROWS.check(20_000 * len(chunks[0]) + len(batch), self.name)
            for chunk, cells in zip(chunks, zip(*batch, strict=True), strict=True):
                chunk.append(pa.array(cells, pa.string()))
        return [pa.chunked_array(chunk, pa.string()) for chunk in chunks]

    def _fitted(self, record: _Record, header: _Record) -> list[str]:
        """The row at the header's width, unless its values may lie in the wrong columns."""
        cells, width = record.cells, len(header.cells)
        for cell in cells:
            if "\n" in cell and cell.count(self.delimiter) >= max(width - 1, 1):
                later = cell.splitlines()[1:]
                if any(line.count(self.delimiter) == width - 1 for line in later):
                    raise self._open_quote(record.row)
        if len(cells) == width:
            return cells
        if cells and is_comment(cells[0]) and not any(map(is_number, cells)):
            return [self.delimiter.join(cells)] + [""] * (width - 1)
        lost = any(heading.strip() for heading in header.cells[len(cells) :])
        remark = not "".join(cells[1:]).strip() or is_summary(cells)
        if (lost and not remark) or "".join(cells[width:]).strip():
            raise DataError(
                f"Row {record.row} of {self.name} has {count(len(cells), 'cell')}, but the header "
                f"in row {header.row} has {width}. Correct the row, and put quotes round any value "
                f"that holds {self.delimiter!r}.",
                code="row-width-differs",
                rows=[record.row],
            )
        return (cells + [""] * width)[:width]

    def _open_quote(self, row: int) -> DataError:
        return DataError(
            f"Row {row} of {self.name} opens a quotation mark that runs on into later rows. "
            "Close it or remove it.",
            code="quote-not-closed",
            rows=[row],
        )
