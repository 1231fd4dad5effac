from dataclasses import replace

import numpy as np
import pytest
from tables import assert_same_patients, flagged, model_of, patients, said, with_cells

from nomokit.cohort.validation import validation_cohorts
from nomokit.errors import DataError, OptionError
from nomokit.model.outcome import Outcome
from nomokit.model.parser import parse_response
from nomokit.spec.reading import CohortOptions

BINARY = model_of(patients(), "died ~ age + log(psa) + stage + smoker")
TIMED = model_of(patients(), "Surv(months, died) ~ age")
NEW = patients(seed=2)


def validated(table, model=BINARY, outcome=None, **options):
    response = outcome and parse_response(outcome)
    return validation_cohorts(table, [model], response, CohortOptions(**options))[0]


def test_order_case_and_an_absent_level_change_nothing():
    table = patients(stage=["III", "II"])
    other = table[table.columns[::-1]].rename(columns=str.upper).assign(STAGE=["iii", " ii"] * 60)
    assert_same_patients(validated(other), validated(table))
    assert validated(other).columns["stage"][:2].tolist() == [2, 1]


def test_an_unseen_level_stops():
    with pytest.raises(DataError, match=r"row 3 holds 'IV', which the model never saw.*--map"):
        validated(with_cells(NEW, "stage", {2: "IV"}))


def test_a_value_that_a_transform_cannot_take_stops():
    with pytest.raises(DataError, match=r"log\(psa\) has no value in row 3"):
        validated(with_cells(NEW, "psa", {2: 0}))


def test_columns_and_levels_can_be_mapped():
    table = NEW.rename(columns={"psa": "PSA_ng", "died": "death"})
    table["stage"] = table["stage"].replace({"I": "a=1", "II": "III", "III": "II"})
    entries = "psa=psa_ng,died=death,stage:I=a=1,stage:II=III,stage:III=II"
    assert_same_patients(validated(table, map=entries), validated(NEW))


@pytest.mark.parametrize(
    ("entry", "message"),
    [("pas=x", "Did you mean 'psa'"), ("stage:V=x", "has 'I', 'II'"), ("psa", "not a pair")],
)
def test_a_map_entry_that_fits_no_model_stops(entry, message):
    with pytest.raises(OptionError, match=message):
        validated(NEW, map=entry)


@pytest.mark.parametrize("ours", [["no", "yes"], [False, True], [0, 1]])
@pytest.mark.parametrize("theirs", [["Yes", "No"], ["TRUE", "false"], [1, 0], [True, False]])
def test_spellings_of_yes_and_no_match(ours, theirs):
    model = model_of(patients(smoker=ours), "died ~ smoker")
    assert validated(patients(smoker=theirs), model).columns["smoker"][:2].tolist() == [1, 0]


def test_the_models_coding_is_the_default_only_in_its_own_column():
    model = model_of(patients(died=[1, 2]), event=2)
    table = patients(died=[2, 1, 1], other=[2, 1, 1])
    assert validated(table, model).events == 40
    assert validated(patients(died=[1, 1, 0]), model).events == 80
    with pytest.raises(DataError, match="--event"):
        validated(table, model, "other")


def test_an_event_of_zero_holds_in_another_spelling():
    model = model_of(patients(), event=0)
    assert validated(patients(died=["no", "yes", "yes"]), model).events == 40


def test_a_cohort_may_lack_the_competing_event():
    model = model_of(patients(died=[0, 1, 2]), "Surv(months, died) ~ age", event=1, competing=2)
    assert validated(NEW, model).outcome.kind == "competing"
    assert validated(patients(died=[2, 1, 0]), model).status[:3].tolist() == [2, 1, 0]


def test_the_outcome_must_be_known_and_of_the_models_kind():
    with pytest.raises(OptionError, match="names no outcome columns"):
        validated(NEW, replace(BINARY, outcome=Outcome("binary")))
    with pytest.raises(DataError, match=r"no column 'died'.*--outcome"):
        validated(NEW.drop(columns="died"))
    with pytest.raises(OptionError, match="no follow-up time"):
        validated(NEW, BINARY, "Surv(months, died)")
    with pytest.raises(OptionError, match="needs follow-up"):
        validated(NEW, TIMED, "died")


