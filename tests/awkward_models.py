"""Simulated models that are hard to draw, and plain ones built from stated coefficients."""

from dataclasses import replace

import numpy as np
from random_models import model_on

from nomokit.model.design import Design
from nomokit.model.learning import learn_design
from nomokit.model.model import Baseline, Model, Origin
from nomokit.model.outcome import Outcome
from nomokit.model.parser import parse_formula
from nomokit.model.predictors import Categorical, Numeric
from nomokit.model.terms import Basis, Term

LATIN = "abcdefghijklmnopqrstuvwxyzWM     "
CYRILLIC = "абвгдежзиклмнопрстуфхцшщыюяЖШ    "
CHINESE = "年龄肿瘤大小淋巴结转移分级病理类型"
SPREADS = (
    lambda rng, rows: rng.normal(60, 12, rows).round(),
    lambda rng, rows: rng.lognormal(2, 1.5, rows),
    lambda rng, rows: rng.uniform(1e-9, 9e-9, rows),
    lambda rng, rows: rng.gamma(3, 1e9, rows),
    lambda rng, rows: rng.integers(1990, 2025, rows) * 1.0,
    lambda rng, rows: rng.poisson(4, rows) + 1.0,
)
SHAPES = ("{}", "log({})", "rcs({}, 3)", "rcs({}, 5)", "poly({}, 4)", "sqrt({})")


def awkward_model(seed, predictors, alphabet=LATIN, kind="survival", rows=300):
    """Names of up to 70 characters, up to 15 levels, skew, and effects down to next to nothing."""
    rng = np.random.default_rng(seed)

    def words(number):
        letters = rng.choice(list(alphabet), rng.choice([2, 8, 25, 66]))
        return " ".join(f"{''.join(letters)} {number}".split())

    inputs, columns, terms = [], {}, []
    for number in range(predictors):
        name = f"x{number}"
        if rng.random() < 0.4:
            levels = tuple(words(level) for level in range(rng.choice([2, 3, 6, 15])))
            inputs.append(Categorical(name, levels, words(number)))
            columns[name] = rng.permutation(np.arange(rows) % len(levels)) * 1.0
            terms.append(name)
        else:
            inputs.append(Numeric(name, words(number)))
            columns[name] = SPREADS[rng.integers(len(SPREADS))](rng, rows)
            terms.append(rng.choice(SHAPES).format(name))
    if predictors > 1 and rng.random() < 0.3:
        terms.append(f"{terms[0]}:{terms[1]}")
    design = learn_design(parse_formula("y ~ " + " + ".join(terms)), inputs, columns).design
    model = model_on(design, columns, rng, kind)
    sizes = [1.0, *rng.choice([1, 1, 0.1, 1e-4, 0], len(design.terms) - 1)]
    shrunk = np.repeat(sizes, [term.width for term in design.terms]) * model.coefficients
    return replace(model, coefficients=tuple(shrunk.tolist())), columns


def stated_model(predictors, terms, coefficients, constant=0.0, **changes):
    """A logistic model with no covariance. A term is a basis, a name, or a tuple of those."""

    def term(parts):
        parts = parts if isinstance(parts, tuple) else (parts,)
        return Term(tuple(Basis(part) if isinstance(part, str) else part for part in parts))

    model = Model(
        Outcome("binary", "cancer"),
        Design(tuple(predictors), tuple(map(term, terms))),
        tuple(map(float, coefficients)),
        (0.0,) * len(coefficients),
        constant,
        Baseline(),
        Origin("typed"),
    )
    return replace(model, **changes)


def two_lines(constant=-5.0, **changes):
    """Age spans 2 log odds and PSA spans 4, so one log odds is 25 points."""
    predictors = [Numeric("age", "Age", "years", (40, 80)), Numeric("psa", "PSA", "", (0, 50))]
    return stated_model(predictors, ["age", "psa"], [0.05, 0.08], constant, **changes)
