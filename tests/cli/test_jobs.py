"""Every job on every kind of outcome, through the command line, as a user would run them."""

import json

import numpy as np
import pandas as pd
import pytest

import nomokit as nk
from nomokit.cli.app import run
from nomokit.examples import simulated

KINDS = {
    "binary": ("died", []),
    "survival": ("Surv(years, died)", ["--horizons", "3,5"]),
    "competing": ("Surv(years, status)", ["--horizons", "3,5", "--event", "1", "--competing", "2"]),
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(("own", "north", "south")):
        table = simulated.renal_competing(700, seed)
        table = table.assign(
            died=(table.status == 1) * 1, size=table["size"].mask(table.index % 9 == 0)
        )
        table.to_csv(f"{name}.csv", index=False)
    return tmp_path


@pytest.mark.parametrize("kind", KINDS)
def test_the_whole_life_of_a_model(kind, folder, capsys):
    left, given = KINDS[kind]
    quick = ["--imputations", "3", "--thresholds", "0.1,0.3", "--subgroups", "centre"]
    recipe = [
        "--select",
        "lasso-backward",
        "--keep",
        "size",
        "--holdout",
        "0.2",
        "--centre",
        "centre",
    ]
    formula = f"{left} ~ rcs(age, 3) + size + stage + symptoms"
    commands = [
        [
            "develop",
            "own.csv",
            formula,
            *given,
            *quick,
            *recipe,
            "--bootstrap",
            "6",
            "--external",
            "north.csv",
            "--out",
            "made",
        ],
        [
            "validate",
            "made/model.json",
            "north.csv",
            *quick,
            "--out",
            "north",
        ],
        ["validate", "made/model.json", "south.csv", *quick, "--out", "south"],
        ["pool", "north", "south", "--out", "pooled"],
        [
            "update",
            "made/model.json",
            "south.csv",
            *quick,
            "--method",
            "slope",
            "--bootstrap",
            "6",
            "--out",
            "new",
        ],
        ["predict", "new/model.json", "north.csv", "--out", "risks.csv"],
        ["nomogram", "new/model.json", "--out", "nomogram.pdf"],
        *(
            ["export", "new/model.json", "--out", f"model.{end}"]
            for end in ("html", "xlsx", "sql", "txt")
        ),
    ]
    for command in commands:
        assert run(command) == 0, capsys.readouterr().err
        if command[0] in ("develop", "validate", "update"):
            assert capsys.readouterr().out.splitlines()[-1].endswith("report.html")
    for name in ("report.html", "report.docx", "calculator.html", "figures/nomogram.svg"):
        assert all((folder / each / name).stat().st_size for each in ("made", "north", "new"))
    developed, north = (pd.read_csv(f"{each}/tables/performance.csv") for each in ("made", "north"))
    assert list(developed.columns[:6]) == [
        "cohort",
        "horizon",
        "metric",
        "estimate",
        "lower",
        "upper",
    ]
    assert list(developed.cohort.unique()) == ["apparent", "corrected", "holdout", "north"]
    assert ((developed.lower <= developed.estimate) & (developed.estimate <= developed.upper)).all()
    np.testing.assert_allclose(
        developed.query("cohort == 'north'").estimate, north.estimate, atol=1e-9
    )
    assert list(pd.read_csv("made/tables/coefficients.csv").columns[:3]) == [
        "term",
        "estimate",
        "se",
    ]
    assert set(pd.read_csv("pooled/tables/pooled.csv").studies) == {2}
    risks = pd.read_csv("risks.csv").filter(regex="^risk")
    np.testing.assert_allclose(
        risks, nk.predict("new/model.json", "north.csv").filter(regex="^risk")
    )


def test_no_patients_value_enters_the_results(folder):
    table = pd.read_csv("own.csv")
    rng = np.random.default_rng(1)
    table = table.assign(
        name=[f"Patient-{i:04d}" for i in table.index],
        years=(table.years + rng.random(700) / 10).round(7),
    )
    table.to_csv("own.csv", index=False)
    assert (
        run(
            [
                "develop",
                "own.csv",
                "Surv(years, died) ~ age + stage",
                "--id",
                "name",
                "--bootstrap",
                "5",
                "--out",
                "made",
            ]
        )
        == 0
    )
    files = [
        path for path in (folder / "made").rglob("*.*") if path.suffix not in (".docx", ".xlsx")
    ]
    text = "".join(path.read_text(encoding="utf-8") for path in files)
    sheets = pd.read_excel(folder / "made/tables.xlsx", sheet_name=None, engine="openpyxl")
    assert not any("Patient-" in sheet.to_csv() for sheet in sheets.values())
    assert "Patient-" not in text
    # The median follow-up is one patient's time.
    assert sum(str(time) in text for time in table.years if len(str(time)) == 9) <= 1
    assert len(json.loads((folder / "made/model.json").read_text())["baseline"]["times"]) <= 61


@pytest.mark.parametrize("name", ["breast", "wilms", "colposcopy", "prostate", "renal"])
def test_a_demo_prints_the_command_that_it_ran(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert run(["demo", name]) == 0
    printed = capsys.readouterr().out
    assert "\nnomokit " in printed
    assert printed.splitlines()[-1].endswith("report.html")
    report = (tmp_path / "nomokit-demo/report.html").read_text(encoding="utf-8")
    assert ("simulated data" in report) == (name in ("colposcopy", "prostate"))
    assert "LGPL" in (tmp_path / "nomokit-demo/data/README.md").read_text(encoding="utf-8")
