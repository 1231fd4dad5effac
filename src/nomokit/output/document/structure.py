"""The structure of a report. All text is plain: the renderers escape it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

from nomokit.model.model import Model
from nomokit.problems import Problem

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Callout:
    """A box that a reader should not miss."""

    title: str
    items: Sequence[str]
    tone: Literal["plain", "warning"] = "plain"


@dataclass(frozen=True)
class Code:
    """A command or an equation, in a fixed-width face."""

    text: str


@dataclass(frozen=True)
class Table:
    """Cells are formatted text. A row of one cell is a heading for the rows below it.

    The first `text_columns` columns align left and the rest right. Renderers number the caption.
    """

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    text_columns: int = 1


@dataclass(frozen=True)
class Picture:
    """A figure, drawn only when needed, and saved as figures/<name>.svg."""

    name: str
    caption: str
    draw: Callable[[], "Figure"]


Block: TypeAlias = Paragraph | Bullets | Callout | Code | Table | Picture


@dataclass(frozen=True)
class Image:
    """A picture once drawn. `font_advice` names the font that its labels lacked, if any."""

    svg: bytes
    png: bytes
    inches: tuple[float, float]
    font_advice: str = ""


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Report:
    title: str
    subtitle: str
    sections: Sequence[Section]

    @property
    def pictures(self) -> list[Picture]:
        blocks = (block for section in self.sections for block in section.blocks)
        return [block for block in blocks if isinstance(block, Picture)]


def verdict_blocks(verdict: Sequence[Block], findings: Sequence[Problem]) -> list[Block]:
    """A warning box for the serious findings leads; then the verdict, and the other findings."""
    serious = list(dict.fromkeys(each.message for each in findings if each.serious))
    others = list(dict.fromkeys(each.message for each in findings if not each.serious))
    warnings = [Callout("What to worry about", serious, "warning")] if serious else []
    return [*warnings, *verdict, *([Callout("Notes", others)] if others else [])]


@dataclass(frozen=True)
class Bundle:
    """All that goes into a results folder. A model brings model.json and calculator.html.

    `inputs` are the files that were read, which must never be overwritten. `replay` gives the
    study file for a folder, with any models that it needs beside it.
    """

    report: Report
    tables: Mapping[str, "DataFrame"] = field(default_factory=dict)
    model: Model | None = None
    inputs: Sequence[str] = ()
    replay: Callable[[Path], Mapping[str, str | Model]] | None = None
