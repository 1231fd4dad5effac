"""The registry demo, against the same analysis of a table that pandas cleaned."""

from pathlib import Path

import numpy as np
import pandas as pd

import nomokit as nk
from nomokit.examples.tables import FOLDER


def cleaned(raw):
    table = raw[(raw.tumour == 1) & raw.age.between(18, 120)]
    return table.assign(
        years=table.days_to_death.fillna(table.days_to_last_contact) / 365.25,
        died=(table.vital_status == "Dead") * 1,
        size=pd.to_numeric(table["size"].str.removesuffix(" mm"), errors="coerce"),
        sex=pd.Categorical.from_codes(table.sex - 1, ["male", "female"]),
        stage=pd.Categorical.from_codes(table.stage.replace(9, 0) - 1, ["I", "II", "III", "IV"]),
    ).dropna(subset=["size", "stage"])


def test_the_study_file_gives_the_numbers_of_a_cleaned_table(tmp_path):
    study, raw = nk.demo("registry", tmp_path), nk.example("simulated-registry")
    table = cleaned(raw)
    early, late = table[table.year < 2017], table[table.year >= 2017]
    formula = "Surv(years, died) ~ rcs(age, 3) + sex + stage + log(size) + {}"
    bmi = early.assign(bmi=early.weight / (early.height / 100) ** 2)
    model = nk.fit(bmi, formula.format("bmi"), horizons=[3, 5])
    # Resamples are drawn by the inputs' values, so they need the same inputs.
    formula = formula.format("I(weight / (height / 100)^2)")
    by_hand = nk.develop(early, formula, horizons=[3, 5], external=late, versus="~ stage")
    numbers = ["estimate", "se"]
    np.testing.assert_allclose(study.model.coefficients[numbers], model.coefficients[numbers])
    numbers = ["horizon", "estimate", "lower", "upper", "n", "events"]
    np.testing.assert_allclose(study.performance[numbers], by_hand.performance[numbers], atol=1e-9)
    flow = study.tables["flow"].set_index("reason")
    second = raw[raw.tumour == 2]
    assert flow.excluded["Not the first tumour"] == len(second)
    assert flow.excluded_events["Not the first tumour"] == (second.vital_status == "Dead").sum()
    assert '"female"' in (tmp_path / "calculator.html").read_text(encoding="utf-8")


def test_the_manual_shows_the_demos_own_file():
    manual = (Path(__file__).parents[2] / "docs/study-file.md").read_text(encoding="utf-8")
    assert (FOLDER / "registry.toml").read_text(encoding="utf-8") in manual
