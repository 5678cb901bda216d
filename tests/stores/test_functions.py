"""Stored functions in `internal` and TARN catalogs, and a Hive Metastore's Java functions."""

import pytest

from tests.bed.metastore import ttypes
from tests.bed.support import unique

DOUBLE = "CREATE FUNCTION twice(x INT) RETURNS BIGINT COMMENT 'doubles' RETURN x * 2"


@pytest.fixture(params=["internal", "embedded", "mysql"])
def store(request, enter_store):
    return enter_store(request.param)


def test_create_show_and_drop(store):
    store.run(DOUBLE, "CREATE FUNCTION Answer() RETURNS VARCHAR(9) RETURN 'it''s $1'")
    assert store.rows("SHOW FUNCTIONS") == [
        ("answer", "SQL", "", "varchar(9)", "'it''s $1'", None),
        ("twice", "SQL", "x int", "bigint", "x * 2", "doubles"),
    ]
    assert store.column("SHOW FUNCTIONS LIKE 'tw%'") == ["twice"]
    assert store.error(DOUBLE.replace("twice", "TWICE")).code == 1304
    store.execute("CREATE FUNCTION IF NOT EXISTS twice() RETURNS INT RETURN 0")
    assert [warning[1] for warning in store.warnings()] == [1304]
    store.execute("CREATE OR REPLACE FUNCTION twice(x INT) RETURNS INT RETURN x + x")
    assert store.dicts("SHOW FUNCTIONS")[1]["Definition"] == "x + x"
    store.run("DROP FUNCTION TWICE", "DROP FUNCTION IF EXISTS twice")
    assert store.error("DROP FUNCTION twice").code == 1305
    assert store.error(DOUBLE.replace("twice", "nowhere.twice")).code == 1049
    assert store.error("SHOW FUNCTIONS FROM nowhere").code == 1049
    store.run(f"DROP DATABASE {store.database}", f"CREATE DATABASE {store.database}")
    assert store.rows(f"SHOW FUNCTIONS FROM {store.catalog}.{store.database}") == []


def test_calls(store):
    store.run(DOUBLE, "CREATE FUNCTION quad(x INT) RETURNS BIGINT RETURN twice(twice(x))")
    assert store.one("SELECT twice(21), quad(2), twice(NULL), TWICE('4')") == (42, 8, None, 8)
    assert store.error("SELECT twice(1, 2)").code in (1318, 1582)
    store.execute("SET CATALOG internal")
    assert store.one(f"SELECT {store.catalog}.{store.database}.quad(1)") == 4


def test_a_bad_function_is_not_stored(db):
    for sql in (
        "CREATE FUNCTION f(x INT) RETURNS INT RETURN y",
        "CREATE FUNCTION f(x INT) RETURNS INT RETURN f(x)",
        "CREATE FUNCTION abs(x INT) RETURNS INT RETURN x",
        "CREATE FUNCTION `a b`() RETURNS INT RETURN 1",
    ):
        db.error(sql)
    assert db.rows("SHOW FUNCTIONS") == []


def test_a_function_keeps_its_dialect_across_a_crash(fresh_server):
    with fresh_server.connect() as client:
        database = client.use_fresh_database()
        client.run("SET sql_mode = 'ANSI'", "CREATE FUNCTION j() RETURNS TEXT RETURN 'a' || 'b'")
        client.run("SET sql_dialect = 'hive'", "CREATE FUNCTION h() RETURNS INT RETURN array(7)[0]")
    with fresh_server.restart(kill=True).connect(database) as client:
        assert client.one("SELECT j(), h()") == ("ab", 7)


def test_a_call_takes_execute(db, server):
    user = unique("user")
    db.run(DOUBLE, f"CREATE USER {user}", f"GRANT SELECT ON {db.database}.* TO {user}")
    with server.connect(db.database, user=user) as client:
        assert client.error("SELECT twice(1)").code == 1044
        assert client.error("DROP FUNCTION twice").code == 1044
        db.execute(f"GRANT EXECUTE ON {db.database}.* TO {user}")
        assert client.one("SELECT twice(1)") == 2


def test_java_functions_are_listed_and_refused(lake, hms):
    function = ttypes.Function("mask_it", lake.database, "com.example.Mask", "me", 1, 0, 1, [])
    hms.create_function(function)
    assert lake.rows("SHOW FUNCTIONS") == [
        ("mask_it", "JAVA", None, None, "com.example.Mask", None)
    ]
    error = lake.error("SELECT mask_it('a')")
    assert (error.code, "com.example.Mask" in error.message) == (1235, True)
    assert lake.error(DOUBLE).code == 1235
