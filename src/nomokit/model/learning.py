"""From a formula and development patients to a design. No outcome is looked at."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from nomokit import limits
from nomokit.arrays import Columns, Floats
from nomokit.errors import DataError, FormulaError
from nomokit.model.design import Design
from nomokit.model.formula import Formula, Product, Request
from nomokit.model.knots import place_knots
from nomokit.model.predictors import Categorical, Numeric, Predictor
from nomokit.model.terms import Basis, Cut, Levels, Line, Polynomial, Shape, Spline, Term
from nomokit.problems import Problem, flag, note
from nomokit.wording import count, listing, number, quoted, suggestion


@dataclass(frozen=True)
class Learned:
    design: Design
    findings: tuple[Problem, ...]


def learn_design(formula: Formula, inputs: Sequence[Predictor], columns: Columns) -> Learned:
    """Fix the knots, levels and development summaries that the formula leaves to the data."""
    if not formula.terms:
        raise FormulaError("The formula has no predictors. Name at least one after '~'.")
    bare = Design((*inputs, *_ratios(formula, inputs, columns)), ())
    columns = bare.with_ratios(columns)
    for name, values in columns.items():
        if np.isnan(values[0]) and np.isnan(values).all():
            raise DataError(f"Column {name!r} has no values in the rows used. Leave it out.")
    predictors = {p.name: p.summarised(columns[p.name]) for p in bare.predictors}
    products = _with_shared_shapes(formula.terms)
    bases = {
        request: _basis(request, predictors[request.predictor], columns[request.predictor])
        for request in dict.fromkeys(request for product in products for request in product)
    }
    terms = _with_margins([Term(tuple(bases[r] for r in product)) for product in products])
    limits.CANDIDATES.check(sum(term.width for term in terms), "The formula")
    findings = [
        _knot_finding(r, basis) for r, basis in bases.items() if r.shape == "rcs" and r.size
    ]
    design = Design(tuple(predictors.values()), tuple(terms))
    return Learned(design.keeping(range(len(terms))), tuple(findings))


def _ratios(formula: Formula, inputs: Sequence[Predictor], columns: Columns) -> list[Numeric]:
    labels = {predictor.name: predictor.label or predictor.name for predictor in inputs}
    ratios = {}
    for request in formula.requests:
        if request.divisor is None:
            continue
        if zeros := np.count_nonzero(columns[request.divisor] == 0):
            raise DataError(
                f"Column {request.divisor!r} is zero in {count(zeros, 'row')}, so "
                f"{request.predictor} has no value there. Correct them, or leave them empty."
            )
        label = f"{labels[request.column]} / {labels[request.divisor]}"
        parts = (request.column, request.divisor)
        ratios[request.predictor] = Numeric(request.predictor, label, ratio=parts)
    return list(ratios.values())


def _with_shared_shapes(products: Iterable[Product]) -> list[Product]:
    """A category's reference and merges, given once, hold wherever the column appears."""
    products = list(products)
    coded: dict[str, Request] = {}
    for request in (request for product in products for request in product):
        recoded = request.reference is not None or request.merged
        if recoded and coded.setdefault(request.column, request) != request:
            raise FormulaError(
                f"The formula codes {request.column!r} in two ways. Use one factor() for it."
            )
    return [tuple(coded.get(r.predictor, r) for r in product) for product in products]


def _with_margins(terms: list[Term]) -> list[Term]:
    """Add what an interaction with a category needs to be free of its reference level.

    The result spans the same models as R's coding does. Terms come out simplest first.
    """
    found = {frozenset(term.bases): term for term in terms}
    # A curve holds its own straight line, so rcs(age) + age:sex needs no age beside it.
    lines = {_straightened(term.bases) for term in terms}
    pending = list(found.values())
    while pending:
        term = pending.pop()
        for basis in term.bases:
            others = tuple(other for other in term.bases if other != basis)
            needed = others and isinstance(basis.shape, Levels | Cut)
            if needed and frozenset(others) not in found and frozenset(others) not in lines:
                found[frozenset(others)] = Term(others)
                pending.append(Term(others))
        limits.CANDIDATES.check(len(found), "The formula")
    return sorted(found.values(), key=lambda term: len(term.bases))


