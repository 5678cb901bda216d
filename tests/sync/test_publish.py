"""PUBLISH TABLE: engines that read Iceberg get a local table's rows with no driver for Tarn."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from decimal import Decimal

import daft
import pytest
from pyiceberg.catalog.hive import HiveCatalog

from tests.bed.spark import spark_rows
from tests.bed.support import wait_until
from tests.iceberg_writes.support import files_under, local_path

pytestmark = pytest.mark.slow


@pytest.fixture
def load(metastore):
    catalog = HiveCatalog("hive", uri=metastore.uri)
    return lambda client, name="t_published": catalog.load_table((client.database, name))


def rows_of(table):
    """As PyIceberg reads them; Daft must agree."""
    rows = sorted(table.scan().to_arrow().to_pylist(), key=lambda row: row["id"])
    assert daft.read_iceberg(table).sort("id").to_arrow().to_pylist() == rows
    return rows


def detail(client):
    rows = client.rows("SHOW SYNC STATUS")
    return next(row[3] for row in rows if row[:3] == (client.database, "t", "synced"))


def test_every_type(synced, load, spark):
    synced.run(
        """CREATE TABLE t (id INT PRIMARY KEY, flag BOOLEAN, tiny TINYINT, huge BIGINT UNSIGNED,
            bits BIT(9), y YEAR, f FLOAT, n DECIMAL(10,2), day DATE, span TIME, wall DATETIME(3),
            instant TIMESTAMP, c CHAR(3), e ENUM('a', 'b'), j JSON, b VARBINARY(4))""",
        """INSERT INTO t VALUES (1, true, -5, 18446744073709551615, 257, 2025, 0.5, 1.25,
            '2025-01-14', '100:00:01', '2025-01-14 12:00:00.5', '2025-01-14 12:00:00', 'ü', 'b',
            '[1]', x'00ff')""",
        "PUBLISH TABLE t",
    )
    expected = [1, True, -5, Decimal(2**64 - 1), 257, 2025, 0.5, Decimal("1.25"), date(2025, 1, 14)]
    expected += ["100:00:01", datetime(2025, 1, 14, 12, 0, 0, 500000)]
    expected += [datetime(2025, 1, 14, 12, tzinfo=UTC), "ü", "b", "[1]", b"\x00\xff"]
    table = load(synced)
    assert [list(row.values()) for row in rows_of(table)] == [expected]
    assert table.format_version == 2
    sql = f"SELECT id, huge FROM iceberg.{synced.database}.t_published"
    assert spark_rows(spark, sql) == synced.rows("SELECT id, huge FROM t_published")


def test_alter_carries_over(synced, load):
    synced.run(
        "CREATE TABLE t (id INT, a TEXT, b INT, c INT)",
        "INSERT INTO t VALUES (1, 'x', 2, 3)",
        "PUBLISH TABLE t",
        "ALTER TABLE t RENAME COLUMN a TO z",
        "PUBLISH TABLE t",
    )
    assert rows_of(load(synced)) == [{"id": 1, "z": "x", "b": 2, "c": 3}]
    synced.run("ALTER TABLE t DROP COLUMN c", "PUBLISH TABLE t")
    assert rows_of(load(synced)) == [{"id": 1, "z": "x", "b": 2}]
    synced.run(
        "ALTER TABLE t ADD COLUMN c TEXT, MODIFY id BIGINT, MODIFY b TEXT",
        "INSERT INTO t VALUES (5000000000, 'y', 'two', 'new')",
        "PUBLISH TABLE t",
    )
    table = load(synced)
    assert rows_of(table) == [
        {"id": 1, "z": "x", "b": "2", "c": None},
        {"id": 5000000000, "z": "y", "b": "two", "c": "new"},
    ]
    assert [field.field_id for field in table.schema().fields] == [1, 2, 5, 6]


def test_only_a_change_makes_a_snapshot_and_old_ones_expire(synced, load, tmp_path):
    publish = f"PUBLISH TABLE t AS copy LOCATION 'file:{tmp_path}'"
    synced.run("CREATE TABLE t (id INT, n INT)", publish)
    assert load(synced, "copy").scan().to_arrow().num_rows == 0
    synced.run("INSERT INTO t VALUES (1, 0), (2, 1)", publish)
    before = files_under(tmp_path)
    synced.run(publish, "UPDATE t SET n = n + 1", "UPDATE t SET n = n - 1", publish)
    assert files_under(tmp_path) == before
    for _ in range(11):
        synced.run("UPDATE t SET n = 1 - n", publish)
    table = load(synced, "copy")
    assert len(table.snapshots()) == 10
    assert rows_of(table) == [{"id": 1, "n": 1}, {"id": 2, "n": 0}]
    needed = {
        local_path(task.file.file_path)
        for snapshot in table.snapshots()
        for task in table.scan(snapshot_id=snapshot.snapshot_id).plan_files()
    }
    assert files_under(tmp_path / "data") == needed
    assert len(list(tmp_path.rglob("snap-*"))) == 10


def test_a_snapshot_beside_a_writer_is_of_one_moment(synced, module_server):
    stop = threading.Event()

    def transfer():
        with module_server.connect(synced.database) as client:
            while not stop.is_set():
                client.run("BEGIN", "UPDATE t SET n = n - 1 WHERE id = 1")
                client.run("INSERT INTO t VALUES (2, 1)", "COMMIT")

    synced.run("CREATE TABLE t (id INT, n INT)", "INSERT INTO t VALUES (1, 0)")
    counts = set()
    with ThreadPoolExecutor() as pool:
        writer = pool.submit(transfer)
        try:
            while len(counts) < 5 and not writer.done():
                synced.execute("PUBLISH TABLE t")
                count, total = synced.one("SELECT COUNT(*), SUM(n) FROM t_published")
                assert total == 0
                counts.add(count)
        finally:
            stop.set()
        writer.result()


def test_the_schedule_survives_a_restart_and_an_outage(fresh_server, proxy, proxied, load):
    def published(client):
        return sorted(load(client).scan().to_arrow()["id"].to_pylist())

    proxied.run("CREATE TABLE t (id INT)", "CREATE TABLE u (id INT)")
    proxied.run("PUBLISH TABLE t EVERY 1 SECOND", "PUBLISH TABLE u EVERY 1 SECOND")
    with fresh_server.restart(kill=True).connect(proxied.database) as client:
        proxy.down()
        client.execute("INSERT INTO t VALUES (1)")
        wait_until(lambda: "was not published" in fresh_server.log)
        proxy.up()
        wait_until(lambda: published(client) == [1], interval=0.2)
        wait_until(
            lambda: re.fullmatch(r"published as t_published \d+ s ago, every 1 s", detail(client))
        )

        client.run("UNPUBLISH TABLE t", "INSERT INTO t VALUES (2)")
        assert detail(client) == ""
        # Each round of the schedule shows in the other table.
        for number in (1, 2):
            client.execute(f"INSERT INTO u VALUES ({number})")
            wait_until(
                lambda n=number: client.one("SELECT max(id) FROM u_published") == n, interval=0.2
            )
        assert published(client) == [1]
        client.execute("DROP TABLE u")
        assert client.one("SELECT count(*) FROM u_published") == 2


def test_refuses_a_table_that_someone_else_has_committed_to(synced, spark, load):
    synced.run("CREATE TABLE t (id INT)", "CREATE TABLE u (id INT)", "PUBLISH TABLE t")
    assert "not published from this table" in synced.error("PUBLISH TABLE u AS t_published").message
    spark.sql(f"INSERT INTO iceberg.{synced.database}.t_published VALUES (7)")
    synced.execute("INSERT INTO t VALUES (1)")
    assert "someone else has committed" in synced.error("PUBLISH TABLE t").message
    assert rows_of(load(synced)) == [{"id": 7}]


def test_a_table_older_than_sync_to_a_tarn_catalog(fresh_server, tmp_path):
    with fresh_server.connect() as client:
        client.use_fresh_database()
        client.run(
            "CREATE TABLE t AS SELECT 1 AS id",
            f"CREATE EXTERNAL CATALOG c PROPERTIES (TYPE = 'tarn', WAREHOUSE = 'file:{tmp_path}')",
        )
        with client.syncing_to("c"):
            client.run("PUBLISH TABLE t", "INSERT INTO t VALUES (2)", "PUBLISH TABLE t")
            assert client.column("SELECT id FROM t_published ORDER BY 1") == [1, 2]


def test_what_cannot_be_published(synced):
    synced.run("CREATE TABLE t (id INT)", "CREATE VIEW v AS SELECT 1")
    assert synced.error("PUBLISH TABLE nothing").code == 1146
    assert synced.error("PUBLISH TABLE v").code == 1347
    assert synced.error("PUBLISH TABLE t AS t").code == 1050
    assert synced.error("PUBLISH TABLE t AS `a b`").code == 1103
    with synced.sync_off():
        assert synced.error("PUBLISH TABLE t").code == 1290
