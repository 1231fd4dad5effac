"""Imputation keeps the shape of the formula's terms, in every verb. The patients are simulated."""

import numpy as np
import pytest
from from_r import metric
from known_truth import LEFT, fading, normals, text_of, with_outcome

import nomokit as nk

SHAPES = {
    "log(x) + z": (np.exp, lambda t: np.log(t.x), "log(x)"),
    "poly(x, 2) + z": (lambda x: x, lambda t: t.x**2 / 2 - 0.5, "x^2"),
    "rcs(x, [-1, 0, 1]) + z": (lambda x: x, lambda t: 1.2 * t.x.abs() - 1, "x'"),
    "cut(x, [0.5]) + z": (lambda x: x, lambda t: 1.5 * (t.x > 0.5) - 0.5, "x=>0.5"),
    "I(x / w) + z": (lambda x: np.exp(x / 3), lambda t: 1.5 * t.x / t.w - 1.7, "x / w"),
    "x * z": (lambda x: x, lambda t: t.x * t.z - 0.5, "x:z"),
    "factor(x) * z": (lambda x: (x > 0) * 1.0, lambda t: 1.5 * t.x * t.z - 0.5, "x=1:z"),
}


def cohorts(seed, kind, right="log(x) + z", rows=6000):
    """A whole table, and one that lacks about 30% of x: more where z is high, and in cases."""
    rng, (shape, score, _) = np.random.default_rng(seed), SHAPES[right]
    table = normals(rng, rows, "x", "z", "w", "v")
    table = table.assign(x=shape(0.5 * table.z + 0.85 * table.x), w=np.exp(table.w / 4))
    whole = with_outcome(rng, table, score(table) + 0.5 * table.z, kind)
    event = whole.y if kind == "binary" else whole.died
    lost = rng.random(rows) < 1 / (1 + np.exp(1.25 - 0.6 * whole.z - 0.8 * event))
    return whole, whole.assign(x=whole.x.mask(lost))


def effect(model, term):
    return model.coefficients.set_index("term").loc[term]


@pytest.mark.parametrize("kind", LEFT)
@pytest.mark.parametrize("right", SHAPES)
def test_each_kind_of_term_keeps_its_size(kind, right):
    left, options = LEFT[kind]
    whole, holed = cohorts(1, kind, right, 15_000)
    full = effect(nk.fit(whole, f"{left} ~ {right}", **options), SHAPES[right][2])
    imputed = effect(nk.fit(holed, f"{left} ~ {right}", imputations=8, **options), SHAPES[right][2])
    assert imputed.estimate == pytest.approx(full.estimate, rel=0.06)


@pytest.mark.parametrize("kind", LEFT)
def test_a_correct_model_passes_validation_and_is_not_updated(kind):
    left, options = LEFT[kind]
    model = nk.fit(cohorts(2, kind, rows=100_000)[0], f"{left} ~ log(x) + z", **options)
    studies = [
        nk.update(model, cohorts(seed, kind, rows=3000)[1], bootstrap=0, imputations=10)
        for seed in range(3, 9)
    ]
    slopes = [study.value.before.each[0].assessment.slope.value for study in studies]
    assert np.mean(slopes) == pytest.approx(1, abs=0.05)
    assert sum(study.method == "none" for study in studies) >= 5


def test_later_follow_up_does_not_weaken_imputed_effects_before_the_horizon():
    rng = np.random.default_rng(1)
    whole = fading(rng, 12_000)
    holed = whole.assign(x=whole.x.mask(rng.random(len(whole)) < 0.4))
    full, imputed = (nk.fit(each, "Surv(years, died) ~ x", horizons=2) for each in (whole, holed))
    assert effect(imputed, "x").estimate == pytest.approx(effect(full, "x").estimate, abs=0.05)


def test_an_auxiliary_column_sharpens_the_estimate_and_stays_out_of_the_model():
    whole, holed = cohorts(1, "binary", rows=2000)
    holed["proxy"] = whole.x * np.exp(0.15 * whole.v)
    holed.loc[::10, "proxy"] = np.nan
    formula = "y ~ log(x) + z"
    full, alone = (effect(nk.fit(each, formula), "log(x)") for each in (whole, holed))
    study = nk.develop(holed, formula, auxiliary="PROXY", bootstrap=5, holdout=0.01)
    helped = effect(study.model, "log(x)")
    assert helped.se - full.se < (alone.se - full.se) / 2
    assert helped.estimate == pytest.approx(full.estimate, abs=0.05)
    assert list(study.model.inputs) == ["x", "z"]
    assert "proxy served as auxiliary" in text_of(study)
    dotted = nk.fit(holed[["y", "x", "z", "proxy"]], "y ~ .", auxiliary="proxy")
    assert list(dotted.inputs) == ["x", "z"]


