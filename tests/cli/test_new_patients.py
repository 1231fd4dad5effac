"""Awkward columns and other hospitals' tables, through the command line and Python alike."""

import numpy as np
import pandas as pd
import pytest
from from_r import PATIENTS

import nomokit as nk
from nomokit.cli.app import run

OWN = PATIENTS.assign(share=PATIENTS.volume / 200)[["age", "share", "stage", "y", "months", "died"]]
FORMULA = "Surv(months, died) ~ age + share + stage"


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fitted = nk.fit(OWN, FORMULA, horizons=36)
    fitted.save("model.json")
    return fitted


def predicted(model, table, *flags, **options):
    """The command's table, once it is seen to be Python's too."""
    table.to_csv("new.csv", index=False)
    assert run(["predict", "model.json", "new.csv", *flags, "--out", "risks.csv"]) == 0
    found = pd.read_csv("risks.csv")
    np.testing.assert_allclose(found.risk_36, model.predict(table, **options).risk_36)
    return found


@pytest.mark.parametrize(
    ("table", "outcome", "message"),
    [
        (OWN.replace({"stage": {"IV": "V"}}), None, "'V', which the model never saw"),
        (OWN.assign(share=100 * OWN.share), None, "--accept-shift"),
        (OWN.assign(days=30 * OWN.months), "Surv(days, died)", "--time-unit days"),
        (OWN.drop(columns="age"), None, "no column 'age'"),
        (OWN[OWN.months < 30], None, "past the end of follow-up"),
    ],
)
@pytest.mark.parametrize("verb", ["validate", "update"])
def test_another_cohort_stops(model, verb, table, outcome, message, capsys):
    with pytest.raises(nk.NomokitError, match=message):
        getattr(nk, verb)(model, table, outcome=outcome)
    table.to_csv("new.csv", index=False)
    flags = ["--outcome", outcome] if outcome else []
    assert run([verb, "model.json", "new.csv", *flags, "--out", "out"]) == 2
    assert message in capsys.readouterr().err


def test_a_cohort_in_other_units_gets_no_risks_until_confirmed(model, capsys):
    percent = OWN.assign(share=100 * OWN.share)
    with pytest.raises(nk.DataError, match=r"'share'.*--accept-shift"):
        model.predict(percent)
    percent.to_csv("new.csv", index=False)
    assert run(["predict", "model.json", "new.csv"]) == 2
    assert capsys.readouterr().out == ""
    confirmed = predicted(model, percent, "--accept-shift", accept_shift=True)
    assert confirmed.note.str.contains("outside the model's range").all()


def test_unusable_rows_stay_with_a_note_and_no_risk(model):
    table = OWN.head(4).assign(stage=["I", "V", "II", "II"], age=[60, 60, np.nan, 120])
    found = predicted(model, table)
    assert list(found.risk_36.notna()) == [True, False, False, True]
    assert list(found.note.notna()) == [False, True, True, True]


def test_columns_match_by_name_and_one_row_equals_the_batch(model):
    expected = model.predict(OWN).risk_36
    shuffled = OWN[OWN.columns[::-1]].rename(columns=str.upper)
    np.testing.assert_allclose(predicted(model, shuffled).risk_36, expected)
    assert predicted(model, shuffled[5:6]).risk_36.item() == pytest.approx(expected[5])


@pytest.mark.parametrize(
    "levels",
    [
        ("I", "II", "IX", "X"),
        ("None", "low", "medium", "high"),
        ("<=3", "4-9", "10-19", ">=20"),
        ("a = b", "T1/T2", "T3", "T10"),
    ],
)
def test_odd_levels_are_ordinary_and_in_natural_order(levels, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = OWN.replace({"stage": dict(zip(("I", "II", "III", "IV"), levels, strict=True))})
    table.assign(y=table.y.map({0: "FALSE", 1: "True"})).to_csv("own.csv", index=False)
    assert run(["develop", "own.csv", "y ~ stage", "--bootstrap", "0", "--out", "out"]) == 0
    found, expected = (
        pd.read_csv("out/tables/coefficients.csv"),
        nk.fit(OWN, "y ~ stage").coefficients,
    )
    assert list(found.term) == ["Intercept", *(f"stage={level}" for level in levels[1:])]
    np.testing.assert_allclose(found.estimate, expected.estimate)
    assert list(nk.fit(table, "y ~ stage").coefficients.term) == list(found.term)
