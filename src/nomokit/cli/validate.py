"""`nomokit validate`."""

from typing import Any

from nomokit.cli.running import Findings, run_task


def validate(
    model: str,
    data: str,
    /,
    *,
    out: str,
    **options: Any,
) -> Findings:
    """Test a model on other patients.

    Parameters
    ----------
    model
        A model file, a built-in model's name, or column:NAME for a column of risks in the data.
    data
        The patients, with their outcomes.
    out
        The folder for the results.
    """
    return run_task("validate", out, model=model, data=data, **options)
