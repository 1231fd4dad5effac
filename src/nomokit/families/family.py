"""All that differs between binary, survival and competing-risks outcomes."""

from dataclasses import dataclass

from nomokit.fitting.samples import CoxSample, FineGraySample, Sample
from nomokit.model.outcome import KindName, Outcome


@dataclass(frozen=True)
class Family:
    """A kind's sample class does its arithmetic; the rest names its metrics and its methods.

    `headline` is the measure of discrimination that stands for a model in a sentence. With
    follow-up it looks no further than the horizon, as the risks do not.
    """

    sample: type[Sample]
    overall: tuple[str, ...]
    at_horizon: tuple[str, ...]
    headline: str
    model: str
    regression: str
    ratio: str
    penalty: str
    observed: str
    method: str
    group_test: str


_AT_HORIZON = ("brier", "brier_scaled", "oe_ratio", "citl", "ici")
_FAMILIES: dict[KindName, Family] = {
    "binary": Family(
        sample=Sample,
        overall=("slope", "r2"),
        at_horizon=("auc", *_AT_HORIZON),
        headline="auc",
        model="logistic",
        regression="logistic regression",
        ratio="odds ratio",
        penalty="Firth's penalty, with the intercept fitted again",
        observed="proportions with exact binomial intervals",
        method="The AUC's interval was DeLong's.",
        group_test="χ² test",
    ),
    "survival": Family(
        sample=CoxSample,
        overall=("c_harrell", "c_gonen_heller", "slope", "r2"),
        at_horizon=("c_uno", "auc", *_AT_HORIZON, "slope"),
        headline="c_uno",
        model="Cox",
        regression="Cox regression with Efron's handling of ties",
        ratio="hazard ratio",
        penalty="a weak ridge penalty on the affected terms",
        observed="Kaplan-Meier estimates",
        method="Uno's C, the time-dependent AUC and the Brier score were weighted by the inverse "
        "probability of censoring, estimated in the cohort being scored.",
        group_test="log-rank test",
    ),
    "competing": Family(
        sample=FineGraySample,
        overall=("c_harrell", "slope", "r2"),
        at_horizon=("c_uno", "auc", *_AT_HORIZON, "slope"),
        headline="c_uno",
        model="Fine-Gray",
        regression="Fine-Gray regression with Efron's handling of ties and robust standard errors",
        ratio="subdistribution hazard ratio",
        penalty="a weak ridge penalty on the affected terms",
        observed="Aalen-Johansen estimates",
        method="A patient with a competing event counted as never having the event. Uno's C, the "
        "time-dependent AUC and the Brier score were weighted by the inverse probability of "
        "censoring, estimated in the cohort being scored.",
        group_test="Gray's test",
    ),
}


def family_of(outcome: Outcome) -> Family:
    return _FAMILIES[outcome.kind]
