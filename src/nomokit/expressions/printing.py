"""A tree as text that parses back to it, with no more brackets than it needs."""

import re
from collections.abc import Callable
from enum import IntEnum, auto

from nomokit.expressions.tree import COMPARISONS, Call, Name, Node, Number, Text, is_call

_PLAIN_NAME = re.compile(r"[^\W\d][\w.]*")
_RESERVED = ("and", "or", "not", "in", "if", "else", "true", "false")


class _Binds(IntEnum):
    """How tightly a part holds together, loosest first."""

    OR = auto()
    AND = auto()
    NOT = auto()
    COMPARISON = auto()
    SUM = auto()
    PRODUCT = auto()
    SIGN = auto()
    POWER = auto()
    ATOM = auto()


_BINDS = dict.fromkeys((*COMPARISONS, "in"), _Binds.COMPARISON) | {
    "or": _Binds.OR,
    "and": _Binds.AND,
    "not": _Binds.NOT,
    "+": _Binds.SUM,
    "*": _Binds.PRODUCT,
    "/": _Binds.PRODUCT,
    "neg": _Binds.SIGN,
    "^": _Binds.POWER,
}


def quoted_name(name: str) -> str:
    """A column's name, in backquotes if it needs them."""
    plain = _PLAIN_NAME.fullmatch(name) and name.casefold() not in _RESERVED and name != "NA"
    return name if plain else "`" + name.replace("`", "``") + "`"


def number_text(value: float) -> str:
    return repr(value).removesuffix(".0")


def is_atom(node: Node) -> bool:
    """Whether its text needs no brackets, whatever stands beside it."""
    return _binding(node) is _Binds.ATOM


def printed(node: Node, spell: Callable[[str], str] = quoted_name) -> str:
    """`spell` writes a column's name."""
    return _Printer(spell).text(node)


def _binding(node: Node) -> _Binds:
    if isinstance(node, Call):
        return _BINDS.get(node.function, _Binds.ATOM)
    return _Binds.SIGN if isinstance(node, Number) and node.value < 0 else _Binds.ATOM


class _Printer:
    def __init__(self, spell: Callable[[str], str]) -> None:
        self.spell = spell

    def text(self, node: Node, least: int = 0) -> str:
        """In brackets if it binds less tightly than `least`."""
        match node:
            case Number(value):
                text = number_text(value)
            case Text(words):
                text = '"' + words.replace('"', '""') + '"'
            case Name(name):
                text = self.spell(name)
            case Call():
                text = self._operator(node) if node.function in _BINDS else self._function(node)
        return f"({text})" if _binding(node) < least else text

    def _function(self, call: Call) -> str:
        return call.function + (self._list(call.arguments) if call.arguments else "")

    def _list(self, parts: tuple[Node, ...]) -> str:
        return f"({', '.join(self.text(part) for part in parts)})"

    def _operator(self, call: Call) -> str:
        first, rest, binds = call.arguments[0], call.arguments[1:], _binding(call)
        match call.function:
            case "neg":
                return "-" + self.text(first, _Binds.POWER)
            case "not" if isinstance(first, Call) and is_call(first, "in"):
                return self._among(first, "not in")
            case "not":
                return "not " + self.text(first, _Binds.ATOM)
            case "in":
                return self._among(call, "in")
            case "^":
                return f"{self.text(first, _Binds.ATOM)}^{self.text(rest[0], _Binds.SIGN)}"
            case "+":
                return " ".join([self.text(first, _Binds.PRODUCT), *map(self._signed, rest)])
            case "*" | "/":
                return f"{self.text(first, binds)} {call.function} {self.text(rest[0], binds + 1)}"
        return f" {call.function} ".join(self.text(part, binds + 1) for part in call.arguments)

    def _among(self, call: Call, word: str) -> str:
        return f"{self.text(call.arguments[0], _Binds.SUM)} {word} {self._list(call.arguments[1:])}"

    def _signed(self, part: Node) -> str:
        if isinstance(part, Number) and part.value < 0:
            return f"- {number_text(-part.value)}"
        if isinstance(part, Call) and part.function == "neg":
            return f"- {self.text(part.arguments[0], _Binds.PRODUCT)}"
        return f"+ {self.text(part, _Binds.PRODUCT)}"
