"""The table of patients against pandas and textbook formulas."""

import numpy as np
import pytest
from from_r import PATIENTS
from scipy import stats

import nomokit as nk


@pytest.fixture(scope="module")
def table():
    study = nk.develop(
        PATIENTS, "y ~ age + sex + stage + marker", p_values=True, bootstrap=0, imputations=2
    )
    return study.tables["patients"].query("by == 'outcome'")


def test_numbers(table):
    row = table.query("predictor == 'marker' and group == 'Event'").iloc[0]
    events, others = (PATIENTS.marker[PATIENTS.y == y] for y in (1, 0))
    # A group this small has its quartiles rounded.
    assert [row.q1, row["median"], row.q3] == list(events.quantile([0.25, 0.5, 0.75]).round(1))
    assert row.missing == events.isna().sum()
    assert row.smd == pytest.approx(
        abs(events.mean() - others.mean()) / np.sqrt((events.var() + others.var()) / 2)
    )
    test = stats.mannwhitneyu(events.dropna(), others.dropna(), use_continuity=False)
    assert row.p == pytest.approx(test.pvalue)


def test_levels(table):
    a, b = ((PATIENTS.sex[PATIENTS.y == y] == "male").mean() for y in (1, 0))
    assert table.query("predictor == 'sex'").smd.iloc[0] == pytest.approx(
        abs(a - b) / np.sqrt((a * (1 - a) + b * (1 - b)) / 2)
    )
    counts = table.query("predictor == 'stage' and group == 'All'").set_index("level")["count"]
    assert counts.to_dict() == PATIENTS.stage.value_counts().to_dict()
