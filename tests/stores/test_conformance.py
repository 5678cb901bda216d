"""One suite for the embedded store, a real MariaDB and a real Hive Metastore."""

import re
from pathlib import Path

import pytest

from tests.bed.support import unique


@pytest.fixture(params=["embedded", "mysql", "hms"])
def store(request, enter_store):
    return enter_store(request.param)


def folder_of(client, table):
    definition = client.one(f"SHOW CREATE TABLE {table}")[1]
    return Path(re.search(r"LOCATION\s+'file:([^']*)'", definition)[1])


def test_databases(store):
    name = store.database
    assert {"default", name} <= set(store.column("SHOW DATABASES"))
    assert store.error(f"CREATE DATABASE {name.upper()}").code == 1007
    store.execute("CREATE TABLE t (n INT)")
    assert store.error(f"DROP DATABASE {name}").code == 1010
    store.run("DROP TABLE t", f"DROP DATABASE {name}")
    assert name not in store.column("SHOW DATABASES")
    assert store.error(f"DROP DATABASE {name}").code == 1008
    assert store.error(f"SHOW TABLES FROM {name}").code == 1049
    assert store.error(f"CREATE TABLE {name}.t (n INT)").code == 1049


def test_tables(store, tmp_path):
    odd = "it's $1 \\ ? é"
    store.execute("CREATE TABLE Managed (N INT COMMENT %s, s ARRAY<STRING>) STORED AS ORC", odd)
    store.execute("CREATE EXTERNAL TABLE kept (n INT) LOCATION %s", f"file:{tmp_path}/kept")
    assert store.column("SHOW TABLES") == ["kept", "managed"]
    assert store.error("CREATE TABLE MANAGED (n INT)").code == 1050
    column = store.dicts("SHOW FULL COLUMNS FROM managed")[0]
    assert (column["Field"], column["Comment"]) == ("n", odd)
    store.run("INSERT INTO kept VALUES (1)", "INSERT INTO managed (n) VALUES (2)")
    store.execute("ALTER TABLE kept ADD COLUMNS (later STRING)")
    assert store.rows("SELECT * FROM kept") == [(1, None)]
    managed = folder_of(store, "managed")
    assert managed.is_dir()
    store.run("DROP TABLE managed", "DROP TABLE kept")
    assert not managed.exists() and any((tmp_path / "kept").iterdir())
    assert store.error("SELECT * FROM managed").code == 1146
    assert store.error("DROP TABLE managed").code == 1051


def test_partitions(store):
    store.execute("CREATE TABLE t (n INT) PARTITIONED BY (k STRING) STORED AS PARQUET")
    keys = ["A", "a", "a/b=%'$1", "é"]
    for number, key in enumerate(keys):
        store.execute("INSERT INTO t VALUES (%s, %s)", number, key)
    assert len(store.column("SHOW PARTITIONS t")) == len(keys)
    assert [store.one("SELECT n FROM t WHERE k = %s", key) for key in keys] == [0, 1, 2, 3]
    assert store.error("ALTER TABLE t ADD PARTITION (k = 'new') PARTITION (k = 'a')").code == 1517
    store.execute("ALTER TABLE t DROP PARTITION (k = 'a')")
    assert store.error("ALTER TABLE t DROP PARTITION (k = 'a')").code == 1735
    assert store.column("SELECT n FROM t ORDER BY n") == [0, 2, 3]
    assert len(store.column("SHOW PARTITIONS t")) == len(keys) - 1
    store.run("DROP TABLE t", "CREATE TABLE t (n INT) PARTITIONED BY (k STRING)")
    assert store.rows("SHOW PARTITIONS t") == []


def test_a_renamed_table_takes_its_rows_and_frees_its_name(store):
    create = "CREATE TABLE t (n INT) PARTITIONED BY (k INT) STORED AS PARQUET"
    other = unique("db")
    store.run(create, "INSERT INTO t VALUES (1, 1), (2, 2)", f"CREATE DATABASE {other}")
    store.run(f"ALTER TABLE t RENAME TO {other}.u", create, "INSERT INTO t VALUES (3, 1)")
    assert store.error(f"ALTER TABLE t RENAME TO {other}.u").code == 1050
    assert store.rows("SELECT * FROM t") == [(3, 1)]
    store.execute("DROP TABLE t")
    assert store.rows(f"SELECT * FROM {other}.u ORDER BY n") == [(1, 1), (2, 2)]


def test_statistics(store):
    def statistics(table):
        return store.rows(f"SHOW COLUMN STATS {table}")

    store.execute("CREATE TABLE t (n INT) STORED AS PARQUET")
    unknown = statistics("t")
    store.run("INSERT INTO t VALUES (17), (NULL), (42)", "ANALYZE TABLE t")
    known = statistics("t")
    assert {"17", "42"} <= set(map(str, known[0]))
    store.run("DROP TABLE t", "CREATE TABLE t (n INT) STORED AS PARQUET")
    assert statistics("t") == unknown


def test_iceberg_commits(store):
    store.run("CREATE TABLE t (n INT) STORED BY ICEBERG", "INSERT INTO t VALUES (1), (2)")
    store.run("DELETE FROM t WHERE n = 1", "ALTER TABLE t RENAME TO u", "INSERT INTO u VALUES (3)")
    assert store.column("SELECT n FROM u ORDER BY n") == [2, 3]
