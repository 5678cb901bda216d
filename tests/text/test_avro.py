"""Avro tables, over files that fastavro, Spark and Hive's SerDe wrote."""

import io
import json
import random
from datetime import UTC, date, datetime
from decimal import Decimal

import fastavro
import pymysql
import pytest

from tests.text.tables import AVRO, UNIT_SIZE, decoded_rows, decoded_spark_rows

MARKER = b"0123456789abcdef"


def record(name="row", /, **fields):
    """A field is a type, or a pair of a type and more attributes."""
    pairs = {key: kind if isinstance(kind, tuple) else (kind, {}) for key, kind in fields.items()}
    fields = [{"name": key, "type": kind, **more} for key, (kind, more) in pairs.items()]
    return {"type": "record", "name": name, "fields": fields}


def array(items):
    return {"type": "array", "items": items}


def logical(kind, name, **more):
    return {"type": kind, "logicalType": name, **more}


def container(schema, rows, **options):
    output = io.BytesIO()
    fastavro.writer(output, schema, rows, sync_marker=MARKER, **options)
    return output.getvalue()


def declaring(schema):
    return {"avro.schema.literal": json.dumps(schema)}


def varint(number):
    output = io.BytesIO()
    fastavro.schemaless_writer(output, "long", number)
    return output.getvalue()


def forged(schema, count, data):
    """One block of these very bytes, under a schema that need not be valid."""
    text = json.dumps(schema).encode()
    header = b"Obj\x01\x02\x16avro.schema" + varint(len(text)) + text + b"\0" + MARKER
    return header + varint(count) + varint(len(data)) + data + MARKER


SPARK_ROWS = """SELECT id, id % 2 = 0 AS even, id / 7 AS real, CAST(id AS int) AS small,
    CAST(id / -8 AS decimal(20, 3)) AS exact, DATE'1500-01-01' + CAST(id * 99 AS int) AS day,
    timestamp_millis((id - 900) * 1234567) AS time, CAST(repeat('é', id % 5) AS binary) AS bytes,
    IF(id % 9 = 0, NULL, sequence(0, id % 6)) AS numbers,
    map(concat('k', id), array(named_struct('s', repeat('x', id % 30), 'n', nullif(id, 3)),
                               NULL)) AS deep
    FROM range(0, 3000, 1, 1)"""


@pytest.mark.parametrize(
    "clause",
    [
        "STORED AS AVRO",
        "USING avro OPTIONS (compression 'snappy')",
        "USING avro OPTIONS (compression 'zstandard')",
    ],
)
def test_reads_what_spark_wrote(spark, lake, name, clause):
    spark.sql(f"CREATE TABLE {name} {clause} AS {SPARK_ROWS}")
    query = f"SELECT * FROM {name} ORDER BY id"
    expected = decoded_spark_rows(spark, query)
    assert decoded_rows(lake, query) == expected
    assert lake.column(f"SELECT time FROM {name} ORDER BY id") == [row[6] for row in expected]


def test_every_type_under_a_declared_schema(table_of):
    moment = datetime(1969, 12, 31, 23, 59, 59, 123000)
    cases = {
        "Flag": ("boolean", True, 1),
        "single": (["float", "null"], 1.5, 1.5),
        "nothing": ("null", None, None),
        "colour": ({"type": "enum", "name": "a.E", "symbols": ["R", "G"]}, "G", "G"),
        "again": (array("a.E"), ["R"], ["R"]),
        "pair": ({"type": "fixed", "name": "F", "size": 2}, b"\xff\0", b"\xff\0"),
        "wide": (logical("bytes", "decimal", precision=38), 1 - 10**38, Decimal(1 - 10**38)),
        "day": (logical("int", "date"), date(2024, 2, 29), date(2024, 2, 29)),
        "micros": (logical("long", "timestamp-micros"), moment.replace(tzinfo=UTC), moment),
        "wall": (logical("long", "local-timestamp-millis"), -877, moment),
        "clock": (logical("int", "time-millis"), 5, 5),
        "short": (logical("string", "varchar", maxLength=2), "日本語", "日本"),
    }
    schema = record(**{key: case[0] for key, case in cases.items()})
    row = {key: case[1] for key, case in cases.items()} | {"wide": Decimal(1 - 10**38)}
    table = table_of(AVRO, {"stale": "int"}, container(schema, [row]), None, declaring(schema))
    assert table.rows() == [tuple(case[2] for case in cases.values())]


def test_schema_evolution_agrees_with_fastavro(table_of, tmp_path):
    colour = {"type": "enum", "name": "E", "symbols": ["R", "G"]}
    old = record(gone=array("string"), n="int", was="string", e=colour, s=record("S", x="int"))
    new = record(
        now=("string", {"aliases": ["was"]}),
        n=["null", "double"],
        e=colour | {"symbols": ["R"], "default": "R"},
        s=record("S", y=("string", {"default": "why"}), x="long"),
        added=(["null", "int"], {"default": None}),
        counts=({"type": "map", "values": array("long")}, {"default": {"k": [-1, 300]}}),
    )
    data = container(old, [{"gone": ["a"], "n": 7, "was": "w", "e": "G", "s": {"x": 1}}] * 2)
    (tmp_path / "schema.avsc").write_text(json.dumps(new))
    url = {"avro.schema.url": f"file:{tmp_path}/schema.avsc"}
    table = table_of(AVRO, {"n": "int"}, data, url)
    names = [field["name"] for field in new["fields"]]
    rows = fastavro.reader(io.BytesIO(data), new)
    assert table.rows() == [tuple(row[name] for name in names) for row in rows]
    required = declaring(record(n="int", needed="int"))
    table_of(AVRO, {"n": "int"}, data, None, required).assert_fails(11047, "needed", "default")


