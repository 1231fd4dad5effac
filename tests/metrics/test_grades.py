import math

import pytest

from nomokit.metrics.estimate import Estimate
from nomokit.metrics.grades import discrimination_grade


@pytest.mark.parametrize(
    ("value", "lower", "word"),
    [
        (0.594, 0.55, "poor"),
        (0.596, 0.55, "moderate"),
        (0.744, 0.70, "moderate"),
        (0.746, 0.70, "good"),
        (0.80, 0.504, "poor"),
        (0.80, 0.506, "uncertain"),
        (0.80, 0.594, "uncertain"),
        (0.80, 0.596, "good"),
        (0.80, math.nan, "good"),
        (math.nan, math.nan, "uncertain"),
    ],
)
def test_discrimination_is_judged_as_it_is_printed(value, lower, word):
    assert discrimination_grade(Estimate(value, lower, 0.9)).word == word
