"""R's frozen answers, and the simulated patients that they are for. See reference/models.R."""

import json
from pathlib import Path

import pandas as pd

FOLDER = Path(__file__).with_name("reference")
R = json.loads((FOLDER / "models.json").read_text())
PATIENTS = pd.read_csv(FOLDER / "simulated.csv")
OUTCOMES = {
    "binary": ("y", {}),
    "survival": ("Surv(months, died)", {"horizons": [12, 36]}),
    "competing": ("Surv(months, status)", {"horizons": [12, 36], "event": 1, "competing": 2}),
}
"""For each kind, the left side of a formula and the options that go with it."""


def metric(study, name, cohort=None, horizon=None):
    """The one row of a study's performance that these pick out.

    With no horizon, a metric that has a row over all follow-up gives that one.
    """
    table = study.performance
    table = table[table.metric == name]
    table = table if cohort is None else table[table.cohort == cohort]
    table = table if horizon is None else table[table.horizon == horizon]
    table = table[table.horizon.isna()] if table.horizon.isna().any() else table
    assert len(table) == 1
    return table.iloc[0]
