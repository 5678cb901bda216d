"""What pyodps uploads Tarn reads, and the reverse. These tests can run on a real project."""

import json
from datetime import date, datetime
from decimal import Decimal

import pandas as pd
import pytest

from tests.odps.project import ALGORITHMS, catalog, download, external, upload

WIDE = Decimal("-1234567890123456789012345678.0123456789")
TIME = datetime(2024, 2, 29, 23, 59, 58, 123456)
OLD = datetime(1931, 7, 4, 1, 2, 3)
NESTED = "array<struct<datetime:datetime,tags:map<string,array<decimal(5,2)>>>>"

# MaxCompute's type, Tarn's, and two values. Where pyodps and PyMySQL differ, there is a pair.
TYPES = [
    ("boolean", "tinyint(1)", True, False),
    ("tinyint", "tinyint", -128, 127),
    ("smallint", "smallint", -32768, 32767),
    ("int", "int", -(2**31), 2**31 - 1),
    ("bigint", "bigint", 1 - 2**63, 2**63 - 1),
    ("float", "float", 1.5, -0.25),
    ("double", "double", 1e300, -2.5e-300),
    ("decimal(38,10)", "decimal(38,10)", WIDE, Decimal("1E-10")),
    ("decimal(4,1)", "decimal(4,1)", Decimal("1E+2"), Decimal("0.0")),
    ("decimal", "decimal(38,18)", Decimal("0E-18"), Decimal("-20.5")),
    ("string", "mediumtext", "", "湖仓 'x' \0 " * 40),
    ("varchar(3)", "varchar(3)", "湖仓一", "a"),
    ("char(3)", "char(3)", "abc", "xyz"),
    ("binary", "mediumblob", b"\xff\x00\xfe", b""),
    ("date", "date", date(1, 1, 1), date(9999, 12, 31)),
    ("datetime", "timestamp(3)", TIME.replace(microsecond=123000), OLD),
    ("timestamp", "timestamp(6)", pd.Timestamp(TIME), pd.Timestamp(OLD)),
    ("timestamp_ntz", "datetime(6)", pd.Timestamp(TIME), pd.Timestamp(OLD)),
    ("json", "json", {"a": [1, None]}, [True]),
    ("array<int>", "json", [1, None, 3], []),
    ("map<string,double>", "json", {"a": 1.5, "b": None}, {}),
    ("struct<a:boolean,b:string>", "json", ((True, None), {"a": True, "b": None}), None),
    (
        NESTED,
        "json",
        (
            [None, (OLD, {"k": [Decimal("1.50"), None]}), (None, None)],
            [
                None,
                {"datetime": "1931-07-04 01:02:03.000", "tags": {"k": [1.5, None]}},
                {"datetime": None, "tags": None},
            ],
        ),
        [],
    ),
]
COLUMNS = [("id", "int"), *((f"c{n}", kind[0]) for n, kind in enumerate(TYPES))]


def rows_for(side):
    def value(cell):
        return cell[side] if isinstance(cell, tuple) else cell

    rows = [[n, *(value(kind[2 + n]) for kind in TYPES)] for n in range(2)]
    return [*rows, [2] + [None] * len(TYPES)]


def read(db, table):
    parsed = [False] + [kind[1] == "json" for kind in TYPES]
    return [
        [json.loads(c) if c and is_json else c for c, is_json in zip(row, parsed, strict=True)]
        for row in db.rows(f"SELECT * FROM {table} ORDER BY id")
    ]


@pytest.mark.parametrize("compression", [None, *ALGORITHMS])
@pytest.mark.parametrize("access", ["aliyun", "sts", "app"])
def test_every_type_goes_both_ways(db, project, access, compression):
    properties = project.properties(access) | {"COMPRESSION": compression}
    source, target = project.create_table(COLUMNS), project.create_table(COLUMNS)
    upload(properties, source, rows_for(0))
    table = f"{catalog(db, properties)}.`default`.{source}"
    assert [row[1] for row in db.rows(f"DESC {table}")] == ["int"] + [kind[1] for kind in TYPES]
    assert read(db, table) == rows_for(1)

    copy = external(db, properties, target)
    assert db.execute(f"INSERT INTO {copy} SELECT * FROM {table}") == 3
    assert sorted(download(properties, target), key=lambda row: row[0]) == rows_for(0)
    assert read(db, copy) == rows_for(1)


