"""SPSS, Stata and SAS files: raw codes, with their labels kept beside them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyreadstat

from nomokit import limits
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

# Only its display format marks a number as a date, and pyreadstat knows just the commonest.
# Each entry has formats, their steps in a day, and the days from their origin to 1970.
_SAS_DATES = (
    (
        r"(WORDDAT[EX]|WEEKDAT[EX]|MONYY|YYMON|(MMYY|YYMM|YYQR?)[CDNPS]?|JULIAN|MINGUO|NENGO"
        r"|NLDATE([LMSW]|YM[LMS]?)?|EURDF(DD|DE|MY|WDX|WKX))[\d.]*",
        1,
        3653,
    ),
    (r"(NLDATM(AP|DT|[LMSW])?|EURDFDT|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX))[\d.]*", 86400, 3653),
)
_SPSS_DATES = ((r"(MOYR|QYR|WKYR)\d*", 86400, 141428),)
_DATES = {
    ".sav": _SPSS_DATES,
    ".zsav": _SPSS_DATES,
    ".dta": ((r"%-?t?d.*", 1, 3653), (r"%-?tc.*", 86400_000, 3653)),
    ".sas7bdat": _SAS_DATES,
    ".xpt": _SAS_DATES,
}


def read_labelled(path: Path, options: ReadOptions, wanted: Sequence[str]) -> Table:
    """Codes that the file declares missing come back as NaN."""
    read, suffix = _READERS[path.suffix.lower()], path.suffix.lower()
    catalogue = path.with_suffix(".sas7bcat")
    try:
        _, about = read(path, metadataonly=True, encoding=options.encoding)
        limits.ROWS.check(about.number_rows or 0, path.name)
        frame, about = read(path, encoding=options.encoding)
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
        return replace(
            _column(frame[name], suffix, about.original_variable_types.get(name) or ""),
            label=tidy(about.column_names_to_labels.get(name) or ""),
            value_labels=_by_key(value_labels.get(name, {})),
        )

    return numbered(path.stem, frame.columns, len(frame), fetch)


def _column(series: Any, suffix: str, display: str) -> Column:
    column = from_series(series)
    if column.stores_numbers and not column.dated:
        for formats, per_day, origin in _DATES[suffix]:
            if re.fullmatch(formats, display, re.IGNORECASE):
                return Column(column.cells / per_day - origin, dated=True)
    return column


def _by_key(labels: Mapping[float | str, str]) -> dict[str, str]:
    """In the order of the codes, which is the order that the file's own program shows."""
    codes = sorted(labels, key=lambda code: (isinstance(code, str), code))
    return {value_key(cell_text(code)): tidy(labels[code]) for code in codes}
