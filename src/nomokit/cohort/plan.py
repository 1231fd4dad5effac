"""The steps of preparation, parsed: which columns each reads and makes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from nomokit.errors import OptionError
from nomokit.expressions import Expression, parse
from nomokit.spec.steps import Derive, Keep, Recode, Step
from nomokit.tables.spelling import name_key


@dataclass(frozen=True)
class Planned:
    """A step, and its expression. That of a recode is None."""

    step: Step
    expression: Expression | None

    @property
    def makes(self) -> str | None:
        return None if isinstance(self.step, Keep) else self.step.column

    @property
    def reads(self) -> tuple[str, ...]:
        return self.expression.columns if self.expression else (str(self.makes),)


def planned(step: Step) -> Planned:
    if not isinstance(step, Keep) and not name_key(step.column):
        raise OptionError(
            f"A step's column is {step.column!r}. Give it a name.",
            code="bad-step",
            option="prepare",
        )
    if isinstance(step, Recode):
        return Planned(step, None)
    return Planned(step, parse(step.value if isinstance(step, Derive) else step.keep))


def needed_for(steps: Sequence[Planned], wanted: Iterable[str]) -> list[Planned]:
    """The filters, and the steps on which they or the wanted columns depend."""
    keys, needed = set(map(name_key, wanted)), []
    for each in reversed(steps):
        if each.makes is None or name_key(each.makes) in keys:
            keys.discard(name_key(each.makes or ""))
            keys.update(map(name_key, each.reads))
            needed.append(each)
    return needed[::-1]


def raw_columns(steps: Sequence[Planned], wanted: Iterable[str]) -> list[str]:
    """The columns that the file itself must have."""
    names = list(wanted)
    for each in reversed(steps):
        made = name_key(each.makes or "")
        names = [*each.reads, *(name for name in names if name_key(name) != made)]
    return list({name_key(name): name for name in names}.values())


def ancestors(steps: Sequence[Planned]) -> dict[str, frozenset[str]]:
    """For each derived column, all those that went into it. Names are given by their keys."""
    found: dict[str, frozenset[str]] = {}
    for each in steps:
        if isinstance(each.step, Derive):
            keys = frozenset(map(name_key, each.reads))
            found[name_key(each.step.column)] = keys.union(*(found.get(key, ()) for key in keys))
    return found
