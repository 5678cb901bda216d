"""USE, SET CATALOG and SHOW across `internal`, an external catalog and the merged view."""

import pytest

from tests.bed.support import unique


@pytest.fixture
def lake_side(module_server, tmp_path):
    """A connection in `internal`, and a catalog whose database `remote` has a table `nested`."""
    catalog = unique("lake")
    with module_server.connect() as client:
        client.execute(
            f"CREATE EXTERNAL CATALOG {catalog} PROPERTIES (TYPE = 'tarn', WAREHOUSE = %s)",
            f"file://{tmp_path}",
        )
        client.run(
            f"CREATE DATABASE {catalog}.remote",
            f"CREATE TABLE {catalog}.remote.nested (ok BOOLEAN, tags ARRAY<STRING> COMMENT 'all')"
            " PARTITIONED BY (dt STRING) STORED AS PARQUET",
        )
        yield client, catalog


def place(client):
    return client.one("SELECT CURRENT_CATALOG(), DATABASE()")


def test_use_and_set_catalog(module_server, lake_side):
    db, catalog = lake_side
    assert db.error("USE remote").code == 1049
    assert db.error("SET CATALOG nowhere").code == 11080
    db.execute(f"USE {catalog.upper()}.REMOTE")
    assert db.error("USE missing").code == 1049
    assert place(db) == (catalog, "remote")
    db.execute(f"SET CATALOG {catalog}")
    assert place(db) == (catalog, None)
    with module_server.connect(f"{catalog}.remote") as other:
        assert other.dicts("SHOW TABLES") == [{"Tables_in_remote": "nested"}]
        db.execute(f"DROP CATALOG {catalog}")
        assert place(db) == place(other) == ("internal", None)


def test_lake_tables_are_described_as_local_ones(lake_side):
    db, catalog = lake_side
    table = f"{catalog}.remote.nested"
    assert db.column(f"SHOW DATABASES FROM {catalog} LIKE 'rem%'") == ["remote"]
    assert db.rows(f"SHOW FULL TABLES FROM {catalog}.remote") == [("nested", "BASE TABLE")]
    assert [(row[0], row[1], row[8]) for row in db.rows(f"SHOW FULL COLUMNS FROM {table}")] == [
        ("ok", "tinyint(1)", ""),
        ("tags", "json", "array<string>: all"),
        ("dt", "mediumtext", ""),
    ]
    assert db.rows(f"SHOW INDEX FROM {table}") == []
    assert db.error(f"DESC {catalog}.remote.missing").code == 1146
    db.use_fresh_database()
    db.run(f"CREATE TABLE copy LIKE {table}", f"CREATE TABLE filled SELECT * FROM {table}")
    assert db.rows("DESC copy") == db.rows("DESC filled") == db.rows(f"DESC {table}")
    assert db.error(f"RENAME TABLE copy TO {catalog}.remote.copy").code == 1235


def test_a_lake_write_joins_no_local_transaction(lake_side):
    db, catalog = lake_side
    insert = f"INSERT INTO {catalog}.remote.nested (ok, dt) VALUES (true, 'x')"
    db.use_fresh_database()
    db.run("CREATE TABLE t (a INT)", "BEGIN", "INSERT INTO t VALUES (1)")
    assert db.error(insert).code == 1568
    db.run("COMMIT", insert)
    assert db.column(f"SHOW PARTITIONS {catalog}.remote.nested") == ["dt=x"]


def test_remote_tables_are_read_only_from_internal(lake_side):
    db, catalog = lake_side
    with db.syncing_to(catalog):
        db.execute("USE remote")
        assert db.column("SHOW TABLES") == ["nested"]
        assert "remote" not in db.column("SHOW DATABASES FROM internal")
        assert db.one("SELECT COUNT(*) FROM nested") == 0
        for sql in ["DELETE FROM nested", "TRUNCATE nested", "CREATE INDEX i ON nested (ok)"]:
            code, message = db.error(sql)
            assert (code, f"SET CATALOG {catalog}" in message) == (1235, True)
        assert "adopts" in db.error("CREATE TABLE t (a INT)").message
    assert db.error("SELECT * FROM nested").code == 1049
