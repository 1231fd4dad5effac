"""`nomokit inspect`."""

from typing import Any

from nomokit.cli.running import Findings


def inspect(data: str, /, **options: Any) -> Findings:
    """Show how each column is read, what is missing, and what looks wrong.

    Parameters
    ----------
    data
        A CSV, Excel, SPSS, Stata, SAS or Parquet file.
    """
    from nomokit.api.inspect import inspect as inspect_data
    from nomokit.cli.summary import print_summary

    found = inspect_data(data, **options)
    print_summary(found.title, found.findings, table=found.shown_table)
    return found.findings
