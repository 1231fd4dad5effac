"""Testing and updating a model on other patients: the Prague and repeat-biopsy analyses."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from from_r import OUTCOMES, PATIENTS, metric

import nomokit as nk
from nomokit.examples import simulated


@pytest.fixture(scope="module")
def biopsies():
    """The counts of Rochester and others (BMC Urol 2009;9:7), with invented risks either side."""
    risk = [0.2] * 2 + [0.6] * 18 + [0.2] * 22 + [0.4] * 20
    table = pd.DataFrame({"cancer": [1] * 20 + [0] * 42, "risk": risk})
    options = {"volume": 6200, "cost": 300, "complications": {"sepsis": 0.01}}
    return nk.validate("column:risk", table, outcome="cancer", thresholds=0.2, **options)


def test_the_repeat_biopsy_figures(biopsies):
    # Risks of exactly 0.2 are negative: a positive patient is above the cut-off.
    row = biopsies.tables["cutoffs"].iloc[0]
    assert (row.true_positive, row.false_positive, row.false_negative, row.sensitivity) == (
        18,
        20,
        2,
        0.9,
    )
    assert [round(100 * x, 1) for x in (row.ppv, row.ppv_lower, row.ppv_upper)] == [
        47.4,
        31.0,
        64.2,
    ]
    thousand, yearly = biopsies.tables["impact"].iloc[0], biopsies.tables["impact"].iloc[1]
    assert round(thousand.avoided / 10) == 39
    assert [yearly.avoided, yearly.missed, yearly.saved, yearly.avoided_sepsis] == pytest.approx(
        [2400, 200, 720_000, 24]
    )
    assert "has 20 events: too few to conclude" in repr(biopsies)


def test_seven_predictors_on_twenty_events_are_called_too_few():
    table = pd.concat([PATIENTS[PATIENTS.y == 1].head(20), PATIENTS[PATIENTS.y == 0].head(42)])
    study = nk.develop(table, "y ~ age + psa + nodes + volume + a + b + c", bootstrap=20)
    assert "Warning: The cohort is too small for 7 candidate parameters" in repr(study)


def judged(risk, **options):
    return nk.validate("column:risk", PATIENTS.assign(risk=risk), outcome="y", **options)


def test_an_auc_below_a_half_is_reported_as_it_is_and_flagged():
    backwards = 1 / (1 + PATIENTS.psa)
    study = judged(backwards)
    assert metric(study, "auc").estimate == pytest.approx(
        1 - nk.auc(PATIENTS.y, PATIENTS.psa).value
    )
    assert "below 0.5" in repr(study)


def test_risks_of_exactly_zero_and_one_keep_every_row():
    risk = (PATIENTS.psa / 15 - 0.15).clip(0, 1)
    study = judged(risk)
    assert metric(study, "brier").estimate == pytest.approx(((risk - PATIENTS.y) ** 2).mean())
    assert study.performance.estimate.notna().all()
    assert set(study.performance.n) == {400}


def test_tied_risks_have_an_auc_of_a_half_and_no_slope(tmp_path):
    study = judged(0.3)
    assert metric(study, "auc").estimate == 0.5
    assert np.isnan(metric(study, "slope").estimate)
    assert metric(study, "ici").estimate == pytest.approx(abs(PATIENTS.y.mean() - 0.3))
    assert "the same risk" in study.save(tmp_path).read_text(encoding="utf-8")


def test_risks_in_percent_stop():
    with pytest.raises(nk.DataError, match="divide by 100"):
        judged(PATIENTS.age)


def test_a_model_with_no_intercept_only_ranks_until_it_is_updated():
    table = simulated.prostate(800, 1)
    study = nk.validate("chun-2007-graphical", table, outcome="cancer")
    assert set(study.performance.metric) == {"auc", "slope", "r2"}
    assert "gives no absolute risk" in repr(study)
    updated = nk.update(
        "chun-2007-graphical", table, outcome="cancer", method="intercept", bootstrap=10
    )
    assert updated.model.predict(table).risk.mean() == pytest.approx(table.cancer.mean())
    assert metric(updated, "auc", "corrected").estimate == pytest.approx(
        metric(study, "auc").estimate
    )
    assert "points" not in updated.tables["update"]
    assert "no absolute risk" not in repr(updated)


def test_a_logit_lower_by_1_2_means_subtracting_24_points():
    drawing = nk.Model(replace(nk.load("chun-2007").value, points_per_unit=20.0))
    table = simulated.prostate(60_000, 1, logit_shift=-1.2)
    study = nk.update(drawing, table, outcome="cancer", method="intercept", bootstrap=0)
    row = study.tables["update"].iloc[0]
    assert row.points_lower < -24 < row.points_upper < row.points_lower + 1.5
    assert "Only on the original nomogram, subtract 24 points" in repr(study)
    assert "nomokit's drawing" in repr(
        nk.update("chun-2007", table[:500], outcome="cancer", method="intercept", bootstrap=0)
    )
    before, after = (model.predict(table.head(50)) for model in (drawing, study.model))
    np.testing.assert_allclose(after.points, before.points)
    np.testing.assert_allclose(20 * (after.linear_predictor - before.linear_predictor), row.points)


def elsewhere(seed, shift=0.0, slope=1.0, extra=0.0, rows=4000):
    """Simulated patients whose true score is shift + slope × (0.8 a + 0.5 b) + extra × a."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["a", "b"])
    score = shift + slope * (0.8 * table.a + 0.5 * table.b) + extra * table.a
    failure, end = rng.exponential(40 / np.exp(score)), rng.uniform(0, 80, rows)
    y = (rng.random(rows) < 1 / (1 + np.exp(1 - score))) * 1
    return table.assign(y=y, months=np.minimum(failure, end), died=(failure < end) * 1)


