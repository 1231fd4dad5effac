"""Freezes pmvalsampsize's sizes. Run in this folder, with that PyPI package installed."""

import json
from importlib.metadata import version
from pathlib import Path

from pmvalsampsize.pmvalsampsize import pmvalsampsize

# Prevalence, C, the linear predictor's mean and SD, the width for O/E, and a threshold.
CASES = (
    (0.018, 0.8, -5.0, 2.5, 1.0, 0.08),
    (0.1, 0.7, -2.4, 0.8, 0.2, 0.1),
    (0.3, 0.8, -1.15, 1.4, 0.2, 0.25),
    (0.5, 0.9, 0.0, 2.6, 0.3, 0.4),
)

cases = []
for prevalence, c_statistic, mean, sd, width, threshold in CASES:
    shared = {"prevalence": prevalence, "threshold": threshold}
    result = pmvalsampsize(
        "b", cstatistic=c_statistic, lpnormal=(mean, sd), oeciwidth=width, noprint=True, **shared
    )
    given = shared | {"c_statistic": c_statistic, "lp_mean": mean, "lp_sd": sd, "oe_width": width}
    cases.append({"given": given, "criteria": [int(row[1]) for row in result["results_table"][:4]]})
frozen = {"version": version("pmvalsampsize"), "cases": cases}
Path("validation_size.json").write_text(json.dumps(frozen) + "\n")
