"""Formula text to a `Formula`. The text is parsed into a closed set of terms and never run."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, reduce
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput, v_args

from nomokit import limits
from nomokit.errors import FormulaError
from nomokit.model.formula import Formula, Product, Request, Response
from nomokit.model.functions import Keyword, Ratio, Shifted, apply_function, level_text

_GRAMMAR = r"""
formula: response "~" sum
response: status | NAME "(" column "," [column ","] status ")" -> timed
status: column ["==" literal]

sum: cross (SIGN cross)*
?cross: joint | cross "*" joint -> crossed
?joint: power | joint ":" power -> joined
?power: atom | atom "^" NUMBER -> up_to
?atom: column -> plain | call -> called | "." -> rest | "(" sum ")" | NUMBER -> constant

call: NAME "(" argument ("," argument)* ")"
?argument: value | NAME "=" value -> keyword
?value: column -> request | call | literal | column "/" column -> ratio
      | column SIGN NUMBER -> shifted
      | "[" value ("," value)* "]" -> sequence | "{" entry ("," entry)* "}" -> mapping
entry: literal ":" value
?literal: TEXT -> text | [SIGN] NUMBER -> number
column: NAME | BACKQUOTED

SIGN: "+" | "-"
NAME: /[^\W\d][\w.]*/
BACKQUOTED: /`[^`]+`/
TEXT: /"[^"]*"|'[^']*'/
NUMBER: /(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?/
%ignore /\s+/
"""


@dataclass(frozen=True)
class _Terms:
    """A set of terms in order of first mention."""

    terms: tuple[Product, ...] = ()
    rest: bool = False
    removed: tuple[Product, ...] = ()

    def times(self, other: "_Terms") -> "_Terms":
        if self.rest or other.rest:
            raise FormulaError("'.' cannot be part of an interaction. Name the columns.")
        limits.CANDIDATES.check(len(self.terms) * len(other.terms), "The formula")
        pairs = (left + right for left in self.terms for right in other.terms)
        return _Terms(_distinct(tuple(dict.fromkeys(pair)) for pair in pairs))

    def crossed(self, other: "_Terms") -> "_Terms":
        return _Terms(_distinct(self.terms + other.terms + self.times(other).terms))


def _distinct(terms: Iterable[Product]) -> tuple[Product, ...]:
    first: dict[frozenset[Request], Product] = {}
    for term in terms:
        first.setdefault(frozenset(term), term)
    return tuple(first.values())


@v_args(inline=True)
class _Reader(Transformer[Token, Any]):
    """Each method builds the value of the grammar rule that it is named after."""

    def formula(self, response: Response, right: _Terms) -> Formula:
        return Formula(response, right.terms, right.rest, right.removed)

    def response(self, status: Response) -> Response:
        return status

    def timed(self, name: Token, first: str, second: str | None, status: Response) -> Response:
        if name.casefold() != "surv":
            raise FormulaError(f"{str(name)!r} is not an outcome. Write Surv(time, status).")
        start, time = (None, first) if second is None else (first, second)
        return Response(status.status, time, start, status.event)

    def status(self, column: str, event: str | float | None) -> Response:
        return Response(column, event=() if event is None else (level_text(event),))

    def sum(self, first: _Terms, *signed: Any) -> _Terms:
        terms = {frozenset(term): term for term in first.terms}
        rest, removed = first.rest, list(first.removed)
        for sign, part in zip(signed[::2], signed[1::2], strict=True):
            rest |= part.rest and sign == "+"
            removed += part.removed if sign == "+" else part.terms
            for term in part.terms:
                if sign == "+":
                    terms.setdefault(frozenset(term), term)
                else:
                    terms.pop(frozenset(term), None)
        return _Terms(tuple(terms.values()), rest, tuple(removed))

    def crossed(self, left: _Terms, right: _Terms) -> _Terms:
        return left.crossed(right)

    def joined(self, left: _Terms, right: _Terms) -> _Terms:
        return left.times(right)

    def up_to(self, terms: _Terms, order: Token) -> _Terms:
        if len(terms.terms) < 2 or order not in ("2", "3"):
            raise FormulaError(
                "In a formula, (a + b + c)^2 means all interactions of two, and ^3 of three. "
                "For a square, write poly(x, 2)."
            )
        return reduce(_Terms.crossed, [terms] * int(order))

    def plain(self, column: str) -> _Terms:
        return _Terms(((Request(column),),))

    def called(self, result: object) -> _Terms:
        if not isinstance(result, Request):
            raise FormulaError("c(...) lists values inside rcs, cut or factor; it is not a term.")
        return _Terms(((result,),))

    def rest(self) -> _Terms:
        return _Terms(rest=True)

    def constant(self, digits: Token) -> _Terms:
        raise FormulaError(
            f"{str(digits)!r} is not a column. The intercept is always fitted, so leave it out; "
            "put a column name that starts with a digit in `backquotes`."
        )

    def call(self, name: Token, *arguments: object) -> object:
        return apply_function(str(name), arguments)

    def keyword(self, name: Token, value: object) -> Keyword:
        return Keyword(str(name), value)

    def request(self, column: str) -> Request:
        return Request(column)

    def ratio(self, numerator: str, denominator: str) -> Ratio:
        return Ratio(numerator, denominator)

    def shifted(self, column: str, sign: Token, digits: Token) -> Shifted:
        return Shifted(column, self.number(sign, digits))

    def sequence(self, *values: object) -> list[object]:
        return list(values)

    def mapping(self, *entries: tuple[str, object]) -> dict[str, object]:
        return dict(entries)

    def entry(self, key: str | float, value: object) -> tuple[str, object]:
        return level_text(key), value

    def text(self, token: Token) -> str:
        return str(token[1:-1])

    def number(self, sign: Token | None, digits: Token) -> float:
        if float(digits) > 1e100:
            raise FormulaError(f"The number {digits} in the formula is too large. Correct it.")
        return -float(digits) if sign == "-" else float(digits)

    def column(self, token: Token) -> str:
        return str(token).strip("`")


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", start=["formula", "response"], transformer=_Reader())


def _parse(text: str, rule: str, example: str) -> Any:
    if not isinstance(text, str):
        raise FormulaError(f"The {rule} must be text, such as {example}.")
    limits.FORMULA_CHARACTERS.check(len(text), "The formula")
    try:
        return _parser().parse(text, start=rule)
    except UnexpectedInput as error:
        ended = getattr(getattr(error, "token", None), "type", "") == "$END"
        start = error.pos_in_stream or 0
        where = "it ends too soon" if ended else f"the trouble starts at {text[start:][:25]!r}"
        raise FormulaError(
            f"Cannot read {text[:200]!r}: {where}. Write it like {example}, with `backquotes` "
            "round any name that has spaces or symbols, and poly(x, 2) for a square."
        ) from None


def parse_formula(text: str) -> Formula:
    """Read a formula in R's notation."""
    formula: Formula = _parse(text, "formula", '"Surv(years, died) ~ stage + rcs(age, 4)"')
    return formula


def parse_response(text: str) -> Response:
    """Read the left side of a formula alone."""
    response: Response = _parse(text, "response", '"died" or "Surv(months, died)"')
    return response
