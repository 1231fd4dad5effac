"""Checking a file's keys and types with pydantic, and saying what is wrong in our own words."""

import json
from collections.abc import Iterator
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from nomokit.model.file.mistakes import MistakeError, mistake
from nomokit.wording import listing, suggestion


class Keys(BaseModel):
    """A table in a file. Unknown keys are errors, and no value is converted to another type."""

    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, strict=True, frozen=True, defer_build=True
    )


Schema = TypeVar("Schema", bound=Keys)
Positive = Annotated[float, Field(gt=0)]

_UNKNOWN = ("extra_forbidden", "unexpected_keyword_argument")
_TABLE = "must be a table of keys and values"
_REMEDIES = {
    "float_type": "must be a number, without quotes",
    "finite_number": "must be a finite number",
    "int_type": "must be a whole number",
    "string_type": 'must be text, in "quotes"',
    "bool_type": "must be true or false",
    "tuple_type": "must be a list, in [square brackets]",
    "dict_type": _TABLE,
    "model_type": _TABLE,
    "dataclass_type": _TABLE,
    "literal_error": "must be {expected}",
    "greater_than": "must be above {gt:g}",
    "greater_than_equal": "must be at least {ge:g}",
    "less_than": "must be below {lt:g}",
    "less_than_equal": "must be at most {le:g}",
    "too_short": "must have at least {min_length} entries",
    "too_long": "must have at most {max_length} entries",
    "union_tag_invalid": "must have one of the types {expected_tags}",
    "union_tag_not_found": 'must have a "type"',
}


def validated(schema: type[Schema], data: dict[str, Any], within: str = "") -> Schema:
    """`data`, the table at the key `within`, as `schema`; or the mistake to mend first."""
    try:
        # By way of JSON, where strict mode takes lists for tuples and tables for dataclasses.
        return schema.model_validate_json(json.dumps(data, default=str))
    except ValidationError as failure:
        errors = failure.errors(include_url=False)
    # A misspelt key is also reported as a missing one, and the misspelling is the better clue.
    first = min(errors, key=lambda error: error["type"] not in _UNKNOWN)
    path = _path(first["loc"], data, absent=first["type"] == "missing")
    raise _explained(first, (within + path).removeprefix("."), schema)


def _explained(error: ErrorDetails, key: str, schema: type[Keys]) -> MistakeError:
    kind, place = error["type"], error["loc"]
    if kind in _UNKNOWN:
        if len(place) > 1 and place[-1] in schema.model_fields:
            return mistake(key, "is misplaced. Move it to the top, above the first [table].")
        known = _keys_beside(place, schema.model_json_schema())
        return mistake(
            key,
            f"is not a known key.{suggestion(str(place[-1]), known)} "
            f"The keys here are {listing(known, 30)}.",
        )
    if kind == "missing":
        return mistake(key, "is missing. Add it.")
    if not key:
        return MistakeError(f"it cannot be read as a model ({error['msg']}). Check the file.")
    remedy = _REMEDIES[kind].format(**error.get("ctx", {})) if kind in _REMEDIES else error["msg"]
    return mistake(key, f"is {json.dumps(error['input'], ensure_ascii=False)[:60]}. It {remedy}.")


def _path(place: tuple[int | str, ...], data: Any, absent: bool) -> str:
    """The path as the file spells it, without the steps that pydantic adds for unions."""
    key = ""
    for position, step in enumerate(place, start=1):
        keys = data if isinstance(data, dict) else range(len(data)) if type(data) is list else ()
        if step in keys:
            data = data[step]
        elif not (absent and position == len(place)):
            continue
        key += f"[{step + 1}]" if isinstance(step, int) else f".{step}"
    return key


def _keys_beside(place: tuple[int | str, ...], root: dict[str, Any]) -> list[str]:
    """The keys that the schema allows in the table that holds `place`."""

    def choices(node: Any) -> Iterator[dict[str, Any]]:
        if not isinstance(node, dict):
            return
        yield node
        if "$ref" in node:
            yield from choices(root["$defs"][node["$ref"].rpartition("/")[2]])
        for choice in node.get("anyOf", ()):
            yield from choices(choice)

    def inside(node: dict[str, Any], step: int | str) -> Any:
        if "discriminator" in node:
            return {"$ref": node["discriminator"]["mapping"][step]}
        named = node.get("properties", {}).get(step)
        return named or node.get("items") or node.get("additionalProperties")

    nodes = [root]
    for step in place[:-1]:
        nodes = [choice for node in nodes for choice in choices(inside(node, step))]
    return [key for node in nodes for key in node.get("properties", ())]
