"""The formula's notation, its terms, and its errors."""

import contextlib

import numpy as np
import pytest
from from_r import PATIENTS
from hypothesis import given, settings
from hypothesis import strategies as st

import nomokit as nk
from nomokit.model.parser import parse_formula


def terms(right):
    return [
        term.label
        for term in nk.fit(
            PATIENTS[["y", "a", "b", "c", "sex", "stage", "age"]], f"y ~ {right}"
        ).value.design.terms
    ]


@pytest.mark.parametrize(
    ("right", "expected"),
    [
        ("a * b", "a b a:b"),
        ("a:b", "a:b"),
        ("a * b - a:b", "a b"),
        ("(a + b) * c", "a b c a:c b:c"),
        ("(a + b + c)^2", "a b c a:b a:c b:c"),
        (".^2 - age - stage - sex", "a b c a:b a:c b:c"),
        ("(. - age - stage - sex)^3 - a:b", "a b c a:c b:c a:b:c"),
        (".^2 - stage - sex - c - b + log(age)", "a log(age) a:log(age)"),
        ("I(a) + I (AGE ** -2) + I(log(age + 1))", "a age^-2 log(age+1)"),
        ("log(I(a^2) + 1) + sqrt(I(log(age)))", "log(a^2+1) sqrt(log(age))"),
        ("a + b:a + a:b + A", "a b:a"),
        (". - age - stage", "a b c sex"),
        (". - sex - stage - c - b + rcs(age, 3)", "a age"),
        ("`a` + log(age + 1)", "a log(age+1)"),
        # As R's coding does, these keep an interaction free of the reference level.
        ("a:sex", "a a:sex"),
        ("rcs(a, 3) + a:sex", "a a:sex"),
        ("sex:stage", "stage sex sex:stage"),
    ],
)
def test_terms(right, expected):
    assert [label.replace(" ", "") for label in terms(right)] == expected.split()


def test_merged_levels_equal_a_recoded_column():
    merged = nk.fit(PATIENTS, "y ~ factor(stage, ref='II', merge={'late': ['III', 'IV']})")
    recoded = PATIENTS.replace({"stage": {"III": "late", "IV": "late"}})
    assert list(merged.coefficients.term) == ["Intercept", "stage=I", "stage=late"]
    np.testing.assert_allclose(
        merged.predict(PATIENTS).risk, nk.fit(recoded, "y ~ stage").predict(recoded).risk
    )


def test_a_spline_on_mostly_zeros_reports_its_knots():
    table = PATIENTS.assign(nodes=PATIENTS.volume.where(PATIENTS.index % 8 == 0, 0))
    study = nk.develop(table, "y ~ rcs(nodes, 4)", bootstrap=0)
    assert len(set(study.model.value.design.terms[0].bases[0].shape.knots)) == 4
    assert any("has knots at" in finding.message for finding in study.findings)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~", "it ends too soon"),
        ("y ~ a +* b", r"the trouble starts at '\* b'"),
        ("y ~ a - 1", "The intercept is always fitted"),
        ("y ~ a^2", r"poly\(x, 2\)"),
        ("y ~ rsc(a, 3)", "Did you mean 'rcs'"),
        ("y ~ rcs(a, 2)", "3 to 7 knots"),
        ("y ~ cut(a, [2, 1])", "rising breaks"),
        ("y ~ cut(age, [200])", "No patient has 'age' in the band '>200'"),
        ("y ~ log(nodes)", r"holds 0 in \d+ rows.*log\(nodes \+ 1\)"),
        ("y ~ I(age / nodes)", r"age / nodes has no value in \d+ rows, as where .*'nodes' is 0"),
        ("y ~ I(nodes^-1)", r"nodes\^-1 has no value in \d+ rows"),
        ("y ~ I(a >> 1)", "at character 4"),
        ("y ~ I(stage == 'V')", "has no level 'V'"),
        ("y ~ I(stage * 2)", "should hold numbers"),
        ("y ~ I(age == '60')", "without quotes"),
        ("y ~ I(ifelse(a > 0, 'up', 'down'))", "gives text.*--derive"),
        ("y ~ I(number(stage))", "numbers in a text.*--derive"),
        ("y ~ I(a > '2015-01-01')", "reads dates.*--derive"),
        ("y ~ I(coalesce(a, 0))", "missing input.*--derive"),
        ("y ~ I(2)", "names no column"),
        ("y ~ I(" + "a + " * 200 + "a)", "the limit is 150"),
        ("y ~ I(" + "max(1, " * 12 + "a" + ")" * 13, "the limit is 2,000"),
        ("y ~ I(" + "(" * 9000 + "a" + ")" * 9001, "the limit is 50"),
        ("y ~ lsp(age, [500])", "cannot change at 500"),
        ("Surv(months > 3, died) ~ a", "is not a time"),
        ("y ~ factor(stage, ref='V')", "has no level 'V'"),
        ("y ~ rcs(died, 3)", "2 distinct values, too few for a spline"),
        ("y ~ . * a", "'.' cannot be part of an interaction"),
        ("Serv(months, died) ~ a", "Write Surv"),
        ("y ~ __import__('os')", "does not have"),
        ("y ~ " + "a + " * 30_000 + "a", "the limit is 100,000"),
        ("y ~ " + "*".join(f"x{i}" for i in range(30)), "the limit is 5,000"),
    ],
    ids=lambda text: text[:24],
)
def test_errors_name_the_remedy(formula, message):
    with pytest.raises(nk.NomokitError, match=message):
        nk.fit(PATIENTS, formula)


PIECES = [
    *"~+-*:^.,/=()[]{}` ",
    "y",
    "a",
    "age",
    "stage",
    "rcs(",
    "factor(",
    "log(",
    "poly(",
    "cut(",
    "I(",
    "lsp(",
    "c(",
    "Surv(",
    "3",
    "0.5",
    "1e999",
    "'I'",
    "ref=",
    "merge=",
    "==",
]


@settings(max_examples=600, derandomize=True, deadline=None)
@given(st.one_of(st.text(), st.lists(st.sampled_from(PIECES), max_size=14).map("".join)))
def test_any_text_parses_or_raises_our_error(text):
    for formula in (text, f"y ~ {text}"):
        with contextlib.suppress(nk.NomokitError):
            assert parse_formula(formula).response.status


VALUES = st.recursive(
    st.sampled_from(
        ["a", "age", "stage", "nodes", "3", "4", "60", "-1", "'I'", "age / psa", "a + 9", "I(a^2)"]
    ),
    lambda inner: st.one_of(
        st.lists(inner, min_size=1, max_size=3).map(lambda parts: f"[{', '.join(parts)}]"),
        st.builds("{{'k': {}}}".format, inner),
        st.builds(
            "{}({})".format,
            st.sampled_from(["rcs", "poly", "lsp", "cut", "factor", "log", "sqrt", "I", "c"]),
            st.lists(inner, min_size=1, max_size=3).map(", ".join),
        ),
    ),
    max_leaves=6,
)


@settings(max_examples=400, derandomize=True, deadline=None)
@given(VALUES, st.sampled_from("+*:-"), VALUES)
def test_any_nesting_of_terms_fits_or_raises_our_error(first, operator, second):
    for right in (first, f"{first} {operator} {second}"):
        with contextlib.suppress(nk.NomokitError):
            assert np.isfinite(nk.fit(PATIENTS, f"y ~ {right}").value.coefficients).all()
