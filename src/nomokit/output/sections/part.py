"""What the parts of a study's report are made from, and how they are put together."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from pandas import DataFrame

from nomokit.families.family import family_of
from nomokit.metrics.assessment import Assessment
from nomokit.metrics.estimate import Estimate
from nomokit.metrics.roles import Role
from nomokit.model.design import Design
from nomokit.model.model import Model
from nomokit.model.outcome import Outcome
from nomokit.output.document.structure import Block, Bundle, Report, Section

View = TypeVar("View")
MOST_ROWS = 120
"""A longer table is cut short in the report; its CSV file has every row."""


@dataclass(frozen=True, eq=False)
class Series:
    """An assessment, with its `label` for readers and its names in the CSV files."""

    label: str
    assessment: Assessment
    model: str = ""

    @property
    def key(self) -> dict[str, object]:
        """For tables of curves and counts, where corrected figures have their own column."""
        corrected = self.assessment.role is Role.CORRECTED
        cohort = Role.APPARENT.value if corrected else self.assessment.cohort
        return {"cohort": cohort, "model": self.model}


@dataclass(frozen=True)
class Part:
    """A section of the report, and the tables behind it. One with no blocks is left out."""

    title: str
    blocks: Sequence[Block]
    tables: Mapping[str, DataFrame] = field(default_factory=dict)


def bundle(title: str, subtitle: str, parts: Iterable[Part], model: Model | None) -> Bundle:
    parts = list(parts)
    sections = [Section(part.title, part.blocks) for part in parts if part.blocks]
    tables = {
        name: table for part in parts for name, table in part.tables.items() if len(table.columns)
    }
    return Bundle(Report(title, subtitle, sections), tables, model)


def spread(estimate: Estimate, name: str = "") -> dict[str, float]:
    """An estimate as three columns of a CSV file."""
    prefix = name and f"{name}_"
    return {
        name or "estimate": estimate.value,
        f"{prefix}lower": estimate.lower,
        f"{prefix}upper": estimate.upper,
    }


def cut_short(rows: Sequence[Sequence[str]], file: str) -> Sequence[Sequence[str]]:
    if len(rows) <= MOST_ROWS:
        return rows
    return [*rows[:MOST_ROWS], [f"{len(rows) - MOST_ROWS:,} more rows are in tables/{file}.csv"]]


def observed_risks(outcome: Outcome, drawn: Sequence[Series]) -> str:
    """How the observed risks of these series were estimated."""
    weighted = any(each.assessment.censored_by_risk for each in drawn)
    return family_of(outcome).observed + ", weighted where censoring depends on risk" * weighted


def lower_first(text: str) -> str:
    return text[:1].lower() + text[1:]


def at_horizon(outcome: Outcome, horizon: float | None, before: str = " ") -> str:
    """As in " at 5 years"; empty for a binary outcome."""
    return "" if horizon is None else f"{before}at {outcome.span(horizon)}"


def term_titles(design: Design) -> list[str]:
    """Each term under its predictors' labels, as in "log(PSA)" or "Age × Stage"."""
    labels = {each.name: each.label or each.name for each in design.predictors}
    return [
        " × ".join(b.renamed(labels[b.predictor]).subject for b in term.bases)
        for term in design.terms
    ]


def pages(name: str, views: Sequence[View], most: int = 6) -> list[tuple[str, Sequence[View]]]:
    """Panels in figures that each fit on a page, with the figures' names."""
    return [
        (f"{name}-{page + 1}" if page else name, views[at : at + most])
        for page, at in enumerate(range(0, len(views), most))
    ]
