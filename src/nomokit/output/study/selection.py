"""The section on how terms were chosen, and how stable the result is."""

from functools import partial

import numpy as np
from pandas import DataFrame

from nomokit.fitting.lasso import Tuning
from nomokit.output.figures.selection import frequency_figure, lasso_figure, stability_figure
from nomokit.output.report.cells import decimal, p_value, significant
from nomokit.output.report.document import Block, Paragraph, Picture, Table
from nomokit.output.study.part import Part, cut_short
from nomokit.studies.develop import Development
from nomokit.studies.fit import selection_words
from nomokit.studies.optimism import Stability
from nomokit.wording import count, listing

_MOST_BARS = 30


def selection_part(study: Development) -> Part:
    recipe, result, resampled = study.recipe, study.selection, study.internal.bootstrap
    stability = stability_blocks(study.internal.stability)
    if not recipe.selects:
        return Part("Stability", stability)
    labels = [term.label for term in study.candidates.terms]
    kept = listing((labels[term] for term in result.fit.terms), 30) or "none"
    forced = f" Forced in: {listing(labels[term] for term in recipe.keep)}." * bool(recipe.keep)
    said = (
        f"Of {count(len(recipe.terms), 'candidate term')}, "
        f"{selection_words(recipe)} kept {kept}.{forced}"
    )
    blocks: list[Block] = [Paragraph(said)]
    tables = {
        "selection": DataFrame(
            {"term": labels, "selected": [int(t in result.fit.terms) for t in range(len(labels))]}
        )
    }
    if result.lasso and result.lasso.tuning:
        blocks.append(_lasso_picture(result.lasso.tuning, labels))
        tuning = result.lasso.tuning
        tables["lasso"] = DataFrame(
            {
                "lambda": tuning.penalties,
                "deviance": tuning.deviance,
                "se": tuning.se,
                "terms": (tuning.sizes > 0).sum(axis=1),
            }
        )
    if result.steps:
        rows = [
            [labels[s.term], s.action, decimal(s.chi_square, 2), str(s.df), p_value(s.p)]
            for s in result.steps
        ]
        header = ["Term", "Step", "Likelihood-ratio χ²", "df", "p"]
        blocks.append(
            Table(
                "The steps of selection, in order.",
                header,
                cut_short(rows, "steps"),
                text_columns=2,
            )
        )
        tables["steps"] = DataFrame(
            {
                "term": labels[s.term],
                "step": s.action,
                "chi_square": s.chi_square,
                "df": s.df,
                "p": s.p,
            }
            for s in result.steps
        )
    if resampled:
        tables["selection"]["share_of_resamples"] = resampled.chosen
        top = np.argsort(-resampled.chosen, kind="stable")[:_MOST_BARS]
        bars = (
            [labels[t] for t in top],
            resampled.chosen[top].tolist(),
            [t in result.fit.terms for t in top],
        )
        most = f" The {_MOST_BARS} commonest are shown." * (len(labels) > _MOST_BARS)
        caption = (
            "How often each term was chosen when the whole selection was repeated in "
            f"{count(resampled.resamples, 'resample')}. Blue terms are in the model.{most}"
        )
        blocks.append(Picture("selection", caption, partial(frequency_figure, *bars)))
    return Part("Selection and stability", blocks + stability, tables)


def _lasso_picture(tuning: Tuning, labels: list[str]) -> Picture:
    best, sparse = (significant(tuning.penalties[at]) for at in (tuning.best, tuning.within_one_se))
    caption = (
        f"The LASSO. λ.min is {best} and λ.1se is {sparse}. "
        "A term's size is the standard deviation "
        "of what it adds to the linear predictor. The path "
        "stops where smaller penalties cannot win."
    )
    return Picture("lasso", caption, partial(lasso_figure, tuning, labels))


def stability_blocks(found: Stability | None) -> list[Block]:
    if found is None:
        return []
    caption = (
        "How much a patient's risk would differ had the model been made from another sample. Each "
        f"line is one of {len(found.risks)} evenly spaced "
        "ranks of risk. On average a risk moves by "
        f"{decimal(100 * found.mean_shift, 1)} percentage points."
    )
    return [Picture("stability", caption, partial(stability_figure, found))]
