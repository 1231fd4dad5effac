"""Where each `I()` goes: into a curve of its one input, or into a predictor of its own."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from nomokit.arrays import Bools, Columns, Ints
from nomokit.errors import DataError, FormulaError
from nomokit.expressions import Expression
from nomokit.expressions.traits import is_continuous
from nomokit.model.calculations import Calculation
from nomokit.model.design import Design
from nomokit.model.formula import Request
from nomokit.model.predictors import Categorical, Numeric, Predictor
from nomokit.model.terms import Basis, Line
from nomokit.wording import count, listing, number


def is_curve_of(request: Request, first: Predictor) -> bool:
    """Whether an expression can share the axis of its first input, over that input's range."""
    expression = request.expression
    assert expression is not None
    if len(expression.columns) > 1 or not isinstance(first, Numeric) or request.shape == "cut":
        return False
    basis = Basis(first.name, Line(), request.transform, request.shift, expression)
    return is_continuous(expression.root) and (not first.range or basis.is_unbroken(*first.range))


def derived_label(expression: Expression, predictors: Mapping[str, Predictor]) -> str:
    return expression.titled({name: predictors[name].label or name for name in expression.columns})


def derived_predictors(
    requests: Iterable[Request], inputs: Mapping[str, Predictor], columns: Columns
) -> dict[Request, Numeric]:
    """The predictor of each request that needs one of its own."""
    found, named = {}, dict(inputs)
    for request in requests:
        if request.expression is None:
            continue
        calculation = Calculation.of(request.expression, inputs)
        calculation.check()
        first, values = inputs[request.column], columns[request.column]
        if isinstance(first, Numeric):
            first = replace(first, range=(float(np.nanmin(values)), float(np.nanmax(values))))
        if is_curve_of(request, first):
            continue
        expression = calculation.respelt()
        name, label = expression.titled({}), derived_label(expression, inputs)
        found[request] = Numeric(name, label, expression=expression)
        if named.setdefault(name, found[request]) != found[request]:
            raise FormulaError(
                f"Two predictors would both be named {name!r}. Rename a column.",
                code="name-clash",
                option="formula",
            )
    return found


def undefined_rows(basis: Basis, design: Design, columns: Columns) -> Bools:
    """The patients who have every input of a basis, but for whom it has no value."""
    rows = np.isnan(basis.transformed(columns[basis.predictor]))
    for name in design.inputs_of(basis.predictor):
        rows &= ~np.isnan(columns[name])
    return rows


def refuse_undefined_terms(design: Design, columns: Columns, rows: Ints) -> None:
    """Stop if a derived predictor, or a transform of one, has no value for some patient."""
    complete = design.with_derived(columns)
    for basis in (basis for term in design.terms for basis in term.bases):
        if basis.predictor in design.derived:
            refuse_undefined(basis, design, complete, rows)


def refuse_undefined(basis: Basis, design: Design, columns: Columns, rows: Ints | None) -> None:
    """Stop if a basis has no value for some patient. `columns` must hold the derived ones."""
    if basis.is_direct and basis.predictor not in design.derived:
        return
    if not (refused := undefined_rows(basis, design, columns)).any():
        return
    size, inputs = count(refused.sum(), "row"), design.inputs_of(basis.predictor)
    if inputs == (basis.predictor,) and not basis.expression:
        held = listing(map(number, np.unique(columns[basis.predictor][refused])), 4)
        message = (
            f"Column {basis.predictor!r} holds {held} in {size}, where {basis.subject} has no "
            f"value. Correct them, or add a constant, as in {basis.transform}({inputs[0]} + 1)."
        )
    else:
        first = int(refused.argmax())
        held = listing(_stated(design.by_name[name], columns[name][first]) for name in inputs)
        message = (
            f"{basis.subject} has no value in {size}, as where {held}. "
            "Correct them, leave them empty, or change the expression."
        )
    places = () if rows is None else np.sort(rows[refused])
    raise DataError(message, code="term-without-value", column=inputs[-1], rows=places)


def _stated(predictor: Predictor, value: float) -> str:
    text = predictor.levels[int(value)] if isinstance(predictor, Categorical) else number(value)
    return f"{predictor.name!r} is {text}"
