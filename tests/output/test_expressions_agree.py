"""Random expressions give one value in Python, JavaScript, SQL and a spreadsheet."""

import json
import random
import subprocess
from importlib.resources import files

import numpy as np
import pytest
from openpyxl import Workbook, load_workbook
from programs import require_program

from nomokit.errors import NomokitError
from nomokit.expressions import parse
from nomokit.model.design import Design
from nomokit.model.predictors import Categorical, Numeric
from nomokit.output.calculator.trees import expression_data
from nomokit.output.exports.formulas import Spreadsheet
from nomokit.output.exports.sql import SqlDialect

ROWS = 16
LEVELS = {"stage": ("I", "II", "it's"), "path": ("ii", "I", "IV")}
INPUTS = (*map(Numeric, "xyz"), *(Categorical(*each) for each in LEVELS.items()))
FORMS = (
    *(f"(# {sign} #)" for sign in ("+", "-", "*", "/", "+", "*", "and", "or")),
    *(f"(# {sign} #)" for sign in ("<", "<=", ">", ">=", "==", "!=")),
    *(f"{name}(#)" for name in ("log", "log2", "log10", "sqrt", "abs", "floor", "ceiling")),
    *(f"(#)^{power}" for power in ("2", "3", "-1", "-2", "0.5", "-0.5", "0", "(1/3)", "y")),
    *("(-#)", "exp(-abs(x) + min(#, 3))", "round(#)", "round(#, 1)", "log(#, 3)", "(not (# > 1))"),
    *("min(#, #)", "max(#, #, #)", "ifelse(#, #, #)", "ifelse(# > 0, #, NA)", "(# in (0, 2))"),
    *("coalesce(log(#), #)", "is_missing(# / #)", "(ifelse(#, stage, 'I') == path)"),
)
ATOMS = (*"xyzxyz", "0", "2", "0.1", "-3", "true", "(stage == 'ii')", "(stage != path)")
ATOMS += ("""(stage not in ("I", "it's"))""", "ifelse(path == 'IV', NA, 2.5)")
EDGES = (
    "-x^2",
    "x + 0.2 == 0.3",
    "x + 0.2 > 0.3",
    "81 / z^2 >= 25",
    "floor(0.3 / x)",
    "round(x + 0.905, 2)",
    "(stage == 'I') / (1 + (path == 'I') + (stage == 'I'))",
    "1 / exp(y * 400)",
    "x^y",
)


def random_text(rng, depth):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice(ATOMS)
    first, *rest = rng.choice(FORMS).split("#")
    return first + "".join(random_text(rng, depth - 1) + part for part in rest)


@pytest.fixture(scope="module")
def case():
    """A design with 400 derived predictors, its inputs' values, and Python's answers."""
    rng, derived = random.Random(3), {text: parse(text) for text in EDGES}
    while len(derived) < 400:
        expression = parse(random_text(rng, rng.choice((1, 2, 3))))
        try:
            Design((*INPUTS, Numeric("e", expression=expression)), ()).derived["e"].check()
        except NomokitError:
            continue
        derived[f"I({expression})"] = expression
    design = Design((*INPUTS, *(Numeric(n, expression=e) for n, e in derived.items())), ())
    values = (0, 0, 1, 2, -1, -8, 0.1, 0.5, 2.5, -1.5, 7.25, 1.8)
    columns = {name: [rng.choice(values) for _ in range(ROWS)] for name in "xz"}
    columns |= {name: [rng.randrange(3) for _ in range(ROWS)] for name in LEVELS}
    columns["y"] = [rng.choice((0, 1, 2, 3, -1, 0.5)) for _ in range(ROWS)]
    columns["x"][0], columns["z"][0] = 0.1, 1.8
    complete = design.with_derived({n: np.array(each, float) for n, each in columns.items()})
    expected = {name: complete[name] for name in derived}
    assert 0.1 < np.isnan(list(expected.values())).mean() < 0.5
    patients = [{name: each[row] for name, each in columns.items()} for row in range(ROWS)]
    return design, patients, expected


def assert_agree(found, expected):
    for values, (text, wanted) in zip(found, expected.items(), strict=True):
        numbers = [value if isinstance(value, int | float) else np.nan for value in values]
        np.testing.assert_allclose(numbers, wanted, rtol=1e-11, atol=1e-12, err_msg=text)


def test_javascript(case):
    design, patients, expected = case
    assets, data = files("nomokit.output.calculator") / "assets", expression_data(design)
    trees = [data[str(each.expression)]["tree"] for each in design.derived.values()]
    script = "".join((assets / name).read_text("utf-8") for name in ("model.js", "expressions.js"))
    script += f"""const patients = {json.dumps(patients)}, trees = {json.dumps(trees)};
    console.log(JSON.stringify(trees.map((t) => patients.map((p) => worked(t, (n) => p[n])))));"""
    node = require_program("node", "nodejs")
    run = subprocess.run([node], input=script.encode(), capture_output=True, check=True)
    assert_agree(json.loads(run.stdout), expected)


def test_sql(case, database):
    design, patients, expected = case
    rows = [{n: LEVELS[n][v] if n in LEVELS else v for n, v in each.items()} for each in patients]
    texts = [SqlDialect(design).calculated(c, design) for c in design.derived.values()]
    found = database.select(", ".join(f"{text} AS e{at}" for at, text in enumerate(texts)), rows)
    assert_agree(found.values(), expected)


def test_spreadsheet(case, tmp_path):
    design, patients, expected = case
    soffice, book = require_program("soffice", "libreoffice"), Workbook()
    dialect = Spreadsheet({name: f"{at}@" for name, at in zip(patients[0], "ABCDE", strict=True)})
    formulas = [f'=IFERROR({dialect.calculated(c, design)},"")' for c in design.derived.values()]
    for row, patient in enumerate(patients, 1):
        codes = [value + (name in LEVELS) for name, value in patient.items()]
        book.active.append(codes + [formula.replace("@", str(row)) for formula in formulas])
    book.save(tmp_path / "book.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [soffice, profile, "--headless", "--convert-to", "xlsx", "--outdir", tmp_path / "out"]
    subprocess.run([*command, tmp_path / "book.xlsx"], check=True, capture_output=True, timeout=300)
    sheet = load_workbook(tmp_path / "out" / "book.xlsx", data_only=True).active
    assert_agree(sheet.iter_cols(min_col=6, values_only=True), expected)