@pytest.mark.parametrize("kind", ["binary", "survival"])
@pytest.mark.parametrize(
    ("truth", "expected"),
    [
        ({}, "none"),
        ({"shift": -0.6}, "intercept"),
        ({"slope": 0.6}, "slope"),
        ({"extra": -0.6}, "refit"),
    ],
)
def test_the_closed_test_makes_the_least_update_that_is_needed(kind, truth, expected):
    left, options = OUTCOMES[kind]
    model = nk.fit(elsewhere(0, rows=100_000), f"{left} ~ a + b", **options)
    methods = [
        nk.update(model, elsewhere(seed, **truth), bootstrap=0).method for seed in range(1, 8)
    ]
    assert methods.count(expected) >= 5


@pytest.mark.parametrize("kind", OUTCOMES)
def test_each_update_is_the_fit_that_it_claims_to_be(kind):
    left, options = OUTCOMES[kind]
    model, local = (
        nk.fit(PATIENTS[:200], f"{left} ~ rcs(age, [45, 60, 75]) + stage + a", **options),
        PATIENTS[200:],
    )
    scored = local.assign(score=model.predict(local).linear_predictor)
    for method, right in (("slope", "score"), ("refit", "rcs(age, [45, 60, 75]) + stage + a")):
        study = nk.update(model, local, method=method, bootstrap=10)
        cut = options | ({"censor_at": 36} if options else {})
        expected = nk.fit(scored, f"{left} ~ {right}", **cut).predict(scored)
        found = study.model.predict(local)
        np.testing.assert_allclose(
            np.diff(found.linear_predictor), np.diff(expected.linear_predictor), atol=1e-7
        )
        if method == "refit" or kind == "binary":
            np.testing.assert_allclose(
                found.filter(like="risk"), expected.filter(like="risk"), atol=1e-7
            )
        else:
            ratios = study.performance.query("cohort == 'apparent' and metric == 'oe_ratio'")
            np.testing.assert_allclose(ratios.estimate, 1, atol=1e-7)
        assert list(study.performance.cohort.unique()) == ["data", "apparent", "corrected"]
        assert study.model.value.origin.source == "updated"
        assert study.model.value.origin.history[0] == model.value.origin.history[0]


def test_a_refit_never_scores_a_level_that_the_cohort_lacks():
    model, local = nk.fit(PATIENTS, "y ~ age + stage"), PATIENTS[PATIENTS.stage != "IV"]
    with pytest.raises(nk.DataError, match="lack a level or a range of 'stage'"):
        nk.update(model, local, method="refit")
    study = nk.update(model, local, bootstrap=5)
    assert study.method != "refit"
    assert (
        study.tables["local-refit"]
        .query("analysis == 'local refit' and predictor == 'stage'")
        .estimate.isna()
        .all()
    )


def test_an_update_in_months_does_not_make_that_column_count_as_years():
    gbsg = nk.example("gbsg").assign(months=lambda table: 12 * table.years).drop(columns="years")
    model = nk.fit(nk.example("rotterdam"), "Surv(years, event) ~ size + nodes", horizons=5)
    options = {"outcome": "Surv(months, event)"}
    updated = nk.update(
        model, gbsg, time_unit="months", method="intercept", bootstrap=0, **options
    ).model
    assert updated.horizons == (5,)
    assert metric(nk.validate(updated, gbsg), "oe_ratio").estimate == pytest.approx(1)


def test_models_in_other_units_are_compared_at_the_same_time():
    table = nk.example("rotterdam").assign(months=lambda table: 12 * table.years)
    models = {
        unit: nk.fit(table, f"Surv({unit}, event) ~ size + nodes", horizons=h)
        for unit, h in (("years", 3), ("months", 36))
    }
    gaps = nk.validate(models, nk.example("gbsg")).tables["differences"]
    np.testing.assert_allclose(gaps.estimate, 0, atol=1e-9)


def test_subgroups_are_scored_on_their_own_patients():
    model = nk.fit(PATIENTS, "y ~ age + psa")
    found = (
        nk.validate(model, PATIENTS, subgroups="sex").tables["subgroups"].query("metric == 'auc'")
    )
    for level, estimate in zip(found.level, found.estimate, strict=True):
        own = PATIENTS[PATIENTS.sex == level]
        assert estimate == pytest.approx(nk.auc(own.y, model.predict(own).risk).value)


def test_an_unseen_level_stops_validation():
    model = nk.fit(PATIENTS[PATIENTS.stage != "IV"], "y ~ age + stage")
    with pytest.raises(nk.DataError, match="'IV', which the model never saw"):
        nk.validate(model, PATIENTS)


def test_a_files_name_is_not_taken_for_one_of_the_models_own_figures(tmp_path):
    model = nk.fit(PATIENTS[:200], "y ~ age + stage")
    for name in ("holdout", "other", "corrected"):
        PATIENTS[200:].to_csv(tmp_path / f"{name}.csv", index=False)
    held, other = (nk.validate(model, tmp_path / f"{name}.csv") for name in ("holdout", "other"))
    pd.testing.assert_frame_equal(held.tables["local-refit"], other.tables["local-refit"])
    assert set(held.performance.cohort) == {"holdout (external)"}
    study = nk.develop(PATIENTS[:200], "y ~ age", holdout=0.3, external=tmp_path / "holdout.csv")
    assert list(study.performance.cohort.unique())[2:] == ["holdout", "holdout (external)"]
