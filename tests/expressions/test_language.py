"""What expressions mean, on a few rows that can be checked by eye."""

import pickle
import random
import subprocess
import sys
from datetime import date
from math import e, nan

import numpy as np
import pytest

from nomokit import limits
from nomokit.errors import DataError, LimitError, NomokitError
from nomokit.expressions import ExpressionError, Kind, Texts, Unmatched, evaluate, parse


class Cells:
    """A source over lists, with None for a blank."""

    def __init__(self, **columns):
        self.columns = columns

    def __len__(self):
        return len(next(iter(self.columns.values())))

    def _cells(self, name):
        if name not in self.columns:
            raise DataError(f"No column {name}.", code="no-column")
        return self.columns[name]

    def kind(self, name):
        kinds = {type(cell) for cell in self._cells(name)}
        return Kind.TEXT if str in kinds else Kind.DATE if date in kinds else Kind.NUMBER

    def _read(self, name, kind):
        if self.kind(name) is not kind:
            raise DataError(f"Column {name} holds no {kind}.", code="wrong-kind")
        return self._cells(name)

    def numbers(self, name):
        return np.array(self._read(name, Kind.NUMBER), float)

    def dates(self, name):
        cells = self._read(name, Kind.DATE)
        return np.array([cell and (cell - date(1970, 1, 1)).days for cell in cells], float)

    def texts(self, name):
        labels = list(dict.fromkeys(cell for cell in self._cells(name) if cell is not None))
        codes = [-1 if cell is None else labels.index(cell) for cell in self._cells(name)]
        return Texts([str(label) for label in labels], np.array(codes, np.int64))

    def key(self, text):
        return text.strip().casefold()

    def numbers_from(self, name, pieces):
        read = [float(piece.replace(",", ".").replace(" ", "")) for piece in pieces.labels]
        return np.array([*read, nan])[pieces.codes]


