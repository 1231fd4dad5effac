"""The numbers written within a cell of text, such as '12 mm', '<0.1' and '180/90'."""

import re

import numpy as np

from nomokit.expressions.source import Texts

_KEYBOARD = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x2212: "-", 0x2013: "-"}
_DIGITS = re.compile(
    r"(?:[1-9][0-9]{0,2}(?:[ '][0-9]{3}(?![0-9]))+|[0-9]+|(?<![\w.,])[.,][0-9]+)"
    r"(?:[.,][0-9]+)*(?:[eE][-+]?[0-9]+)?"
)
_MINUS = re.compile(r"(?:^|[<>=≤≥~(\[/:;,]|[^\d\s%]\s)\s*-$")
"""What precedes a negative number. The dashes of '10-20' and 'T-2' are not signs."""


def nth_numbers(cells: Texts, nth: int) -> Texts:
    """The digits of each cell's nth number, counting from 1; missing where it has fewer."""
    places: dict[str, int] = {}
    pieces = (_piece(cell, nth) for cell in cells.labels)
    codes = [places.setdefault(piece, len(places)) if piece else -1 for piece in pieces]
    return Texts(list(places), np.array([*codes, -1], np.int64)[cells.codes])


def _piece(cell: str, nth: int) -> str:
    cell = " ".join(cell.translate(_KEYBOARD).split())
    for place, match in enumerate(_DIGITS.finditer(cell), 1):
        if place == nth:
            return "-" * bool(_MINUS.search(cell[: match.start()])) + match.group()
    return ""
