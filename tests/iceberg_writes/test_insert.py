"""INSERT and INSERT OVERWRITE: Spark reads every type, transform and version, and writes on."""

import struct
from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import UUID

import pytest
from pyiceberg import types
from pyiceberg.catalog.hive import HiveCatalog
from pyiceberg.schema import Schema
from pyiceberg.table import StaticTable

from tests.iceberg_writes.support import files_under

pytestmark = pytest.mark.slow

COLUMNS = """id INT, flag BOOLEAN, big BIGINT, f FLOAT, d DOUBLE, small DECIMAL(9,2),
    wide DECIMAL(38,10), day DATE, wall DATETIME(6), instant TIMESTAMP(6), s STRING, b BLOB"""
VALUES = """
    (1, true, 9223372036854775807, 1.5, -1e300, -999999.99,
     1234567890123456789012345678.0123456789,
     '1500-03-01', '1969-12-31 23:59:58.999999', '2025-01-14 12:00:00.5', 'a:b/c ü😀', x'00ff'),
    (2, false, -1, -2.25, 0.1, 0.01, -0.0000000001, '9999-12-31', '2025-01-14 12:00:00',
     '1970-01-01 00:00:00', '', x''),
    (3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)"""
ROWS = [
    (
        *(1, True, 2**63 - 1, 1.5, -1e300, Decimal("-999999.99")),
        *(Decimal("1234567890123456789012345678.0123456789"), date(1500, 3, 1)),
        *(datetime(1969, 12, 31, 23, 59, 58, 999999), datetime(2025, 1, 14, 12, 0, 0, 500000)),
        *("a:b/c ü😀", b"\x00\xff"),
    ),
    (
        *(2, False, -1, -2.25, 0.1, Decimal("0.01"), Decimal("-1e-10"), date(9999, 12, 31)),
        *(datetime(2025, 1, 14, 12), datetime(1970, 1, 1), "", b""),
    ),
    (3, *[None] * 11),
]
# Each finds one row, so a wrong partition value or bound loses it.
FILTERS = {
    "id = 1": 1,
    "flag": 1,
    "big = -1": 2,
    "f < 0": 2,
    "d < -1": 1,
    "small = -999999.99": 1,
    "wide < 0": 2,
    "day < DATE '1600-01-01'": 1,
    "wall = TIMESTAMP_NTZ '1969-12-31 23:59:58.999999'": 1,
    "instant = TIMESTAMP '2025-01-14 12:00:00.5'": 1,
    "s = 'a:b/c ü😀'": 1,
    "s = ''": 2,
    "b = x'00ff'": 1,
    "s IS NULL": 3,
}
IDENTITIES = "flag, big, f, d, small, wide, day, wall, instant, s, b"
BUCKETS = ", ".join(
    f"bucket(16, {c})" for c in ["id", "big", "small", "wide", "day", "wall", "instant", "s", "b"]
)
OTHERS = (
    "truncate(10, big), truncate(50, small), truncate(7, s), truncate(1, b), "
    "month(day), hour(wall), day(instant)"
)


@pytest.mark.parametrize(
    ("version", "stored_as", "spec"),
    [
        (1, "parquet", IDENTITIES),
        (2, "parquet", BUCKETS),
        (3, "parquet", OTHERS),
        (1, "orc", "year(wall)"),
        (2, "orc", OTHERS),
        (3, "orc", "bucket(16, id)"),
    ],
)
def test_spark_reads_each_type_under_filters_and_writes_on(table, version, stored_as, spec):
    properties = {"write.format.default": stored_as}
    table.create(COLUMNS, f"PARTITIONED BY SPEC ({spec})", version, **properties)
    assert table.run(f"INSERT INTO {{t}} VALUES {VALUES}") == 3
    assert table.agreed() == ROWS
    found = table.spark(
        " UNION ALL ".join(
            f"SELECT {number}, id FROM {{t}} WHERE {condition}"
            for number, condition in enumerate(FILTERS)
        )
    )
    assert sorted(found) == list(enumerate(FILTERS.values()))
    assert {file["file_format"] for file in table.live_files()} == {stored_as.upper()}

    ours = sorted(repr(file["partition"]) for file in table.live_files())
    table.spark("INSERT INTO {t} SELECT * FROM {t}")
    assert sorted(repr(file["partition"]) for file in table.live_files()) == sorted(ours * 2)
    assert table.rows() == sorted(ROWS * 2, key=lambda row: row[0])