def test_times_follow_the_connections_zone_and_lose_their_nanoseconds(db, project):
    table = project.create_table([("a", "datetime"), ("b", "timestamp"), ("c", "timestamp_ntz")])
    fine = pd.Timestamp("2024-01-01 00:00:00.000001999")
    upload(project.properties(), table, [[datetime(2024, 1, 1), fine, fine]])
    name = external(db, project.properties(), table)
    db.execute("SET time_zone = '+08:00'")
    assert list(map(str, db.one(f"SELECT * FROM {name}"))) == [
        "2024-01-01 08:00:00",
        "2024-01-01 08:00:00.000001",
        "2024-01-01 00:00:00.000001",
    ]


def test_static_and_dynamic_partitions(db, project):
    properties = project.properties()
    table = project.create_table([("n", "bigint")], [("day", "string"), ("hour", "bigint")])
    columns = (
        "h INT AS (metadata$partition_list_col2), a INT AS (external$tablecol1), "
        "d VARCHAR(8) AS (metadata$partition_list_col1)"
    )
    name = external(db, properties, table, columns, "d, h")
    db.run(
        f"INSERT INTO {name} PARTITION (d = 'a b', h = 1) VALUES (1), (2)",
        f"INSERT INTO {name} PARTITION (d = 'a b', h) VALUES (1, 3), (2, 4)",
        f"INSERT INTO {name} (a, d, h) VALUES (5, 'c', 1), (6, 'd', 1)",
        f"INSERT OVERWRITE {name} VALUES (1, 7, 'c')",
        f"INSERT OVERWRITE {name} PARTITION (d = 'd', h = 1) SELECT 1 WHERE false",
    )
    expected = {"day=a b,hour=1": [1, 2, 3], "day=a b,hour=2": [4], "day=c,hour=1": [7]}
    for partition, numbers in (expected | {"day=d,hour=1": []}).items():
        assert sorted(n for (n,) in download(properties, table, partition)) == numbers
    sql = f"SELECT d, h, sum(a) FROM {name} WHERE h < 2 GROUP BY d, h ORDER BY d"
    assert db.rows(sql) == [("a b", 1, 6), ("c", 1, 7)]


def test_an_empty_table_and_an_overwrite_from_itself(db, project):
    properties = project.properties()
    table = project.create_table([("n", "bigint"), ("s", "string")])
    name = external(db, properties, table)
    assert db.rows(f"SELECT * FROM {name}") == []
    assert db.one(f"SELECT count(*) FROM {name}") == 0
    db.execute(f"INSERT INTO {name} (n) VALUES (1), (2)")
    db.execute(f"INSERT OVERWRITE {name} SELECT n * 10, 'x' FROM {name} WHERE n > 1")
    assert download(properties, table) == [[20, "x"]]


def test_values_on_both_sides_of_the_decoders_shortcuts(db, project):
    """Short numbers and ASCII are decoded apart from the rest, but never near a stream's end."""
    numbers = [0, -1, 64, 2**31 - 2, 2**31 - 1, 1 - 2**31, -(2**31), None]
    prices = ["0", "-0.01", "5", "1E+3", "-9999999999999999.99", "123456789012345.6", "0.10"]
    texts = [
        "",
        "a" * 7 + "é",
        "b" * 8,
        "é",
        "c" * 127,
        "d" * 128,
        "e" * 15 + "\x7f",
        None,
        "湖" * 50,
    ]
    rows = [
        [n, numbers[n % 8], Decimal(prices[n % 7]), texts[n % 9], -n / 3, *[(-2) ** (n % 63)] * 14]
        for n in range(504)
    ]
    kinds = ["bigint", "int", "decimal(18,2)", "string", "double", *["bigint"] * 14]
    table = project.create_table([(f"c{n}", kind) for n, kind in enumerate(kinds)])
    upload(project.properties(), table, rows)
    name = external(db, project.properties(), table)
    assert db.rows(f"SELECT * FROM {name} ORDER BY c0") == list(map(tuple, rows))
