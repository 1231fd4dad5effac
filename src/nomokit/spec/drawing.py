"""Options for the nomogram."""

from itertools import pairwise
from math import nan
from typing import Any, Self

from pydantic import StrictBool, model_validator

from nomokit.spec.reading import Labels
from nomokit.spec.section import Joined, Section, Share, Text, bad_value, option
from nomokit.wording import listing

JOURNAL_WIDTHS = {"single": 89.0, "one-and-a-half": 136.0, "double": 183.0}
"""Column widths in millimetres."""
NARROWEST, WIDEST = 75, 400
MOST_RISK_GROUP_EDGES = 5
_EDGES = f"up to {MOST_RISK_GROUP_EDGES} rising risks between 0 and 1, such as 0.1,0.3"


class NomogramOptions(Section):
    """How the nomogram is drawn."""

    patient: str | dict[str, Any] | None = option(
        None, 'A worked patient to draw on the nomogram, as "age=60,stage=IB"; or typical, or none.'
    )
    survival_axes: StrictBool = option(
        False, "Label the nomogram's last axes with survival in place of risk."
    )
    distributions: StrictBool = option(
        False, "Show on each axis of the nomogram where the development patients lie."
    )
    risk_groups: Joined[Share] = option(
        (),
        "Risk cut-offs, such as 0.1,0.3, to draw as bands. They apply at the last horizon.",
        _EDGES,
        "joined",
    )
    width: Text = option(
        "double", "The nomogram's width: single, one-and-a-half or double column, or millimetres."
    )
    greyscale: StrictBool = option(False, "Draw the nomogram without colour.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not NARROWEST <= self.millimetres <= WIDEST:
            named = listing(JOURNAL_WIDTHS, last="or")
            raise bad_value(
                "width", self.width, f"Use {named}, or millimetres from {NARROWEST} to {WIDEST}"
            )
        rising = all(low < high for low, high in pairwise(self.risk_groups))
        if not rising or len(self.risk_groups) > MOST_RISK_GROUP_EDGES:
            raise bad_value("risk_groups", list(self.risk_groups), f"Give {_EDGES}")
        return self

    @property
    def millimetres(self) -> float:
        """The width as a number; NaN, which fails every check of a range, if it is none."""
        try:
            return JOURNAL_WIDTHS.get(self.width) or float(self.width.removesuffix("mm"))
        except ValueError:
            return nan


class NomogramFileOptions(NomogramOptions):
    """How the nomogram is drawn when it is made by itself."""

    labels: Labels = option(
        None,
        "A table with the columns name, label and unit, to use in place of the model's own.",
        "a file, or a label for each name",
    )
    dpi: int | None = option(
        None, "Dots per inch of a PNG or TIFF. The default is 300.", "72 to 1200", ge=72, le=1200
    )
