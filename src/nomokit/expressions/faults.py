"""Errors that point at a place in an expression's text."""

from collections.abc import Iterator
from contextlib import contextmanager

from nomokit.errors import FormulaError


class ExpressionError(FormulaError):
    """An expression cannot be read, or mixes kinds of value. `position` counts from 0."""

    position: int = 0


class PlacedError(Exception):
    """A fault, raised where its place is known but the text is not."""

    def __init__(self, at: int, code: str, message: str) -> None:
        super().__init__(message)
        self.at, self.code = at, code


@contextmanager
def pointing_into(text: str) -> Iterator[None]:
    """Turn a `PlacedError` into an `ExpressionError` that quotes the text."""
    try:
        yield
    except PlacedError as fault:
        rest = text[fault.at :]
        place = f"character {fault.at + 1} ({_clipped(rest, 20)!r})" if rest else "the end"
        error = ExpressionError(f"In {_clipped(text, 120)!r}, at {place}: {fault}", code=fault.code)
        error.position = fault.at
        raise error from None


def _clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[:most] + "…"
