"""Titled panels in a grid, such as a row for each cohort and a column for each horizon."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nomokit.output.figures.labels import folded, most_lines
from nomokit.output.figures.style import COLUMN_INCHES, PAGE_INCHES, Margins, panels

Curve = TypeVar("Curve")
_TITLE_POINTS, _TITLE_LINE = 8.5, 0.14


@dataclass(frozen=True, eq=False)
class Grid(Generic[Curve]):
    """Each panel's title, and its curves by their labels, in reading order."""

    cells: Sequence[tuple[str, Mapping[str, Curve]]]
    columns: int

    @property
    def places(self) -> dict[str, int]:
        """A label keeps its place, and so its colour, in every panel."""
        labels = dict.fromkeys(label for _, curves in self.cells for label in curves)
        return {label: place for place, label in enumerate(labels)}

    @property
    def cell_inches(self) -> float:
        columns = min(self.columns, len(self.cells))
        return COLUMN_INCHES if columns == 1 else PAGE_INCHES / columns

    def panels(self, margins: Margins, shape: float) -> tuple[Figure, list[Axes]]:
        """`shape` is a plot's height over its width. A long grid is squeezed onto the page."""
        room = self.cell_inches - margins.left - margins.right
        titles = [folded(title, room, _TITLE_POINTS) for title, _ in self.cells]
        margins = replace(margins, top=0.14 + _TITLE_LINE * most_lines(titles))
        around, rows = margins.top + margins.bottom, -(-len(titles) // self.columns)
        height = around + max(min(shape * room, 8.6 / rows - around), 1.3)
        figure, grid = panels(len(titles), columns=self.columns, height=height, margins=margins)
        for axes, title in zip(grid, titles, strict=True):
            axes.set_title(title)
        return figure, grid
