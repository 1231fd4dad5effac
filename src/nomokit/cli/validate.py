"""`nomokit validate`."""

from typing import Any

from nomokit.cli.options import takes
from nomokit.cli.running import run_study
from nomokit.spec.options import ValidateOptions


@takes(ValidateOptions)
def validate(
    model: str,
    data: str,
    /,
    *,
    out: str,
    versus: list[str] | None = None,
    **options: Any,
) -> None:
    """Test a model on other patients.

    Parameters
    ----------
    model
        A model file, a built-in model's name, or column:NAME for a column of risks in the data.
    data
        The patients, with their outcomes.
    out
        The folder for the results.
    versus
        Another model to compare on the same patients. Give it once for each.
    """
    from nomokit.api.validate import validate as run

    models = [model, *(versus or [])]
    run_study(lambda: run(models, data, **options), out, [*models, data])
