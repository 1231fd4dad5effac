"""Tables that are already in columns: pandas, Polars, Parquet, and Python dictionaries."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from nomokit import limits
from nomokit.errors import DataError
from nomokit.spec.reading import ReadOptions
from nomokit.tables.formats.cells import from_arrow, from_codes, from_objects
from nomokit.tables.spelling import name_key, tidy
from nomokit.tables.table import Column, Table, unnamed


def numbered(
    name: str, names: Iterable[object], size: int, fetch: Callable[[int], Column]
) -> Table:
    """A table whose rows count from 1."""
    headings = tuple(tidy(str(each)) or unnamed(place) for place, each in enumerate(names))
    return Table(name, headings, np.arange(1, size + 1), fetch)


def read_frame(source: Any) -> Table:
    if hasattr(source, "iloc") and source.ndim == 2:
        return _from_pandas(source)
    if hasattr(source, "iloc") or isinstance(source, Mapping):
        cells = zip(source.index, source.array, strict=True) if hasattr(source, "iloc") else source
        return _from_mapping(dict(cells))
    if isinstance(source, list | tuple) and all(isinstance(row, Mapping) for row in source):
        return _from_records(source)
    if isinstance(source, pa.Table):
        return _from_arrow_table("data", source)
    if hasattr(source, "to_arrow") and hasattr(source, "columns"):
        return _from_arrow_table("data", source.to_arrow())
    raise DataError(
        f"Cannot read patients from a {type(source).__name__}. Give a file's path, a pandas or "
        "Polars DataFrame, or a dictionary of values.",
        code="not-a-table",
    )


def read_parquet(path: Path, options: ReadOptions, wanted: Sequence[str]) -> Table:
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            limits.ROWS.check(file.metadata.num_rows, path.name)
            table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise DataError(
            f"Cannot read {path.name} as Parquet ({error}). Save it again.", code="file-unreadable"
        ) from None
    index = [name for name in table.column_names if name.startswith("__index_level_")]
    return _from_arrow_table(path.stem, table.drop_columns(index))


def _from_arrow_table(name: str, table: Any) -> Table:
    by_pandas = table.schema.pandas_metadata is not None
    return numbered(
        name, table.column_names, len(table), lambda at: from_arrow(table.column(at), by_pandas)
    )


def _from_pandas(frame: Any) -> Table:
    series = [column for _, column in frame.items()]
    return numbered("data", frame.columns, len(frame), lambda at: from_series(series[at]))


def from_series(series: Any) -> Column:
    if series.dtype == np.float64:
        return Column(series.to_numpy(copy=True))
    if series.dtype == "category":
        codes = series.array.codes
        levels = series.array.categories.tolist()
        return from_codes(pa.array(codes, mask=codes < 0), levels, ordered=True)
    try:
        array = pa.array(series.array, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        array = None
    if array is None or isinstance(array.type, pa.BaseExtensionType):
        return from_objects(series.astype(object).where(series.notna(), None).tolist())
    return from_arrow(array)


def _from_mapping(given: Mapping[Any, Any]) -> Table:
    """One patient's values, or a sequence of values for each name."""
    columns = [
        list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        for value in map(_unboxed, given.values())
    ]
    if len(sizes := {len(column) for column in columns}) > 1:
        raise DataError(
            "The dictionary's columns differ in length. Give each one value a patient.",
            code="column-lengths-differ",
        )
    return numbered("data", given, max(sizes, default=1), lambda at: from_objects(columns[at]))


def _unboxed(value: Any) -> Any:
    """NumPy's and pandas' values as Python's, with single precision at its shortest decimal."""
    if str(getattr(value, "dtype", "")) == "float32":
        value = np.asarray(value).astype(str).astype(np.float64)
    return value.tolist() if hasattr(value, "tolist") else value


def _from_records(records: Sequence[Mapping[Any, Any]]) -> Table:
    names = dict.fromkeys(name for record in records for name in record)
    spellings: dict[str, list[object]] = {}
    for name in names:
        spellings.setdefault(name_key(str(name)), []).append(name)
    columns = {}
    for alike in spellings.values():
        # 'Age' in one record and 'age' in the next are one column, unless a record has both.
        both = len(alike) > 1 and any(sum(n in record for n in alike) > 1 for record in records)
        for group in [[name] for name in alike] if both else [alike]:
            columns[group[0]] = [next((r[n] for n in group if n in r), None) for r in records]
    cells = list(columns.values())
    return numbered("data", columns, len(records), lambda at: from_objects(cells[at]))
