"""Develop, validate, draw, publish, update and pool clinical prediction models.

Names load on first use, so that importing nomokit costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nomokit.api.public import *  # noqa: F403

__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    if name.startswith("_") and name != "__all__":
        raise AttributeError(name)
    public = import_module("nomokit.api.public")
    if name != "__all__" and name not in public.__all__:
        raise AttributeError(f"nomokit has no {name!r}")
    return getattr(public, name)


def __dir__() -> list[str]:
    return list(import_module("nomokit.api.public").__all__)
