"""Develop, validate, draw, publish, update and pool clinical prediction models.

Names load on first use, so that importing nomokit costs nothing.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from nomokit.version import __version__ as __version__

if TYPE_CHECKING:
    from nomokit.api.public import *  # noqa: F403


def __getattr__(name: str) -> object:
    # `from nomokit import limits` asks here first, and must fall through to the module.
    if name != "__all__" and (
        not name.isidentifier() or name[0] == "_" or find_spec(f"nomokit.{name}")
    ):
        raise AttributeError(name)
    public = import_module("nomokit.api.public")
    if name != "__all__" and name not in public.__all__:
        raise AttributeError(f"nomokit has no {name!r}")
    return getattr(public, name)


def __dir__() -> list[str]:
    return list(import_module("nomokit.api.public").__all__)
