"""Partitions are what the metastore says they are, and pruning them changes no answer."""

from datetime import date, datetime
from decimal import Decimal

import pytest

from tests.hive.warehouse import add_partitions, register, storage, write_parquet

AWKWARD = ["a+b", "a b", "a/b", "50%", "1:2", "01", "1", "%41", "A", "a=b", "a.*", "it's", "é☃"]
COLUMNS = {"a": "bigint"}
FETCHES = ("get_partitions_by_names", "get_partitions_by_names_req")


@pytest.fixture(scope="module")
def awkward(spark):
    spark.sql("CREATE TABLE awkward (a INT) PARTITIONED BY (k STRING) STORED AS PARQUET")
    frame = spark.createDataFrame(list(enumerate([*AWKWARD, None])), "a int, k string")
    frame.coalesce(1).write.insertInto("awkward")
    return "awkward"


def test_values_stay_distinct_and_intact(rows, awkward):
    assert dict(rows("SELECT a, k FROM awkward")) == dict(enumerate([*AWKWARD, None]))
    for number, value in enumerate(AWKWARD):
        assert rows("SELECT a FROM awkward WHERE k = %s", value) == [(number,)]


def test_default_partition_is_null(rows, awkward):
    assert rows("SELECT a, k FROM awkward WHERE k IS NULL") == [(len(AWKWARD), None)]
    assert rows("SELECT a FROM awkward WHERE k = '__HIVE_DEFAULT_PARTITION__'") == []
    assert rows("SELECT COUNT(*) FROM awkward WHERE k <> 'A'") == [(len(AWKWARD) - 1,)]


def test_show_partitions_agrees_with_spark(lake, spark, awkward):
    names = [row[0] for row in spark.sql("SHOW PARTITIONS awkward").collect()]
    assert lake.column("SHOW PARTITIONS awkward") == sorted(names)
    assert lake.column("SHOW PARTITIONS awkward PARTITION (k = '1:2')") == ["k=1%3A2"]


def test_keys_of_each_type(rows, spark):
    spark.sql(
        "CREATE TABLE typed (a INT) PARTITIONED BY (d DATE, t TIMESTAMP, m DECIMAL(5,2), b BOOLEAN,"
        " c CHAR(3), f DOUBLE) STORED AS PARQUET"
    )
    spark.sql(
        "INSERT INTO typed VALUES"
        " (1, DATE'2024-02-29', TIMESTAMP'2024-01-02 03:04:05.5', 1.5, true, 'x', -1e10)"
    )
    moment = datetime(2024, 1, 2, 3, 4, 5, 500000)
    assert rows(
        "SELECT * FROM typed WHERE d > '2024-02-01' AND t < '2024-01-02 03:04:06' AND m = 1.5"
        " AND b AND c = 'x' AND f < 0"
    ) == [(1, date(2024, 2, 29), moment, Decimal("1.50"), 1, "x", -1e10)]


def _partitioned(hms, lake, name, folder, key_type, texts):
    """Partition number n is in the folder n, and holds the row n."""
    register(hms, lake.database, name, storage(folder, COLUMNS), {"p": key_type})
    parts = {(text,): storage(folder / str(n), COLUMNS) for n, text in enumerate(texts)}
    add_partitions(hms, lake.database, name, parts)
    for n in range(len(texts)):
        write_parquet(folder / str(n) / "f", a=[n])


def test_values_and_locations_come_from_the_metastore(rows, lake, hms, name, tmp_path):
    _partitioned(hms, lake, name, tmp_path, "int", ["20230416"])
    write_parquet(tmp_path / "p=1/f", a=[-1])
    write_parquet(tmp_path / "p=20230416/f", a=[-2])
    assert rows(f"SELECT * FROM {name}") == [(0, 20230416)]


