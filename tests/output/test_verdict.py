"""The first screen: plain grades, the worst result first, and never kinder than the tables."""

import numpy as np
import pytest
from known_truth import LEFT, normals, with_outcome

import nomokit as nk
from nomokit.output.document.structure import Picture

BREAST = "Surv(years, event) ~ rcs(age, 3) + size + rcs(nodes, 3) + grade"


def cohort(seed, kind, rows=3000, slope=1.0, shift=0.0):
    rng = np.random.default_rng(seed)
    table = normals(rng, rows, "a", "b")
    return with_outcome(rng, table, slope * (table.a + 0.5 * table.b) + shift, kind)


def developed(kind, **options):
    left, given = LEFT[kind]
    return nk.develop(cohort(1, kind), f"{left} ~ a + b", bootstrap=10, **given, **options)


def warnings(study):
    return [each for each in study.findings if each.serious]


def test_the_breast_model_leads_with_the_low_risk_group_of_gbsg():
    labels = {"nodes": "Positive nodes", "size": ("Tumour size", "mm")}
    study = nk.develop(
        nk.example("rotterdam"),
        BREAST,
        horizons=[3, 5],
        external={"GBSG": nk.example("gbsg")},
        labels=labels,
        bootstrap=20,
    )
    lead, warning = repr(study).splitlines()[1:3]
    assert "is in GBSG" in lead
    assert "low-risk group (40% observed, 26% predicted)" in lead
    assert "'Positive nodes'" in warning
    assert study._contents.report.sections[0].blocks[0].items == [lead]
    assert [row[1] for row in study.summary.table.rows] == ["Own, corrected", "Other"]


@pytest.mark.parametrize("kind", LEFT)
def test_a_failed_external_validation_is_the_first_warning(kind):
    others = {
        "Same": cohort(2, kind),
        "Shifted": cohort(3, kind, shift=0.6),
        "Useless": cohort(4, kind, slope=0.05),
    }
    study = developed(kind, external=others)
    assert "poor discrimination and poor calibration" in study.summary.verdict[0]
    assert warnings(study)[0].message.startswith("In Useless, discrimination is poor")
    poor = [
        each.message.split(",")[0] for each in warnings(study) if each.code == "poor-calibration"
    ]
    assert poor == ["In Useless", "In Shifted"]
    words = {row[0]: row[3] for row in study.summary.table.rows}
    assert words == {"Development": "good", "Same": "good", "Shifted": "poor", "Useless": "poor"}
    assert "Calibration is poor" in study.model.value.origin.validation[2]


def test_too_few_patients_are_uncertain_and_never_good():
    study = nk.validate(developed("binary").model, cohort(5, "binary", 120))
    assert "Calibration is uncertain" in repr(study)


def test_an_update_says_that_it_helped_and_labels_both_drawings():
    study = nk.update(
        developed("binary").model, cohort(3, "binary", shift=-0.8), method="intercept", bootstrap=20
    )
    assert study.summary.verdict[0].startswith("The update helped: its risks are more accurate")
    assert "too high on average" in study.summary.verdict[0]
    assert not warnings(study)
    same = study.performance.query("metric in ('auc', 'slope')").groupby("metric").estimate
    assert (same.max() - same.min()).max() < 1e-9
    headings = {
        name: " ".join(text.get_text() for text in study.figures[name].axes[0].texts)
        for name in ("nomogram", "nomogram-original")
    }
    assert "needs no adjustment" in headings["nomogram"]
    assert "subtract" not in headings["nomogram"]
    assert (
        f"subtract {-round(study.tables['update'].points[0])} points"
        in headings["nomogram-original"]
    )


def test_an_idle_update_is_not_said_to_help_and_keeps_its_source():
    original = developed("binary", citation="The source.", population="Adults").model
    study = nk.update(original, cohort(2, "binary"), method="slope", citation="Ours.", bootstrap=20)
    assert "is not shown to have helped" in study.summary.verdict[0]
    origin = study.model.value.origin
    assert (origin.citation, origin.population) == ("Ours. Updated from: The source.", "Adults")
    assert any(limit.startswith("Of the original") for limit in origin.limits)
    assert "nomogram-original" not in [
        block.name
        for section in study._contents.report.sections
        for block in section.blocks
        if isinstance(block, Picture)
    ]


def test_a_calculator_gets_caveats_and_no_advice_to_the_author():
    table = cohort(1, "binary", 300)
    table["stage"] = np.where((table.y == 0) & (table.b > 1.2), "rare", "usual")
    limits = " ".join(nk.fit(table, "y ~ a + stage").value.origin.limits)
    assert "stage could not be estimated" in limits
    assert "Merge" not in limits
