"""Options for a sample size. Each docstring is that option's help on the command line."""

import math
from dataclasses import dataclass
from typing import Literal

from nomokit.errors import OptionError
from nomokit.wording import flag_of, listing, number

_RANGES = {
    "parameters": (0, 1_000_000),
    "prevalence": (0, 1),
    "rate": (0, math.inf),
    "follow_up": (0, math.inf),
    "horizon": (0, math.inf),
    "c_statistic": (0.5, 1),
    "cox_snell": (0, 1),
    "nagelkerke": (0, 1),
    "shrinkage": (0, 1),
    "oe_width": (0, 10),
    "slope_width": (0, 10),
    "c_width": (0, 1),
    "lp_mean": (-20, 20),
    "lp_sd": (0, 20),
    "threshold": (0, 1),
}
_ONLY_FOR = {
    "develop": (
        "parameters",
        "rate",
        "follow_up",
        "horizon",
        "cox_snell",
        "nagelkerke",
        "shrinkage",
    ),
    "validate": ("oe_width", "slope_width", "c_width", "lp_mean", "lp_sd", "threshold"),
}


@dataclass(frozen=True, kw_only=True)
class SampleSizeOptions:
    """What is expected of the study. Nothing here needs patients' data."""

    purpose: Literal["develop", "validate"] = "develop"
    """Develop a new model, or validate a binary one on other patients."""
    parameters: int | None = None
    """Develop: all candidate parameters, before any selection. Four levels count as three."""
    prevalence: float | None = None
    """A binary outcome: the share of patients who have it, such as 0.17."""
    rate: float | None = None
    """A survival outcome: events per unit of person-time, such as 0.065 a year."""
    follow_up: float | None = None
    """A survival outcome: the mean follow-up, in the rate's unit of time."""
    horizon: float | None = None
    """A survival outcome: the time at which risk is predicted, in that unit."""
    c_statistic: float | None = None
    """The expected C statistic: the AUC, or Harrell's C. Use a validated figure."""
    cox_snell: float | None = None
    """Develop: the expected Cox-Snell R², in place of a C statistic."""
    nagelkerke: float | None = None
    """Develop: the expected Nagelkerke R². With no R² or C statistic, 0.15."""
    shrinkage: float | None = None
    """Develop: the lowest acceptable calibration slope on new patients. By default 0.9."""
    oe_width: float | None = None
    """Validate: the whole width of the 95% interval of O/E. By default 0.2."""
    slope_width: float | None = None
    """Validate: that of the calibration slope. By default 0.2."""
    c_width: float | None = None
    """Validate: that of the C statistic. By default 0.1."""
    lp_mean: float | None = None
    """Validate: the mean of a normal linear predictor. By default it follows from C."""
    lp_sd: float | None = None
    """Validate: the standard deviation of that linear predictor."""
    threshold: float | None = None
    """Validate: a risk threshold at which net benefit must be precise too."""

    def __post_init__(self) -> None:
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            if value is not None and not low < value < high:
                below = f" and below {number(high)}" if high < math.inf else ""
                raise OptionError(
                    f"{flag_of(name)} is {number(value)}. Give a number above {low}{below}."
                )
        for purpose, names in _ONLY_FOR.items():
            if purpose != self.purpose and (strays := self._given(*names)):
                raise OptionError(
                    f"{strays[0]} applies only with --purpose {purpose}. Add that, or leave it out."
                )
        if self.purpose == "develop":
            self._check_development()
        else:
            self._require("Validation", "prevalence", "c_statistic")
            if self._given("lp_mean", "lp_sd"):
                self._require("A normal linear predictor", "lp_mean", "lp_sd")

    def _check_development(self) -> None:
        timed = ("rate", "follow_up", "horizon")
        if bool(self._given("prevalence")) == bool(self._given(*timed)):
            raise OptionError(
                "Describe one outcome: --prevalence for a binary one, "
                "or --rate, --follow-up and --horizon for survival."
            )
        if self._given(*timed):
            self._require("A survival outcome", *timed)
        self._require("Development", "parameters")
        if len(strengths := self._given("c_statistic", "cox_snell", "nagelkerke")) > 1:
            raise OptionError(f"{listing(strengths)} each state the model's strength. Give one.")

    def _given(self, *names: str) -> list[str]:
        return [flag_of(name) for name in names if getattr(self, name) is not None]

    def _require(self, subject: str, *names: str) -> None:
        if lacking := [flag_of(name) for name in names if getattr(self, name) is None]:
            raise OptionError(f"{subject} needs {listing(lacking)}.")
