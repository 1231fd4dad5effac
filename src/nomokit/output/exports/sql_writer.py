"""A portable expression in standard SQL. What is impossible gives NULL, and never stops a query."""

from nomokit.expressions.traits import can_fail
from nomokit.expressions.tree import Call, Node, Number
from nomokit.output.exports.writer import Writer

_SIGNS = {"==": "=", "!=": "<>"}


class SqlWriter(Writer):
    def counted(self, condition: Call) -> str:
        return self._chosen(condition, "1e0", "0e0")

    def condition(self, call: Call) -> str:
        match call.function:
            case "and" | "or":
                return "(" + f" {call.function.upper()} ".join(map(self.test, call.arguments)) + ")"
            case "not":
                return f"(NOT {self.test(call.arguments[0])})"
            case "is_missing":
                return f"({self.value(call.arguments[0])} IS NULL)"
        return self._comparison(call.function, *call.arguments)

    def function(self, call: Call) -> str:
        if call.function == "ifelse":
            return self._chosen(call.arguments[0], *map(self.value, call.arguments[1:]))
        if call.function == "^":
            return self._power(*call.arguments)
        parts = [self.value(part) for part in call.arguments]
        match call.function, parts:
            case "NA", _:
                return "CAST(NULL AS DOUBLE PRECISION)"
            case "/", [above, below]:
                # Some databases would divide two tests, which are integers, as integers.
                return f"(1e0 * {above} / NULLIF({below}, 0))"
            case "min" | "max", _:
                return _extreme(parts, "<=" if call.function == "min" else ">=")
            case "log" | "log2" | "log10" | "sqrt", [x]:
                sign = ">=" if call.function == "sqrt" else ">"
                return f"CASE WHEN {x} {sign} 0 THEN {self.dialect.call(call.function, x)} END"
            case "exp", [x]:
                return f"CASE WHEN {x} < -745 THEN 0e0 WHEN {x} < 709.78 THEN EXP({x}) END"
        return f"{call.function.upper()}({', '.join(parts)})"

    def _chosen(self, node: Node, then: str, otherwise: str) -> str:
        test = self.test(node)
        rest = f"WHEN NOT {test} THEN" if can_fail(node) else "ELSE"
        return f"CASE WHEN {test} THEN {then} {rest} {otherwise} END"

    def _comparison(self, sign: str, left: Node, right: Node, tie: Node) -> str:
        a, b = self.value(left), self.value(right)
        if tie == Number(0.0):
            return f"({a} {_SIGNS.get(sign, sign)} {b})"
        margin = f"{self.value(tie)} * ABS({b})"
        if sign in _SIGNS:
            return f"({a} {'NOT ' * (sign == '!=')}BETWEEN {b} - {margin} AND {b} + {margin})"
        return f"({a} {sign} {b} {'-' if sign in ('<', '>=') else '+'} {margin})"

    def _power(self, base: Node, exponent: Node) -> str:
        a, b = self.value(base), self.value(exponent)
        if not isinstance(exponent, Number):
            possible = f"{a} > 0 OR ({a} = 0 AND {b} >= 0) OR ({a} < 0 AND {b} = FLOOR({b}))"
        elif not exponent.value.is_integer():
            possible = f"{a} {'>=' if exponent.value > 0 else '>'} 0"
        else:
            return f"POWER({a if exponent.value >= 0 else f'NULLIF({a}, 0)'}, {b})"
        return f"CASE WHEN {possible} THEN POWER({a}, {b}) END"


def _extreme(parts: list[str], sign: str) -> str:
    """Not LEAST or GREATEST, which SQLite lacks, and which pass over NULL in PostgreSQL."""

    def wins(at: int) -> str:
        others = parts[:at] + parts[at + 1 :]
        return " AND ".join(f"{parts[at]} {sign} {other}" for other in others)

    return f"CASE {' '.join(f'WHEN {wins(at)} THEN {part}' for at, part in enumerate(parts))} END"
