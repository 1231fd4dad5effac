"""The one function that runs a study."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from nomokit.errors import OptionError
from nomokit.monitor import Monitor, reach
from nomokit.spec.flags import models_in
from nomokit.spec.sources import COLUMN, is_path
from nomokit.spec.study import StudySpec
from nomokit.studies.loading import as_value, model_files

if TYPE_CHECKING:
    from nomokit.evaluation.modelling import Fitted
    from nomokit.studies.develop import Developed
    from nomokit.studies.pool import Pooling
    from nomokit.studies.update import Updated
    from nomokit.studies.validate import Subject, Validations

Finished: TypeAlias = "Developed | Fitted | Validations | Updated | Pooling"


def run(spec: StudySpec, monitor: Monitor) -> Finished:
    """Each verb is imported only when it runs, as pooling needs none of the compiled fitters."""
    reach(monitor, "Reading")
    match spec.task:
        case "develop":
            from nomokit.studies.develop import develop

            return develop(spec, monitor)
        case "fit":
            from nomokit.studies.fit import fit

            return fit(spec)
        case "validate":
            from nomokit.studies.validate import validate

            return validate(_subjects(spec), spec, monitor)
        case "update":
            return _update(spec, monitor)
        case "pool":
            from nomokit.studies.pool import pool_studies

            return pool_studies(spec.validations.studies, spec.pooling)


def _update(spec: StudySpec, monitor: Monitor) -> "Updated":
    from nomokit.studies.update import update

    (label, subject), *others = _subjects(spec).items()
    if others or isinstance(subject, str):
        fault = "Give one model." if others else "Type the model in as TOML."
        raise OptionError(
            f"Only a model's terms can be updated, not a list or a column of risks. {fault}",
            code="not-updatable",
            option="model",
        )
    return update(subject, label, spec, monitor)


def _models(spec: StudySpec) -> list[Any]:
    given = spec.given.model
    return [*([] if given is None else models_in(given)), *spec.comparators.versus]


def _is_column(model: object) -> bool:
    return isinstance(model, str) and model.startswith(COLUMN)


def _subjects(spec: StudySpec) -> dict[str, "Subject"]:
    """A model goes by its file's name, so that hospitals' results for it can be pooled."""
    if not (given := _models(spec)):
        raise OptionError(
            "No model was given. Name at least one.", code="missing-option", option="model"
        )
    names = list(map(str, spec.given.model)) if isinstance(spec.given.model, Mapping) else []
    subjects: dict[str, Subject] = {}
    for place, model in enumerate(given):
        subject = model.removeprefix(COLUMN) if _is_column(model) else as_value(model)
        label = subject if isinstance(subject, str) else subject.origin.title or "model"
        if not isinstance(subject, str) and is_path(model):
            stem = model_files(model)[0].stem
            label = label if stem == "model" else stem
        label = names[place] if place < len(names) else label
        subjects[f"{label} {place + 1}" if label in subjects else label] = subject
    return subjects


def files_read(spec: StudySpec) -> Iterator[Path]:
    """The files that a study reads, which no result may replace."""
    from nomokit.meta.reading import table_file

    yield from (
        path for each in _models(spec) if not _is_column(each) for path in model_files(each)
    )
    yield from (
        table_file(Path(each).expanduser()) for each in spec.validations.studies if is_path(each)
    )
    tables = [spec.patients.data, spec.cohort.labels, spec.testing.split]
    tables += [source for e in spec.others.external for source in (e.data, e.own.get("labels"))]
    yield from (Path(each).expanduser() for each in tables if is_path(each))
