"""The databases that the SQL export names. PostgreSQL is started in a temporary folder."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from programs import require_program

TYPES = {str: "TEXT", float: "DOUBLE PRECISION", int: "BIGINT", bool: "BOOLEAN"}


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


@dataclass(frozen=True)
class Database:
    connection: Any
    error: type[Exception]
    placeholder: str = "?"

    def select(self, expressions, patients):
        """Each result's values by its name. A column has the widest type among its values."""
        kinds = {
            name: next(kind for kind in TYPES if any(type(p[name]) is kind for p in patients))
            for name in patients[0]
        }
        columns = "".join(f", {quoted(name)} {TYPES[kind]}" for name, kind in kinds.items())
        self.connection.execute("DROP TABLE IF EXISTS patients")
        self.connection.execute(f"CREATE TABLE patients (place INTEGER{columns})")
        row = f"({', '.join([self.placeholder] * (len(kinds) + 1))})"
        values = []
        for place, patient in enumerate(patients):
            values += [
                place,
                *(None if patient[n] is None else k(patient[n]) for n, k in kinds.items()),
            ]
        self.connection.execute(
            f"INSERT INTO patients VALUES {', '.join([row] * len(patients))}", values
        )
        cursor = self.connection.execute(f"SELECT {expressions} FROM patients ORDER BY place")
        rows = [[float(v) if isinstance(v, Decimal) else v for v in r] for r in cursor.fetchall()]
        return {each[0]: [r[at] for r in rows] for at, each in enumerate(cursor.description)}


@contextmanager
def sqlite():
    with closing(sqlite3.connect(":memory:")) as connection:
        yield Database(connection, sqlite3.Error)


@contextmanager
def duck():
    import duckdb

    with duckdb.connect() as connection:
        yield Database(connection, duckdb.Error)


@contextmanager
def postgres():
    import psycopg

    control = require_program("pg_ctl", *sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl")))
    # It refuses to run as root.
    user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
    with TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(*words):
            command = [control, "-D", f"{folder}/data", *words]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("init", "-o", "--no-sync --auth=trust --username=tester --encoding=UTF8 --no-locale")
        run("start", "-l", f"{folder}/log", "-o", f"-F -k {folder} -p 5432 -c listen_addresses=''")
        try:
            place = {"host": folder, "port": 5432, "user": "tester", "dbname": "postgres"}
            with psycopg.connect(**place, autocommit=True) as connection:
                yield Database(connection, psycopg.Error, "%s")
        finally:
            run("stop", "-m", "immediate")


DATABASES = {"SQLite": sqlite, "DuckDB": duck, "PostgreSQL": postgres}