def test_another_time_column_needs_its_unit_however_it_is_named():
    table = NEW.assign(years=NEW["months"] / 12)
    for options in ({"outcome": "Surv(years, died)"}, {"map": "months=years"}):
        with pytest.raises(OptionError, match=r"counts time in months.*--time-unit years"):
            validated(table, TIMED, **options)
        cohort = validated(table, TIMED, time_unit="years", **options)
        assert cohort.outcome.time_unit == "months"
        np.testing.assert_allclose(cohort.time, validated(table, TIMED).time, rtol=1e-15)


def test_whole_years_stay_exact_when_converted():
    model = replace(TIMED, outcome=replace(TIMED.outcome, time_unit="years"))
    cohort = validated(patients(months=[36, 60, 120]), model, time_unit="months")
    assert cohort.time[:3].tolist() == [3, 5, 10]


def test_dates_need_no_unit():
    table = patients(start=["2016-01-01"], end=["2020-01-01"])
    assert validated(table, TIMED, "Surv(start, end, died)").time[0] == 48


def test_a_model_without_a_unit_converts_nothing():
    model = model_of(patients(t=[1, 2]), "Surv(t, died) ~ age")
    assert validated(patients(t=[2, 1]), model).outcome.time_unit is None
    with pytest.raises(OptionError, match="does not record its unit"):
        validated(NEW, model, "Surv(months, died)", time_unit="months")


def test_follow_up_far_from_developments_is_flagged():
    assert "Follow-up reaches" in flagged(validated(NEW.assign(months=NEW["months"] * 30), TIMED))
    assert "Follow-up" not in said(validated(NEW, TIMED))


@pytest.mark.parametrize(("ours", "theirs"), [(1, 100), (100, 1), (100, 10), (1, 30)])
def test_other_units_stop_until_confirmed(ours, theirs):
    share = np.random.default_rng(1).beta(2, 8, 120).round(3)
    share[0] = 0
    model = model_of(patients(free=share * ours), "died ~ free")
    table = patients(free=share * theirs)
    with pytest.raises(DataError, match=r"'free' runs from.*--accept-shift"):
        validated(table, model)
    assert "--accept-shift confirmed" in flagged(validated(table, model, accept_shift=True))


def test_a_milder_case_mix_is_not_another_unit():
    model = model_of(patients(nodes=[0, 0, 0, 1, 4, 12, 20]), "died ~ nodes")
    assert not flagged(validated(patients(nodes=[0, 0, 1]), model))


def test_single_values_outside_the_range_are_noted():
    cohort = validated(with_cells(patients(), "age", {0: 95}))
    assert "'age' lies outside the model's range (30 to 85) in 1 of 120" in said(cohort)
    assert not flagged(cohort)


def test_models_and_columns_of_risks_share_their_patients():
    table = with_cells(patients(t=[3, 4], risk=[0, 0.4, 1]), "died", {0: None})
    response, options = parse_response("Surv(months, died)"), CohortOptions()
    risks, model = validation_cohorts(table, ["Risk", TIMED], response, options, ["stage"])
    assert (list(risks.columns), list(model.columns)) == (["Risk"], ["age"])
    assert risks.outcome == model.outcome
    assert risks.rows.tolist() == model.rows.tolist() == list(range(2, 121))
    assert validated(table, "risk", "Surv(t, died)").time[0] == 4


def test_risks_in_percent_stop():
    with pytest.raises(DataError, match="divide by 100"):
        validated(patients(risk=[0.5, 40, 12]), "risk", "died")


def test_a_competing_event_is_not_promoted_when_the_event_is_absent():
    model = model_of(patients(died=[0, 1, 2]), "Surv(months, died) ~ age", event=2, competing=1)
    with pytest.raises(DataError, match="no events"):
        validated(NEW, model)