@pytest.mark.parametrize("stored_as", ["parquet", "orc"])
def test_nested_types_and_a_nested_partition_source(table, stored_as):
    table.spark(f"""
        CREATE TABLE {{t}} (id INT NOT NULL, s STRUCT<k: STRING, at: TIMESTAMP>,
            a ARRAY<STRUCT<x: INT>>, m MAP<STRING, ARRAY<DECIMAL(5,1)>>)
        USING iceberg PARTITIONED BY (s.k)
        TBLPROPERTIES ('write.format.default' = '{stored_as}')""")
    table.spark("""
        INSERT INTO {t} VALUES (2, NULL, NULL, NULL), (3, struct(NULL, NULL), array(), map()),
            (1, struct('k', TIMESTAMP '2025-01-01 01:02:03'), array(struct(1), NULL),
             map('p', array(1.5, NULL), 'q', NULL))""")
    table.run("INSERT INTO {t} SELECT id + 10, s, a, m FROM {t}")
    rows = table.spark()
    assert [row[1:] for row in rows[3:]] == [row[1:] for row in rows[:3]]
    assert table.spark("SELECT id FROM {t} WHERE s.k = 'k' ORDER BY 1") == [(1,), (11,)]


def test_time_uuid_and_fixed_as_pyiceberg_reads_them(table, metastore):

    kinds = {"t": types.TimeType(), "u": types.UUIDType()}
    fields = [types.NestedField(i, name, kind) for i, (name, kind) in enumerate(kinds.items(), 1)]
    catalog = HiveCatalog("hive", uri=metastore.uri)
    identifier = (table.client.database, table.name)
    catalog.create_table(identifier, Schema(*fields))
    uuid = "f79c3e09-677c-4bbd-a479-3f349cb785e7"
    table.run(
        "ALTER TABLE {t} SET PARTITION SPEC (bucket(8, t), bucket(8, u))",
        f"INSERT INTO {{t}} VALUES ('23:59:59.5', '{uuid}')",
    )
    for bad in ["('24:00:00', NULL)", "(NULL, 'no')"]:
        table.error(f"INSERT INTO {{t}} VALUES {bad}")
    published = StaticTable.from_metadata(table.entry.parameters["metadata_location"])
    rows = published.scan(row_filter="t = '23:59:59.5'").to_arrow().to_pylist()
    assert rows == [{"t": time(23, 59, 59, 500000), "u": UUID(uuid)}]

    with catalog.load_table(identifier).update_schema() as update:
        update.add_column("x", types.FixedType(3))
    refusal = table.error("INSERT INTO {t} VALUES (NULL, NULL, 'abc')")
    assert refusal.code == 1235 and "fixed" in refusal.message


def test_defaults_in_version_3(table):
    table.create("id INT, note STRING DEFAULT 'none'", version=3)
    table.run(
        "INSERT INTO {t} (id) VALUES (1)",
        "ALTER TABLE {t} ADD COLUMN at DATETIME NOT NULL DEFAULT '2025-01-14 12:00:00'",
        "ALTER TABLE {t} ALTER COLUMN note SET DEFAULT 'later'",
        "INSERT INTO {t} VALUES (2, DEFAULT, '2026-01-01')",
    )
    assert table.agreed() == [
        (1, "none", datetime(2025, 1, 14, 12)),
        (2, "later", datetime(2026, 1, 1)),
    ]


def test_a_wall_clock_time_is_kept_and_an_instant_is_converted(table):
    table.create("wall DATETIME, instant TIMESTAMP")
    table.run(
        "SET time_zone = '+08:00'",
        "INSERT INTO {t} VALUES ('2025-01-14 12:00:00', '2025-01-14 12:00:00')",
        "SET time_zone = '+00:00'",
    )
    ((wall, instant),) = table.spark()
    assert (wall, instant.astimezone(UTC).hour) == (datetime(2025, 1, 14, 12), 4)


