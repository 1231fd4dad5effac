"""SPSS, Stata and SAS files: raw codes, with their labels kept beside them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pyreadstat

from nomokit import limits
from nomokit.cohort.formats.cells import cell_text
from nomokit.cohort.formats.frames import from_series, numbered
from nomokit.cohort.options import ReadOptions
from nomokit.cohort.spelling import tidy, value_key
from nomokit.cohort.table import Column, Table
from nomokit.errors import DataError

_READERS = {
    ".sav": pyreadstat.read_sav,
    ".zsav": pyreadstat.read_sav,
    ".dta": pyreadstat.read_dta,
    ".sas7bdat": pyreadstat.read_sas7bdat,
    ".xpt": pyreadstat.read_xport,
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
            f"Cannot read {path.name} ({error}). Save it again, or give --encoding."
        ) from None

    def fetch(place: int) -> Column:
        name = frame.columns[place]
        return replace(
            from_series(frame[name]),
            label=tidy(about.column_names_to_labels.get(name) or ""),
            value_labels=_by_key(value_labels.get(name, {})),
        )

    return numbered(path.stem, frame.columns, len(frame), fetch)


def _by_key(labels: Mapping[float | str, str]) -> dict[str, str]:
    """In the order of the codes, which is the order that the file's own program shows."""
    codes = sorted(labels, key=lambda code: (isinstance(code, str), code))
    return {value_key(cell_text(code)): tidy(labels[code]) for code in codes}