ROWS = Cells(
    x=[0, 1, 4, None],
    y=[2, None, -1, 3],
    stage=["I", "iv ", None, "2"],
    seen=[date(2014, 12, 31), date(2015, 1, 1), date(2016, 3, 1), None],
    born=[date(2014, 12, 1), date(2014, 1, 1), date(2016, 2, 28), date(2000, 1, 1)],
    **{"a b": [1, 2, 3, 4], "Na": [140, 135, 150, 128]},
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 + 2 * x - y", [-1, nan, 10, nan]),
        ("-x^2 + 2**-1", [0.5, -0.5, -15.5, nan]),
        ("8 / 4 / 2 − 2 × 3", [-5] * 4),
        ("x^0 + 1^y", [2, nan, 2, nan]),
        ("(x > 0) + (y > 0) + TRUE", [2, nan, 2, nan]),
        ("x > 0 or y > 0", [1, 1, 1, 1]),
        ("x > 1 | y > 5", [0, nan, 1, nan]),
        ("x > 1 & y > 0", [0, 0, 0, nan]),
        ("AND(x = 1, y <> 2)", [0, nan, 0, nan]),
        ("!x == 1", [1, 0, 1, nan]),
        ("0 < x <= 1", [0, 1, 0, nan]),
        ("x %in% c(0, 4)", [1, 0, 1, nan]),
        ("y not in [-1, 2]", [0, nan, 0, 1]),
        ("stage == 'IV'", [0, 1, nan, 0]),
        ("stage in ('i', 2)", [1, 0, nan, 1]),
        ("stage != 2", [1, 1, nan, 0]),
        ("x == '4'", [0, 0, 1, nan]),
        ("ifelse(x > 0, log(x, 2), y)", [2, 0, 2, nan]),
        ("1 if x > 3 else NA if x > 0 else 0", [0, nan, 1, nan]),
        ("IF(x > 0, x, '')", [nan, 1, 4, nan]),
        ("coalesce(y, x, 9)", [2, 1, -1, 3]),
        ("is.na(x) + is_missing(stage) * 2 + missing(seen)", [0, 0, 2, 2]),
        ("pmax(x, y, 1) + min(x, 0)", [2, nan, 4, nan]),
        ("exp(1) + sqrt(x) + abs(-1) + log10(100)", [e + 3, e + 4, e + 5, nan]),
        ("round(`a b` - 2.5)", [-2, -1, 1, 2]),
        ("round(1.005, 2) + round(149, -2)", [101.01] * 4),
        ("floor(0.3 / 0.1) + ceiling(y / 2)", [4, nan, 3, 5]),
        ("0.1 + 0.2 == 0.3 and not 0.1 + 0.2 > 0.3 and 0.1 * 3 in (0.3)", [1] * 4),
        ("Na < 136", [0, 1, 0, 1]),
        ("seen - born", [30, 365, 2, nan]),
        ("seen >= '2015-01-01'", [0, 1, 1, nan]),
        ("min(seen, as.Date('2015-01-01')) - date(2014, 12, 30)", [1, 2, 2, nan]),
        (
            "year(coalesce(seen, born) + 1) + month(born) / 100",
            [2015.12, 2015.01, 2016.02, 2000.01],
        ),
    ],
)
def test_values_and_printing(text, expected):
    expression = parse(text)
    np.testing.assert_allclose(evaluate(expression, ROWS).values, expected, rtol=1e-15)
    assert parse(str(expression)) == expression == pickle.loads(pickle.dumps(expression))


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("log(x)", [0]),
        ("y / x + 1", [0]),
        ("sqrt(y) > 1", [2]),
        ("y^0.5", [2]),
        ("1 / exp(x * 1000)", [1, 2]),
        ("ifelse(x > 0, log(x), NA)", []),
        ("ifelse(log(x) > 0, 1, 0)", [0]),
        ("coalesce(log(x), 0)", []),
        ("x > 0 and log(x) > 0", []),
        ("date(2015, 2, 28 + x)", [1, 2]),
        ("number(stage)", [0, 1]),
    ],
)
def test_impossible_rows_are_told_from_missing_inputs(text, rows):
    result = evaluate(parse(text), ROWS)
    assert np.flatnonzero(result.impossible).tolist() == rows
    assert np.isnan(result.values[rows]).all()


def test_numbers_within_text():
    cells = ["12 mm", "<0.1", "180/90", "10-20", "-3,5 to -1", "pT-2", "1 200 g", "≥ .5", None]
    first, second = (evaluate(parse(f"number(c, {n})"), Cells(c=cells)).values for n in (1, 2))
    np.testing.assert_array_equal(first, [12, 0.1, 180, 10, -3.5, 2, 1200, 0.5, nan])
    np.testing.assert_array_equal(second, [nan, nan, 90, 20, -1, nan, nan, nan, nan])


def test_text_and_dates_as_results():
    result = evaluate(parse("ifelse(stage == 'i', 'Early', ifelse(x > 0, 'IV', NA))"), ROWS)
    assert (result.kind, result.labels, result.condition) == (Kind.TEXT, ("Early", "IV"), False)
    np.testing.assert_array_equal(result.values, [0, 1, nan, nan])
    assert evaluate(parse("born + 30"), ROWS).kind is Kind.DATE
    assert evaluate(parse("coalesce(x > 1, false)"), ROWS).condition


def test_a_value_that_no_cell_holds_is_reported():
    result = evaluate(parse("stage in ('IV', 'V') or stage == 1"), ROWS)
    assert result.unmatched == (Unmatched("stage", "V"), Unmatched("stage", "1"))


