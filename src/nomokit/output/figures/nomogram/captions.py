"""The words on a nomogram: titles of the risk axes, and the notes beneath."""

from nomokit.model.model import Model
from nomokit.nomography.chart import Chart
from nomokit.nomography.domains import Span
from nomokit.nomography.effects import Effect
from nomokit.nomography.patient import WorkedPatient
from nomokit.output.description import no_risk_reason
from nomokit.spec.drawing import NomogramOptions
from nomokit.wording import listing

GROUP_TITLE = "Risk group (total points)"


def risk_title(model: Model, horizon: float | None, survival: bool = False) -> str:
    """What a risk axis shows, without its unit."""
    outcome = model.outcome
    if horizon is not None and survival:
        return outcome.survival_title(horizon)
    if horizon is not None and outcome.kind == "competing":
        return f"Cumulative incidence of {outcome.title} by {outcome.span(horizon)}"
    return outcome.risk_title(horizon)


def median_title(model: Model) -> str:
    unit = model.outcome.time_unit
    return f"Median {model.outcome.survival_name or 'survival'}" + f" ({unit})" * bool(unit)


def effect_title(effect: Effect) -> str:
    """As in "Age (years)", or "Age (years), by sex and stage"."""
    given = listing((domain.predictor.title for domain in effect.given), most=99)
    return effect.running.predictor.title + (f", by {given}" if given else "")


def notes(chart: Chart, options: NomogramOptions, patient: WorkedPatient | None) -> list[str]:
    """A key to whatever on this nomogram is not plain."""
    effects = chart.scale.effects
    folded = any(b.folded for axes in chart.axes for axis in axes for b in axis.branches)
    between = any(isinstance(d, Span) and not d.few for effect in effects for d in effect.given)
    key = {
        "◆ marks a turning point, where an axis doubles back.": folded,
        "Where a predictor has several axes, use the one that fits the patient"
        + (", or read between the nearest two." if between else "."): any(e.given for e in effects),
        "Bars cover the middle 50% and 90% of all development patients; the area of a circle is "
        "their share.": options.distributions,
        "Median survival is shown only where it falls within follow-up.": bool(chart.medians),
        no_risk_reason(chart.model): not chart.risks,
    }
    sentences = " ".join(sentence for sentence, applies in key.items() if applies)
    return [text for text in (patient and _patient_note(chart.model, patient), sentences) if text]


def _patient_note(model: Model, patient: WorkedPatient) -> str:
    values = "; ".join(f"{p.title}: {patient.text(p)}" for p in model.design.inputs)
    return f"● {'A typical patient' if patient.typical else 'Worked patient'}. {values}."
