"""Simulated patients whose true risks are known."""

import numpy as np
import pandas as pd

LEFT = {
    "binary": ("y", {}),
    "survival": ("Surv(years, died)", {"horizons": 5}),
    "competing": ("Surv(years, status)", {"horizons": 5, "event": 1, "competing": 2}),
}


def normals(rng, rows, *names):
    return pd.DataFrame(rng.normal(size=(rows, len(names))), columns=names)


def with_outcome(rng, table, score, kind, end=None):
    """Adds the outcome, the true `risk` (by 5 years) and whether the patient truly is a `case`."""
    score, rows = np.asarray(score), len(table)
    if kind == "binary":
        risk = 1 / (1 + np.exp(0.9 - score))
        y = (rng.random(rows) < risk) * 1
        return table.assign(y=y, risk=risk, case=y)
    # With a score of zero, the cumulative incidence is ceiling × (1 − exp(−t / scale)).
    ceiling, scale = (0.5, 6) if kind == "competing" else (1, 15)
    share = -np.expm1(-rng.exponential(size=rows) / np.exp(score)) / ceiling
    failure = np.where(share < 1, -scale * np.log(np.maximum(1 - share, 1e-300)), np.inf)
    other = np.where((share < 1) | (ceiling == 1), np.inf, rng.exponential(6, rows))
    times = np.array([rng.uniform(2, 10, rows) if end is None else end, failure, other])
    status, risk = times.argmin(axis=0), 1 - (1 + ceiling * np.expm1(-5 / scale)) ** np.exp(score)
    followed = table.assign(years=times.min(axis=0), status=status, died=(status == 1) * 1)
    return followed.assign(risk=risk, case=(failure <= 5) * 1)


def fading(rng, rows, late=0.3):
    """x has a log hazard ratio of 1 for two years, and then of `late`. `risk` is at two years."""
    x, clock = rng.normal(size=rows), rng.exponential(size=rows)
    first, then = 0.08 * np.exp(x), 0.08 * np.exp(late * x)
    failure = np.where(clock < 2 * first, clock / first, 2 + (clock - 2 * first) / then)
    end = rng.uniform(3, 10, rows)
    outcome = {"years": np.minimum(failure, end), "died": (failure < end) * 1}
    return pd.DataFrame({"x": x, "risk": -np.expm1(-2 * first), **outcome})


def text_of(study):
    """Every paragraph of a study's report."""
    blocks = (block for section in study._contents.report.sections for block in section.blocks)
    return " ".join(getattr(block, "text", "") for block in blocks)
