import re
from dataclasses import replace

import numpy as np
import pytest
from awkward_models import awkward_model, stated_model
from random_models import KINDS, TERMS, random_model

from nomokit.model.predictors import Categorical, Numeric
from nomokit.model.terms import Basis, Levels
from nomokit.nomography.points import points_scale
from nomokit.nomography.reading import card_errors
from nomokit.nomography.score_card import score_card


def card_of(model):
    return score_card(model, points_scale(model))


def holds(label, value):
    """Whether a band, as printed, takes in a value."""
    above, low, high = re.fullmatch(r"(>?)(\S+?)(?: to (\S+))?", label.replace("−", "-")).groups()
    return (value > float(low) if above else value >= float(low)) and value <= float(high or low)


def test_effects_in_whole_ratios_are_scored_without_error():
    levels = ("no", "yes")
    model = stated_model(
        [Categorical(name, levels) for name in "abc"],
        [Basis(name, Levels(levels, (0, 1))) for name in "abc"],
        [2.0, 0.6, -0.2],
    )
    card = card_of(model)
    assert [[band.score for band in item.bands] for (item,) in card.items] == [
        [0, 10],
        [0, 3],
        [1, 0],
    ]
    columns = dict(zip("abc", np.indices((2, 2, 2)).reshape(3, -1) * 1.0, strict=True))
    assert card_errors(card, columns)[0].largest == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("seed", range(8))
def test_each_value_is_in_one_printed_band_and_gets_its_score(seed):
    model, columns = awkward_model(seed, 6, rows=60)
    for item in (item for items in card_of(model).items for item in items):
        if isinstance(predictor := item.effect.running.predictor, Numeric):
            values = columns[predictor.name]
            printed = [[b.score for b in item.bands if holds(b.label, value)] for value in values]
            assert printed == [[score] for score in item.score(values)]


@pytest.mark.parametrize(("seed", "kind"), list(enumerate(KINDS)))
def test_rounding_costs_under_one_score_a_predictor_and_nothing_on_average(seed, kind):
    model, columns = random_model(seed, kind, TERMS[:12], rows=2000)
    card, columns = card_of(model), model.design.with_derived(columns)
    gaps = card.score(columns) - (model.linear_predictor(columns) - card.origin) / card.unit
    assert np.abs(gaps).max() < 0.5 * len(card.items)
    assert abs(gaps.mean()) < 0.15
    assert card.score(columns).max() <= card.most


def test_the_card_does_not_depend_on_the_printed_scale():
    model, _ = random_model(1)
    assert card_of(replace(model, points_per_unit=7.0)).unit == pytest.approx(card_of(model).unit)
