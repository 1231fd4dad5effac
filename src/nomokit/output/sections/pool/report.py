"""The report of a pooling."""

import math

from nomokit.meta.totals import Totals
from nomokit.output.document.cells import decimal
from nomokit.output.document.structure import (
    Block,
    Bundle,
    Callout,
    Paragraph,
    Report,
    Section,
    Table,
    verdict_blocks,
)
from nomokit.output.sections.pool import tables
from nomokit.output.sections.pool.characteristics import (
    characteristics_frame,
    characteristics_table,
)
from nomokit.output.sections.pool.frames import pool_frames
from nomokit.output.sections.pool.methods import methods_texts
from nomokit.output.sections.pool.pictures import forest_pictures, funnel_pictures
from nomokit.output.sections.pool.verdict import verdict_sentences
from nomokit.output.sections.provenance import provenance
from nomokit.studies.pool import Pooling
from nomokit.wording import count

TITLE = "Meta-analysis of model performance"


def pool_bundle(pooling: Pooling, command: str) -> Bundle:
    odds = [tables.odds_ratio_table(pooling)] if pooling.options.method == "walter" else []
    verdict = Callout("How good, and how sure", verdict_sentences(pooling))
    sections: dict[str, list[Block]] = {
        "Verdict": verdict_blocks([verdict], pooling.findings),
        "Studies": [characteristics_table(pooling), tables.patients_table(pooling)],
        "Pooled results": [
            tables.pooled_table(pooling),
            *odds,
            *forest_pictures(pooling.syntheses),
        ],
        "Differences between models": _differences(pooling),
        "Robustness": [
            tables.tests_table(pooling),
            *funnel_pictures(pooling.funnels),
            tables.small_studies_table(pooling),
            tables.development_table(pooling),
            tables.influence_table(pooling),
        ],
        "Each study's results": [tables.left_out_table(pooling), tables.studies_table(pooling)],
        "Methods": [*map(Paragraph, methods_texts(pooling)), *provenance(command)],
    }
    filled = [
        Section(title, [each for each in blocks if not isinstance(each, Table) or each.rows])
        for title, blocks in sections.items()
    ]
    report = Report(TITLE, overview(pooling), filled)
    frames = pool_frames(pooling) | {"characteristics": characteristics_frame(pooling)}
    return Bundle(report, frames, inputs=pooling.inputs)


def overview(pooling: Pooling) -> str:
    """As in "17 cohorts; 26,503 patients; weighted median follow-up 45.6"."""
    parts = [count(pooling.cohorts, "cohort")]

    def among(sums: Totals) -> str:
        return "" if sums.studies == pooling.cohorts else f" in the {sums.studies} reporting it"

    if sized := next((x for x in pooling.totals if not math.isnan(x.patients)), None):
        parts.append(count(sized.patients, "patient") + among(sized))
    if timed := next((x for x in pooling.totals if not math.isnan(x.follow_up)), None):
        parts.append(f"weighted median follow-up {decimal(timed.follow_up, 1)}{among(timed)}")
    return "; ".join(parts)


def _differences(pooling: Pooling) -> list[Block]:
    if not pooling.contrasts:
        return []
    text = (
        "These comparisons are indirect: a model tested on more varied patients scores higher "
        "without being better."
    )
    if sharing := sum(bool(each.shared) for each in pooling.contrasts):
        text += (
            f" In {sharing} of the {count(len(pooling.contrasts), 'comparison')}, the two models "
            "share cohorts. Their results are then correlated, which the interval ignores, so it "
            "is probably too wide."
        )
    return [Paragraph(text), tables.differences_table(pooling)]
