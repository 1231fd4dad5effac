"""The nomogram as a drawing: laid out from measured text as a sheet, and then inked."""

from matplotlib.figure import Figure

from nomokit.model.model import Model
from nomokit.nomography.chart import check_options
from nomokit.nomography.groups import as_asked
from nomokit.nomography.patient import worked_patient
from nomokit.nomography.points import required_scale
from nomokit.output.figures.nomogram.drawing import draw
from nomokit.output.figures.nomogram.layout import lay_out
from nomokit.spec.drawing import NomogramOptions


def nomogram_figure(model: Model, options: NomogramOptions | None = None) -> Figure:
    """The model's nomogram, at the size that it should be printed."""
    options, scale = options or NomogramOptions(), required_scale(model)
    check_options(model, options)
    model = as_asked(model, options)
    patient = worked_patient(model, scale, options.patient)
    return draw(lay_out(model, scale, options, patient).sheet, options.greyscale)
