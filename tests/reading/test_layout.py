"""Every verb finds the same patients in a file, and says which rows it passed over."""

import pytest
import xlsxwriter
from tables import assert_same_patients, cohort_of, patients

import nomokit as nk
from nomokit.spec.reading import ReadOptions
from nomokit.tables.reading import read_table

CLEAN = patients(30)[["age", "stage", "psa", "months", "died"]]
NAMES = ["id", *CLEAN]
BODY = [[f"P{k:02}", *row] for k, row in enumerate(CLEAN.to_numpy().tolist())]
FORMULA = "Surv(months, died) ~ age + stage + psa"
LABELS = ["Patient", "Age at surgery", "Spread", "Antigen", "Follow-up", "Vital status"]
CODES = [f"CDE:{k}" for k in range(6)]
UNITS = ["", "years", "", "ng/ml", "months", ""]


def summary(word):
    return [word, 61.5, "", 7.25, 30, 0.5]


LAYOUTS = {
    "comment lines": (
        [["#Patient", *LABELS[1:]], ["#TEXT", *["NUMBER"] * 5], ["#1", *[1] * 5], NAMES, *BODY],
        {"title-rows-skipped": (1, 2, 3)},
    ),
    "a preamble": (
        [["Audit", 2020], ["Exported", "2021-03-01"], [], NAMES, *BODY],
        {"title-rows-skipped": (1, 2)},
    ),
    "a comment inside": (
        [NAMES, *BODY[:4], ["# second ward", "by hand"], *BODY[4:]],
        {"remark-rows-skipped": (6,)},
    ),
    "codes and labels": ([NAMES, LABELS, CODES, *BODY], {"legend-rows-skipped": (2, 3)}),
    "units": ([NAMES, UNITS, *BODY], {"legend-rows-skipped": (2,)}),
    "one unit": ([NAMES, ["", "(years)", *[""] * 4], *BODY], {"legend-rows-skipped": (2,)}),
    "joined pages": (
        [NAMES, UNITS, *BODY[:10], NAMES, UNITS, *BODY[10:]],
        {"legend-rows-skipped": (2,), "repeated-header-skipped": (13, 14)},
    ),
    "statistics below": (
        [NAMES, *BODY, [], *map(summary, ["Median", "Min", "Max", "SD", "N"]), ["* by hand"]],
        {"summary-rows-skipped": (33, 34, 35, 36, 37), "remark-rows-skipped": (38,)},
    ),
    "a total on top": ([NAMES, summary("Total"), *BODY], {"summary-rows-skipped": (2,)}),
    "subtotals": (
        [NAMES, *BODY[:9], summary("Subtotal"), *BODY[9:], summary("Subtotal")],
        {"summary-rows-skipped": (11, 33)},
    ),
}


@pytest.fixture(params=["txt", "xlsx"])
def write(request, tmp_path):
    path = tmp_path / f"a.{request.param}"

    def written(rows):
        if request.param == "txt":
            path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows), "utf-8")
            return path
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            for place, row in enumerate(rows):
                sheet.write_row(place, 0, row)
        return path

    return written


def found_in(path):
    return {each.code: each.rows for each in read_table(path, ReadOptions()).findings}


def assert_verbs_agree(path, formula):
    inspected, cohort = nk.inspect(path).value.frame(), cohort_of(path, formula)
    assert sorted(cohort.rows) == inspected.index.tolist()
    assert read_table(path, ReadOptions(), ["died"]).names == tuple(inspected)
    return inspected


@pytest.mark.parametrize("name", LAYOUTS)
def test_inspect_and_develop_find_the_same_patients(write, name):
    rows, skipped = LAYOUTS[name]
    path = write(rows)
    inspected = assert_verbs_agree(path, FORMULA)
    assert (list(inspected), inspected["id"].tolist()) == (NAMES, [row[0] for row in BODY])
    assert_same_patients(cohort_of(path, FORMULA), cohort_of(CLEAN, FORMULA))
    assert found_in(path) == skipped


@pytest.mark.parametrize("outcomes", [(0, 1), ("no", "yes")])
def test_the_first_patient_does_not_stand_in_for_blank_headings(write, outcomes):
    body = [
        [f"P{k}", f"bed {k}x{k}", "AB"[k % 2], "FFM"[k % 3], outcomes[k % 2]] for k in range(30)
    ]
    inspected = assert_verbs_agree(write([["", "", "", "sex", "died"], *body]), "died ~ sex")
    assert (len(inspected), list(inspected)[2:]) == (30, ["unnamed 3", "sex", "died"])


def test_names_under_their_labels_can_be_asked_for(write):
    path = write([LABELS, NAMES, *BODY])
    assert sorted(cohort_of(path, FORMULA).rows) == nk.inspect(path).value.frame().index.tolist()


@pytest.mark.parametrize(
    "rows",
    [
        [NAMES, ["P99", "unknown", "II", "<0.1", "NA", "?"], *BODY],
        [NAMES, ["P99", "refused", "II", "pending", "lost", "lost"], *BODY],
        [NAMES, *BODY[:5], ["#A7", *BODY[0][1:]], ["Max", *BODY[1][1:]], *BODY[5:]],
        [["smoker", "dead"], *[["smoker", "dead"], ["never", "alive"], ["never", "dead"]] * 4],
        [["response", "age"], *([word, 50] for word in ["PR", "PD"] * 5), ["SD", 61]],
        [["cut", "age"], *([word, 50] for word in ["Median", "Total", "Side"] * 4)],
        [["smoker", "age"], ["Y", 50], ["N", 60]],
        [["smoker", "sex", "age"], ["Y", "F", 50], ["Y", "F", 55], ["N", "", 60]],
        [["#", "age", "died"], *([k, 50 + k, k % 2] for k in range(9))],
    ],
)
def test_a_patient_who_looks_like_something_else_stays(write, rows):
    table = read_table(write(rows), ReadOptions())
    assert (table.names, len(table), table.findings) == (tuple(rows[0]), len(rows) - 1, ())


def test_a_row_that_may_be_either_stays_and_is_flagged(write):
    body = [[f"P{k}", 50 + k] for k in range(12)]
    path = write([["name", "age"], *body[:6], ["Max", 55], *body[6:]])
    assert (nk.inspect(path).value.rows, found_in(path)) == (13, {"summary-row-in-doubt": (8,)})
