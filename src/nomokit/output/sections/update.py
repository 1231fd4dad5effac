"""The report of `update`."""

from pandas import DataFrame

from nomokit.output.document.cells import decimal, p_value
from nomokit.output.document.structure import Block, Bundle, Paragraph, Table
from nomokit.output.sections import methods, transport
from nomokit.output.sections.checklist import checklist_part
from nomokit.output.sections.common import drawing_part, verdict_part
from nomokit.output.sections.decisions import decisions_part
from nomokit.output.sections.effects import model_part
from nomokit.output.sections.part import (
    Part,
    Series,
    bundle,
    lower_first,
    spread,
)
from nomokit.output.sections.patients import patients_part
from nomokit.output.sections.performance import performance_part
from nomokit.output.sections.risk_groups import risk_groups_part
from nomokit.output.sections.selection import stability_blocks
from nomokit.output.sections.subgroups import subgroups_part
from nomokit.output.sections.summary import update_sentences, update_summary
from nomokit.output.sections.validation import on_patients
from nomokit.studies.update import Updated

_SIMPLER = {
    "none": "No update",
    "intercept": "Intercept or baseline",
    "slope": "Intercept or baseline, and slope",
}


def update_bundle(study: Updated, command: str) -> Bundle:
    summary, spec, before = update_summary(study), study.spec, study.before.each[0]
    outcome = summary.outcome
    described = {"outcome": study.before.by_outcome, "completeness": study.before.incomplete}
    updated = Series("Updated", study.internal.honest, summary.series[-1].model)
    drawn = [summary.series[0], updated]
    # After a refit, a local refit would only repeat the updated model.
    refitted = study.choice.method == "refit"
    parts = [
        verdict_part(summary, study.findings),
        _update_part(study),
        drawing_part(study.model, before.patients.completed[0], spec.drawing),
        patients_part([before.flow], described, outcome),
        transport.case_mix_part({before.label: before}),
        model_part(study.model, study.effects, {"Original": study.original_ratios}, "Updated"),
        transport.refit_part({} if refitted else {before.label: before}),
        performance_part(summary.series, drawn, outcome),
        Part("Stability", stability_blocks(study.internal.stability, study.model)),
        decisions_part(drawn, outcome, spec, shared=True),
        risk_groups_part([updated], outcome, spec),
        subgroups_part(
            {"Original": before.subgroups, "Updated, apparent": study.internal.subgroups}, outcome
        ),
        methods.methods_part(_methods(study), command, spec.analysis.seed),
    ]
    return bundle(
        summary.title,
        f"Predicting {outcome.title}",
        [*parts, checklist_part(parts)],
        study.model,
    )


def _methods(study: Updated) -> list[list[str]]:
    steps = ["the imputation"] * study.before.each[0].patients.imputed
    steps += ["the closed test"] * (study.spec.updating.method == "auto")
    return [
        [*on_patients(study.before), f"Then {lower_first(update_sentences(study)[0])}"],
        [
            methods.on_metrics(study.model.outcome, [study.internal.apparent]),
            methods.on_bootstrap(study.internal, [*steps, "the update"]),
        ],
    ]


def _update_part(study: Updated) -> Part:
    choice = study.choice
    blocks: list[Block] = [Paragraph(" ".join(update_sentences(study)))]
    if choice.tests:
        rows = [
            [_SIMPLER[m], decimal(t.chi_square, 1), str(t.df), p_value(t.p)]
            for m, t in choice.tests
        ]
        note = (
            "Each row tests a simpler update against the "
            "fullest. The first that is not rejected at "
            "p < 0.05 is taken, and the fullest if all are (Vergouwe and others, Stat Med 2017)."
        )
        blocks.append(Table("The closed test.", ["Update", "χ²", "df", "p"], rows, note))
    made = {"method": choice.method, "slope": choice.slope if choice.method != "refit" else None}
    records = [
        made
        | {"horizon": each.horizon}
        | spread(each.shift, "intercept" if each.is_new else "shift")
        | (spread(each.points, "points") if each.points else {})
        for each in study.adjustments
    ]
    tests = DataFrame(
        {"update": m, "chi_square": t.chi_square, "df": t.df, "p": t.p} for m, t in choice.tests
    )
    return Part(
        "The update", blocks, {"update": DataFrame(records or [made]), "closed_test": tests}
    )
