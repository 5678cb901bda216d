"""Files from ORC's Java library: through Spark, Hive's SerDe, and directly in other zones."""

import json
import subprocess
from datetime import date, datetime
from pathlib import Path

import pyarrow
import pytest

from tests.bed.service import SPARK_HOME
from tests.bed.spark import spark_rows
from tests.orc.tables import rows_either_way

ZONES = ["Asia/Shanghai", "America/Los_Angeles", "Australia/Lord_Howe", "GMT+05:30", "UTC"]
TIMES = [
    "0001-01-01 00:00:00",
    "1000-01-01 12:00:00.25",
    "1582-10-15 00:00:00",
    "1899-06-01 00:00:00",
    "1900-06-01 00:00:00",
    "1960-02-03 04:05:06.000007",
    "1969-12-31 23:59:58.5",
    "1986-08-26 00:00:00",
    "2024-03-10 03:30:00",
    "2024-08-26 00:00:00",
    "2024-11-03 01:30:00",
    "2024-11-03 02:30:00",
    "2200-07-01 00:00:00.123456",
]
COLUMNS = {
    "id": ("bigint", "id"),
    "flag": ("boolean", "IF(id % 7 = 0, NULL, id % 3 = 0)"),
    "tiny": ("tinyint", "CAST(id % 200 - 100 AS TINYINT)"),
    "scattered": ("int", "hash(id)"),
    "ratio": ("double", "id / 8"),
    "amount": ("decimal(12,3)", "CAST(IF(id % 11 = 0, NULL, id / 8 - 100) AS DECIMAL(12,3))"),
    "huge": ("decimal(38,4)", "CAST(concat(id, repeat('0', id % 30)) AS DECIMAL(38,4))"),
    "day": ("date", "date_add(DATE '1969-01-01', CAST(id AS INT))"),
    "moment": ("timestamp", "timestamp_millis(id * 123456789 - 99950000000)"),
    "word": ("string", "IF(id % 5 = 0, NULL, concat('a word, número ', id % 9))"),
    "line": ("string", "concat(md5(CAST(id AS STRING)), '湖')"),
    "pairs": (
        "array<struct<n:bigint>>",
        "array_repeat(named_struct('n', id), CAST(id % 3 AS INT))",
    ),
}


def assert_read_and_found(lake, name, column, values):
    rows = lake.rows(f"SELECT DISTINCT id, {column} FROM {name} ORDER BY id")
    assert rows == list(enumerate(values))
    for number, value in enumerate(values):
        found = lake.column(f"SELECT DISTINCT id FROM {name} WHERE {column} = %s", value)
        assert found == [number], value


@pytest.fixture(scope="module")
def java_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("java")
    program = Path(__file__).with_name("WriteFiles.java")
    command = ["java", "-XX:TieredStopAtLevel=1", "-cp", f"{SPARK_HOME}/jars/*", program]
    subprocess.run([*command, folder, ",".join(ZONES), *TIMES], check=True)
    return folder


@pytest.mark.parametrize("zone", ZONES)
def test_times_are_as_the_writer_saw_them(lake, tables, java_files, zone):
    name = tables.over(java_files / zone.replace(":", ""), {"id": "int", "moment": "timestamp"})
    assert_read_and_found(lake, name, "moment", list(map(datetime.fromisoformat, TIMES)))


def test_an_unknown_zone_is_named(lake, tables):
    name, path = tables.write({"n": [1], "moment": [datetime(2024, 1, 1)]})
    path.write_bytes(path.read_bytes().replace(b"GMT", b"XYZ"))
    assert lake.column(f"SELECT n FROM {name}") == [1]
    code, message = lake.error(f"SELECT moment FROM {name}")
    assert (code, "unknown zone XYZ" in message) == (11018, True), message


def test_old_dates_are_unchanged_in_either_calendar(spark, lake, tables, tmp_path):
    days = [date(1, 1, 1), date(1000, 1, 1), date(1582, 10, 4), date(1582, 10, 15)]
    rows = ", ".join(f"({i}, DATE '{day}')" for i, day in enumerate(days))
    frame = spark.sql(f"SELECT * FROM VALUES {rows} AS t (id, day)").repartition(len(days), "id")
    frame.write.option("orc.bloom.filter.columns", "day").orc(str(tmp_path / "hybrid"))
    hybrid = tables.over(tmp_path / "hybrid", {"id": "int", "day": "date"})
    proleptic, _ = tables.write({"id": range(len(days)), "day": days}, row_index_stride=1)
    for name in [hybrid, proleptic]:
        assert_read_and_found(lake, name, "day", days)


