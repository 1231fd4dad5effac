"""Missing predictors: when they are imputed, and that imputing them tells the truth."""

import numpy as np
import pandas as pd
import pytest
from from_r import PATIENTS, R, metric

import nomokit as nk

TRUTH = {"strong": 1.0, "other": 0.5}


def with_gaps(seed, outcome="y", rows=500):
    """Simulated: a complete table, and one with 30% of `strong` missing at random."""
    rng = np.random.default_rng(seed)
    other = rng.normal(size=rows)
    strong = 0.5 * other + rng.normal(size=rows)
    score = TRUTH["strong"] * strong + TRUTH["other"] * other
    y = (rng.random(rows) < 1 / (1 + np.exp(0.8 - score))).astype(int)
    failure, end = rng.exponential(15 / np.exp(score)), rng.uniform(0, 8, rows)
    full = pd.DataFrame(
        {
            "strong": strong,
            "other": other,
            "y": y,
            "years": np.minimum(failure, end),
            "died": (failure < end) * 1,
        }
    )
    lost = rng.random(rows) < 1 / (
        1 + np.exp(1.3 - 0.6 * other - (y if outcome == "y" else full.died))
    )
    return full, full.assign(strong=full.strong.mask(lost))


@pytest.mark.parametrize("outcome", ["y", "Surv(years, died)"])
def test_coefficients_are_recovered_with_their_stated_coverage(outcome):
    tables = [with_gaps(seed, outcome)[1] for seed in range(200)]
    assert 0.27 < np.mean([table.strong.isna().mean() for table in tables]) < 0.33
    fits = pd.concat(nk.fit(table, f"{outcome} ~ strong + other").coefficients for table in tables)
    for term, truth in TRUTH.items():
        own = fits[fits.term == term]
        assert own.estimate.mean() == pytest.approx(truth, rel=0.07)
        assert 0.91 <= np.mean(abs(own.estimate - truth) < 1.96 * own.se) <= 0.985


def test_results_are_close_to_mice():
    found = nk.fit(PATIENTS, "y ~ age + marker + grade + a", imputations=200).coefficients
    assert (abs(found.estimate - R["mice"]["estimate"]) < 0.2 * found.se).all()
    np.testing.assert_allclose(found.se, R["mice"]["se"], rtol=0.06)


def test_the_imputed_auc_does_not_exceed_the_full_datas():
    gaps = []
    for seed in range(25):
        full, holed = with_gaps(seed)
        model = nk.fit(full, "y ~ strong + other")
        developed = nk.develop(holed, "y ~ strong + other", bootstrap=0, imputations=5)
        areas = [
            metric(s, "auc").estimate for s in (developed, nk.validate(model, holed, imputations=5))
        ]
        gaps.append(np.array(areas) - nk.auc(full.y, model.predict(full).risk).value)
    assert (abs(np.mean(gaps, axis=0)) < 2.5 * np.std(gaps, axis=0) / 5).all()


@pytest.mark.parametrize(
    ("lacking", "missing", "used", "imputed"),
    [(20, "auto", 380, 0), (21, "auto", 400, 21), (3, "impute", 400, 3), (100, "drop", 300, 0)],
)
def test_up_to_five_percent_are_dropped_and_more_are_imputed(lacking, missing, used, imputed):
    table = PATIENTS.assign(age=PATIENTS.age.mask(PATIENTS.index < lacking))
    study = nk.develop(table, "y ~ age + stage", missing=missing, bootstrap=4)
    assert (study.value.flow.used.patients, study.value.flow.imputed) == (used, imputed)
    assert sum(f"lack a predictor: age in {lacking}." in f.message for f in study.findings) == 1
    assert ("can bias the results" in repr(study)) == (missing == "drop")


def test_a_missing_outcome_is_never_imputed():
    table = PATIENTS.assign(y=PATIENTS.y.mask(PATIENTS.index < 100))
    flow = nk.develop(table, "y ~ age + marker", missing="impute", bootstrap=0).value.flow
    assert (flow.without_outcome, flow.used.patients) == (100, 300)


def test_splines_and_ratios_are_built_from_imputed_inputs():
    table = PATIENTS.assign(volume=PATIENTS.volume.mask(PATIENTS.marker.isna()))
    study = nk.develop(table, "y ~ rcs(marker, 3) + log(I(volume / cores)) + grade", bootstrap=10)
    assert set(study.value.columns["volume"]) <= set(table.volume.dropna())
    assert study.performance.estimate.notna().all()


def test_imputing_with_the_outcome_does_not_make_noise_predictive():
    rng, areas = np.random.default_rng(1), []
    for _ in range(8):
        table = (
            pd.DataFrame(rng.normal(size=(200, 6)))
            .add_prefix("x")
            .mask(rng.random((200, 6)) < 0.25)
        )
        study = nk.develop(
            table.assign(y=rng.integers(0, 2, 200)),
            "y ~ .",
            select="backward",
            bootstrap=30,
            imputations=10,
        )
        areas.append(metric(study, "auc", "corrected").estimate)
    assert np.mean(areas) < 0.55
