"""CSV and its kin, read as text so that nothing is typed on the way in."""

import csv
import io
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
from nomokit.cohort.formats.layout import HEAD_ROWS, decimal_of, find_header, is_summary, laid_out
from nomokit.cohort.options import ReadOptions
from nomokit.cohort.table import Column, Notation, Table, Texts
from nomokit.errors import DataError
from nomokit.findings import note
from nomokit.wording import count

_DELIMITERS = ",;\t|"
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


def read_delimited(path: Path, options: ReadOptions, wanted: Sequence[str]) -> Table:
    text, encoding = _decoded(path, options.encoding)
    source = _Text(path.name, text, _delimiter(text))
    head = list(islice(source.records(), HEAD_ROWS))
    cells = [record.cells for record in head]
    if not any(cell.strip() for row in cells for cell in row):
        raise DataError(f"{path.name} is empty. Give a table with a row of column names.")
    header = head[find_header(cells, wanted).place]
    columns = source.regular_columns(header)
    if columns is None:
        columns = source.ragged_columns(header)
    names = header.cells + [""] * (len(columns) - len(header.cells))
    rows = np.arange(len(columns[0])) + header.row + 1
    decimal = decimal_of(cells[header.row :], None if source.delimiter == ";" else "point")
    table = laid_out(path.stem, names, [Column(c) for c in columns], rows, Notation(decimal))
    if options.encoding or text.isascii() or encoding.lower().startswith("utf"):
        return table
    guess = note(f"Read {path.name} as {encoding} text. If letters look wrong, give --encoding.")
    return replace(table, findings=(guess, *table.findings))


def _decoded(path: Path, encoding: str | None) -> tuple[str, str]:
    data = path.read_bytes()
    # The sample starts near the first byte that tells encodings apart.
    first = 0 if data.isascii() else int(np.argmax(np.frombuffer(data, np.uint8) > 127))
    sample = data[max(first - 1000, 0) :][:100_000]
    encoding = encoding or chardet.detect(sample, prefer_superset=True)["encoding"] or "utf-8"
    try:
        text = data.decode(encoding).removeprefix("\ufeff").rstrip("\x1a\x00")
    except UnicodeError:
        text = "\x00"
    if "\x00" in text:
        raise DataError(
            f"{path.name} is not {encoding} text. Give its encoding with --encoding, or save it "
            "as CSV UTF-8 or as an Excel workbook."
        )
    return text, encoding


def _delimiter(text: str) -> str:
    lines = [line[0] for line in islice(_LINE.finditer(text), 40)]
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
    text: str
    delimiter: str

    def records(self) -> Iterator[_Record]:
        end = row = 0

        def lines() -> Iterator[str]:
            nonlocal end
            for line in _LINE.finditer(self.text):
                end = line.end()
                yield line[0]

        try:
            reader = csv.reader(lines(), delimiter=self.delimiter, skipinitialspace=True)
            for row, cells in enumerate(reader, 1):
                yield _Record(cells, row, end)
        except csv.Error:
            raise self._open_quote(row + 1) from None

    def regular_columns(self, header: _Record) -> list[Texts] | None:
        """The quick way, open when each line is one full row."""
        body = self.text[header.end :].rstrip("\r\n").encode()
        lines = (body.count(b"\n") or body.count(b"\r")) + 1
        limits.ROWS.check(lines, self.name)
        if b'"' in body and f'{self.delimiter} "'.encode() in body:
            return None
        names = [str(place) for place in range(len(header.cells))]
        try:
            table = pyarrow.csv.read_csv(
                io.BytesIO(body),
                pyarrow.csv.ReadOptions(column_names=names, block_size=1 << 24),
                pyarrow.csv.ParseOptions(delimiter=self.delimiter, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            )
        except pa.ArrowInvalid:
            return None
        return list(table.columns) if len(table) == lines else None

    def ragged_columns(self, header: _Record) -> list[Texts]:
        """Row by row, for footnotes, trailing separators and cells of several lines."""
        width = len(header.cells)
        rows = (self._fitted(record, header) for record in islice(self.records(), header.row, None))
        chunks: list[list[Texts]] = [[] for _ in range(width)]
        while batch := list(islice(rows, 20_000)):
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
                f"that holds {self.delimiter!r}."
            )
        return (cells + [""] * width)[:width]

    def _open_quote(self, row: int) -> DataError:
        return DataError(
            f"Row {row} of {self.name} opens a quotation mark that runs on into later rows. "
            "Close it or remove it."
        )
