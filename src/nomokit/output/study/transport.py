"""The sections on how a model travels: case mix, local effects, subgroups and centres."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from pandas import DataFrame

from nomokit.kinds.kind import kind_of
from nomokit.meta.performance import MEASURES
from nomokit.metrics.estimate import Estimate
from nomokit.model.outcome import Outcome
from nomokit.model.predictors import Categorical, Numeric
from nomokit.output.figures.forest import ForestGroup, ForestStudy, forest_figure
from nomokit.output.report.cells import UNKNOWN, decimal, p_value, percent, whole, with_interval
from nomokit.output.report.document import Block, Paragraph, Picture, Table
from nomokit.output.study.effects import ratio_blocks, ratios_frame
from nomokit.output.study.part import Part, cut_short, spread
from nomokit.output.study.patients import quartiles
from nomokit.studies import judging
from nomokit.studies.case_mix import Shift
from nomokit.studies.centres import Centres
from nomokit.studies.validate import Difference, Validation
from nomokit.wording import METRIC_NAMES, count


def case_mix_part(tests: Mapping[str, Validation]) -> Part:
    """Each cohort's predictors against the development summary."""
    blocks: list[Block] = []
    for label, test in tests.items():
        if test.model and test.shifts:
            rows = [
                *_size_rows(test),
                *(row for shift in test.shifts for row in _shift_rows(shift)),
            ]
            header = ["", "Development", test.cohort.name, "SMD", "Outside the range"]
            note = (
                "Median (quartiles) or percent. An SMD beyond "
                "±0.5 marks a different case mix. Every "
                "level was known to the model, and units and times were checked against it."
            )
            blocks.append(Table(f"Case mix: {label}.", header, cut_short(rows, "case_mix"), note))
    records = [
        {"cohort": test.cohort.name, "model": test.label, "predictor": shift.local.name}
        | {"missing": shift.missing, "smd": shift.smd, "outside_range": shift.outside}
        for test in tests.values()
        for shift in test.shifts
    ]
    return Part("Case mix", blocks, {"case_mix": DataFrame(records)})


def _size_rows(test: Validation) -> Iterator[list[str]]:
    assert test.model
    origin, cohort = test.model.origin, test.cohort
    yield ["Patients", whole(origin.patients), whole(len(cohort)), "", ""]
    share = origin.events / origin.patients if origin.events and origin.patients else None
    yield ["With the event", percent(share), percent(cohort.events / len(cohort)), "", ""]
    if cohort.time is not None:
        name = f"Longest follow-up ({cohort.outcome.time_unit or 'time'})"
        yield [name, decimal(origin.follow_up, 1), decimal(float(cohort.time.max()), 1), "", ""]


def _shift_rows(shift: Shift) -> Iterator[list[str]]:
    there, here = shift.developed, shift.local
    if isinstance(there, Numeric):
        yield [
            there.title,
            quartiles(there),
            quartiles(here),
            decimal(shift.smd, 2),
            percent(shift.outside),
        ]
    elif isinstance(here, Categorical):
        yield [there.title, "", "", decimal(shift.smd, 2), ""]
        for at, level in enumerate(there.levels):
            yield [
                f"\u2003{level}",
                percent(there.shares[at]) if there.shares else UNKNOWN,
                percent(here.shares[at]),
                "",
                "",
            ]


def refit_part(tests: Mapping[str, Validation]) -> Part:
    """The model's ratios beside those that each cohort would give."""
    blocks, tables = list[Block](), {}
    refitted = [(label, test, test.refit) for label, test in tests.items() if test.refit]
    for place, (label, test, refit) in enumerate(refitted):
        name = "local-refit" + f"-{place + 1}" * bool(place)
        events, parameters = test.cohort.events, len(test.model.coefficients) if test.model else 0
        said = (
            f"{label}: the same terms fitted afresh, with {count(events, 'event')} "
            f"for {count(parameters, 'parameter')}."
        )
        said += " That is too few to conclude that any effect differs." * (events < 10 * parameters)
        said += " Because of separation, the local fit is penalised." * refit.penalised
        series = {"Model": refit.published, "Local refit": refit.local}
        blocks += [Paragraph(said), *ratio_blocks(name, series, kind_of(test.cohort.outcome).ratio)]
        tables[name] = ratios_frame(series)
    return Part("Effects in these patients", blocks, tables)


