import subprocess
import sys

import numpy as np
import pytest
from awkward_models import awkward_model, stated_model, two_lines
from random_models import KINDS, TERMS, random_model

from nomokit.errors import ModelError
from nomokit.expressions import parse
from nomokit.model.predictors import Numeric
from nomokit.model.terms import Basis, Lookup
from nomokit.nomography.points import points_scale, required_scale

INTERACTIONS = [
    ["sex * grade * smoker * arm"],
    ["age * bmi * pulse"],
    ["rcs(age, 3) * rcs(bmi, 3) * sex"],
    ["arm * age", "arm * stage", "arm * log(psa)"],
    ["age:bmi", "bmi:pulse"],
    ["age", "cut(age, [50, 70])", "age:log(age)"],
    ["cut(pressure, [120, 140]) * I(volume / cores)", "volume"],
]


def test_points_by_hand():
    scale = points_scale(two_lines())
    assert scale.per_unit == pytest.approx(25)
    assert (scale.longest, scale.most) == pytest.approx((100, 150))
    # Age 60 and PSA 25 give -5 + 3 + 2 = 0 log odds, and 25 + 50 points.
    assert scale.total(np.array([0.0])) == pytest.approx(75)


@pytest.mark.parametrize("terms", [TERMS, *INTERACTIONS])
@pytest.mark.parametrize(("seed", "kind"), list(enumerate(KINDS)))
def test_points_give_back_the_risk(terms, seed, kind):
    model, columns = random_model(seed, kind, terms)
    scale, columns = points_scale(model), model.design.with_derived(columns)
    points = np.array([scale.points(effect, effect.value(columns)) for effect in scale.effects])
    for horizon in model.risk_horizons:
        risk = model.risk(scale.linear_predictor(points.sum(axis=0)), horizon)
        assert risk == pytest.approx(
            model.risk(model.linear_predictor(columns), horizon), abs=1e-10
        )
    # A curve may dip a hair below its lowest round value.
    assert -0.5 < points.min() < points.max() < 100.5


@pytest.mark.parametrize("seed", range(10))
def test_points_add_up_at_any_scale(seed):
    model, columns = awkward_model(seed, 8)
    scale = points_scale(model)
    points = sum(scale.points(effect, effect.value(columns)) for effect in scale.effects)
    assert points == pytest.approx(scale.total(model.linear_predictor(columns)), abs=1e-6)


def test_terms_of_one_predictor_share_an_axis_and_a_ratio_has_its_own():
    model, _ = random_model(
        0, terms=["age", "log(age)", "volume", "I(volume / cores)"], lookup=False
    )
    assert [e.title for e in points_scale(model).effects] == ["age", "volume", "volume / cores"]


def test_separate_interactions_with_one_predictor_stay_separate():
    model, _ = random_model(0, terms=["arm * age", "arm * stage"], lookup=False)
    effects = points_scale(model).effects
    assert [(e.title, len(e.conditions)) for e in effects] == [("age × arm", 3), ("stage × arm", 3)]


def test_an_interaction_too_deep_to_draw_still_has_points():
    names = tuple("abcdefghijkl")
    model = stated_model([Numeric(name, range=(-1, 2)) for name in names], [names], [1e-3])
    # The product runs from -1 * 2^11 to 2^12.
    assert points_scale(model).per_unit == pytest.approx(100 / (2.048 + 4.096))


def test_a_printed_scale_is_kept():
    scale = points_scale(two_lines(points_per_unit=20))
    assert (scale.per_unit, scale.longest) == pytest.approx((20, 80))


def test_a_range_can_come_from_readings_or_from_the_parts_of_a_ratio():
    predictors = [
        Numeric("psa"),
        Numeric("volume", range=(20, 120)),
        Numeric("cores", range=(10, 20)),
        Numeric("density", expression=parse("volume / cores")),
    ]
    lookup = Basis("psa", Lookup((0.0, 10.0, 50.0), (0.0, 1.0, 2.0)))
    psa, density = points_scale(stated_model(predictors, [lookup, "density"], [1, -0.1])).domains
    assert (psa.low, psa.high, density.low, density.high) == (0, 50, 1, 12)


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (stated_model([], [], []), "No predictor in this model has any effect"),
        (stated_model([Numeric("a", range=(0, 1))], ["a"], [0]), "every patient has the same risk"),
        (stated_model([Numeric("a")], ["a"], [1]), "no range for 'a'"),
        (
            stated_model([Numeric("a", range=(0, 9))], [Basis("a", transform="log")], [1]),
            "is 0 to 9, but its logarithm",
        ),
    ],
)
def test_a_model_without_points_gives_none_or_the_reason(model, reason):
    assert points_scale(model) is None
    with pytest.raises(ModelError, match=reason):
        required_scale(model)


def test_points_need_no_heavy_library():
    script = "import sys, nomokit.nomography.points; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert not {"matplotlib", "pandas", "scipy", "numba"} & set(loaded.stdout.split())
