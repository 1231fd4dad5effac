"""The calculator's words: its fields, and what it says about the model."""

from collections.abc import Sequence
from dataclasses import dataclass

from nomokit.model.model import Model
from nomokit.model.predictors import Categorical
from nomokit.output.description import origin_facts
from nomokit.wording import number

SOURCES = {
    "developed": "Developed with nomokit.",
    "typed": "Typed in from a publication.",
    "updated": "Updated with nomokit from an earlier model.",
}


@dataclass(frozen=True)
class Field:
    """One predictor, at `position` in the model's. A `derived` one is shown, not asked for."""

    position: int
    label: str
    levels: tuple[str, ...] = ()
    unit: str = ""
    range: str = ""
    signed: bool = False
    derived: bool = False
    condition: bool = False


def fields(model: Model) -> list[Field]:
    """In the order of the nomogram's axes, with each derived predictor after its inputs."""
    design = model.design
    named = (name for term in design.terms for name in term.predictors)
    ordered = [part for name in named for part in (*design.inputs_of(name), name)]
    positions = {name: position for position, name in enumerate(design.by_name)}
    return [_field(model, positions[name]) for name in dict.fromkeys([*ordered, *positions])]


def facts(model: Model) -> list[tuple[str, Sequence[str]]]:
    """Headings with their sentences. What the model file leaves unsaid is named as missing."""
    origin, known = model.origin, origin_facts(model)
    population = [known["Population"], known["Size"] and f"{known['Size']}."]
    no_interval = origin.no_interval or "The model has no covariance matrix."
    uncertainty = (
        "The 95% interval shows how precisely the model's own data fix the average risk of such "
        "patients. It does not allow for a different population."
        if model.has_intervals
        else f"No interval is given. {no_interval}"
    )
    listed = [
        ("Source", [known["Source"] or SOURCES[origin.source]]),
        ("Population", [text for text in population if text] or ["Not stated."]),
        ("Validation", origin.validation or ["None is recorded for this model."]),
        ("Uncertainty", [uncertainty] if model.risk_horizons else []),
        ("Limits", origin.limits),
        ("History", origin.history),
    ]
    return [(heading, sentences) for heading, sentences in listed if sentences]


def _field(model: Model, position: int) -> Field:
    predictor = model.design.predictors[position]
    label = predictor.label or predictor.name
    if isinstance(predictor, Categorical):
        return Field(position, label, levels=predictor.levels)
    return Field(
        position,
        label,
        unit=predictor.unit,
        range=" to ".join(
            number(end, 4 if predictor.expression else 12) for end in predictor.range or ()
        ),
        signed=predictor.range is None or predictor.range[0] < 0,
        derived=predictor.expression is not None,
        condition=predictor.is_condition,
    )
