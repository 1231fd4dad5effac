"""A model on one screen, laid out to be checked against the paper that it came from."""

from nomokit.model.model import Model
from nomokit.output.description import model_title, provenance
from nomokit.output.exports.equation import equation_text


def model_card(model: Model) -> str:
    """The title, the equation and its inputs, and the source and limits."""
    about = provenance(model)
    about += [model.origin.no_interval] if model.origin.no_interval and model.baseline else []
    notes = "\n".join(["About", *(f"  {line}" for line in about)]) if about else ""
    return "\n\n".join(filter(None, [model_title(model), equation_text(model), notes]))
