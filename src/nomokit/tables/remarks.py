"""A remark typed into a cell of a category, which as a level would be published word for word."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from nomokit.expressions.printing import printed, quoted_name
from nomokit.expressions.tree import Text
from nomokit.problems import Problem, Remedy, flag
from nomokit.tables.categories import shown_texts
from nomokit.tables.spelling import UNKNOWN, value_key
from nomokit.tables.table import Column

REMARK = "remark-in-category"
_MOST_ROWS = 2
_LONGEST_CODE = 4
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\W\u3040-\u9fff]+")
"""Chinese and Japanese have no spaces, and about two characters to a word."""
_SIGNS = re.compile(
    r"[?!@]|\d{6}|\d+[/.-]\d+[/.-]\d+"
    r"|\b(see|notes?|pt|patient|dr|mrs?|ask|check|query|says|called|please|tbc|wrong)\b"
)
_ASIDE = re.compile(r"(\s*[(\[,;:*（，]|\s+[-–/]).*[^\W\d]{3}")


def remark_doubts(column: Column, named: Collection[str] = ()) -> tuple[Problem, ...]:
    """Levels that the file declares, and those that the user has `named`, are no remarks."""
    if column.stores_numbers:
        return ()
    shown, sizes = shown_texts(column), Counter[str]()
    keys = [value_key(text) for text in shown]
    for key, size in zip(keys, column.distinct.counts.tolist(), strict=True):
        sizes[key] += size
    common = [key for key, size in sizes.items() if key and size > _MOST_ROWS]
    known = {"", *common, *UNKNOWN, *map(value_key, (*named, *column.value_labels.values()))}
    remarks = {key for key in sizes if key not in known and _is_remark(key, common)}
    if not remarks:
        return ()
    chosen = column.distinct.where(key in remarks for key in keys)
    cells = zip(column.distinct.texts, keys, strict=True)
    kept = [text.strip() for text, key in cells if key and key not in remarks]
    return (
        flag(
            f"In column {column.name!r}, {column.cite(chosen)}, which reads like a remark. As a "
            "level it would be published word for word. Correct the cell, or leave it empty.",
            code=REMARK,
            column=column.name,
            rows=column.rows[chosen],
            remedies=[_keeping(column.name, kept)] if kept else [],
        ),
    )


def _is_remark(text: str, common: Sequence[str]) -> bool:
    """Whether a rare value is unlike the common ones in the ways that prose is."""
    if _SIGNS.search(text) and not any(map(_SIGNS.search, common)):
        return True
    if not common:
        return False
    if any(text.startswith(each) and _ASIDE.match(text, len(each)) for each in common):
        return True
    words, most = len(_WORD.findall(text)), max(len(_WORD.findall(each)) for each in common)
    coded = all(len(each) <= _LONGEST_CODE or each in UNKNOWN for each in common)
    wordy = words > 1 and re.search(r"[^\W\d]{3}", text) and len(text) > _LONGEST_CODE + 1
    return words > most + 2 or bool(coded and wordy)


def _keeping(column: str, levels: Sequence[str]) -> Remedy:
    """It names the true levels, since a study's options are published with its results."""
    name = quoted_name(column)
    listed = ", ".join(printed(Text(level)) for level in sorted(set(levels)))
    step = f"{name} = ifelse({name} in ({listed}), {name}, NA)"
    return Remedy(f"Treat the remarks in {column!r} as missing", adds={"derive": [step]})
