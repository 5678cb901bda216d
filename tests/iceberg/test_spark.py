"""Tables that Spark writes, compared with Spark's own rows at every snapshot."""

import json
import shutil
from datetime import date
from urllib.parse import urlparse

import pytest

from tests.iceberg.builder import field
from tests.iceberg.support import SparkTable, kept, spark_bag, tarn_bag

pytestmark = pytest.mark.slow

FORMATS = ["parquet", "orc", "avro"]


def test_a_vector_for_one_of_two_files_that_share_position_deletes(table):
    table.create("id BIGINT", **{"write.delete.granularity": "partition"}).run(
        "INSERT INTO {t} SELECT id FROM range(0, 20, 1, 2)",
        "DELETE FROM {t} WHERE id % 10 = 1",
    )
    table.set("format-version", 3).run("DELETE FROM {t} WHERE id = 2")
    files = f"SELECT content, file_format, record_count FROM {table.name}$files ORDER BY 1, 2"
    assert table.lake.rows(files) == [
        (0, "PARQUET", 10),
        (0, "PARQUET", 10),
        (1, "PARQUET", 2),
        (1, "PUFFIN", 2),
    ]
    assert set(table.check()) == {(n,) for n in range(20) if n not in (1, 2, 11)}
    table.check_every_snapshot()
    table.check("SELECT id, _row_id, _pos, _file, _spec_id FROM {t}")


def test_every_type_in_every_format_in_one_table(table):
    table.create(
        "id INT, b BOOLEAN, l BIGINT, f FLOAT, d DOUBLE, small DECIMAL(7,2), big DECIMAL(38,9), "
        "day DATE, at TIMESTAMP, wall TIMESTAMP_NTZ, s STRING, bytes BINARY, list ARRAY<INT>, "
        "dict MAP<INT, STRING>, nest STRUCT<a: ARRAY<STRUCT<x: INT>>, m: MAP<STRING, DOUBLE>>"
    )
    for number, file_format in enumerate(FORMATS):
        table.set("write.format.default", file_format).run(
            f"""INSERT INTO {{t}} SELECT /*+ COALESCE(1) */ * FROM VALUES
            ({number}, true, -9223372036854775808, 1.5, -2.25e100, -12345.67,
             12345678901234567890123456789.123456789, DATE'1500-03-01',
             TIMESTAMP'1969-12-31 23:59:58.123456', TIMESTAMP_NTZ'1500-03-01 01:02:03.000004',
             'żółw', X'00FF', array(1, NULL), map(1, 'a', 2, NULL),
             named_struct('a', array(named_struct('x', 1), NULL), 'm', map('k', 0.5))),
            ({number + 11}{", NULL" * 14}), ({number + 30}{", NULL" * 14})""",
            f"DELETE FROM {{t}} WHERE id % 11 = {number} AND b IS NULL",
        )
    formats = f"SELECT DISTINCT content, file_format FROM {table.name}$files"
    assert len(table.lake.rows(formats)) == 6
    assert table.check().total() == 6
    table.check_filters(
        ["b", "f = 1.5", "small < 0", "big > 1", "day = DATE '1500-03-01'", "s >= 'ż'"]
        + ["at = TIMESTAMP '1969-12-31 23:59:58.123456'", "bytes = X'00FF'", "nest IS NULL"]
    )


def test_schema_evolution_at_every_depth(tree_table):
    table = tree_table
    table.create(
        "id INT, gone STRING, f FLOAT, n DECIMAL(5,2), s STRUCT<a: INT, b: STRING>, "
        "l ARRAY<STRUCT<x: INT, y: INT>>, m MAP<STRING, STRUCT<v: INT>>",
        version=1,
    )
    for number, file_format in enumerate(FORMATS):
        table.set("write.format.default", file_format).run(
            f"INSERT INTO {{t}} VALUES ({number}, 'old', 0.5, 1.25, named_struct('a', 1, 'b', 'b'),"
            " array(named_struct('x', 2, 'y', 3)), map('k', named_struct('v', 4)))"
        )
    changes = [
        "DROP COLUMNS gone, s.b, l.element.x",
        "ADD COLUMNS gone STRING, s.b INT, l.element.x STRING, m.value.w INT",
        "RENAME COLUMN s TO t",
        "RENAME COLUMN l.element.y TO z",
        "ALTER COLUMN id TYPE BIGINT, f TYPE DOUBLE, n TYPE DECIMAL(20,2), m.value.v TYPE BIGINT",
        "ALTER COLUMN t.b FIRST",
        "ALTER COLUMN n FIRST",
    ]
    table.run(*(f"ALTER TABLE {{t}} {change}" for change in changes))
    table.run("INSERT INTO {t} (id, gone) VALUES (5000000000, 'new')")
    table.check_every_snapshot()
    table.check_filters(["gone IS NULL", "id < 2", "id > 4000000000", "f = 0.5", "t.a = 1"])


