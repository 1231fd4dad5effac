"""The methods section of a pooling, written from what ran."""

from nomokit.meta.pooling import DERSIMONIAN_LAIRD, FIXED, REML
from nomokit.meta.scales import WALTER
from nomokit.output.document.structure import Paragraph
from nomokit.studies.pool import HETEROGENEOUS_BELOW, Pooling
from nomokit.wording import listing, number

_ESTIMATORS = {
    REML: (
        "Random effects were fitted by restricted maximum likelihood, with the Hartung-Knapp "
        "interval unless the ordinary one was wider."
    ),
    DERSIMONIAN_LAIRD: "Random effects were fitted by DerSimonian and Laird's method.",
    FIXED: "A fixed effect was estimated with inverse-variance weights.",
}


def methods_paragraphs(pooling: Pooling) -> list[Paragraph]:
    parts = (_scales(pooling), _errors(pooling), _estimators(pooling)), (_checks(pooling),)
    return [Paragraph(" ".join(sentences)) for sentences in parts]


def _scales(pooling: Pooling) -> str:
    measures = dict.fromkeys(each.measure for each in pooling.syntheses)
    scales = listing(f"{each.label} on the {each.scale.name} scale" for each in measures)
    text = f"Results were pooled separately for each model, outcome and horizon: {scales}."
    if any(each.scale == WALTER for each in measures):
        text += " Areas were converted to odds ratios, and back, by Walter's (2002) equation."
    return text


def _errors(pooling: Pooling) -> str:
    sources = {entry.source for each in pooling.syntheses for entry in each.entries}
    formula = "Hanley and McNeil's" if pooling.options.method == "walter" else "Newcombe's"
    metrics = {
        f"{formula} formula" if each.measure.is_discrimination else "binomial variance for O/E"
        for each in pooling.syntheses
        if any(entry.source in ("counts", "assumed event rate") for entry in each.entries)
    }
    ways = {
        "taken as reported": "reported" in sources,
        "derived from the 95% interval": "interval" in sources,
        f"derived from the numbers of patients and events ({listing(sorted(metrics))})": metrics,
    }
    text = f"Standard errors were {', or else '.join(way for way, used in ways.items() if used)}."
    if rate := pooling.options.event_rate:
        text += f" Where events were not reported, a rate of {number(100 * rate)}% was assumed."
    return text


def _estimators(pooling: Pooling) -> str:
    if pooling.options.method == "walter" and pooling.options.effects is None:
        return (
            f"A fixed effect was used unless Cochran's Q had p < {HETEROGENEOUS_BELOW:.2f}, and "
            "then DerSimonian and Laird's random effects."
        )
    return _ESTIMATORS[next(each.pooled.fit.estimator for each in pooling.syntheses if each.pooled)]


def _checks(pooling: Pooling) -> str:
    fits = [each.pooled.fit for each in pooling.syntheses if each.pooled]
    sentences = {
        "Heterogeneity was described by Cochran's Q and I².": True,
        "Prediction intervals used a t distribution on k − 2 degrees of freedom, for k studies.": (
            any(fit.studies > 2 and fit.estimator.between for fit in fits)
        ),
        "With three or more studies, each was left out in turn, and small-study effects were "
        "tested by Begg's rank correlation and Egger's regression.": (
            any(fit.studies > 2 for fit in fits)
        ),
        "Intervals for differences between models combined the two pooled intervals (MOVER), "
        "taking them as independent.": bool(pooling.contrasts),
    }
    return " ".join(sentence for sentence, ran in sentences.items() if ran)
