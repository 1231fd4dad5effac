"""The changes to a study that get past common faults in a table."""

import re
from collections.abc import Iterable

import numpy as np

from nomokit.arrays import Bools
from nomokit.expressions.printing import printed, quoted_name
from nomokit.expressions.tree import Text
from nomokit.problems import Remedy
from nomokit.tables.table import Column
from nomokit.wording import quoted

_MOST_CODES = 12
_ONE_NUMBER = re.compile(r"\D*\d+([.,]\d+)?\D*")


def as_missing(column: Column, chosen: Bools) -> list[Remedy]:
    """Read the chosen cells as missing, if they hold few enough values to name."""
    texts = column.take(np.flatnonzero(chosen)).distinct.texts
    return codes_as_missing(column, (text.strip() for text in texts))


def codes_as_missing(column: Column, codes: Iterable[str]) -> list[Remedy]:
    named = list(dict.fromkeys(codes))
    if len(named) > _MOST_CODES or column.dated:
        return []
    label = f"Treat {quoted(named, 4)} as missing"
    # At the source if it can be, so that coalesce() then passes over these cells.
    if sources := column.chosen_from if column.made else (column.name,):
        entries = [f"{name}:{code}" for name in sources for code in named]
        return [Remedy(label, adds={"missing_codes": entries})]
    # A missing code would apply to the column that this one may have replaced.
    name = quoted_name(column.name)
    listed = ", ".join(code if column.stores_numbers else printed(Text(code)) for code in named)
    return [Remedy(label, adds={"derive": [f"{name} = ifelse({name} in ({listed}), NA, {name})"]})]


def numbers_within(column: Column, chosen: Bools) -> list[Remedy]:
    """Take the number out of cells such as '12 mm' and '<0.1', if each has one and no more."""
    texts = column.take(np.flatnonzero(chosen)).distinct.texts
    if column.dated or not all(map(_ONE_NUMBER.fullmatch, texts)):
        return []
    own = {re.sub(r"[\W\d]", "", column.unit).casefold()} - {""}
    # '12 mm' beside '1.5 cm' would come out on two scales.
    if len({re.sub(r"[\W\d]", "", text).casefold() for text in texts} - {""} | own) > 1:
        return []
    name = quoted_name(column.name)
    return [Remedy("Use the number in each cell", adds={"derive": [f"{name} = number({name})"]})]
