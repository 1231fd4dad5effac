"""What a methods section needs for the analysis to be repeated: versions, seed and command."""

import platform
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import fields
from importlib import import_module
from os import PathLike
from pathlib import PurePath
from typing import TYPE_CHECKING

from nomokit.output.document.structure import Block, Code, Paragraph
from nomokit.version import __version__
from nomokit.wording import flag_of, listing, number

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

LIBRARIES = ("NumPy", "SciPy", "pandas")


def provenance(command: str, seed: int | None = None) -> list[Block]:
    """The closing blocks of a methods section."""
    seeded = "" if seed is None else f" The random seed was {seed}."
    return [Paragraph(f"{software()}{seeded} This command repeats the analysis:"), Code(command)]


def software() -> str:
    """A sentence that names every version that the numbers depend on."""
    versions = [f"{name} {import_module(name.lower()).__version__}" for name in LIBRARIES]
    python = f"Python {platform.python_version()}"
    return f"The analysis used nomokit {__version__}, with {listing([python, *versions])}."


def command_line(
    verb: str,
    arguments: Sequence[object],
    options: "DataclassInstance | None" = None,
    repeated: Sequence[str] = (),
) -> str:
    """The command for a verb, with each option that differs from its default.

    A path shows only its last part, since reports are shared, and a table held in memory shows
    as DATA. Options named in `repeated` take their flag once for each value.
    """
    words = ["nomokit", verb, *map(_word, arguments)]
    for field in fields(options) if options else ():
        value, flag = getattr(options, field.name), flag_of(field.name)
        if value is None or (isinstance(value, type(field.default)) and value == field.default):
            continue
        if field.name == "labels":
            value = "LABELS" if isinstance(value, Mapping) else PurePath(value)
        if value is True:
            words.append(flag)
            continue
        for word in map(_word, value if field.name in repeated else [value]):
            words += [f"{flag}={word}"] if word.startswith("-") else [flag, word]
    return shlex.join([*words, "--out", "results"])


def _word(value: object) -> str:
    if isinstance(value, PathLike):
        return PurePath(value).name
    if isinstance(value, Mapping):
        return ",".join(f"{key}={each}" for key, each in value.items())
    if isinstance(value, tuple | list):
        return ",".join(map(_word, value))
    if isinstance(value, float):
        return number(value, 15)
    return str(value) if isinstance(value, str | int) else "DATA"
