"""An expression as a value."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from nomokit.expressions.printing import printed
from nomokit.expressions.tree import Name, Node, columns_of, with_leaves


@dataclass(frozen=True)
class Expression:
    """A tree, and the text that it was read from. Spellings of one tree are equal."""

    root: Node
    written: str = field(default="", compare=False)

    def __str__(self) -> str:
        return printed(self.root)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The columns that it reads, in order of first use."""
        return columns_of(self.root)

    def renamed(self, names: Mapping[str, str]) -> "Expression":
        def rename(leaf: Node) -> Node:
            return (
                Name(names.get(leaf.name, leaf.name), leaf.at) if isinstance(leaf, Name) else leaf
            )

        return replace(self, root=with_leaves(self.root, rename))

    def titled(self, titles: Mapping[str, str]) -> str:
        """The text for readers: with these titles for its columns, and no backquotes."""
        return printed(self.root, lambda name: titles.get(name, name))


def parse(text: str) -> Expression:
    """Read an expression."""
    from nomokit.expressions.grammar import read  # Only now is lark worth its import.

    return Expression(read(text), text)