def test_instants_and_local_times_from_other_writers(spark, lake, tables, tmp_path):
    moments = [datetime(1960, 1, 1, 0, 0, 0, 500000), datetime(2024, 8, 26, 1, 2, 3, 4)]
    rows = ", ".join(f"({i}, TIMESTAMP_NTZ '{moment}')" for i, moment in enumerate(moments))
    spark.sql(f"SELECT * FROM VALUES {rows} AS t (id, moment)").write.orc(str(tmp_path / "local"))
    local = tables.over(tmp_path / "local", {"id": "int", "moment": "timestamp"})
    column = pyarrow.array(moments, pyarrow.timestamp("us", "UTC"))
    instants, _ = tables.write({"id": [0, 1], "moment": column})
    for name in [local, instants]:
        assert_read_and_found(lake, name, "moment", moments)


@pytest.fixture(scope="module")
def sample(spark):
    """A query for Spark, and its rows."""
    selected = ", ".join(f"{sql} AS {name}" for name, (_, sql) in COLUMNS.items())
    query = f"SELECT {selected} FROM range(0, 5000, 1, 1)"
    return query, spark_rows(spark, f"SELECT * EXCEPT (pairs), to_json(pairs) FROM ({query})")


def parsed(rows):
    return [(*row[:-1], json.loads(row[-1])) for row in rows]


@pytest.mark.parametrize(
    ("version", "compression"), [("0.11", "zlib"), ("0.12", "lz4"), ("0.12", "none")]
)
def test_agrees_with_spark(spark, lake, tables, sample, tmp_path, version, compression):
    query, rows = sample
    options = {
        "compression": compression,
        "orc.write.format": version,
        "orc.compress.size": 1000,
        "orc.row.index.stride": 1000,
        "orc.bloom.filter.columns": ",".join(list(COLUMNS)[:-1]),
    }
    spark.sql(query).write.options(**options).orc(str(tmp_path / "t"))
    name = tables.over(tmp_path / "t", {column: kind for column, (kind, _) in COLUMNS.items()})
    assert parsed(lake.rows(f"SELECT * FROM {name} ORDER BY id")) == parsed(rows)
    for place, column in enumerate(list(COLUMNS)[:-1]):
        wanted = [rows[1234][place], rows[4321][place]]
        found = lake.rows(f"SELECT * FROM {name} WHERE {column} IN (%s, %s) ORDER BY id", *wanted)
        assert parsed(found) == parsed(row for row in rows if row[place] in wanted), column


def test_hives_serde_pads_char_but_filters_find_it(spark, lake, name):
    spark.sql(f"CREATE TABLE {name} (code CHAR(5), note VARCHAR(5)) STORED AS ORC")
    spark.conf.set("spark.sql.hive.convertMetastoreOrc", "false")
    try:
        spark.sql(f"INSERT INTO {name} VALUES ('ab', 'c ')")
    finally:
        spark.conf.unset("spark.sql.hive.convertMetastoreOrc")
    assert rows_either_way(lake, f"SELECT * FROM {name} WHERE code = 'ab'") == [("ab", "c ")]


def test_lzo_is_refused_by_name(spark, lake, tables, tmp_path):
    spark.range(1).write.option("compression", "lzo").orc(str(tmp_path / "t"))
    code, message = lake.error(f"SELECT id FROM {tables.over(tmp_path / 't', {'id': 'bigint'})}")
    assert (code, "LZO" in message) == (1235, True), message


def test_encryption_is_refused_by_name(lake, tables, java_files):
    name = tables.over(java_files / "encrypted", {"id": "int"})
    code, message = lake.error(f"SELECT id FROM {name}")
    assert (code, "encryption" in message) == (1235, True), message


def test_the_last_second_of_1969_reads_as_in_spark(spark, lake, tables, tmp_path):
    """The writer stores it just as it does the second after."""
    spark.sql("SELECT TIMESTAMP '1969-12-31 23:59:59.5' AS moment").write.orc(str(tmp_path / "t"))
    [expected] = spark.read.orc(str(tmp_path / "t")).first()
    name = tables.over(tmp_path / "t", {"moment": "timestamp"})
    assert lake.column(f"SELECT moment FROM {name} WHERE moment = %s", expected) == [expected]
