from datetime import date

import numpy as np
import pandas as pd
import pytest
from tables import cohort_of, flagged, patients, said, with_cells

from nomokit.cohort.follow_up import unit_named
from nomokit.errors import DataError, OptionError

TIMED = "Surv(months, died) ~ age"
DATED = "Surv(start, end, died) ~ age"


@pytest.mark.parametrize(
    "values",
    [[1, 0], [1.0, 0.0], [True, False], ["yes", "no"], ["TRUE", "false"], ["Y", "n"], ["1,0", "0"]],
)
def test_evident_codings_need_no_option(values):
    assert cohort_of(patients(died=values)).status.tolist() == [1, 0] * 60


def test_the_event_is_echoed():
    cohort = cohort_of(patients(300, status=["yes"] * 116 + ["no"] * 184), "status ~ age")
    assert cohort.findings[0].message == "116 events (status = yes) of 300."
    assert (cohort.outcome.event, cohort.outcome.censored) == (("yes",), ("no",))


def test_spellings_of_one_value_are_one_value():
    assert cohort_of(patients(died=["Yes", "no", "YES ", "No", "1", "0"])).events == 60


@pytest.mark.parametrize("values", [[1, 2], ["Dead", "Alive"], ["Cancer", "No cancer"], [1, 0, 2]])
def test_other_codings_stop_until_the_event_is_named(values):
    table = patients(died=values)
    with pytest.raises(DataError, match="Say which value means the event with --event") as error:
        cohort_of(table)
    assert all(f"'{value}' ({120 // len(values)} rows)" in str(error.value) for value in values)
    cohort = cohort_of(table, event=str(values[0]).lower(), censored=values[1:])
    assert (cohort.status == (table["died"] == values[0])).all()


def test_the_formula_may_name_the_event():
    table = patients(died=[1, 2, 2])
    assert cohort_of(table, "Surv(months, died == 2) ~ age").events == 80
    with pytest.raises(OptionError, match="Keep one"):
        cohort_of(table, "Surv(months, died == 2) ~ age", event=1)


def test_a_third_status_needs_a_meaning():
    table = patients(died=[0, 1, 2])
    for options in ({}, {"censored": 0}):
        with pytest.raises(DataError, match=r"'2'.*--competing.*--censored"):
            cohort_of(table, TIMED, event=1, **options)
    competing = cohort_of(table, TIMED, event=1, competing=2)
    assert (competing.outcome.kind, competing.status[:3].tolist()) == ("competing", [0, 1, 2])
    assert "40 competing events (died = 2)" in said(competing)
    censored = cohort_of(table, TIMED, event=1, censored=[0, 2])
    assert (censored.outcome.kind, censored.status[:3].tolist()) == ("survival", [0, 1, 0])


def test_a_misspelt_or_doubled_value_stops():
    table = patients(died=["relapse", "death"])
    with pytest.raises(DataError, match=r"No patient has 'deth'.*Did you mean 'death'"):
        cohort_of(table, TIMED, event="relapse", competing="deth")
    with pytest.raises(OptionError, match="named in two"):
        cohort_of(table, TIMED, event="death", competing="Death")


@pytest.mark.parametrize("option", [{"competing": 2}, {"time_unit": "days"}, {"date_order": "dmy"}])
def test_options_of_follow_up_stop_for_a_binary_outcome(option):
    with pytest.raises(OptionError, match=r"applies only to (an outcome with follow-up|Surv)"):
        cohort_of(patients(), **option)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([0], "no events"),
        ([1, None], "every one"),
        ([None], "is empty"),
        (list(range(99)), "not an"),
    ],
)
def test_an_outcome_without_contrast_stops(values, message):
    with pytest.raises(DataError, match=message):
        cohort_of(patients(died=values))


def test_follow_up_in_which_all_have_the_event_is_fine():
    assert cohort_of(patients(died=[1]), TIMED).events == 120


