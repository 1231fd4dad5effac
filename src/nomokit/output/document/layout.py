"""What both renderers share: the numbering of tables and figures, and escaped templates."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from nomokit.output.document.structure import Block, Callout, Image, Picture, Report
from nomokit.output.document.text import printable


@dataclass(frozen=True)
class Placed:
    """A block, and which of its kind it is, counting from 1 through the report."""

    block: Block
    number: int

    @property
    def kind(self) -> str:
        return type(self.block).__name__.lower()


@dataclass(frozen=True)
class PlacedSection:
    title: str
    items: list[Placed]


def placed_sections(report: Report, images: Mapping[str, Image]) -> list[PlacedSection]:
    """The sections that hold anything. A figure that lacked a font is followed by a warning."""
    seen: Counter[type] = Counter()
    sections = []
    for section in report.sections:
        items = []
        for block in section.blocks:
            seen[type(block)] += 1
            items.append(Placed(block, seen[type(block)]))
            if isinstance(block, Picture) and (advice := images[block.name].font_advice):
                items.append(Placed(Callout("A font is missing", [advice], "warning"), 0))
        if items:
            sections.append(PlacedSection(section.title, items))
    return sections


def template(name: str) -> Template:
    return _environment().get_template(name)


@cache
def _environment() -> Environment:
    return Environment(
        loader=PackageLoader("nomokit.output.document"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
    )
