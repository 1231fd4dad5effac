"""What SQL and spreadsheets share in writing out a portable expression."""

from abc import ABC, abstractmethod

from nomokit.expressions.tree import CONDITIONS, Call, Name, Node, Number, Text
from nomokit.model.design import Design
from nomokit.model.predictors import Categorical
from nomokit.output.exports.algebra import Dialect


class Writer(ABC):
    """Each part is written as a number or as a test, and is safe beside any operator."""

    def __init__(self, dialect: Dialect, design: Design) -> None:
        self.dialect, self.design = dialect, design

    def value(self, node: Node) -> str:
        assert not isinstance(node, Text)
        if isinstance(node, Number):
            digits = self.dialect.number(abs(node.value))
            return f"(-{digits})" if node.value < 0 else digits
        if isinstance(node, Name):
            return self.dialect.measurement(node.name)
        if node.function in CONDITIONS:
            return self.counted(node)
        if node.function == "among":
            return self._among(node)
        if node.function in ("+", "*"):
            return "(" + f" {node.function} ".join(map(self.value, node.arguments)) + ")"
        if node.function == "neg":
            return f"(-{self.value(node.arguments[0])})"
        return self.function(node)

    def test(self, node: Node) -> str:
        if isinstance(node, Call) and node.function in CONDITIONS:
            return self.condition(node)
        return f"({self.value(node)} <> 0)"

    def _among(self, call: Call) -> str:
        name, *positions = call.arguments
        assert isinstance(name, Name)
        category = self.design.by_name[name.name]
        assert isinstance(category, Categorical)
        return self.dialect.among(
            category, [int(p.value) for p in positions if isinstance(p, Number)]
        )

    @abstractmethod
    def counted(self, condition: Call) -> str:
        """1 where it holds, 0 where it does not, and otherwise no value."""

    @abstractmethod
    def condition(self, call: Call) -> str:
        """A comparison, "and", "or", "not" or "is_missing", as a test."""

    @abstractmethod
    def function(self, call: Call) -> str:
        """Any other operation, as a number."""
