"""A verb's keys as command-line flags, so that the two cannot drift apart."""

import inspect
from collections.abc import Callable, Sequence
from functools import cache, wraps
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter, Token
from pydantic.fields import FieldInfo

from nomokit.spec.drawing import NomogramFileOptions
from nomokit.spec.reading import InspectOptions, PredictOptions
from nomokit.spec.section import Section, choices_of, spelling_of, split_values
from nomokit.spec.sizing import SampleSizeOptions
from nomokit.spec.study import sections_of

SECTIONS: dict[str, Sequence[type[Section]]] = {
    "develop": [*sections_of("develop").values()],
    "validate": [*sections_of("validate").values()],
    "update": [*sections_of("update").values()],
    "pool": [*sections_of("pool").values()],
    "predict": [PredictOptions],
    "inspect": [InspectOptions],
    "nomogram": [NomogramFileOptions],
    "sample_size": [SampleSizeOptions],
}


def flags_of(verb: str) -> dict[str, FieldInfo]:
    fields = {k: f for section in SECTIONS.get(verb, ()) for k, f in section.model_fields.items()}
    return {key: field for key, field in fields.items() if spelling_of(field) != "no flag"}


def with_flags(command: Callable[..., Any]) -> Callable[..., Any]:
    """The command with a flag for each of its verb's keys, in place of its `**options`.

    Only those that the user gives are passed on, as text, and the specification checks them.
    """
    own = inspect.signature(command).parameters.values()
    parameters = [each for each in own if each.kind is not each.VAR_KEYWORD]
    flags = flags_of(command.__name__)
    for place, section in enumerate(SECTIONS.get(command.__name__, ())):
        parameters += [
            _parameter(key, flags[key], _group(section, key, place))
            for key in section.model_fields
            if key in flags
        ]

    @wraps(command)
    def flagged(*arguments: Any, **options: Any) -> Any:
        return command(*arguments, **options)

    flagged.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    flagged.__annotations__ = {each.name: each.annotation for each in parameters}
    return flagged


def _parameter(key: str, field: FieldInfo, group: Group) -> inspect.Parameter:
    spelling, kind = spelling_of(field), _kind(field)
    shown = Parameter(
        help=field.description,
        group=group,
        show_default=bool(field.default),
        converter=_split if spelling == "joined" else None,
        allow_leading_hyphen=key == "missing_codes",
    )
    return inspect.Parameter(
        key,
        inspect.Parameter.KEYWORD_ONLY,
        default=field.default if spelling == "one" else None,
        annotation=Annotated[kind | None, shown],
    )


def _kind(field: FieldInfo) -> Any:
    if spelling_of(field) != "one":
        return list[str]
    if choices := choices_of(field):
        return Literal[choices]
    return type(field.default) if isinstance(field.default, bool | int) else str


def _split(_: object, tokens: Sequence[Token]) -> list[str]:
    """Values may be joined by commas, or given one flag at a time."""
    return [value for token in tokens for value in split_values(token.value)]


def _group(section: type[Section], key: str, place: int) -> Group:
    """Flags are listed under the purpose of the class that declares them."""
    owner = [each for each in section.__mro__ if key in getattr(each, "model_fields", ())][-1]
    return _heading((owner.__doc__ or "").splitlines()[0].rstrip("."), place, len(owner.__mro__))


@cache
def _heading(text: str, *order: int) -> Group:
    return Group(text, sort_key=order)
