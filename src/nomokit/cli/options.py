"""An options class as command-line options, so that a verb and its command cannot drift apart."""

import ast
import inspect
import sys
from collections.abc import Callable, Sequence
from dataclasses import Field, fields
from functools import cache
from itertools import pairwise
from typing import Annotated, Any, TypeVar

from cyclopts import Group, Parameter, Token

from nomokit.api.options import sole_type, split_values, takes_several

Command = TypeVar("Command", bound=Callable[..., None])


def takes(options: type) -> Callable[[Command], Command]:
    """Show each field of `options` as an option in place of the command's `**options`.

    Only those that the user gives are passed on, and the Python verb checks them.
    """

    def extend(command: Command) -> Command:
        own = inspect.signature(command).parameters.values()
        parameters = [each for each in own if each.kind is not each.VAR_KEYWORD]
        parameters += [_parameter(options, field) for field in fields(options)]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {each.name: each.annotation for each in parameters}
        return command

    return extend


def _parameter(options: type, field: Field[Any]) -> inspect.Parameter:
    owner = next(each for each in options.__mro__ if field.name in inspect.get_annotations(each))
    heading = (owner.__doc__ or "Options").splitlines()[0].rstrip(".")
    several = takes_several(field)
    shown = Parameter(
        help=" ".join(_docstrings(owner.__module__)[owner.__name__, field.name].split()),
        group=_group(heading, options.__mro__.index(owner)),
        show_default=bool(field.default),
        converter=_split if several else None,
        allow_leading_hyphen=field.name == "missing_codes",
    )
    kind = list[str] if several else sole_type(field.type) or str
    annotation = Annotated[kind | None, shown]  # type: ignore[valid-type]
    return inspect.Parameter(
        field.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None if several else field.default,
        annotation=annotation,
    )


def _split(_: object, tokens: Sequence[Token]) -> list[str]:
    """Values may be joined by commas, or given one flag at a time."""
    return [value for token in tokens for value in split_values(token.value)]


@cache
def _group(heading: str, place: int) -> Group:
    return Group(heading, sort_key=place)


@cache
def _docstrings(module: str) -> dict[tuple[str, str], str]:
    """The text under each field of each class, which Python itself does not keep."""
    classes = ast.parse(inspect.getsource(sys.modules[module])).body
    return {
        (each.name, ast.unparse(field.target)): ast.literal_eval(text.value)
        for each in classes
        if isinstance(each, ast.ClassDef)
        for field, text in pairwise(each.body)
        if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr)
    }