def test_the_column_decides_what_a_long_is(table_of):
    schema = record(Raw=logical("long", "timestamp-micros"), time="long")
    columns = {"raw": "bigint", "time": "timestamp", "absent": "int"}
    table = table_of(AVRO, columns, container(schema, [{"Raw": 5, "time": 1000}]))
    assert table.rows() == [(5, datetime(1970, 1, 1, 0, 0, 1), None)]


def test_the_writers_zone_and_calendar(table_of):
    schema = record(t=logical("long", "timestamp-millis"), d=logical("int", "date"))
    rows = [{"t": datetime(1986, 8, 25, 15, tzinfo=UTC), "d": date(1000, 1, 6)}]
    metadata = {"writer.time.zone": "Asia/Shanghai", "writer.proleptic": "true"}
    table = table_of(AVRO, {"t": "timestamp", "d": "date"}, container(schema, rows))
    assert table.rows() == [(datetime(1986, 8, 25, 15), date(1000, 1, 1))]
    table.fill(container(schema, rows, metadata=metadata))
    assert table.rows() == [(datetime(1986, 8, 26), date(1000, 1, 6))]


def test_unions_and_recursions_fail_only_the_queries_that_use_them(table_of):
    schema = record(u=["int", "string"], next=["null", "row"], n="int")
    row = {"u": "x", "next": {"u": 1, "next": None, "n": 2}, "n": 3}
    table = table_of(AVRO, {"u": "string", "n": "int"}, container(schema, [row]))
    assert table.column("n") == [3]
    table.assert_fails(11047, "uniontype")


def test_a_large_file_is_split(table_of):
    rows = [{"n": n, "s": "x" * (n % 2000)} for n in range(20_000)]
    data = container(record(n="int", s="string"), rows)
    assert len(data) > 2 * UNIT_SIZE
    table = table_of(AVRO, {"n": "int", "s": "string"}, data)
    totals = (len(rows), sum(row["n"] for row in rows), sum(len(row["s"]) for row in rows))
    assert table.rows("count(*), sum(n), sum(length(s))") == [totals]
    at = data.index(MARKER, UNIT_SIZE)
    table.fill(data[:at] + b"!" + data[at + 1 :]).assert_fails(11018, selection="count(*)")


SMALL = record(n="int", a=array(["null", "string"]))
SMALL_COLUMNS = {"n": "int", "a": "array<string>"}
SMALL_ROWS = [{"n": n, "a": [None, "é" * (n % 50)] * (n % 4)} for n in range(300)]


@pytest.mark.parametrize("codec", ["null", "deflate", "bzip2"])
def test_codecs_and_cut_files(table_of, codec):
    data = container(SMALL, SMALL_ROWS, codec=codec, sync_interval=9000)
    table = table_of(AVRO, SMALL_COLUMNS, data)
    assert table.rows() == [(row["n"], row["a"]) for row in SMALL_ROWS]
    for cut in [2, 40, data.index(MARKER) + 17, len(data) // 2, len(data) - 16, len(data) - 1]:
        table.fill({"cut.avro": data[:cut]}).assert_fails(11018, "cut.avro", selection="count(*)")
    assert table.fill(container(SMALL, [], codec=codec)).rows() == []


def test_a_changed_byte_never_loses_rows(table_of):
    data = container(SMALL, SMALL_ROWS[:12], sync_interval=100)
    table = table_of(AVRO, SMALL_COLUMNS, data)
    generator = random.Random(2)
    outcomes = set()
    for at in generator.sample(range(data.index(MARKER), len(data)), 100):
        table.fill(data[:at] + bytes([generator.randrange(256)]) + data[at + 1 :])
        try:
            outcomes.add(len(table.rows()))
        except pymysql.MySQLError as failure:
            outcomes.add(failure.args[0])
    assert outcomes == {12, 11018}


def test_absurd_sizes_are_refused(table_of):
    doubling = record("r0", x="null")
    for level in range(1, 40):
        doubling = record(f"r{level}", a=doubling, b=f"r{level - 1}")
    table = table_of(AVRO, {"a": "array<int>"}, "")
    for content in [
        forged(record(a=array("null")), 1, varint(2**60) + b"\0"),
        forged(record(a="null"), 2**60, b""),
        forged(record(s="string"), 1, varint(2**40)),
        forged(record(s="row"), 1, b""),
        forged(record(s="unknown"), 1, b""),
        forged(doubling, 1, b""),
        container(record(a="null"), []) + varint(1) + varint(2**40),
    ]:
        table.fill({"absurd.avro": content}).assert_fails(11018, "absurd.avro")


def test_an_unknown_codec_is_refused_by_name(table_of):
    table_of(AVRO, SMALL_COLUMNS, container(SMALL, SMALL_ROWS, codec="xz")).assert_fails(1235, "xz")
