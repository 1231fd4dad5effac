"""A portable expression as a spreadsheet's formula. What is impossible gives an error value."""

from functools import reduce

from nomokit.expressions.traits import can_fail
from nomokit.expressions.tree import Call, Node, Number
from nomokit.output.exports.writer import Writer

_SIGNS = {"==": "=", "!=": "<>"}


class SheetWriter(Writer):
    def counted(self, condition: Call) -> str:
        return f"IF({self.test(condition)},1,0)"

    def condition(self, call: Call) -> str:
        match call.function:
            case "and" | "or":
                return self._joined(call)
            case "not":
                return f"NOT({self.test(call.arguments[0])})"
            case "is_missing":
                return f"ISERROR({self.value(call.arguments[0])})"
        # A spreadsheet allows for near ties by itself.
        left, right = map(self.value, call.arguments[:2])
        return f"({left}{_SIGNS.get(call.function, call.function)}{right})"

    def function(self, call: Call) -> str:
        if call.function == "^":
            return self._power(*call.arguments)
        if call.function == "ifelse":
            then, otherwise = map(self.value, call.arguments[1:])
            return f"IF({self.test(call.arguments[0])},{then},{otherwise})"
        parts = [self.value(part) for part in call.arguments]
        match call.function:
            case "/":
                return f"({parts[0]}/{parts[1]})"
            case "coalesce":
                return reduce("IFERROR({},{})".format, parts)
            case "floor":
                return f"INT({parts[0]})"
        return self.dialect.call(call.function, ",".join(parts))

    def _joined(self, call: Call) -> str:
        """One part can settle the answer although another has no value."""
        tests = [self.test(part) for part in call.arguments]
        plain = f"{call.function.upper()}({','.join(tests)})"
        if not can_fail(call):
            return plain
        if call.function == "and":
            return f"IF(AND({','.join(f'IFERROR({t},TRUE)' for t in tests)}),{plain},FALSE)"
        return f"IF(OR({','.join(f'IFERROR({t},FALSE)' for t in tests)}),TRUE,{plain})"

    def _power(self, base: Node, exponent: Node) -> str:
        """LibreOffice takes odd roots of negative numbers, and Excel refuses 0^0."""
        a, b = self.value(base), self.value(exponent)
        if not isinstance(exponent, Number) or exponent.value == 0:
            return f"IF(AND({a}<0,{b}<>INT({b})),NA(),IF({b}=0,1,POWER({a},{b})))"
        return (
            f"POWER({a},{b})" if exponent.value.is_integer() else f"IF({a}<0,NA(),POWER({a},{b}))"
        )
