"""A model's expressions as data, so that the page needs no parser."""

from typing import Any

from nomokit.expressions.tree import Call, Name, Node
from nomokit.model.calculations import Calculation
from nomokit.model.design import Design
from nomokit.model.portable import portable


def expression_data(design: Design) -> dict[str, dict[str, Any]]:
    """The tree and the inputs of each expression, by its text in the model file."""
    bases = (basis for term in design.terms for basis in term.bases)
    curves = (Calculation(basis.expression, {}) for basis in bases if basis.expression)
    return {
        str(each.expression): {"tree": _listed(portable(each)), "inputs": each.expression.columns}
        for each in (*design.derived.values(), *curves)
    }


def _listed(node: Node) -> Any:
    """A number, an input's name, or a list of an operation and its arguments."""
    if isinstance(node, Call):
        return [node.function, *map(_listed, node.arguments)]
    return node.name if isinstance(node, Name) else node.value
