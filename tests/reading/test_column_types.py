from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import cohort_of, flagged, patients, said, with_cells

import nomokit as nk
from nomokit.errors import DataError, LimitError, NomokitError
from nomokit.model.predictors import Numeric
from nomokit.tables.ordering import natural_order


def column(values, formula="died ~ x", **options):
    cohort = cohort_of(patients(x=values), formula, **options)
    return cohort.predictors[0], cohort.columns["x"], cohort


def test_text_among_measurements_stops_and_is_listed():
    table = with_cells(patients(), "psa", {3: "<0.1", 8: ">100"})
    with pytest.raises(
        DataError, match=r"'psa' should hold numbers, but rows 4 and 9 hold '<0.1' and '>100'"
    ):
        cohort_of(table)


def test_two_units_in_the_cells_stop():
    with pytest.raises(DataError, match="should hold numbers"):
        column([*(f"{size} mm" for size in range(5, 25)), "3 cm"])


@pytest.mark.parametrize("cell", ["n/a", "NA", ".", "#N/A", "", " ", None, "#DIV/0!", "unknown"])
def test_words_for_missing_leave_a_column_numeric(cell):
    cohort = cohort_of(with_cells(patients(), "age", {5: cell}))
    assert cohort.predictors[0] == Numeric("age")
    assert np.flatnonzero(cohort.incomplete).tolist() == [5]


@pytest.mark.parametrize("cell", [np.inf, "-inf", "1e999"])
def test_infinite_values_stop(cell):
    with pytest.raises(DataError, match="infinite values: row 2"):
        cohort_of(with_cells(patients(), "psa", {1: cell}))


def test_odd_levels_are_ordinary():
    levels = ["None", "<=3", "a = b", "T1/T2", "-", "+", "unknown", "=1+1"]
    predictor, values, _ = column(levels)
    assert [predictor.levels[int(code)] for code in values[:8]] == levels


def test_spellings_make_one_level_and_it_is_said():
    predictor, values, cohort = column(["III", "iii", "III ", "II", "Ⅲ", "III"])
    assert (predictor.levels, values[:6].tolist()) == (("II", "III"), [1, 1, 1, 0, 1, 1])
    assert "several spellings" in said(cohort)


def test_genotypes_differ_by_case():
    assert column(["AA", "Aa", "aa"])[0].levels == ("AA", "Aa", "aa")


@pytest.mark.parametrize(
    "levels",
    [
        "I|II|IX|X",
        "2|10",
        "-5|-1|0.25|0.5|3",
        "0|IA|IB|IC|IIA|IIIB|IIIC1|IIIC2|IV",
        "Stage I|Stage IV|Stage IX",
        "T1a|T1b|T2|T10",
        "<=20|20-50|>50",
        "≤5|>5 to 10|>10",
        "under 40|40–59|60+",
        "age <9|age 9-10|age >=11",
        "(-inf,5]|(5,10]|(10,inf]",
        "low|medium|high",
        "very low risk|low risk|intermediate risk|high risk|very high risk",
        "none|mild|moderate|severe|unknown",
        "never|former|current",
        "no|yes",
        "negative|positive",
        "normal|abnormal",
        "-|+|++|+++",
        "A|B|C|D|E|F|G|H|I|J|V|X",
    ],
)
def test_levels_come_in_natural_order(levels):
    expected = levels.split("|")
    assert natural_order(expected[::-1]) == natural_order(sorted(expected)) == expected


def test_a_categorical_keeps_its_order_without_unused_levels():
    values = pd.Categorical(["b", "a", None] * 40, categories=["z", "b", "a"])
    predictor, codes, _ = column(values)
    assert predictor.levels == ("b", "a")
    np.testing.assert_array_equal(codes[:3], [0, 1, np.nan])


def test_the_formula_settles_a_type():
    assert column([10, 2.0, 2], "died ~ factor(x)")[0].levels == ("2", "10")
    assert column(pd.Categorical([3, 1] * 60), "died ~ log(x)")[1][:2].tolist() == [3, 1]
    with pytest.raises(DataError, match="should hold numbers"):
        column(["a", "b"], "died ~ log(x)")


