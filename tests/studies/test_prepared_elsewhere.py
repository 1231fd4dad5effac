"""Steps, maps and units, where a model meets other patients than its own."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from from_r import PATIENTS

import nomokit as nk
from nomokit.cli.app import run

OWN, OTHER = PATIENTS[:220], PATIENTS[220:]
TIMED = "Surv(months, died) ~ age + psa"


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def problem_of(action, *arguments, **options):
    with pytest.raises(nk.NomokitError) as raised:
        action(*arguments, **options)
    return raised.value.problem


def test_shared_steps_reach_mapped_columns():
    steps = {"derive": ["died = died == 1 and a < 1", "psa = min(psa, 8)"], "where": "age >= 50"}
    names = {"died": "dead", "psa": "PSA_ng", "age": "AgeDx", "a": "first"}
    renamed = OTHER.rename(columns=names).assign(age=0)
    same = nk.develop(OWN, TIMED, external=OTHER, bootstrap=0, **steps)
    mapped = nk.develop(OWN, TIMED, external=renamed, map=names, bootstrap=0, **steps)
    pd.testing.assert_frame_equal(mapped.performance, same.performance)
    risks = same.model.predict(renamed, map=names, **steps).linear_predictor
    np.testing.assert_array_equal(risks, same.model.predict(OTHER, **steps).linear_predictor)


@pytest.mark.parametrize(
    "step", ["died = died == 1 and a < 1", "months = min(months, 30)", "psa = psa / 2"]
)
def test_a_replaced_column_must_be_prepared_again(step):
    saved = nk.fit(OWN, TIMED, derive=step, horizons=12).save("model.json")
    name = step.split()[0]
    problem = problem_of(nk.validate, saved, OTHER)
    assert (problem.code, problem.column) == ("column-unprepared", name)
    prepared = nk.inspect(OTHER, derive=step).data
    pd.testing.assert_frame_equal(
        nk.validate(saved, OTHER, derive=step).performance,
        nk.validate(saved, prepared, accept=name).performance,
    )


def test_raw_codes_get_no_risk_and_labels_do():
    table = OWN.assign(smoker=1 + OWN.index % 2)
    model = nk.fit(
        table, "y ~ smoker", prepare=[{"column": "smoker", "recode": {1: "no", 2: "yes"}}]
    )
    assert problem_of(model.predict, {"smoker": 1}).code == "column-unprepared"
    assert model.predict({"smoker": "no"}).risk[0] == pytest.approx(table.y[::2].mean())


def test_horizons_are_pooled_in_one_unit():
    model = nk.fit(OWN, TIMED, horizons=[2, 24])
    at = {"2 months": OTHER[:90], "2 years": OTHER[90:], "24 months": OTHER[:150]}
    for horizon, table in at.items():
        nk.validate(model, table, horizons=horizon).save(horizon)
    studies = nk.pool(*at).studies.query("metric == 'auc'")
    assert sorted(studies.horizon) == [2, 24, 24]


def test_no_remedy_for_an_external_cohort_changes_how_ours_is_read():
    problem = problem_of(
        nk.develop, OWN, TIMED, external=OTHER.rename(columns={"months": "t"}), map={"months": "t"}
    )
    assert (problem.code, problem.remedies) == ("time-unit-needed", ())
    assert "[[external]]" in problem.message


def test_a_models_arithmetic_on_time_is_not_applied_to_another_unit():
    model = nk.fit(OWN, "Surv(months / 12, died) ~ age", horizons=2)
    table = OTHER.rename(columns={"months": "days"})
    assert problem_of(nk.validate, model, table, map={"months": "days"}).option == "map"


def test_a_cut_is_in_a_unit_if_the_horizons_are():
    assert problem_of(nk.fit, OWN, TIMED, horizons="2 years", censor_at=36).option == "censor_at"
    first = nk.fit(OWN, TIMED, horizons="2 years", censor_at="36 months").coefficients
    pd.testing.assert_frame_equal(first, nk.fit(OWN, TIMED, censor_at=36, horizons=24).coefficients)


def test_a_filter_on_the_identifier_stays_out_of_the_report():
    table = OWN.assign(patient_id=[f"P{at:04d}x" for at in OWN.index])
    nk.develop(table, "y ~ age", where="patient_id != 'P0007x'", bootstrap=0).save("results")
    files = (each for each in Path("results").rglob("*") if each.is_file())
    assert [each.name for each in files if b"P0007x" in each.read_bytes()] == ["study.toml"]


def test_a_line_added_to_a_study_file_counts_or_stops(capsys):
    OWN.to_csv("own.csv", index=False)
    nk.develop("own.csv", "y ~ age", bootstrap=0).save("results")
    with open("results/study.toml", "a", encoding="utf-8") as file:
        file.write('where = "age >= 60"\n')
    assert set(nk.run("results").performance.n) == {(OWN.age >= 60).sum()}
    assert run(["run", "results", "--out", "results"]) == 2
    assert "another --out" in capsys.readouterr().err
    for heading in ("[labels]", "[digests]", '[[prepare]]\nkeep = "age > 1"'):
        Path("study.toml").write_text(f'task = "validate"\n{heading}\nwhere = "age >= 60"\n')
        assert problem_of(nk.run, "study.toml").code == "misplaced-key"
