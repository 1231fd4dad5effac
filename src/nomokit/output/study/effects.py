"""The section on the model itself: its ratios, tests, curves and equation."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import groupby

from pandas import DataFrame

from nomokit.kinds.kind import kind_of
from nomokit.metrics.estimate import Estimate
from nomokit.metrics.hazards import Proportionality, Test
from nomokit.model.model import Model
from nomokit.output.coefficients import coefficient_table
from nomokit.output.exports.equation import equation_text
from nomokit.output.figures.effects import (
    MOST_PANELS,
    RatioRow,
    effects_figure,
    hazards_figure,
    ratios_figure,
)
from nomokit.output.report.cells import UNKNOWN, decimal, p_value, significant
from nomokit.output.report.document import Block, Code, Paragraph, Picture, Table
from nomokit.output.study.part import Part, cut_short, spread
from nomokit.studies.effects import Contrast, contrasts, effect_curves, term_tests

_MOST_DRAWN = 45
Key = tuple[str, str, str]


def model_part(
    model: Model,
    beside: Mapping[str, Sequence[Contrast]],
    own: str,
    hazards: Proportionality | None = None,
    caveat: str = "",
) -> Part:
    """`beside` holds other ratios to set before the model's, which go by the name `own`."""
    kind, series = kind_of(model.outcome), {**beside, own: contrasts(model)}
    caveat = model.origin.no_interval or caveat
    said = " ".join(model.origin.history)
    blocks: list[Block] = [Paragraph(said), *ratio_blocks("ratios", series, kind.ratio, caveat)]
    tests = _test_rows(model, hazards)
    if tests:
        blocks.append(_tests_table(tests, hazards))
    if curves := effect_curves(model)[:MOST_PANELS]:
        caption = (
            f"Each curved or interacting effect, as the {kind.ratio} "
            "against the median, from the 1st to the 99th centile."
        )
        blocks.append(Picture("effects", caption, partial(effects_figure, curves, kind.ratio)))
    if hazards:
        caption = (
            "Each term's effect over follow-up, with its "
            "95% band, against the constant effect that "
            "the model assumes (dashed). The scale is one standard deviation of the term's score."
        )
        blocks.append(
            Picture("proportional-hazards", caption, partial(hazards_figure, model, hazards))
        )
    blocks += [Paragraph("The full equation:"), Code(equation_text(model))]
    records = [
        {"term": label}
        | {
            f"{name}_{part}": getattr(test, part)
            for name, test in found.items()
            for part in ("chi_square", "df", "p")
        }
        for label, found in tests.items()
    ]
    tables = {
        "coefficients": coefficient_table(model),
        "ratios": ratios_frame(series),
        "tests": DataFrame(records),
    }
    return Part("The model", blocks, tables)


def ratios_frame(series: Mapping[str, Sequence[Contrast]]) -> DataFrame:
    return DataFrame(
        {"analysis": name.lower(), "predictor": c.predictor, "contrast": c.change, "given": c.given}
        | spread(c.ratio)
        | {"p": c.p}
        for name, found in series.items()
        for c in found
    )


def ratio_text(estimate: Estimate) -> str:
    """Two decimals, or three digits for a ratio too small or too near 1 for that."""

    def text(value: float) -> str:
        return (
            decimal(value, 3)
            if abs(estimate.value - 1) < 0.05 and not estimate.upper - estimate.lower > 0.1
            else decimal(value, 2)
            if 0.1 <= value < 100
            else significant(value, 2)
        )

    if math.isnan(estimate.lower):
        return text(estimate.value)
    return f"{text(estimate.value)} ({text(estimate.lower)} to {text(estimate.upper)})"


def ratio_blocks(
    name: str, series: Mapping[str, Sequence[Contrast]], ratio: str, note: str = ""
) -> list[Block]:
    """A table and a forest plot of the same ratios from one or two analyses."""
    found: dict[Key, dict[str, Contrast]] = {}
    for analysis, each in ((analysis, c) for analysis, own in series.items() for c in own):
        found.setdefault((each.title, each.given, each.change), {})[analysis] = each
    if not found:
        return []
    titles = {title: at for at, title in enumerate(dict.fromkeys(key[0] for key in found))}
    last = list(series)[-1]
    # With many candidates, those in the model come first, so that they are never cut.
    in_model = {key[0] for key in found if last in found[key] or len(found) <= _MOST_DRAWN}
    keys = sorted(found, key=lambda key: (key[0] not in in_model, titles[key[0]]))
    tested = [analysis for analysis, own in series.items() if any(c.p >= 0 for c in own)]
    rows = []
    for at, key in enumerate(keys):
        cells = ["" if at and keys[at - 1][0] == key[0] else key[0], _change(key)]
        for analysis in series:
            own = found[key].get(analysis)
            cells += [ratio_text(own.ratio) if own else UNKNOWN]
            cells += [p_value(own.p if own else None)] * (analysis in tested)
        rows.append(cells)
    header = ["Predictor", "Contrast", *(h for a in series for h in [a, "p"][: 1 + (a in tested)])]
    caption = f"{ratio.capitalize()}s, with 95% intervals."
    table = Table(caption, header, cut_short(rows, name), note, text_columns=2)
    lines = _forest_rows(keys[:_MOST_DRAWN], found)
    shown = f" The first {_MOST_DRAWN} are shown." * (len(keys) > _MOST_DRAWN)
    return [
        table,
        Picture(name, caption + shown, partial(ratios_figure, lines, list(series), ratio)),
    ]


def _change(key: Key) -> str:
    return key[2] + (f", at {key[1]}" if key[1] else "")


def _forest_rows(
    keys: Sequence[Key], found: Mapping[Key, Mapping[str, Contrast]]
) -> list[RatioRow]:
    rows = []
    for title, own in groupby(keys, key=lambda key: key[0]):
        lines = [
            RatioRow(_change(key), {a: c.ratio for a, c in found[key].items()}, True) for key in own
        ]
        single = [RatioRow(f"{title}, {lines[0].label}", lines[0].ratios)]
        rows += single if len(lines) == 1 else [RatioRow(title, {}), *lines]
    return rows


def _test_rows(model: Model, hazards: Proportionality | None) -> dict[str, dict[str, Test]]:
    rows = {}
    for at, each in enumerate(term_tests(model)):
        tests = {
            "whole": each.whole,
            "non_linear": each.non_linear,
            "proportional": hazards and hazards.terms[at].test,
        }
        label = each.label + " (with its interactions)" * each.with_interactions
        rows[label] = {name: test for name, test in tests.items() if test}
    return rows | ({"All terms": {"proportional": hazards.overall}} if hazards else {})


def _tests_table(tests: Mapping[str, Mapping[str, Test]], hazards: Proportionality | None) -> Table:
    names = {
        "whole": "Whole term",
        "non_linear": "Non-linearity",
        "proportional": "Proportional hazards",
    }
    used = [name for name in names if any(name in found for found in tests.values())]

    def cells(test: Test | None) -> list[str]:
        return [f"{decimal(test.chi_square, 1)} ({test.df})", p_value(test.p)] if test else ["", ""]

    rows = [
        [label, *(cell for name in used for cell in cells(found.get(name)))]
        for label, found in tests.items()
    ]
    header = ["Term", *(heading for name in used for heading in (f"{names[name]}, χ² (df)", "p"))]
    note = (
        "Wald tests."
        + " Proportional hazards are tested by Grambsch and Therneau's score test." * bool(hazards)
    )
    return Table("Tests of each term.", header, cut_short(rows, "tests"), note)
