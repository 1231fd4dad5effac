"""A model's nomogram, as a figure and as a file."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from nomokit.api.keywords import NomogramKeywords
from nomokit.errors import OptionError
from nomokit.spec.drawing import NomogramFileOptions
from nomokit.spec.section import leave_out
from nomokit.studies.loading import ModelLike, as_value, model_files

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from nomokit.output.figures.saving import Format

FORMATS: dict[str, "Format"] = {
    ".svg": "svg",
    ".pdf": "pdf",
    ".png": "png",
    ".tiff": "tiff",
    ".tif": "tiff",
}


def nomogram(
    model: ModelLike, out: str | PathLike[str] | None = None, **options: Unpack[NomogramKeywords]
) -> "Figure":
    """Draw the nomogram, and write it to `out` (.svg, .pdf, .png or .tiff) if that is given.

    The options are patient, survival_axes, distributions, risk_groups, width, greyscale, labels
    and dpi. The figure has the size at which it should be printed.
    """
    from nomokit.nomography.relabelling import relabelled
    from nomokit.output.figures.nomogram import nomogram_figure
    from nomokit.output.figures.saving import figure_bytes
    from nomokit.output.writing.files import write_file

    chosen = NomogramFileOptions.of(options)
    form = _format(out, chosen.dpi)
    value = as_value(model)
    figure = nomogram_figure(
        value if chosen.labels is None else relabelled(value, chosen.labels), chosen
    )
    if out is not None and form is not None:
        labels = [chosen.labels] if isinstance(chosen.labels, str | PathLike) else []
        write_file(
            out, figure_bytes(figure, form, chosen.dpi or 300), [*model_files(model), *labels]
        )
    return figure


def _format(out: str | PathLike[str] | None, dpi: int | None) -> "Format | None":
    form = None if out is None else FORMATS.get(Path(out).suffix.lower())
    if out is not None and form is None:
        raise OptionError(
            f"The name {str(out)!r} does not say what to draw. "
            "End it in .svg, .pdf, .png or .tiff.",
            code="wrong-file-ending",
        )
    if dpi is not None and form not in ("png", "tiff"):
        raise OptionError(
            "--dpi applies only when --out is a .png or .tiff file. Leave it out.",
            code="idle-option",
            option="dpi",
            remedies=[leave_out("dpi")],
        )
    return form
