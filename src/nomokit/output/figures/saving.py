"""Figures to the bytes of their files."""

import logging
from collections.abc import Sequence
from io import BytesIO
from typing import Any, Literal

from matplotlib.figure import Figure
from matplotlib.text import Text

from nomokit.output.figures.fonts import font_advice
from nomokit.output.figures.style import house_style
from nomokit.output.report.document import Image, Picture
from nomokit.output.text import printable

Format = Literal["svg", "pdf", "png", "tiff"]
WORD_DPI = 200
_KEYWORDS: dict[Format, dict[str, Any]] = {
    # No dates, so that the same figure is the same file.
    "svg": {"metadata": {"Date": None, "Creator": None, "Format": None, "Type": None}},
    "pdf": {"metadata": {"CreationDate": None}},
    "png": {},
    "tiff": {"pil_kwargs": {"compression": "tiff_lzw"}},
}


def figure_bytes(figure: Figure, format: Format, dpi: int = 300) -> bytes:
    """The figure's file. If no font has some of its characters, the log says which to install."""
    content = _saved(figure, format, dpi)
    _warn([_advice(figure)])
    return content


def render_pictures(pictures: Sequence[Picture], png: bool = True) -> dict[str, Image]:
    """Each picture by name, as SVG and, for Word, as PNG."""
    images = {}
    with house_style():
        for picture in pictures:
            figure = picture.draw()
            svg, raster = _saved(figure, "svg", 72), _saved(figure, "png", WORD_DPI) if png else b""
            width, height = figure.get_size_inches()
            images[picture.name] = Image(svg, raster, (width, height), _advice(figure))
    _warn([image.font_advice for image in images.values()])
    return images


def _saved(figure: Figure, format: Format, dpi: int) -> bytes:
    buffer = BytesIO()
    with house_style():
        figure.savefig(buffer, format=format, dpi=dpi, **_KEYWORDS[format])
    return printable(buffer.getvalue().decode()).encode() if format == "svg" else buffer.getvalue()


def _advice(figure: Figure) -> str:
    with house_style():
        return font_advice("".join(text.get_text() for text in figure.findobj(Text)))


def _warn(advice: Sequence[str]) -> None:
    if any(advice):
        logging.getLogger("nomokit").warning(max(advice, key=len))
