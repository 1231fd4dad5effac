"""--mask-below: no small count is saved, nor what would give it back."""

import re

import numpy as np
import pandas as pd
import pytest
from published_files import texts_in
from tables import patients

import nomokit as nk
from nomokit.errors import DataError
from nomokit.studies.sharing.mask import Mask

COUNTS = ["n", "events", "count", "missing", "read", "dropped", "imputed", "without_outcome"]
COUNTS += ["excluded", "excluded_events", "filtered", "true_positive", "false_positive"]
COUNTS += ["false_negative", "true_negative"]
TIMED = "Surv(months, died) ~ age + psa + stage + rare"


def cohort(seed=1):
    table = patients(300, seed, stage=["I"] * 20 + ["II"] * 17 + ["III"] * 12 + ["IVB"])
    table["rare"] = (table.index % 41 == 0) * 1
    table["site"] = np.where(table.index % 37 == 0, "isle", np.where(table.index % 2, "a", "b"))
    table.loc[:2, "psa"] = np.nan
    table.loc[3:4, "died"] = np.nan
    return table


def study_of(task):
    asked = {"mask_below": 11, "subgroups": ["site"], "thresholds": [0.3, 0.5], "progress": False}
    if task == "binary":
        formula, asked["centre"] = "died ~ age + psa + stage + rare", "site"
        return nk.develop(cohort(), formula, bootstrap=5, where="age > 30", holdout=0.3, **asked)
    if task == "survival":
        asked |= {"missing": "impute", "imputations": 2, "horizons": [60]}
        return nk.develop(cohort(), TIMED, bootstrap=0, external=cohort(2), **asked)
    model = nk.fit(cohort(), TIMED, horizons=[60])
    if task == "validate":
        return nk.validate(model, cohort(2), **asked)
    return nk.update(model, cohort(2), method="refit", bootstrap=5, **asked)


@pytest.mark.parametrize("task", ["binary", "survival", "validate", "update"])
def test_no_saved_file_has_a_small_count(task, tmp_path):
    study_of(task).save(tmp_path)
    for path in tmp_path.glob("tables/*.csv"):
        counts = pd.read_csv(path).filter(COUNTS).round()
        assert not ((counts > 0) & (counts < 11)).any(axis=None), path.name
    few = (
        r"(?<![\d.,])([1-9]|10) (patients?|(non-)?events?|rows?|left out|lacked|had no|with imp)\b"
    )
    few += r"|>([1-9]|10) \(\d+(\.\d%)?\)<|\(([1-9]|10)\)</td|n\s=\s([1-9]|10)\)|\bnan\b"
    for name, text in texts_in(tmp_path).items():
        assert not re.search(few, text), name
    design = nk.load(tmp_path / "model.json").value.design
    assert (design.by_name["stage"].shares, design.by_name["rare"].mean) == ((), None)


@pytest.fixture(scope="module")
def both():
    asked = {"horizons": [60], "bootstrap": 0, "progress": False}
    return [nk.develop(cohort(), TIMED, mask_below=limit, **asked) for limit in (None, 11)]


def test_a_second_level_covers_a_small_one_and_the_rest_stay(both):
    plain, masked = (
        each.tables["patients"].query("by == 'outcome' and predictor == 'stage'") for each in both
    )
    hidden = masked.level.isin(["III", "IVB"])
    assert masked["count"][hidden].isna().all()
    assert masked["count"][~hidden].tolist() == plain["count"][~hidden].tolist()


def test_the_rows_read_do_not_give_back_those_left_out(both):
    (flow,) = both[1].tables["flow"].itertuples()
    assert np.isnan([flow.read, flow.dropped, flow.without_outcome]).all()
    assert flow.analysed == 295


def test_numbers_at_risk_are_masked():
    study = nk.develop(patients(), "Surv(months, died) ~ age", bootstrap=0, mask_below=11)
    texts = {each.get_text() for each in study.figures["risk-groups"].axes[0].texts}
    assert "–" in texts
    assert not texts & set(map(str, range(1, 11)))


def test_a_masked_model_gives_the_same_risks_and_intervals_with_no_share_in_its_centre(both):
    plain, masked = (each.model.predict(cohort()).select_dtypes("number") for each in both)
    np.testing.assert_allclose(masked, plain, rtol=1e-10)
    assert both[1].model.value.centre[2:] == (0, 0, 0, 0)


def test_masked_and_plain_validations_pool_as_one_model(both, tmp_path):
    folders = [tmp_path / "plain", tmp_path / "masked"]
    for seed, (folder, limit) in enumerate(zip(folders, (None, 11), strict=True), 2):
        cohort(seed).to_csv(table := tmp_path / f"{seed}.csv", index=False)
        nk.validate(both[0].model, table, mask_below=limit, progress=False).save(folder)
    assert nk.pool(folders).studies.model.nunique() == 1


def test_the_user_still_gets_the_details(both):
    assert both[1].findings == both[0].findings


def test_a_cohort_with_a_small_total_is_refused():
    with pytest.raises(DataError, match="has 8 with the event and 112 without"):
        nk.develop(patients(died=[1] + [0] * 14), "died ~ age", bootstrap=0, mask_below=11)


@pytest.mark.parametrize(
    ("counts", "hidden"),
    [
        ([50, 11, 0], []),
        ([50, 20, 0, 10], [1, 3]),
        ([50, 6, 5], [1, 2]),
        ([50, 30, 1, 1], [1, 2, 3]),
    ],
)
def test_hidden_counts_are_at_least_two_and_their_sum_is_not_small(counts, hidden):
    assert np.flatnonzero(Mask(11).covering(counts)).tolist() == hidden


def test_a_model_of_one_category_does_not_predict_a_masked_count():
    died = [1] * 3 + [0] * 46 + ([1] * 20 + [0] * 25) + ([1] * 30 + [0] * 20)
    table = pd.DataFrame({"stage": np.repeat(["I", "II", "III"], [49, 45, 50]), "died": died})
    study = nk.develop(table, "died ~ stage", mask_below=11, bootstrap=0)
    for name in ("calibration", "risk_groups"):
        rows = study.tables[name]
        assert (rows.n * rows.predicted).dropna().round().tolist() == [30]
