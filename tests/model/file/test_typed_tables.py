from math import exp, log, sqrt

import numpy as np
import pytest

from nomokit.errors import ModelError
from nomokit.model.file import model_json, parse_model

BINARY = 'outcome = { kind = "binary" }'
SURVIVAL = 'horizons = [5, 3]\noutcome = { kind = "survival", time_unit = "years" }'
COMPETING = SURVIVAL.replace("survival", "competing")
AGE = "age = { range = [30, 90] }"
STAGE = 'stage = { levels = ["I", "II", "III"] }'
SEX = 'sex = { levels = ["female", "male"] }'


def typed(predictors, effects, rest="", head=BINARY, table="coefficients"):
    model = parse_model(f"{head}\n[predictors]\n{predictors}\n[{table}]\n{effects}\n{rest}")
    assert parse_model(model_json(model)) == model
    return model


def score(model, **values):
    return model.linear_predictor({k: np.array([float(v)]) for k, v in values.items()})[0]


def risk(model, horizon=None, **values):
    return model.risk(np.array([score(model, **values)]), horizon)[0]


@pytest.mark.parametrize(
    ("line", "at_70"),
    [
        ("age = 0.05", 3.5),
        ("age = { value = 0.5, per = 10 }", 3.5),
        ('"log(age)" = 2', 2 * log(70)),
        ('"log2(age - 6)" = 0.5', 3),
        ('"sqrt(age)" = -1', -sqrt(70)),
        ('"poly(age, 2)" = [0.1, -0.001]', 7 - 4.9),
        ('"cut(age, [50, 70, 80])" = [1, 2, 3]', 1),
        # Harrell's formula, with only the first two knots passed.
        ('"rcs(age, [40, 60, 80])" = [0.1, -0.2]', 7 - 0.2 * (30**3 - 2 * 10**3) / 40**2),
    ],
)
def test_each_shape_by_algebra(line, at_70):
    assert score(typed(AGE, line, "[baseline]\nintercept = -1"), age=70) == pytest.approx(at_70 - 1)


@pytest.mark.parametrize(
    ("line", "effects"),
    [
        ("stage = { II = 1, III = 3 }", [0, 1, 3]),
        ("stage = { iii = 3, I = 0, ii = 1 }", [0, 1, 3]),
        ("stage = { I = -1, III = 2 }", [-1, 0, 2]),
        ("stage = { I = -1, II = 0, III = 2 }", [-1, 0, 2]),
        ("stage = { I = 1, II = 2, III = 4 }", [1, 2, 4]),
        ("stage = { II = 0, III = 2 }", [0, 0, 2]),
        ("\"factor(stage, merge={'late': ['II', 'III']})\" = { late = 2 }", [0, 2, 2]),
        ("\"factor(stage, ref='III')\" = { I = -3, II = -2 }", [-3, -2, 0]),
    ],
)
def test_levels_get_exactly_the_values_typed(line, effects):
    model = typed(STAGE, line)
    assert [score(model, stage=level) for level in range(3)] == pytest.approx(effects)


def test_interactions_follow_the_main_effects_reference():
    lines = """
        "stage:sex" = { "I:male" = 10, "III:male" = 20 }
        "stage:poly(age, 2)" = { III = [0.3, 0.004], I = [0.1, 0.002] }
        stage = { I = -1, III = 2 }
        sex = { male = 100 }
    """
    model = typed(f"{AGE}\n{STAGE}\n{SEX}", lines)
    found = [score(model, age=10, stage=stage, sex=1) for stage in range(3)]
    assert found == pytest.approx([100 - 1 + 10 + 1.2, 100, 100 + 2 + 20 + 3.4])


def test_ratio_predictors_named_or_in_the_formulas_notation():
    parts = '"gland volume" = {}\ncores = {}'
    named = typed(parts + '\ndensity = { ratio = ["gland volume", "cores"] }', "density = 2")
    inline = typed(parts, '"I(`gland volume` / cores)" = 2')
    for model in (named, inline):
        assert [predictor.name for predictor in model.design.inputs] == ["gland volume", "cores"]
        assert score(model, cores=12, **{"gland volume": 42}) == 7


def test_odds_ratios_multiply_the_odds():
    lines = "age = { value = 1.6, per = 10 }\nstage = { I = 1, II = 2, III = 0.5 }"
    model = typed(f"{AGE}\n{STAGE}", lines, "[baseline]\nintercept = -3", table="odds_ratios")
    odds = exp(-3) * 1.6**6 * 2
    assert risk(model, age=60, stage=1) == pytest.approx(odds / (1 + odds))


