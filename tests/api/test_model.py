import math
import pickle
from dataclasses import replace

import numpy as np
import pytest
from export_cases import CASES
from random_models import random_model

import nomokit as nk
from nomokit.cli.app import run
from nomokit.model.model import Z95


def test_a_saved_model_equals_itself_when_loaded(tmp_path):
    model = nk.Model(CASES["competing"][0])
    loaded = nk.load(model.save(tmp_path / "model.json"))
    assert {model, loaded, pickle.loads(pickle.dumps(model))} == {model}
    assert model != nk.Model(CASES["survival"][0])
    assert loaded.horizons == (3, 5)
    with pytest.raises(nk.OptionError, match="saved as JSON"):
        model.save(tmp_path / "model.toml")


def test_the_intercept_is_the_log_odds_of_a_patient_with_every_term_zero():
    model = nk.Model(random_model(1, terms=("age", "weight", "sex"), lookup=False)[0])
    zero = dict.fromkeys(model.inputs, np.zeros(1))
    score = model.value.linear_predictor(zero)[0]
    table = model.coefficients
    assert list(table) == ["term", "estimate", "se"]
    assert table.term.tolist() == ["Intercept", "age", "weight", "sex=male"]
    assert table.estimate[0] == pytest.approx(score)
    limit = model.value.risk_interval(zero).upper[0]
    upper = math.log(limit / (1 - limit))
    assert table.se[0] == pytest.approx((upper - score) / Z95)
    np.testing.assert_allclose(table.se[1:] ** 2, np.diag(model.value.covariance))


def test_what_a_typed_model_does_not_know_is_empty():
    survival, unanchored = nk.load("kattan-2001"), nk.load("chun-2007-graphical")
    assert "Intercept" not in survival.coefficients.term.tolist()
    assert survival.coefficients.se.isna().all()
    assert math.isnan(unanchored.coefficients.estimate[0])


def test_a_model_describes_itself():
    assert repr(nk.load("kattan-2001")) == (
        "<Model of recurrence (survival) from symptoms, histology, size and stage; risk by 5 years>"
    )
    assert repr(nk.load("cindolo-2003")).endswith("; no absolute risk>")
    assert repr(nk.Model(CASES["without_predictors"][0])) == (
        "<Model of died (binary) from no predictors>"
    )


def test_a_notebook_shows_tables_and_the_nomogram():
    model = nk.load("kattan-2001")
    origin = replace(model.value.origin, title="<b>Kidney")
    page = nk.Model(replace(model.value, origin=origin))._repr_html_()
    assert page.count("<table") == 2
    assert "data:image/svg+xml" in page
    assert "&lt;b&gt;Kidney" in page
    assert "no nomogram to draw" in nk.Model(CASES["without_predictors"][0])._repr_html_()
    assert model.nomogram().get_figwidth() > model.nomogram(width="single").get_figwidth()


@pytest.mark.parametrize(
    ("ending", "mark"),
    [("html", b"<script"), ("XLSX", b"xl/workbook.xml"), ("sql", b"END AS"), ("txt", b"lp = ")],
)
def test_the_ending_chooses_the_export(tmp_path, ending, mark):
    out = tmp_path / f"kidney.{ending}"
    assert run(["export", "kattan-2001", "--out", str(out)]) == 0
    content = out.read_bytes()
    assert mark in content
    assert nk.load("kattan-2001").export(out).read_bytes() == content


def test_an_unknown_ending_lists_the_known(tmp_path, capsys):
    assert run(["export", "kattan-2001", "--out", str(tmp_path / "kidney.pdf")]) == 2
    assert "End it in .html for a calculator" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
