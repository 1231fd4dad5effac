"""`nomokit develop`."""

from typing import Any

from nomokit.cli.running import Findings, run_task


def develop(
    data: str,
    formula: str,
    /,
    *,
    out: str,
    save_split: str | None = None,
    **options: Any,
) -> Findings:
    """Fit a model, validate it, draw its nomogram and write the report.

    Parameters
    ----------
    data
        The patients: CSV, Excel, SPSS, Stata, SAS or Parquet.
    formula
        Such as "died ~ age + stage" or "Surv(years, died) ~ rcs(age, 4) + stage".
    out
        The folder for the results.
    save_split
        A CSV file, outside the results, to say which patients were held out. It needs --id.
    """
    return run_task("develop", out, save_split, data=data, formula=formula, **options)
