"""Ranges, quantiles and knots are round numbers, and no patient's own."""

import numpy as np
import pytest

from nomokit.model.coarsening import longest_time
from nomokit.model.knots import place_knots
from nomokit.model.learning import learn_design
from nomokit.model.parser import parse_formula
from nomokit.model.predictors import Numeric


def design_of(values, term="x"):
    columns = {"x": np.array(values, float)}
    return learn_design(parse_formula(f"y ~ {term}"), [Numeric("x")], columns).design


def skewed(rows, seed=1):
    return np.random.default_rng(seed).lognormal(2, 0.6, rows)


@pytest.mark.parametrize(
    ("values", "term", "ends"),
    [
        ([31, 50, 84], "x", (30, 85)),
        ([0, 1, 1], "x", (0, 1)),
        ([1, 2, 3], "x", (1, 3)),
        ([0.31, 7, 243.7], "x", (0.2, 260)),
        ([0.1, 0.2, 0.3], "x", (0.1, 0.3)),
        ([-12.34, 0, -0.037 + 40], "x", (-15, 40)),
        ([-93.1, -50, -0.37], "x", (-95, -0.2)),
        ([5.37, 20, 71.2], "x", (5, 75)),
        ([5.37, 20, 71.2], "log(x - 5)", (5.35, 75)),
        ([5.37, 20, 71.2], "I(1 / (75 - x))", (5, 71.5)),
    ],
)
def test_a_range_is_rounded_outward_as_far_as_its_terms_have_values(values, term, ends):
    assert design_of(values, term).predictors[0].range == ends


@pytest.mark.parametrize("seed", range(20))
def test_a_range_holds_every_patient_at_any_scale(seed):
    rng = np.random.default_rng(seed)
    values = (skewed(30, seed) - rng.choice([0, 9, -2000])) * 10.0 ** rng.integers(-9, 9)
    (found,) = design_of(values).predictors
    low, high = found.range
    assert values.min() - np.ptp(values) / 10 <= low < values.min()
    assert values.max() < high <= values.max() + np.ptp(values) / 10
    assert [low, *found.quantiles, high] == sorted([low, *found.quantiles, high])
    assert (low > 0) == (values.min() > 0)


@pytest.mark.parametrize("rows", [21, 101, 201])
def test_no_quantile_is_a_patients_value_but_the_mean_is_exact(rows):
    values = skewed(rows)
    (found,) = design_of(values).predictors
    assert not set(found.quantiles) & set(values)
    assert found.quantile(0.5) == pytest.approx(np.median(values), abs=0.05)
    assert (found.mean, found.sd) == pytest.approx((values.mean(), values.std(ddof=1)))


def test_a_small_cohorts_quantiles_do_not_follow_its_other_patients():
    values = np.sort(skewed(21))
    moved = values.copy()
    moved[[2, 7, 12, 18]] = values[[3, 8, 13, 19]]
    assert design_of(moved).predictors[0].quantiles == design_of(values).predictors[0].quantiles


def knots_of(values, term="rcs(x, 4)"):
    return design_of(values, term).terms[0].bases[0].shape.knots


def test_automatic_knots_are_rounded_only_under_200_patients():
    small, large = np.sort(skewed(199)), np.sort(skewed(200))
    assert knots_of(small) == tuple(place_knots(small, 4).round(1))
    assert knots_of(large) == tuple(place_knots(large, 4))
    assert knots_of(small, "rcs(x, [3.217, 7.77, 15.01])") == (3.217, 7.77, 15.01)


def test_rounding_loses_no_knot():
    values = np.concatenate([np.linspace(1, 1.001, 40), np.linspace(2, 300, 60)])
    assert len(set(knots_of(values, "rcs(x, 5)"))) == 5


def test_the_longest_follow_up_is_rounded_up():
    assert [longest_time(np.array([0, t])) for t in (60, 118.27, 7.0412)] == [60, 120, 7.1]
