"""Options for the nomogram."""

from itertools import pairwise
from math import nan
from typing import Any, Self

from pydantic import StrictBool, model_validator

from nomokit.model.model import MOST_RISK_GROUPS
from nomokit.model.outcome import Outcome
from nomokit.spec.reading import Labels
from nomokit.spec.section import Joined, Positive, Section, Share, Text, bad_value, option
from nomokit.wording import listing

JOURNAL_WIDTHS = {"single": 89.0, "one-and-a-half": 136.0, "double": 183.0}
"""Column widths in millimetres."""
NARROWEST, WIDEST = 75, 400
MOST_RISK_GROUP_EDGES = MOST_RISK_GROUPS - 1
_EDGES = f"up to {MOST_RISK_GROUP_EDGES} rising risks between 0 and 1, such as 0.1,0.3"
_POINTS = f"up to {MOST_RISK_GROUP_EDGES} rising totals above zero, such as 80,140"


class NomogramOptions(Section):
    """How the nomogram is drawn."""

    patient: str | dict[str, Any] | None = option(
        None, 'A worked patient to draw on the nomogram, as "age=60,stage=IB"; or typical, or none.'
    )
    survival_axes: StrictBool = option(
        False, "Show survival in place of risk, on the nomogram and in calibration plots."
    )
    survival_name: Text | None = option(
        None, 'What survival is called, such as "overall survival". It implies --survival-axes.'
    )
    median_axis: StrictBool = option(False, "Add an axis of median survival to the nomogram.")
    distributions: StrictBool = option(
        False, "Show on each axis of the nomogram where the development patients lie."
    )
    risk_groups: Joined[Share] = option(
        (),
        "The risks between risk groups, such as 0.1,0.3, at the last horizon. By default a new "
        "model's groups are thirds of its patients.",
        _EDGES,
        "joined",
    )
    risk_points: Joined[Positive] = option(
        (),
        "The total points between risk groups, such as 80,140, in place of --risk-groups.",
        _POINTS,
        "joined",
    )
    risk_names: Joined[Text] = option(
        (), "The risk groups' names, from the lowest, such as Low,High.", spelling="joined"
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
        for key, wanted in (("risk_groups", _EDGES), ("risk_points", _POINTS)):
            edges = getattr(self, key)
            if any(low >= high for low, high in pairwise(edges)) or edges[MOST_RISK_GROUP_EDGES:]:
                raise bad_value(key, list(edges), f"Give {wanted}")
        self.needs(not self.risk_groups, "cut-offs of its own, not --risk-groups", "risk_points")
        names = self.risk_names
        if names and not 2 <= len({*map(str.casefold, names)}) == len(names) <= MOST_RISK_GROUPS:
            raise bad_value("risk_names", list(names), f"Give 2 to {MOST_RISK_GROUPS} that differ")
        return self

    def shows_survival(self, outcome: Outcome) -> bool:
        """A model whose survival has a name is shown on that scale."""
        asked = self.survival_axes or self.survival_name or outcome.survival_name
        return bool(asked) and outcome.kind == "survival"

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
