"""INSERT OVERWRITE, CREATE TABLE AS, ALTER and ANALYZE, and commits that are interrupted."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.bed.support import wait_until
from tests.hive.warehouse import files_under


def create(client, name, folder):
    client.run(
        f"CREATE TABLE {name} (a INT) PARTITIONED BY (k INT) STORED AS ORC LOCATION '{folder}'",
        f"INSERT INTO {name} VALUES (1, 1), (2, 2)",
    )


@pytest.fixture
def table(lake, name, tmp_path):
    create(lake, name, tmp_path)
    return name


def test_overwrite_replaces_the_named_or_the_receiving_partitions(lake, rows, table, tmp_path):
    lake.execute(f"INSERT OVERWRITE TABLE {table} SELECT a + 10, k + 1 FROM {table}")
    assert rows(f"SELECT * FROM {table}") == [(1, 1), (11, 2), (12, 3)]
    lake.run(
        f"INSERT OVERWRITE {table} SELECT 5, 1 WHERE false",
        f"INSERT OVERWRITE {table} PARTITION (k = 2) SELECT 5 WHERE false",
        f"INSERT OVERWRITE {table} PARTITION (k = 3) IF NOT EXISTS SELECT 5",
    )
    assert rows(f"SELECT * FROM {table}") == [(1, 1), (12, 3)]
    lake.execute(f"TRUNCATE TABLE {table}")
    assert files_under(tmp_path) == ["k=1", "k=2", "k=3"]


def test_overwrite_of_no_rows_empties_a_table(lake, name):
    lake.run(f"CREATE TABLE {name} AS SELECT 1 a", f"INSERT OVERWRITE {name} SELECT 1 WHERE false")
    assert lake.rows(f"SELECT * FROM {name}") == []


def test_writes_keep_basic_statistics(lake, hms, table, tmp_path):
    lake.execute(f"INSERT INTO {table} VALUES (3, 1), (4, 1)")
    stated = hms.get_partition(lake.database, table, ["1"]).parameters
    size = sum(path.stat().st_size for path in (tmp_path / "k=1").iterdir())
    assert [stated[key] for key in ("numRows", "numFiles", "totalSize")] == ["3", "2", str(size)]


def test_analyze_stores_column_statistics(lake, hms, table):
    lake.run(
        f"CREATE TABLE {table}_flat AS SELECT a, CONCAT('x', a) s FROM {table}"
        " UNION ALL SELECT NULL, 'four'",
        f"ANALYZE TABLE {table} PARTITION (k = 2) COMPUTE STATISTICS FOR COLUMNS a",
    )
    assert lake.rows(f"ANALYZE TABLE {table}_flat")[0][1:] == ("analyze", "status", "OK")
    stored = hms.get_table_column_statistics(lake.database, f"{table}_flat", "a")
    numbers = stored.statsObj[0].statsData.longStats
    assert (numbers.lowValue, numbers.highValue, numbers.numNulls, numbers.numDVs) == (1, 2, 1, 2)
    stored = hms.get_table_column_statistics(lake.database, f"{table}_flat", "s")
    assert stored.statsObj[0].statsData.stringStats.maxColLen == 4
    stored = hms.get_partition_column_statistics(lake.database, table, "k=2", "a")
    assert stored.statsObj[0].statsData.longStats.lowValue == 2


def test_create_as_with_partitions(lake, rows, hms, name):
    lake.execute(
        f"CREATE TABLE {name} PARTITIONED BY (k) STORED AS PARQUET AS"
        " SELECT 7 k, 'x' s UNION ALL SELECT NULL, 'y'"
    )
    assert rows(f"SELECT * FROM {name}") == [("x", 7), ("y", None)]
    assert "tarn.unfinished_write" not in hms.get_table(lake.database, name).parameters
    assert lake.error(f"CREATE TABLE {name} AS SELECT 1 a").code == 1050
    assert lake.execute(f"CREATE TABLE IF NOT EXISTS {name} AS SELECT 1 a") == 0


def test_failed_create_as_leaves_no_table(lake, name, tmp_path):
    (tmp_path / "theirs").write_text("1\n")
    assert lake.error(f"CREATE TABLE {name} AS SELECT 'a\\nb' s").code == 1292
    error = lake.error(f"CREATE TABLE {name} LOCATION '{tmp_path}' AS SELECT 2 a")
    assert "already holds files" in error.message
    assert (lake.error(f"SELECT * FROM {name}").code, files_under(tmp_path)) == (1146, ["theirs"])


def test_alter_columns_properties_and_name(lake, rows, hms, name):
    lake.run(
        f"CREATE TABLE {name} (a INT) PARTITIONED BY (k INT)",
        f"INSERT INTO {name} VALUES (1, 1)",
        f"ALTER TABLE {name} ADD COLUMNS (b STRING, c INT)",
        f"ALTER TABLE {name} DROP COLUMN c",
        f"INSERT INTO {name} VALUES (2, 'x', 1)",
        f"ALTER TABLE {name} CHANGE COLUMN a n BIGINT COMMENT 'wider' CASCADE",
        f"ALTER TABLE {name} SET TBLPROPERTIES ('x' = '1', 'y' = '2')",
        f"ALTER TABLE {name} UNSET TBLPROPERTIES ('x')",
        f"ALTER TABLE {name} RENAME TO {name}_b",
        f"RENAME TABLE {name}_b TO {name}_c",
    )
    assert rows(f"SELECT n, b, k FROM {name}_c") == [(1, None, 1), (2, "x", 1)]
    assert hms.get_table(lake.database, f"{name}_c").parameters.keys() & {"x", "y"} == {"y"}
    for clause, code in [
        ("DROP COLUMN n", 1235),
        ("DROP COLUMN k", 1235),
        ("ADD COLUMN k INT", 1060),
        ("SET TBLPROPERTIES ('transactional' = 'true')", 1235),
    ]:
        assert lake.error(f"ALTER TABLE {name}_c {clause}").code == code, clause


def test_many_partitions_and_rolled_files(start_server, tmp_path):
    with start_server(memory_limit="256MB").connect() as client:
        digits = "(" + " UNION ALL ".join(f"SELECT {n} n" for n in range(70)) + ")"
        numbers = f"SELECT a.n * 70 + b.n k, c.n FROM {digits} a, {digits} b, {digits} c"
        client.run(
            f"CREATE EXTERNAL CATALOG c PROPERTIES (TYPE = 'tarn', WAREHOUSE = '{tmp_path}/w')",
            "CREATE DATABASE c.d",
            "USE c.d",
            f"CREATE TABLE t PARTITIONED BY (k) STORED AS PARQUET AS SELECT k MOD 100 k, n"
            f" FROM ({numbers}) x",
            f"CREATE TABLE u TBLPROPERTIES ('write.target-file-size-bytes' = '1') AS {numbers}",
        )
        assert client.rows("SELECT k, COUNT(*) FROM t GROUP BY k ORDER BY k") == [
            (k, 49 * 70) for k in range(100)
        ]
        assert len(list(tmp_path.glob("w/*/t/*/*"))) == 100
        assert client.one("SELECT COUNT(*) FROM u") == 70**3
        assert len(list(tmp_path.glob("w/*/u/*"))) > 2


def test_old_staging_folders_are_swept(lake, table, tmp_path):
    old, young = tmp_path / ".tarn-staging_1-a", tmp_path / f".tarn-staging_{int(time.time())}-b"
    old.mkdir()
    young.mkdir()
    os.utime(old, (1, 1))
    lake.execute(f"INSERT INTO {table} VALUES (3, 1)")
    assert (old.exists(), young.exists()) == (False, True)


def test_readers_see_old_rows_new_rows_or_an_error(lake, server, hms_catalog, table):
    def write():
        with server.connect(f"{hms_catalog}.{lake.database}") as client:
            for n in range(2, 6):
                client.execute(f"INSERT OVERWRITE {table} VALUES ({n}, 1), ({n + 1}, 2)")
                client.execute(f"INSERT INTO {table} VALUES ({n}, 1), ({n + 1}, 2)")

    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write)
        while not writing.done():
            try:
                seen = lake.rows(f"SELECT a - k, COUNT(*) FROM {table} GROUP BY 1")
            except lake.connection.Error as error:
                assert error.args[0] in (1412, 11018)
            else:
                assert [count for _, count in seen] in ([2], [4])
        writing.result()


@pytest.fixture
def crash(fresh_server, proxy, lake_database, name, tmp_path):
    """Kills the server when a statement has moved its files and is about to add a partition."""
    folder = tmp_path / "table"
    with fresh_server.connect() as client:
        database = f"{client.create_hms_catalog(proxy.uri)}.{lake_database}"
        client.execute(f"USE {database}")
        create(client, name, folder)

    def run(statement):
        cut = proxy.cut(when="before", method="add_partitions_req", stay_down=True)
        with fresh_server.connect(database) as client:
            assert "unknown" in client.error(statement).message
        assert cut.fired
        fresh_server.kill()
        return folder

    def restart():
        proxy.up()
        fresh_server.start()
        return fresh_server.connect(database)

    run.restart = restart
    return run


def test_restart_finishes_an_overwrite(crash, lake, name):
    folder = crash(f"INSERT OVERWRITE {name} VALUES (10, 1), (30, 3)")
    assert "_tarn_commit_" in lake.error(f"SELECT * FROM {name}").message
    with crash.restart() as client:
        assert client.rows(f"SELECT * FROM {name} ORDER BY k") == [(10, 1), (2, 2), (30, 3)]
    assert [path for path in files_under(folder) if "tarn" in path] == []


def test_restart_reports_a_conflict_with_a_later_writer(crash, fresh_server, name):
    folder = crash(f"INSERT OVERWRITE {name} VALUES (10, 1), (30, 3)")
    (theirs,) = (folder / "k=2").iterdir()
    (folder / "k=1" / "later.orc").write_bytes(theirs.read_bytes())
    with crash.restart() as client:
        assert client.rows(f"SELECT * FROM {name} ORDER BY k, a") == [(1, 1), (2, 1), (2, 2)]
    assert "later.orc' was written or removed. It was undone" in fresh_server.log
    assert not (folder / "k=3").exists()


def test_crash_while_staging_leaves_the_table_as_it_was(crash, fresh_server, name, tmp_path):
    folder = tmp_path / "table"
    before = files_under(folder)
    digits = "(" + " UNION ALL ".join(f"SELECT {n} a" for n in range(100)) + ")"
    tables = ", ".join(f"{digits} t{n}" for n in range(5))
    fresh_server.kill()
    with ThreadPoolExecutor(1) as pool:
        insert = f"INSERT OVERWRITE {name} PARTITION (k = 1) SELECT 1 FROM {tables}"
        failure = pool.submit(crash.restart().error, insert)
        try:
            wait_until(lambda: list(folder.glob(".tarn-staging*/*")), "a staged file")
        finally:
            fresh_server.kill()
        assert failure.exception().args[0] == 2013
    crash.restart().close()
    assert files_under(folder) == before
