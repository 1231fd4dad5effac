"""A remark in a category's cell stops the run, and a true rare level does not."""

import pytest
from tables import cohort_of, patients, with_cells

import nomokit as nk
from nomokit.errors import DataError
from nomokit.spec.study import remedied

REMARK = "II (see notes, HIV+)"
STAGES, TYPES = ["I", "II", "III"], ["Adenocarcinoma", "Squamous cell", "Small cell"]


def table_with(cell, levels=STAGES, column="stage"):
    return with_cells(patients(stage=levels), column, {7: cell})


@pytest.mark.parametrize(
    ("levels", "cell"),
    [
        (STAGES, REMARK),
        (STAGES, "II, HIV+"),
        (STAGES, "III?"),
        (STAGES, "refused biopsy"),
        (STAGES, "患者拒绝检查"),
        ([1, 2, 3], "2 - pregnant"),
        (TYPES, "Small cell (brother of the mayor)"),
        (TYPES, "slides lost when the laboratory moved"),
        (TYPES, "reviewed 12/03/2019"),
    ],
)
def test_a_remark_stops_and_names_its_row(levels, cell):
    with pytest.raises(DataError, match="reads like a remark") as stop:
        cohort_of(table_with(cell, levels))
    assert stop.value.problem.rows == (cohort_of(patients()).rows[7],)


@pytest.mark.parametrize(
    ("levels", "cell"),
    [
        (STAGES, "IVB"),
        (STAGES, "IV B"),
        (STAGES, "Unknown"),
        (STAGES, "not applicable"),
        (["T1", "T2"], "T1(m)"),
        (TYPES, "Large cell neuroendocrine carcinoma"),
        (["White", "Black", "Asian"], "Pacific Islander"),
    ],
)
def test_a_true_rare_level_fits(levels, cell):
    assert cell in cohort_of(table_with(cell, levels)).predictors[2].levels


@pytest.mark.parametrize(
    "asked",
    [
        {"versus": ["~ stage"]},
        {"describe": ["stage"]},
        {"subgroups": ["stage"]},
        {"centre": "stage"},
    ],
    ids=lambda asked: next(iter(asked)),
)
def test_any_published_column_stops(asked):
    with pytest.raises(DataError, match=r"'stage'.*reads like a remark"):
        nk.develop(table_with(REMARK), "died ~ age", bootstrap=0, **asked)


@pytest.mark.parametrize(("column", "cell"), [("stage", REMARK), ("died", "1 (ask her son)")])
def test_the_remedy_works_without_quoting_the_remark(column, cell):
    table = table_with(cell, column=column)
    with pytest.raises(DataError, match="reads like a remark") as stop:
        nk.fit(table, "died ~ age + stage")
    keys = remedied({}, stop.value.problem.remedies[0])
    assert cell not in str(keys)
    mended = nk.fit(table, "died ~ age + stage", **keys).value
    without = nk.fit(table.drop(7), "died ~ age + stage").value
    assert mended.coefficients == pytest.approx(without.coefficients, rel=1e-12)
    assert mended.origin.replaced == ()


def test_a_level_that_only_reads_like_one_can_be_accepted():
    assert REMARK in cohort_of(table_with(REMARK), accept=["stage"]).predictors[2].levels


def test_other_patients_stop_too():
    with pytest.raises(DataError, match="reads like a remark"):
        nk.validate(nk.fit(patients(), "died ~ stage"), table_with(REMARK))