def _straightened(bases: Iterable[Basis]) -> frozenset[Basis]:
    return frozenset(
        replace(b, shape=Line()) if isinstance(b.shape, Spline | Polynomial) else b for b in bases
    )


def _basis(request: Request, predictor: Predictor, values: Floats) -> Basis:
    if isinstance(predictor, Categorical):
        if request.needs_numbers:
            raise FormulaError(
                f"The formula treats {predictor.name!r} as numbers, but it is a category with "
                f"levels {quoted(predictor.levels)}. Use it as it is, or correct the column."
            )
        return Basis(predictor.name, level_groups(request, predictor))
    basis = Basis(predictor.name, transform=request.transform, shift=request.shift)
    if request.transform != "none":
        values = _transformable(basis, values)
    if request.shape == "plain":
        return basis
    ordered = np.sort(values[~np.isnan(values)])
    shapes: dict[str, Callable[[Request, Floats], Shape]]
    shapes = {"rcs": _spline, "poly": _polynomial, "cut": _cut}
    return replace(basis, shape=shapes[request.shape](request, ordered))


def _transformable(basis: Basis, values: Floats) -> Floats:
    transformed = basis.transformed(values)
    refused = values[np.isnan(transformed) & ~np.isnan(values)]
    if len(refused):
        raise DataError(
            f"Column {basis.predictor!r} holds {listing(map(number, np.unique(refused)), 4)} in "
            f"{count(len(refused), 'row')}, where {basis.subject} has no value. Correct them, or "
            f"add a constant, as in {basis.transform}({basis.predictor} + 1)."
        )
    return transformed


def _spline(request: Request, ordered: Floats) -> Spline:
    knots = request.values or tuple(place_knots(ordered, request.size).tolist())
    if len(knots) < 3:
        raise DataError(
            f"Column {request.predictor!r} has {count(len(np.unique(ordered)), 'distinct value')}, "
            "too few for a spline. Use it as it is, or as a category with factor()."
        )
    return Spline(knots)


def _polynomial(request: Request, ordered: Floats) -> Polynomial:
    # Raw powers of, say, a calendar year would be too alike to tell apart.
    middle = float(ordered[len(ordered) // 2])
    return Polynomial(request.size, middle if abs(middle) > 20 * ordered.std() else 0.0)


def _cut(request: Request, ordered: Floats) -> Cut:
    cut = Cut(request.values)
    sizes = np.diff(np.searchsorted(ordered, cut.breaks, "right"), prepend=0, append=len(ordered))
    if empty := [label for label, size in zip(cut.labels, sizes, strict=True) if not size]:
        raise DataError(
            f"No patient has {request.predictor!r} in the band {quoted(empty, last='or')}; it runs "
            f"from {number(ordered[0])} to {number(ordered[-1])}. Choose other breaks."
        )
    return cut


def level_groups(request: Request, predictor: Categorical) -> Levels:
    """A category's levels, merged as the request asks, with its reference first."""
    label_of = {level: level for level in predictor.levels}
    merged = [(label, level) for label, levels in request.merged for level in levels]
    moved = {_spelt(level, predictor.levels, predictor.name): label for label, level in merged}
    if len(moved) < len(merged):
        raise FormulaError(f"factor({predictor.name}) merges one level twice. Name each once.")
    label_of |= moved
    labels = list(dict.fromkeys(label_of.values()))
    if request.reference is not None:
        reference = _spelt(request.reference, [*labels, *moved], predictor.name)
        labels.sort(key=lambda label: label != label_of.get(reference, reference))
    return Levels(tuple(labels), tuple(labels.index(label) for label in label_of.values()))


def _spelt(level: str, known: Sequence[str], column: str) -> str:
    for candidate in known:
        if candidate.casefold() == level.strip().casefold():
            return candidate
    raise FormulaError(
        f"Column {column!r} has no level {level!r}.{suggestion(level, known)} "
        f"Choose from {quoted(known, 20)}."
    )


def _knot_finding(request: Request, basis: Basis) -> Problem:
    assert isinstance(basis.shape, Spline)
    knots = basis.shape.knots
    places = listing(number(knot, 4) for knot in knots)
    if len(knots) == request.size:
        return note(f"The spline for {basis.subject} has knots at {places}.")
    return flag(
        f"Tied values leave room for {len(knots)} knots in the spline for {basis.subject}, "
        f"not the {request.size} asked for. They are at {places}."
    )
