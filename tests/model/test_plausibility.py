"""Real patients get a risk, and typing slips get none."""

import numpy as np
import pytest
from awkward_models import stated_model

import nomokit as nk
from nomokit.model.file import model_json, parse_model
from nomokit.model.plausibility import Standing, bounds_of
from nomokit.model.predictors import Numeric

AGE = Numeric("age", range=(24, 90), mean=55, sd=13, whole=True)
NODES = Numeric("nodes", range=(0, 34), mean=2.7, sd=4.4, whole=True)
PGR = Numeric("pgr", range=(0, 5000), mean=160, sd=290, whole=True)
TYPED = """
outcome = {{ kind = "binary" }}
predictors.x = {{ range = [0, 10]{predictor} }}
{source}
risk_groups = {{ names = ["Low", "High"], {groups} }}
"""
TABLE = "coefficients.x = 0.5\nbaseline.intercept = -2"
DRAWING = """points.x = { values = [0, 10], points = [0, 100] }
points_per_unit = 20
risk_axis = [{ points = [40], risk = [0.5] }]"""


def typed(groups="risk = [0.5]", source=TABLE, predictor=""):
    return parse_model(TYPED.format(groups=groups, source=source, predictor=predictor))


@pytest.mark.parametrize(
    ("predictor", "usable", "outside", "refused"),
    [
        (AGE, [24, 64.6, 90], [18, 101], [-60, 6.6, 660]),
        (Numeric("age", unit="years", range=(18, 95)), [18], [17, 104], [166, 660]),
        (Numeric("age"), [0, 64.6, 104], [], [-60, 660]),
        (Numeric("age", unit="days"), [660], [], []),
        (Numeric("age", range=(0, 15), mean=6, sd=4, whole=True), [4.5], [17], [-1]),
        (NODES, [0, 34], [45], [-3, 4.5, 45.5, 340, 999]),
        (PGR, [12.5], [9000], [-1, 99999]),
        (Numeric("size", unit="cm", range=(1, 15), mean=5, sd=3, whole=True), [4.5], [0.4], [150]),
        (Numeric("psa", range=(4, 18), mean=8, sd=3.3), [6.57], [0.1, 60], [-1, 657]),
        (Numeric("height", range=(150, 195), mean=170, sd=9), [170], [135, 215], [0, 1.7, 1700]),
        (Numeric("year", range=(1995, 2019), mean=2007, sd=7), [2000], [2035], [20, 20190]),
        (Numeric("change", range=(-5, 10), mean=2, sd=3), [-3], [-20, 30], [-99, 99]),
        (Numeric("dose", range=(1e-9, 9e-9), mean=5e-9, sd=2e-9), [2e-9], [0, 2e-8], [1e-6]),
        (Numeric("treated", range=(0, 1), mean=0.3, whole=True), [0, 1], [], [-1, 0.5, 2]),
        (Numeric("psa", range=(1, 50), possible=(0, 5000)), [1], [0, 5000], [5001]),
    ],
    ids=lambda each: getattr(each, "name", ""),
)
def test_standing(predictor, usable, outside, refused):
    found = bounds_of(predictor).standing(np.array([np.nan, *usable, *outside, *refused]))
    expected = [0] * (1 + len(usable)) + [1] * len(outside) + [2] * len(refused)
    assert np.minimum(found, Standing.TOO_FAR).tolist() == expected


def test_predict_says_why_a_row_has_no_risk():
    model = nk.Model(stated_model([NODES, Numeric("marker")], ["nodes", "marker"], [0.1, 0.05]))
    table = model.predict({"nodes": [-3, 4.5, 3, 45], "marker": [30, 30, 300, 30]})
    assert table.note.tolist() == [
        "nodes is too far outside the model's range (0 to 34)",
        "nodes is not a whole number",
        "a value is too extreme to score",
        "nodes is outside the model's range (0 to 34)",
    ]
    assert table.risk.notna().tolist() == [False, False, False, True]
    refusal, extrapolation = sorted(table.attrs["findings"], key=lambda text: "No risk" not in text)
    assert (
        "No risk for 2 rows. The model takes 'nodes' only as a whole number from 0 to 170"
        in refusal
    )
    assert "in 1 of 4 patients" in extrapolation


def test_a_point_that_may_group_thousands_is_not_guessed(tmp_path):
    model = nk.Model(stated_model([PGR, AGE], ["pgr", "age"], [1e-3, 0]))

    def scores(*cells, **options):
        (tmp_path / "a.csv").write_text("pgr,age\n" + "".join(f"{c},60.000\n" for c in cells))
        return 1000 * model.predict(tmp_path / "a.csv", **options).linear_predictor

    np.testing.assert_allclose(scores("1.200", "40", "1.2000"), [1.2, 40, 1.2])
    np.testing.assert_allclose(scores("1.200", "40", "99.000"), [np.nan, 40, 99])
    np.testing.assert_allclose(scores("1.200", decimal="point"), [1.2])
    np.testing.assert_allclose(model.predict({"pgr": 1.234, "age": 60}).linear_predictor, 1.234e-3)
    assert "--decimal" in model.predict({"pgr": "1.200", "age": 60}).attrs["findings"][0]


@pytest.mark.parametrize(
    ("groups", "source"),
    [("risk = [0.5]", TABLE), ("linear_predictor = [0]", TABLE), ("points = [40]", DRAWING)],
)
def test_typed_groups_end_the_table_and_take_in_their_upper_edge(groups, source):
    model = typed(groups, source, ", whole = true, possible = [0, 12]")
    assert parse_model(model_json(model)) == model
    table = nk.Model(model).predict({"x": [4, 5, 4.5, 13], "who": list("abcd")}, id="who")
    assert list(table)[-2:] == ["who", "prognostic_group"]
    assert table.prognostic_group.tolist() == ["Low", "High", "", ""]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"groups": "risk = [0.2, 0.5]"}, r"`risk_groups.risk` has 2 entries but needs 1"),
        ({"groups": "risk = [50]"}, r"`risk_groups.risk\[1\]`"),
        ({"groups": "points = [40]"}, r"goes only with a \[points\] table"),
        ({"groups": "risk = [0.5], points = [40]"}, "Keep one"),
        ({"source": "coefficients.x = 0.5"}, "gives no absolute risk"),
        ({"predictor": ", possible = [1, 20]"}, "`predictors.x.possible` must rise"),
    ],
)
def test_a_mistake_in_groups_or_limits_names_its_key(changes, message):
    with pytest.raises(nk.ModelError, match=message):
        typed(**changes)


def test_cindolos_groups_part_at_a_score_of_1_2():
    table = nk.predict("cindolo-2003", {"symptoms": ["no", "no", "yes"], "size": [9.2, 9.3, 1]})
    assert [name.split()[0] for name in table.prognostic_group] == ["Low", "High", "High"]


@pytest.mark.parametrize("name", ["kattan-2001", "cindolo-2003"])
def test_the_renal_models_are_for_non_metastatic_disease(name):
    assert "non-metastatic" in nk.load(name).value.origin.population
