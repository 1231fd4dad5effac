"""The manuscript of `pool`."""

from collections.abc import Sequence

from nomokit.output.document.structure import Report
from nomokit.output.sections.assembly import Part
from nomokit.output.sections.paper.draft import Draft
from nomokit.output.sections.pool import bias, verdict
from nomokit.output.sections.references import Methods
from nomokit.studies.pool import Pooling
from nomokit.wording import count, listing

_TO_WRITE = {
    "Pooling": (
        "give the search and its dates, which studies were eligible, how their figures "
        "were extracted and their risk of bias judged, and a flow diagram of the search."
    )
}


def pooling_paper(
    pooling: Pooling, overview: str, methods: Methods, parts: Sequence[Part]
) -> list[Report]:
    draft, judged = Draft(parts), pooling.verdict
    models = listing(dict.fromkeys(s.topic.model for s in pooling.syntheses if s.topic.model), 6)
    standings = verdict.standing_sentences(judged) or verdict.weakest_sentences(judged)
    missed, checked = (
        verdict.miscalibration_sentences(judged),
        verdict.calibration_sentences(pooling),
    )
    draft.write("Studies", [f"The studies are summarised{draft.shown('studies')}: {overview}."])
    pooled = f"Results were pooled for each model and outcome{draft.shown('pooled', 'forest')}."
    draft.write("Performance", [pooled], *([each] for each in standings), [*missed, *checked])
    if shown := draft.shown("differences"):
        draft.write(
            "Differences between models",
            [f"Each pair of models was compared{shown}.", *verdict.comparison_sentences(pooling)],
        )
    # Where no cohort is marked either way, only the authors can say.
    marked = any(each.development is not None for each in pooling.used)
    shown = draft.shown("funnel")
    funnels = f"Funnel plots were drawn for each outcome{shown}." * bool(shown)
    signs = [bias.development_sentence(pooling) * marked, bias.duplicates_sentence(pooling)]
    draft.write("Signs of bias", [*signs, funnels, bias.small_studies_sentence(pooling)])
    abstract = {
        "Methods": (
            f"We pooled the performance of {models or 'a model'} over"
            f" {count(pooling.cohorts, 'cohort')}."
        ),
        "Results": (
            " ".join([*map(verdict.leader_sentence, judged.standings[:4]), *missed[:2]])
            or " ".join(checked)
        ),
        "Conclusions": " ".join([*verdict.weakest_sentences(judged), *(missed or checked)[:1]]),
    }
    title = f"A meta-analysis of the performance of {models or 'a prediction model'}"
    return draft.finished(title, abstract, methods, _TO_WRITE, pooling.findings, guideline="")
