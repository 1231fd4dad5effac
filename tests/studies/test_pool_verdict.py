"""What a pooling concludes, and how often it is wrong."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, logit

import nomokit as nk
from nomokit.meta.counts import newcombe_se
from nomokit.meta.entries import enter
from nomokit.meta.funnels import funnels
from nomokit.meta.gaps import holm, model_gaps
from nomokit.meta.performance import MEASURES
from nomokit.meta.pooling import DERSIMONIAN_LAIRD, REML
from nomokit.meta.study import Study, Topic
from nomokit.meta.synthesis import synthesise


def model(name, aucs, cohorts=None, se=0.01, **columns):
    cohorts = cohorts or [f"{name}{at}" for at in range(len(aucs))]
    return pd.DataFrame({"study": list(cohorts), "model": name, "auc": aucs, "se": se, **columns})


def verdict(*models, **options):
    return " ".join(nk.pool(pd.concat(models, ignore_index=True), **options).verdict)


def test_a_clear_lead_is_called_so_and_indirect():
    text = verdict(model("Old", [0.68, 0.69, 0.70]), model("New", [0.80, 0.81, 0.82]))
    assert text.startswith("At worst, discrimination is moderate: AUC (Old) is 0.69")
    assert "New leads. Its discrimination is good: AUC 0.81" in text
    assert "Its lead over Old (0.69, moderate) is unlikely to be chance" in text
    assert "Comparisons are indirect" in text


def test_a_lead_that_only_an_unadjusted_p_supports_may_be_chance():
    pair = model("A", [0.78] * 3), model("B", [0.762] * 3)
    assert "is unlikely to be chance" in verdict(*pair)
    text = verdict(*pair, model("C", [0.77] * 3), model("D", [0.771] * 3))
    assert "A leads, but is not shown to be the best" in text
    assert "unlikely to be chance" not in text
    assert "allow for all 6 comparisons" in text


def test_cohorts_that_tested_both_models_overrule_the_pooled_lead():
    easy = model("A", [0.69, *[0.85] * 8], "xabcdefgh")
    text = verdict(easy, model("B", [0.71, 0.70, 0.70], "xyz"))
    assert "Its lead over B (0.70, moderate) is in doubt: it did worse in the cohort" in text


def test_a_lead_is_not_believed_on_a_fixed_effect_that_the_studies_reject():
    text = verdict(model("A", [0.75, 0.9, 0.8]), model("B", [0.7] * 3), effects="fixed")
    assert "is not shown: it rests on a fixed effect" in text


def test_a_poor_model_with_one_study_leads_the_verdict_and_the_warnings():
    result = nk.pool(pd.concat([model("A", [0.8, 0.81, 0.82]), model("B", [0.52])]))
    assert result.verdict[0].startswith("At worst, discrimination is poor: AUC (B) is 0.52")
    assert "Not ranked, with one study only: B (0.52, poor)" in result.verdict[1]
    assert result.findings[0].code == "poor-pooled-discrimination"


def test_an_average_does_not_hide_a_cohort_where_the_model_failed():
    result = nk.pool(model("A", [0.52, *[0.8] * 7]))
    assert "The lowest in any one cohort is 0.52 (A0)" in result.verdict[0]
    assert "so it may be poor there" in result.verdict[0]
    assert result.findings[0].message == "Discrimination is below 0.60 in 'A0'."


def test_an_interval_that_reaches_a_half_is_poor():
    assert "poor, as it is not shown to beat chance" in verdict(model("A", [0.7, 0.85]))


@pytest.mark.parametrize(
    ("metric", "value", "fault"),
    [("oe_ratio", 1.5, "too low"), ("citl", -0.5, "too high"), ("slope", 0.6, "too extreme")],
)
def test_miscalibration_comes_before_good_discrimination(metric, value, fault):
    table = model("A", [0.8] * 3, **{metric: value, f"{metric}_se": 0.05})
    assert verdict(table).startswith(f"Predicted risks are {fault}:")


def test_an_average_calibration_that_looks_right_shows_the_cohorts_behind_it():
    table = model("A", [0.8] * 3, oe_ratio=[0.5, 1, 2], oe_ratio_se=0.05)
    assert "includes the ideal, 1. Single cohorts range from 0.50 to 2.00." in verdict(table)


def test_development_cohorts_are_named_and_the_result_is_given_without_them():
    table = model("A", [0.9, 0.7, 0.7], development=["Yes", "no", None])
    assert "can flatter a model: 'A0'. Without them, AUC (A) goes from 0.78" in verdict(table)
    assert nk.pool(table).pooled.external_estimate[0] == pytest.approx(0.7)
    assert "were not checked for" in verdict(table.drop(columns="development"))
    assert "No cohort is marked" in verdict(table.assign(development=False))


def test_duplicates_are_named_or_said_not_to_have_been_looked_for():
    table = model("A", [0.7, 0.7, 0.8])
    assert "counted twice in 'A0' and 'A1'" in verdict(table.assign(n=[500, 500, 90]))
    assert "No two cohorts look like duplicates" in verdict(table.assign(n=[500, 400, 90]))
    assert "duplicated cohorts cannot be looked for" in verdict(table)


def test_small_study_effects_are_claimed_or_denied_only_from_ten_cohorts():
    n = np.geomspace(100, 5000, 12).round()
    noise = np.resize([0.01, -0.01, -0.01, 0.01], 12)
    level, tilted = (model("A", 0.7 + noise + x / n**0.5, se=0.4 / n**0.5, n=n) for x in (0, 1.5))
    assert "There is no sign that small studies differ" in verdict(level)
    assert "too few cohorts to tell" in verdict(level[:4])
    assert "p < 0.001, higher in the small), which may be publication bias" in verdict(tilted)
    assert "Small studies may differ" in verdict(tilted[::2])


def test_holm_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])


def test_the_trend_of_models_with_no_cohort_in_common_is_a_regression_with_an_intercept_each():
    rng = np.random.default_rng(1)
    parts = [
        model(name, rng.normal(mean, 0.04, 6), se=0.02, n=rng.integers(100, 2000, 6))
        for name, mean in (("A", 0.7), ("B", 0.8))
    ]
    result = nk.pool(pd.concat(parts), effects="dl")
    rows = result.studies.merge(result.pooled[["model", "tau2"]])
    root = (rows.effect_se**2 + rows.tau2).to_numpy() ** -0.5
    x = np.column_stack([rows.n**-0.5, rows.model == "A", rows.model == "B"]) * root[:, None]
    beta, squares, *_ = np.linalg.lstsq(x, rows.effect * root, rcond=None)
    t = beta[0] / np.sqrt(squares[0] / 9 * np.linalg.inv(x.T @ x)[0, 0])
    found = result.tables["small_studies"].loc[0, ["slope", "p"]]
    assert list(found) == pytest.approx([beta[0], 2 * stats.t.sf(abs(t), 9)])


def equal_models(rng, cohorts, estimator):
    """Four models, all with an AUC of 0.75, each tested in most of the same unequal cohorts."""
    n, shift = np.exp(rng.uniform(4.6, 8, cohorts)).round(), rng.normal(0, 0.25, cohorts)
    luck, syntheses = rng.normal(size=cohorts), []
    for name in "ABCD":
        entries = []
        for at in rng.permutation(cohorts)[: round(0.7 * cohorts)]:
            true, events = expit(logit(0.75) + shift[at] + rng.normal(0, 0.15)), round(n[at] / 5)
            error = newcombe_se(true, n[at], events) / true / (1 - true)
            seen = nk.Estimate(expit(logit(true) + error * (0.8 * luck[at] + 0.6 * rng.normal())))
            study = Study(str(at), "", Topic("auc", model=name), seen, n[at], events)
            entries.append(enter(study, MEASURES["auc"]))
        syntheses.append(synthesise(entries, MEASURES["auc"], estimator))
    return syntheses


def test_unbiased_studies_raise_the_alarm_no_more_often_than_the_level():
    rng = np.random.default_rng(2)
    found = [funnels(equal_models(rng, 12, DERSIMONIAN_LAIRD))[0].trend.p for _ in range(200)]
    assert np.mean(np.array(found) < 0.10) <= 0.10


def test_equal_models_are_seldom_told_apart():
    rng = np.random.default_rng(3)
    gaps = [model_gaps(equal_models(rng, 5, REML)) for _ in range(40)]
    assert np.mean([min(gap.adjusted_p for gap in each) < 0.05 for each in gaps]) <= 0.05
