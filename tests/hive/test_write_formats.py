"""Spark reads what Tarn writes in each format, also under filters, and goes on writing."""

from datetime import date, datetime
from decimal import Decimal

import pyarrow.orc
import pytest

from tests.bed.spark import spark_rows
from tests.hive.warehouse import files_under

pytestmark = pytest.mark.slow

CSV = "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde'"
ESCAPED = r"ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' ESCAPED BY '\\'"
COLUMNS = (
    "n INT, b BOOLEAN, i1 TINYINT, i2 SMALLINT, i8 BIGINT, f FLOAT, d DOUBLE, m1 DECIMAL(4,2),"
    " m3 DECIMAL(38,10), s STRING, v VARCHAR(3), c CHAR(2), y BINARY, day DATE, t TIMESTAMP"
)
WIDE = Decimal("-" + "9" * 28 + ".0000000001")
ROWS = [
    (1, True, -128, 32767, -(2**63), 1.5, 1e-300, Decimal("-99.99"), WIDE, "é,'☃\\", "abc", "xy")
    + (b"\xff\0", date(1900, 1, 1), datetime(1969, 12, 31, 23, 59, 58, 500001)),
    (2, False, 127, -1, 2**63 - 1, -0.25, 1e300, Decimal("0.10"), Decimal(0), "", "", "ab")
    + (b"abcd", date(9999, 12, 31), datetime(2025, 1, 14, 12)),
    (3,) + (None,) * 14,
]


@pytest.mark.parametrize("clause", ["STORED AS ORC", "STORED AS PARQUET", ESCAPED])
def test_every_scalar_type(lake, spark, name, clause):
    lake.execute(f"CREATE TABLE {name} ({COLUMNS}) {clause}")
    lake.execute(f"INSERT INTO {name} VALUES %s, %s, %s", *ROWS)
    assert spark_rows(spark, f"SELECT * FROM {name} ORDER BY n") == ROWS
    matches = "m1 < 0 AND s > 'a' AND c = 'xy' AND t < '1970-01-01' AND day = '1900-01-01' AND b"
    assert spark_rows(spark, f"SELECT n FROM {name} WHERE {matches}") == [(1,)]
    spark.sql(f"INSERT INTO {name} SELECT * FROM {name}")
    assert lake.rows(f"SELECT * FROM {name} ORDER BY n") == [row for row in ROWS for _ in "12"]


@pytest.fixture(scope="module")
def source(spark):
    """Runs of every shape, NULLs at every depth, and three groups of rows."""
    spark.sql(
        "CREATE TABLE source USING parquet AS SELECT id, id DIV 700 run, -id * 3 falling,"
        " IF(id % 7 = 0, NULL, xxhash64(id)) noise, IF(id % 3 = 0, NULL, id % 5 = 0) flag,"
        " CAST(id % 200 - 100 AS TINYINT) tiny, IF(id < 12000, NULL, id / 8) part,"
        " CAST(id / 100 AS DECIMAL(9,2)) price, concat('w', id % 11) word, md5(string(id)) hash,"
        " date_add(DATE'1500-01-01', int(id) * 10 + 40000) day, timestamp_micros(id * 1000003) at,"
        " IF(id % 4 = 0, NULL, array(id, NULL, id % 9)) a, map(string(id % 3), array(id, 1)) m,"
        " IF(id % 5 = 0, NULL, named_struct('x', nullif(id % 2, 0), 'y', id % 3 = 1)) s"
        " FROM range(0, 25000, 1, 1)"
    )


FILTERS = "id = 24001 OR price = 150.01", "part IS NULL AND id > 9990", "hash < '001' AND flag"


def digests(spark, table, filters=("true", *FILTERS)):
    select = "SELECT {0}, count(*), sum(hash(CAST(struct(*) AS STRING))) FROM {1} WHERE {2}"
    parts = [select.format(number, table, where) for number, where in enumerate(filters)]
    return sorted(spark_rows(spark, " UNION ALL ".join(parts)))


@pytest.mark.usefixtures("source")
@pytest.mark.parametrize("clause", ["STORED AS ORC", "STORED AS PARQUET", "STORED AS TEXTFILE"])
def test_many_nested_rows(lake, spark, rows, name, clause):
    assert lake.execute(f"CREATE TABLE {name} {clause} AS SELECT * FROM source") == 25000
    assert digests(spark, name) == digests(spark, "source")
    select = "SELECT id, a, m, s, word, noise FROM {} WHERE id BETWEEN 19990 AND 20010"
    assert rows(select.format(name)) == rows(select.format("source"))


