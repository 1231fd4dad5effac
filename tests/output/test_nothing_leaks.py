"""Every published file of a small cohort is searched for its patients' own cells."""

import re

import numpy as np
import pandas as pd
import pytest
from published_files import texts_in, without_drawing

import nomokit as nk

MEASURED = ["psa", "weight", "albumin", "months"]
TEXTS = ["Zebedee", "MRN-", "daughter", "quokka"]
TERMS = "rcs(psa, 3) + poly(weight, 2) + I(psa / weight) + stage"


def cohort(rows, seed):
    """Each measurement has three decimals, and its last is never zero."""
    rng = np.random.default_rng(seed)

    def exact(values):
        return (values.round(2) + rng.integers(1, 10, rows) / 1000).round(3)

    psa = exact(12 + rng.lognormal(2, 0.6, rows))
    time, lost = 11 + rng.exponential(600 / psa), rng.uniform(11, 120, rows)
    table = pd.DataFrame(
        {
            "id": [f"MRN-{seed}{row:04}" for row in range(rows)],
            "psa": psa,
            "weight": exact(rng.normal(3000, 40, rows)),
            "albumin": exact(rng.normal(40, 5, rows)),
            "stage": rng.choice(["I", "II", "III"], rows),
            "ward": rng.choice(["north", "south"], rows),
            "notes": [f"Zebedee {row}" for row in range(rows)],
            "months": exact(np.minimum(time, lost)),
            "died": (time < lost) * 1,
        }
    )
    table.loc[4, "psa"] = np.nan
    table.loc[9, "albumin"] = 912.347
    return table


@pytest.fixture(scope="module")
def tables():
    ours, theirs = cohort(82, 1), cohort(62, 2)
    theirs.loc[3, "ward"] = "north (her daughter is a quokka)"
    theirs.loc[5, "psa"] = 431.719
    return ours, theirs


def study_of(task, ours, theirs):
    asked = {"id": "id", "describe": ["albumin"], "accept": ["psa", "albumin"], "progress": False}
    if task == "binary":
        return nk.develop(ours, f"died ~ {TERMS}", bootstrap=5, versus=["~ albumin"], **asked)
    formula = f"Surv(months, died) ~ {TERMS}"
    if task == "survival":
        asked["describe"] += ["ward"]
        return nk.develop(ours, formula, horizons=[36], external=theirs, bootstrap=5, **asked)
    model = nk.fit(ours, formula, horizons=[36])
    if task == "validate":
        return nk.validate(model, theirs, **asked)
    return nk.update(model, theirs, method="refit", bootstrap=5, **asked)


@pytest.mark.parametrize("task", ["binary", "survival", "validate", "update"])
def test_no_file_holds_a_patients_value_or_text(task, tables, tmp_path):
    study = study_of(task, *tables)
    study.save(tmp_path)
    model = nk.load(tmp_path / "model.json")
    for name in ("model.xlsx", "model.sql", "equation.txt"):
        nk.export(model, tmp_path / name)
    values = np.concatenate([table[MEASURED].to_numpy().ravel() for table in tables])
    ratios = np.concatenate([table.psa / table.weight for table in tables])
    private = {f"{value:.10g}" for value in (*values, *ratios)} - {"nan"}
    found = texts_in(tmp_path)
    assert {"report.html", "manuscript.docx", "tables.xlsx", "calculator.html"} <= found.keys()
    for name, text in found.items():
        numbers = re.findall(r"\d+\.\d+", without_drawing(text))
        assert private & {f"{float(each):.10g}" for each in numbers} == set(), name
        assert [each for each in TEXTS if each in text] == [], name


def test_the_search_sees_into_pages_documents_and_figures(tables, tmp_path):
    table = tables[0].replace({"stage": {"III": "quokka"}})
    nk.develop(table, "died ~ stage", bootstrap=0, progress=False).save(tmp_path)
    found = texts_in(tmp_path)
    for name in ("report.docx", "tables.xlsx", "figures/nomogram.svg"):
        assert "quokka" in without_drawing(found[name]), name
    assert found["figures/nomogram.svg"] in found["report.html"]
