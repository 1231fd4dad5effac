"""A table's columns as an expression reads them."""

from collections.abc import Sequence
from dataclasses import replace
from math import isnan, nan

import numpy as np
import pyarrow as pa

from nomokit.arrays import Bools, Floats
from nomokit.expressions import Kind, Texts
from nomokit.problems import Problem
from nomokit.tables.categories import shown_texts
from nomokit.tables.dates import holds_dates, read_dates
from nomokit.tables.numbers import Numbers, read_numbers, readings
from nomokit.tables.spelling import TRUTH, UNKNOWN, tidy, value_key
from nomokit.tables.table import Column, Table


class Operands:
    """The `Source` of one expression, which reads the columns `names`. It records what it met.

    A cell that should be a number and is not stops the run, or if `lenient` joins `unusable`.
    `measured` has the columns read as numbers. `unknown` marks the rows whose text gave no number
    because it says that there is none.
    """

    def __init__(
        self, table: Table, names: Sequence[str], date_order: str | None, lenient: bool = False
    ) -> None:
        self.table, self._date_order, self._lenient = table, date_order, lenient
        self.columns = {name: table.column(name) for name in names}
        self.findings: list[Problem] = []
        self.measured: dict[Column, Floats] = {}
        self.unusable: list[Numbers] = []
        self.unknown: Bools = np.zeros(len(table), np.bool_)
        self._numbers: dict[str, Numbers] = {}
        self._dates: dict[str, Floats] = {}

    def __len__(self) -> int:
        return len(self.table)

    def key(self, text: str) -> str:
        point, comma = readings(text) if "," in text else (0.0, 0.0)
        # 4,0 is 4, even in a column that some other cell makes text.
        return value_key(repr(comma) if isnan(point) and not isnan(comma) else text)

    def kind(self, name: str) -> Kind:
        if holds_dates(self.columns[name]):
            return Kind.DATE
        read = self._read(name)
        return Kind.TEXT if read.stray.any() or np.isnan(read.values).all() else Kind.NUMBER

    def _read(self, name: str) -> Numbers:
        if name not in self._numbers:
            self._numbers[name] = read_numbers(self.columns[name])
        return self._numbers[name]

    def numbers(self, name: str) -> Floats:
        read = self._read(name)
        if read.stray.any() and (truths := self.truths(name)) is not None:
            return truths
        self.measured[read.column] = values = self._checked(read)
        return values

    def truths(self, name: str) -> Floats | None:
        """Yes and no as 1 and 0, if the column holds nothing else."""
        distinct, blank = self.columns[name].distinct, self.columns[name].missing_keys | UNKNOWN
        keys = ["" if key in blank else key for key in distinct.keys]
        if all(key in TRUTH for key in keys if key):
            return distinct.spread(TRUTH.get(key, nan) for key in keys)
        return None

    def _checked(self, read: Numbers) -> Floats:
        self.findings += read.findings
        if not self._lenient:
            return read.checked()
        if not (unfit := read.unfit).any():
            return read.values
        self.unusable.append(read)
        return np.where(unfit, nan, read.values)

    def dates(self, name: str) -> Floats:
        if name not in self._dates:
            # Together, since a date in one column may settle the order of day and month in another.
            dated = {n: c for n, c in self.columns.items() if n == name or holds_dates(c)}
            days = read_dates(list(dated.values()), self._date_order)
            self._dates |= zip(dated, days, strict=True)
        return self._dates[name]

    def texts(self, name: str) -> Texts:
        column = self.columns[name]
        shown, distinct = shown_texts(column), column.distinct
        if not column.value_labels and self.kind(name) is Kind.TEXT:
            # As typed: a level is shown as 1.2, but 1.200 may mean over a thousand.
            shown = [text and tidy(cell) for text, cell in zip(shown, distinct.texts, strict=True)]
        if all(shown):
            return Texts(shown, distinct.codes)
        places = np.array([place if text else -1 for place, text in enumerate(shown)], np.int64)
        return Texts(shown, places.take(distinct.codes))

    def numbers_from(self, name: str, pieces: Texts) -> Floats:
        column = self.columns[name]
        codes = pa.array(pieces.codes, mask=pieces.codes < 0)
        cells = pa.DictionaryArray.from_arrays(codes, pa.array(pieces.labels, pa.string()))
        read = read_numbers(replace(column, cells=cells, value_labels={}))
        self.unknown |= column.distinct.where(key in UNKNOWN for key in column.distinct.keys)
        self.unknown |= np.isnan(read.values) & ~read.unfit & (pieces.codes >= 0)
        return self._checked(replace(read, column=column, stray=np.zeros(len(self), np.bool_)))
