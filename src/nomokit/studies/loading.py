"""How every verb accepts a model."""

from collections.abc import Collection
from os import PathLike
from pathlib import Path
from typing import Protocol, TypeAlias

from nomokit.model.model import Model


class PublicModel(Protocol):
    @property
    def value(self) -> Model: ...


ModelLike: TypeAlias = PublicModel | Model | str | PathLike[str]
"""A model, the path of its file, or the name of a published one."""


def as_value(model: ModelLike) -> Model:
    """The frozen value of a model, read from its file if need be."""
    if isinstance(value := getattr(model, "value", model), Model):
        return value
    from nomokit.published.catalogue import find_model

    return find_model(value)  # type: ignore[arg-type]


def model_files(model: ModelLike) -> list[Path]:
    """The file that a model is read from, if any, so that no output replaces it."""
    if not isinstance(model, str | PathLike):
        return []
    from nomokit.published.catalogue import model_path

    return [model_path(model)]


def model_label(source: ModelLike, model: Model) -> str:
    """A model goes by its file's name, so that hospitals' results for it can be pooled."""
    stems = [path.stem for path in model_files(source) if path.stem != "model"]
    return stems[0] if stems else model.origin.title or "model"


def distinct_name(name: str, taken: Collection[str]) -> str:
    return f"{name} {len(taken) + 1}" if name in taken else name
