"""A file in the short form to a model."""

from dataclasses import replace
from typing import Any

import numpy as np

from nomokit.model.file.boundary import validated
from nomokit.model.file.checks import check_model, check_outcome
from nomokit.model.file.mistakes import require, require_distinct
from nomokit.model.file.typed.equation import Equation
from nomokit.model.file.typed.from_drawing import drawing_equation
from nomokit.model.file.typed.from_table import table_equation
from nomokit.model.file.typed.groups import typed_groups
from nomokit.model.file.typed.keys import TypedFile
from nomokit.model.file.typed.vocabulary import Vocabulary
from nomokit.model.file.typed.worked import check_worked
from nomokit.model.model import Model, Origin
from nomokit.wording import count

_SOURCES = {
    "coefficients": table_equation,
    "odds_ratios": table_equation,
    "hazard_ratios": table_equation,
    "points": drawing_equation,
}
_NO_INTERVAL = (
    "The model was typed from a publication, without the covariance of its coefficients, "
    "so a patient's risk has no interval."
)


def typed_model(data: dict[str, Any]) -> Model:
    """The model that a short form describes, checked against its worked patients."""
    file = validated(TypedFile, data)
    _check_heading(file)
    source, vocabulary = _source(file), Vocabulary(file.predictors)
    # Absurd numbers may overflow on the way; what comes out is checked instead.
    with np.errstate(all="ignore"):
        equation = _SOURCES[source](file, source, vocabulary)
        model = _model(file, equation, vocabulary, source)
        check_model(model)
        if file.risk_groups:
            groups = typed_groups(file.risk_groups, model, equation.points)
            model = replace(model, risk_groups=groups)
        for at, keys in enumerate(file.worked, start=1):
            check_worked(keys, model, equation.points, f"worked[{at}]")
    if not file.worked:
        return model
    checked = f"As typed, it reproduces {count(len(file.worked), 'worked patient')}."
    return replace(model, origin=replace(model.origin, history=(*equation.history, checked)))


def _check_heading(file: TypedFile) -> None:
    outcome = file.outcome
    check_outcome(outcome)
    require(
        outcome.time_unit or not outcome.timed,
        "outcome.time_unit",
        'is missing. Give the unit of the horizons, such as "years" or "months".',
    )
    require_distinct(file.horizons, "horizons")
    fewer = not file.patients or (file.events or 0) <= file.patients
    require(fewer, "events", "is more than the patients. Correct one of them.")


def _source(file: TypedFile) -> str:
    given = [name for name in _SOURCES if getattr(file, name) is not None]
    require(
        given,
        "coefficients",
        "is missing. Add a table of [coefficients], [odds_ratios], [hazard_ratios] or [points].",
    )
    problem = f"does not go with [{given[0]}]. Keep one; type each version in a file of its own."
    require(len(given) == 1, given[-1], problem)
    require(getattr(file, given[0]), given[0], "is empty. Give a line for each term.")
    return given[0]


def _model(file: TypedFile, equation: Equation, vocabulary: Vocabulary, source: str) -> Model:
    terms = tuple(sorted(equation.effects, key=lambda term: len(term.bases)))
    coefficients = np.concatenate([equation.effects[term] for term in terms])
    centre = np.concatenate([equation.centres.get(term, np.zeros(term.width)) for term in terms])
    baseline, rule = equation.baseline, equation.points
    heights = (h for t in terms for b in t.bases for h in getattr(b.shape, "heights", ()))
    offsets = baseline.offsets if baseline else ()
    every = [*coefficients, *centre, equation.constant, *heights, *offsets]
    finite = np.isfinite([*every, rule.per_unit if rule else 0]).all()
    require(finite, source, "has numbers too large or too small to work with. Check them.")
    axes = (keys.horizon for keys in file.risk_axis if keys.horizon)
    return Model(
        outcome=file.outcome,
        design=vocabulary.design(terms, source),
        coefficients=tuple(coefficients.tolist()),
        centre=tuple(centre.tolist()),
        constant=float(equation.constant),
        baseline=baseline,
        origin=_origin(file, equation),
        horizons=tuple(sorted(file.horizons or axes)),
        points_per_unit=rule.per_unit if rule and rule.anchored and rule.per_unit > 0 else None,
    )


def _origin(file: TypedFile, equation: Equation) -> Origin:
    return Origin(
        source="typed",
        title=file.title,
        citation=file.citation,
        population=file.population,
        patients=file.patients,
        events=file.events,
        history=equation.history,
        validation=file.validation,
        limits=file.limits,
        no_interval=_NO_INTERVAL,
    )
