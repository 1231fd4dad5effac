"""The bootstrap replays the whole recipe, and nothing learned touches held-out patients."""

import numpy as np
import pandas as pd
import pytest
from from_r import OUTCOMES, PATIENTS, metric
from workspaces import resampler_for, setup_for

import nomokit as nk
from nomokit.examples import simulated


def noise(seed, rows=300, candidates=30):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, candidates))).add_prefix("x")
    return table.assign(y=rng.integers(0, 2, rows), years=rng.exponential(3, rows))


@pytest.mark.parametrize("options", [{"select": "backward"}, {"select": "lasso"}], ids=str)
def test_selection_on_pure_noise_corrects_to_chance(options):
    studies = [
        nk.develop(noise(seed), "y ~ . - years", bootstrap=40, **options) for seed in range(6)
    ]
    assert np.mean([metric(study, "auc", "corrected").estimate for study in studies]) < 0.55


def test_gonen_heller_is_corrected_through_the_slope_on_noise():
    studies = [
        nk.develop(noise(seed, 300, 20), "Surv(years, y) ~ .", horizons=3, bootstrap=40)
        for seed in range(4)
    ]
    apparent, corrected = (
        np.mean([metric(s, "c_gonen_heller", c).estimate for s in studies])
        for c in ("apparent", "corrected")
    )
    assert apparent > 0.58
    assert corrected < 0.55


def test_gonen_heller_falls_to_a_half_on_shuffled_outcomes():
    table = nk.example("rotterdam")
    model = nk.fit(table, "Surv(years, event) ~ size + nodes + grade", horizons=5)
    shuffled = table.assign(
        **table[["years", "event"]].sample(frac=1, random_state=1).reset_index(drop=True)
    )
    found = metric(nk.validate(model, shuffled), "c_gonen_heller")
    assert found.lower < 0.5 < found.upper < 0.54


@pytest.mark.parametrize("kind", OUTCOMES)
def test_an_empty_resample_scores_a_half_and_has_no_slope(kind):
    setup, options = setup_for(kind, "b + c", select="lasso", penalty=0.9)
    replay = resampler_for(setup, options).replay(
        np.random.default_rng(1).poisson(1, 400) * 1.0, np.random.default_rng(1)
    )
    assert replay.terms == ()
    assert replay.scores["auc", 0] == pytest.approx(0.5)
    assert np.isnan(replay.scores["slope", 0])


def test_empty_resamples_are_counted_and_do_not_stand_for_a_model_with_terms():
    study = nk.develop(PATIENTS, "y ~ b + volume", select="backward", bootstrap=50)
    found = study.value.internal.bootstrap
    assert 0 < found.empty < 50
    assert len(found.scores_for(has_terms=True).scores) == 50 - found.empty
    assert np.isfinite(metric(study, "slope", "corrected").estimate)
    assert any("selected nothing" in finding.message for finding in study.findings)


@pytest.mark.parametrize("kind", OUTCOMES)
def test_selecting_nothing_is_a_result(kind, tmp_path):
    left, options = OUTCOMES[kind]
    study = nk.develop(
        PATIENTS, f"{left} ~ b + c", select="lasso", penalty=0.9, bootstrap=10, **options
    )
    assert set(study.performance.query("metric == 'auc'").estimate.round(12)) == {0.5}
    assert "Selection kept no predictor" in study.save(tmp_path).read_text(encoding="utf-8")
    assert nk.load(tmp_path).predict(PATIENTS).filter(like="risk").nunique().max() == 1


def test_every_resample_of_rare_stages_gives_a_finite_model():
    formula = "Surv(months, died) ~ rcs(age, 4) + rcs(nodes, 3) + stage + grade"
    study = nk.develop(simulated.endometrial(900, 2), formula, horizons=36, bootstrap=60)
    found = study.value.internal.bootstrap
    assert found.needed_penalty > 5
    assert np.isfinite(found.watched).all()
    assert np.isfinite(found.scores_for(has_terms=True).values("slope", None)).all()


@pytest.mark.parametrize("right", ["age + stage + a + b", "age + marker + grade"])
def test_results_depend_on_the_seed_but_not_on_jobs_or_row_order(right):
    def run(table=PATIENTS, **options):
        return nk.develop(
            table, f"y ~ {right}", select="lasso", bootstrap=12, holdout=0.2, **options
        ).performance

    expected = run(jobs=1)
    pd.testing.assert_frame_equal(run(jobs=3), expected, check_exact=True)
    pd.testing.assert_frame_equal(
        run(PATIENTS.sample(frac=1, random_state=3)), expected, check_exact=True
    )
    assert not run(seed=2).equals(expected)


