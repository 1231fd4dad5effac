"""Options for pooling."""

from typing import Literal, Self

from pydantic import model_validator

from nomokit.spec.reading import ReadOptions
from nomokit.spec.section import Joined, Share, Text, bad_value, option

_ALWAYS_SHOWN = ("study", "model", "outcome", "n", "events", "follow_up")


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
    describe: Joined[Text] = option(
        (),
        "Further columns, such as country,years, to show in the table of study characteristics.",
        spelling="joined",
    )

    @model_validator(mode="after")
    def _check_described(self) -> Self:
        names = [name.casefold().replace(" ", "_") for name in self.describe]
        for given, name in zip(self.describe, names, strict=True):
            if name in _ALWAYS_SHOWN:
                raise bad_value("describe", given, "That column is always shown, so leave it out")
            if names.count(name) > 1:
                raise bad_value("describe", given, "Name each column once")
        return self