def test_grades_and_padded_codes_are_categories():
    assert column(["3", "3", "1-2"])[0].levels == ("1-2", "3")
    assert column(["007", "012", "100"])[0].levels == ("007", "012", "100")
    assert "row 100 holds '1o'" in flagged(column(["0", "1", "2"] * 33 + ["1o"])[2])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["4,5", "1,200"], [4.5, 1.2]),
        (["1,200.5", "1,200"], [1200.5, 1200]),
        (["1.200,5", "1.200"], [1200.5, 1200]),
        (["0,125", "1 200"], [0.125, 1200]),
        (["1.200", "3"], [1.2, 3]),
        (["−3", "１２"], [-3, 12]),
        ([1.125, "4,5"], [1.125, 4.5]),
    ],
)
def test_numbers_as_people_write_them(cells, expected):
    assert column(cells)[1][:2].tolist() == expected


@pytest.mark.parametrize("cells", [["1,200", "850"], ["1,200", "6.5"], ["1.200", "6,5"]])
def test_an_ambiguous_number_stops_until_the_mark_is_stated(cells):
    with pytest.raises(DataError, match="--decimal point or --decimal comma"):
        column(cells)
    assert {column(cells, decimal=mark)[1][0] for mark in ("point", "comma")} == {1.2, 1200}


@pytest.mark.parametrize("code", [999, -9, -1, 6500])
def test_a_far_value_is_flagged_and_recoded_only_when_asked(code):
    table = with_cells(patients(), "age", {0: code})
    cohort = cohort_of(table, accept="age")
    assert cohort.columns["age"][0] == code
    assert f"holds {code} in row 1," in flagged(cohort)
    for codes in (code, f"age:{code}"):
        assert np.isnan(cohort_of(table, missing_codes=codes).columns["age"][0])
    assert cohort_of(table, missing_codes=f"psa:{code}", accept="age").columns["age"][0] == code


@pytest.mark.parametrize("values", [[-1, 0, 1], list(range(20, 100)), list(range(10))])
def test_codes_that_lie_among_the_values_are_not_flagged(values):
    assert not flagged(column(values)[2])


def test_too_many_levels_are_refused():
    table = patients(600, x=[f"site {site}" for site in range(101)])
    with pytest.raises(LimitError, match="101 levels; the limit is 100"):
        cohort_of(table, "died ~ x")


def test_long_columns_read_as_short_ones_do():
    values = np.random.default_rng(3).normal(size=3000).round(4)
    cells = [*map(str, values[:-1]), "NA"]
    for spelt in (
        cells,
        [*cells[:-1], " n/a"],
        [cell.replace(".", ",") + "0" for cell in cells[:-1]] + [""],
    ):
        read = cohort_of(
            patients(3000, x=spelt), "died ~ x", decimal="comma" if "," in spelt[0] else None
        )
        np.testing.assert_array_equal(read.columns["x"], [*values[:-1], np.nan])


CELLS = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(),
    st.dates(),
    st.timedeltas(),
    st.text(max_size=8),
    st.text("0123456789.,-+e/ :<IVX²٣", max_size=11),
    st.sampled_from(["NA", "1,200", "inf", "yes", "01/02/2020", "0001-01-01", "9" * 400]),
)
FORMULAS = ["died ~ x", "died ~ .", "died ~ factor(x)", "died ~ log(x)", "x ~ age"]
FORMULAS += ["Surv(x, died) ~ age", "Surv(x, y, died) ~ age"]


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(CELLS, min_size=1, max_size=12), st.sampled_from(FORMULAS))
def test_any_cells_end_in_a_cohort_or_our_own_error(cells, formula):
    cells = (cells * 12)[:12]
    table = {"x": cells, "y": cells[::-1], "age": [*range(6)] * 2, "died": [0, 1, 1] * 4}
    assert len(nk.inspect(table).value.columns) == 4
    with suppress(NomokitError):
        cohort = cohort_of(table, formula)
        for values in cohort.columns.values():
            assert values.shape == cohort.status.shape
            assert not np.isinf(values).any()


@pytest.mark.parametrize("far", [999, -9, 6500])
def test_one_far_value_is_found_in_a_large_table(far):
    table = patients(60_000)
    table.loc[7, "age"] = far
    assert f"'age' holds {far} in row 8," in flagged(cohort_of(table, "died ~ age", accept="age"))
