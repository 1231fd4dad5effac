"""Keeping freed memory at hand, in a process that is nomokit's own."""

import ctypes
import platform
import sys

_TRIM_THRESHOLD, _TOP_PAD, _MMAP_THRESHOLD = -1, -2, -3
_MEGABYTE = 1 << 20


def keep_freed_memory() -> None:
    """Stop glibc from handing large freed arrays back to the system, which must then clear them.

    On a million rows that is a third of a resample's time. The settings hold for the whole
    process and cannot be read back, so the library never calls this; the command line does.
    """
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        library = ctypes.CDLL(None)
        library.mallopt(_MMAP_THRESHOLD, 32 * _MEGABYTE)
        library.mallopt(_TRIM_THRESHOLD, 2000 * _MEGABYTE)
        library.mallopt(_TOP_PAD, 64 * _MEGABYTE)
