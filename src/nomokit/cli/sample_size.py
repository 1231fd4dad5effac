"""`nomokit sample-size`."""

from typing import Any


def sample_size(**options: Any) -> None:
    """Work out how many patients are needed to develop or validate a model.

    For example: nomokit sample-size --parameters 24 --prevalence 0.174 --c-statistic 0.89
    """
    from nomokit.api import sample_size as api
    from nomokit.cli.summary import print_summary
    from nomokit.problems import note

    plan = api.sample_size(**options).value
    assumptions = [note(assumption, code="assumption") for assumption in plan.assumptions]
    print_summary(plan.title, assumptions, [api.verdict(plan)], api.criteria_table(plan))
