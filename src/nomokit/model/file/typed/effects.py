"""A table of coefficients, odds ratios or hazard ratios, as terms with coefficients."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from nomokit import limits
from nomokit.arrays import Floats
from nomokit.model.file.boundary import validated
from nomokit.model.file.mistakes import require, require_length
from nomokit.model.file.typed.keys import StepKeys, by_label, numbers, one_number
from nomokit.model.file.typed.vocabulary import Vocabulary
from nomokit.model.formula import Request
from nomokit.model.terms import Basis, Levels, Line, Term
from nomokit.wording import listing, number, quoted


@dataclass(frozen=True)
class TypedEffect:
    """One line of the table. `offset` is what it gives the reference level, usually 0."""

    term: Term
    coefficients: Floats
    offset: float = 0.0


def read_effects(
    table: Mapping[str, Any], name: str, vocabulary: Vocabulary, ratios: bool
) -> dict[str, TypedEffect]:
    """Each line of the table called `name`, by its key, with main effects first."""
    asked = {text: vocabulary.requests(text, f"{name}.{text}") for text in table}
    effects: dict[str, TypedEffect] = {}
    # A category's main effect fixes its reference and merges, which its interactions then share.
    codings: dict[Request, Basis] = {}
    seen: set[frozenset[Basis]] = set()
    parameters = 0
    for text in sorted(asked, key=lambda text: len(asked[text])):
        key, requests = f"{name}.{text}", asked[text]
        term = Term(tuple(codings.get(r) or vocabulary.basis(r, key) for r in requests))
        parameters += term.width
        limits.CANDIDATES.check(parameters, "The model")
        require(term.width, key, "merges every level into one. Keep two groups or more.")
        if len(requests) == 1 and isinstance(term.bases[0].shape, Levels):
            effect = _category(table[text], requests[0], vocabulary, key, ratios)
            plain = Request(requests[0].column)
            require(plain not in codings, key, f"repeats {plain.column!r}. Keep one line for it.")
            codings[plain] = effect.term.bases[0]
        else:
            effect = TypedEffect(term, term_values(table[text], term, key, ratios))
        require(frozenset(effect.term.bases) not in seen, key, "repeats a term. Keep one.")
        seen.add(frozenset(effect.term.bases))
        effects[text] = effect
    return effects


def term_values(given: object, term: Term, key: str, ratios: bool = False) -> Floats:
    """One number for each of a term's columns. Those of a category go by its levels' names."""
    cells = _cells(term)
    if list(cells) == [""]:
        return _cell_values(given, term, term.names, key, ratios)
    named = _by_level(given, list(cells), key)
    absent = [cell for cell in cells if cell not in named]
    require(not absent, key, f"has no value for {quoted(absent)}. Give one for each.")
    values, names = np.empty(term.width), term.names
    for cell, places in cells.items():
        columns = [names[place] for place in places]
        values[places] = _cell_values(named[cell], term, columns, f"{key}.{cell}", ratios)
    return values


def _cells(term: Term) -> dict[str, list[int]]:
    """Where the columns of each level, or each "level:level", lie among a term's."""
    labels = [
        basis.shape.labels[1:] if isinstance(basis.shape, Levels) else ("",) * len(basis.names)
        for basis in reversed(term.bases)
    ]
    cells: dict[str, list[int]] = {}
    for place, parts in enumerate(product(*labels)):
        cells.setdefault(":".join(filter(None, reversed(parts))), []).append(place)
    return cells


def _by_level(given: Any, labels: list[str], key: str) -> dict[str, Any]:
    problem = f'must name the level that each value belongs to, as in {{ "{labels[-1]}" = 1.5 }}.'
    require(isinstance(given, dict), key, problem)
    return by_label(given, labels, key, "a level that takes a value here")


def _cell_values(given: Any, term: Term, columns: list[str], key: str, ratios: bool) -> Floats:
    step = 1.0
    if isinstance(given, dict):
        stepped = validated(StepKeys, given, key)
        measured = [basis for basis in term.bases if not isinstance(basis.shape, Levels)]
        require(
            [(basis.shape, basis.is_direct) for basis in measured] == [(Line(), True)],
            f"{key}.per",
            "applies only to one straight, untransformed predictor. Give the value per unit.",
        )
        given, step = stepped.value, stepped.per
    values = numbers(given, key)
    require_length(values, len(columns), key, f"each of {listing(columns)}, in that order")
    return np.array([_coefficient(value, key, ratios) / step for value in values])


def _coefficient(value: float, key: str, ratios: bool) -> float:
    require(
        value > 0 or not ratios,
        key,
        f"has {number(value)}, but a ratio is above 0, and 1 means no effect. If the source "
        "gives logarithms, name the table [coefficients].",
    )
    return float(np.log(value)) if ratios else value


def _category(
    given: object, request: Request, vocabulary: Vocabulary, key: str, ratios: bool
) -> TypedEffect:
    """A category's main effect. Its reference is the level left out, or else one of no effect."""
    labels = labels_of(vocabulary.basis(request, key))
    values = {
        label: _coefficient(one_number(value, f"{key}.{label}"), f"{key}.{label}", ratios)
        for label, value in _by_level(given, labels, key).items()
    }
    absent = [label for label in labels if label not in values]
    neutral = [label for label in labels if values.get(label) == 0]
    free = len(absent) == 1 and not neutral and request.reference is None
    require(
        absent in ([], labels[:1]) or free,
        key,
        f"has no value for {quoted(absent)}. Give one for every level but the reference.",
    )
    reference = request.reference or (absent or neutral or labels)[0]
    basis = vocabulary.basis(replace(request, reference=reference), key)
    first, *others = (values.get(label, 0.0) for label in labels_of(basis))
    return TypedEffect(Term((basis,)), np.array(others) - first, first)


def labels_of(basis: Basis) -> list[str]:
    """A category's groups or a cut's bands, the reference first; none for other shapes."""
    return list(getattr(basis.shape, "labels", ()))
