"""Options for pooling. Each docstring is that option's help on the command line."""

from dataclasses import dataclass
from typing import Literal

from nomokit.errors import OptionError
from nomokit.spec.reading import ReadOptions


@dataclass(frozen=True, kw_only=True)
class PoolOptions(ReadOptions):
    """How to pool validation studies."""

    method: Literal["logit", "walter"] = "logit"
    """Pool the logit of the AUC, or the log odds ratio of Walter's conversion."""
    effects: Literal["fixed", "random", "dl"] | None = None
    """By default random, by REML. dl is DerSimonian-Laird, which walter uses if Q has p < 0.10."""
    outcome: str | None = None
    """One name for every study's outcome, where hospitals call the same outcome differently."""
    event_rate: float | None = None
    """The share of patients with the event, such as 0.2, to assume where a study gives only n."""

    def __post_init__(self) -> None:
        if self.event_rate is not None and not 0 < self.event_rate < 1:
            raise OptionError(
                f"--event-rate is {self.event_rate:g}. Give a fraction, such as 0.2 for 20%."
            )
