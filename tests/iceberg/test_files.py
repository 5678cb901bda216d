"""What a scan does with each format's files: positions, physical types and variants."""

import json
import random
import struct
import uuid
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import fastavro
import pyarrow as pa
import pyarrow.orc
import pytest

from tests.iceberg.builder import bound, field
from tests.scan.tables import nested, unpruned, work

ID = field(1, "n", "long")


def with_ids(columns, *ids):
    """An Arrow table whose columns have ids, under both Parquet's and ORC's keys."""
    table = pa.table(columns)
    keys = ({"PARQUET:field_id": str(number), "iceberg.id": str(number)} for number in ids)
    return table.cast(
        pa.schema(f.with_metadata(k) for f, k in zip(table.schema, keys, strict=True))
    )


def orc_file(table, rows, **options):
    path = table.new_path("data", "orc")
    pyarrow.orc.write_table(rows, table.local(path), **options)
    return table.entry(path, rows.num_rows)


def avro_file(table, kinds, rows):
    """The columns' ids count from 1."""
    fields = [{"name": f"f{n}", "field-id": n, "type": kind} for n, kind in enumerate(kinds, 1)]
    records = [{f"f{n}": value for n, value in enumerate(row, 1)} for row in rows]
    path = table.new_path("data", "avro")
    with table.local(path).open("wb") as file:
        fastavro.writer(file, {"type": "record", "name": "r", "fields": fields}, records)
    return table.entry(path, len(records))


@pytest.mark.parametrize("kind", ["parquet", "orc", "avro"])
def test_positions_survive_skipping_and_filters(tree, make, kind):
    """Each row's `n` is its position, whichever groups, pages and rows are skipped before it."""
    count = 30000
    table = make([ID, field(2, "s", "string")], version=3)
    # Avro's rows are long enough for its file to be several units.
    texts = [f"s{n % 11}" + "." * (300 if kind == "avro" else 0) for n in range(count)]
    rows = with_ids({"n": range(count), "s": texts}, 1, 2)
    data = {
        "parquet": lambda: table.data(rows, row_group_size=7000),
        "orc": lambda: orc_file(table, rows, stripe_size=65536, row_index_stride=1000),
        "avro": lambda: avro_file(table, ["long", "string"], enumerate(texts)),
    }[kind]()
    deleted = {0, count - 1, *range(9000, 14000), *random.Random(5).sample(range(count), 1500)}
    table.commit(data).commit(*table.vectors((data, deleted)))
    for condition, holds in [
        ("true", lambda n: True),
        ("n >= 21500", lambda n: n >= 21500),
        ("n BETWEEN 8000 AND 15000 AND s < 's1'", lambda n: 8000 <= n <= 15000 and n % 11 == 0),
        ("n IN (5, 6, 13000, 28000, 28001)", lambda n: n in (5, 6, 13000, 28000, 28001)),
        ("_pos % 997 = 1", lambda n: n % 997 == 1),
    ]:
        expected = [(n, n) for n in range(count) if holds(n) and n not in deleted]
        sql = f"SELECT _pos, n FROM {table.name} WHERE {condition} ORDER BY n"
        assert tree.rows(sql) == unpruned(tree, sql) == expected, condition
    assert tree.one(f"SELECT sum(_pos) FROM {table.name}") == sum(set(range(count)) - deleted)
    assert tree.one(f"SELECT count(*) FROM {table.name}") == count - len(deleted)
    assert work(tree, f"SELECT count(*) FROM {table.name}")["files"] == 0


def test_uuid_time_fixed_and_old_dates_in_every_format(tree, make):
    kinds = ["uuid", "time", "fixed[2]", "date", "timestamp"]
    table = make([field(n, f"c{n}", kind) for n, kind in enumerate(kinds, 1)])
    key, old = uuid.UUID("f79c3e09-677c-4bbd-a479-3f349cb785e7"), date(1001, 3, 1)
    micros, moment = 86399_000001, datetime(1500, 1, 2, 3, 4, 5)
    columns = {
        "a": pa.array([key.bytes], pa.uuid()),
        "b": pa.array([micros], pa.time64("us")),
        "c": pa.array([b"\0\xff"], pa.binary(2)),
        "d": [old],
        "e": [moment],
    }
    parquet = with_ids(columns, *range(1, 6)).replace_schema_metadata(
        {"org.apache.spark.version": "2.4.0"}  # which a Hive table would rebase
    )
    orc = with_ids(columns | {"a": [key.bytes], "b": [micros]}, *range(1, 6))
    avro = [
        {"type": "fixed", "name": "u", "size": 16, "logicalType": "uuid"},
        {"type": "long", "logicalType": "time-micros"},
        {"type": "fixed", "name": "x", "size": 2},
        {"type": "int", "logicalType": "date"},
        {"type": "long", "logicalType": "timestamp-micros", "adjust-to-utc": False},
    ]
    since = (moment - datetime(1970, 1, 1)) // timedelta(microseconds=1)
    row = (key.bytes, time(23, 59, 59, 1), b"\0\xff", old, since)
    table.commit(table.data(parquet), orc_file(table, orc), avro_file(table, avro, [row]))
    expected = [(str(key), timedelta(microseconds=micros), b"\0\xff", old, moment)] * 3
    for condition in ("true", f"c1 = '{key}'", "c2 > '23:59:59'", "c4 = '1001-03-01'"):
        assert tree.rows(f"SELECT * FROM {table.name} WHERE {condition}") == expected, condition


