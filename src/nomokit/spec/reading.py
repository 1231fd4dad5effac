"""Options for reading a table. Each docstring is that option's help on the command line."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Literal

from nomokit.errors import OptionError


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a file."""

    sheet: str | None = None
    """The Excel sheet. By default, the one that has the columns."""
    encoding: str | None = None
    """The text encoding, such as gbk. By default it is detected."""
    missing_codes: Sequence[str] = ()
    """Further values that mean missing, such as 999,-9, or age:999 for one column."""
    decimal: Literal["point", "comma"] | None = None
    """The decimal mark, point or comma, where a file leaves it in doubt."""

    def __post_init__(self) -> None:
        try:
            b"\0\0\0\0".decode(self.encoding or "utf-8", "ignore")
        except (LookupError, ValueError):
            raise OptionError(
                f"--encoding is {self.encoding!r}. Use a name such as utf-8, cp1252 or gbk."
            ) from None
        # A verb's options also inherit from other classes, whose checks must run too.
        getattr(super(), "__post_init__", lambda: None)()


@dataclass(frozen=True, kw_only=True)
class PatientOptions(ReadOptions):
    """How to match a table's columns to a model's."""

    map: Mapping[str, str] | Sequence[str] = ()
    """The model's names and yours, as psa=PSA_ng for a column or dre:abnormal=pos for a level."""
    accept_shift: bool = False
    """Confirm that patients far outside the model's range are in the right units."""


@dataclass(frozen=True, kw_only=True)
class CohortOptions(PatientOptions):
    """How to read patients whose outcome is known."""

    event: Sequence[str] = ()
    """The outcome values that mean the event. Needed unless it is 0/1, yes/no or true/false."""
    competing: Sequence[str] = ()
    """The status values that mean a competing event."""
    censored: Sequence[str] = ()
    """The status values that mean censored."""
    time_unit: Literal["hours", "days", "weeks", "months", "years"] | None = None
    """The unit of the time column: hours, days, weeks, months or years."""
    date_order: Literal["dmy", "mdy"] | None = None
    """dmy or mdy, for dates that leave the order in doubt."""
    id: str | None = None
    """The column that identifies patients. A repeated value stops the run."""
    auxiliary: Sequence[str] = ()
    """Columns that help to impute missing predictors, without entering the model."""
    labels: str | PathLike[str] | Mapping[str, str] | None = None
    """A table with the columns name, label and unit, for figures and reports."""


@dataclass(frozen=True, kw_only=True)
class InspectOptions(ReadOptions):
    """How to read a table that is only to be looked over."""

    date_order: Literal["dmy", "mdy"] | None = None
    """dmy or mdy, for dates that leave the order in doubt."""
