"""The methods, written from what ran."""

from collections.abc import Sequence

from nomokit.kinds.kind import kind_of
from nomokit.model.design import Design
from nomokit.model.outcome import Outcome
from nomokit.model.terms import Spline
from nomokit.output.report.document import Paragraph
from nomokit.output.report.provenance import provenance
from nomokit.output.study.part import (
    Part,
    lower_first,
    term_titles,
)
from nomokit.studies.describing import Flow
from nomokit.studies.optimism import Internal
from nomokit.wording import METRIC_NAMES, count, listing, number


def methods_part(paragraphs: Sequence[Sequence[str]], command: str, seed: int) -> Part:
    texts = (" ".join(filter(None, sentences)) for sentences in paragraphs)
    return Part(
        "Methods", [*(Paragraph(text) for text in texts if text), *provenance(command, seed)]
    )


def on_outcome(outcome: Outcome, horizons: Sequence[float]) -> str:
    event, competing = (
        f"{outcome.status} = {listing(values, last='or')}"
        for values in (outcome.event, outcome.competing)
    )
    if not outcome.event:
        said = f"The outcome was {outcome.title}"
    elif outcome.label:
        said = f"The outcome was {outcome.label} ({event})"
    else:
        said = f"The event was recorded as {event}"
    said += f", with {competing} as a competing event." if outcome.competing else "."
    spans = listing(map(outcome.span, horizons))
    return f"{said} Predictions were made at {spans}." if horizons else said


def on_rows(flow: Flow, imputations: int) -> str:
    lost = [f"{flow.without_outcome:,} had no outcome"] * bool(flow.without_outcome)
    lost += [f"{flow.dropped:,} lacked a predictor"] * bool(flow.dropped)
    patients, events = count(flow.used.patients, "patient"), count(flow.used.events, "event")
    said = f"All {patients} in {flow.name}, with {events}, were analysed."
    if lost:
        read = f"Of {count(flow.read, 'row')} in {flow.name}"
        said = f"{read}, {listing(lost)}, leaving {patients} with {events}."
    if flow.imputed:
        said += (
            f" Missing predictors in {count(flow.imputed, 'patient')} "
            f"were imputed {imputations} times by chained "
            "equations that included the outcome (predictive mean matching for numbers, logistic "
            "regressions for categories), and estimates were pooled by Rubin's rules."
        )
    return said


def on_history(history: Sequence[str]) -> str:
    """A model file's history, which opens "Developed on" or "Updated from", as prose."""
    first, *others = history
    return " ".join([f"The model was {lower_first(first)}", *others])


def on_terms(design: Design) -> str:
    splines = {
        (
            f"{basis.subject} (knots at "
            f"{listing((number(knot, 4) for knot in basis.shape.knots), 20)})"
        ): None
        for term in design.terms
        for basis in term.bases
        if isinstance(basis.shape, Spline)
    }
    said = (
        f"The candidate terms were {listing(term_titles(design), 30)}, "
        f"with {count(len(design.names), 'parameter')}."
    )
    return said + (
        f" Restricted cubic splines were used for {listing(splines, 12)}." if splines else ""
    )


def on_metrics(outcome: Outcome, risks: bool = True) -> str:
    kind = kind_of(outcome)
    ranks = [
        METRIC_NAMES[m]
        for m in (*kind.overall, *kind.at_horizon)
        if m == "auc" or m.startswith("c_")
    ]
    said = (
        f"Discrimination was measured by {listing(ranks).replace('AUC', 'the AUC')}. {kind.method}"
    )
    if not risks:
        return f"{said} Without absolute risks, only the calibration slope could be judged."
    return (
        f"{said} Calibration was assessed by O/E, calibration-in-the-large, "
        "the calibration slope, and "
        "a curve from a restricted cubic spline of the predicted risk, from which the integrated "
        "calibration index (ICI) was taken. Clinical usefulness was assessed by net benefit."
    )


def on_bootstrap(internal: Internal, steps: Sequence[str]) -> str:
    if internal.bootstrap is None:
        return "No correction was made for optimism."
    return (
        f"Optimism was estimated in {count(internal.bootstrap.resamples, 'bootstrap resample')}, "
        "each of which repeated "
        f"{listing(steps)}, as the mean difference between performance in the resample and in the "
        "original patients. Corrected intervals are the apparent intervals moved by the optimism; "
        "they leave out its own uncertainty, so they are somewhat narrow in small samples."
    )
