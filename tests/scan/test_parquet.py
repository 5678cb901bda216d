"""Parquet as Spark, Hive's SerDe and pyarrow write it."""

import os
from contextlib import contextmanager
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest

from tests.scan.tables import external, nested, unpruned, write


@contextmanager
def settings(spark, **values):
    """Sets spark.sql.* options; two underscores in a name stand for a dot."""
    keys = {f"spark.sql.{key.replace('__', '.')}": value for key, value in values.items()}
    before = {key: spark.conf.get(key) for key in keys}
    try:
        for key, value in keys.items():
            spark.conf.set(key, value)
        yield
    finally:
        for key, value in before.items():
            spark.conf.set(key, value)


def spark_writes(spark, folder, query, **values):
    with settings(spark, **values):
        spark.sql(query).coalesce(1).write.mode("append").parquet(f"file:{folder}")


@pytest.fixture(scope="module")
def shanghai(server, metastore, lake_database):
    with server.connect() as client:
        catalog = client.create_hms_catalog(metastore.uri, TIME_ZONE="Asia/Shanghai")
        client.execute(f"USE {catalog}.{lake_database}")
        yield client


def test_int96_takes_the_offset_in_force_on_each_date(spark, shanghai, lake, tmp_path):
    query = "VALUES (timestamp '1986-08-26 00:00:00'), (timestamp '2024-08-26 00:00:00'), (NULL)"
    spark_writes(spark, tmp_path, query, session__timeZone="Asia/Shanghai")
    table = external(shanghai, tmp_path, "col1 TIMESTAMP")
    sql = f"SELECT col1 FROM {table} ORDER BY 1"
    assert shanghai.column(sql) == [None, datetime(1986, 8, 26), datetime(2024, 8, 26)]
    assert shanghai.one(f"SELECT count(*) FROM {table} WHERE col1 = '1986-08-26'") == 1
    assert lake.column(sql) == [None, datetime(1986, 8, 25, 15), datetime(2024, 8, 25, 16)]


def test_int96_is_in_the_servers_zone_if_the_catalog_names_none(
    start_server, metastore, lake_database, tmp_path
):
    write(tmp_path / "f", {"t": [datetime(2024, 7, 1, 4)]}, use_deprecated_int96_timestamps=True)
    with start_server(environment={"TZ": "Asia/Tokyo"}).connect() as client:
        client.execute(f"USE {client.create_hms_catalog(metastore.uri)}.{lake_database}")
        table = external(client, tmp_path, "t TIMESTAMP")
        assert client.one(f"SELECT t FROM {table}") == datetime(2024, 7, 1, 13)


def test_a_files_own_zone_beats_the_catalogs(shanghai, tmp_path):
    instants = {"t": [datetime(2024, 7, 1, 4)]}
    old = {"use_deprecated_int96_timestamps": True}
    path = write(tmp_path / "f", instants, {"writer.time.zone": "America/New_York"}, **old)
    table = external(shanghai, tmp_path, "t TIMESTAMP")
    assert shanghai.one(f"SELECT t FROM {table}") == datetime(2024, 7, 1)

    write(path, instants, {"writer.time.zone": "Mars/Olympus"}, **old)
    error = shanghai.error(f"SELECT t FROM {table}")
    assert error.code == 11018
    assert "Mars/Olympus" in error.message


@pytest.mark.parametrize("condition", ["= %s", "<= %s", ">= %s"])
def test_instants_are_filtered_as_the_catalogs_wall_clock(shanghai, lake, tmp_path, condition):
    write(tmp_path / "f", {"t": pa.array([datetime(2024, 1, 1, 20)], pa.timestamp("us", "UTC"))})
    sql = f"SELECT t FROM {external(lake, tmp_path, 't TIMESTAMP')} WHERE t {condition}"
    for client, time in [(shanghai, datetime(2024, 1, 2, 4)), (lake, datetime(2024, 1, 1, 20))]:
        assert client.column(sql, time) == [time]


def test_wall_clock_times_do_not_move_and_nanoseconds_are_cut(shanghai, tmp_path):
    write(tmp_path / "f", {"t": pa.array([-1, 1999], pa.timestamp("ns"))})
    table = external(shanghai, tmp_path, "t TIMESTAMP")
    times = [datetime(1969, 12, 31, 23, 59, 59, 999999), datetime(1970, 1, 1, 0, 0, 0, 1)]
    assert shanghai.column(f"SELECT t FROM {table}") == times
    assert shanghai.column(f"SELECT t FROM {table} WHERE t < '1970-01-01'") == times[:1]


OLD_DAYS = ["0001-01-01", "1000-01-01", "1582-10-04", "1582-10-15", "1899-12-31", "2024-02-29"]
OLD_ROWS = "VALUES " + ", ".join(
    f"(date '{day}', timestamp '{day} 01:02:03.5', array(date '{day}'))" for day in OLD_DAYS
)
OLD_COLUMNS = "col1 DATE, col2 TIMESTAMP, col3 ARRAY<DATE>"


