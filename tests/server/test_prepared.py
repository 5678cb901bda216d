"""Server-side prepared statements, through MySQL's own Python driver."""

import io
from datetime import date, datetime, timedelta
from decimal import Decimal

import mysql.connector
import pytest

from tests.bed.support import LOOPBACK

COLUMNS = {
    "TINYINT": -128,
    "SMALLINT UNSIGNED": 65535,
    "MEDIUMINT": -8388608,
    "INT": -2147483648,
    "BIGINT": -(2**63),
    "BIGINT UNSIGNED": 2**64 - 1,
    "FLOAT": 1.5,
    "DOUBLE": 0.1,
    "DECIMAL(38,10)": Decimal("-1234567890123456789012345678.0123456789"),
    "DATE": date(1969, 12, 31),
    "TIME(6)": timedelta(hours=100, microseconds=7),
    "DATETIME(6)": datetime(1900, 1, 2, 3, 4, 5, 678901),
    "TIMESTAMP NULL": datetime(2025, 1, 14, 12, 0, 0),
    "VARCHAR(20)": "it's \\ \0 湖",
    "BLOB": b"\xff\x00'",
}


@pytest.fixture
def driver(server, db):
    options = {"user": "root", "database": db.database, "autocommit": True, "use_pure": True}
    with mysql.connector.connect(host=LOOPBACK, port=server.port, **options) as connection:
        yield connection


def fetch(cursor, sql, *parameters):
    cursor.execute(sql, parameters)
    return cursor.fetchall()


def test_every_type_goes_in_and_comes_back(db, driver):
    db.execute(f"CREATE TABLE t ({', '.join(f'c{i} {kind}' for i, kind in enumerate(COLUMNS))})")
    driver.time_zone = "+08:00"
    cursor = driver.cursor(prepared=True)
    rows = [tuple(COLUMNS.values()), (None,) * len(COLUMNS)]
    cursor.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(COLUMNS))})", rows)
    assert fetch(cursor, "SELECT * FROM t ORDER BY c0 DESC") == rows
    db.execute("SET time_zone = '+00:00'")
    assert db.one("SELECT MAX(c12) FROM t") == datetime(2025, 1, 14, 4, 0, 0)


def test_a_statement_takes_new_values_and_types(db, driver):
    db.run("CREATE TABLE t (a INT)", "INSERT INTO t VALUES (1), (2), (3)")
    cursor = driver.cursor(prepared=True)
    query = "SELECT a FROM t WHERE a > ? ORDER BY a LIMIT ?"
    assert fetch(cursor, query, 1, 1) == [(2,)]
    assert fetch(cursor, query, 0.5, 2) == [(1,), (2,)]
    assert fetch(cursor, query, None, 2) == []


def test_prepare_describes_and_changes_nothing(db, driver):
    db.execute("CREATE TABLE t (a INT)")
    prepared = driver.cmd_stmt_prepare(b"SELECT a, a / 2 AS half FROM t WHERE a = ?")
    assert [column[0] for column in prepared["columns"]] == ["a", "half"]
    assert prepared["num_params"] == 1
    driver.cmd_stmt_prepare(b"INSERT INTO t VALUES (1)")
    assert db.rows("SELECT * FROM t") == []
    with pytest.raises(mysql.connector.Error, match="1146"):
        driver.cmd_stmt_prepare(b"SELECT * FROM missing")


def test_long_data_is_joined(db, driver):
    db.execute("CREATE TABLE t (a LONGBLOB)")
    data = bytes(range(256)) * 2000
    driver.cursor(prepared=True).execute("INSERT INTO t VALUES (?)", (io.BytesIO(data),))
    assert db.one("SELECT a FROM t") == data


def test_closing_and_resetting_forget_statements(driver):
    closed = driver.cmd_stmt_prepare(b"SELECT 1")["statement_id"]
    open_one = driver.cmd_stmt_prepare(b"SELECT 2")["statement_id"]
    driver.cmd_stmt_close(closed)
    with pytest.raises(mysql.connector.Error, match="1243"):
        driver.cmd_stmt_execute(closed)
    driver.cmd_reset_connection()
    with pytest.raises(mysql.connector.Error, match="1243"):
        driver.cmd_stmt_execute(open_one)
