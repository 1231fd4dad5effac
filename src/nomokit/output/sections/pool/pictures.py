"""The forest and funnel plots of a pooling, with their names and captions."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from textwrap import wrap
from typing import TYPE_CHECKING

from nomokit.meta.funnels import Funnel
from nomokit.meta.synthesis import Synthesis
from nomokit.output.document.structure import Picture
from nomokit.output.sections.pool.tables import heading

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LINES_ON_A_PAGE, LINES_AROUND_A_GROUP, FUNNELS_ON_A_PAGE = 46, 5, 6
MOST_STUDY_LINES = 50
NAME_CHARACTERS = 30
"""About as many as fit on a line of a forest plot's first column."""


def forest_pictures(syntheses: Sequence[Synthesis]) -> list[Picture]:
    """One for each metric and outcome, with models as subgroups, split where a page is full."""
    pictures, seen = [], Counter[str]()
    for title, group in groupby(syntheses, lambda each: heading(each.topic)):
        for page, shown in _pages(list(group)):
            metric = page[0].topic.metric
            seen[metric] += 1
            caption = (
                f"{title}. Squares are studies, larger for more weight, with 95% intervals on the "
                "pooling scale. A diamond is a pooled result, and an orange bar its prediction "
                "interval."
            )
            name = _numbered(f"forest-{metric}", seen[metric])
            pictures.append(Picture(name, caption, partial(_forest, page, shown)))
    return pictures


def funnel_pictures(funnels: Sequence[Funnel]) -> list[Picture]:
    """A panel for each outcome. Two studies always make a symmetric funnel, so it takes three."""
    shown = [each for each in funnels if each.cohorts >= 3]
    models = list(dict.fromkeys(model.topic.model for each in shown for model in each.models))
    pages = [shown[at : at + FUNNELS_ON_A_PAGE] for at in range(0, len(shown), FUNNELS_ON_A_PAGE)]
    return [
        Picture(_numbered("funnel", number), _funnel_caption(page), partial(_funnel, page, models))
        for number, page in enumerate(pages, 1)
    ]


def _funnel_caption(funnels: Sequence[Funnel]) -> str:
    caption = (
        "A funnel plot for each outcome. If chance alone set the studies apart, about 95% would "
        "lie in the shaded triangle. A lopsided scatter suggests that small studies differ."
    )
    if any(len(each.models) > 1 for each in funnels):
        caption += (
            " Where models share a panel, each result is drawn as a residual from its own "
            "model's pooled value, so that a better model does not look like bias."
        )
    return caption


def _numbered(name: str, number: int) -> str:
    return name if number == 1 else f"{name}-{number}"


def _pages(syntheses: Sequence[Synthesis]) -> Iterator[tuple[list[Synthesis], slice]]:
    """The groups on each page, and which of their studies: a very long group takes several."""
    for page in _packed(syntheses):
        start = used = 0
        for at, lines in enumerate(_lines(page[0])):
            if used and used + lines > MOST_STUDY_LINES:
                yield page, slice(start, at)
                start, used = at, 0
            used += lines
        yield page, slice(start, None)


def _lines(synthesis: Synthesis) -> list[int]:
    return [len(wrap(entry.study.name, NAME_CHARACTERS)) or 1 for entry in synthesis.entries]


def _packed(syntheses: Sequence[Synthesis]) -> Iterator[list[Synthesis]]:
    page: list[Synthesis] = []
    for each in syntheses:
        lines = sum(sum(_lines(one)) + LINES_AROUND_A_GROUP for one in (*page, each))
        if page and lines > LINES_ON_A_PAGE:
            yield page
            page = []
        page.append(each)
    yield page


def _forest(syntheses: Sequence[Synthesis], part: slice) -> "Figure":
    from nomokit.output.figures.forest import ForestGroup, ForestStudy, forest_figure

    groups = []
    for each in syntheses:
        shown = each.measure.scale.estimate
        studies = [
            ForestStudy(x.study.name, shown(x.effect), x.study.patients, x.study.events)
            for x in each.entries
        ]
        groups.append(ForestGroup(each.topic.subject, studies, each.pooled, part))
    return forest_figure(groups, syntheses[0].measure)


def _funnel(funnels: Sequence[Funnel], models: Sequence[str]) -> "Figure":
    from nomokit.output.figures.funnel import funnel_figure

    panels = [
        (heading(each.topic), {x.topic.model: x.pooled for x in each.models if x.pooled})
        for each in funnels
    ]
    return funnel_figure(panels, models)
