"""The parts of a report, and how they are put together."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from pandas import DataFrame

from nomokit.model.model import Model
from nomokit.output.document.structure import Block, Bundle, Report, Section
from nomokit.output.sections.provenance import provenance
from nomokit.output.sections.references import Methods


@dataclass(frozen=True)
class Part:
    """A section of the report, and the tables behind it. One with no blocks is left out.

    `exhibits` names those of its tables and figures that a manuscript may take.
    """

    title: str
    blocks: Sequence[Block]
    tables: Mapping[str, DataFrame] = field(default_factory=dict)
    exhibits: Mapping[str, Sequence[Block]] = field(default_factory=dict)


def bundle(title: str, subtitle: str, parts: Iterable[Part], model: Model | None) -> Bundle:
    parts = list(parts)
    sections = [Section(part.title, part.blocks) for part in parts if part.blocks]
    tables = {
        name: table for part in parts for name, table in part.tables.items() if len(table.columns)
    }
    return Bundle(Report(title, subtitle, sections), tables, model)


def methods_part(methods: Methods, command: str, seed: int | None) -> Part:
    said, sources = list(methods.paragraphs.values()), methods.references.listed
    blocks = [*said, *provenance(command, seed), *sources]
    return Part("Methods", blocks, exhibits={"methods": [*said, *sources]})
