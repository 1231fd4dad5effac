"""The meta-analysis of the Karakiewicz, Kattan and Cindolo nomograms for renal cancer.

Its conversions reproduce. Its pooled figures do not follow from its own equations, so the pooled
values here are those equations' and metafor's; the last test shows the likely cause.
"""

import math
from importlib.resources import files

import numpy as np
import pytest

import nomokit as nk
from nomokit.meta.pooling import FIXED, pool_effects
from nomokit.meta.scales import WALTER, ScaledEstimate

RENAL = files("nomokit.examples") / "data" / "renal.csv"


def row(model="Kattan", outcome="DFS", **options):
    return nk.pool(RENAL, **options).pooled.set_index(["model", "outcome"]).loc[model, outcome]


def test_the_seven_conversions():
    odds_ratios = (4.32, 2.97, 3.89, 8.47, 8.82, 6.52, 2.61)
    areas = [round(WALTER.back(math.log(each)), 3) for each in odds_ratios]
    assert areas == [0.728, 0.675, 0.713, 0.810, 0.814, 0.780, 0.655]
    assert WALTER.back(0) == 0.5


@pytest.mark.parametrize("odds", [0.2, 1.5, 6, 300])
def test_equations_1_and_3_as_printed(odds):
    area = odds / (odds - 1) ** 2 * (odds - 1 - math.log(odds))
    se_odds = 0.02 * (odds - 1) ** 3 / ((odds + 1) * math.log(odds) - 2 * (odds - 1))
    effect = WALTER.effect(nk.Estimate(area, se=0.02))
    assert (effect.value, effect.se) == pytest.approx((math.log(odds), se_odds / odds))


def test_patients_in_the_table_match_the_text():
    assert (row().studies, row().patients, row("Cindolo").patients) == (9, 6036, 4045)


def test_events_are_set_against_the_patients_of_their_own_studies():
    totals = nk.pool(RENAL, event_rate=0.18).tables["totals"]
    found = totals.query("model == 'Postoperative Karakiewicz' & outcome == 'CSS'")
    assert found[["studies", "patients"]].to_numpy().tolist() == [[7, 12838], [3, 2038]]
    assert found.events.isna().tolist() == [True, False]
    counted = totals.dropna(subset="events")
    assert list(counted.event_free) == pytest.approx(list(1 - counted.events / counted.patients))


def test_kattan_by_walter_with_a_fixed_effect():
    found = row(method="walter", effects="fixed")
    assert [round(found[key], 2) for key in ("odds_ratio", "or_lower", "or_upper")] == [
        6.03,
        5.22,
        6.97,
    ]
    assert (round(found.estimate, 3), round(found.q, 1), round(found.i2)) == (0.771, 53.1, 85)


@pytest.mark.parametrize("effects", [None, "random", "dl"])
def test_kattan_by_walter_with_random_effects(effects):
    found = row(method="walter", effects=effects)
    ours = [found.odds_ratio, found.or_lower, found.or_upper, found.estimate]
    assert ours == pytest.approx([5.3365, 3.4750, 8.1952, 0.7554], abs=5e-5)


def test_kattan_by_the_default_method():
    found = row()
    keys = ["estimate", "lower", "upper", "tau2", "prediction_lower", "prediction_upper"]
    expected = [0.75599, 0.69982, 0.80458, 0.12001, 0.56495, 0.88083]
    assert list(found[keys]) == pytest.approx(expected, abs=5e-6)
    assert round(found.i2, 1) == 84.2


def test_the_table_is_audited():
    result = nk.pool(RENAL)
    serious = " ".join(each.message for each in result.findings if each.serious)
    assert "(--event-rate assumes one): 'Cindolo 2013'" in serious
    assert result.studies.left_out.count() == 9
    serious = " ".join(each.message for each in nk.pool(RENAL, event_rate=0.18).findings)
    assert "'Karakiewicz 2009b' and 'Kutikov 2010' look like duplicates" in serious
    differences = result.differences.set_index(["outcome", "model", "versus"])
    assert differences.shared_cohorts["DFS", "Kattan", "Cindolo"] == 4


def test_weighting_by_the_wrong_standard_error_comes_near_the_printed_figures():
    studies = nk.pool(RENAL, method="walter").studies.query("model == 'Kattan' & outcome == 'DFS'")
    mistaken = map(ScaledEstimate, studies.effect, studies.effect_se * np.exp(studies.effect))
    fit = pool_effects(list(mistaken), FIXED)
    assert (round(math.exp(fit.mean.value), 2), fit.i2) == (2.88, 0)
