"""A model under other labels, as for a figure in another language."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike

from nomokit.errors import OptionError
from nomokit.model.deriving import derived_label
from nomokit.model.model import Model
from nomokit.model.predictors import Predictor
from nomokit.tables.labels import read_labels
from nomokit.tables.spelling import name_key
from nomokit.wording import quoted, suggestion


def relabelled(model: Model, labels: str | PathLike[str] | Mapping[str, str]) -> Model:
    """The same model with these labels and units over its own. No value is converted."""
    given, outcome = read_labels(labels), model.outcome
    outcome_name = outcome.status or "outcome"
    _check_names(given, [*model.design.by_name, outcome_name], strict=isinstance(labels, Mapping))
    by_key = {name_key(name): entry for name, entry in given.items()}

    def entry(name: str) -> tuple[str, str]:
        return by_key.get(name_key(name), ("", ""))

    old = model.design.by_name
    new = {name: _with(predictor, *entry(name)) for name, predictor in old.items()}
    for name, calculation in model.design.derived.items():
        # A predictor that was named after its inputs follows them.
        before, after = (derived_label(calculation.expression, each) for each in (old, new))
        if new[name].label == before:
            new[name] = replace(new[name], label=after)
    return replace(
        model,
        design=replace(model.design, predictors=tuple(new.values())),
        outcome=replace(outcome, label=entry(outcome_name)[0] or outcome.label),
    )


def _with(predictor: Predictor, label: str, unit: str) -> Predictor:
    predictor = replace(predictor, label=label or predictor.label)
    unit = unit or predictor.unit
    return replace(predictor, unit="" if predictor.label.endswith(f"({unit})") else unit)


def _check_names(given: Mapping[str, object], known: list[str], strict: bool) -> None:
    """A file may label other columns too, so only one that labels nothing is a mistake."""
    keys = {name_key(name) for name in known}
    unknown = [name for name in given if name_key(name) not in keys]
    if unknown and (strict or len(unknown) == len(given)):
        raise OptionError(
            f"The labels name {quoted(unknown)}, which the model lacks."
            f"{suggestion(unknown[0], known)} It has {quoted(known, 20)}.",
            code="label-without-column",
            column=unknown[0],
            option="labels",
        )
