from itertools import product

import numpy as np
import pytest

from nomokit.errors import ModelError
from nomokit.model.file import model_json, parse_model

BINARY = 'outcome = { kind = "binary" }'
SURVIVAL = 'outcome = { kind = "survival", time_unit = "years" }'
SCALED = f"points_per_unit = 20\n{BINARY}"
DECLARED = {
    "age": "{}",
    "sex": '{ levels = ["female", "male"] }',
    "arm": '{ levels = ["A", "B", "C"] }',
}
AGE = "age = { values = [30, 90], points = [0, 120] }"
# The log odds are (points − 60) / 20: 20 log 9 is 43.944.
RISKS = "[[risk_axis]]\nrisk = [0.1, 0.5, 0.9]\npoints = [16.056, 60, 103.944]"


def drawn(axes, rest="", head=BINARY):
    declared = "\n".join(f"{name} = {keys}" for name, keys in DECLARED.items() if name in axes)
    model = parse_model(f"{head}\n[predictors]\n{declared}\n[points]\n{axes}\n{rest}")
    assert parse_model(model_json(model)) == model
    return model


def scores(model, **values):
    return model.linear_predictor({key: np.array(each, float) for key, each in values.items()})


@pytest.mark.parametrize(
    ("axis", "ages", "points"),
    [
        (AGE, [30, 45, 100], [0, 30, 140]),
        ("age = { values = [90, 30], points = [0, 120] }", [30, 75], [120, 30]),
        ("age = { values = [30, 50, 90], points = [40, 0, 20] }", [20, 40, 70], [60, 20, 10]),
        ('"log(age)" = { values = [10, 90], points = [0, 100] }', [30], [50]),
        ('"log(age)" = { values = [10, 40, 90], points = [0, 10, 0] }', [20, 60], [5, 5]),
        ('"cut(age, [50, 70])" = [5, 0, 30]', [50, 51, 71], [5, 0, 30]),
    ],
)
def test_axes_give_back_their_points(axis, ages, points):
    assert 20 * scores(drawn(axis, head=SCALED), age=ages) == pytest.approx(points)


def test_a_risk_axis_gives_the_scale_the_intercept_and_the_fit():
    model = drawn(f"{AGE}\nsex = {{ male = 0, female = 10 }}", RISKS)
    assert model.points_per_unit == pytest.approx(20, abs=0.001)
    assert model.design.by_name["age"].range == (30, 90)
    assert scores(model, age=[60, 55], sex=[1, 0]) == pytest.approx([0, 0], abs=1e-9)
    assert model.origin.history[1] == (
        "A scale of 20 points for one unit of log odds fits its 3 readings of risk to within "
        "0.0000 in risk and 0.0 points."
    )


def test_horizons_share_one_scale():
    def axis(horizon, survival):
        readings = [survival ** np.exp(points / 40) for points in (0, 50, 100)]
        values = ", ".join(map(str, readings))
        return f"[[risk_axis]]\nhorizon = {horizon}\npoints = [0, 50, 100]\nsurvival = [{values}]\n"

    model = drawn(AGE, axis(5, 0.9) + axis(3, 0.95), SURVIVAL)
    assert (model.horizons, model.points_per_unit) == ((3, 5), pytest.approx(40))
    assert model.risk(scores(model, age=[70]), 5) == pytest.approx(1 - 0.9 ** np.exp(2))
    assert model.risk(scores(model, age=[70]), 3) == pytest.approx(1 - 0.95 ** np.exp(2))


@pytest.mark.parametrize(
    "readings",
    [
        [([30, 90], [0, 50]), ([30, 90], [10, 90]), ([20, 80], [40, 5])],
        [([30, 50, 90], [0, 40, 50]), ([30, 90], [10, 90]), ([30, 70, 80, 90], [9, 0, 3, 30])],
        [([30, 50, 90], [0, 40, 50]), ([30, 50, 90], [5, 45, 55]), ([30, 90], [1, 2])],
    ],
)
def test_an_interaction_has_an_axis_for_each_level(readings):
    lines = (
        f"{arm} = {{ values = {values}, points = {points} }}"
        for arm, (values, points) in zip("ABC", readings, strict=True)
    )
    model, ages = drawn('[points."age:arm"]\n' + "\n".join(lines), head=SCALED), range(30, 81)
    for arm, (values, points) in enumerate(readings):
        found = 20 * scores(model, age=ages, arm=[arm] * len(ages))
        assert found == pytest.approx(np.interp(ages, values, points), abs=1e-9)


