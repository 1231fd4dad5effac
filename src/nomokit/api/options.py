"""Keyword arguments to an options class, for Python and the command line alike."""

from collections.abc import Iterable, Mapping
from dataclasses import Field, fields
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Literal, TypeVar, get_args, get_origin

from nomokit.errors import OptionError
from nomokit.wording import flag_of, listing, suggestion

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Options = TypeVar("Options", bound="DataclassInstance")


def build_options(kind: type[Options], given: Mapping[str, Any]) -> Options:
    """Check names and types. An option with several values takes one, a list, or "a,b"."""
    known = {field.name: field for field in fields(kind)}
    values = {}
    for name, value in given.items():
        if name not in known:
            raise OptionError(
                f"There is no option {name!r} here.{suggestion(name, known)} "
                f"The options are {listing(known, 60)}."
            )
        if value is not None:
            several = takes_several(known[name])
            values[name] = _several(value) if several else _one(name, value, known[name].type)
    return kind(**values)


def takes_several(field: Field[Any]) -> bool:
    return bool(field.default == ())


def sole_type(annotation: Any) -> Any:
    """The one type that an option takes besides None; None if it takes several."""
    kinds = [annotation] if get_origin(annotation) is Literal else get_args(annotation)
    kinds = [kind for kind in kinds or [annotation] if kind is not type(None)]
    return kinds[0] if len(kinds) == 1 else None


def split_values(text: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in text.split(",") if part.strip())


def _several(value: object) -> object:
    """Values as text; the options class turns them into numbers where it needs to."""
    if isinstance(value, Mapping):
        return {_text(key): _text(each) for key, each in value.items()}
    if isinstance(value, str) or not isinstance(value, Iterable):
        return split_values(_text(value))
    return tuple(_text(each) for each in value)


def _text(value: object) -> str:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    return repr(float(value)).removesuffix(".0") if is_number else str(value)  # type: ignore[arg-type]


def _one(name: str, value: Any, annotation: Any) -> object:
    kind = sole_type(annotation)
    if get_origin(kind) is Literal:
        if not isinstance(value, str) or value not in get_args(kind):
            choices = listing(get_args(kind), last="or")
            raise OptionError(f"{flag_of(name)} is {value!r}. Use {choices}.")
        return value
    if kind is str:
        return _text(value)
    accepted, wanted = {
        bool: (bool, "True or False"),
        int: (Integral, "a whole number"),
        float: (Real, "a number"),
    }.get(kind, (object, ""))
    if not isinstance(value, accepted):
        raise OptionError(f"{flag_of(name)} is {value!r}. Give {wanted}.")
    return kind(value) if wanted else value
