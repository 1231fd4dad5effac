"""The look that all figures share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl

INK, MUTED, FAINT = "#1c2430", "#667085", "#dde2e9"
PALETTE = ("#1f5fa8", "#d1600f", "#1b8a6b", "#a8478f", "#8a6d1a", "#4ba3d8", "#5b6472")
"""Series colours, told apart under the common forms of colour blindness."""
ACCENT, HIGHLIGHT = PALETTE[0], PALETTE[1]
COLUMN_INCHES, PAGE_INCHES = 3.5, 7.2


@contextmanager
def house_style() -> Iterator[None]:
    """Build and save figures inside this. It leaves the user's own settings untouched."""
    settings: dict[Any, Any] = {
        "font.family": ["DejaVu Sans"],
        "font.size": 8,
        "text.parse_math": False,
        "text.color": INK,
        "axes.edgecolor": MUTED,
        "axes.labelcolor": INK,
        "axes.linewidth": 0.7,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 8.5,
        "axes.titlelocation": "left",
        "xtick.color": MUTED,
        "ytick.color": MUTED,
        "xtick.labelcolor": INK,
        "ytick.labelcolor": INK,
        "legend.frameon": False,
        "legend.fontsize": 7.5,
        "lines.linewidth": 1.4,
        "pdf.fonttype": 42,
        "svg.hashsalt": "nomokit",
    }
    with mpl.rc_context(settings):
        yield
