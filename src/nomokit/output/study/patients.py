"""The section on who the patients were."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from pandas import DataFrame

from nomokit.model.outcome import Outcome
from nomokit.model.predictors import Categorical, Numeric, Predictor
from nomokit.output.figures.flow import flow_figure
from nomokit.output.report.cells import UNKNOWN, decimal, p_value, percent, significant, whole
from nomokit.output.report.document import Block, Picture, Table
from nomokit.output.study.part import Part, cut_short
from nomokit.studies.describing import Characteristic, Description, Flow
from nomokit.wording import number

_CAPTIONS = {
    "outcome": "The patients, by outcome.",
    "cohort": "The patients, by cohort.",
    "completeness": "Patients with every predictor, beside those who lacked one.",
}


def patients_part(
    flows: Sequence[Flow], descriptions: Mapping[str, Description | None], outcome: Outcome
) -> Part:
    """`descriptions` is keyed by what divides the groups: outcome, cohort or completeness."""
    shown = {name: each for name, each in descriptions.items() if each}
    blocks: list[Block] = [
        Picture("flow", "Rows read, left out and analysed.", partial(flow_figure, flows))
    ]
    blocks += [_table(name, each, outcome) for name, each in shown.items()]
    rows = [{"by": name} | row for name, each in shown.items() for row in _records(each)]
    counts = [
        {
            "cohort": f.name,
            "read": f.read,
            "without_outcome": f.without_outcome,
            "dropped": f.dropped,
        }
        | {"imputed": f.imputed, "analysed": f.used.patients, "events": f.used.events}
        for f in flows
    ]
    return Part("Patients", blocks, {"patients": DataFrame(rows), "flow": DataFrame(counts)})


def quartiles(summary: Predictor | None) -> str:
    """As in "62 (54 to 70)"; a typed model may have only a range."""
    if not isinstance(summary, Numeric) or not summary.range:
        return UNKNOWN
    if not summary.quantiles:
        return f"range {number(summary.range[0])} to {number(summary.range[1])}"
    low, middle, high = (summary.quantile(level) or 0.0 for level in (0.25, 0.5, 0.75))
    digits = 3 + max(
        0, math.floor(math.log10(max(abs(middle), 1e-300) / (summary.sd or abs(middle) or 1)))
    )
    low_text, middle_text, high_text = (
        number(v, digits).replace("-", "−") for v in (low, middle, high)
    )
    return f"{middle_text} ({low_text} to {high_text})"


def _share(summary: Predictor | None, level: str) -> float:
    known = isinstance(summary, Categorical) and level in summary.levels
    return summary.shares[summary.levels.index(level)] if known else 0.0  # type: ignore[union-attr]


def _table(name: str, described: Description, outcome: Outcome) -> Table:
    groups = described.groups
    tested = any(not math.isnan(row.p) for row in described.rows)
    blank = [""] * (1 + tested)
    rows = [["Patients", *(whole(group.patients) for group in groups), *blank]]
    if name != "outcome":
        shares = (f"{whole(g.events)} ({percent(g.events / g.patients)})" for g in groups)
        rows.append(["Events", *shares, *blank])
    if outcome.timed:
        times = ("" if math.isnan(g.follow_up) else significant(g.follow_up) for g in groups)
        rows.append([f"Median follow-up ({outcome.time_unit or 'time'})", *times, *blank])
    for row in described.rows:
        tail = [decimal(row.smd, 2), *([p_value(row.p)] if tested else [])]
        rows += _rows(row, [group.patients for group in groups], tail, blank)
    note = (
        "Median (quartiles), or number (percent of those known), before any imputation. SMD is the "
        "standardised difference; with several groups, the largest from the first."
        + " Follow-up is by reverse Kaplan-Meier." * outcome.timed
        + " Tests are Kruskal-Wallis and chi-squared, or Fisher's for a sparse 2 × 2 table."
        * tested
    )
    header = ["", *(group.name for group in groups), "SMD", *(["p"] if tested else [])]
    return Table(_CAPTIONS[name], header, cut_short(rows, "patients"), note)


def _rows(
    row: Characteristic, sizes: Sequence[int], tail: list[str], blank: list[str]
) -> Iterator[list[str]]:
    predictor, pairs = row.predictor, list(zip(row.summaries, row.known, strict=True))
    if isinstance(predictor, Categorical):
        yield [predictor.title, *[""] * len(sizes), *tail]
        for level in predictor.levels:
            cells = (
                f"{whole(n * _share(s, level))} ({percent(_share(s, level))})" if s else UNKNOWN
                for s, n in pairs
            )
            yield [f"\u2003{level}", *cells, *blank]
    else:
        yield [predictor.title, *map(quartiles, row.summaries), *tail]
    if any(row.missing):
        yield ["\u2003Missing", *map(whole, row.missing), *blank]


def _records(described: Description) -> Iterator[dict[str, object]]:
    for row in described.rows:
        for group, summary, known, missing in zip(
            described.groups, row.summaries, row.known, row.missing, strict=True
        ):
            shared = {"group": group.name, "n": group.patients, "predictor": row.predictor.name}
            shared |= {"missing": missing, "smd": row.smd, "p": row.p}
            if isinstance(summary, Categorical):
                for level, share in zip(summary.levels, summary.shares, strict=True):
                    yield shared | {"level": level, "count": round(share * known)}
            elif summary:
                quantiles = {
                    name: summary.quantile(q)
                    for name, q in (("q1", 0.25), ("median", 0.5), ("q3", 0.75))
                }
                yield shared | quantiles | {"mean": summary.mean, "sd": summary.sd}
