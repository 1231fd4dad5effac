"""Small simulated tables, and short ways to read them as cohorts."""

import numpy as np
import pandas as pd

from nomokit.cohort.development import development_cohort
from nomokit.model.learning import learn_design
from nomokit.model.model import Baseline, Model, Origin
from nomokit.model.parser import parse_formula
from nomokit.spec.reading import CohortOptions


def patients(rows=120, seed=1, **columns):
    """Simulated patients. `columns` replace or add to theirs, and short lists are repeated."""
    rng = np.random.default_rng(seed)
    table = {
        "age": rng.integers(30, 86, rows),
        "psa": rng.lognormal(2, 0.7, rows).round(2),
        "stage": rng.choice(["I", "II", "III"], rows),
        "smoker": rng.choice(["no", "yes"], rows),
        "months": rng.uniform(1, 90, rows).round(1),
        "died": rng.integers(0, 2, rows),
    }
    for name, values in columns.items():
        short = isinstance(values, list)
        table[name] = [values[row % len(values)] for row in range(rows)] if short else values
    return pd.DataFrame(table)


def with_cells(table, name, cells):
    """The table with some cells of one column, by position, typed over."""
    values = table[name].tolist()
    for place, cell in cells.items():
        values[place] = cell
    return table.assign(**{name: pd.Series(values, dtype=object)})


def developed(source, formula="died ~ age + psa + stage + smoker", groupings=(), **options):
    settings = CohortOptions(**options)
    return development_cohort(source, parse_formula(formula), settings, groupings)


def cohort_of(*arguments, **options):
    return developed(*arguments, **options).cohort


def model_of(*arguments, **options):
    """A model with this table's design and outcome, whose coefficients play no part."""
    found = developed(*arguments, **options)
    cohort = found.cohort
    design = learn_design(found.formula, cohort.predictors, cohort.columns).design
    zeros = (0.0,) * len(design.names)
    origin = Origin("developed", follow_up=None if cohort.time is None else cohort.time.max())
    return Model(cohort.outcome, design, zeros, zeros, 0.0, Baseline(), origin)


def said(result):
    return " ".join(finding.message for finding in result.findings)


def flagged(result):
    return " ".join(finding.message for finding in result.findings if finding.serious)


def assert_same_patients(found, expected):
    assert found.predictors == expected.predictors
    np.testing.assert_array_equal(found.status, expected.status)
    np.testing.assert_array_equal(found.time, expected.time)
    for name, values in expected.columns.items():
        np.testing.assert_array_equal(found.columns[name], values)
