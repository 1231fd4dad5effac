"""`develop --versus`: against R's contrasts, against algebra, and against a simulated truth."""

import json

import numpy as np
import pandas as pd
import pytest
from from_r import FOLDER, OUTCOMES, PATIENTS
from known_truth import LEFT, normals, text_of, with_outcome

import nomokit as nk
from nomokit.cli.app import run

R = json.loads((FOLDER / "papers.json").read_text())
EXACT = PATIENTS.assign(exact=PATIENTS.months + np.arange(1, 401) / 1000)
RIGHT = "stage + age + log(psa)"


def gaps(study, cohort, metric):
    return study.tables["differences"].query("cohort == @cohort and metric == @metric")


@pytest.mark.parametrize(
    ("kind", "left", "options"),
    [("binary", "y", {}), ("survival", "Surv(exact, died)", {"horizons": [12, 36]})],
)
def test_external_differences_match_risk_regression(kind, left, options):
    options = options | {"censor_at": "never"} if options else {}
    study = nk.develop(
        EXACT[:250],
        f"{left} ~ {RIGHT}",
        versus="~ stage",
        external=EXACT[250:],
        bootstrap=0,
        **options,
    )
    for metric, expected in R["paired"][kind].items():
        found, expected = gaps(study, "external", metric), pd.DataFrame(expected)
        np.testing.assert_allclose(found.estimate, expected.estimate, atol=1e-6)
        np.testing.assert_allclose(found.se, expected.se, atol=1e-4)


def test_reviewers_measures_match_r():
    extras = ["nri", "idi", "hosmer-lemeshow"]
    study = nk.develop(
        EXACT[:250],
        f"y ~ {RIGHT}",
        versus="~ stage",
        external=EXACT[250:],
        bootstrap=0,
        extras=extras,
    )
    found = study.tables["reclassification"].query("cohort == 'external'").set_index("metric")
    for metric in ("nri", "idi"):
        value, se = R["reviewers"][metric]
        assert found.estimate[metric] == pytest.approx(value, abs=1e-6)
        # Hmisc divides by each group's size or by one less, and we by neither.
        assert found.se[metric] == pytest.approx(se, rel=0.01)
    fit = study.tables["hosmer_lemeshow"].set_index("cohort")
    assert fit.chi_square["external"] == pytest.approx(R["reviewers"]["hosmer_lemeshow"], abs=1e-5)
    assert fit.df.tolist() == [8, 10]
    inflated = nk.develop(PATIENTS, "y ~ age + psa + volume + cores", bootstrap=0, extras="vif")
    np.testing.assert_allclose(inflated.tables["vif"].vif, R["reviewers"]["vif"], atol=1e-6)
    assert "vif" not in study.tables


@pytest.mark.parametrize("kind", OUTCOMES)
def test_a_comparator_is_the_study_that_its_formula_would_give_and_changes_nothing(kind):
    left, options = OUTCOMES[kind]
    options = options | {"bootstrap": 20, "censor_at": "never"} if options else {"bootstrap": 20}
    alone = nk.develop(PATIENTS, f"{left} ~ age + psa", **options)
    both = nk.develop(PATIENTS, f"{left} ~ age + psa", versus={"TNM": "~ stage"}, **options)
    own = both.performance.query("model == 'model'")
    pd.testing.assert_frame_equal(own, alone.performance)
    stage = nk.develop(PATIENTS, f"{left} ~ stage", **options).performance.query(
        "cohort == 'apparent'"
    )
    rival = both.performance.query("model == 'TNM' and cohort == 'apparent'")
    np.testing.assert_allclose(rival.estimate, stage.estimate, atol=1e-8)
    corrected = both.performance.query("cohort == 'corrected' and metric == 'brier'")
    lead = (
        corrected.query("model == 'model'").estimate.to_numpy()
        - corrected.query("model == 'TNM'").estimate
    )
    np.testing.assert_allclose(gaps(both, "corrected", "brier").estimate, lead, atol=1e-12)


