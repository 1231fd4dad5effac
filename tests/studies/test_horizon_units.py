"""A horizon that names its unit, on follow-up that was recorded in another."""

import pandas as pd
import pytest
from from_r import PATIENTS

import nomokit as nk
from nomokit.spec.analysis import Analysis

P = PATIENTS.assign(t=PATIENTS.months * 30.4375, years=PATIENTS.months / 12)
IN_YEARS = nk.fit(P[:250], "Surv(years, died) ~ age + sex", horizons=[1, 2])


@pytest.mark.parametrize(
    ("written", "times", "unit"),
    [
        ("1,3,5 years", (1, 3, 5), "years"),
        (["5 Years", 1], (1, 5), "years"),
        ("6 months, 1, 2 y", (6, 12, 24), "months"),
        ("30-day", (30,), "days"),
        ("1e1", (10,), None),
    ],
)
def test_spellings(written, times, unit):
    analysis = Analysis(horizons=written)
    assert (analysis.times, analysis.unit) == (times, unit)


@pytest.mark.parametrize("written", ["years", "5 lightyears", "-1 year", "inf years", "5 m 2"])
def test_nonsense_is_refused(written):
    with pytest.raises(nk.OptionError, match="--horizons"):
        Analysis(horizons=written)


def same(first, second):
    pd.testing.assert_frame_equal(first.performance, second.performance, rtol=1e-9)


@pytest.mark.parametrize(("time", "options"), [("months", {}), ("t", {"time_unit": "days"})])
def test_the_model_is_in_that_unit_and_still_reads_its_own_column(time, options, tmp_path):
    formula, shared = "Surv({}, died) ~ age + sex", {"external": P[250:], "bootstrap": 0}
    study = nk.develop(P[:250], formula.format(time), horizons="1,2 years", **shared, **options)
    same(study, nk.develop(P[:250], formula.format("years"), horizons=[1, 2], **shared))
    assert "at 2 years" in repr(study)
    saved = study.model.save(tmp_path / "model.json")
    for stated in ({}, options):
        same(nk.validate(saved, P[250:], **stated), nk.validate(IN_YEARS, P[250:]))
    assert set(nk.validate(saved, P[:250]).performance.cohort) == {"apparent"}


def test_a_model_in_months_is_validated_and_updated_in_years():
    model = nk.fit(P[:250], "Surv(months, died) ~ age + sex", horizons=[12, 24])
    same(nk.validate(model, P[250:], horizons="1,2 years"), nk.validate(IN_YEARS, P[250:]))
    quick = {"method": "slope", "bootstrap": 0}
    updated = nk.update(model, P[250:], horizons="1,2 years", **quick).model
    expected = nk.update(IN_YEARS, P[250:], **quick).model
    same(nk.validate(updated, P[:250]), nk.validate(expected, P[:250]))
