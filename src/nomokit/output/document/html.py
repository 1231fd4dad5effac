"""A report as one HTML file that needs nothing else."""

from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256
from importlib.resources import files

from markupsafe import Markup

from nomokit.output.document.fitting import fitted
from nomokit.output.document.layout import placed_sections, template
from nomokit.output.document.structure import Image, Report, Table

PIXELS_PER_INCH, LEAST_PIXELS_PER_INCH = 120, 95
"""Figures are drawn for print, with 7- and 8-point text. Below the second scale they pan."""


@dataclass(frozen=True)
class _Shown:
    """A figure as the page holds it, with its sizes in pixels."""

    base64: str
    width: int
    height: int
    least_width: int
    inches: float


def report_html(
    report: Report, images: Mapping[str, Image], whole_page: bool = True, calculator: bool = False
) -> str:
    """The page, or a fragment for a notebook, which has no script and styles nothing around it.

    `calculator` says that calculator.html will lie beside the page.
    """
    sections = placed_sections(report, images)
    items = [item for section in sections for item in section.items]
    tables = {x.number: fitted(x.block) for x in items if isinstance(x.block, Table)}
    grids = [*tables.values(), *(each.single for each in tables.values() if each.single)]
    figures = {name: _shown(image) for name, image in images.items()}
    script = (files(__package__) / "templates" / "report.js").read_text(encoding="utf-8")
    return template("page.html" if whole_page else "report.html").render(
        report=report,
        sections=sections,
        tables=tables,
        figures=figures,
        wraps=sorted({each.wrap_below for each in grids}),
        stacks=sorted({each.stack_below for each in grids if not each.single}),
        runs=sorted({each.stack_below for each in grids if each.single}),
        pans=sorted({each.least_width for each in figures.values()}),
        whole_page=whole_page,
        calculator=calculator,
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _shown(image: Image) -> _Shown:
    # As images, the figures cannot run scripts or clash over the ids of their glyphs.
    wide, high = image.inches
    return _Shown(
        base64=b64encode(image.svg).decode(),
        width=round(wide * PIXELS_PER_INCH),
        height=round(high * PIXELS_PER_INCH),
        least_width=round(wide * LEAST_PIXELS_PER_INCH),
        inches=round(float(wide), 3),
    )
