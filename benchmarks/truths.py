"""Simulated patients with a known truth, and what a model really achieves in them."""

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import rankdata

import nomokit as nk

HORIZON = 5
OUTCOMES = {
    "Logistic": ("y", {}),
    "Cox": ("Surv(years, died)", {"horizons": HORIZON}),
    "Fine-Gray": ("Surv(years, status)", {"horizons": HORIZON, "event": 1, "competing": 2}),
}


def with_outcomes(rng, table, score, kind, end=None):
    """About 30% have the event. `failure` is its time, were nobody lost; `event` is any seen."""
    rows = len(table)
    if kind == "Logistic":
        y = (rng.random(rows) < expit(score - 0.9)) * 1
        return table.assign(y=y, event=y)
    end = rng.uniform(2, 10, rows) if end is None else end
    clock = rng.exponential(size=rows) / np.exp(score)
    failure, other = 15 * clock, np.full(rows, np.inf)
    if kind == "Fine-Gray":
        # With a score of zero, the cumulative incidence is (1 − exp(−t / 6)) / 2.
        left = 2 * np.exp(-clock) - 1
        failure = np.where(left > 0, -6 * np.log(np.maximum(left, 1e-300)), np.inf)
        other = np.where(left > 0, np.inf, rng.exponential(6, rows))
    status = np.argmin([end, failure, other], axis=0)
    years, died = np.min([end, failure, other], axis=0), (status == 1) * 1
    return table.assign(years=years, died=died, status=status, failure=failure, event=died)


def normal_patients(rng, rows, effects, kind):
    """Independent normal predictors x0, x1 and so on."""
    x = rng.normal(size=(rows, len(effects)))
    return with_outcomes(rng, pd.DataFrame(x).add_prefix("x"), x @ effects, kind)


def formula_for(kind, predictors):
    return f"{OUTCOMES[kind][0]} ~ {' + '.join(f'x{at}' for at in range(predictors))}"


def achieved(model, future, cutoff):
    """A model's AUC or C, Brier score, sensitivity and slope in new, uncensored patients."""
    predicted = model.predict(future)
    score, risk = predicted.linear_predictor, predicted.filter(regex="^risk").iloc[:, 0]
    if "y" in future:
        case = future.y == 1
        ranking = (rankdata(score)[case].mean() - (case.sum() + 1) / 2) / (~case).sum()
        line = pd.DataFrame({"y": case, "score": score}), "y ~ score"
    else:
        case, years = future.failure <= HORIZON, future.failure.clip(upper=HORIZON)
        ranking = nk.concordance(years, case, score).value
        line = pd.DataFrame({"t": years, "y": case, "score": score}), "Surv(t, y) ~ score"
    return {
        "ranking": ranking,
        "brier": ((case - risk) ** 2).mean(),
        "sensitivity": (risk[case] > cutoff).mean() if cutoff > 0 else np.nan,
        "slope": nk.fit(*line).coefficients.estimate.iloc[-1] if np.ptp(score) else np.nan,
    }


def _bend(x):
    """The curved column of a restricted cubic spline with knots at −1.5, 0 and 1.5."""
    cubes = [np.maximum(x - knot, 0) ** 3 for knot in (-1.5, 0, 1.5)]
    return (cubes[0] - 2 * cubes[1] + cubes[2]) / 9


TERMS = {
    # The column with gaps, from a normal one; the formula; the score; a coefficient and its truth.
    "Line": (lambda x: x, "x + z", lambda t: t.x, "x", 1.0),
    "Log": (np.exp, "log(x) + z", lambda t: np.log(t.x), "log(x)", 1.0),
    "Ratio": (
        lambda x: np.exp(x / 3),
        "I(x / w) + z",
        lambda t: 1.5 * (t.x / t.w - 1.1),
        "x / w",
        1.5,
    ),
    "Square": (lambda x: x, "poly(x, 2) + z", lambda t: 0.5 * t.x**2 - 0.5, "x^2", 0.5),
    "Spline": (
        lambda x: x,
        "rcs(x, [-1.5, 0, 1.5]) + z",
        lambda t: 1.5 * _bend(t.x) - t.x / 2 - 1,
        "x'",
        1.5,
    ),
    "Bands": (
        lambda x: x,
        "cut(x, [-0.5, 0.5]) + z",
        lambda t: 0.7 * (t.x > 0.5) - 0.7 * (t.x <= -0.5),
        "x=>0.5",
        1.4,
    ),
    "Interaction": (lambda x: x, "x * z", lambda t: 0.5 * t.x + 0.7 * t.x * t.z - 0.3, "x:z", 0.7),
    "Category": (
        lambda x: np.array(["a", "b", "c"])[np.digitize(x, [-0.5, 0.5])],
        "x + z",
        lambda t: 0.7 * (t.x == "c") - 0.7 * (t.x == "a"),
        "x=c",
        1.4,
    ),
    "Count, half zeros": (
        lambda x: np.floor(np.expm1(np.maximum(x + 0.7, 0))),
        "log(x + 1) + z",
        lambda t: np.log1p(t.x) - 0.6,
        "log(x + 1)",
        1.0,
    ),
}


def with_gaps(rng, rows, term, kind):
    """A whole table, and one that lacks 30% of x: more where z is high, and after an event."""
    shape, _, score, *_ = TERMS[term]
    z, own, other = rng.normal(size=(3, rows))
    table = pd.DataFrame({"x": shape(0.5 * z + 0.75**0.5 * own), "z": z, "w": np.exp(other / 4)})
    whole = with_outcomes(rng, table, (score(table) + 0.5 * z).to_numpy(), kind)
    lost = rng.random(rows) < expit(0.6 * z + 0.8 * whole.event - 1.27)
    return whole, whole.assign(x=whole.x.mask(lost))
