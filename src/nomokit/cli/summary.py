"""The few lines that a command prints when it is done."""

import codecs
from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from nomokit.cli.streams import PLAIN_SPELLINGS
from nomokit.output.document.text import printable
from nomokit.problems import Problem

if TYPE_CHECKING:
    from nomokit.output.document.structure import Table

MOST_NOTES = 6


def print_summary(
    title: str,
    findings: Sequence[Problem],
    lines: Sequence[str] = (),
    table: "Table | None" = None,
    report_path: str | PathLike[str] | None = None,
    lead: str = "",
) -> None:
    """Print the title, any lead, serious findings, lines, table, notes and the report's place."""
    screen = _Screen()
    serious = list(dict.fromkeys(each.message for each in findings if each.serious))
    notes = list(dict.fromkeys(each.message for each in findings if not each.serious))
    if report_path is not None and len(notes) > MOST_NOTES + 1:
        notes[MOST_NOTES:] = [f"The report has {len(notes) - MOST_NOTES} more notes."]
    screen.line(title, "bold")
    if lead:
        screen.line(lead)
    screen.labelled("Warning:", "bold yellow", serious)
    for line in lines:
        screen.line(line)
    if table is not None:
        screen.table(table)
    screen.labelled("Note:", "dim", notes)
    if report_path is not None:
        screen.console.print(screen.text("Report:", "bold"), screen.text(str(report_path)))


class _Screen:
    """Everything passes through `text`, so nothing is read as markup or fails to encode."""

    def __init__(self) -> None:
        self.console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
        if not self.console.is_terminal:
            self.console.width = 200

    def text(self, words: str, style: str = "") -> Text:
        encoding = self.console.encoding
        if not codecs.lookup(encoding).name.startswith("utf"):
            words = words.translate(PLAIN_SPELLINGS)
        return Text(printable(words).encode(encoding, "replace").decode(encoding), style)

    def line(self, words: str, style: str = "") -> None:
        self.wrapped(self.text(words, style))

    def labelled(self, label: str, style: str, messages: Sequence[str]) -> None:
        for message in messages:
            self.wrapped(Text.assemble((label, style), " ", self.text(message)))
        if messages:
            self.console.print()

    def wrapped(self, text: Text) -> None:
        """Wrap at words on a terminal. In a log, a message stays on one line to be searched."""
        self.console.print(text, soft_wrap=not self.console.is_terminal)

    def table(self, table: "Table") -> None:
        grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
        for index, heading in enumerate(table.header):
            is_text = index < table.text_columns
            grid.add_column(
                self.text(heading), justify="left" if is_text else "right", overflow="fold"
            )
        for row in table.rows:
            is_heading = len(row) == 1 < len(table.header)
            grid.add_row(*(self.text(cell, "bold" if is_heading else "") for cell in row))
        self.console.print()
        self.console.print(grid, soft_wrap=False)
        self.console.print()