def test_many_equality_delete_files(tree, make):
    table = make([ID, field(2, "s", "string")])
    table.commit(table.data([(n, str(n % 50)) for n in range(5000)]))
    by_number = [
        table.equality_deletes([ID], [(n,) for n in range(k, 5000, 40)]) for k in range(12)
    ]
    table.commit(*by_number, table.equality_deletes(table.fields[1:], [("49",)]))
    expected = [n for n in range(100, 5000) if n % 40 >= 12 and n % 50 != 49]
    assert tree.column(f"SELECT n FROM {table.name} WHERE n >= 100") == expected


def test_a_join_rules_out_files_by_their_bounds(tree, make, db):
    table = make([ID])
    files = []
    for start in range(0, 8000, 1000):
        bounds = {"lower_bounds": {1: bound(start)}, "upper_bounds": {1: bound(start + 999)}}
        files.append(table.data([(n,) for n in range(start, start + 1000)], **bounds))
    table.commit(*files)
    db.run("CREATE TABLE k (n BIGINT)", "INSERT INTO k VALUES (5), (7500)")
    sql = f"SELECT sum(n) FROM {table.name} JOIN internal.{db.database}.k USING (n)"
    assert tree.one(sql) == 7505
    assert work(tree, sql)["files"] == 2
    assert "snapshot 1;" in tree.column(f"EXPLAIN ANALYZE {sql}")[0]


def test_a_file_must_have_the_rows_that_its_entry_records(tree, make):
    table = make([ID])
    data = table.data([(1,), (2,)]) | {"record_count": 3}
    error = tree.error(f"SELECT n FROM {table.commit(data).name}")
    assert (error.code, "records 3" in error.message) == (11018, True)


NAMES = b"\x01\x03\x00\x01\x02\x03abz"


def primitive(number, layout="", *values):
    return struct.pack(f"<B{layout}", number << 2, *values)


def container(header, items, ids=b""):
    offsets = [sum(map(len, items[:n])) for n in range(len(items) + 1)]
    return bytes([header, len(items)]) + ids + bytes(offsets) + b"".join(items)


def variants(make, rows, typed=None):
    parts = [("metadata", pa.binary()), ("value", pa.binary())]
    kind = pa.struct(parts + ([("typed_value", typed)] if typed else []))
    table = make([field(1, "v", "variant")], version=3)
    cells = [row and {"metadata": NAMES} | row for row in rows]
    return table.commit(table.data(with_ids({"v": pa.array(cells, kind)}, 1))).name


def test_every_kind_of_variant_value(tree, make):
    values = {
        primitive(0): "null",
        primitive(1): "true",
        primitive(2): "false",
        primitive(3, "b", -5): "-5",
        primitive(4, "h", 300): "300",
        primitive(5, "i", -70000): "-70000",
        primitive(6, "q", 2**63 - 1): "9223372036854775807",
        primitive(7, "d", 1e100): "1e100",
        primitive(7, "d", float("-inf")): '"-Infinity"',
        primitive(8, "Bi", 2, -1250): "-12.5",
        primitive(9, "Bq", 0, 1000): "1000",
        primitive(10, "BQq", 1, 0, 1): "1844674407370955161.6",
        primitive(11, "i", -1): '"1969-12-31"',
        primitive(12, "q", 1_500_000): '"1970-01-01 00:00:01.5+00:00"',
        primitive(13, "q", 10_000_000): '"1970-01-01 00:00:10"',
        primitive(14, "f", 0.5): "0.5",
        primitive(15, "I2s", 2, b"\xff\0"): '"/wA="',
        primitive(16, "I6s", 6, '"湖\n\x01'.encode()): '"\\"湖\\n\\u0001"',
        primitive(17, "q", 3_600_000_001): '"01:00:00.000001"',
        primitive(19, "q", -1): '"1969-12-31 23:59:59.999999"',
        primitive(20, "16s", bytes(range(16))): '"00010203-0405-0607-0809-0a0b0c0d0e0f"',
        b"\x09hi": '"hi"',
        container(2, [container(3, []), primitive(1)], b"\0\2"): '{"a":[],"z":true}',
    }
    name = variants(make, [None, *({"value": value} for value in values)])
    assert tree.column(f"SELECT v FROM {name}") == [None, *values.values()]


def test_shredded_variants(tree, make):
    def group(kind):
        return pa.struct([("value", pa.binary()), ("typed_value", kind)])

    typed = pa.struct([("b", group(pa.decimal128(5, 2))), ("z", group(pa.list_(group(pa.utf8()))))])
    rest = container(2, [primitive(3, "b", 7)], b"\0")
    items = [{"typed_value": "x"}, {"value": primitive(2)}, {}]
    rows = [
        {"typed_value": {"b": {"typed_value": Decimal("1.50")}, "z": {"typed_value": items}}},
        {"value": rest, "typed_value": {"b": {"value": primitive(0)}, "z": {}}},
        {"typed_value": {"b": {}, "z": {}}},
        {"value": b"\x09hi"},
        None,
    ]
    expected = [{"b": 1.5, "z": ["x", False, None]}, {"a": 7, "b": None}, {}, "hi", None]
    assert nested(tree, f"SELECT v FROM {variants(make, rows * 500, typed)}") == expected * 500


def test_a_damaged_or_too_deep_variant_is_an_error(tree, make):
    deep = primitive(0)
    for _ in range(1001):
        deep = b"\x07\x01\0\0" + struct.pack("<H", len(deep)) + deep
    assert json.loads(tree.one(f"SELECT v FROM {variants(make, [{'value': deep[-61:]}])}"))
    for value in (
        b"",
        primitive(6),
        primitive(21),
        b"\x09\xff\xff",
        container(2, [b"\0"], b"\7"),
        deep,
    ):
        error = tree.error(f"SELECT v FROM {variants(make, [{'value': value}])}")
        assert (error.code, "variant" in error.message) == (11018, True), value
