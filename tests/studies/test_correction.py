"""Corrected figures against the truth in new patients. The patients are simulated."""

import numpy as np
import pytest
from from_r import PATIENTS, metric
from known_truth import LEFT, normals, text_of, with_outcome

import nomokit as nk
from nomokit.metrics.correction import Resampled, corrected, overfit, share_lost

NAMES = [f"x{at}" for at in range(10)]
EFFECTS = np.append([0.7, 0.5, 0.3], np.zeros(7))


def cohort(seed, kind, rows, effects=EFFECTS):
    rng = np.random.default_rng(seed)
    table = normals(rng, rows, *NAMES)
    return with_outcome(rng, table, table @ effects, kind)


def developed(table, kind, **more):
    left, options = LEFT[kind]
    return nk.develop(table, f"{left} ~ {' + '.join(NAMES)}", jobs=1, **options | more)


def test_the_rule_is_efron_and_tibshiranis():
    apparent, out_of_bag, chance = 0.1, 0.3, 0.5
    rate = (out_of_bag - apparent) / (chance - apparent)
    weight = 0.632 / (1 - 0.368 * rate)
    ours = apparent - share_lost(overfit(apparent, out_of_bag, chance)) * (apparent - chance)
    assert ours == pytest.approx((1 - weight) * apparent + weight * out_of_bag)
    assert share_lost(overfit(0.7, [0.45, 0.75], 0.5)) == pytest.approx([1, 0])


@pytest.mark.parametrize("kind", LEFT)
def test_noise_corrects_to_chance_and_is_not_said_to_help(kind):
    studies = [
        developed(cohort(seed, kind, 200, 0 * EFFECTS), kind, bootstrap=40) for seed in range(30)
    ]
    areas = [metric(study, "auc", "corrected") for study in studies]
    assert np.mean([area.estimate for area in areas]) < 0.535
    assert sum(area.lower > 0.5 for area in areas) <= 3
    assert np.mean([study.value.internal.corrected.slope.value for study in studies]) < 0.25
    assert sum("beats treating everyone" in repr(study) for study in studies) <= 1


@pytest.mark.parametrize("kind", ["binary", "survival"])
def test_small_cohorts_are_corrected_to_the_truth(kind):
    future, gaps, held = cohort(10**6, kind, 20_000), [], []
    for seed in range(40):
        study = developed(cohort(seed, kind, 150), kind, bootstrap=50)
        risk = study.model.predict(future).filter(like="risk").iloc[:, 0]
        youden, area = study.tables["cutoffs"].iloc[0], metric(study, "auc", "corrected")
        true_area = nk.auc(future.case, risk).value
        sensitivity = (risk[future.case == 1] > youden.threshold).mean()
        brier = metric(study, "brier", "corrected").estimate - ((future.case - risk) ** 2).mean()
        gaps.append(
            [
                area.estimate - true_area,
                brier,
                youden.corrected_sensitivity - sensitivity,
                youden.sensitivity - sensitivity,
            ]
        )
        held.append(area.lower < true_area < area.upper)
    *errors, flattery = np.mean(gaps, axis=0)
    assert (np.abs(errors) < [0.02, 0.015, 0.04]).all()
    assert flattery > 0.07
    assert sum(held) >= 35


def test_a_large_cohort_gets_harrells_figure_and_hardly_a_wider_interval():
    table = cohort(1, "binary", 5000)
    default, harrell = developed(table, "binary"), developed(table, "binary", correction="optimism")
    own, theirs, apparent = (
        metric(s, "auc", c)
        for s, c in ((default, "corrected"), (harrell, "corrected"), (default, "apparent"))
    )
    assert own.estimate == pytest.approx(theirs.estimate, abs=0.003)
    assert 1 <= own.se / apparent.se < 1.15
    assert theirs.upper - theirs.lower == pytest.approx(apparent.upper - apparent.lower)
    assert "the .632+ bootstrap" in text_of(default)
    assert "Harrell's bootstrap" in text_of(harrell)


