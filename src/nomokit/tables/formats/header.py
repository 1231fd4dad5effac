"""Which of a file's first rows name and describe the columns, and which are patients."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import zip_longest

from nomokit.tables.dates import is_date
from nomokit.tables.numbers import is_number
from nomokit.tables.spelling import MISSING, UNKNOWN, name_key, tidy, value_key

HEAD_ROWS = 100
"""The header is looked for in this many rows."""
_WIDEST = 200
"""So many columns tell a heading from a patient, and thousands of genes would only be slow."""
_FEWEST_PATIENTS = 5
"""Fewer do not show what a column's cells are like."""
_MEASUREMENT = re.compile(r"[<>=≤≥~ ]*\d+([.,]\d+)? ?[^\W\d]*[%+]?")
_COMMENT = re.compile(r"#+ ?[^\W\d]")


class _Cell(Enum):
    BLANK = auto()
    VALUE = auto()
    """A number or a date, or a measurement such as '<0.1' or '12 mm'."""
    LEVEL = auto()
    """A word that other rows have in this column too."""
    WORD = auto()


@dataclass(frozen=True)
class Header:
    """Where the header is among the first rows, and what those rows show of the columns.

    `matches` counts the wanted names that it has. `titles` are the filled rows above it, and
    `legends` the rows of units, codes or labels under it. The columns in `of_values` hold mostly
    numbers or dates, and those in `of_levels` mostly words that recur.
    """

    place: int
    matches: int
    titles: tuple[int, ...]
    legends: tuple[int, ...]
    of_values: frozenset[int]
    of_levels: frozenset[int]


def find_header(head: Sequence[Sequence[str]], wanted: Sequence[str]) -> Header:
    """The row above the first patient that names most columns.

    The `wanted` names matter only if that row has none of them and one of its legends
    has, so the patients are the same whatever is asked for.
    """
    rows = _Rows.of(head)
    first = rows.first_patient()
    best = max(range(first), key=rows.rank, default=0)
    legends = rows.legends(best)
    keys = {name_key(name) for name in wanted}

    def matches(place: int) -> int:
        return len(keys.intersection(map(name_key, head[place]))) if keys and head else 0

    place = best if matches(best) else max((best, *legends), key=matches)
    titles = tuple(at for at in range(place) if any(rows.texts[at]))
    under = tuple(at for at in legends if at > place)
    return Header(place, matches(place), titles, under, rows.of_values, rows.of_levels)


def is_comment(text: str) -> bool:
    """'#12' may be a patient, and '#N/A' is a missing value."""
    return bool(_COMMENT.match(text)) and value_key(text) not in MISSING


@dataclass(frozen=True)
class _Rows:
    texts: list[tuple[str, ...]]
    kinds: list[list[_Cell]]
    of_values: frozenset[int]
    of_levels: frozenset[int]

    @classmethod
    def of(cls, head: Sequence[Sequence[str]]) -> "_Rows":
        texts = [tuple(map(tidy, row[:_WIDEST])) for row in head]
        seen = [Counter(cells) for cells in zip_longest(*texts, fillvalue="")]
        kinds = [[_kind(cell, seen[at][cell] > 1) for at, cell in enumerate(row)] for row in texts]
        tallies = [Counter(cells) for cells in zip_longest(*kinds, fillvalue=_Cell.BLANK)]

        def mostly(kind: _Cell) -> frozenset[int]:
            shares = ((each[kind], each.total() - each[_Cell.BLANK]) for each in tallies)
            return frozenset(at for at, (n, of) in enumerate(shares) if 2 * n >= of > 0)

        return cls(texts, kinds, mostly(_Cell.VALUE), mostly(_Cell.LEVEL))

    def usual(self, place: int) -> set[int]:
        """The columns in which a row's cell is like the others."""
        return {
            at
            for at, kind in enumerate(self.kinds[place])
            if kind is _Cell.LEVEL or (kind is _Cell.VALUE and at in self.of_values)
        }

    def first_patient(self) -> int:
        """The first row that is mostly usual cells, once a row could have been the header."""
        width, named, commented = max(map(len, self.texts), default=0), False, True
        for place, row in enumerate(self.texts):
            usual = len(self.usual(place))
            commented = commented and (not any(row) or row[0].startswith("#"))
            # A header that is repeated further down has usual cells too, but no numbers.
            valued = not self.of_values or _Cell.VALUE in self.kinds[place]
            if named and valued and 2 * usual > width and not commented:
                return place
            named = named or sum(bool(cell) and not is_number(cell) for cell in row) > 1
        return len(self.texts)

    def rank(self, place: int) -> tuple[int, int, bool]:
        """Words over numbers are the surest sign of a header, and then words of any kind."""
        row = self.texts[place]
        words = {name_key(cell): at for at, cell in enumerate(row) if cell and not is_number(cell)}
        over_values = sum(
            at in self.of_values and self.kinds[place][at] in (_Cell.WORD, _Cell.LEVEL)
            for at in words.values()
        )
        # R and pandas leave the heading of their row numbers empty.
        numbered = len(words) > 1 and len(words) == len(row) - 1 and not row[0]
        over_values += numbered and over_values > 0 and 0 in self.of_values
        return over_values, len(words) + numbered, not (row and is_comment(row[0]))

    def legends(self, header: int) -> list[int]:
        found = []
        for place in range(header + 1, len(self.texts) - _FEWEST_PATIENTS):
            if any(self.texts[place]):
                if not self._is_legend(place, header):
                    break
                found.append(place)
        return found

    def _is_legend(self, place: int, header: int) -> bool:
        """No cell is like a patient's, and words stand where patients have numbers."""
        row, texts = self.kinds[place], self.texts[place]
        # Copies of this row or of the header do not make its words levels.
        others = set(self.texts[header:]) - {texts, self.texts[header]}
        words = {
            at
            for at, kind in enumerate(row)
            if kind in (_Cell.WORD, _Cell.LEVEL)
            and not any(each[at : at + 1] == texts[at : at + 1] for each in others)
        }
        strange = words & (self.of_values | self.of_levels)
        alone = len(row) > 2 and sum(map(bool, self.texts[place])) == 1
        enough = len(strange) > 1 or alone
        return enough and bool(words & self.of_values) and self.usual(place) <= words


def _kind(text: str, recurs: bool) -> _Cell:
    kind = _kind_alone(text)
    return _Cell.LEVEL if recurs and kind is _Cell.WORD else kind


def _kind_alone(text: str) -> _Cell:
    if _MEASUREMENT.fullmatch(text) or is_number(text) or is_date(text):
        return _Cell.VALUE
    key = value_key(text)
    return _Cell.BLANK if key in MISSING or key in UNKNOWN else _Cell.WORD