def test_integer_keys_compare_as_numbers(rows, lake, hms, name, tmp_path):
    _partitioned(hms, lake, name, tmp_path, "int", ["9", "10", "010", "zz", "-3"])
    assert rows(f"SELECT a FROM {name} WHERE p > 9") == [(1,), (2,)]
    assert rows(f"SELECT a FROM {name} WHERE p = 10") == [(1,), (2,)]
    assert rows(f"SELECT a FROM {name} WHERE ABS(p) MOD 3 = 0") == [(0,), (4,)]
    assert lake.column(f"SELECT a FROM {name} WHERE p IS NULL") == [3]
    assert "p=zz" in lake.warnings()[0][2]


def test_outer_join_keeps_its_preserved_rows(rows, lake, hms, name, tmp_path):
    _partitioned(hms, lake, name, tmp_path, "int", ["9", "10"])
    join = f"SELECT l.p, r.p FROM {name} l LEFT JOIN {name} r ON l.a = r.a AND"
    assert rows(f"{join} l.p > 9") == [(10, 10), (9, None)]
    assert rows(f"{join} r.p > 9") == [(10, 10), (9, None)]


def test_missing_folder_is_empty_with_a_warning(lake, hms, name, tmp_path):
    _partitioned(hms, lake, name, tmp_path, "int", ["1", "2"])
    (tmp_path / "1").rename(tmp_path / "moved")
    assert lake.column(f"SELECT p FROM {name}") == [1]
    [(_, _, message)] = lake.warnings()
    assert "p=2" in message and str(tmp_path / "1") in message


@pytest.fixture(scope="module")
def many(hms, lake, tmp_path_factory):
    """Every partition but the last shares one folder of one row; that one is damaged."""
    folder = tmp_path_factory.mktemp("many")
    write_parquet(folder / "good/f", a=[1])
    register(hms, lake.database, "many", storage(folder, COLUMNS), {"p": "int"})
    parts = {(str(n),): storage(folder / "good", COLUMNS) for n in range(100, 400)}
    add_partitions(hms, lake.database, "many", parts | {("999",): storage(folder / "bad", COLUMNS)})
    (folder / "bad/f").write_bytes(b"damaged")


def test_only_surviving_partitions_are_fetched_and_read(many, connect_catalog, proxy):
    client = connect_catalog(proxy.uri)
    assert client.one("SELECT SUM(a) FROM many WHERE p = -1") is None
    assert proxy.count(*FETCHES) == 0
    assert client.one("SELECT SUM(a) FROM many WHERE p MOD 100 = 7") == 3
    assert proxy.count(*FETCHES) == 1
    proxy.reset()
    assert client.one("SELECT SUM(a) FROM many WHERE p < 999") == 300
    assert proxy.count(*FETCHES) < 10
    assert client.error("SELECT SUM(a) FROM many").code == 11018
    plan = "\n".join(client.column("EXPLAIN SELECT a FROM many WHERE p IN (100, 101)"))
    assert "partitions 2 kept, 299 skipped" in plan


def test_limit_does_not_list_every_partition(lake, hms, name, tmp_path):
    """The last partition is outside the file roots, so that listing it fails."""
    write_parquet(tmp_path / "f", a=[1])
    register(hms, lake.database, name, storage(tmp_path, COLUMNS), {"p": "int"})
    parts = {(str(n),): storage(tmp_path, COLUMNS) for n in range(100, 200)}
    outside = tmp_path.parents[1] / name
    add_partitions(hms, lake.database, name, parts | {("999",): storage(outside, COLUMNS)})
    outside.rmdir()
    assert lake.column(f"SELECT a FROM {name} LIMIT 3") == [1, 1, 1]
    assert "--file-root" in lake.error(f"SELECT a FROM {name}").message


def test_max_scan_partitions(many, connect_catalog, proxy):
    client = connect_catalog(proxy.uri)
    client.execute("SET max_scan_partitions = 10")
    assert "max_scan_partitions" in client.error("SELECT SUM(a) FROM many WHERE p <= 110").message
    assert proxy.count(*FETCHES) == 0
    assert client.one("SELECT SUM(a) FROM many WHERE p < 110") == 10
