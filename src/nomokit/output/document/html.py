"""A report as one HTML file that needs nothing else."""

from base64 import b64encode
from collections.abc import Mapping

from nomokit.output.document.layout import placed_sections, template
from nomokit.output.document.structure import Image, Report

PIXELS_PER_INCH = 120
"""Figures are drawn for print, with 8-point text; at this scale it reads well on a screen."""


def report_html(report: Report, images: Mapping[str, Image], whole_page: bool = True) -> str:
    """The page, or a fragment for a notebook, whose styles touch nothing around it."""
    # As images, the figures cannot run scripts or clash over the ids of their glyphs.
    sources = {name: b64encode(image.svg).decode() for name, image in images.items()}
    return template("page.html" if whole_page else "report.html").render(
        report=report,
        sections=placed_sections(report, images),
        sources=sources,
        sizes={
            name: [round(inches * PIXELS_PER_INCH) for inches in image.inches]
            for name, image in images.items()
        },
        whole_page=whole_page,
    )