@pytest.mark.parametrize("method", ["auto", "optimism"])
def test_no_single_resample_drives_the_slope(method):
    internal = nk.develop(PATIENTS, "y ~ age + stage + a", correction=method).value.internal
    scores = [replay.scores for replay in internal.bootstrap.replays]
    for wild in (-900.0, 900.0):
        spoilt = Resampled([scores[0] | {("slope", None): wild}, *scores[1:]])
        found = corrected(internal.apparent, spoilt, method).slope.value
        assert found == pytest.approx(internal.corrected.slope.value, abs=0.02)


@pytest.mark.parametrize("kind", LEFT)
def test_a_corrected_table_keeps_its_totals_and_feeds_the_impact(kind):
    study = developed(cohort(1, kind, 200), kind, thresholds=0.3, bootstrap=30)
    table = study.tables["cutoffs"]
    for first, second in (("true_positive", "false_positive"), ("true_positive", "false_negative")):
        totals = table[f"corrected_{first}"] + table[f"corrected_{second}"]
        np.testing.assert_allclose(totals, table[first] + table[second])
    assert (table.corrected_sensitivity < table.sensitivity).all()
    np.testing.assert_allclose(study.tables["impact"].found, 5 * table.corrected_true_positive)


def test_validation_corrects_a_cutoff_that_it_chose_and_no_other():
    future, gaps = cohort(10**6, "binary", 50_000), []
    for seed in range(60):
        study = nk.validate("column:risk", cohort(seed, "binary", 120), outcome="y", thresholds=0.3)
        stated, youden = study.value.each[0].assessment.horizons[0].cutoffs
        assert stated.corrected is None
        flagged = (future.risk > youden.threshold.risk).groupby(future.y).mean()
        gaps.append(np.array([youden.youden, youden.corrected.youden]) - (flagged[1] - flagged[0]))
    apparent, honest = np.mean(gaps, axis=0)
    assert apparent > 0.06
    assert abs(honest) < 0.035


def test_a_benefit_is_claimed_where_the_band_supports_it_and_names_its_cohort():
    study = developed(
        cohort(1, "binary", 1500), "binary", external={"Lyon": cohort(2, "binary", 1500)}
    )
    claims = [line for line in study.summary.verdict if "beats treating everyone" in line]
    assert "in the development patients (corrected) and at thresholds" in claims[0]
    assert claims[0].endswith("in Lyon.")
    curve = study.tables["decision_curve"].query("cohort == 'apparent'")
    supported = curve.threshold[curve.corrected_lower > curve.treat_all.clip(lower=0)]
    assert f"thresholds of {supported.min():.0%} to" in claims[0]


@pytest.mark.parametrize("kind", LEFT)
def test_a_stage_gets_a_point_for_each_level_and_no_curve(kind):
    left, options = LEFT[kind]
    rng = np.random.default_rng(1)
    stage = normals(rng, 900).assign(
        stage=rng.choice(["I", "II", "III", "IV"], 900, p=[0.6, 0.25, 0.1, 0.05])
    )
    table = with_outcome(
        rng, stage, stage.stage.map({"I": -0.5, "II": 0, "III": 0.5, "IV": 1}), kind
    )
    study = nk.develop(
        table[:500], f"{left} ~ stage", external=table[500:], bootstrap=20, **options
    )
    points = study.tables["calibration"].query("cohort == 'external'")
    assert sorted(points.n) == sorted(table.stage[500:].value_counts())
    ici = np.average((points.observed - points.predicted).abs(), weights=points.n)
    assert metric(study, "ici", "external").estimate == pytest.approx(ici)
    assert metric(study, "ici", "corrected").estimate < 0.05
    assert "Smooth" not in str(
        [each.get_text() for each in study.figures["calibration"].legends[0].texts]
    )
    assert "spline of the predicted risk" not in text_of(study)


def test_perfect_discrimination_still_has_an_interval():
    few, many = (nk.auc([0] * size + [1] * size, np.arange(2 * size)) for size in (5, 100))
    assert few.value == many.value == few.upper == 1
    assert 0.5 < few.lower < 0.8 < 0.95 < many.lower < 1
    table = PATIENTS[:40].assign(a=lambda t: t.a + 20 * t.y)
    assert metric(nk.develop(table, "y ~ a", bootstrap=20), "auc", "corrected").lower < 0.95
