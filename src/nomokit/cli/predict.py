"""`nomokit predict`."""

import os
import sys
from typing import TYPE_CHECKING, Any

from nomokit.output.document.text import printable
from nomokit.wording import count

if TYPE_CHECKING:
    from pandas import DataFrame


def predict(
    model: str,
    data: str,
    /,
    *,
    out: str | None = None,
    **options: Any,
) -> None:
    """Give each new patient's risk, one row for each row of the data.

    Parameters
    ----------
    model
        A model file, or the name of a published model.
    data
        A table with a column for each of the model's inputs.
    out
        The CSV file to write. By default the table goes to standard output.
    """
    from nomokit.api.predict import predict as predict_risks

    table = predict_risks(model, data, out, **options)
    if out is None:
        _print_table(table)
    # On standard error, so that standard output holds the table and nothing else.
    for line in _remarks(table, out):
        print(printable(line), file=sys.stderr)


def _print_table(table: "DataFrame") -> None:
    from nomokit.output.predictions import csv_blocks

    try:
        sys.stdout.buffer.writelines(csv_blocks(table))
        sys.stdout.flush()
    except BrokenPipeError:
        # A reader such as `head` has had enough. Python would flush, and fail, again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _remarks(table: "DataFrame", out: str | None) -> list[str]:
    lines = list(table.attrs["findings"])
    if out is not None:
        scored = count(table["linear_predictor"].count(), "row")
        lines.append(f"Scored {scored} of {len(table):,}. Wrote {out}")
    return lines
