"""Horizons, ties and losses to follow-up, against a known truth. The patients are simulated."""

import numpy as np
import pytest
from from_r import PATIENTS, metric
from known_truth import LEFT, fading, normals, text_of, with_outcome

import nomokit as nk

FORMULA, TIMED = "Surv(years, died) ~ x", ["survival", "competing"]
TRUE_RISK = -np.expm1(-0.16 * np.exp(2))


def risk_at_two(model):
    return model.predict({"x": 2}).risk_2.item()


def test_true_risks_are_judged_up_to_their_horizon():
    table = fading(np.random.default_rng(1), 8000)
    study = nk.validate("column:risk", table, outcome="Surv(years, died)", horizons=2)
    assert metric(study, "slope", horizon=2).estimate == pytest.approx(1, abs=0.07)
    assert metric(study, "slope").estimate < 0.7
    assert "Calibration is good" in repr(study)


def test_a_fit_is_cut_where_effects_fade_and_says_so():
    table = fading(np.random.default_rng(2), 8000)
    study = nk.develop(table, FORMULA, horizons=[1, 2], bootstrap=10)
    assert risk_at_two(study.model) == pytest.approx(TRUE_RISK, abs=0.04)
    assert max(study.model.value.baseline.times) == 2
    assert sum("effects differ after 2 years" in each.message for each in study.findings) == 1
    assert "The fit used follow-up to 2 years" in text_of(study)
    assert study.value.hazards.overall.p > 0.01
    assert risk_at_two(nk.fit(table, FORMULA, horizons=2, censor_at="never")) < TRUE_RISK - 0.15


@pytest.mark.parametrize("kind", TIMED)
def test_a_stated_time_is_the_same_as_censoring_there(kind):
    (left, options), rng = LEFT[kind], np.random.default_rng(1)
    table = with_outcome(rng, x := normals(rng, 600, "x"), x.x, kind)
    seen = table.years <= 6
    cut = table.assign(
        years=table.years.clip(upper=6), died=table.died * seen, status=table.status * seen
    )
    stated, by_hand = (
        nk.fit(table, f"{left} ~ x", censor_at=6, **options),
        nk.fit(cut, f"{left} ~ x", censor_at="never", **options),
    )
    np.testing.assert_allclose(
        *(m.predict(table).filter(like="_5") for m in (stated, by_hand)), atol=1e-9
    )


def test_an_effect_that_reverses_is_found_although_selection_would_drop_it():
    rng = np.random.default_rng(1)
    table = fading(rng, 3000, late=-0.7)
    assert not nk.fit(
        table, FORMULA, horizons=2, select="backward", criterion="bic", censor_at="never"
    ).inputs
    model = nk.fit(table, FORMULA, horizons=2, select="backward", criterion="bic")
    assert risk_at_two(model) == pytest.approx(TRUE_RISK, abs=0.07)


@pytest.mark.parametrize("kind", TIMED)
def test_proportional_hazards_keep_all_follow_up(kind):
    (left, options), cut = LEFT[kind], 0
    for seed in range(150):
        rng = np.random.default_rng(seed)
        table = with_outcome(rng, x := normals(rng, 500, "x", "z", "w"), x.x + x.z / 2, kind)
        model = nk.fit(table, f"{left} ~ x + z + w", **options | {"horizons": 3})
        cut += max(model.value.baseline.times) == 3
    assert cut <= 7


def test_an_update_leaves_a_model_that_is_true_at_its_horizon_alone():
    rng = np.random.default_rng(1)
    model = nk.fit(fading(rng, 200_000), FORMULA, horizons=2)
    cohorts = [fading(rng, 3000) for _ in range(6)]
    assert sum(nk.update(model, each, bootstrap=0).method == "none" for each in cohorts) >= 5
    assert nk.update(model, cohorts[0], bootstrap=0, censor_at="never").method != "none"


@pytest.mark.parametrize("kind", TIMED)
def test_a_baseline_update_ends_with_an_oe_ratio_of_one_whatever_the_slope(kind):
    (left, options), rng = LEFT[kind], np.random.default_rng(1)
    first, second = (
        with_outcome(rng, x := normals(rng, 3000, "x"), size * x.x, kind) for size in (1.5, 0.8)
    )
    model = nk.fit(first, f"{left} ~ x", **options | {"horizons": [2, 5]})
    study = nk.update(model, second, method="intercept", bootstrap=40)
    ratios = study.performance.query("metric == 'oe_ratio'").set_index("cohort").estimate
    np.testing.assert_allclose(ratios["apparent"], 1, atol=1e-7)
    np.testing.assert_allclose(ratios["corrected"], 1, atol=0.03)
    assert (np.diff(study.model.value.baseline.offsets) >= 0).all()


