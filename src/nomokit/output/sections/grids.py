"""Cohorts and horizons laid out as the panels of figures that each fit on a page."""

import math
from collections.abc import Callable

from nomokit.metrics.assessment import AtHorizon
from nomokit.model.outcome import Outcome
from nomokit.output.figures.grids import Grid
from nomokit.output.sections.part import Cohorts, pages
from nomokit.wording import NO_BREAK

_MOST_ACROSS = 3


def grids(
    name: str, cohorts: Cohorts, outcome: Outcome, shown: Callable[[AtHorizon], object]
) -> list[tuple[str, Grid[AtHorizon]]]:
    """Named figures, with a row for each cohort and a column for each horizon.

    With one horizon the cohorts run across too. `shown` tells which models have a curve.
    """
    rows = []
    for title, models in cohorts.items():
        across = zip(*(each.assessment.horizons for each in models), strict=True)
        cells = [
            (
                title
                + ", " * outcome.timed
                + outcome.when(ats[0].horizon, "").replace(" ", NO_BREAK),
                {m.label: at for m, at in zip(models, ats, strict=True) if shown(at)},
            )
            for ats in across
        ]
        rows += [cells] * any(curves for _, curves in cells)
    if all(len(row) == 1 for row in rows):
        wrapped = pages(name, [row[0] for row in rows])
        return [(own, Grid(page, 3 if len(page) in (3, 5, 6) else 2)) for own, page in wrapped]
    wide = math.ceil(len(rows[0]) / math.ceil(len(rows[0]) / _MOST_ACROSS))
    sheets = [
        [row[left : left + wide] for row in rows[top : top + _MOST_ACROSS]]
        for top in range(0, len(rows), _MOST_ACROSS)
        for left in range(0, len(rows[0]), wide)
    ]
    return [
        (own, Grid([cell for row in sheet for cell in row], len(sheet[0])))
        for own, (sheet,) in pages(name, sheets, 1)
    ]