def check_old_rows(client, table):
    assert client.rows(f"SELECT col1, col2, col3[1] FROM {table} ORDER BY 1") == [
        (day, datetime(day.year, day.month, day.day, 1, 2, 3, 500000), day)
        for day in map(date.fromisoformat, OLD_DAYS)
    ]
    for condition in ["col1 = '1000-01-01'", "col2 = '1000-01-01 01:02:03.5'"]:
        assert client.column(f"SELECT col1 FROM {table} WHERE {condition}") == [date(1000, 1, 1)]


@pytest.mark.parametrize(
    ("mode", "stored_as"),
    [("LEGACY", "INT96"), ("LEGACY", "TIMESTAMP_MICROS"), ("CORRECTED", "INT96")],
)
def test_sparks_calendars(spark, shanghai, tmp_path, mode, stored_as):
    spark_writes(
        spark,
        tmp_path,
        OLD_ROWS,
        session__timeZone="Asia/Shanghai",
        parquet__datetimeRebaseModeInWrite=mode,
        parquet__int96RebaseModeInWrite=mode,
        parquet__outputTimestampType=stored_as,
    )
    check_old_rows(shanghai, external(shanghai, tmp_path, OLD_COLUMNS))


def test_hives_serde_has_the_hybrid_calendar_and_its_own_lists(spark, lake, name):
    spark.sql(f"CREATE TABLE {name} ({OLD_COLUMNS}) STORED AS PARQUET")
    with settings(spark, hive__convertMetastoreParquet="false"):
        spark.sql(f"INSERT INTO {name} {OLD_ROWS}")
    check_old_rows(lake, name)


def test_old_two_level_lists_and_names_without_case(spark, lake, tmp_path):
    query = """SELECT 7 AS UserId, named_struct('Zip', 1, 'City', 'Oslo') AS Addr, array(1, 2) AS N,
        array(named_struct('X', 3)) AS One, array(array(4), array(5, 6)) AS Deep,
        map('k', named_struct('V', 8)) AS M"""
    spark_writes(spark, tmp_path, query, parquet__writeLegacyFormat="true")
    table = external(
        lake,
        tmp_path,
        """addr STRUCT<city:STRING,added:INT,zip:BIGINT>, userid INT, n ARRAY<BIGINT>,
        one ARRAY<STRUCT<x:INT>>, deep ARRAY<ARRAY<INT>>, m MAP<STRING,STRUCT<v:BIGINT>>""",
    )
    expected = {
        "addr": {"city": "Oslo", "added": None, "zip": 1},
        "n": [1, 2],
        "one": [{"x": 3}],
        "deep": [[4], [5, 6]],
        "m": {"k": {"v": 8}},
    }
    for column, value in expected.items():
        assert nested(lake, f"SELECT {column} FROM {table} WHERE userid = 7") == [value]


def test_nested_values_are_reshaped_across_batches_and_filters(lake, tmp_path):
    def row(n):
        items = [None if i == 1 else {"A": i, "gone": "x"} for i in range(n % 5)]
        return None if n % 7 == 0 else items

    count = 9000
    write(tmp_path / "f", {"n": range(count), "items": [row(n) for n in range(count)]})
    table = external(lake, tmp_path, "n BIGINT, items ARRAY<STRUCT<new:STRING,a:STRING>>")
    assert nested(lake, f"SELECT items FROM {table} WHERE n % 3 = 0") == [
        row(n) and [item and {"new": None, "a": str(item["A"])} for item in row(n)]
        for n in range(0, count, 3)
    ]


@pytest.mark.parametrize(
    ("stored", "declared", "expected"),
    [
        (pa.array([Decimal("1.25")], pa.decimal128(11, 2)), "DECIMAL(11,6)", Decimal("1.250000")),
        (pa.array([Decimal("10.50")], pa.decimal128(4, 2)), "STRING", "10.5"),
        (pa.array([-7], pa.int32()), "BIGINT", -7),
        (pa.array([-7], pa.int32()), "TINYINT", -7),
        (pa.array([-7], pa.int32()), "STRING", "-7"),
        (pa.array([-7], pa.int32()), "DECIMAL(30,2)", Decimal("-7.00")),
        (pa.array([2**32 - 1], pa.uint32()), "BIGINT", 2**32 - 1),
        (pa.array([1.5], pa.float32()), "DOUBLE", 1.5),
        (pa.array([date(2024, 1, 2)]), "TIMESTAMP", datetime(2024, 1, 2)),
        (pa.array([b"a\xffb"]), "STRING", "a\ufffdb"),
        (pa.array(["żółw i kot"]), "VARCHAR(3)", "żół"),
        (pa.array(["ab   "]), "CHAR(5)", "ab"),
    ],
    ids=lambda value: str(value.type) if isinstance(value, pa.Array) else str(value),
)
def test_a_files_type_is_converted_before_any_filter(lake, tmp_path, stored, declared, expected):
    write(tmp_path / "f", {"c": pa.concat_arrays([stored, pa.nulls(1, stored.type)])})
    table = external(lake, tmp_path, f"c {declared}")
    assert repr(lake.column(f"SELECT c FROM {table}")) == repr([expected, None])
    assert lake.column(f"SELECT c FROM {table} WHERE c = %s", expected) == [expected]


