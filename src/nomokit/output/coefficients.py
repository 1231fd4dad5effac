"""A model's coefficients as a table."""

import math

import numpy as np
import pandas as pd

from nomokit.model.model import Model


def coefficient_table(model: Model) -> pd.DataFrame:
    """The columns term, estimate and se, at full precision. What is unknown is NaN.

    A binary model's first row is its intercept: the log odds with every term at zero.
    """
    terms, estimates = list(model.design.names), list(model.coefficients)
    variances = [math.nan] * len(terms)
    if model.covariance is not None:
        variances = [row[place] for place, row in enumerate(model.covariance)]
    if not model.outcome.timed:
        terms.insert(0, "Intercept")
        estimates.insert(0, model.intercept + model.offset() if model.baseline else math.nan)
        variances.insert(0, _intercept_variance(model))
    errors = np.sqrt(np.maximum(variances, 0.0))
    return pd.DataFrame({"term": terms, "estimate": np.array(estimates, float), "se": errors})


def _intercept_variance(model: Model) -> float:
    """That of constant − centre · coefficients."""
    baseline = model.baseline
    if baseline is None or model.covariance is None:
        return math.nan
    if baseline.variances is None or baseline.covariances is None:
        return math.nan
    centre = np.array(model.centre)
    covariance = np.reshape(model.covariance, (len(centre), len(centre)))
    shared = centre @ np.array(baseline.covariances[0])
    return float(baseline.variances[0] - 2 * shared + centre @ covariance @ centre)