def test_metrics_and_partition_summaries(table):
    table.create("id INT, s STRING, d DOUBLE", "PARTITIONED BY SPEC (truncate(10, id))")
    table.spark("INSERT INTO {t} VALUES (-1, NULL, double('NaN'))")
    table.client.execute(
        f"INSERT INTO {table.name} SELECT 11, %s, d FROM {table.name} "
        "UNION ALL SELECT 12, %s, 2.5 UNION ALL SELECT 13, NULL, -1 UNION ALL SELECT 25, 'x', 0",
        "a" * 20,
        "z" * 15 + "\U0010ffff" * 2,
    )
    (file,) = [file for file in table.live_files() if file["record_count"] == 3]

    def metric(name):
        return {item["key"]: item["value"] for item in file[name]}

    assert metric("value_counts") == {1: 3, 2: 3, 3: 3}
    assert metric("null_value_counts") == {1: 0, 2: 1, 3: 0}
    assert metric("nan_value_counts") == {3: 1}
    assert metric("column_sizes").keys() == {1, 2, 3} and file["split_offsets"] == [4]
    assert metric("lower_bounds") == {1: b"\x0b\0\0\0", 2: b"a" * 16, 3: struct.pack("<d", -1)}
    assert metric("upper_bounds") == {
        1: b"\x0d\0\0\0",
        2: b"z" * 14 + b"{",
        3: struct.pack("<d", 2.5),
    }
    (summary,) = table.manifests()[0]["partitions"]
    assert (summary["lower_bound"], summary["upper_bound"]) == (b"\x0a\0\0\0", b"\x14\0\0\0")
    assert table.snapshot["summary"]["total-records"] == table.entry.parameters["numRows"] == "5"


def test_overwrite_replaces_the_named_partition_or_those_that_receive_rows(table):
    table.create("id INT", "PARTITIONED BY (p STRING)")
    table.run(
        "INSERT INTO {t} VALUES (1, 'a'), (2, 'b'), (3, 'c'), (4, NULL)",
        "INSERT OVERWRITE {t} VALUES (5, 'a'), (6, NULL)",
        "INSERT OVERWRITE {t} PARTITION (p = 'b') VALUES (7)",
        "INSERT OVERWRITE {t} PARTITION (p) SELECT * FROM {t} WHERE id < 0",
    )
    assert table.rows() == [(3, "c"), (5, "a"), (6, None), (7, "b")]
    table.run("INSERT OVERWRITE {t} PARTITION (p = 'c') SELECT id FROM {t} WHERE id < 0")
    assert table.agreed() == [(5, "a"), (6, None), (7, "b")]

    table.run("ALTER TABLE {t} SET PARTITION SPEC (bucket(2, id))")
    refusal = table.error("INSERT OVERWRITE {t} VALUES (5, 'z')")
    assert refusal.code == 1235 and "OPTIMIZE" in refusal.message
    table.run("ALTER TABLE {t} SET PARTITION SPEC ()")
    table.run("INSERT OVERWRITE {t} SELECT * FROM {t} WHERE id < 0")
    assert table.agreed() == []
    table.run("INSERT INTO {t} VALUES (1, 'a')", "TRUNCATE TABLE {t}")
    assert table.rows() == []


@pytest.mark.parametrize(
    ("sql", "code"),
    [
        ("INSERT INTO {t} SELECT id * 3000000000, 1 FROM {t}", 1264),
        ("INSERT INTO {t} SELECT nullif(id, 2), 1 FROM {t}", 1048),
        ("INSERT INTO {t} (p) VALUES (1)", 1364),
        ("INSERT INTO {t} VALUES (1)", 1136),
        ("INSERT INTO {t} PARTITION (id = 1) VALUES (1)", 1054),
        ("REPLACE INTO {t} VALUES (1, 1)", 1235),
        ("UPDATE {t} SET id = nullif(id, 2)", 1048),
    ],
)
def test_a_refused_write_leaves_the_table_as_it_was(table, sql, code):
    table.create("id INT NOT NULL", "PARTITIONED BY (p INT)")
    table.run("INSERT INTO {t} VALUES (1, 1), (2, 2)")
    before = files_under(table.folder)
    assert table.error(sql).code == code
    assert files_under(table.folder) == before
    assert table.rows() == [(1, 1), (2, 2)]


def test_small_manifests_are_merged(table):
    table.create("id INT", version=3, **{"commit.manifest.min-count-to-merge": 3})
    table.run(*[f"INSERT INTO {{t}} VALUES ({number})" for number in range(4)])
    assert len(table.manifests()) == 1
    lineage = table.agreed("SELECT id, _row_id, _last_updated_sequence_number FROM {t} ORDER BY 1")
    assert lineage == [(number, number, number + 1) for number in range(4)]