@pytest.mark.filterwarnings("ignore")
def test_resamples_on_a_dask_cluster_give_the_same_results():
    from distributed import LocalCluster

    def run(**options):
        formula = "Surv(months, died) ~ age + stage + a + b"
        return nk.develop(
            PATIENTS, formula, horizons=36, select="backward", bootstrap=30, **options
        ).performance

    expected = run(jobs=1)
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        pd.testing.assert_frame_equal(
            run(cluster=cluster.scheduler_address), expected, check_exact=True
        )
        assert any(name.startswith(("run", "batch")) for name in cluster.scheduler.task_prefixes)


@pytest.mark.parametrize("kind", OUTCOMES)
def test_nothing_learned_touches_the_held_out_rows(kind):
    left, options = OUTCOMES[kind]
    formula = f"{left} ~ rcs(age, 4) + stage + marker + a + b"
    options = options | {"select": "lasso", "bootstrap": 5, "missing": "impute", "imputations": 3}
    study = nk.develop(PATIENTS, formula, holdout=0.3, **options)
    held = study.value.tests[0].cohort
    assert held.events == round(0.3 * (held.events + study.value.internal.apparent.events))
    alone = nk.develop(PATIENTS.drop(index=held.rows - 1), formula, **options)
    assert alone.model.value.design == study.model.value.design
    assert alone.model.value.coefficients == study.model.value.coefficients
    own = study.performance.query("cohort != 'holdout'")
    pd.testing.assert_frame_equal(own, alone.performance, check_exact=True)


def test_a_level_held_out_whole_is_never_scored_as_another():
    table = PATIENTS.assign(stage=PATIENTS.stage.where(PATIENTS.index != 7, "V"))
    studies = (
        nk.develop(table, "y ~ age + stage", holdout=0.5, bootstrap=0, seed=seed)
        for seed in range(20)
    )
    study = next(s for s in studies if "V" not in s.model.value.design.by_name["stage"].levels)
    flow = study.value.flow
    assert flow.parts[1].patients == study.value.tests[0].assessment.patients == 199
    assert [each.patients for each in flow.exclusions] == [1]
    assert "1 held-out patient could not be scored" in repr(study)


@pytest.mark.parametrize("kind", OUTCOMES)
def test_shrinkage_scales_the_effects_and_keeps_the_mean_risk(kind):
    left, options = OUTCOMES[kind]
    plain, shrunk = (
        nk.develop(
            PATIENTS, f"{left} ~ age + stage + a + b + c + nodes", bootstrap=30, shrink=s, **options
        )
        for s in (False, True)
    )
    factor = metric(plain, "slope", "corrected").estimate
    np.testing.assert_allclose(
        shrunk.model.value.coefficients, factor * np.array(plain.model.value.coefficients)
    )
    ratios = shrunk.performance.query("cohort == 'apparent' and metric == 'oe_ratio'").estimate
    np.testing.assert_allclose(ratios, 1, atol=1e-9 if kind == "binary" else 0.05)
    assert shrunk.model.coefficients.se.isna().all()


def test_each_centre_is_scored_by_a_model_made_without_it():
    table = simulated.colposcopy(1500, 1, hospital=True)
    table.loc[table.index[table.hsil == 0][:12], "hospital"] = "tiny"
    formula = "hsil ~ age + impression + hpv + parity"
    study = nk.develop(table, formula, centre="hospital", select="backward", bootstrap=0)
    parts = {part.level: part for part in study.value.centres.parts}
    assert parts.pop("tiny").reason == "only 0 events"
    for name, part in parts.items():
        own = table[table.hospital == name]
        model = nk.fit(table[table.hospital != name], formula, select="backward")
        assert part.assessment.estimate("auc").value == pytest.approx(
            nk.auc(own.hsil, model.predict(own).risk).value
        )
    pooled = study.tables["pooled"].set_index("metric").loc["auc"]
    assert pooled.studies == 4
    assert pooled.prediction_lower < pooled.lower < pooled.estimate < pooled.upper