@pytest.mark.parametrize(
    "centre", [f"{6 * log(1.2) + 0.4 * log(2)}", "{ age = 60, sex = { male = 0.4 } }"]
)
def test_survival_is_the_baseline_to_the_power_of_the_centred_hazard_ratio(centre):
    lines = "age = { value = 1.2, per = 10 }\nsex = { male = 2 }"
    baseline = f"[baseline]\nsurvival = [0.8, 0.9]\ncentre = {centre}"
    model = typed(f"{AGE}\n{SEX}", lines, baseline, SURVIVAL, "hazard_ratios")
    assert model.horizons == (3, 5)
    for horizon, survival in ((3, 0.9), (5, 0.8)):
        assert risk(model, horizon, age=70, sex=1) == pytest.approx(1 - survival ** (1.2 * 2**0.6))


def test_competing_risks_take_a_cumulative_incidence():
    model = typed(SEX, "sex = { male = 1 }", "[baseline]\nrisk = [0.2, 0.1]\ncentre = 0", COMPETING)
    assert risk(model, 5, sex=1) == pytest.approx(1 - 0.8 ** exp(1))


def test_without_a_baseline_a_model_only_ranks_and_says_why():
    model = typed(AGE, "age = 0.05")
    assert model.risk_horizons == ()
    assert "covariance" in model.origin.no_interval
    with pytest.raises(ModelError, match="no intercept, so it ranks patients"):
        risk(model, age=60)


@pytest.mark.parametrize(
    ("predictors", "effects", "message"),
    [
        (AGE, "agee = 0.1", "`coefficients.agee` uses 'agee'.*Did you mean 'age'"),
        (AGE, "age = 0.1\nintercept = 1", r"`coefficients.intercept`.*goes under \[baseline\]"),
        (AGE, "age = 0.1\ntitle = 'x'", "`coefficients.title`.*Move it to the top"),
        (AGE, 'age = "0,05"', "`coefficients.age` is '0,05'. It must be a finite number"),
        (AGE, "age = 0,05", r"line 5.*numbers look like 0.5"),
        (AGE, "age = nan", "`coefficients.age` is 'nan'"),
        (AGE, "age = 1.05", r"`coefficients.age` is 1.05.*name the table \[odds_ratios\]"),
        (AGE, "age = { value = 1, step = 10 }", "`coefficients.age.step` is not a known key"),
        (AGE, "age = { value = 1, per = 0 }", "`coefficients.age.per` is 0. It must be above 0"),
        (AGE, '"log(age)" = { value = 1, per = 2 }', "per` applies only to one straight"),
        (AGE, '"rcs(age, 4)" = [1, 2, 3]', "needs the published knots"),
        (AGE, '"rcs(age, [1, 2, 3])" = [1]', "has 1 entry but needs 2.*each of age and age'"),
        (AGE, '"exp(age)" = 1', r"`coefficients.exp\(age\)` is not a term"),
        (AGE, '"factor(age)" = 1', r"Give it `levels` in \[predictors\]"),
        (AGE, 'age = 0.1\n"I(age)" = 0.1', "repeats a term"),
        (AGE, "", "`coefficients` is empty"),
        (f"{AGE}\n{SEX}", "age = 0.1", "`predictors.sex` is in no term"),
        (f"{AGE}\n{SEX}", '"age * sex" = 0.1', "is not one term"),
        (SEX, "sex = 0.5", "`coefficients.sex` must name the level"),
        (SEX, '"log(sex)" = 0.5', "treats 'sex' as numbers"),
        (STAGE, "stage = { II = 1 }", "`coefficients.stage` has no value for 'I' and 'III'"),
        (STAGE, "stage = { I = 0, II = 1 }", "has no value for 'III'"),
        (STAGE, "stage = { II = 1, IV = 2 }", "`coefficients.stage.IV` is not a level"),
        ("age = { range = [90, 30] }", "age = 0.1", "`predictors.age.range` must rise"),
        ("age = { units = 'y' }", "age = 0.1", "`predictors.age.units`.*Did you mean 'unit'"),
        ("age = { ratio = ['a', 'b'] }", "age = 0.1", "`predictors.age.ratio` names 'a'"),
        ("sex = { levels = ['m', 'M'] }", "sex = {}", "`predictors.sex.levels` has 'm' more"),
    ],
)
def test_a_mistake_in_a_term_names_its_key_and_remedy(predictors, effects, message):
    with pytest.raises(ModelError, match=message):
        typed(predictors, effects)


