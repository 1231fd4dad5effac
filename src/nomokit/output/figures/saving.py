"""Figures to the bytes of their files."""

import logging
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from typing import Any, Literal

import numpy as np
import PIL.Image
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text

from nomokit.output.document.structure import Image, Picture
from nomokit.output.document.text import printable
from nomokit.output.figures.fonts import font_advice, outline_fallback_text
from nomokit.output.figures.style import house_style

Format = Literal["svg", "pdf", "png", "tiff"]
WORD_DPI = 220
"""The resolution at which Word keeps pictures by default."""
_KEYWORDS: dict[Format, dict[str, Any]] = {
    # No dates, so that the same figure is the same file.
    "svg": {"metadata": {"Date": None, "Creator": None, "Format": None, "Type": None}},
    "pdf": {"metadata": {"CreationDate": None}},
    "png": {},
    "tiff": {"pil_kwargs": {"compression": "tiff_lzw"}},
}


def figure_bytes(figure: Figure, format: Format, dpi: int = 300) -> bytes:
    """The figure's file. If no font has some of its characters, the log says which to install."""
    with house_style():
        if format == "pdf":
            outline_fallback_text(figure)
        content = _saved(figure, format, dpi)
        _warn([font_advice(_all_text(figure))])
    return content


def render_pictures(pictures: Sequence[Picture], png: bool = True) -> dict[str, Image]:
    """Each picture by name, built once and drawn as SVG and, for Word, as PNG.

    matplotlib is not thread-safe, so only the compression of pixels goes to a second core.
    """
    if len({picture.name.casefold() for picture in pictures}) < len(pictures):
        raise ValueError("Two pictures of a report have one name.")
    drawn = []
    with house_style(), ThreadPoolExecutor(1) as packer:
        for picture in pictures:
            figure = picture.draw()
            raster = packer.submit(_png, _pixels(figure)) if png else None
            svg = _saved(figure, "svg", WORD_DPI)
            drawn.append((svg, raster, figure.get_size_inches(), font_advice(_all_text(figure))))
    _warn(advice for *_, advice in drawn)
    return {
        picture.name: Image(svg, raster.result() if raster else b"", tuple(inches), advice)
        for picture, (svg, raster, inches, advice) in zip(pictures, drawn, strict=True)
    }


def _saved(figure: Figure, format: Format, dpi: int) -> bytes:
    buffer = BytesIO()
    Figure.savefig(figure, buffer, format=format, dpi=dpi, **_KEYWORDS[format])
    return printable(buffer.getvalue().decode()).encode() if format == "svg" else buffer.getvalue()


def _pixels(figure: Figure) -> PIL.Image.Image:
    figure.set_dpi(WORD_DPI)
    canvas: Any = FigureCanvasAgg(figure)
    canvas.draw()
    return PIL.Image.fromarray(np.asarray(canvas.buffer_rgba()))


def _png(pixels: PIL.Image.Image) -> bytes:
    buffer = BytesIO()
    pixels.convert("RGB").save(buffer, "png", compress_level=3, dpi=(WORD_DPI, WORD_DPI))
    return buffer.getvalue()


def _all_text(figure: Figure) -> str:
    return "".join(text.get_text() for text in figure.findobj(Text))


def _warn(advice: Iterable[str]) -> None:
    if fullest := max(advice, key=len, default=""):
        logging.getLogger("nomokit").warning(fullest)