def test_an_interaction_of_two_categories():
    axes = '"arm:sex" = { male = { A = 7, B = 1, C = 30 }, female = { A = 2, B = 0, C = 11 } }'
    sex, arm = zip(*product(range(2), range(3)), strict=True)
    found = 20 * scores(drawn(axes, head=SCALED), arm=arm, sex=sex)
    assert found == pytest.approx([2, 0, 11, 7, 1, 30])


def test_a_patient_between_two_stated_values_is_read_between_their_axes():
    axes = """[points."sex:age"]
        40 = { female = 0, male = 10 }
        "60.5" = { female = 20, male = 50 }
        80 = { female = 30, male = 40 }"""
    found = 20 * scores(drawn(axes, head=SCALED), age=[40, 50.25, 60.5, 80], sex=[1, 1, 0, 1])
    assert found == pytest.approx([10, 30, 20, 40])


def test_unknown_origins_give_the_scale_but_no_risk_and_no_points():
    model = drawn("age = { per_unit = 2 }", RISKS)
    assert (model.baseline, model.points_per_unit) == (None, None)
    assert model.coefficients == pytest.approx([0.1], abs=1e-5)
    assert "not where each axis starts" in model.origin.history[-1]


def test_points_that_lower_the_risk_must_be_confirmed():
    falling = RISKS.replace("0.1, 0.5, 0.9", "0.9, 0.5, 0.1")
    with pytest.raises(ModelError, match="`risk` and `survival` are not swapped"):
        drawn(AGE, falling)
    worked = "\n[[worked]]\npatient = { age = 82 }\npoints = 104\nrisk = 0.1"
    model = drawn(AGE, falling + worked, f"more_points_lower_risk = true\n{BINARY}")
    assert model.coefficients[0] < 0
    assert model.points_per_unit is None


@pytest.mark.parametrize(
    ("axes", "rest", "message"),
    [
        (AGE, "", "`risk_axis` is missing, so the scale.*or `points_per_unit`"),
        (AGE, RISKS.replace("60", "70"), r"`risk_axis\[1\]` does not lie.*reading is at 70 points"),
        (AGE, "[[risk_axis]]\nrisk = [0.001, 0.002, 0.01]\npoints = [0, 40, 46]", "does not lie"),
        (AGE, "[[risk_axis]]\nrisk = [0.1, 0.9]\npoints = [0, 9]", "Read three or more"),
        (AGE, RISKS.replace("0.1, 0.5, 0.9", "10, 50, 90"), "write 35% as 0.35"),
        (AGE, RISKS.replace("60, ", ""), r"`risk_axis\[1\].points` has 2 entries but needs 3"),
        (AGE, RISKS + "\nhorizon = 5", "horizon` does not apply to a binary outcome"),
        (AGE, f"{RISKS}\n{RISKS}", "a binary outcome has one"),
        (AGE, RISKS + "\n[baseline]\nintercept = 1", r"`baseline` does not go with \[points\]"),
        (AGE, RISKS + "\n[[worked]]\npatient = { age = 60 }\npoints = 62", "typed gives 60"),
        ("age = 2", RISKS, "`points.age` must give readings off the axis"),
        ("age = { values = [30], points = [0] }", RISKS, "needs two readings or more"),
        ("age = { values = [3, 9], points = [0] }", RISKS, "`points.age.points` has 1 entry"),
        ("age = { values = [3, 90, 9], points = [0, 1, 2] }", RISKS, "values` are out of order"),
        ("age = { value = [3, 9], points = [0, 1] }", RISKS, "Did you mean 'values'"),
        ('"log(age)" = { values = [0, 9], points = [0, 1] }', RISKS, r"log\(age\) has no value"),
        ('"rcs(age, [1, 2, 3])" = {}', RISKS, "needs no curve"),
        ("arm = { B = 5, C = 9 }", RISKS, "`points.arm` has nothing for 'A'"),
        ('"sex:age" = {}', RISKS, "an axis for each of two or more values of 'age'"),
        ('"age:sex:arm" = {}', RISKS, "must name two predictors"),
    ],
)
def test_a_mistake_in_a_drawing_names_its_key_and_remedy(axes, rest, message):
    with pytest.raises(ModelError, match=message):
        drawn(axes, rest)
