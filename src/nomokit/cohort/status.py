"""Which values of the outcome column mean the event. It is never guessed from their order."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from nomokit.arrays import COMPETING, EVENT, NO_EVENT, Statuses
from nomokit.errors import DataError, OptionError
from nomokit.problems import Remedy
from nomokit.tables.categories import shown_texts
from nomokit.tables.numbers import readings
from nomokit.tables.ordering import natural_order
from nomokit.tables.remedies import codes_as_missing
from nomokit.tables.spelling import TRUTH, UNKNOWN, value_key, words_of
from nomokit.tables.table import Column
from nomokit.wording import count, listing, quoted, suggestion

NO_OUTCOME = -1
_MOST_VALUES = 30
_SOUNDS_EVENT_FREE = re.compile(r"(no|not|non|alive|living|censored|survived|negative)\b|.*free$")
_EVENT_FREE = {"alive", "living", "survived", "survivor", "censored", "censor", "cens", "free"}


@dataclass(frozen=True)
class Coding:
    """The values that mean the event, a competing event, and neither."""

    event: tuple[str, ...] = ()
    competing: tuple[str, ...] = ()
    censored: tuple[str, ...] = ()

    @property
    def values(self) -> tuple[str, ...]:
        return self.event + self.competing + self.censored


@dataclass(frozen=True)
class Tally:
    """Rows with a known outcome."""

    events: int
    others: int

    @classmethod
    def of(cls, status: Statuses) -> "Tally":
        events = int(np.count_nonzero(status == EVENT))
        return cls(events, int(np.count_nonzero(status != NO_OUTCOME)) - events)


@dataclass(frozen=True)
class _Value:
    """One value of the column. In a labelled file it answers to its code and to its label."""

    text: str
    code: str
    size: int

    @property
    def truth(self) -> int | None:
        key = value_key(self.text)
        if key in TRUTH:
            return TRUTH[key]
        contrary = self.code == "1" and _SOUNDS_EVENT_FREE.match(key)
        return None if contrary else TRUTH.get(self.code)

    def is_among(self, named: Sequence[str]) -> bool:
        return any(_key(name) in (_key(self.text), self.code) for name in named)


def _key(text: str) -> str:
    """As `value_key`, but 1,0 is 1 too."""
    whole = readings(text)[1]
    return str(int(whole)) if re.fullmatch(r"\d+,00?", text.strip()) else value_key(text)


class StatusColumn:
    """The values of an outcome column, and their meaning under a coding."""

    def __init__(self, column: Column, named: Coding, event_in_formula: bool = False) -> None:
        self._column, self._name, self._event_in_formula = column, column.name, event_in_formula
        if len(column.distinct.texts) > 10 * _MOST_VALUES:
            raise self._too_many(len(column.distinct.texts))
        unknown = UNKNOWN - {value_key(name) for name in named.values}
        shown = shown_texts(column)
        self._keys = ["" if value_key(text) in unknown else _key(text) for text in shown]
        values: dict[str, _Value] = {}
        cells = zip(shown, self._keys, column.distinct.texts, column.distinct.counts, strict=True)
        for text, key, cell, size in sorted(cells, key=lambda cell: (-cell[3], cell[0])):
            if key:
                first = values.get(key, _Value(key if key.isdigit() else text, _key(cell), 0))
                values[key] = _Value(first.text, first.code, first.size + int(size))
        if len(values) > _MOST_VALUES:
            raise self._too_many(len(values))
        if not values:
            raise DataError(
                f"Column {self._name!r} is empty, so no patient has an outcome.",
                code="outcome-empty",
                column=self._name,
            )
        by_text = {value.text: value for value in values.values()}
        self._values = [by_text[text] for text in natural_order(list(by_text))]

    def _too_many(self, size: int) -> DataError:
        return DataError(
            f"Column {self._name!r} has {size:,} different values, so it is not an outcome. Name "
            "the column that says who had the event; for follow-up, write Surv(time, status).",
            code="not-an-outcome",
            column=self._name,
        )

    @property
    def _listed(self) -> str:
        labelled = self._column.value_labels
        return listing(
            (
                f"{v.code + ' = ' if v.code in labelled else ''}{v.text!r} ({count(v.size, 'row')})"
                for v in self._values
            ),
            12,
        )

    def coding(
        self,
        named: Coding,
        timed: bool,
        recorded: Coding,
        elsewhere: Sequence["StatusColumn"] = (),
    ) -> Coding:
        """Every value's meaning.

        A named value stops if nobody has it, here or in the rows left out `elsewhere`, unless a
        model `recorded` it: another cohort need not have every value.
        """
        if not named.event:
            return self._evident(named, timed)
        groups = tuple(map(self._as_spelt, (named.event, named.competing, named.censored)))
        event, competing, censored = ([v for v in self._values if v.is_among(g)] for g in groups)
        given = event + competing + censored
        if twice := [value.text for value in given if given.count(value) > 1]:
            raise OptionError(
                f"The value {twice[0]!r} is named in two of --event, --competing and --censored. "
                "Give it one meaning.",
                code="status-named-twice",
                column=self._name,
            )
        rest = [value for value in self._values if value not in given]
        excused = {_key(name) for name in named.values if any(c.has(name) for c in elsewhere)}
        excused |= set(map(_key, recorded.values if event and len(rest) <= 1 else ()))
        for option, group in zip(("event", "competing", "censored"), groups, strict=True):
            self._require([name for name in group if _key(name) not in excused], option, named)
        unclear = [v for v in rest if v.truth != 0] if censored else rest[1:] and rest
        if unclear:
            raise self._unexplained(unclear, timed)
        return Coding(_texts(event), _texts(competing), _texts(censored + rest))

    def _unexplained(self, unclear: Sequence[_Value], timed: bool) -> DataError:
        competing = "Name any competing event in --competing. " * timed
        unknown = (codes_as_missing(self._column, [v.text]) for v in unclear if v.truth != 0)
        return DataError(
            f"Besides the event, column {self._name!r} holds {quoted(_texts(unclear))}. {competing}"
            "Name those that mean no event in --censored, and any for unknown in --missing-codes.",
            code="status-unexplained",
            column=self._name,
            option="censored",
            remedies=[*_meanings(unclear, timed), *chain.from_iterable(unknown)],
        )

    def _as_spelt(self, names: Sequence[str]) -> list[str]:
        """Among yes and no alone, --event yes means Y, true and 1 as well."""
        if self._column.value_labels or any(value.truth is None for value in self._values):
            return list(names)
        alike = (
            [v.text for v in self._values if v.truth == TRUTH.get(value_key(name))] or [name]
            for name in names
        )
        return [text for texts in alike for text in texts]

    def has(self, name: str) -> bool:
        return any(value.is_among([name]) for value in self._values)

    def _require(self, names: list[str], option: str, named: Coding) -> None:
        for name in names:
            if not self.has(name):
                raise DataError(
                    f"No patient has {name!r} in column {self._name!r}."
                    f"{suggestion(name, _texts(self._values))} It holds {self._listed}.",
                    code="status-not-found",
                    column=self._name,
                    option=option,
                    remedies=self._instead(name, option, named),
                )

    def _unnamed(self, named: Coding) -> list[str]:
        return [value.text for value in self._values if not value.is_among(named.values)]

    def _instead(self, absent: str, option: str, named: Coding) -> list[Remedy]:
        """Each value that the user may have meant by one that nobody has."""
        if option == "event" and self._event_in_formula:
            return []
        others = [name for name in getattr(named, option) if name != absent]
        meant = [
            Remedy(f"Use {v.text!r} for {absent!r}", sets={option: [*others, v.text]})
            for v in self._values
            if not v.is_among(named.values) and (v.truth != 0 or option != "competing")
        ]
        without = Remedy(f"Leave out {absent!r}", sets={option: others or None})
        return meant + [without] * bool(others or option != "event")

    def _evident(self, named: Coding, timed: bool) -> Coding:
        words = {*words_of(self._name), *words_of(self._column.label)[:2]}
        backwards = timed and not words.isdisjoint(_EVENT_FREE)
        if backwards or named != Coding() or any(value.truth is None for value in self._values):
            why = ", and its name suggests that 1 or yes means no event" * backwards
            raise DataError(
                f"Column {self._name!r} holds {self._listed}{why}. "
                "Say which value means the event with --event.",
                code="event-in-doubt",
                column=self._name,
                option="event",
                remedies=[
                    Remedy(f"{text!r} is the event", sets={"event": [text]})
                    for text in self._unnamed(named)
                ],
            )
        event = [value for value in self._values if value.truth]
        return Coding(_texts(event), (), _texts([v for v in self._values if not v.truth]))

    def recorded(self, model: Coding) -> Coding | None:
        """A model's own coding in this column's spelling, if it accounts for the values."""
        groups = (model.event, model.competing, model.censored)
        if all(value_key(name) in TRUTH for group in groups for name in group):
            truths = [{TRUTH[value_key(name)] for name in group} for group in groups]
            found = [[v for v in self._values if v.truth in group] for group in truths]
        else:
            found = [[v for v in self._values if v.is_among(group)] for group in groups]
        rest = [value for value in self._values if not any(value in group for group in found)]
        if len(rest) > (1 if found[0] and not model.censored else 0):
            return None
        # A cohort with no competing event is still judged as the model's kind.
        return Coding(
            _texts(found[0]), _texts(found[1]) or model.competing, _texts(found[2] + rest)
        )

    def tally(self, coding: Coding, named: Coding) -> Tally | None:
        """The outcomes of rows that had no part in the coding; None if it explains none."""
        if not any(map(self.has, self._as_spelt((*coding.values, *named.values)))):
            return None
        event = self._as_spelt((*coding.event, *named.event))
        events = sum(value.size for value in self._values if value.is_among(event))
        return Tally(events, sum(value.size for value in self._values) - events)

    def statuses(self, coding: Coding) -> Statuses:
        """One code a row, NO_OUTCOME where it is missing."""
        meaning = {"": NO_OUTCOME}
        meaning |= {_key(text): COMPETING for text in coding.competing}
        meaning |= {_key(text): EVENT for text in coding.event}
        codes = np.array([meaning.get(key, NO_EVENT) for key in self._keys], np.int8)
        return codes.take(self._column.distinct.codes)


def _meanings(unclear: Sequence[_Value], timed: bool) -> list[Remedy]:
    """All of these values censored, or any one of them competing."""
    texts = _texts(unclear)
    meaning = "censored" if timed else "no event"
    remedies = [Remedy(f"Count {quoted(texts)} as {meaning}", adds={"censored": texts})]
    for text in (value.text for value in unclear if timed and value.truth != 0):
        others = [each for each in texts if each != text]
        adds = {"competing": [text]} | ({"censored": others} if others else {})
        remedies.append(Remedy(f"{text!r} is a competing event", adds=adds))
    return remedies


def _texts(values: Sequence[_Value]) -> tuple[str, ...]:
    return tuple(value.text for value in values)
