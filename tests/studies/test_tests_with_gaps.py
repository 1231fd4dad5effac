"""Imputed values are no evidence, and what the imputation knows reaches every figure."""

import numpy as np
import pandas as pd
import pytest
from known_truth import LEFT, fading, normals, with_outcome

import nomokit as nk


def test_noise_is_not_selected_more_often_for_being_imputed():
    rng, kept = np.random.default_rng(0), 0
    for _ in range(100):
        table = normals(rng, 300, "a", "noise")
        table = with_outcome(rng, table, table.a, "binary")
        table.loc[rng.random(300) < 0.6, "noise"] = np.nan
        model = nk.fit(table, "y ~ a + noise", select="backward", criterion="p", imputations=10)
        kept += "noise" in set(model.coefficients.term)
    # The binomial's 99.9th centile at 5%.
    assert kept <= 13


def test_a_true_model_is_seldom_updated_on_imputed_patients():
    rng = np.random.default_rng(0)

    def patients(rows):
        table = normals(rng, rows, "a", "b")
        return with_outcome(rng, table, 0.8 * table.a + 0.5 * table.b, "binary")

    model, changed = nk.fit(patients(100_000), "y ~ a + b"), 0
    for table in map(patients, [400] * 100):
        table[["a", "b"]] = table[["a", "b"]].mask(rng.random((400, 2)) < 0.4)
        changed += nk.update(model, table, bootstrap=0, imputations=10).method != "none"
    assert changed <= 13


def test_subgroups_keep_their_own_calibration():
    rng = np.random.default_rng(0)
    table = normals(rng, 12_000, "a").assign(site=rng.choice(["north", "south"], 12_000))
    table["a"] += np.where(table.site == "north", 0.7, -0.7)
    table = with_outcome(rng, table, 1.2 * table.a, "binary")
    holed = table.assign(a=table.a.mask(rng.random(12_000) < 0.4))
    study = nk.validate(nk.fit(table[1:], "y ~ a"), holed, subgroups="site", imputations=5)
    ratios = [each.assessment.estimate("oe_ratio").value for each in study.value.each[0].subgroups]
    assert ratios == pytest.approx([1, 1], abs=0.05)


@pytest.mark.parametrize("kind", ["binary", "survival"])
def test_a_gap_that_curves_with_another_predictor(kind):
    rng, (left, options) = np.random.default_rng(0), LEFT[kind]
    z = rng.normal(size=20_000)
    table = pd.DataFrame({"x": 0.7 * z**2 + rng.normal(0, 0.5, 20_000), "z": z})
    whole = with_outcome(rng, table, 0.7 * table.x + 0.5 * z - 0.5, kind)
    holed = whole.assign(x=whole.x.mask(rng.random(20_000) < 0.3))
    full = nk.fit(whole, f"{left} ~ x + z", **options).coefficients.estimate
    imputed = nk.fit(holed, f"{left} ~ x + z", imputations=5, **options).coefficients.estimate
    assert list(imputed) == pytest.approx(list(full), rel=0.05)


def test_an_update_gives_no_risk_past_the_follow_up_that_it_used():
    rng = np.random.default_rng(0)
    model = nk.fit(fading(rng, 3000), "Surv(years, died) ~ x", horizons=2, censor_at="never")
    assert max(model.times) > 8
    assert max(nk.update(model, fading(rng, 3000), bootstrap=0).model.times) == 2


@pytest.mark.parametrize("kind", ["survival", "competing"])
def test_an_imputed_predictor_with_one_value_can_be_validated_and_updated(kind):
    rng, (left, options) = np.random.default_rng(0), LEFT[kind]
    table = pd.DataFrame({"f": (rng.random(400) < 0.3) * 1.0})
    model = nk.fit(with_outcome(rng, table, table.f, kind), f"{left} ~ f", **options)
    others = pd.DataFrame({"f": np.where(rng.random(100) < 0.2, np.nan, 0.0)})
    study = nk.update(model, with_outcome(rng, others, np.zeros(100), kind), bootstrap=5)
    assert "one-risk" in {finding.code for finding in study.findings}


def test_patients_are_known_again_from_single_precision(tmp_path):
    rng = np.random.default_rng(0)
    table = with_outcome(rng, normals(rng, 300, "a").round(2), np.zeros(300), "survival")
    table = table.assign(months=(table.years * 12).round(1) + 0.1)[["a", "months", "died"]]
    model = nk.fit(table, "Surv(months, died) ~ a", horizons=60)
    table.astype("float32").to_stata(tmp_path / "own.dta", write_index=False)
    assert set(nk.validate(model, tmp_path / "own.dta").performance.cohort) == {"apparent"}
