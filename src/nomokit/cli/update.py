"""`nomokit update`."""

from typing import Any

from nomokit.cli.options import takes
from nomokit.cli.running import run_study
from nomokit.spec.options import UpdateOptions


@takes(UpdateOptions)
def update(
    model: str,
    data: str,
    /,
    *,
    out: str,
    **options: Any,
) -> None:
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
    from nomokit.api.validate import update as run

    run_study(lambda: run(model, data, **options), out, [model, data])