ROWS = """VALUES
    (1, -2147483648, -0.01, 'añb', DATE'1969-12-25', TIMESTAMP'1969-12-25 23:59:59.999999', X'01'),
    (2, -1, 10.65, 'añc', DATE'1970-01-01', TIMESTAMP'2025-01-31 23:59:59', X'0102'),
    (3, 34, 14.20, 'b', DATE'2025-01-31', TIMESTAMP'2025-02-01 00:00:00', X'FF'),
    (4, NULL, NULL, NULL, NULL, NULL, NULL)"""
# Each filter keeps one row, and one partition of these.
SPECS = {
    "n, s, day": ["n = 34", "s = 'b'", "day < DATE '1970-01-01'", "n IS NULL"],
    "bucket(97, n), bucket(97, d), bucket(97, s)": ["n = 34", "d = 14.2", "s = 'añb'"],
    "bucket(97, day), bucket(97, ts), bucket(97, b)": [
        "day = DATE '2025-01-31'",
        "ts = TIMESTAMP '2025-02-01 00:00:00'",
        "b = X'0102'",
    ],
    "truncate(10, n), truncate(50, d), truncate(2, s), truncate(1, b)": [
        "n < -10",
        "d < 0",
        "d > 10.99",
        "s = 'b'",
        "b >= X'FF'",
    ],
    "year(day), month(ts)": [
        "day > DATE '1970-12-31'",
        "ts > TIMESTAMP '2025-01-31 23:59:59.999999'",
    ],
    "month(day), day(ts)": ["day >= DATE '1970-02-01'", "ts < TIMESTAMP '1969-12-26 00:00:00'"],
    "hour(ts)": ["ts = TIMESTAMP '2025-01-31 23:59:59'", "ts IS NULL"],
}


@pytest.mark.parametrize("spec", SPECS)
def test_pruning_through_each_transform(table, spec):
    """There are no file bounds, so only partitions can prune."""
    columns = "id INT, n INT, d DECIMAL(9,2), s STRING, day DATE, ts TIMESTAMP, b BINARY"
    table.create(columns, spec, **{"write.metadata.metrics.default": "none"})
    table.run(f"INSERT INTO {{t}} {ROWS}")
    for text in SPECS[spec]:
        assert kept(table.lake, f"SELECT id FROM {table.name} WHERE {text}") == 1, text
    table.check_filters(
        [text for texts in SPECS.values() for text in texts]
        + ["ts < TIMESTAMP '2025-02-01 00:00:00'", "s LIKE 'añ%'", "n NOT IN (34)", "n < 0"]
        + ["n = -2147483648", "s <= 'añb'", "n = 34 OR s IS NULL"]
    )
    if spec == "month(day), day(ts)":
        days = f"SELECT MIN(`partition`.ts_day) FROM {table.name}$partitions"
        assert table.lake.one(days) == date(1969, 12, 25)


def test_row_lineage_and_variants(tree_table):
    table = tree_table
    table.create("id INT, v VARIANT", version=3).run(
        """INSERT INTO {t} VALUES (1, parse_json('{"a": [1, 2.5, null]}')), (2, NULL),
        (3, parse_json('"text"'))""",
        "UPDATE {t} SET id = 20 WHERE id = 2",
        "INSERT INTO {t} VALUES (4, parse_json('true'))",
    )
    table.check_every_snapshot("id, _row_id, _last_updated_sequence_number")
    ours = table.lake.column(f"SELECT v FROM {table.name} ORDER BY id")
    assert [text and json.loads(text) for text in ours] == [
        {"a": [1, 2.5, None]},
        "text",
        True,
        None,
    ]


@pytest.fixture(scope="module")
def history(spark, lake):
    """Partition evolution, deletes, a tag, a branch and a later column."""
    table = SparkTable(spark, lake, "history").create("id INT, s STRING, day DATE", "month(day)")
    return table.run(
        "INSERT INTO {t} VALUES (1, 'a', DATE'2025-01-01'), (2, 'b', DATE'2025-01-02'), "
        "(3, NULL, NULL)",
        "ALTER TABLE {t} CREATE TAG first RETAIN 7 DAYS",
        "ALTER TABLE {t} CREATE BRANCH audit",
        "INSERT INTO {t}.branch_audit VALUES (9, 'z', NULL)",
        "ALTER TABLE {t} ADD PARTITION FIELD s",
        "ALTER TABLE {t} ADD COLUMN later INT",
        "INSERT INTO {t} VALUES (4, 'a', DATE'2025-03-01', 4)",
        "DELETE FROM {t} WHERE id = 1",
    )