@pytest.mark.usefixtures("source")
@pytest.mark.parametrize("codec", ["NONE", "ZLIB", "SNAPPY", "LZ4", "ZSTD"])
def test_orc_codecs_and_index(lake, spark, name, tmp_path, codec):
    lake.execute(
        f"CREATE TABLE {name} STORED AS ORC LOCATION '{tmp_path}' TBLPROPERTIES"
        f" ('orc.compress' = '{codec}', 'orc.row.index.stride' = '1001') AS SELECT * FROM source"
    )
    (path,) = tmp_path.glob("*.orc")
    file = pyarrow.orc.ORCFile(path)
    assert (file.compression, file.row_index_stride) == (
        codec.replace("NONE", "UNCOMPRESSED"),
        1001,
    )
    assert file.read(["falling"])["falling"].to_pylist() == list(range(0, -75000, -3))
    assert digests(spark, name, FILTERS[:1]) == digests(spark, "source", FILTERS[:1])


def test_orc_keeps_old_dates_and_refuses_the_time_that_it_cannot_hold(lake, spark, name):
    lake.execute(f"CREATE TABLE {name} (d DATE, t TIMESTAMP) STORED AS ORC")
    row = date(1, 1, 1), datetime(1000, 1, 1, 0, 0, 0, 1)
    lake.execute(f"INSERT INTO {name} VALUES %s", row)
    assert spark_rows(spark, f"SELECT * FROM {name} WHERE d < '0001-01-02'") == [row]
    assert lake.error(f"INSERT INTO {name} VALUES (NULL, '1969-12-31 23:59:59.5')").code == 1292


def test_sparks_own_orc_table_takes_rows_and_columns(lake, spark, name):
    spark.sql(f"CREATE TABLE {name} (At TIMESTAMP, Wall TIMESTAMP_NTZ, c CHAR(3)) USING orc")
    noon = datetime(2025, 1, 14, 12)
    lake.execute(f"ALTER TABLE {name} ADD COLUMNS (n BIGINT, a ARRAY<INT>)")
    lake.execute(f"INSERT INTO {name} VALUES %s", (noon, noon, "a", 7, None))
    spark.sql(f"REFRESH TABLE {name}")
    assert spark_rows(spark, f"SELECT * FROM {name} WHERE c = 'a'") == [
        (noon, noon, "a  ", 7, None)
    ]


def test_open_csv(lake, spark, name):
    values = [("a,b", 'say "hi"'), ("back\\slash", ""), ('"', " é ")]
    lake.execute(f"CREATE TABLE {name} (a STRING, b STRING) {CSV}")
    lake.execute(f"INSERT INTO {name} VALUES %s, %s, %s", *values)
    assert spark_rows(spark, f"SELECT * FROM {name}") == values
    spark.sql(f"INSERT INTO {name} VALUES ('x', 'y')")
    assert sorted(lake.rows(f"SELECT * FROM {name}")) == sorted([*values, ("x", "y")])


def test_header_encoding_and_escapes(lake, name, tmp_path):
    lake.execute(
        f"CREATE TABLE {name} (a STRING, b DOUBLE) {ESCAPED} LOCATION '{tmp_path}' TBLPROPERTIES"
        " ('skip.header.line.count' = '1', 'serialization.encoding' = 'ISO-8859-1')"
    )
    values = [("é,", 1.0), ("x\ny", None), ("\\N", 1e10)]
    lake.execute(f"INSERT INTO {name} VALUES %s, %s, %s", *values)
    assert lake.rows(f"SELECT * FROM {name}") == values
    (path,) = tmp_path.iterdir()
    assert path.read_bytes() == b"a,b\n\xe9\\,,1.0\nx\\ny,\\N\n\\\\N,1.0E10\n"
    assert lake.error(f"INSERT INTO {name} VALUES ('☃', 1)").code == 1300


MULTIPLE = (
    "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.MultiDelimitSerDe'"
    " WITH SERDEPROPERTIES ('field.delim' = '@@')"
)


@pytest.mark.parametrize(
    ("clause", "value"),
    [("", "a\nb"), ("", "a\rb"), ("", "a\1b"), ("", "\\N"), (CSV, "a\nb"), (MULTIPLE, "a@")],
)
def test_text_that_would_break_a_row_is_refused(lake, name, tmp_path, clause, value):
    lake.execute(f"CREATE TABLE {name} (word STRING, n STRING) {clause} LOCATION '{tmp_path}'")
    error = lake.error(f"INSERT INTO {name} VALUES ('fine', 1), (%s, 2)", value)
    assert (error.code, "'word'" in error.message) == (1292, True)
    assert files_under(tmp_path) == []
    lake.execute(f"INSERT INTO {name} VALUES ('@fine', 1)")
    assert lake.rows(f"SELECT * FROM {name}") == [("@fine", "1")]
