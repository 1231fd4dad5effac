"""Options for pooling."""

from typing import Literal

from nomokit.spec.reading import ReadOptions
from nomokit.spec.section import Share, Text, option


class PoolOptions(ReadOptions):
    """How to pool validation studies."""

    method: Literal["logit", "walter"] = option(
        "logit", "Pool the logit of the AUC, or the log odds ratio of Walter's conversion."
    )
    effects: Literal["fixed", "random", "dl"] | None = option(
        None,
        "By default random, by REML. dl is DerSimonian-Laird, which walter uses if Q has p < 0.10.",
    )
    outcome: Text | None = option(
        None,
        "One name for every study's outcome, where hospitals call the same outcome differently.",
    )
    event_rate: Share | None = option(
        None,
        "The share of patients with the event, such as 0.2, to assume where a study gives only n.",
        "a fraction, such as 0.2 for 20%",
    )
