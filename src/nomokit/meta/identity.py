"""Which validations tested the same model. Its name is no proof: most are called "model"."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import Path

from nomokit.meta.rows import Rows
from nomokit.model.file import read_model
from nomokit.problems import flag, note


def name_models(
    tables: Sequence[Rows], folders: Sequence[Path | None], labels: Sequence[str]
) -> list[Rows]:
    """Give the validations of one model file one name, and those of different files another."""
    names: dict[Hashable, str] = {}
    first_seen: dict[str, str] = {}
    named = []
    for table, folder, label in zip(tables, folders, labels, strict=True):
        numbers, findings = _model_numbers(table, folder), table.findings
        if numbers is None:
            if table.from_validation and table.studies and len(tables) > 1:
                findings += (note(_BY_NAME, code="models-matched-by-name"),)
            named.append(replace(table, findings=findings))
            continue
        if numbers not in names:
            name = table.studies[0].topic.model
            if name in first_seen:
                findings += (
                    flag(_DIFFERENT.format(label, first_seen[name]), code="models-share-a-name"),
                )
                name = f"{name} ({label})"
            names[numbers], first_seen[name] = name, label
        studies = [replace(s, topic=replace(s.topic, model=names[numbers])) for s in table.studies]
        named.append(replace(table, studies=studies, findings=findings))
    return named


_BY_NAME = (
    "Validations that came without the model.json that they tested were matched by name alone. "
    "Check that each tested the same version of the model."
)
_DIFFERENT = (
    "The model in {} is not the model of that name in {}: their numbers differ. They are pooled "
    "apart."
)


def _model_numbers(table: Rows, folder: Path | None) -> Hashable:
    """What fixes the risks of the folder's model; None unless the table is of that one model."""
    if not (table.one_model and table.studies and folder and (folder / "model.json").is_file()):
        return None
    model = read_model(folder / "model.json")
    # Masking moves a model's centre and constant, and leaves its intercept but for rounding.
    return model.coefficients, round(model.intercept, 8), model.baseline and model.baseline.offsets
