"""Mistakes in a model file. Each names its key and gives the remedy."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise

from nomokit.wording import count


class MistakeError(Exception):
    """A fault in a file's content. The reader adds the file's name and raises a ModelError."""


def mistake(key: str, problem: str) -> MistakeError:
    """`problem` carries on from the key, as in "is missing. Add it." """
    return MistakeError(f"`{key}` {problem}")


def require(holds: object, key: str, problem: str) -> None:
    if not holds:
        raise mistake(key, problem)


def require_rising(values: Sequence[float], key: str) -> None:
    rising = all(low < high for low, high in pairwise(values))
    require(rising, key, "must rise. List the values from lowest to highest, each once.")


def require_distinct(values: Iterable[Hashable], key: str) -> None:
    for value, times in Counter(values).items():
        require(times == 1, key, f"has {value!r} more than once. Keep one.")


def require_length(values: Sequence[object], length: int, key: str, each: str) -> None:
    require(
        len(values) == length,
        key,
        f"has {count(len(values), 'entry', 'entries')} but needs {length}. Give one for {each}.",
    )
