"""Python and Arrow values to columns."""

from collections.abc import Sequence
from datetime import date, timedelta
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nomokit.tables.table import Column

_EXACT = 2**53
"""Whole numbers past this, such as long IDs, lose digits as floats."""
_PER_DAY = {"s": 86400, "ms": 86400e3, "us": 86400e6, "ns": 86400e9}


def cell_text(cell: object) -> str:
    """One cell of a mixed column. A stored number is spelt so that it has one reading."""
    if isinstance(cell, str):
        return cell
    if cell is None:
        return ""
    if isinstance(cell, bool | Integral):
        return str(cell)
    if isinstance(cell, Real | Decimal):
        text = repr(float(str(cell) if isinstance(cell, np.floating) else cell)).removesuffix(".0")
        return "" if text == "nan" else text + "0" * (text[-4:-3] == ".")
    if isinstance(cell, date):
        return cell.isoformat().removesuffix("T00:00:00")
    return str(cell)


def from_objects(cells: Sequence[object]) -> Column:
    kinds = set(map(type, cells)) - {type(None)}
    if kinds <= {float} or (kinds <= {int, float} and _are_exact(cells)):
        return Column(np.array(cells, np.float64))
    if kinds == {timedelta}:
        return from_arrow(pa.array(cells))
    if kinds != {str}:
        cells = [cell_text(cell) for cell in cells]
    return Column(pa.array(cells, pa.large_string()))


def _are_exact(cells: Sequence[object]) -> bool:
    return all(abs(cell) <= _EXACT for cell in cells if isinstance(cell, int))


def from_arrow(array: Any, declares_order: bool = False) -> Column:
    """`declares_order` says that a dictionary's order was chosen, as a pandas Categorical's is."""
    kind, types = array.type, pa.types
    if types.is_dictionary(kind):
        return _from_dictionary(array, declares_order or kind.ordered)
    if types.is_string(kind) or types.is_large_string(kind):
        return Column(array)
    if types.is_string_view(kind):
        return Column(array.cast(pa.large_string()))
    if types.is_boolean(kind):
        return Column(pc.if_else(array, "True", "False"))
    if types.is_date(kind):
        return from_arrow(array.cast(pa.timestamp("ms")))
    if types.is_timestamp(kind) or types.is_duration(kind):
        days = _floats(array.cast(pa.int64())) / _PER_DAY[kind.unit]
        return Column(days, dated=True) if types.is_timestamp(kind) else Column(days, unit="days")
    if types.is_integer(kind) and (pc.max(array).as_py() or 0) > _EXACT:
        return Column(array.cast(pa.large_string()))
    if types.is_integer(kind) or types.is_floating(kind) or types.is_null(kind):
        return Column(_floats(array))
    return from_objects(array.to_pylist())


def _floats(array: Any) -> Any:
    if pa.types.is_float32(array.type):
        # By way of its shortest decimal, or 0.15 would be 0.150000006 and fall over a cut at 0.15.
        array = array.cast(pa.string())
    floats = array.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    return np.array(floats)


def _from_dictionary(array: Any, ordered: bool) -> Column:
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    return from_codes(array.indices, array.dictionary.to_pylist(), ordered)


def from_codes(codes: Any, levels: Sequence[object], ordered: bool) -> Column:
    """A category, from an Arrow array of positions among `levels`."""
    texts = tuple(cell_text(level) for level in levels)
    cells = pa.DictionaryArray.from_arrays(codes, pa.array(texts, pa.string()), safe=False)
    return Column(cells, order=texts if ordered else ())