@pytest.mark.parametrize(
    ("stored", "declared"),
    [
        (pa.array(["1"]), "INT"),
        (pa.array([1], pa.int64()), "INT"),
        (pa.array([300], pa.int32()), "TINYINT"),
        (pa.array([Decimal("123.5")]), "DECIMAL(3,2)"),
        (pa.array([[1]]), "BIGINT"),
        (pa.array([{"a": "x"}]), "STRUCT<a:INT>"),
    ],
    ids=lambda value: str(getattr(value, "type", value)),
)
def test_a_type_that_does_not_fit_fails_only_its_readers(lake, tmp_path, stored, declared):
    path = write(tmp_path / "f", {"c": stored, "fine": [1]})
    table = external(lake, tmp_path, f"c {declared}, fine BIGINT")
    error = lake.error(f"SELECT c FROM {table}")
    assert error.code == 11047
    assert str(path) in error.message
    assert lake.one(f"SELECT fine FROM {table}") == 1


def test_missing_columns_and_empty_files(lake, tmp_path):
    write(tmp_path / "a", {"n": [1]})
    write(tmp_path / "b", {"added": [5], "n": [2]})
    write(tmp_path / "c", {"n": pa.array([], pa.int64())})
    (tmp_path / "d").touch()
    table = external(lake, tmp_path, "n BIGINT, added BIGINT")
    assert lake.rows(f"SELECT * FROM {table}") == [(1, None), (2, 5)]
    assert lake.one(f"SELECT count(*), count(added), max(added) FROM {table}") == (2, 1, 5)
    assert lake.column(f"SELECT n FROM {table} WHERE added IS NULL") == [1]
    assert lake.column(f"SELECT n FROM {table} WHERE added < 9") == [2]


def test_nan_is_not_pruned_by_bounds_that_leave_it_out(lake, tmp_path):
    write(tmp_path / "f", {"n": [1, 2], "x": [1.0, float("nan")]})
    sql = f"SELECT n FROM {external(lake, tmp_path, 'n BIGINT, x DOUBLE')} WHERE x > 5"
    assert lake.rows(sql) == unpruned(lake, sql) == [(2,)]


def test_a_file_rewritten_with_the_same_size_and_time_is_read_anew(lake, tmp_path):
    path = write(tmp_path / "f", {"n": [1]})
    before = path.stat()
    table = external(lake, tmp_path, "n BIGINT")
    assert lake.one(f"SELECT n FROM {table} WHERE n > 0") == 1
    write(path, {"n": [2]})
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size
    assert lake.one(f"SELECT n FROM {table} WHERE n > 1") == 2


DAMAGE = {
    "truncated": lambda data: data[: len(data) // 2],
    "a few bytes": lambda data: data[:3],
    "not Parquet": lambda data: b"1,2\n" * 100,
    "footer length": lambda data: data[:-8] + b"\xff\xff\xff\x7fPAR1",
    "footer": lambda data: data[:-200] + b"\xff" * 192 + data[-8:],
    "middle cut out": lambda data: data[:100] + data[len(data) // 2 :],
    "page header": lambda data: data[:4] + b"\xff" * 40 + data[44:],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_named(lake, tmp_path, damage):
    write(tmp_path / "a", {"n": range(5000)})
    path = write(tmp_path / "b", {"n": range(5000)}, store_schema=False)
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    error = lake.error(f"SELECT sum(n) FROM {external(lake, tmp_path, 'n BIGINT')}")
    assert error.code == 11018
    assert str(path) in error.message
    assert "tarn:" not in error.message


def test_a_footer_that_was_refused_is_not_taken_for_the_next(lake, tmp_path):
    path = write(tmp_path / "f", {"n": pa.array([1], pa.int8())}, store_schema=False)
    table = external(lake, tmp_path, "n BIGINT")
    # In the schema, the physical type INT32 becomes INT64, which no 8-bit integer may have.
    path.write_bytes(path.read_bytes().replace(b"\x15\x02\x25\x02\x18", b"\x15\x04\x25\x02\x18"))
    assert lake.error(f"SELECT n FROM {table}").code == 11018
    write(path, {"n": [2]})
    assert lake.one(f"SELECT n FROM {table}") == 2


def test_hadoops_lz4(spark, lake, tmp_path):
    spark_writes(
        spark, tmp_path, "SELECT id AS n FROM range(50000)", parquet__compression__codec="lz4"
    )
    table = external(lake, tmp_path, "n BIGINT")
    assert lake.column(f"SELECT n FROM {table}") == list(range(50000))
