"""Words for the rows that a filter leaves out, where the user gave none."""

from nomokit.expressions import Expression
from nomokit.expressions.printing import number_text
from nomokit.expressions.tree import Call, Name, Node, Number, Text
from nomokit.wording import listing

_FAILED = {
    ">=": "below {}",
    ">": "at most {}",
    "<=": "above {}",
    "<": "at least {}",
    "==": "is not {}",
    "in": "is not {}",
    "!=": "is {}",
}
_FAILED_DATE = {">=": "before {}", ">": "by {}", "<=": "after {}", "<": "from {}"}


def failing(condition: Expression) -> str:
    """As in "age below 18", for the rows that fail age >= 18."""
    return _failing(condition.root) or f"Did not meet {condition.titled({})}"


def undecided(condition: Expression) -> str:
    return f"Unknown whether {condition.titled({})}"


def _failing(node: Node) -> str | None:
    match node:
        case Call("not", (Call("is_missing", (Name(name),)),)):
            return f"{name} is missing"
        case Call("not", (Call("in", (Name(name), *values)),)) if listed := _listed(values):
            return f"{name} is {listed}"
        case Call(test, (Name(name), *values)) if test in _FAILED and (listed := _listed(values)):
            words = _FAILED | (_FAILED_DATE if isinstance(values[0], Text) else {})
            return f"{name} {words[test].format(listed)}"
        case Call("and", parts):
            reasons = [_failing(part) for part in parts]
            return ", or ".join(filter(None, reasons)) if all(reasons) else None
    return None


def _listed(values: list[Node]) -> str:
    """Empty unless all are written out."""
    texts = [
        number_text(each.value) if isinstance(each, Number) else each.value
        for each in values
        if isinstance(each, Number | Text)
    ]
    return listing(texts, last="or") if len(texts) == len(values) else ""