def test_auxiliary_columns_serve_validation_and_an_external_cohort_may_lack_them():
    (whole, holed), other = cohorts(1, "binary", rows=1000), cohorts(2, "binary", rows=1000)[1]
    study = nk.develop(
        holed.assign(proxy=whole.x),
        "y ~ log(x) + z",
        auxiliary="proxy",
        external=other,
        bootstrap=0,
    )
    assert study.value.tests[0].patients.imputation.auxiliaries == ()
    model = nk.fit(other, "y ~ log(x) + z")
    exact, alone, helped = (
        metric(each, "auc")
        for each in (
            nk.validate(model, whole),
            nk.validate(model, holed),
            nk.validate(model, holed.assign(proxy=whole.x), auxiliary="proxy"),
        )
    )
    assert helped.estimate == pytest.approx(exact.estimate, abs=0.002)
    assert helped.se < alone.se


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"auxiliary": "y"}, "'y' cannot help to impute .the outcome"),
        ({"auxiliary": "case"}, "'case' cannot help to impute .a copy of the outcome"),
        ({"auxiliary": "z"}, "'z' is named by --auxiliary, so it cannot be a predictor"),
        ({"auxiliary": "absent"}, "absent"),
        ({"auxiliary": "w", "missing": "drop"}, "--auxiliary applies only with imputation"),
    ],
)
def test_an_auxiliary_column_that_cannot_help_stops(options, said):
    with pytest.raises(nk.NomokitError, match=said):
        nk.fit(cohorts(1, "binary", rows=200)[1], "y ~ x + z", **options)


def test_models_that_are_compared_share_one_imputation():
    training, holed = cohorts(1, "binary", rows=2000)[0], cohorts(2, "binary", rows=2000)[1]
    models = [
        nk.fit(training, "y ~ log(x) + z + v"),
        nk.fit(training.rename(columns={"x": "marker"}), "y ~ cut(marker, [1]) + w"),
    ]
    first, second = nk.validate(models, holed, map={"marker": "x"}).value.each
    for ours, theirs in zip(first.patients.completed, second.patients.completed, strict=True):
        np.testing.assert_array_equal(ours["x"], theirs["marker"])


def test_a_column_that_two_models_code_differently_gets_one_value():
    rng = np.random.default_rng(1)
    table = normals(rng, 900, "z").assign(grade=rng.integers(1, 4, 900))
    table = with_outcome(rng, table, table.grade - 2 + table.z, "binary")
    models = [nk.fit(table[:400], f"y ~ {right} + z") for right in ("grade", "factor(grade)")]
    holed = table[400:].assign(grade=table.grade.mask(table.index % 3 == 0))
    numbers, levels = (
        each.patients.completed[-1]["grade"] for each in nk.validate(models, holed).value.each
    )
    np.testing.assert_array_equal(numbers, levels + 1)


def test_with_more_candidates_than_events_the_strong_effect_survives():
    rng = np.random.default_rng(1)
    table = normals(rng, 300, *(f"x{at}" for at in range(120)))
    whole = table.assign(y=with_outcome(rng, table, 1.5 * table.x0, "binary").y)
    holed = whole.mask((rng.random(whole.shape) < 0.2) & (whole.columns != "y"))
    full, imputed = (
        nk.fit(each, "y ~ .", select="forward", criterion="p", alpha=1e-4, imputations=10)
        for each in (whole, holed)
    )
    assert list(imputed.inputs) == ["x0"]
    assert effect(imputed, "x0").estimate == pytest.approx(effect(full, "x0").estimate, rel=0.15)


@pytest.mark.parametrize(
    ("kind", "said"),
    [
        ("binary", "under a logistic model of all the candidate terms."),
        (
            "survival",
            "a Cox model of all the candidate terms, with separate effects for events after",
        ),
        ("competing", "events after the last horizon and the competing event."),
    ],
)
def test_the_methods_name_the_likelihood_that_was_used(kind, said):
    left, options = LEFT[kind]
    study = nk.develop(
        cohorts(1, kind, rows=1500)[1], f"{left} ~ log(x) + z", bootstrap=2, **options
    )
    assert said in text_of(study)