@pytest.mark.parametrize("right", ["age + stage", "marker + grade"])
def test_a_model_against_itself_differs_by_nothing_in_any_resample(right):
    study = nk.develop(PATIENTS, f"y ~ {right}", versus="~ .", bootstrap=20, holdout=0.3)
    found = study.tables["differences"]
    assert set(found.cohort) == {"corrected", "holdout"}
    assert set(found.metric) == {"auc", "brier", "net_benefit"}
    np.testing.assert_allclose(found[["estimate", "lower", "upper"]], 0, atol=1e-7)


def test_net_benefit_differs_as_the_decision_curves_do():
    study = nk.develop(
        PATIENTS, f"y ~ {RIGHT}", versus="column:stage", thresholds=0.3, bootstrap=20
    )
    curves = study.tables["decision_curve"].query("threshold == 0.3").set_index("model").corrected
    (gap,) = gaps(study, "corrected", "net_benefit").estimate
    assert gap == pytest.approx(curves["model"] - curves["stage"])


@pytest.mark.parametrize(
    "scale", [lambda x: 1000 * x + 5, np.exp, lambda x: -x, lambda x: np.exp(3 * x)]
)
def test_a_score_on_any_scale_keeps_its_auc(scale):
    rng = np.random.default_rng(1)
    table = normals(rng, 900, "a", "b")
    table = with_outcome(rng, table, table.a + table.b, "binary").assign(score=scale(table.a))
    study = nk.develop(
        table[:600], "y ~ a + b", versus="column:score", external=table[600:], bootstrap=0
    )
    expected = nk.auc(table.y[600:], study.model.predict(table[600:]).risk, versus=table.a[600:])
    (found,) = gaps(study, "external", "auc").itertuples()
    assert (found.estimate, found.se) == pytest.approx((expected.value, expected.se))
    briers = study.performance.query("metric == 'brier' and cohort == 'apparent'").estimate
    straight = nk.develop(table[:600], "y ~ a", bootstrap=0).performance.query("metric == 'brier'")
    assert briers.iloc[1] == pytest.approx(straight.estimate.iloc[0], abs=0.002)


def test_a_published_model_is_not_corrected_and_may_only_rank():
    table = nk.example("simulated-prostate")
    versus = ["chun-2007", "Drawing=chun-2007-graphical"]
    study = nk.develop(table, "cancer ~ age + psa", versus=versus, missing="drop", bootstrap=20)
    tested = nk.validate("chun-2007", table, outcome="cancer", missing="drop").performance
    own = study.performance.query("model == 'chun-2007'")
    np.testing.assert_allclose(own.estimate, tested.estimate)
    assert study.tables["differences"].query("second == 'Drawing'").metric.tolist() == ["auc"]


@pytest.mark.parametrize("kind", ["binary", "survival"])
def test_noise_is_no_improvement_on_stage_and_a_true_marker_is(kind):
    left, options = LEFT[kind]
    claims = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        table = normals(rng, 300, *(f"x{at}" for at in range(20))).assign(
            stage=rng.integers(4, size=300)
        )
        marker = table.x0 if seed == 0 else 0
        table = with_outcome(rng, table, 0.6 * (table.stage - 1.5) + 1.2 * marker, kind)
        right = " + ".join(["stage", *table.filter(like="x")])
        study = nk.develop(table, f"{left} ~ {right}", versus="~ stage", bootstrap=40, **options)
        claims.append("ranks patients better" in repr(study))
    assert claims == [True] + [False] * 7


def test_a_dot_drops_a_marker_with_its_interactions_and_keeps_the_selection():
    formula = "y ~ rcs(age, 3) + log(psa) * sex + stage + b + c"
    study = nk.develop(
        PATIENTS, formula, versus="~ . - psa", select="backward", keep="psa", bootstrap=0
    )
    expected = nk.fit(PATIENTS, "y ~ rcs(age, 3) + sex + stage + b + c", select="backward")
    np.testing.assert_allclose(
        study.value.rivals[0].model.coefficients, expected.value.coefficients
    )
    assert "the same selection" in text_of(study)


