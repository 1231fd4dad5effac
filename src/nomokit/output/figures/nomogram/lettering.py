"""Measuring and wrapping text. Call these inside `house_style`, which chooses the fonts."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import matplotlib as mpl
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from nomokit.output.document.text import printable
from nomokit.wording import NO_BREAK, typeset

_DIGITS_ALIKE = str.maketrans("123456789", "0" * 9)
"""Digits share one width, so thousands of candidate ticks need only a few measurements."""


@dataclass(frozen=True)
class Face:
    size: float
    weight: Literal["normal", "bold"] = "normal"

    @property
    def leading(self) -> float:
        """The height of a line."""
        return 1.3 * self.size

    def width(self, text: str) -> float:
        families = tuple(mpl.rcParams["font.family"])
        return self.size * _width(text.translate(_DIGITS_ALIKE), self.weight, families)

    def wrap(self, text: str, width: float) -> list[str]:
        """Lines that fit. They break at spaces, or within a word that is longer than a line."""
        lines, rest = [], one_line(text)
        while len(rest) > 1 and self.width(rest) > width:
            fitting = bisect_right(range(1, len(rest)), width, key=lambda n: self.width(rest[:n]))
            space = rest.rfind(" ", 0, fitting + 1)
            cut = space if space > 0 and space >= fitting / 3 else max(fitting, 1)
            lines.append(rest[:cut])
            rest = rest[cut:].lstrip()
        return [line.replace(NO_BREAK, " ") for line in (*lines, rest)]


TITLE, HEADING, LABEL, NOTE = Face(8), Face(8, "bold"), Face(7), Face(6.5)
READOUT = Face(7, "bold")


def one_line(text: str) -> str:
    """Line breaks, tabs and other control characters become single spaces."""
    return " ".join(
        filter(None, typeset(printable(text)).replace("\n", " ").replace("\t", " ").split(" "))
    )


@lru_cache(maxsize=8192)
def _width(text: str, weight: str, families: tuple[str, ...]) -> float:
    """The width at size 1."""
    if not text:
        return 0.0
    font = FontProperties(family=list(families), weight=weight, size=1)
    return float(text_to_path.get_text_width_height_descent(text, font, ismath=False)[0])
