"""What a run noticed or stopped at, as a value that a program or a screen can act on."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NotRequired, SupportsInt, TypedDict, Unpack

MOST_ROWS = 1000


class Severity(StrEnum):
    NOTE = "note"
    WARNING = "warning"
    ERROR = "error"


@dataclass(frozen=True)
class Remedy:
    """A change to the study that deals with a problem, in the keys of the study file.

    `sets` gives keys new values, where None restores the default. `adds` appends to lists.
    """

    label: str
    sets: Mapping[str, object] = field(default_factory=dict, hash=False)
    adds: Mapping[str, Sequence[object]] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Problem:
    """A finding or an error. Programs go by its `code`, since a `message` may be reworded.

    `option` is the key concerned. `rows` are the first concerned, as the file numbers them.
    `caveat` is what those who use the model must be told of it, with no advice to its author.
    `published` stands in reports for a message that quotes a patient's cell. `whose` names the
    cohort or comparator concerned, where a study has several.
    """

    code: str
    severity: Severity
    message: str
    remedies: tuple[Remedy, ...] = ()
    option: str | None = None
    column: str | None = None
    rows: tuple[int, ...] = ()
    caveat: str = ""
    published: str = ""
    whose: str = ""

    @property
    def serious(self) -> bool:
        """Whether it leads the summary and the report."""
        return self.severity is not Severity.NOTE

    def of(self, whose: str) -> "Problem":
        """The problem, led by the name of its cohort or comparator."""
        return replace(self, message=f"{whose}: {self.message}", whose=whose)


class Details(TypedDict):
    """What a problem is about, beside its message."""

    code: str
    remedies: NotRequired[Iterable[Remedy]]
    option: NotRequired[str | None]
    column: NotRequired[str | None]
    rows: NotRequired[Iterable[SupportsInt]]
    caveat: NotRequired[str]
    published: NotRequired[str]


def problem(severity: Severity, message: str, **details: Unpack[Details]) -> Problem:
    rows = zip(range(MOST_ROWS), details.get("rows", ()), strict=False)
    return Problem(
        details["code"],
        severity,
        message,
        tuple(details.get("remedies", ())),
        details.get("option"),
        details.get("column"),
        tuple(int(row) for _, row in rows),
        details.get("caveat", ""),
        details.get("published", ""),
    )


def flag(message: str, **details: Unpack[Details]) -> Problem:
    """Something that may make the results misleading."""
    return problem(Severity.WARNING, message, **details)


def note(message: str, **details: Unpack[Details]) -> Problem:
    """Something that was done for the user, and that they should know of."""
    return problem(Severity.NOTE, message, **details)