def test_rows_without_an_outcome_are_dropped_and_counted():
    table = with_cells(patients(died=["dead", "alive"]), "died", {0: None, 4: "Unknown"})
    table = with_cells(with_cells(table, "months", {2: "n/a"}), "age", {1: None})
    cohort = cohort_of(table, TIMED, event="dead")
    assert (len(cohort), cohort.rows_read, cohort.without_outcome) == (117, 120, 3)
    assert cohort.rows[:3].tolist() == [2, 4, 6]
    assert cohort.incomplete.tolist() == [True] + [False] * 116
    assert "Left out 3 of 120 rows for a missing outcome: rows 1, 3 and 5." in said(cohort)


def test_time_may_be_zero_but_not_negative():
    assert cohort_of(with_cells(patients(), "months", {0: 0}), TIMED).time[0] == 0
    with pytest.raises(DataError, match="negative times: row 3 holds '-2'"):
        cohort_of(with_cells(patients(), "months", {2: -2}), TIMED)


@pytest.mark.parametrize(
    ("name", "unit"),
    [
        ("years", "years"),
        ("os_months", "months"),
        ("OSMonths", "months"),
        ("Follow-up (days)", "days"),
        ("time", None),
        ("time_5year", None),
        ("months_or_days", None),
        ("mortality", None),
    ],
)
def test_a_unit_is_taken_only_from_a_plain_name(name, unit):
    assert unit_named(name) == unit


def test_an_accepted_unit_wins_over_the_name_and_is_flagged():
    cohort = cohort_of(patients(), TIMED, time_unit="years", accept="months")
    assert cohort.outcome.time_unit == "years"
    assert "seems to be in months" in flagged(cohort)


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("2020-01-02", "2020-03-25"),
        ("02/01/2020", "25/03/2020"),
        ("1/2/20", "3/25/20"),
        ("2.1.2020", "25.3.2020"),
        ("2 Jan 2020", "March 25th, 2020"),
        ("02JAN2020", "2020年3月25日"),
        ("2020-01-02T02:00:00+02:00", "3/25/2020 12:00 AM"),
        (date(2020, 1, 2), pd.Timestamp("2020-03-25")),
    ],
)
def test_dates_give_the_time_between_them(start, end):
    table = patients(start=[start], end=[end])
    days = 29 + 29 + 25
    assert cohort_of(table, DATED, time_unit="days").time[0] == days
    in_years = cohort_of(table, DATED)
    assert (in_years.outcome.time_unit, in_years.time[0]) == ("years", days / 365.25)


def test_an_ambiguous_order_stops_until_it_is_stated():
    table = patients(start=["01/02/2020"], end=["01/04/2020"])
    with pytest.raises(DataError, match=r"'01/02/2020' in column 'start'.*--date-order dmy"):
        cohort_of(table, DATED)
    days = [cohort_of(table, DATED, time_unit="days", date_order=o).time[0] for o in ("dmy", "mdy")]
    assert days == [29 + 31, 2]


@pytest.mark.parametrize(
    ("start", "end", "message"),
    [
        (["25/01/2020"], ["03/25/2021"], "has the day first, but"),
        (["2020-01-01"], ["2019-01-01"], "'end' is before 'start'"),
        (["2020-01-01"], ["2021-01-01", "2021-02-30"], "should hold dates"),
        (["2020-01-01"], ["9999-12-31"], "over 120 years"),
        ([0], [5], "holds numbers"),
        (["2010-01-01"], [*(date(2020, 3, day) for day in range(1, 8)), "25/03/2020"], "swapped"),
    ],
)
def test_faulty_dates_stop(start, end, message):
    with pytest.raises(DataError, match=message):
        cohort_of(patients(start=start, end=end), DATED)


def test_a_date_is_not_a_duration_but_a_timedelta_is():
    with pytest.raises(DataError, match="holds dates, not durations"):
        cohort_of(patients(months=["2020-01-01"]), TIMED)
    cohort = cohort_of(patients(t=pd.to_timedelta(np.arange(120), "D")), "Surv(t, died) ~ age")
    assert (cohort.outcome.time_unit, cohort.time[7]) == ("days", 7)


def test_a_named_yes_covers_its_other_spellings():
    assert cohort_of(patients(died=["yes", "Y", "no"]), event="yes").events == 80
    assert cohort_of(patients(died=[True, False, False]), event=1).events == 40
