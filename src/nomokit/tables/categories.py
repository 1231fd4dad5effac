"""Cells to levels: one level for each value, however it was typed."""

from collections import Counter
from dataclasses import dataclass
from math import nan

from nomokit import limits
from nomokit.arrays import Floats
from nomokit.problems import Problem, note
from nomokit.tables.numbers import is_number, missing_note
from nomokit.tables.ordering import natural_order
from nomokit.tables.spelling import synonyms_for, tidy, value_key
from nomokit.tables.table import Column
from nomokit.wording import listing, quoted


@dataclass(frozen=True, eq=False)
class Categories:
    """The levels in order, and each row's position among them; NaN where it is missing."""

    levels: tuple[str, ...]
    codes: Floats
    findings: tuple[Problem, ...]


def shown_texts(column: Column) -> list[str]:
    """What each distinct cell says: its value label if it has one, and '' if it is missing."""
    distinct, labels, missing = column.distinct, column.value_labels, column.missing_keys
    texts, keys = distinct.texts, distinct.keys
    if column.notation.decimal == "comma" and all(k in missing or is_number(k) for k in keys):
        texts = [text.replace(",", ".") for text in texts]
        keys = [value_key(text) for text in texts]
    shown = [
        "" if key in missing else labels.get(key) or (key if _is_decimal(text) else tidy(text))
        for text, key in zip(texts, keys, strict=True)
    ]
    return [text if value_key(text) not in missing else "" for text in shown] if labels else shown


def _is_decimal(text: str) -> bool:
    return "." in text and text.strip().replace(".", "", 1).isdigit()


def read_categories(column: Column) -> Categories:
    shown = shown_texts(column)
    keys = _level_keys(shown)
    spellings: dict[str, Counter[str]] = {}
    for text, key, size in zip(shown, keys, column.distinct.counts.tolist(), strict=True):
        if text:
            spellings.setdefault(key, Counter())[text] += size
    limits.LEVELS.check(len(spellings), f"Column {column.name!r}")
    level_of = {key: _commonest(counts) for key, counts in spellings.items()}
    levels = _ordered(list(level_of.values()), column)
    place = {key: levels.index(level) for key, level in level_of.items()}
    codes = column.distinct.spread(place.get(key, nan) for key in keys)
    findings = missing_note(column, column.missing_keys) + _merge_note(column, keys, level_of)
    return Categories(tuple(levels), codes, findings)


def _level_keys(shown: list[str]) -> list[str]:
    keys = [value_key(text) for text in shown]
    synonyms = synonyms_for(keys)
    return [synonyms.get(key, key) for key in keys]


def _commonest(counts: Counter[str]) -> str:
    return min(counts, key=lambda text: (-counts[text], text))


def _ordered(levels: list[str], column: Column) -> list[str]:
    declared = [value_key(text) for text in column.order or column.value_labels.values()]
    place = {key: at for at, key in reversed(list(enumerate(declared)))}
    return sorted(natural_order(levels), key=lambda x: place.get(value_key(x), len(declared)))


def _merge_note(column: Column, keys: list[str], level_of: dict[str, str]) -> tuple[Problem, ...]:
    typed: dict[str, set[str]] = {key: set() for key in level_of}
    for text, key in zip(column.distinct.texts, keys, strict=True):
        typed.get(key, set()).add(text)
    merged = sorted(
        f"{quoted(sorted(texts), 4)} as {level_of[key]!r}"
        for key, texts in typed.items()
        if len(texts) > 1
    )
    if not merged:
        return ()
    return (
        note(
            f"In column {column.name!r}, one level has several spellings: read "
            f"{listing(merged, 4)}.",
            code="level-spellings-merged",
            column=column.name,
        ),
    )
