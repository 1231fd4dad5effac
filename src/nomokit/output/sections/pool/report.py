"""The report of a pooling."""

import math

from nomokit.meta.performance import Pooled
from nomokit.meta.synthesis import Synthesis
from nomokit.output.document.cells import decimal, interval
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
from nomokit.output.sections.pool.frames import pool_frames
from nomokit.output.sections.pool.methods import methods_paragraphs
from nomokit.output.sections.pool.pictures import forest_pictures, funnel_pictures
from nomokit.output.sections.provenance import provenance
from nomokit.studies.pool import Pooling
from nomokit.wording import count

TITLE = "Meta-analysis of model performance"
MOST_VERDICTS = 10


def pool_bundle(pooling: Pooling, command: str) -> Bundle:
    odds = [tables.odds_ratio_table(pooling)] if pooling.options.method == "walter" else []
    sections: dict[str, list[Block]] = {
        "Verdict": verdict_blocks([_verdict(pooling)], pooling.findings),
        "Pooled results": [
            tables.pooled_table(pooling),
            *odds,
            *forest_pictures(pooling.syntheses),
            tables.patients_table(pooling),
        ],
        "Differences between models": _differences(pooling),
        "Robustness": [
            tables.tests_table(pooling),
            *funnel_pictures(pooling.syntheses),
            tables.influence_table(pooling),
        ],
        "Studies": [tables.left_out_table(pooling), tables.studies_table(pooling)],
        "Methods": [*methods_paragraphs(pooling), *provenance(command)],
    }
    filled = [
        Section(title, [each for each in blocks if not isinstance(each, Table) or each.rows])
        for title, blocks in sections.items()
    ]
    report = Report(TITLE, overview(pooling), filled)
    return Bundle(report, pool_frames(pooling), inputs=pooling.inputs)


def overview(pooling: Pooling) -> str:
    """As in "17 cohorts; 26,503 patients reported; weighted median follow-up 45.6"."""
    sums, text = pooling.totals, count(pooling.cohorts, "cohort")
    if not math.isnan(sums.patients):
        text += f"; {count(sums.patients, 'patient')} reported"
    if not math.isnan(sums.follow_up):
        text += f"; weighted median follow-up {decimal(sums.follow_up, 1)}"
    return text


def _verdict(pooling: Pooling) -> Callout:
    items = [_sentence(each, each.pooled) for each in pooling.syntheses if each.pooled]
    if len(items) > MOST_VERDICTS + 1:
        items[MOST_VERDICTS:] = [f"Table 1 has {len(items) - MOST_VERDICTS} more results."]
    return Callout("How good, and how sure", items)


def _sentence(synthesis: Synthesis, pooled: Pooled) -> str:
    mean, new = pooled.estimate, pooled.prediction
    text = (
        f"{synthesis.topic.title} is {decimal(mean.value, 2)} over {pooled.fit.studies} studies "
        f"(95% CI {interval(mean.lower, mean.upper, 2)})."
    )
    if not math.isnan(new.lower):
        text += f" In a new setting, expect {interval(new.lower, new.upper, 2)}."
    return text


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
