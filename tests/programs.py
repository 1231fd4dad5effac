"""Outside programs that some tests need.

A test whose program is absent skips and says why. With NOMOKIT_REQUIRE_PROGRAMS=1 it fails, so
that continuous integration cannot pass by skipping.
"""

import os
import shutil

import pytest


def require_program(*names):
    """The path of the first of these programs that is installed."""
    for name in names:
        if path := shutil.which(name):
            return path
    return _absent(f"{' or '.join(names)} is not installed")


def require_cjk_font():
    """The path of an installed font that has Chinese characters."""
    from matplotlib.font_manager import findSystemFonts
    from matplotlib.ft2font import FT2Font

    for path in sorted(findSystemFonts()):
        try:
            if FT2Font(path).get_char_index(ord("龄")):
                return path
        except (OSError, RuntimeError):
            continue
    return _absent("no font with Chinese characters, such as Noto Sans CJK, is installed")


def _absent(reason):
    if os.environ.get("NOMOKIT_REQUIRE_PROGRAMS") == "1":
        pytest.fail(f"{reason}, and NOMOKIT_REQUIRE_PROGRAMS=1", pytrace=False)
    pytest.skip(reason)
