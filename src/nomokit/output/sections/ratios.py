"""Odds or hazard ratios from one or two analyses, side by side: as a table and a forest plot."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import TypeAlias

from pandas import DataFrame

from nomokit.evaluation.effects import Contrast
from nomokit.metrics.estimate import Estimate
from nomokit.output.document.cells import UNKNOWN, decimal, p_value, significant
from nomokit.output.document.structure import Block, Picture, Table
from nomokit.output.figures.ratios import RatioRow, ratios_figure
from nomokit.output.sections.part import cut_short, spread

_MOST_DRAWN = 32
Lines: TypeAlias = dict[tuple[str, str], dict[str, Contrast]]
"""For each predictor's title and contrast, what each analysis found."""


def ratios_frame(series: Mapping[str, Sequence[Contrast]]) -> DataFrame:
    return DataFrame(
        {"analysis": name.lower(), "predictor": c.predictor, "contrast": c.change, "given": c.given}
        | spread(c.ratio)
        | {"p": c.p}
        for name, found in series.items()
        for c in found
    )


def ratio_text(estimate: Estimate) -> str:
    """Two decimals, or three for a ratio too near 1 for that."""
    near_one = abs(estimate.value - 1) < 0.05 and not estimate.upper - estimate.lower > 0.1

    def text(value: float) -> str:
        if not 0.001 <= value <= 10_000:
            return UNKNOWN if math.isnan(value) else "<0.001" if value < 1 else ">10,000"
        if 0.1 <= value < 100:
            return decimal(value, 2 + near_one)
        return significant(value, 2)

    if math.isnan(estimate.lower):
        return text(estimate.value)
    return f"{text(estimate.value)} ({text(estimate.lower)} to {text(estimate.upper)})"


def ratio_blocks(
    name: str, series: Mapping[str, Sequence[Contrast]], ratio: str, about: str, note: str = ""
) -> list[Block]:
    """`about` completes the caption "Odds ratios ..."."""
    series = {analysis: own for analysis, own in series.items() if own}
    if not series:
        return []
    lines = _lines(series)
    tested = [analysis for analysis, own in series.items() if any(c.p >= 0 for c in own)]
    header = ["Predictor", "Contrast", *(h for a in series for h in [a, "p"][: 1 + (a in tested)])]
    rows = cut_short(_table_rows(lines, list(series), tested), name)
    caption = f"{ratio.capitalize()}s {about}{', with 95% intervals' * bool(tested)}."
    drawn = _forest_rows(dict(list(lines.items())[:_MOST_DRAWN]))
    shown = f" The first {_MOST_DRAWN} are shown." * (len(lines) > _MOST_DRAWN)
    return [
        Table(caption, header, rows, note, text_columns=2),
        Picture(name, caption + shown, partial(ratios_figure, drawn, list(series), ratio)),
    ]


def _lines(series: Mapping[str, Sequence[Contrast]]) -> Lines:
    found: Lines = {}
    for analysis, own in series.items():
        for each in own:
            change = each.change + (f", at {each.given}" if each.given else "")
            found.setdefault((each.title, change), {})[analysis] = each
    places = {title: at for at, title in enumerate(dict.fromkeys(title for title, _ in found))}
    # With many candidates, those in the model come first, so that they are never cut.
    first = {each.title for each in list(series.values())[-1]} if len(found) > _MOST_DRAWN else ()
    order = sorted(found, key=lambda key: (key[0] not in first, places[key[0]]))
    return {key: found[key] for key in order}


def _table_rows(lines: Lines, analyses: Sequence[str], tested: Sequence[str]) -> list[list[str]]:
    rows, above = [], None
    for (title, change), found in lines.items():
        cells, above = ["" if title == above else title, change], title
        for analysis in analyses:
            own = found.get(analysis)
            cells += [ratio_text(own.ratio) if own else UNKNOWN]
            cells += [p_value(own.p if own else None)] * (analysis in tested)
        rows.append(cells)
    return rows


def _forest_rows(lines: Lines) -> list[RatioRow]:
    rows = []
    for title, keys in groupby(lines, key=lambda key: key[0]):
        own = [RatioRow(key[1], {a: c.ratio for a, c in lines[key].items()}, True) for key in keys]
        single = [RatioRow(f"{title}, {own[0].label}", own[0].ratios)]
        rows += single if len(own) == 1 else [RatioRow(title, {}), *own]
    return rows
