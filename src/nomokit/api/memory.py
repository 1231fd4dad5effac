"""Keeping freed memory at hand while a study runs."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

_TRIM_THRESHOLD, _TOP_PAD, _MMAP_THRESHOLD = -1, -2, -3
_MEGABYTE = 1 << 20


@cache
def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def _set(trim_above: int, spare: int) -> None:
    if library := _glibc():
        library.mallopt(_MMAP_THRESHOLD, 32 * _MEGABYTE)
        library.mallopt(_TRIM_THRESHOLD, trim_above)
        library.mallopt(_TOP_PAD, spare)


@contextmanager
def reusing_memory() -> Iterator[None]:
    """glibc hands large freed arrays back to the system, which must then clear them for the next.

    On a million rows that is a third of a resample's time. Afterwards the settings are those that
    glibc reaches by itself once it has freed a large array.
    """
    _set(2000 * _MEGABYTE, 64 * _MEGABYTE)
    try:
        yield
    finally:
        _set(64 * _MEGABYTE, _MEGABYTE // 8)
