"""INSERT into Parquet tables: Spark reads equal values, and a failure leaves nothing."""

from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from decimal import Decimal

import pytest

from tests.bed.spark import spark_rows
from tests.bed.support import wait_until
from tests.hive.warehouse import add_partitions, files_under, folder_of, register, storage


@pytest.fixture
def table(lake, name, tmp_path):
    lake.execute(
        f"CREATE EXTERNAL TABLE {name} (a INT, b VARCHAR(3)) PARTITIONED BY (s STRING, n INT)"
        f" STORED AS PARQUET LOCATION '{tmp_path}'"
    )
    return name


def test_spark_reads_every_type(lake, spark, connect_catalog, metastore):
    lake.execute(
        "CREATE TABLE every (b BOOLEAN, i1 TINYINT, i2 SMALLINT, i4 INT, i8 BIGINT, f FLOAT,"
        " d DOUBLE, m1 DECIMAL(4,2), m2 DECIMAL(18,0), m3 DECIMAL(38,10), s STRING, v VARCHAR(3),"
        " y BINARY, day DATE, t TIMESTAMP) STORED AS PARQUET"
    )
    numbers = (True, -128, 32767, -(2**31), 2**63 - 1, 1.5, 1e-300)
    decimals = (Decimal("-99.99"), Decimal(10**18 - 1), Decimal("1" * 28 + ".0000000001"))
    rows = [
        (*numbers, *decimals, "é\0'☃", "abc", b"\xff\0", date(1, 1, 1), moment)
        for moment in [datetime(1000, 1, 1, 0, 0, 0, 1), datetime(1969, 12, 31, 23, 59, 59, 500000)]
    ]
    rows += [(None,) * 14 + (datetime(2025, 1, 14, 12),)]
    client = connect_catalog(metastore.uri)
    client.execute("SET time_zone = '+08:00'")
    assert client.execute("INSERT INTO every VALUES %s, %s, %s", *rows) == 3
    assert spark_rows(spark, "SELECT * FROM every ORDER BY t") == rows
    assert spark_rows(spark, "SELECT COUNT(*) FROM every WHERE m1 < 0 AND s > 'a'") == [(2,)]
    assert lake.rows("SELECT * FROM every ORDER BY t") == rows


@pytest.fixture(scope="module")
def moments(spark):
    spark.sql(
        "CREATE TABLE moments STORED AS PARQUET AS SELECT t, array(t, NULL) a, map(t, t) m,"
        " named_struct('x', 1, 'inner', array(named_struct('t', t))) s"
        " FROM VALUES (TIMESTAMP'1986-08-26 00:00:00') v(t) UNION ALL SELECT NULL, NULL, NULL, NULL"
    )
    return spark_rows(spark, "SELECT CAST(struct(*) AS STRING) FROM moments ORDER BY t")


@pytest.mark.parametrize("zone", ["UTC", "Asia/Shanghai", "-03:30"])
def test_timestamps_are_stored_in_the_catalogs_zone(
    lake, spark, connect_catalog, metastore, hms_catalog, moments, name, zone
):
    client = connect_catalog(metastore.uri, TIME_ZONE=zone)
    client.run(
        f"CREATE TABLE {name} (t TIMESTAMP, a ARRAY<TIMESTAMP>, m MAP<TIMESTAMP, TIMESTAMP>,"
        " s STRUCT<x: INT, `inner`: ARRAY<STRUCT<t: TIMESTAMP>>>) STORED AS PARQUET",
        f"INSERT INTO {name} SELECT * FROM {hms_catalog}.{lake.database}.moments",
    )
    assert lake.rows(f"SELECT * FROM {name} ORDER BY t") == lake.rows(
        "SELECT * FROM moments ORDER BY t"
    )
    spark.conf.set("spark.sql.session.timeZone", zone)
    try:
        read = spark_rows(spark, f"SELECT CAST(struct(*) AS STRING) FROM {name} ORDER BY t")
    finally:
        spark.conf.set("spark.sql.session.timeZone", "UTC")
    assert read == moments


def test_time_that_the_zone_skips_is_refused(connect_catalog, metastore, name):
    client = connect_catalog(metastore.uri, TIME_ZONE="Europe/Berlin")
    client.execute(f"CREATE TABLE {name} (t TIMESTAMP) STORED AS PARQUET")
    error = client.error(f"INSERT INTO {name} VALUES ('2024-03-31 02:30:00')")
    assert (error.code, "Europe/Berlin" in error.message) == (1292, True)


