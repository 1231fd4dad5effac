"""Tables that do not hold patients, such as studies and labels, through the same reader."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nomokit.arrays import Floats, Ints
from nomokit.problems import Problem
from nomokit.spec.reading import ReadOptions
from nomokit.tables.categories import shown_texts
from nomokit.tables.numbers import read_numbers
from nomokit.tables.reading import Source, read_table
from nomokit.tables.table import Column


@dataclass(frozen=True, eq=False)
class PlainTable:
    """Every column asked for, under the name asked for. `rows` are the user's row numbers.

    A missing value is NaN or None, and so is all of an optional column that the table lacks.
    """

    name: str
    rows: Ints
    numbers: dict[str, Floats]
    texts: dict[str, list[str | None]]
    findings: tuple[Problem, ...] = ()


def read_plain(
    source: Source,
    options: ReadOptions,
    *,
    numbers: Sequence[str],
    texts: Sequence[str],
    required: Sequence[str],
) -> PlainTable:
    """Read the named columns, and stop if one of `required` is absent."""
    table = read_table(source, options, [*numbers, *texts])
    table.require(required)
    read = {name: read_numbers(table.column(name)) for name in numbers if table.has(name)}
    return PlainTable(
        table.name,
        table.rows,
        {
            n: read[n].checked(preparable=False) if n in read else np.full(len(table), np.nan)
            for n in numbers
        },
        {n: _texts(table.column(n)) if table.has(n) else [None] * len(table) for n in texts},
        table.findings + tuple(finding for each in read.values() for finding in each.findings),
    )


def _texts(column: Column) -> list[str | None]:
    shown = shown_texts(column)
    return [shown[code] or None for code in column.distinct.codes.tolist()]
