"""`nomokit predict`."""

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
        The .csv or .xlsx file to write. By default CSV goes to standard output.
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

    sys.stdout.buffer.writelines(csv_blocks(table))
    sys.stdout.flush()


def _remarks(table: "DataFrame", out: str | None) -> list[str]:
    lines = list(table.attrs["findings"])
    if out is not None:
        scored = count(table["linear_predictor"].count(), "row")
        lines.append(f"Scored {scored} of {len(table):,}. Wrote {out}")
    return lines
