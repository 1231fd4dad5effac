"""The patients in a sheet or text file that was laid out for people."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nomokit.arrays import Bools, Ints
from nomokit.problems import Problem, flag, note
from nomokit.tables.formats.header import Header, is_comment
from nomokit.tables.numbers import is_number, marks_shown
from nomokit.tables.spelling import MISSING, name_key, tidy, value_key
from nomokit.tables.table import Column, DecimalMark, Notation, Table, Texts, rows_named, unnamed

_TOTALS = r"(grand |sub-? ?)?totals?|sum|mean|average|avg|合计|总计|小计|平均值?"
_STATISTICS = (
    r"median|min(imum)?|max(imum)?|range|iqr|q[13]|count|n|s\.?[de]|sem|variance"
    r"|std?\.? ?(dev|deviation)?|standard (deviation|error)|中位数|最大值|最小值|标准差"
)
"""These are also names and levels, as Max and SD are, so they need more proof than a total."""
_AFTER = r"\.?( ?[(±].*)?:?"
_TOTAL = re.compile(rf"(?i)({_TOTALS}){_AFTER}")
_SUMMARY = re.compile(rf"(?i)({_TOTALS}|{_STATISTICS}){_AFTER}")
_FIGURES = re.compile(r"[-–\d\s.,;%±()\[\]]+")
_MOST_SUMMARIES = 1000


def decimal_of(head: Sequence[Sequence[str]], default: DecimalMark | None) -> DecimalMark | None:
    """The decimal mark that the first rows show."""
    shown = marks_shown(cell for row in head for cell in row[:50])
    return "point" if "point" in shown else "comma" if shown else default


def is_summary(cells: Sequence[str]) -> bool:
    """Whether a row starts with a word such as 'Total' and goes on with figures alone."""
    label, *rest = [cell for cell in map(tidy, cells) if cell] or [""]
    return bool(_SUMMARY.fullmatch(label)) and all(
        _FIGURES.fullmatch(cell) or is_number(cell) or value_key(cell) in MISSING for cell in rest
    )


def laid_out(
    name: str,
    header: Header,
    headings: Sequence[str],
    columns: Sequence[Column],
    row: int,
    notation: Notation,
) -> Table:
    """The patients among the `columns` under a header in this `row`, with a note of the rest."""
    rows = np.arange(len(columns[0])) + row + 1
    body = _Body(header, headings, columns)
    kept, findings = ~body.empty, []
    if titles := [row - header.place + at for at in header.titles]:
        findings.append(_skipped(titles, f"above the header in row {row}", "title-rows-skipped"))
    summaries, doubtful = body.summaries()
    for places, what, code in (
        (body.legends, "units, codes or labels under the header", "legend-rows-skipped"),
        (body.repeats(), "the header again", "repeated-header-skipped"),
        (summaries, "a summary of other rows", "summary-rows-skipped"),
        (body.remarks(summaries), "a comment or footnote", "remark-rows-skipped"),
    ):
        if places := sorted({place for place in places if kept[place]}):
            kept[places] = False
            findings.append(_skipped(rows[places], what, code))
    used = [at for at, each in enumerate(columns) if tidy(headings[at]) or _has_cells(each, kept)]
    last = len(kept) - int(np.argmax(kept[::-1])) if kept.any() else 0
    gaps = np.flatnonzero(body.empty[:last])
    if len(used) == 1:  # An empty row here is a patient with a missing value.
        kept[gaps] = True
    elif len(gaps):
        findings.append(_skipped(rows[gaps], "empty", "empty-rows-skipped"))
    if doubtful:
        findings.append(_may_be_summary(rows[doubtful]))
    names = tuple(tidy(headings[at]) or unnamed(at) for at in used)
    table = Table(name, names, rows, lambda at: columns[used[at]], notation)
    return replace(table.keeping(kept), findings=tuple(findings))


def _skipped(rows: Ints | list[int], what: str, code: str) -> Problem:
    return note(f"Skipped {rows_named(np.asarray(rows))}: {what}.", code=code, rows=rows)


def _may_be_summary(rows: Ints) -> Problem:
    return flag(
        f"A word such as 'Total' or 'Median' starts {rows_named(rows)}, read here as patients. "
        "Delete any that is a summary of other rows.",
        code="summary-row-in-doubt",
        rows=rows,
    )


@dataclass(frozen=True)
class _Body:
    """The rows under a header. Columns are searched in bulk, and only the hits are looked at."""

    header: Header
    headings: Sequence[str]
    columns: Sequence[Column]

    def cells(self, place: int) -> list[str]:
        return [_cell(column, place) for column in self.columns]

    @cached_property
    def starts(self) -> Ints:
        """The column of each row's first filled cell, or -1."""
        starts = np.where(_blank(self.columns[0]), -1, 0)
        places = np.flatnonzero(starts)
        for at, column in enumerate(self.columns[1:], 1):
            if not len(places):
                break
            blank = _blank(column, places)
            starts[places[~blank]] = at
            places = places[blank]
        return starts

    @cached_property
    def empty(self) -> Bools:
        return self.starts < 0

    @cached_property
    def labelled(self) -> dict[tuple[int, str], list[int]]:
        """The rows that start like a summary or a comment, by that cell's column and text."""
        found: dict[tuple[int, str], list[int]] = {}
        pattern = rf"(?i)^\s*(#[# ]*\pL.*|({_TOTALS}|{_STATISTICS}){_AFTER})\s*$"
        for at in range(self.starts.max(initial=-1) + 1 if len(self.columns) > 1 else 0):
            if self.columns[at].stores_numbers:
                continue
            places = np.flatnonzero(self.starts == at)
            cells: Texts = self.columns[at].cells
            cells = cells if len(places) == len(cells) else cells.take(places)
            worded = _may_be_words(cells)
            places, cells = places[np.array(worded, np.bool_)], cells.filter(worded)
            hits = pc.match_substring_regex(cells, pattern)
            places, cells = places[np.array(hits, np.bool_)], cells.filter(hits)
            for text in pc.unique(cells).to_pylist()[:_MOST_SUMMARIES]:
                alike = places[np.array(pc.equal(cells, text), np.bool_)]
                if len(alike) <= _MOST_SUMMARIES:
                    found.setdefault((at, tidy(text)), []).extend(alike.tolist())
        return found

    @property
    def legends(self) -> list[int]:
        return [at - self.header.place - 1 for at in self.header.legends]

    def repeats(self) -> Iterable[int]:
        """Copies of the header or its legends, as where files or pages were joined."""
        for model in (self.headings, *map(self.cells, self.legends)):
            keys = [name_key(cell) for cell in model]
            # Among words alone, a patient may match the header: 'smoker, dead'.
            telling = [
                at
                for at in sorted(self.header.of_values)
                if at < len(keys) and keys[at] and not is_number(model[at])
            ]
            if telling and not (column := self.columns[telling[-1]]).stores_numbers:
                for place in _places_of(column, model[telling[-1]]):
                    if [name_key(cell) for cell in self.cells(place)] == keys:
                        yield place

    def summaries(self) -> tuple[list[int], list[int]]:
        """The rows that surely summarise others, and those that only may."""
        shaped = {
            start: places
            for start, places in self.labelled.items()
            if all(is_summary(self.cells(place)) for place in places)
        }
        labels = {place: label for (_, label), places in shaped.items() for place in places}
        sure: list[int] = []
        doubtful: list[int] = []
        for (at, label), places in shaped.items():
            if all(self._stands_apart(place, at, labels) for place in places):
                sure += places
            elif self._is_suspect(places, at, label):
                doubtful += places
        return sure, sorted(doubtful)

    def _stands_apart(self, place: int, at: int, labels: dict[int, str]) -> bool:
        """Whether more than its first word sets a row apart. 'Total' is also a gastrectomy."""
        label = labels[place]
        in_block = any(labels.get(place + step, label) != label for step in (-1, 1))
        after_gap = place > 0 and bool(self.empty[place - 1])
        proved = in_block or after_gap or bool(_TOTAL.fullmatch(label))
        if proved and place > 0 and self._ends(place, labels):
            return True
        if at in self.header.of_levels:
            return after_gap and in_block
        if label.casefold() == "n":
            return in_block
        return at in self.header.of_values or in_block or after_gap or self._lacks_levels(place, at)

    def _is_suspect(self, places: list[int], at: int, label: str) -> bool:
        """Among levels, a word that recurs on complete rows is just one more."""
        if at not in self.header.of_levels:
            return label.casefold() != "n"
        rare = len(places) == 1 or all(self._lacks_levels(place, at) for place in places)
        return rare and bool(_TOTAL.fullmatch(label))

    def _lacks_levels(self, place: int, at: int) -> bool:
        """Words cannot be summed, so a summary leaves their columns empty."""
        others = [self.columns[n] for n in self.header.of_levels - {at} if n < len(self.columns)]
        return bool(others) and not any(_cell(column, place) for column in others)

    def _ends(self, place: int, labels: dict[int, str]) -> bool:
        """Whether no patient follows this row, and none has its label."""
        later = np.flatnonzero(~self.empty[place + 1 :])[:50] + place + 1
        alone = list(labels.values()).count(labels[place]) == 1
        return alone and all(at in labels or self._is_footnote(at) for at in later.tolist())

    def remarks(self, summaries: Sequence[int]) -> Iterable[int]:
        """Comments anywhere, and the sentences under the last patient."""
        if len(self.columns) == 1:
            return
        for (_, text), places in self.labelled.items():
            if is_comment(text):
                yield from (place for place in places if _is_commented_out(self.cells(place)))
        for place in np.flatnonzero(~self.empty)[:0:-1][:50].tolist():
            if self._is_footnote(place):
                yield place
            elif place not in summaries:
                break

    def _is_footnote(self, place: int) -> bool:
        first, *rest = self.cells(place)
        return not any(rest) and bool(len(first.split()) > 3 or re.match(r"[#*]|\w+: ", first))


