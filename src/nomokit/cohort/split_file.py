"""A split as a table of the columns id and part, which two studies of the same patients share."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from nomokit.arrays import Floats
from nomokit.errors import DataError
from nomokit.spec.reading import ReadOptions
from nomokit.tables.identifiers import refuse_repeated_ids
from nomokit.tables.reading import Source, read_table
from nomokit.tables.spelling import value_key

_PARTS = ("development", "holdout")


def split_table(identifiers: Sequence[str], held: Floats) -> pd.DataFrame:
    known = ~np.isnan(held)
    parts = np.array(_PARTS, object)[held[known].astype(np.int64)]
    return pd.DataFrame({"id": np.array(identifiers, object)[known], "part": parts})


def held_in(source: Source) -> Callable[[Sequence[str]], Floats]:
    """Reads a split, and gives for any identifiers 1 if held out, 0 if not, and NaN if absent."""
    table = read_table(source, ReadOptions(), ("id", "part"))
    table.require(("id", "part"), "Give --split a file from --save-split.")
    refuse_repeated_ids(table.column("id"))
    ids, parts = table.column("id").distinct, table.column("part")
    codes = {name: float(code) for code, name in enumerate(_PARTS)}
    held = np.array([codes.get(value_key(text), np.nan) for text in parts.distinct.texts])
    held = held[parts.distinct.codes]
    if (wrong := np.isnan(held)).any():
        raise DataError(
            f"In the split's column 'part', {parts.cite(wrong)}. Write development or holdout.",
            code="unknown-part",
            column="part",
            option="split",
            rows=parts.rows[wrong],
        )
    found = dict(zip((_key(ids.texts[code]) for code in ids.codes), held, strict=True))
    found.pop("", None)
    return lambda wanted: np.array([found.get(_key(each), np.nan) for each in wanted])


def _key(identifier: str) -> str:
    """Saving puts an apostrophe before a text that a spreadsheet would run."""
    return identifier.strip().removeprefix("'")
