"""A column with labels in place of its codes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from nomokit.arrays import Bools
from nomokit.errors import OptionError
from nomokit.problems import Problem, flag
from nomokit.tables.categories import shown_texts
from nomokit.tables.formats.cells import from_codes
from nomokit.tables.numbers import is_number
from nomokit.tables.remedies import as_missing
from nomokit.tables.spelling import tidy, value_key
from nomokit.tables.table import Column, rows_named


@dataclass(frozen=True, eq=False)
class Recoded:
    """`unnamed` marks the rows whose value the recode does not name, and which keep it."""

    before: Column
    column: Column
    unnamed: Bools

    def findings(self, used: Bools) -> Iterator[Problem]:
        before, chosen = self.before, self.unnamed & used
        if chosen.any():
            yield flag(
                f"In column {before.name!r}, {before.cite(chosen)}, which its recode does not "
                'name. Each stays a level of its own; give it a label, or "" if it means missing.',
                published=f"The recode of column {before.name!r} does not name the value in "
                f"{rows_named(before.rows[chosen])}, which stays as it is.",
                code="value-not-recoded",
                column=before.name,
                rows=before.rows[chosen],
                option="prepare",
                remedies=as_missing(before, chosen),
            )


def recode(column: Column, labels: Mapping[str, str]) -> Recoded:
    """A category in the order of the labels; or, if none is given, the column less some values."""
    label_of, distinct, shown = _by_key(column, labels), column.distinct, shown_texts(column)
    # In a labelled file, a value answers to its code and to its label.
    found = [
        label_of.get(key, label_of.get(value_key(text)))
        for key, text in zip(distinct.keys, shown, strict=True)
    ]
    order = tuple(dict.fromkeys(filter(None, label_of.values())))
    if not order:
        blanked = _blanked(column, distinct.where(label == "" for label in found))
        return Recoded(column, blanked, np.zeros(len(column), np.bool_))
    # A cell may have its label already; but a number that is also a label may be another code.
    worded = {value_key(label): label for label in order if not is_number(label)} | {"": ""}
    found = [
        worded.get(value_key(t)) if f is None else f for f, t in zip(found, shown, strict=True)
    ]
    texts = [text if label is None else label for label, text in zip(found, shown, strict=True)]
    place = {text: at for at, text in enumerate(dict.fromkeys(texts))}
    codes = np.array([place[text] for text in texts], np.int32).take(distinct.codes)
    made = replace(from_codes(pa.array(codes), list(place), False), order=order, label=column.label)
    return Recoded(column, made, distinct.where(label is None for label in found))


def _by_key(column: Column, labels: Mapping[str, str]) -> dict[str, str]:
    label_of: dict[str, str] = {}
    for value, label in labels.items():
        if label_of.setdefault(value_key(value), tidy(label)) != tidy(label):
            raise OptionError(
                f"The recode of {column.name!r} gives {value!r} two labels, in two spellings. "
                "Keep one.",
                code="recode-conflict",
                column=column.name,
                option="prepare",
            )
    return label_of


def _blanked(column: Column, chosen: Bools) -> Column:
    if column.stores_numbers:
        return replace(column, cells=np.where(chosen, np.nan, column.cells))
    codes, texts = pa.array(column.distinct.codes, mask=chosen), column.distinct.texts
    return replace(column, cells=from_codes(codes, texts, False).cells)