def _parts_table(
    caption: str, groups: Mapping[str, Sequence[judging.Part]], outcome: Outcome
) -> Table:
    metrics = [kind_of(outcome).headline, "slope", "oe_ratio"]
    rows: list[list[str]] = []
    for label, parts in groups.items():
        rows += [[label]] * (len(groups) > 1 and bool(parts))
        for part in parts:
            found = [part.assessment and part.assessment.estimate(metric) for metric in metrics]
            figures = [with_interval(each, 2) if each else UNKNOWN for each in found]
            figures[0] = f"not scored: {part.reason}" if part.reason else figures[0]
            rows.append(
                [
                    f"{part.grouping}: {part.level}",
                    f"{whole(part.patients)} ({whole(part.events)})",
                    *figures,
                ]
            )
    header = ["", "Patients (events)", *(METRIC_NAMES[metric] for metric in metrics)]
    return Table(caption, header, rows, "O/E is at the last horizon." * outcome.timed)


def _parts_frame(groups: Mapping[str, Sequence[judging.Part]]) -> DataFrame:
    return DataFrame(
        {
            "set": label,
            "column": part.grouping,
            "level": part.level,
            "n": part.patients,
            "events": part.events,
        }
        | row
        for label, parts in groups.items()
        for part in parts
        for row in (
            [
                {"horizon": m.horizon, "metric": m.metric} | spread(m.estimate)
                for m in part.assessment.measures()
            ]
            if part.assessment
            else [{"note": part.reason}]
        )
    )


def subgroups_part(groups: Mapping[str, Sequence[judging.Part]], outcome: Outcome) -> Part:
    if not any(groups.values()):
        return Part("Subgroups", [])
    table = _parts_table("Performance by subgroup, with 95% intervals.", groups, outcome)
    return Part("Subgroups", [table], {"subgroups": _parts_frame(groups)})


def centres_part(centres: Centres | None, outcome: Outcome) -> Part:
    if centres is None:
        return Part("Centres", [])
    groups = {"left out": centres.parts}
    caption = "Each centre, scored by a model that the whole procedure made without it."
    blocks, records = list[Block]([_parts_table(caption, groups, outcome)]), []
    for metric, pooled in centres.pooled.items():
        studies = [
            ForestStudy(a.name, a.estimate(metric) or Estimate(math.nan), a.patients, a.events)
            for a in centres.scored
        ]
        draw = partial(
            forest_figure, [ForestGroup("", studies, pooled)], MEASURES[metric], "Centre"
        )
        caption = (
            f"{METRIC_NAMES[metric]} in each centre left out. The prediction "
            "interval is what to expect in a new centre."
        )
        blocks.append(Picture(f"centres-{metric.replace('_', '-')}", caption, draw))
        records.append(
            {"model": "model", "outcome": outcome.title, "studies": sum(map(bool, pooled.effects))}
            | spread(pooled.estimate)
            | {"i2": pooled.fit.i2, "metric": metric}
            | {
                "prediction_lower": pooled.prediction.lower,
                "prediction_upper": pooled.prediction.upper,
            }
        )
    return Part("Centres", blocks, {"centres": _parts_frame(groups), "pooled": DataFrame(records)})


def differences_part(differences: Sequence[Difference], outcome: Outcome) -> Part:
    if not differences:
        return Part("Models compared", [])
    rows = [
        [
            f"{gap.first} − {gap.second}",
            METRIC_NAMES[gap.metric]
            + ("" if gap.horizon is None else f" at {outcome.span(gap.horizon)}"),
            with_interval(gap.estimate),
            decimal(gap.z, 2),
            p_value(gap.p),
        ]
        for gap in differences
    ]
    how = (
        "Influence functions allow for censoring."
        if outcome.timed
        else "The AUCs are compared by DeLong's test."
    )
    table = Table(
        "Paired differences on the same patients.",
        ["Models", "Metric", "Difference (95% CI)", "z", "p"],
        rows,
        f"{how} A lower Brier score is better.",
        2,
    )
    records = (
        {"first": gap.first, "second": gap.second, "horizon": gap.horizon, "metric": gap.metric}
        | spread(gap.estimate)
        | {"z": gap.z, "p": gap.p}
        for gap in differences
    )
    return Part("Models compared", [table], {"differences": DataFrame(records)})
