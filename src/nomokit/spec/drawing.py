"""Options for the nomogram. Each docstring is that option's help on the command line."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import nan
from os import PathLike

from nomokit.errors import OptionError
from nomokit.wording import listing

JOURNAL_WIDTHS = {"single": 89.0, "one-and-a-half": 136.0, "double": 183.0}
"""Column widths in millimetres."""
NARROWEST, WIDEST = 75, 400
MOST_CUT_OFFS = 5
LOWEST_DPI, HIGHEST_DPI = 72, 1200


@dataclass(frozen=True, kw_only=True)
class NomogramOptions:
    """How the nomogram is drawn."""

    patient: str | Mapping[str, object] | None = None
    """A worked patient to draw on the nomogram, as "age=60,stage=IB"; or typical, or none."""
    survival_axes: bool = False
    """Label the nomogram's last axes with survival in place of risk."""
    distributions: bool = False
    """Show on each axis of the nomogram where the development patients lie."""
    risk_groups: Sequence[str] = ()
    """Risk cut-offs, such as 0.1,0.3, to draw as bands. They apply at the last horizon."""
    width: str = "double"
    """The nomogram's width: single, one-and-a-half or double column, or millimetres."""
    greyscale: bool = False
    """Draw the nomogram without colour."""

    def __post_init__(self) -> None:
        if not NARROWEST <= self.millimetres <= WIDEST:
            raise OptionError(
                f"--width is {self.width!r}. Use {listing(JOURNAL_WIDTHS, last='or')}, or "
                f"millimetres from {NARROWEST} to {WIDEST}."
            )
        rising = all(low < high for low, high in pairwise((0, *self.risk_group_edges, 1)))
        if not rising or len(self.risk_group_edges) > MOST_CUT_OFFS:
            raise OptionError(
                f"--risk-groups is {','.join(map(str, self.risk_groups))}. Give up to "
                f"{MOST_CUT_OFFS} rising risks between 0 and 1, such as 0.1,0.3."
            )

    @property
    def millimetres(self) -> float:
        """The width as a number."""
        return JOURNAL_WIDTHS.get(self.width) or _number(str(self.width).removesuffix("mm"))

    @property
    def risk_group_edges(self) -> tuple[float, ...]:
        """The risk groups' cut-offs as numbers."""
        return tuple(_number(str(given)) for given in self.risk_groups)


@dataclass(frozen=True, kw_only=True)
class NomogramFileOptions(NomogramOptions):
    """How the nomogram is drawn when it is made by itself."""

    labels: str | PathLike[str] | Mapping[str, str] | None = None
    """A table with the columns name, label and unit, to use in place of the model's own."""
    dpi: int | None = None
    """Dots per inch of a PNG or TIFF. The default is 300."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.dpi is not None and not LOWEST_DPI <= self.dpi <= HIGHEST_DPI:
            raise OptionError(f"--dpi is {self.dpi}. Give {LOWEST_DPI} to {HIGHEST_DPI}.")


def _number(text: str) -> float:
    """NaN for what is not a number, since that fails every check of a range."""
    try:
        return float(text)
    except ValueError:
        return nan
