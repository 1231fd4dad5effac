"""The topics of TRIPOD+AI (Collins and others, BMJ 2024;385:e078378), in our own words."""

from collections.abc import Sequence

from nomokit.output.document.structure import Paragraph, Table
from nomokit.output.sections.assembly import Part
from nomokit.wording import listing

_ITEMS: tuple[tuple[str, tuple[str, ...], str], ...] = (
    ("Title", (), "Name the kind of study, the patients and the outcome."),
    ("Abstract", ("Verdict",), "Write the structured summary."),
    ("Background", (), "Say why the model is needed, who will use it, and any known inequalities."),
    ("Objectives", (), "State the study's aims."),
    ("Data", (), "Give the source of the data and its dates."),
    ("Participants", (), "Give the setting, eligibility and treatments."),
    ("Data preparation", ("Verdict",), "Describe any cleaning done before this analysis."),
    ("Outcome", ("Methods",), "Define it, and say who assessed it and whether blind."),
    (
        "Predictors",
        ("Methods",),
        "Say why they were candidates, and how and when they were measured.",
    ),
    ("Sample size", ("Verdict",), "Say how the size came about."),
    ("Missing data", ("Patients", "Methods"), "Say why values were missing."),
    ("Analysis", ("Methods",), "Report any other analyses that were tried."),
    ("Class imbalance", (), "No rebalancing was done here; report any done beforehand."),
    ("Fairness", ("Subgroups",), "Say how fairness between groups was addressed."),
    ("Model output", ("Decisions", "Risk groups"), "Justify any cut-offs."),
    (
        "Development against evaluation",
        ("Case mix",),
        "Describe differences in setting and definitions.",
    ),
    ("Ethics", (), "Name the approval and the consent."),
    (
        "Open science",
        ("Methods",),
        "Give funding, conflicts, protocol, registration and data sharing.",
    ),
    ("Patient and public involvement", (), "Describe it, or say that there was none."),
    ("Flow and characteristics", ("Patients",), "Add exclusions made before this file."),
    ("Numbers in each analysis", ("Patients", "Performance"), ""),
    ("Model specification", ("The model", "Nomogram"), "Share the model file."),
    ("Performance", ("Performance", "Subgroups", "Centres"), ""),
    ("Updating", ("The update",), "Report any updating."),
    ("Interpretation", (), "Set the results beside other studies."),
    ("Limitations", ("Verdict",), "Discuss bias and generalisability."),
    (
        "Use in practice",
        (),
        "Say how poor inputs are handled, what skill is needed, and what comes next.",
    ),
)


def checklist_part(parts: Sequence[Part]) -> Part:
    """Points only to the sections that this report has."""
    present = {part.title for part in parts if part.blocks}
    rows = [
        [
            f"{item}. {topic}",
            listing(title for title in sections if title in present) or "–",
            task or "–",
        ]
        for item, (topic, sections, task) in enumerate(_ITEMS, 1)
    ]
    said = (
        "This is a guide to writing up, and no claim of "
        "compliance. It lists the topics of TRIPOD+AI "
        "(BMJ 2024;385:e078378); submit the official checklist, which has finer items."
    )
    table = Table(
        "Where this report helps, and what is left to the authors.",
        ["Topic", "In this report", "For the authors"],
        rows,
        text_columns=3,
    )
    return Part("Reporting checklist", [Paragraph(said), table])
