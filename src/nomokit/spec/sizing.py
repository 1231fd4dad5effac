"""Options for a sample size."""

import math
from typing import Any, Literal, Self

from pydantic import model_validator

from nomokit.errors import OptionError
from nomokit.spec.section import Section, option
from nomokit.wording import flag_of, listing, number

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


def _between(low: float, high: float, help: str) -> Any:
    below = f" and below {number(high)}" if high < math.inf else ""
    return option(None, help, f"a number above {low}{below}", gt=low, lt=high)


class SampleSizeOptions(Section):
    """What is expected of the study. Nothing here needs patients' data."""

    purpose: Literal["develop", "validate"] = option(
        "develop", "Develop a new model, or validate a binary one on other patients."
    )
    parameters: int | None = _between(
        0,
        1_000_000,
        "Develop: all candidate parameters, before any selection. Four levels count as three.",
    )
    prevalence: float | None = _between(
        0, 1, "A binary outcome: the share of patients who have it, such as 0.17."
    )
    rate: float | None = _between(
        0, math.inf, "A survival outcome: events per unit of person-time, such as 0.065 a year."
    )
    follow_up: float | None = _between(
        0, math.inf, "A survival outcome: the mean follow-up, in the rate's unit of time."
    )
    horizon: float | None = _between(
        0, math.inf, "A survival outcome: the time at which risk is predicted, in that unit."
    )
    c_statistic: float | None = _between(
        0.5, 1, "The expected C statistic: the AUC, or Harrell's C. Use a validated figure."
    )
    cox_snell: float | None = _between(
        0, 1, "Develop: the expected Cox-Snell R², in place of a C statistic."
    )
    nagelkerke: float | None = _between(
        0, 1, "Develop: the expected Nagelkerke R². With no R² or C statistic, 0.15."
    )
    shrinkage: float | None = _between(
        0, 1, "Develop: the lowest acceptable calibration slope on new patients. By default 0.9."
    )
    oe_width: float | None = _between(
        0, 10, "Validate: the whole width of the 95% interval of O/E. By default 0.2."
    )
    slope_width: float | None = _between(
        0, 10, "Validate: that of the calibration slope. By default 0.2."
    )
    c_width: float | None = _between(0, 1, "Validate: that of the C statistic. By default 0.1.")
    lp_mean: float | None = _between(
        -20, 20, "Validate: the mean of a normal linear predictor. By default it follows from C."
    )
    lp_sd: float | None = _between(
        0, 20, "Validate: the standard deviation of that linear predictor."
    )
    threshold: float | None = _between(
        0, 1, "Validate: a risk threshold at which net benefit must be precise too."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        for purpose, keys in _ONLY_FOR.items():
            self.needs(purpose == self.purpose, f"--purpose {purpose}", *keys)
        if self.purpose == "develop":
            self._check_development()
        else:
            self._require("Validation", "prevalence", "c_statistic")
            if self._given("lp_mean", "lp_sd"):
                self._require("A normal linear predictor", "lp_mean", "lp_sd")
        return self

    def _check_development(self) -> None:
        timed = ("rate", "follow_up", "horizon")
        if bool(self._given("prevalence")) == bool(self._given(*timed)):
            raise OptionError(
                "Describe one outcome: --prevalence for a binary one, "
                "or --rate, --follow-up and --horizon for survival.",
                code="no-outcome",
            )
        if self._given(*timed):
            self._require("A survival outcome", *timed)
        self._require("Development", "parameters")
        if len(strengths := self._given("c_statistic", "cox_snell", "nagelkerke")) > 1:
            raise OptionError(
                f"{listing(strengths)} each state the model's strength. Give one.",
                code="rival-options",
            )

    def _given(self, *names: str) -> list[str]:
        return [flag_of(name) for name in names if getattr(self, name) is not None]

    def _require(self, subject: str, *names: str) -> None:
        if lacking := [flag_of(name) for name in names if getattr(self, name) is None]:
            raise OptionError(f"{subject} needs {listing(lacking)}.", code="missing-option")
