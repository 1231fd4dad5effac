"""What can be told of an expression from its tree alone."""

from collections.abc import Iterator

from nomokit.expressions.tree import CONDITIONS, Call, Kind, Name, Node, Number, is_call, walk

_PARTIAL = ("/", "^", "log", "log2", "log10", "sqrt", "exp")
_CONTINUOUS = (*_PARTIAL, "+", "neg", "*", "min", "max", "abs")
_GUARDED = {"log": 2, "log2": 2, "log10": 2, "sqrt": 2, "round": 3, "exp": 3}


def is_condition(node: Node) -> bool:
    """Whether it can give only true, false or missing."""
    if not isinstance(node, Call):
        return False
    if node.function in ("ifelse", "coalesce"):
        return all(map(is_condition, node.arguments[node.function == "ifelse" :]))
    return node.function in CONDITIONS


def is_calculated(comparison: Call) -> bool:
    """Whether a side may carry rounding error, so that a near tie counts as a tie."""
    sides = (part for part in comparison.arguments if part.kind is Kind.NUMBER)
    return any(isinstance(side, Call) and not is_condition(side) for side in sides)


def can_fail(node: Node) -> bool:
    """Whether it can be missing though every input is known."""
    return any(is_call(part, "NA", *_PARTIAL) for part in walk(node))


def is_continuous(node: Node) -> bool:
    """Whether it is arithmetic that has no jumps where it has a value."""
    parts = walk(node)
    return all(isinstance(part, Name | Number) or is_call(part, *_CONTINUOUS) for part in parts)


def divisors(node: Node) -> Iterator[Node]:
    """The parts at whose zeros the expression may have no value."""
    for part in walk(node):
        match part:
            case Call("^", (_, Number(exponent))) if exponent >= 0:
                continue
            case Call("/", (_, divisor)) | Call("^" | "log" | "log2" | "log10", (divisor, *_)):
                yield divisor


def written_size(node: Node) -> int:
    """About how many parts it has in a language that must repeat a value in order to guard it."""
    if not isinstance(node, Call):
        return 1
    sizes = [written_size(part) for part in node.arguments]
    match node:
        case Call("min" | "max"):
            repeats = 2 * len(sizes) - 1
        case Call("^", (_, exponent)):
            repeats = 2 if isinstance(exponent, Number) else 5
        case Call("in", (Call(), *_)):
            return 2 * sizes[0] * len(sizes)
        case Call("ifelse"):
            return 1 + sizes[0] + sum(sizes)
        case _:
            repeats = 2 if node.function in CONDITIONS else _GUARDED.get(node.function, 1)
    return 1 + repeats * sum(sizes)
