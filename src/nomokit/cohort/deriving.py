"""A derived column, with whatever labels still describe it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pyarrow as pa

from nomokit.cohort.computing import Computed
from nomokit.expressions import Kind
from nomokit.expressions.tree import Call, Name, Node
from nomokit.tables.formats.cells import from_codes
from nomokit.tables.spelling import name_key
from nomokit.tables.table import Column

_CHOOSING = ("coalesce", "min", "max")
_TIDYING = ("number", "round", "floor", "ceiling")
Value = TypeVar("Value")


def derived_column(name: str, computed: Computed) -> Column:
    """Labels and units carry over only where the values are still the same quantity."""
    root, operands = computed.expression.root, computed.operands
    if isinstance(root, Name):  # A copy keeps even its leading zeros.
        return operands.columns[root.name]
    parts = list(_passed_on(root))
    sources = [operands.columns[part.name] for part in parts if isinstance(part, Name)]
    if any(isinstance(part, Call) and part.function != "NA" for part in parts):
        sources = []
    column = _with_values(computed, sources)
    if (
        not column.stores_numbers
        and len(sources) == len(parts)
        and not any(s.made for s in sources)
    ):
        column = replace(column, chosen_from=tuple(each.name for each in sources))
    if own := [each for each in sources if name_key(each.name) == name_key(name)]:
        return replace(column, label=own[0].label, unit=own[0].unit, rescaled=own[0].rescaled)
    rescaled = name_key(name) in map(name_key, computed.expression.columns)
    return replace(column, unit=_shared((each.unit for each in sources), ""), rescaled=rescaled)


def _passed_on(node: Node) -> Iterator[Node]:
    """The parts of which each row takes one, with its scale unchanged."""
    if isinstance(node, Call) and node.function in ("ifelse", *_CHOOSING):
        for part in node.arguments[node.function == "ifelse" :]:
            yield from _passed_on(part)
    elif isinstance(node, Call) and node.function in _TIDYING:
        yield from _passed_on(node.arguments[0])
    else:
        yield node


def _with_values(computed: Computed, sources: list[Column]) -> Column:
    result = computed.result
    order = _shared((each.order for each in sources), ())
    if result.kind is Kind.DATE:
        return Column(result.values, dated=True)
    if result.kind is Kind.NUMBER:
        labels = _shared((each.value_labels for each in sources), {})
        # A declared category stays one, unless numbers were cut out of its levels' text.
        whole = all(
            computed.operands.kind(name) is Kind.NUMBER for name in _names(computed, sources)
        )
        return Column(
            result.values, order=order if whole else (), value_labels=labels if whole else {}
        )
    missing = np.isnan(result.values)
    codes = pa.array(np.where(missing, 0, result.values).astype(np.int32), mask=missing)
    order = order or _shared((tuple(each.value_labels.values()) for each in sources), ())
    notation = replace(computed.operands.table.notation, missing_codes=frozenset())
    return replace(from_codes(codes, result.labels, False), order=order, notation=notation)


def _names(computed: Computed, sources: list[Column]) -> list[str]:
    return [name for name, column in computed.operands.columns.items() if column in sources]


def _shared(values: Iterable[Value], otherwise: Value) -> Value:
    """The value on which all agree."""
    first, *others = list(values) or [otherwise]
    return first if all(each == first for each in others) else otherwise
