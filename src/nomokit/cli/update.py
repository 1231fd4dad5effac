"""`nomokit update`."""

from typing import Any

from nomokit.cli.running import Findings, run_task


def update(
    model: str,
    data: str,
    /,
    *,
    out: str,
    **options: Any,
) -> Findings:
    """Adapt a model to your own patients.

    Parameters
    ----------
    model
        A model file, or a built-in model's name.
    data
        The patients, with their outcomes.
    out
        The folder for the results, the new model among them.
    """
    return run_task("update", out, model=model, data=data, **options)
