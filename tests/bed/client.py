"""Stock MySQL clients: a thin wrapper over PyMySQL, and a runner for the `mariadb` program."""

import subprocess
from contextlib import contextmanager
from typing import NamedTuple

import pymysql

from tests.bed.support import LOOPBACK, unique

# PyMySQL's own numbers for a connection that failed or broke.
_CLIENT_ERRORS = range(2000, 3000)


class SqlError(NamedTuple):
    code: int
    message: str


class Client:
    """One connection in autocommit mode. `options` go to `pymysql.connect`.

    Where a method takes `arguments`, they fill the statement's %s marks.
    """

    def __init__(self, port, database=None, **options):
        self.port = port
        self.database = database
        defaults = {"user": "root", "autocommit": True, "charset": "utf8mb4", "ssl_disabled": True}
        # Else a test that fails beside an endless query waits for that query's thread for ever.
        defaults["read_timeout"] = 600
        self.connection = pymysql.connect(
            host=LOOPBACK, port=port, database=database, **(defaults | options)
        )

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def close(self):
        if self.connection.open:
            self.connection.close()

    def cursor(self, sql, *arguments):
        """Runs a statement and returns its cursor, with all the rows buffered."""
        cursor = self.connection.cursor()
        cursor.execute(sql, arguments or None)
        return cursor

    def execute(self, sql, *arguments):
        """Runs a statement and returns the number of affected rows."""
        return self.cursor(sql, *arguments).rowcount

    def run(self, *statements):
        for statement in statements:
            self.execute(statement)

    def rows(self, sql, *arguments):
        """The result as a list of tuples."""
        return list(self.cursor(sql, *arguments).fetchall())

    def dicts(self, sql, *arguments):
        """The result as a list of dictionaries by column name."""
        cursor = self.cursor(sql, *arguments)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor]

    def column(self, sql, *arguments):
        """The result's first column, as a list."""
        return [row[0] for row in self.rows(sql, *arguments)]

    def one(self, sql, *arguments):
        """The only row of a result: its value if it has one column, else the tuple."""
        rows = self.rows(sql, *arguments)
        assert len(rows) == 1, f"{len(rows)} rows, not one, from: {sql}"
        return rows[0][0] if len(rows[0]) == 1 else rows[0]

    def error(self, sql, *arguments):
        """The server's error for a statement that must fail. A lost connection is not one."""
        try:
            rows = self.rows(sql, *arguments)
        except pymysql.MySQLError as failure:
            code = failure.args[0]
            if not isinstance(code, int) or code == 0 or code in _CLIENT_ERRORS:
                raise
            return SqlError(*failure.args[:2])
        raise AssertionError(f"no error from: {sql}\nrows: {rows[:5]}")

    def warnings(self):
        """The last statement's warnings, as (level, code, message)."""
        return self.rows("SHOW WARNINGS")

    def use_fresh_database(self, prefix="db"):
        """Creates a database in the current catalog, enters it and returns its name."""
        self.database = unique(prefix)
        self.run(f"CREATE DATABASE {self.database}", f"USE {self.database}")
        return self.database

    def create_hms_catalog(self, uri, **properties):
        """Creates a catalog of TYPE HMS and returns its name."""
        name = unique("hms")
        properties = {"TYPE": "hms", "URI": uri} | properties
        keys = ", ".join(f"{key} = %s" for key in properties)
        self.execute(f"CREATE EXTERNAL CATALOG {name} PROPERTIES ({keys})", *properties.values())
        return name

    @contextmanager
    def syncing_to(self, catalog):
        """Turns sync on for a block. That affects the whole server, so use a private one."""
        self.execute("ALTER SYSTEM SET catalog_sync_target = %s", catalog)
        try:
            yield
        finally:
            self.execute("ALTER SYSTEM SET catalog_sync_target = ''")


def run_mariadb(port, script, *options, database=None, user="root", check=True):
    """Feeds a script to the `mariadb` program. Its output is tab-separated, with no headings."""
    command = ["mariadb", "--no-defaults", "--protocol=tcp", f"--host={LOOPBACK}", f"--port={port}"]
    command += [f"--user={user}", "--default-character-set=utf8mb4", "--batch"]
    command += ["--skip-column-names", *options]
    if database:
        command.append(f"--database={database}")
    result = subprocess.run(command, input=script, capture_output=True, encoding="utf-8")
    assert not check or result.returncode == 0, result.stderr
    return result
