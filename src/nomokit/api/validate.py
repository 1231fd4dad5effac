"""Test a model on other patients, and adapt it to them."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nomokit.api.loading import ModelLike, as_value, model_files
from nomokit.api.model import Model
from nomokit.api.options import build_options
from nomokit.api.running import as_arguments, paths_among, warn, working
from nomokit.api.study import Study
from nomokit.errors import OptionError
from nomokit.output.document.structure import Bundle
from nomokit.spec.options import UpdateOptions, ValidateOptions

if TYPE_CHECKING:
    from nomokit.output.sections.summary import Summary
    from nomokit.studies.update import Updated as UpdateValue
    from nomokit.studies.validate import Subject, Validations
    from nomokit.tables.reading import Source

COLUMN = "column:"
"""In place of a model, "column:risk" names a column of risks from other software."""


class Validation(Study):
    """How one or more models do on patients that they were not fitted to."""

    def __init__(self, value: "Validations", command: str, inputs: Sequence[str]) -> None:
        super().__init__(value.findings, command, inputs)
        self.value = value

    @cached_property
    def summary(self) -> "Summary":
        from nomokit.output.sections.summary import validation_summary

        return validation_summary(self.value)

    def _bundle(self) -> Bundle:
        from nomokit.output.sections.validation import validation_bundle

        return validation_bundle(self.value, self._command, self._inputs)


class Update(Study):
    """An updated model, with the original's external performance and its own internal one."""

    def __init__(self, value: "UpdateValue", command: str, inputs: Sequence[str]) -> None:
        super().__init__(value.findings, command, inputs)
        self.value = value

    @property
    def model(self) -> Model:
        return Model(self.value.model)

    @property
    def method(self) -> str:
        """The update that was made: none, intercept, slope or refit."""
        return self.value.choice.method

    @cached_property
    def summary(self) -> "Summary":
        from nomokit.output.sections.summary import update_summary

        return update_summary(self.value)

    def _bundle(self) -> Bundle:
        from nomokit.output.sections.update import update_bundle

        return update_bundle(self.value, self._command, self._inputs)


def validate(
    model: ModelLike | Sequence[ModelLike] | Mapping[str, ModelLike], data: "Source", **options: Any
) -> Validation:
    """Test a model on other patients, or several with paired tests between them.

    A model is a `Model`, a model file, a built-in model's name, or "column:NAME" for a column of
    risks in `data`. `options` are those of `nomokit validate`, such as `outcome="died"`.
    """
    from nomokit.output.sections.provenance import command_line
    from nomokit.studies.validate import validate as run

    chosen = build_options(ValidateOptions, options)
    given = list(model.values() if isinstance(model, Mapping) else _listed(model))
    subjects = _labelled(given, list(map(str, model)) if isinstance(model, Mapping) else None)
    with working():
        value = run(subjects, data, chosen)
    warn(value.findings)
    first, *others = map(_argument, given)
    versus = [word for other in others for word in ("--versus", other)]
    command = command_line("validate", [first, *as_arguments([data]), *versus], chosen)
    return Validation(value, command, _inputs(given, data, chosen))


def update(model: ModelLike, data: "Source", *, progress: bool = True, **options: Any) -> Update:
    """Adapt a model to these patients. `options` are those of `nomokit update`."""
    from nomokit.output.sections.provenance import command_line
    from nomokit.studies.update import update as run

    chosen = build_options(UpdateOptions, options)
    ((label, subject),) = _labelled([model], None).items()
    if isinstance(subject, str):
        raise OptionError("A column of risks has no terms to update. Type the model in as TOML.")
    with working(progress) as report:
        value = run(subject, label, data, chosen, report)
    warn(value.findings)
    command = command_line("update", [_argument(model), *as_arguments([data])], chosen)
    return Update(value, command, _inputs([model], data, chosen))


def _listed(model: Any) -> Sequence[ModelLike]:
    return model if isinstance(model, list | tuple) else [model]


def _is_column(model: ModelLike) -> bool:
    return isinstance(model, str) and model.startswith(COLUMN)


def _labelled(given: Sequence[ModelLike], labels: list[str] | None) -> dict[str, "Subject"]:
    """A model goes by its file's name, so that hospitals' results for it can be pooled."""
    if not given:
        raise OptionError("No model was given. Name at least one.")
    subjects: dict[str, Subject] = {}
    for place, model in enumerate(given):
        subject = str(model).removeprefix(COLUMN) if _is_column(model) else as_value(model)
        label = subject if isinstance(subject, str) else subject.origin.title or "model"
        if not isinstance(subject, str) and isinstance(model, str | PathLike):
            stem = model_files(model)[0].stem
            label = label if stem == "model" else stem
        label = labels[place] if labels else label
        subjects[f"{label} {place + 1}" if label in subjects else label] = subject
    return subjects


def _argument(model: ModelLike) -> object:
    if _is_column(model):
        return model
    return Path(model) if isinstance(model, str | PathLike) else "MODEL"


def _inputs(models: Sequence[ModelLike], data: "Source", options: ValidateOptions) -> list[str]:
    files = [path for model in models if not _is_column(model) for path in model_files(model)]
    return paths_among([*files, data, options.labels])
