"""Figures to the bytes of their files."""

import logging
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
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
JOURNAL_DPI = {"png": 300, "tiff": 600}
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


def render_pictures(
    pictures: Sequence[Picture], png: bool = True, formats: Sequence[Format] = ()
) -> dict[str, Image]:
    """Each picture by name, built once and drawn as SVG, as PNG for Word, and in `formats`.

    matplotlib is not thread-safe, so only the compression of pixels goes to a second core.
    """
    if len({picture.name.casefold() for picture in pictures}) < len(pictures):
        raise ValueError("Two pictures of a report have one name.")
    drawn = {}
    with house_style(), ThreadPoolExecutor(1) as packer:
        for picture in pictures:
            figure = picture.draw()
            raster = (
                packer.submit(_packed, _pixels(figure, WORD_DPI), "png", WORD_DPI) if png else None
            )
            svg, advice = _saved(figure, "svg", WORD_DPI), font_advice(_all_text(figure))
            further = {str(each): _for_journal(figure, each) for each in dict.fromkeys(formats)}
            drawn[picture.name] = (
                Image(svg, b"", tuple(figure.get_size_inches()), advice, further),
                raster,
            )
    _warn(image.font_advice for image, _ in drawn.values())
    return {
        name: replace(image, png=raster.result()) if raster else image
        for name, (image, raster) in drawn.items()
    }


def _for_journal(figure: Figure, format: Format) -> bytes:
    if format != "pdf":
        return _packed(_pixels(figure, JOURNAL_DPI[format]), format, JOURNAL_DPI[format])
    outline_fallback_text(figure)
    return _saved(figure, format, WORD_DPI)


def _saved(figure: Figure, format: Format, dpi: int) -> bytes:
    buffer = BytesIO()
    Figure.savefig(figure, buffer, format=format, dpi=dpi, **_KEYWORDS[format])
    return printable(buffer.getvalue().decode()).encode() if format == "svg" else buffer.getvalue()


def _pixels(figure: Figure, dpi: int) -> PIL.Image.Image:
    figure.set_dpi(dpi)
    canvas: Any = FigureCanvasAgg(figure)
    canvas.draw()
    return PIL.Image.fromarray(np.asarray(canvas.buffer_rgba()))


def _packed(pixels: PIL.Image.Image, format: Format, dpi: int) -> bytes:
    """With no transparency, which journals refuse."""
    buffer = BytesIO()
    how = {"compress_level": 3} if format == "png" else _KEYWORDS[format]["pil_kwargs"]
    pixels.convert("RGB").save(buffer, format, dpi=(dpi, dpi), **how)
    return buffer.getvalue()


def _all_text(figure: Figure) -> str:
    return "".join(text.get_text() for text in figure.findobj(Text))


def _warn(advice: Iterable[str]) -> None:
    if fullest := max(advice, key=len, default=""):
        logging.getLogger("nomokit").warning(fullest)