def _is_commented_out(cells: Sequence[str]) -> bool:
    """A patient whose identifier starts with '#' has other cells too."""
    return bool(cells[0]) and (not any(cells[1:]) or cells[0].startswith("# "))


def _may_be_words(cells: Texts) -> Texts:
    """Not numbers, nor codes such as P0012. To rule those out is quicker than to match them."""
    numeric = pc.and_(pc.greater_equal(cells, "0"), pc.less(cells, ":"))
    coded = pc.and_not(pc.ascii_is_alnum(cells), pc.ascii_is_alpha(cells))
    return pc.invert(pc.or_(numeric, pc.and_(coded, pc.greater(pc.binary_length(cells), 2))))


def _places_of(column: Column, text: str) -> list[int]:
    found = pc.equal(column.cells, text).fill_null(pa.scalar(False))
    return np.flatnonzero(found).tolist() if pc.any(found).as_py() else []


def _blank(column: Column, places: Ints | None = None) -> Bools:
    cells = column.cells if places is None else column.cells.take(places)
    if column.stores_numbers:
        return np.isnan(cells)
    blank = pc.or_(pc.equal(cells, ""), pc.utf8_is_space(cells)).fill_null(pa.scalar(True))
    return np.array(blank, np.bool_)


def _has_cells(column: Column, rows: Bools) -> bool:
    return bool((~_blank(column) & rows).any())


def _cell(column: Column, place: int) -> str:
    cell = column.cells[place]
    if column.stores_numbers:
        return "" if np.isnan(cell) else str(cell)
    return tidy(cell.as_py() or "")