@pytest.mark.parametrize(
    ("head", "rest", "message"),
    [
        (SURVIVAL, "survival = [0.8, 0.9]", "`baseline.centre` is missing.*Write centre = 0 if"),
        (SURVIVAL, "survival = [80, 90]\ncentre = 0", "`baseline.survival` has 80.*35% as 0.35"),
        (SURVIVAL, "risk = [0.8, 0.9]\ncentre = 0", "lower risk at a later horizon"),
        (SURVIVAL, "survival = 0.8\ncentre = 0", "`baseline` has 1 entry but needs 2"),
        (SURVIVAL, "survival = 0.8\nrisk = 0.2", "has 'risk' and 'survival'. Keep one"),
        (SURVIVAL, "intercept = 1", "`baseline.intercept` is for a binary outcome"),
        (SURVIVAL, "survival = [0.8, 0.9]\ncentre = {}", "has no mean for 'age'"),
        (SURVIVAL, "horizons = [5]", "`baseline.horizons` is misplaced. Move it to the top"),
        (COMPETING, "survival = [0.8, 0.9]", "does not apply to a competing outcome"),
        ('outcome = { kind = "survival" }', "", "`outcome.time_unit` is missing"),
        (BINARY, "", "`baseline.intercept` is missing"),
        (BINARY, "risk = 0.1", "`baseline.risk` is not for a binary outcome"),
        (BINARY, "intercept = 1\n[odds_ratios]\nage = 1", r"does not go with \[coefficients\]"),
        (f"points_per_unit = 20\n{BINARY}", "", r"`points_per_unit` goes with \[points\]"),
        (f"version = 3\n{BINARY}", "", "from a newer nomokit"),
    ],
)
def test_a_mistake_in_a_baseline_names_its_key_and_remedy(head, rest, message):
    with pytest.raises(ModelError, match=message):
        typed(AGE, "age = 0.05", f"[baseline]\n{rest}", head)


def test_ratios_must_be_positive_and_suit_the_outcome():
    with pytest.raises(ModelError, match=r"`odds_ratios.age` has -0.1.*\[coefficients\]"):
        typed(AGE, "age = -0.1", table="odds_ratios")
    with pytest.raises(ModelError, match="`hazard_ratios` do not suit a binary outcome"):
        typed(AGE, "age = 1.1", table="hazard_ratios")


def with_worked(worked):
    rest = f"[baseline]\nintercept = -9\n[[worked]]\n{worked}"
    return typed(f"{AGE}\n{SEX}", "age = 0.1\nsex = { male = 1 }", rest)


def test_a_worked_patient_is_recorded():
    model = with_worked("patient = { age = 80, sex = 'Male' }\nrisk = 0.5\nlinear_predictor = 0")
    assert model.origin.history[-1] == "As typed, it reproduces 1 worked patient."


@pytest.mark.parametrize(
    ("patient", "result", "message"),
    [
        ("age = 80, sex = 'male'", "risk = 0.52", r"`worked\[1\].risk` is 0.52, but.*gives 0.5\."),
        # Within 0.01 of the model's 0.0025, but four times as large.
        ("age = 30, sex = 'female'", "risk = 0.01", "is 0.01, but the model as typed gives 0.002"),
        ("age = 80, sex = 'male'", "risk = 0.501\ntolerance = 1e-4", "more than 0.0001"),
        ("age = 80, sex = 'male'", "", r"`worked\[1\]` has no result"),
        ("age = 80, sex = 'male'", "points = 3", r"goes only with a \[points\] table"),
        ("age = 80, sex = 'male'", "risk = 0.5\nhorizon = 5", "horizon` does not apply"),
        ("age = 80", "risk = 0.5", "patient` has no value for 'sex'"),
        ("age = 80, sex = 'man'", "risk = 0.5", "is not a level.*Choose from 'female' and 'male'"),
        ("age = 80, sex = 'male', bmi = 3", "risk = 0.5", "patient.bmi` is not a predictor"),
    ],
)
def test_a_worked_patient_who_does_not_fit_stops(patient, result, message):
    with pytest.raises(ModelError, match=message):
        with_worked(f"patient = {{ {patient} }}\n{result}")
