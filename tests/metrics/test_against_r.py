"""Metrics against pROC, survival, rms, riskRegression and binom.test."""

import numpy as np
import pandas as pd
import pytest
from from_r import FOLDER, OUTCOMES, PATIENTS, R, metric
from workspaces import positions, resampler_for, setup_for

import nomokit as nk
from nomokit.metrics.correction import Resampled


@pytest.fixture(scope="module")
def given():
    table = PATIENTS.assign(risk=R["given"]["risk"])
    return nk.validate("column:risk", table, outcome="y", thresholds=0.3)


@pytest.fixture(scope="module")
def cox():
    return nk.develop(
        PATIENTS, "Surv(months, died) ~ age + log(psa) + stage + sex", horizons=36, bootstrap=0
    )


def test_auc_and_delongs_interval():
    right = (
        "rcs(age, 4) + log(psa) + stage + I(volume / cores) "
        "+ cut(nodes, [0, 6]) + poly(a, 2) + sex * b"
    )
    found = nk.auc(PATIENTS.y, nk.fit(PATIENTS, f"y ~ {right}").predict(PATIENTS).risk)
    assert [found.lower, found.value, found.upper] == pytest.approx(R["logistic"]["auc"], abs=1e-9)


def test_paired_delong_on_asah():
    table = pd.read_csv(FOLDER / "asah.csv")
    table = table.assign(wfns=table.wfns / 6, s100b=table.s100b / 3)
    study = nk.validate(["column:wfns", "column:s100b"], table, outcome="poor")
    areas = study.performance.query("metric == 'auc'").estimate
    assert list(areas.round(6)) == [0.823679, 0.731369]
    assert round(study.tables["differences"].query("metric == 'auc'").z.item(), 6) == 2.208984


@pytest.mark.parametrize("name", ["slope", "citl"])
def test_calibration_matches_glm(given, name):
    found, expected = metric(given, name), R["given"][name]
    assert [found.estimate, found.se] == pytest.approx(
        [expected["estimate"], expected["se"]], abs=1e-6
    )


def test_ici_matches_a_spline_in_glm(given):
    assert metric(given, "ici").estimate == pytest.approx(R["given"]["ici"], abs=1e-6)


def test_cutoffs_match_proc_and_binom_test(given):
    stated, youden = given.tables["cutoffs"].to_dict("records")
    assert [youden[name] for name in ("threshold", "specificity", "sensitivity")] == pytest.approx(
        R["given"]["youden"]
    )
    for name in ("sensitivity", "npv"):
        assert [stated[f"{name}_lower"], stated[f"{name}_upper"]] == pytest.approx(R["given"][name])


def test_r2_and_brier_match_rms(cox):
    study = nk.develop(PATIENTS, "y ~ rcs(age, 4) * sex + stage", bootstrap=0)
    assert metric(study, "r2").estimate == pytest.approx(R["anova"]["r2"], abs=1e-8)
    assert metric(study, "brier").estimate == pytest.approx(R["anova"]["brier"], abs=1e-8)
    assert metric(cox, "r2").estimate == pytest.approx(R["cox_risks"]["r2"], abs=1e-8)


@pytest.mark.parametrize("name", ["harrell", "uno"])
def test_concordance_matches_survival(cox, name):
    found = metric(cox, f"c_{name}")
    assert [found.estimate, found.se] == pytest.approx(R["cox_risks"][name], abs=1e-8)


def test_concordance_from_arrays(cox):
    found = nk.concordance(PATIENTS.months, PATIENTS.died, cox.model.predict(PATIENTS).risk_36)
    assert [found.value, found.se] == pytest.approx(R["cox_risks"]["harrell"], abs=1e-8)


def test_proportional_hazards_match_cox_zph(cox):
    tests = cox.tables["tests"]
    np.testing.assert_allclose(tests.proportional_chi_square, R["cox_risks"]["zph"], atol=1e-6)
    assert list(tests.proportional_df) == R["cox_risks"]["zph_df"]


def test_median_follow_up_is_by_reverse_kaplan_meier(cox):
    assert cox.value.flow.used.follow_up == R["observed"]["follow_up"]


@pytest.mark.parametrize("kind", ["survival", "competing"])
def test_auc_and_brier_match_risk_regression(kind):
    left, options = OUTCOMES[kind]
    table = PATIENTS.assign(one=R["timed"]["risk"], two=1 / (1 + np.exp(-PATIENTS.a)))
    study = nk.validate(
        ["column:one", "column:two"], table, outcome=left, **options | {"horizons": 30.5}
    )
    first, expected = (
        study.performance.query("model == 'one'").set_index("metric"),
        R["timed"][kind],
    )
    for name in ("auc", "brier"):
        assert first.estimate[name] == pytest.approx(expected[name], abs=1e-9)
        assert first.se[name] == pytest.approx(expected[f"{name}_se"], abs=1e-4)
    gap = study.value.comparisons[0].differences[1].estimate
    assert [-gap.value, gap.se] == pytest.approx([expected["gap"], expected["gap_se"]], abs=1e-4)
    observed, se = R["observed"][kind]
    assert first.estimate["oe_ratio"] == pytest.approx(observed / table.one.mean())
    assert first.se["oe_ratio"] == pytest.approx(se / table.one.mean())


@pytest.mark.parametrize(
    ("kind", "reference", "tolerance"),
    # rms stops its Cox refits early; "converged" is the same loop with coxph.
    [("binary", "binary", 1e-6), ("survival", "converged", 1e-6), ("survival", "survival", 2e-4)],
)
def test_optimism_matches_rms_on_the_same_resamples(kind, reference, tolerance):
    setup, options = setup_for(
        kind,
        "rcs(age, [45, 60, 75]) + log(psa) + stage + b + c",
        correction="optimism",
        **{"censor_at": "never"} if kind == "survival" else {},
    )
    resampler, rng = resampler_for(setup, options), np.random.default_rng(0)
    draws = np.array(R["resamples"], float)[:, positions(setup)]
    optimism = Resampled([resampler.replay(np.ascontiguousarray(w), rng).scores for w in draws])
    names = {"auc": "Dxy", "brier": "B"} if kind == "binary" else {"c_harrell": "Dxy"}
    for ours, theirs in (names | {"slope": "Slope", "r2": "R2"}).items():
        expected = R["optimism"][reference][theirs] / (2 if theirs == "Dxy" else 1)
        at = 0 if ours in ("auc", "brier") else None
        assert optimism.mean(ours, at) == pytest.approx(expected, abs=tolerance), ours


@pytest.mark.parametrize("kind", ["survival", "competing"])
def test_weights_from_a_model_of_censoring_match_risk_regression(kind):
    table = pd.read_csv(FOLDER / "lost.csv").assign(risk=lambda t: 1 - np.exp(-0.4 * np.exp(t.x)))
    coding = {"event": 1, "competing": 2} if kind == "competing" else {"event": [1, 2]}
    study = nk.validate("column:risk", table, outcome="Surv(years, status)", horizons=5, **coding)
    for name in ("auc", "brier"):
        # The baselines differ (Kalbfleisch-Prentice, Breslow), and we take the rates as known.
        found, expected = metric(study, name), R["lost"][kind]
        assert found.estimate == pytest.approx(expected[name], abs=2e-4)
        assert 1 <= found.se / expected[f"{name}_se"] < 1.1