@pytest.mark.parametrize(
    ("formula", "options", "said"),
    [
        ("Surv(months, died) ~ age", {"censor_at": 12, "horizons": 36}, "before the horizon of 36"),
        ("Surv(months, died) ~ age", {"censor_at": 1}, "before the horizon of"),
        ("Surv(months, died) ~ age", {"censor_at": "soon"}, "auto, never or a time"),
        (
            "y ~ age",
            {"censor_at": "never"},
            "--censor-at applies only with a Surv",
        ),
        ("y ~ age", {"censoring_weights": "km"}, "--censoring-weights applies only with"),
    ],
)
def test_an_option_on_follow_up_that_cannot_hold_stops(formula, options, said):
    with pytest.raises(nk.OptionError, match=said):
        nk.fit(PATIENTS, formula, **options)


def sick_lost(seed, kind, rows, strength=0.5):
    rng = np.random.default_rng(seed)
    x = normals(rng, rows, "x")
    return with_outcome(
        rng, x, x.x, kind, np.minimum(rng.exponential(7 / np.exp(strength * x.x)), 8)
    )


@pytest.mark.parametrize("kind", TIMED)
def test_loss_of_the_sick_does_not_bias_a_validation(kind):
    (left, options), table = LEFT[kind], sick_lost(1, kind, 30_000)
    study, plain = (
        nk.validate(
            "column:risk", table, outcome=left, thresholds=0.4, censoring_weights=each, **options
        )
        for each in ("auto", "km")
    )
    assert metric(plain, "oe_ratio").estimate < 0.93
    assert metric(study, "oe_ratio").estimate == pytest.approx(1, abs=0.02)
    assert metric(study, "auc").estimate == pytest.approx(
        nk.auc(table.case, table.x).value, abs=0.007
    )
    assert metric(study, "brier").estimate == pytest.approx(
        ((table.case - table.risk) ** 2).mean(), abs=0.004
    )
    flagged = (table.risk[table.case == 1] > 0.4).mean()
    assert study.tables["cutoffs"].sensitivity[0] == pytest.approx(flagged, abs=0.015)
    groups = study.tables["risk_groups"]
    np.testing.assert_allclose(groups.observed, groups.predicted, atol=0.02)
    assert any("loss to follow-up depends on risk" in each.message for each in study.findings)
    assert "Censoring was modelled" in text_of(study)
    assert "Censoring was modelled" not in text_of(plain)


@pytest.mark.parametrize("kind", TIMED)
@pytest.mark.parametrize("gaps", [0, 0.3])
def test_nor_does_it_bias_development_or_an_update(kind, gaps):
    (left, options), table = LEFT[kind], sick_lost(2, kind, 12_000, 0.7)
    holed = table.assign(x=table.x.mask(np.random.default_rng(1).random(len(table)) < gaps))
    study = nk.develop(holed, f"{left} ~ x", bootstrap=10, imputations=5, **options)
    assert study.model.coefficients.estimate.item() == pytest.approx(1, abs=0.05)
    assert metric(study, "oe_ratio", "corrected").estimate == pytest.approx(1, abs=0.03)
    other = sick_lost(3, kind, 12_000, 0.7)
    updated = nk.update(study.model, other, method="intercept", bootstrap=0).model
    assert updated.predict(other).risk_5.mean() == pytest.approx(other.risk.mean(), rel=0.04)


def test_losses_that_ignore_risk_keep_the_plain_weights():
    studies = (
        nk.validate(
            "column:risk",
            sick_lost(seed, "survival", 500, 0),
            outcome="Surv(years, died)",
            horizons=5,
        )
        for seed in range(60)
    )
    assert sum(study.value.each[0].patients.censored_by_risk for study in studies) <= 2


def test_fine_gray_bears_heavy_ties_as_cox_does():
    found = {}
    for kind in TIMED:
        (left, options), rng = LEFT[kind], np.random.default_rng(1)
        table = with_outcome(rng, x := normals(rng, 40_000, "x"), x.x, kind)
        tied = table.assign(years=2 * np.ceil(table.years / 2))
        model = nk.fit(tied, f"{left} ~ x", **options | {"horizons": 4, "censor_at": "never"})
        found[kind] = model.coefficients.estimate.item()
    assert found["competing"] == pytest.approx(found["survival"], abs=0.025)
    assert found["competing"] > 0.93


@pytest.mark.parametrize("origin", [60, 2015.3])
def test_times_that_differ_by_rounding_error_are_tied(origin):
    exact = PATIENTS.assign(years=np.ceil(PATIENTS.months / 6) / 12)
    start = origin + PATIENTS.index / 7
    near = exact.assign(years=(start + exact.years) - start)
    assert near.years.nunique() > exact.years.nunique()
    first, second = (
        nk.develop(each, "Surv(years, died) ~ age + stage", horizons=0.5, bootstrap=0)
        for each in (exact, near)
    )
    np.testing.assert_allclose(first.performance.estimate, second.performance.estimate, atol=1e-9)
    assert nk.concordance(near.years, near.died, near.a) == nk.concordance(
        exact.years, exact.died, exact.a
    )


def test_a_concordance_with_no_pair_to_compare_is_an_error():
    with pytest.raises(nk.DataError, match="No pair of patients can be compared"):
        nk.concordance([1, 1, 1], [1, 1, 1], [0, 1, 2])
