"""`nomokit update`."""

from typing import Annotated

from nomokit.cli.options import FLATTEN, keywords
from nomokit.cli.running import run_study
from nomokit.studies.options import UpdateOptions


def update(
    model: str,
    data: str,
    /,
    *,
    out: str,
    options: Annotated[UpdateOptions | None, FLATTEN] = None,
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

    run_study(lambda: run(model, data, **keywords(options)), out, [model, data])
