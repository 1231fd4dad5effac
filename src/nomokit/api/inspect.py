"""A look over a table before any model is fitted."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Unpack

from nomokit.api.keywords import InspectKeywords
from nomokit.api.result import Result
from nomokit.api.running import paths_among
from nomokit.output.document.structure import Block, Bundle, Callout, Report, Section, Table
from nomokit.problems import Problem
from nomokit.spec.reading import InspectOptions
from nomokit.wording import count

if TYPE_CHECKING:
    from pandas import DataFrame

    from nomokit.cohort.inspection import Inspected
    from nomokit.tables.reading import Source


class Inspection(Result):
    """How each column was read, what is missing, and what looks wrong. Print it to see all."""

    def __init__(self, value: "Inspected", inputs: tuple[str, ...] = ()) -> None:
        self.value, self._inputs = value, inputs

    @property
    def table(self) -> "DataFrame":
        """One row a column: `column`, `read_as`, `missing`, `values` and `label`."""
        import pandas as pd

        return pd.DataFrame([asdict(column) for column in self.value.columns])

    @property
    def data(self) -> "DataFrame":
        """The prepared patients, indexed by the file's row numbers. `save` never writes them."""
        return self.value.frame()

    @property
    def findings(self) -> tuple[Problem, ...]:
        """What was noticed, the serious first."""
        return tuple(sorted(self.value.findings, key=lambda finding: not finding.serious))

    @property
    def title(self) -> str:
        value = self.value
        return f"{value.name}: {count(value.rows, 'row')}, {count(len(value.columns), 'column')}"

    @property
    def shown_table(self) -> Table:
        """`table` as readers see it."""
        rows = [
            (
                f"{each.column} ({each.label})" if each.label else each.column,
                each.read_as,
                each.values,
                f"{each.missing:,} ({each.missing / self.value.rows:.1%})" if each.missing else "0",
            )
            for each in self.value.columns
        ]
        header = ("Column", "Read as", "Values", "Missing")
        return Table("How each column was read", header, rows, text_columns=3)

    def _bundle(self) -> Bundle:
        serious = [each.message for each in self.findings if each.serious]
        notes = [each.message for each in self.findings if not each.serious]
        blocks: list[Block] = [Callout("What looks wrong", serious, "warning")] if serious else []
        blocks += [self.shown_table, *([Callout("Notes", notes)] if notes else [])]
        report = Report("Data check", self.title, [Section("Columns", blocks)])
        return Bundle(report, {"columns": self.table}, inputs=self._inputs)

    def __repr__(self) -> str:
        said = [f"{'Warning' if f.serious else 'Note'}: {f.message}" for f in self.findings]
        return "\n".join([self.title, self.table.to_string(index=False), *said])


def inspect(data: "Source", **options: Unpack[InspectKeywords]) -> Inspection:
    """Read a table as `develop` would, and say how each column came out. Nothing is written."""
    from nomokit.cohort.inspection import inspect_table

    inspected = inspect_table(data, InspectOptions(**options))
    return Inspection(inspected, tuple(paths_among([data])))
