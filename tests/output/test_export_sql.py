import sqlite3
from contextlib import closing

import numpy as np
import pytest
from export_cases import CASES, UNUSABLE, expected_results, patients_of

from nomokit.output.exports.sql import sql_text


def query(model, patients, declared=""):
    names = ['"' + name.replace('"', '""') + '"' for name in ("id", *patients[0])]
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE patients ({', '.join(f'{n} {declared}' for n in names)})")
        database.executemany(
            f"INSERT INTO patients VALUES ({', '.join('?' * len(names))})",
            [(row, *patient.values()) for row, patient in enumerate(patients)],
        )
        cursor = database.execute(f"SELECT {sql_text(model)} FROM patients")
        return [column[0] for column in cursor.description], cursor.fetchall()


@pytest.mark.parametrize("case", CASES)
def test_sqlite_gives_pythons_risks(case):
    model, columns = CASES[case]
    _, rows = query(model, patients_of(model, columns))
    np.testing.assert_allclose(rows, expected_results(model, columns), rtol=0, atol=1e-6)


def test_numbers_stored_as_text_are_compared_as_numbers():
    model, columns = CASES["survival"]
    names, rows = query(model, patients_of(model, columns), "TEXT")
    assert names == ["risk_3", "risk_5"]
    np.testing.assert_allclose(rows, expected_results(model, columns), rtol=0, atol=1e-6)


@pytest.mark.parametrize("change", UNUSABLE, ids=str)
def test_an_unusable_value_gives_null(change):
    model, columns = CASES["survival"]
    assert query(model, [patients_of(model, columns)[0] | change])[1] == [(None, None)]


def test_an_absent_column_is_not_read_as_zero():
    model, columns = CASES["binary"]
    patient = patients_of(model, columns)[0]
    del patient["weight"]
    try:
        rows = query(model, [patient])[1]
    except sqlite3.OperationalError as error:  # Some builds of SQLite refuse it outright.
        rows = [(None,)] if "no such column" in str(error) else error
    assert rows == [(None,)]


def test_a_line_break_in_the_title_stays_in_the_comment():
    model, columns = CASES["odd_text"]
    assert query(model, patients_of(model, columns))[0] == ["risk"]