def test_static_and_dynamic_partitions(lake, spark, hms, table, tmp_path):
    lake.run(
        f"INSERT INTO {table} PARTITION (n = '07', s = '1:2') VALUES (1, 'x')",
        f"INSERT INTO TABLE {table} PARTITION (s = 'a/b', n) SELECT 2, 'y', 8",
        f"INSERT INTO {table} VALUES (3, NULL, 'NULL', NULL), (4, NULL, '', -1)",
        f"INSERT INTO {table} (n, a, s) VALUES (7, 5, '1:2'), (7, 6, '../ é%')",
        f"INSERT INTO {table} PARTITION (s = 'empty', n = 0) SELECT 1, 'x' WHERE false",
    )
    assert lake.execute(f"INSERT INTO {table} SELECT * FROM {table} WHERE a > 9") == 0
    expected = [
        (1, "x", "1:2", 7),
        (2, "y", "a/b", 8),
        (3, None, "NULL", None),
        (4, None, None, -1),
        (5, None, "1:2", 7),
        (6, None, "../ é%", 7),
    ]
    assert spark_rows(spark, f"SELECT * FROM {table} ORDER BY a") == expected
    partition = hms.get_partition(lake.database, table, ["1:2", "7"])
    assert partition.sd.location == f"file:{tmp_path}/s=1%3A2/n=7"
    assert lake.column(f"SHOW PARTITIONS {table} PARTITION (n = 0)") == ["s=empty/n=0"]
    spark.sql(f"INSERT INTO {table} VALUES (7, 'z', '1:2', 7)")
    assert lake.rows(f"SELECT * FROM {table} ORDER BY a") == [*expected, (7, "z", "1:2", 7)]
    assert not list(tmp_path.glob(".tarn*"))


def test_sparks_own_tables_take_rows(lake, spark):
    spark.sql(
        "CREATE TABLE theirs (At TIMESTAMP, Wall TIMESTAMP_NTZ, Day DATE, Flag BOOLEAN)"
        " USING parquet PARTITIONED BY (Day, Flag)"
    )
    noon = datetime(2025, 1, 14, 12)
    lake.execute("INSERT INTO theirs VALUES %s", (noon, noon, noon.date(), True))
    assert spark_rows(spark, "SELECT * FROM theirs WHERE Flag") == [(noon, noon, noon.date(), True)]


@pytest.mark.parametrize(
    ("rest", "code"),
    [
        ("VALUES (1, 'x', 'a', 1), (2, 'too long', 'a', 2)", 1406),
        ("VALUES (1, 'x', 'a', 1), (9999999999, 'x', 'a', 2)", 1264),
        ("VALUES (1, 'x', 'a', 1), (2, 'x', 'a\\0b', 2)", 1292),
        ("VALUES (1, 'x', 'a', 1), (2, 'x', REPEAT('z', 300), 2)", None),
        ("VALUES (1, 'x')", 1136),
        ("(a, s) VALUES (1, 'x')", 1364),
        ("PARTITION (n = 1) (s, n) VALUES ('x', 1)", 1110),
        ("PARTITION (n = 'x') VALUES (1, 'x', 'x')", 1292),
        ("VALUES (1, 'x', 'a', 1) ON DUPLICATE KEY UPDATE a = 2", 1235),
    ],
)
def test_failure_leaves_nothing(lake, table, tmp_path, rest, code):
    error = lake.error(f"INSERT INTO {table} {rest}")
    assert code in (error.code, None), error
    assert (files_under(tmp_path), lake.rows(f"SHOW PARTITIONS {table}")) == ([], [])


def test_partition_that_cannot_be_made_undoes_the_others(lake, table, tmp_path):
    lake.execute(f"INSERT INTO {table} VALUES (0, 'x', 'a', 1)")
    (tmp_path / "s=m").touch()
    before = files_under(tmp_path)
    values = ", ".join(f"(1, 'x', '{letter}', 1)" for letter in "abmyz")
    assert "s=m" in lake.error(f"INSERT INTO {table} VALUES {values}").message
    assert files_under(tmp_path) == before


