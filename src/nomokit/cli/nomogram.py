"""`nomokit nomogram`."""

from typing import Any


def nomogram(model: str, /, *, out: str, **options: Any) -> None:
    """Draw a model's nomogram.

    Parameters
    ----------
    model
        A model file, or the name of a published model.
    out
        The file to write. Its ending chooses the form: .svg, .pdf, .png or .tiff.
    """
    from nomokit.api.nomogram import nomogram as draw_nomogram
    from nomokit.cli.summary import print_summary

    draw_nomogram(model, out, **options)
    print_summary(f"Wrote {out}", ())
