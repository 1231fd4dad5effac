"""Every problem has a code, and each remedy that it offers gets past it."""

import ast
from pathlib import Path

import pandas as pd
import pytest
from tables import cohort_of, model_of, patients, with_cells

import nomokit
from nomokit.cohort.validation import validation_cohorts
from nomokit.errors import NomokitError
from nomokit.model.parser import parse_response
from nomokit.spec.reading import CohortOptions

TIMED, DATED = "Surv(months, died) ~ age", "Surv(start, end, died) ~ age"
IN_DOUBT = patients(start=["01/02/2020"], end=["03/04/2021", "05/06/2022"])
DAY_FIRST = patients(start=["01/02/2020"], end=["23/04/2021", "05/06/2022"])
ENDINGS = patients(died=["alive", "relapse", "dead"])


def developing(table, formula="died ~ age + psa + stage"):
    return lambda **options: cohort_of(table, formula, **options)


def validating(table, formula="died ~ age + stage", outcome=None):
    models, response = [model_of(patients(), formula)], outcome and parse_response(outcome)
    return lambda **options: validation_cohorts(table, models, response, CohortOptions(**options))[
        0
    ]


def typed_over(name, cells):
    return with_cells(patients(), name, cells)


def problems_of(read, options):
    try:
        return read(**options).findings
    except NomokitError as error:
        return (error.problem,)


def applied(remedy, options):
    added = {key: [*options.get(key, ()), *more] for key, more in remedy.adds.items()}
    return options | dict(remedy.sets) | added


CASES = [
    ("text-among-numbers", developing(typed_over("psa", {3: "refused", 8: " lost "})), {}, 1),
    ("text-among-numbers", developing(typed_over("psa", {3: "<0.1", 8: "4 ng"})), {}, 2),
    ("text-among-numbers", developing(typed_over("psa", {3: "2 cm", 8: "4 mm"})), {}, 1),
    (
        "detached-values",
        developing(typed_over("age", {3: "999 y"})),
        {"derive": ["age = number(age)"]},
        2,
    ),
    (
        "value-not-recoded",
        developing(patients()),
        {"prepare": [{"column": "stage", "recode": {"I": "a", "II": "b"}}]},
        1,
    ),
    ("text-among-numbers", developing(typed_over("psa", {3: "<1"})), {"where": ["psa > 2"]}, 1),
    ("infinite-values", developing(typed_over("psa", {3: "Inf"})), {}, 1),
    ("detached-values", developing(typed_over("age", {3: 999, 4: -9})), {}, 2),
    ("numbers-mixed-with-text", developing(patients(stage=[1, 2] * 59 + [1, "x"])), {}, 1),
    ("decimal-mark-in-doubt", developing(patients(psa=["1,200", "3,400", "7"])), {}, 2),
    ("negative-times", developing(typed_over("months", {3: -1}), TIMED), {}, 1),
    ("column-names-other-unit", developing(patients(), TIMED), {"time_unit": "days"}, 2),
    ("date-order-in-doubt", developing(IN_DOUBT, DATED), {}, 2),
    ("date-order-does-not-fit", developing(DAY_FIRST, DATED), {"date_order": "mdy"}, 1),
    ("not-a-date", developing(with_cells(DAY_FIRST, "end", {2: "lost"}), DATED), {}, 1),
    ("event-in-doubt", developing(patients(died=[1, 2])), {}, 2),
    ("status-not-found", developing(patients(died=["dead", "alive"])), {"event": ["ded"]}, 2),
    ("status-unexplained", developing(ENDINGS, TIMED), {"event": ["relapse"]}, 5),
    (
        "event-named-twice",
        developing(patients(), "Surv(months, died == 1) ~ age"),
        {"event": [0]},
        1,
    ),
    ("option-not-applicable", developing(patients()), {"sheet": "a"}, 1),
    ("option-not-applicable", developing(patients()), {"competing": ["2"]}, 1),
    ("unfit-auxiliary", developing(patients(note=[None])), {"auxiliary": ["note", "smoker"]}, 1),
    ("level-unseen", validating(typed_over("stage", {3: "IV"})), {}, 4),
    ("units-in-doubt", validating(patients(age=patients().age * 12)), {}, 1),
    ("time-unit-needed", validating(patients(t=patients().months), TIMED, "Surv(t, died)"), {}, 5),
]


@pytest.mark.parametrize(("code", "read", "options", "size"), CASES, ids=[c[0] for c in CASES])
def test_each_remedy_gets_past_its_problem(code, read, options, size):
    (problem,) = (each for each in problems_of(read, options) if each.code == code)
    assert len(problem.remedies) == size
    for remedy in problem.remedies:
        found = [each.code for each in read(**applied(remedy, options)).findings]
        assert (code in found) == ("accept" in remedy.adds)


def test_each_sheet_that_has_the_columns_is_offered(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "two.xlsx") as book:
        patients(50).to_excel(book, sheet_name="Old", index=False)
        patients(60).to_excel(book, sheet_name="New", index=False)
    (problem,) = problems_of(developing(path), {})
    assert (problem.code, problem.option) == ("sheet-in-doubt", "sheet")
    assert [len(cohort_of(path, **remedy.sets)) for remedy in problem.remedies] == [50, 60]


def test_a_problem_gives_its_column_and_the_rows_of_the_file(tmp_path):
    typed_over("psa", {3: "refused", 8: "lost"}).to_csv(tmp_path / "a.csv", index=False)
    (problem,) = problems_of(developing(tmp_path / "a.csv"), {})
    assert (problem.column, problem.rows) == ("psa", (5, 10))


@pytest.mark.parametrize("package", ["tables", "cohort", "meta", "output/writing"])
def test_every_problem_is_given_a_code(package):
    makers = {"flag", "note", "say", *(each.__name__ for each in NomokitError.__subclasses__())}
    calls = [
        (path.name, node)
        for path in (Path(nomokit.__file__).parent / package).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in makers
    ]
    assert calls
    assert [(n, c.lineno) for n, c in calls if "code" not in [k.arg for k in c.keywords]] == []
