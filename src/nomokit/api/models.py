"""List the built-in models, show one, or give a template to type another into."""

import os
from os import PathLike
from typing import TYPE_CHECKING

from nomokit.errors import OptionError, OutputError
from nomokit.studies.loading import ModelLike, as_value

if TYPE_CHECKING:
    from pandas import DataFrame


class Text(str):
    """Text that a prompt or a notebook shows as it would be printed."""

    def __repr__(self) -> str:
        return str(self)


def models(
    name: ModelLike | None = None,
    *,
    template: str | None = None,
    out: str | PathLike[str] | None = None,
) -> "DataFrame | Text":
    """A table of the built-in models; with `name`, one model's equation, source and limits.

    `name` is a built-in model's, or the path of a model file, which is checked as it is read.
    With `template`, the text of a file to fill in, which `out` also saves as a new file.
    """
    if template is not None:
        if name is not None:
            raise OptionError(
                "Give a model to show or a --template to copy, but not both.",
                code="idle-option",
                option="template",
            )
        return _template(template, out)
    if out is not None:
        raise OptionError(
            "--out saves a template, so add --template NAME. To save a model's equation, use "
            "`nomokit export`.",
            code="idle-option",
            option="out",
        )
    return _listing() if name is None else _description(name)


def _listing() -> "DataFrame":
    import pandas as pd

    from nomokit.published.catalogue import find_model, published_files

    found = {name: find_model(name) for name in published_files()}
    return pd.DataFrame(
        {
            "name": name,
            "outcome": model.outcome.title,
            "columns": ", ".join(predictor.name for predictor in model.design.inputs),
            "gives": "risk" if model.risk_horizons else "ranking only",
            "title": model.origin.title,
        }
        for name, model in found.items()
    )


def _description(name: ModelLike) -> Text:
    from nomokit.output.model_card import model_card

    return Text(model_card(as_value(name)))


def _template(name: str, out: str | PathLike[str] | None) -> Text:
    from nomokit.output.writing.files import write_file
    from nomokit.published.catalogue import template_text

    text = template_text(name)
    if out is not None:
        if os.path.lexists(os.path.expanduser(out)):
            raise OutputError(
                f"{str(out)!r} exists, and may hold your work. Choose another name.",
                code="output-exists",
                option="out",
            )
        write_file(out, text)
    return Text(text)
