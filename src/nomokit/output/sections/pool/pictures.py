"""The forest and funnel plots of a pooling, with their names and captions."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

from nomokit.meta.synthesis import Synthesis
from nomokit.output.document.structure import Picture
from nomokit.output.sections.pool.tables import heading

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LINES_ON_A_PAGE, LINES_AROUND_A_GROUP, FUNNELS_ON_A_PAGE = 46, 5, 9
MOST_STUDIES_ON_A_PAGE = 50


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


def funnel_pictures(syntheses: Sequence[Synthesis]) -> list[Picture]:
    """Two studies always make a symmetric funnel, so it takes three."""
    shown = [each for each in syntheses if len(each.entries) >= 3]
    caption = (
        "Funnel plots. If chance alone set the studies apart, about 95% would lie in the shaded "
        "triangle around the pooled value. A lopsided scatter suggests that small studies differ."
    )
    pages = [shown[at : at + FUNNELS_ON_A_PAGE] for at in range(0, len(shown), FUNNELS_ON_A_PAGE)]
    return [
        Picture(_numbered("funnel", number), caption, partial(_funnel, page))
        for number, page in enumerate(pages, 1)
    ]


def _numbered(name: str, number: int) -> str:
    return name if number == 1 else f"{name}-{number}"


def _pages(syntheses: Sequence[Synthesis]) -> Iterator[tuple[list[Synthesis], slice]]:
    """The groups on each page, and which of their studies: a very long group takes several."""
    for page in _packed(syntheses):
        for start in range(0, len(page[0].entries), MOST_STUDIES_ON_A_PAGE):
            yield page, slice(start, start + MOST_STUDIES_ON_A_PAGE)


def _packed(syntheses: Sequence[Synthesis]) -> Iterator[list[Synthesis]]:
    page: list[Synthesis] = []
    for each in syntheses:
        lines = sum(len(one.entries) + LINES_AROUND_A_GROUP for one in (*page, each))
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


def _funnel(syntheses: Sequence[Synthesis]) -> "Figure":
    from nomokit.output.figures.funnel import funnel_figure

    return funnel_figure({each.topic.title: each.pooled for each in syntheses if each.pooled})
