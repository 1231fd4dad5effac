"""What a methods section needs for the analysis to be repeated: versions, seed and command."""

import platform
from importlib import import_module

from nomokit.output.document.structure import Block, Code, Paragraph
from nomokit.version import __version__
from nomokit.wording import listing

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
