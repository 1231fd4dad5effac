"""`nomokit develop`."""

from typing import Any

from nomokit.cli.options import takes
from nomokit.cli.running import run_study
from nomokit.spec.options import DevelopOptions


@takes(DevelopOptions)
def develop(
    data: str,
    formula: str,
    /,
    *,
    out: str,
    external: list[str] | None = None,
    **options: Any,
) -> None:
    """Fit a model, validate it, draw its nomogram and write the report.

    Parameters
    ----------
    data
        The patients: CSV, Excel, SPSS, Stata, SAS or Parquet.
    formula
        Such as "died ~ age + stage" or "Surv(years, died) ~ rcs(age, 4) + stage".
    out
        The folder for the results.
    external
        Another cohort to test the model on. Give it once for each.
    """
    from nomokit.api.develop import develop as run

    others = external or []
    run_study(lambda: run(data, formula, external=others, **options), out, [data, *others])
