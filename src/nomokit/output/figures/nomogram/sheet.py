"""Marks on a page, in printer's points from the top left. A role says how a mark looks."""

from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

import numpy as np

from nomokit.arrays import Floats
from nomokit.output.figures.nomogram.lettering import Face

Role: TypeAlias = Literal[
    "ink", "muted", "grid", "axis", "tick", "leader", "patient", "guide", "spread", "group", "turn"
]


@dataclass(frozen=True)
class Text:
    """One line of text; `y` is its middle."""

    x: float
    y: float
    text: str
    face: Face
    align: Literal["left", "center", "right"] = "left"
    role: Role = "ink"

    @property
    def ends(self) -> tuple[float, float]:
        width = self.face.width(self.text)
        left = self.x - width * {"left": 0.0, "center": 0.5, "right": 1.0}[self.align]
        return left, left + width


@dataclass(frozen=True)
class Stroke:
    x: float
    y: float
    dx: float
    dy: float
    role: Role


@dataclass(frozen=True)
class Bar:
    """A shaded rectangle whose left edge has its middle at x, y."""

    x: float
    y: float
    width: float
    height: float
    role: Role
    strength: float


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    diameter: float
    role: Role


Mark: TypeAlias = Text | Stroke | Bar | Dot


@dataclass
class Sheet:
    """A page that grows downward as rows are added."""

    width: float
    height: float = 0.0
    marks: list[Mark] = field(default_factory=list)

    def add_row(self, marks: list[Mark], space: float) -> float:
        """Put marks below what is there, `space` clear of it, and return where their y = 0 lies."""
        reaches = [_reach(mark) for mark in marks]
        level = self.height + space - min(top for top, _ in reaches)
        self.marks += [replace(mark, y=mark.y + level) for mark in marks]
        self.height = level + max(bottom for _, bottom in reaches)
        return level

    def part_lines(self, roles: tuple[Role, ...]) -> None:
        """Break upright lines of these roles wherever they would strike through text."""
        texts = sorted((m for m in self.marks if isinstance(m, Text)), key=lambda text: text.y)
        boxes = np.array([(*text.ends, *_reach(text)) for text in texts])
        parted: list[Mark] = []
        for mark in self.marks:
            upright = isinstance(mark, Stroke) and mark.role in roles
            parted += _between(mark, boxes) if upright else [mark]
        self.marks = parted


def _between(line: Mark, boxes: Floats) -> list[Mark]:
    top, bottom = _reach(line)
    struck = boxes[(boxes[:, 0] - 2 < line.x) & (line.x < boxes[:, 1] + 2)]
    starts = np.clip([top, *np.maximum.accumulate(struck[:, 3])], top, bottom).tolist()
    stops = np.clip([*struck[:, 2], bottom], top, bottom).tolist()
    pieces = zip(starts, stops, strict=True)
    return [
        Stroke(line.x, start, 0, stop - start, line.role) for start, stop in pieces if stop > start
    ]


def _reach(mark: Mark) -> tuple[float, float]:
    match mark:
        case Stroke():
            return mark.y + min(mark.dy, 0), mark.y + max(mark.dy, 0)
        case Text():
            height = mark.face.leading
        case Bar():
            height = mark.height
        case Dot():
            height = mark.diameter
    return mark.y - height / 2, mark.y + height / 2
