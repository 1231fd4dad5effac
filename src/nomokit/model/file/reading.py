"""From a file's bytes to a checked model."""

import json
import tomllib
from os import PathLike
from pathlib import Path
from typing import Any

from nomokit import limits
from nomokit.errors import ModelError
from nomokit.model.file.mistakes import MistakeError, require
from nomokit.model.file.writing import FORMAT, VERSION
from nomokit.model.model import Model

_TABLES = (".csv", ".tsv", ".xlsx", ".xls", ".sav", ".dta", ".sas7bdat", ".parquet")


def read_model(path: str | PathLike[str]) -> Model:
    """Open a saved or a typed model."""
    subject = f"Model file {str(path)!r}"
    if Path(path).suffix.lower() in _TABLES:
        raise ModelError(
            f"{str(path)!r} is a table, not a model. Give the model first, then the data.",
            code="table-as-model",
        )
    try:
        limits.MODEL_FILE_BYTES.check(Path(path).stat().st_size, subject)
        text = Path(path).read_text("utf-8-sig")
    except OSError as error:
        raise ModelError(
            f"{subject} cannot be opened: {error.strerror}. Check the path.",
            code="model-unreadable",
        ) from None
    except ValueError:
        raise ModelError(
            f"{subject} is not UTF-8 text. Give a model.json or a typed .toml model; in Notepad, "
            "choose Save as, then the encoding UTF-8.",
            code="model-unreadable",
        ) from None
    return parse_model(text, subject)


def parse_model(text: str, subject: str = "The model") -> Model:
    """The model in a file's text. Messages open with `subject`."""
    try:
        return _model(_data(text))
    except MistakeError as mistake:
        raise ModelError(f"{subject}: {mistake}", code="model-file-wrong") from None
    except RecursionError:
        raise ModelError(
            f"{subject} nests brackets too deeply to be a model. Check it.", code="model-unreadable"
        ) from None


def _data(text: str) -> dict[str, Any]:
    try:
        if text.lstrip().startswith("{"):
            return dict(json.loads(text, object_pairs_hook=_without_repeats))
        return tomllib.loads(text)
    except json.JSONDecodeError as error:
        raise MistakeError(
            f"the JSON is damaged or cut short at line {error.lineno} ({error.msg}). "
            "Save or copy the model again."
        ) from None
    except ValueError as error:
        raise MistakeError(
            f"it cannot be read as a model: {error}. In a typed model each line is key = value, "
            'each key appears once, text has straight "quotes", and numbers look like 0.5 or -1.2.'
        ) from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        require(key not in found, key, "appears twice in one place. Keep one.")
        found[key] = value
    return found


def _model(data: dict[str, Any]) -> Model:
    _check_version(data)
    # Imported here, so that each form loads only its own reader, and writing loads neither.
    if "terms" in data or "origin" in data:
        from nomokit.model.file.schema import full_model

        return full_model(data)
    from nomokit.model.file.typed.assembly import typed_model

    return typed_model(data)


def _check_version(data: dict[str, Any]) -> None:
    require(
        data.get("format", FORMAT) == FORMAT,
        "format",
        f"is not {FORMAT!r}, so this is not a nomokit model. Give the model.json of a results "
        "folder, or a typed model.",
    )
    version = data.get("version", VERSION)
    require(type(version) is int and version >= 1, "version", f"is wrong. Write {VERSION}.")
    require(
        version <= VERSION,
        "version",
        f"is {version}, from a newer nomokit; this one reads up to version {VERSION}. "
        "Run `pip install --upgrade nomokit`.",
    )
