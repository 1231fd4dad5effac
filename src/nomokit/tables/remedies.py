"""The changes to a study that get past common faults in a table."""

from collections.abc import Iterable

import numpy as np

from nomokit.arrays import Bools
from nomokit.problems import Remedy
from nomokit.tables.table import Column
from nomokit.wording import flag_of, quoted

_MOST_CODES = 12


def as_missing(column: Column, chosen: Bools) -> list[Remedy]:
    """Read the chosen cells as missing, if they hold few enough values to name."""
    texts = column.take(np.flatnonzero(chosen)).distinct.texts
    return codes_as_missing(column, (text.strip() for text in texts))


def codes_as_missing(column: Column, codes: Iterable[str]) -> list[Remedy]:
    named = list(dict.fromkeys(codes))
    if len(named) > _MOST_CODES or column.dated:
        return []
    entries = [f"{column.name}:{code}" for code in named]
    return [Remedy(f"Treat {quoted(named, 4)} as missing", adds={"missing_codes": entries})]


def leaving_out(option: str) -> list[Remedy]:
    return [Remedy(f"Leave out {flag_of(option)}", sets={option: None})]