@pytest.mark.parametrize(
    ("text", "position", "code"),
    [
        ("x >> 3", 3, "expression-syntax"),
        ("(x + 1", 6, "expression-syntax"),
        ("", 0, "expression-syntax"),
        ("stage in (I, II)", 10, "expression-syntax"),
        ("1 + lg(x)", 4, "unknown-function"),
        ("max(x)", 0, "function-arguments"),
        ("pmax(x, y, na.rm = TRUE)", 0, "function-arguments"),
        ("LOG(x)", 0, "ambiguous-expression"),
        ("NOT(x) * 2", 0, "ambiguous-expression"),
        ("x == y == 1", 7, "ambiguous-expression"),
        ("x == NA", 5, "compared-with-missing"),
        ("stage >= 'II'", 9, "mixed-kinds"),
        ("seen > 2015-01-01", 11, "mixed-kinds"),
        ("seen > '01/02/2015'", 7, "mixed-kinds"),
        ("seen + born", 5, "mixed-kinds"),
        ("seen - born / 365", 7, "mixed-kinds"),
        ("2020 - born", 5, "mixed-kinds"),
        ("-born", 0, "mixed-kinds"),
        ("1e999", 0, "number-too-large"),
    ],
)
def test_errors_point_at_their_place(text, position, code):
    with pytest.raises(ExpressionError) as caught:
        evaluate(parse(text), ROWS)
    assert (caught.value.position, caught.value.problem.code) == (position, code)
    assert f"character {position + 1}" in str(caught.value) or position == len(text)


@pytest.mark.parametrize(
    "text",
    [
        "(" * 5000 + "x" + ")" * 5000,
        "-" * 5000 + "x",
        "not " * 2000 + "x",
        "x" + "^x" * 5000,
        "x" + "*x" * 5000,
        "x" + "+x" * limits.EXPRESSION_CHARACTERS.most,
    ],
    ids=range(6),
)
def test_past_the_limits(text):
    with pytest.raises(LimitError, match="the limit is"):
        parse(text)


def test_up_to_the_limits():
    depth = limits.EXPRESSION_DEPTH.most
    assert evaluate(parse("abs(" * depth + "y" + ")" * depth), ROWS).values[2] == 1
    assert evaluate(parse("x" + " + x" * 1999), ROWS).values[2] == 8000


def _near_miss(rng, depth):
    """Mostly well-formed text, with no regard for kinds."""
    atoms = [
        "x",
        "y",
        "stage",
        "seen",
        "born",
        "0",
        "1",
        "2.5",
        "1e308",
        "NA",
        "true",
        "'IV'",
        "''",
        "'2015-01-01'",
        "`Na`",
        "nobody",
    ]
    forms = (
        *(f"# {sign} #" for sign in ["+", "-", "*", "/", "^", "<", ">=", "==", "!=", "and", "or"]),
        *(
            f"{name}(#)"
            for name in ["log", "exp", "round", "is.na", "number", "date", "year", "month", "floor"]
        ),
        *("(#)", "-#", "not #", "# in (1, 'I')", "ifelse(#, #, #)", "coalesce(#, #)"),
        *("min(#, #)", "date(#, #, #)", "number(#, 2)", "# if # else #"),
    )
    if depth == 0 or rng.random() < 0.2:
        return rng.choice(atoms)
    first, *rest = rng.choice(forms).split("#")
    return first + "".join(_near_miss(rng, depth - 1) + part for part in rest)


def test_any_text_gives_a_value_or_our_own_error():
    rng, evaluated = random.Random(1), 0
    for _ in range(4000):
        text = _near_miss(rng, 3)
        if rng.random() < 0.3:
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice("()'\"`,.%\\\0\n²٣é=[ ") + text[at + rng.randrange(2) :]
        try:
            expression = parse(text)
            result = evaluate(expression, ROWS)
        except NomokitError:
            continue
        evaluated += 1
        assert parse(str(expression)) == expression, text
        assert result.values.shape == (4,), text
        assert not np.isinf(result.values).any(), text
        assert np.isnan(result.values[result.impossible]).all(), text
    assert evaluated > 800


def test_lark_waits_until_something_is_parsed():
    script = "import sys, nomokit.expressions; sys.exit('lark' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
