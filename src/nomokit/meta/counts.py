"""Standard errors for studies that report only their numbers of patients and events."""

import math


def newcombe_se(auc: float, patients: float, events: float) -> float:
    """Newcombe's (2006) method 4: Hanley and McNeil's, with both groups at their mean size."""
    shape = (1 - auc) / (2 - auc) + auc / (1 + auc)
    pairs = events * (patients - events)
    return math.sqrt(auc * (1 - auc) * (1 + (patients / 2 - 1) * shape) / pairs)


def hanley_mcneil_se(auc: float, patients: float, events: float) -> float:
    """Hanley and McNeil's (1982) standard error, in its large-sample form."""
    first, second = auc / (2 - auc), 2 * auc**2 / (1 + auc)
    return math.sqrt((first - auc**2) / (patients - events) + (second - auc**2) / events)


def oe_ratio_se(ratio: float, patients: float, events: float) -> float:
    """From binomial variation in the observed events, with the expected ones taken as fixed."""
    return ratio * math.sqrt(1 / events - 1 / patients)
