"""SPSS, Stata and SAS files: raw codes, with their labels kept beside them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyreadstat

from nomokit import limits
from nomokit.arrays import Floats
from nomokit.errors import DataError
from nomokit.spec.reading import ReadOptions
from nomokit.tables.formats.cells import cell_text
from nomokit.tables.formats.frames import from_series, numbered
from nomokit.tables.spelling import tidy, value_key
from nomokit.tables.table import Column, Table

_READERS = {
    ".sav": pyreadstat.read_sav,
    ".zsav": pyreadstat.read_sav,
    ".dta": pyreadstat.read_dta,
    ".sas7bdat": pyreadstat.read_sas7bdat,
    ".xpt": pyreadstat.read_xport,
}


@dataclass(frozen=True)
class _Clock:
    """Display formats, their steps in a day, and the days from their origin to 1970.

    A duration has no origin.
    """

    formats: str
    per_day: int
    origin: int | None = None


# Only its display format marks a number as a date. pyreadstat converts just the commonest, wraps
# durations at 24 hours, and fails on the whole file for one date out of range.
_SAS = (
    _Clock(
        r"(DATE|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|WORDDAT[EX]|WEEKDAT[EX]|MONYY|YYMON"
        r"|JULIAN|MINGUO|NENGO|NLDATE([LMSW]|YM[LMS]?)?|EURDF(DD|DE|MY|WDX|WKX)"
        r"|(B|E|IS)8601DA)[\d.]*",
        1,
        3653,
    ),
    _Clock(
        r"(DATETIME|NLDATM(AP|DT|[LMSW])?|EURDFDT|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX)"
        r"|(B|E|IS)8601(D[NTXZ]|LX))[\d.]*",
        86400,
        3653,
    ),
    _Clock(r"(TIME|TIMEAMPM|TOD|HHMM|HOUR|MMSS|(B|E|IS)8601(T[MXZ]|LZ))[\d.]*", 86400),
)
_SPSS = (
    _Clock(r"([AEJS]?DATE|DATETIME|YMDHMS|MOYR|QYR|WKYR)[\d.]*", 86400, 141428),
    _Clock(r"[DM]?TIME[\d.]*", 86400),
)
_STATA = (_Clock(r"%-?t?d.*", 1, 3653), _Clock(r"%-?tc.*", 86400_000, 3653))
_CLOCKS = {".sav": _SPSS, ".zsav": _SPSS, ".dta": _STATA, ".sas7bdat": _SAS, ".xpt": _SAS}
_STATA_PERIODS = {"w": 52, "m": 12, "q": 4, "h": 2}
"""How many of each there are in a year. Stata counts them from 1960."""


def read_labelled(path: Path, options: ReadOptions, wanted: Sequence[str]) -> Table:
    """Codes that the file declares missing come back as NaN."""
    read, suffix = _READERS[path.suffix.lower()], path.suffix.lower()
    catalogue = path.with_suffix(".sas7bcat")
    try:
        _, about = read(path, metadataonly=True, encoding=options.encoding)
        limits.ROWS.check(about.number_rows or 0, path.name)
        frame, about = read(path, encoding=options.encoding, disable_datetime_conversion=True)
        value_labels = dict(about.variable_value_labels)
        if suffix == ".sas7bdat" and catalogue.exists():
            formats = pyreadstat.read_sas7bcat(catalogue, encoding=options.encoding)[1].value_labels
            value_labels = {n: formats.get(f, {}) for n, f in about.variable_to_label.items()}
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise DataError(
            f"Cannot read {path.name} ({error}). Save it again, or give --encoding.",
            code="file-unreadable",
        ) from None

    def fetch(place: int) -> Column:
        name = frame.columns[place]
        series = frame[name]
        if about.readstat_variable_types.get(name) == "float":
            series = series.astype(np.float32)
        return replace(
            _column(series, suffix, about.original_variable_types.get(name) or ""),
            label=tidy(about.column_names_to_labels.get(name) or ""),
            value_labels=_by_key(value_labels.get(name, {})),
        )

    return numbered(path.stem, frame.columns, len(frame), fetch)


def _column(series: Any, suffix: str, display: str) -> Column:
    column = from_series(series)
    if not column.stores_numbers:
        return column
    for clock in _CLOCKS[suffix]:
        if re.fullmatch(clock.formats, display, re.IGNORECASE):
            days = column.cells / clock.per_day
            if clock.origin is None:
                return Column(days, unit="days")
            return Column(days - clock.origin, dated=True)
    if period := re.match(r"%-?t([wmqh])", display):
        return Column(_first_days(column.cells, _STATA_PERIODS[period[1]]), dated=True)
    return column


def _first_days(periods: Floats, per_year: int) -> Floats:
    years, within = np.divmod(np.nan_to_num(periods).clip(-1e9, 1e9).astype(np.int64), per_year)
    months, days = (0, 7 * within) if per_year == 52 else (within * 12 // per_year, 0)
    starts = (12 * (years - 10) + months).astype("datetime64[M]").astype("datetime64[D]")
    return np.where(np.isnan(periods), np.nan, starts.astype(np.int64) + days)


def _by_key(labels: Mapping[float | str, str]) -> dict[str, str]:
    """In the order of the codes, which is the order that the file's own program shows."""
    codes = sorted(labels, key=lambda code: (isinstance(code, str), code))
    return {value_key(cell_text(code)): tidy(labels[code]) for code in codes}