def test_partition_that_the_metastore_rejects_undoes_the_others(lake, table, tmp_path):
    """Its name fits folders, but not the 767 characters that the metastore has for it."""
    keys = ", ".join(f"k{n} STRING" for n in range(4))
    lake.run(
        f"CREATE TABLE {table}_deep (a INT) PARTITIONED BY ({keys}) STORED AS PARQUET"
        f" LOCATION '{tmp_path}'",
        f"INSERT INTO {table}_deep VALUES (1, 'a', 'a', 'a', 'a')",
    )
    before = files_under(tmp_path)
    rows = (2, *"aaaa"), (3, *["z" * 220] * 4)
    assert lake.error(f"INSERT INTO {table}_deep VALUES %s, %s", *rows).code == 11101
    assert files_under(tmp_path) == before


def test_killed_insert_leaves_nothing(lake, server, hms_catalog, table, tmp_path):
    with server.connect(f"{hms_catalog}.{lake.database}") as victim, ThreadPoolExecutor(1) as pool:
        digits = "(" + " UNION ALL ".join(f"SELECT {n} a" for n in range(100)) + ")"
        tables = ", ".join(f"{digits} t{n}" for n in range(5))
        failure = pool.submit(
            victim.error,
            f"INSERT INTO {table} PARTITION (s = 's', n = 1) SELECT 1, 'x' FROM {tables}",
        )
        wait_until(lambda: list(tmp_path.glob(".tarn-staging*/*")), "a staged file")
        lake.execute(f"KILL QUERY {victim.connection.thread_id()}")
        assert failure.result().code == 1317
    assert files_under(tmp_path) == []


def test_lost_reply_is_looked_into(connect_catalog, proxy, table):
    client = connect_catalog(proxy.uri)
    cut = proxy.cut(when="after", method="add_partitions_req")
    assert client.execute(f"INSERT INTO {table} VALUES (1, 'x', 'a', 1)") == 1
    assert cut.fired
    assert client.one(f"SELECT COUNT(*) FROM {table}") == 1


def test_unknown_outcome_deletes_nothing(lake, connect_catalog, proxy, table):
    client = connect_catalog(proxy.uri)
    proxy.cut(when="after", method="add_partitions_req", stay_down=True)
    assert "unknown" in client.error(f"INSERT INTO {table} VALUES (1, 'x', 'a', 1)").message
    assert lake.one(f"SELECT COUNT(*) FROM {table}") == 1


def test_concurrent_inserts_into_one_new_partition(lake, server, hms_catalog, table):
    def insert(number):
        with server.connect(f"{hms_catalog}.{lake.database}") as client:
            client.execute(f"INSERT INTO {table} VALUES ({number}, 'x', 'a', 1)")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(insert, range(8)))
    assert lake.column(f"SELECT a FROM {table} ORDER BY a") == list(range(8))


def test_refused_while_local_writes_are_uncommitted(db, lake, hms_catalog, table):
    insert = f"INSERT INTO {hms_catalog}.{lake.database}.{table} SELECT a, 'x', 's', 1 FROM t"
    db.run("CREATE TABLE t (a INT)", "BEGIN", "INSERT INTO t VALUES (1)")
    assert "COMMIT" in db.error(insert).message
    db.run("COMMIT", "BEGIN", insert, "ROLLBACK")
    assert lake.column(f"SELECT a FROM {table}") == [1]


def test_other_writes_are_refused_by_name(lake, hms, table, tmp_path):
    bucketed = storage(tmp_path / "bucketed", {"a": "int"})
    bucketed.numBuckets, bucketed.bucketCols = 2, ["a"]
    register(hms, lake.database, f"{table}_b", bucketed)
    text = storage(tmp_path / "text", {"a": "int", "b": "varchar(3)"}, "text")
    add_partitions(hms, lake.database, table, {("text", "1"): text})
    for statement, word in [
        (f"INSERT INTO {table}_b VALUES (1)", "bucketed"),
        (f"INSERT INTO {table} VALUES (1, 'x', 'text', 1)", "s=text/n=1"),
        (f"UPDATE {table} SET a = 1", table),
        (f"DELETE FROM {table}", table),
    ]:
        error = lake.error(statement)
        assert (error.code, word in error.message) == (1235, True), error
    assert files_under(folder_of(hms.get_table(lake.database, table))) == ["bucketed", "text"]
