"""Options classes as command-line options."""

from dataclasses import fields
from typing import TYPE_CHECKING, Any

from cyclopts import Parameter

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

FLATTEN = Parameter(name="*")
"""Annotate an options class with this to make each of its fields an option."""


def keywords(options: "DataclassInstance | None") -> dict[str, Any]:
    """The options that differ from their defaults, as the Python verb takes them."""
    given = {}
    for field in fields(options) if options else ():
        value = getattr(options, field.name)
        if value != field.default:
            given[field.name] = ",".join(value) if field.default == () else value
    return given
