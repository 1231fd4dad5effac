"""Holding patients out by a condition, and sharing a split between studies."""

from pathlib import Path

import pandas as pd
import pytest
from from_r import PATIENTS, metric
from known_truth import text_of

import nomokit as nk
from nomokit.cli.app import run

P = PATIENTS.assign(who=[f"={i:04d}" if i % 7 else f"00{i}" for i in PATIENTS.index])
QUICK = {"bootstrap": 0, "id": "who"}


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def code_of(action):
    with pytest.raises(nk.NomokitError) as raised:
        action()
    return raised.value.problem.code


def test_a_condition_is_the_same_as_splitting_by_hand():
    table = P[["y", "age", "psa", "cores"]]
    study = nk.develop(table, "y ~ .", holdout="cores >= 14", bootstrap=0)
    model = nk.fit(table[table.cores < 14], "y ~ age + psa")
    pd.testing.assert_frame_equal(study.model.coefficients, model.coefficients)
    by_hand = metric(nk.validate(model, table[table.cores >= 14]), "auc")
    assert metric(study, "auc", "holdout").estimate == pytest.approx(by_hand.estimate)
    assert "The patients with “cores >= 14” were held out" in text_of(study)


def test_two_outcomes_share_a_split_whatever_the_order_and_the_gaps():
    first = nk.develop(P, "y ~ age + marker", holdout=0.3, missing="drop", **QUICK)
    saved = pd.read_csv(first.save_split("split.csv"), dtype=str)
    assert len(saved) == len(P)
    held = P.who.isin(saved.id[saved.part == "holdout"].str.removeprefix("'"))
    assert held[P.marker.notna()].sum() == metric(first, "auc", "holdout").n
    formula = "Surv(months, died) ~ age"
    second = nk.develop(P[::-1], formula, split="split.csv", horizons=12, **QUICK)
    pd.testing.assert_frame_equal(
        second.model.coefficients, nk.fit(P[~held], formula, horizons=12).coefficients
    )
    assert metric(second, "auc", "holdout").n == held.sum()


def test_a_split_that_does_not_fit_stops():
    nk.develop(P[:300], "y ~ age", holdout=0.3, **QUICK).save_split("split.csv")
    assert code_of(lambda: nk.develop(P, "y ~ age", split="split.csv", **QUICK)) == "not-in-split"
    assert code_of(lambda: nk.develop(P, "y ~ age", split="split.csv")) == "idle-option"
    Path("typed.csv").write_text("id,part\n1,test\n2,holdout\n")
    assert code_of(lambda: nk.develop(P, "y ~ age", split="typed.csv", **QUICK)) == "unknown-part"


def test_a_split_stays_out_of_the_results(capsys):
    P.to_csv("own.csv", index=False)
    words = ["develop", "own.csv", "y ~ age", "--holdout", "0.3", "--id", "who", "--bootstrap", "0"]
    assert run([*words, "--out", "results", "--save-split", "results/tables/split.csv"]) == 2
    assert "inside a results folder" in capsys.readouterr().err
    assert run([*words, "--out", "results", "--save-split", "own.csv"]) == 2
    assert run([*words, "--out", "results", "--save-split", "split.csv"]) == 0
    assert len(pd.read_csv("split.csv")) == len(P)
    assert not any(b"=0123" in p.read_bytes() for p in Path("results").rglob("*") if p.is_file())
    assert code_of(lambda: nk.run("results").save_split("results/s.csv")) == "split-in-results"


def test_a_subgroup_that_the_hold_out_lacks_is_listed_unscored():
    study = nk.develop(
        P, "Surv(months, died) ~ age", holdout="sex == 'male'", subgroups="sex", **QUICK
    )
    parts = {each.level: each.assessment for each in study.value.tests[0].subgroups}
    assert parts["female"] is None
    assert parts["male"].patients == (P.sex == "male").sum()
