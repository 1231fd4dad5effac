"""How an expression reaches its columns, without knowing what a table is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from nomokit.arrays import Floats, Ints
from nomokit.expressions.tree import Kind


@dataclass(frozen=True, eq=False)
class Texts:
    """A column as its distinct cells. Row i holds `labels[codes[i]]`; the code -1 is missing."""

    labels: Sequence[str]
    codes: Ints


class Source(Protocol):
    """Columns by name. Each method raises the caller's own error for a column that it cannot give.

    Arrays hold NaN where a cell is missing and no infinities, and are never written to.
    """

    def __len__(self) -> int:
        """The number of rows."""

    def kind(self, name: str) -> Kind:
        """NUMBER if every cell is a number or missing; DATE for dates; otherwise TEXT.

        A TEXT column is still asked for as numbers or dates where the expression needs them, so
        TEXT is the right answer for an empty column, or one of yes and no.
        """

    def numbers(self, name: str) -> Floats: ...

    def dates(self, name: str) -> Floats:
        """Days since 1970."""

    def texts(self, name: str) -> Texts:
        """Asked of a NUMBER column too, when it is compared with text."""

    def key(self, text: str) -> str:
        """Equal for the spellings of one value."""

    def numbers_from(self, name: str, pieces: Texts) -> Floats:
        """A value for each row from digits cut out of a column's cells, such as '1,5' or '-12'.

        NaN where a piece is missing or is no number.
        """