def test_a_cohort_without_the_comparators_column_is_still_tested():
    study = nk.develop(
        PATIENTS[:250],
        "y ~ age",
        versus="~ stage",
        external=PATIENTS[250:].drop(columns="stage"),
        bootstrap=0,
    )
    assert "comparator-absent" in [each.code for each in study.findings]
    assert set(study.tables["differences"].cohort) == {"apparent"}
    assert study.tables["differences"].p.isna().all()


@pytest.mark.parametrize(
    ("versus", "code"),
    [
        ("~ stag", "column-not-found"),
        ("died ~ stage", "comparator-outcome"),
        ("column:y", "reserved-column"),
        ("kattan-2001", "comparator-outcome"),
        ("~ . - psa", "comparator-removes-nothing"),
        (lambda: nk.fit(PATIENTS, "y ~ stage"), "own-patients"),
    ],
)
def test_a_comparator_that_cannot_be_fair_stops(versus, code):
    with pytest.raises(nk.NomokitError) as caught:
        nk.develop(
            PATIENTS, "y ~ age", versus=versus() if callable(versus) else versus, bootstrap=0
        )
    assert caught.value.problem.code == code


def test_names_survive_the_command_line_and_the_study_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PATIENTS[:250].to_csv("own.csv", index=False)
    PATIENTS[250:].to_csv("other.csv", index=False)
    nk.fit(PATIENTS[250:], "y ~ psa").save("old.json")
    versus = ["TNM=~ factor(stage, ref=II)", "Old score=old.json", "column:age"]
    words = [
        "develop",
        "own.csv",
        f"y ~ {RIGHT}",
        "--name",
        "Ours",
        "--bootstrap",
        "5",
        "--out",
        "a",
    ]
    assert (
        run([*words, *(w for each in versus for w in ("--versus", each)), "--holdout", "0.3"]) == 0
    )
    first = pd.read_csv("a/tables/differences.csv")
    assert (set(first["first"]), set(first.second)) == ({"Ours"}, {"TNM", "Old score", "age"})
    np.testing.assert_allclose(nk.run("a").tables["differences"].estimate, first.estimate)
    named = nk.develop("own.csv", "y ~ age", external="Lyon=other.csv", bootstrap=0)
    assert set(named.performance.cohort) == {"apparent", "Lyon"}


def test_a_comparator_is_shrunk_by_its_own_slope():
    plain, shrunk = (
        nk.develop(
            PATIENTS[:200], f"y ~ {RIGHT} + a + b", versus="~ . - b", shrink=shrink, bootstrap=20
        ).value.rivals[0]
        for shrink in (False, True)
    )
    slope = plain.internal.honest.slope.value
    assert slope < 0.95
    np.testing.assert_allclose(
        shrunk.model.coefficients, slope * np.array(plain.model.coefficients), atol=1e-6
    )


def test_a_comparator_coded_backwards_elsewhere_is_flagged():
    table = PATIENTS.assign(score=np.log(PATIENTS.psa) + PATIENTS.y)
    other = table[200:].assign(score=table.score.max() + table.score.min() - table.score)
    study = nk.develop(
        table[:200], "y ~ stage", versus="column:score", external={"other": other}, bootstrap=0
    )
    (found,) = (each for each in study.findings if each.code == "backward-discrimination")
    assert "of score in 'other'" in found.message
    assert "not tested in the development patients" in str(study._contents.paper[0].sections[0])


def test_held_out_patients_who_cannot_be_scored_are_in_the_flow():
    table = PATIENTS.assign(site=np.where(PATIENTS.index < 2, "new", PATIENTS.stage))
    table["late"] = (table.index < 100) * 1
    study = nk.develop(table, "y ~ age", versus="column:site", holdout="late == 1", bootstrap=0)
    flow, sizes = study.tables["flow"], study.performance.groupby("cohort").n.first()
    assert (flow.read[0], flow.analysed[0], flow.excluded[1]) == (400, 398, 2)
    assert [part.patients for part in study.value.flow.parts] == sizes.tolist() == [300, 98]


def test_a_cohort_named_development_hides_no_patients():
    study = nk.develop(
        PATIENTS[:250], "y ~ age", external={"Development": PATIENTS[250:]}, bootstrap=0
    )
    assert study.tables["patients"].query("by == 'cohort'").n.tolist() == [400, 250, 150]