def test_branches_tags_and_times(history):
    for ref in ("first", "audit", "main", history.snapshots()[0]):
        history.check(f"SELECT * FROM {{t}} FOR VERSION AS OF '{ref}'")
    for when in history.lake.column("SELECT committed_at FROM history$snapshots"):
        history.check(f"SELECT * FROM {{t}} FOR TIMESTAMP AS OF '{when}'")


FILE_COLUMNS = (
    "content, file_path, file_format, spec_id, `partition`.day_month, `partition`.s, record_count, "
    "file_size_in_bytes, column_sizes, value_counts, null_value_counts, hex(lower_bounds[1]), "
    "hex(upper_bounds[2]), split_offsets, equality_ids, sort_order_id, referenced_data_file"
)


@pytest.mark.parametrize(
    "kind, columns, rest",
    [(kind, "*", "") for kind in ("snapshots", "history", "refs", "manifests", "partitions")]
    + [("files", FILE_COLUMNS, "")]
    + [("files", "file_path", "VERSION AS OF 'audit'")],
)
def test_metadata_tables(history, kind, columns, rest):
    theirs = spark_bag(history.spark, f"SELECT {columns} FROM {history.in_spark}.{kind} {rest}")
    assert (
        theirs and tarn_bag(history.lake, f"SELECT {columns} FROM history${kind} {rest}") == theirs
    )


def test_distinct_counts_from_puffin(history):
    history.run(f"CALL iceberg.system.compute_table_stats('{history.in_spark}')")
    counts = [row["Distinct"] for row in history.lake.dicts("SHOW COLUMN STATS history")]
    assert counts == [3, 2, 2, 1]
    assert history.lake.dicts("SHOW TABLE STATS history")[0]["Rows"] == 3


def test_registering_and_relocating(history, hms, lake, tree, name):
    location = hms.get_table(lake.database, "history").parameters["metadata_location"]
    folder, file = urlparse(location).path.split("/metadata/")
    copy = shutil.copytree(folder, tree.folder / name)
    expected = history.check()
    register = (
        "CREATE EXTERNAL TABLE {} STORED BY ICEBERG TBLPROPERTIES ('metadata_location' = '{}'{})"
    )
    lake.run(
        register.format(f"{name}_same", location, ""),
        register.format(f"{name}_moved", f"{copy}/metadata/{file}", ", 'tarn.relocate' = 'true'"),
        register.format(f"{name}_unmoved", f"{copy}/metadata/{file}", ""),
    )
    assert tarn_bag(tree, f"SELECT * FROM {name}") == expected
    for suffix in ("same", "moved"):
        assert tarn_bag(lake, f"SELECT * FROM {name}_{suffix}") == expected
    shutil.rmtree(copy / "data")
    assert tarn_bag(lake, f"SELECT * FROM {name}_unmoved") == expected
    assert str(copy) in lake.error(f"SELECT * FROM {name}_moved").message
    assert lake.error(register.format(f"{name}_none", f"{copy}/none.json", "")).code == 11018


def test_equality_deletes_as_spark_applies_them(table, make):
    """Spark writes none, so it is given a table made by hand."""
    key, part = field(1, "id", "long"), field(2, "part", "string")
    made = make([key, part], [(2, "identity", "string")])
    made.commit(*(made.data([(n, p) for n in (1, 2, 3, None)], partition=[p]) for p in "ab"))
    made.commit(
        made.equality_deletes([key], [(1,), (None,)], partition=["a"]),
        made.data([(1, "a")], partition=["a"]),
    )
    made.set_spec([])
    made.commit(made.equality_deletes([key], [(2,)]), total_records=9, total_data_files=3)
    table.run(
        f"CALL iceberg.system.register_table('{table.in_spark}', 'file:{made.metadata_path}')"
    )
    table.check_every_snapshot()
    assert table.check().total() == 5


def test_hive_tables_have_no_history(spark, lake, name):
    spark.sql(f"CREATE TABLE {name} (n INT) STORED AS PARQUET")
    assert lake.error(f"SELECT * FROM {name} VERSION AS OF 1").code == 1235
    assert lake.error(f"SELECT * FROM {name}$files").code == 1146
