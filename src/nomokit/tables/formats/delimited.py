"""CSV and its kin, read as text so that nothing is typed on the way in."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import chardet
import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.csv

from nomokit import limits
from nomokit.errors import DataError
from nomokit.problems import note
from nomokit.spec.reading import ReadOptions
from nomokit.tables.formats.layout import HEAD_ROWS, decimal_of, find_header, is_summary, laid_out
from nomokit.tables.table import Column, Notation, Table, Texts
from nomokit.wording import count

_DELIMITERS = ",;\t|"
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "gb18030", "big5", "cp932", "cp949"),
)
"""What spreadsheets save. Rarer ones would win by chance on the few words that a table has."""
_LINE = re.compile(rb"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


def read_delimited(path: Path, options: ReadOptions, wanted: Sequence[str]) -> Table:
    data, encoding = _as_utf8(path, options.encoding)
    source = _Text(path.name, data, _delimiter(data))
    head = list(islice(source.records(), HEAD_ROWS))
    cells = [record.cells for record in head]
    if not any(cell.strip() for row in cells for cell in row):
        raise DataError(
            f"{path.name} is empty. Give a table with a row of column names.", code="file-empty"
        )
    header = head[find_header(cells, wanted).place]
    columns = source.regular_columns(header)
    if columns is None:
        columns = source.ragged_columns(header)
    names = header.cells + [""] * (len(columns) - len(header.cells))
    rows = np.arange(len(columns[0])) + header.row + 1
    decimal = decimal_of(cells[header.row :], None if source.delimiter == ";" else "point")
    table = laid_out(path.stem, names, [Column(c) for c in columns], rows, Notation(decimal))
    if options.encoding or data.isascii() or encoding.lower().startswith("utf"):
        return table
    guess = note(
        f"Read {path.name} as {encoding} text. If letters look wrong, give --encoding.",
        code="encoding-guessed",
        option="encoding",
    )
    return replace(table, findings=(guess, *table.findings))


def _as_utf8(path: Path, encoding: str | None) -> tuple[bytes, str]:
    data = path.read_bytes()
    if encoding is None:
        found = chardet.detect(_telling(data), prefer_superset=True, include_encodings=_ENCODINGS)
        encoding = found["encoding"] or "utf-8"
    try:
        if not data.isascii() or b"\0" in data:
            data = data.decode(encoding).removeprefix("\ufeff").encode()
    except UnicodeError:
        data = b"\0"
    if b"\0" in data:
        raise DataError(
            f"{path.name} is not {encoding} text, or holds control characters. "
            "Give its encoding with --encoding, or save it "
            "as CSV UTF-8 or as an Excel workbook.",
            code="encoding-does-not-fit",
            option="encoding",
        )
    return data.removesuffix(b"\x1a"), encoding


def _telling(data: bytes) -> bytes:
    """The cells that tell encodings apart, once each: numbers and repeats would drown them."""
    if data.isascii():
        return data[:1000]
    start = max(int(np.argmax(np.frombuffer(data, np.uint8) > 127)) - 100, 0)
    cells = re.split(rb"[,;\t\r\n]", data[start : start + 200_000])
    return b" ".join(cell for cell in dict.fromkeys(cells) if not cell.isascii())


def _delimiter(data: bytes) -> str:
    lines = [line[0].decode() for line in islice(_LINE.finditer(data), 40)]
    sample = "\n".join(line.rstrip("\r\n")[:2000] for line in lines if line.strip())
    dialect = clevercsv.Detector().detect(sample, delimiters=_DELIMITERS) if sample else None
    found = dialect.delimiter if dialect else ""
    return str(found) if found and found in _DELIMITERS else ","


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
