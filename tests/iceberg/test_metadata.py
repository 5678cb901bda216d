"""What Tarn takes from metadata and manifests, and what it must not, in tables made by hand."""

import json
import math
import shutil
import struct
from datetime import date, datetime, timedelta
from decimal import Decimal

import mysql.connector
import pytest

from tests.iceberg.builder import HandMadeTable, bound, field
from tests.iceberg.support import either_way, kept

ID, NAME = field(1, "id", "long"), field(2, "name", "string")


def ids(client, table, condition):
    return sorted(row[0] for row in either_way(client, f"SELECT id FROM {table.name} {condition}"))


def between(number, least, greatest):
    return {"lower_bounds": {number: bound(least)}, "upper_bounds": {number: bound(greatest)}}


def test_bounds_prune_but_missing_null_counts_do_not(tree, make):
    table = make([ID, NAME])
    table.commit(
        table.data([(1, "b"), (2, None)], **between(2, "b", "b")),
        table.data([(3, "x")], null_value_counts={2: 0}, **between(2, "x", "x")),
        table.data([(4, None)], null_value_counts={2: 1}),
    )
    for condition, expected, files in [
        ("name IS NULL", [2, 4], 2),
        ("name IS NOT NULL", [1, 3], 2),
        ("name > 'c'", [3], 1),
        ("name <> 'b'", [3], 1),
    ]:
        assert ids(tree, table, f"WHERE {condition}") == expected
        assert kept(tree, f"SELECT id FROM {table.name} WHERE {condition}") == files


def test_nan_and_truncated_bounds_prune_nothing_wrongly(tree, make):
    table = make([ID, NAME, field(3, "x", "double")])
    table.commit(
        table.data([(1, "abcdef", 1.0), (2, "abczzz", math.nan)], **between(2, "abc", "abd")),
        table.data([(3, "q", 1.0), (4, "q", math.nan)], **between(3, 1.0, 1.0)),
        table.data([(5, "q", -7.0), (6, "q", math.nan)], **between(3, math.nan, -9.0)),
    )
    assert ids(tree, table, "WHERE name = 'abczzz'") == [2]
    assert ids(tree, table, "WHERE name > 'abc' AND name < 'b'") == [1, 2]
    assert ids(tree, table, "WHERE x > 5") == [2, 4, 6]
    assert ids(tree, table, "WHERE x <> 1") == [2, 4, 5, 6]
    assert ids(tree, table, "WHERE x = -7") == [5]
    assert tree.one(f"SELECT MIN(name), MAX(id) FROM {table.name}") == ("abcdef", 6)


def test_summaries_skip_manifests_and_keep_null_partitions(tree, make):
    table = make([ID, NAME], [(2, "identity", "string")])
    for number, (names, contains_null) in enumerate([("ab", False), (["c", None], True)]):
        entries = [table.data([(number, name)], partition=[name]) for name in names]
        edges = {"lower_bound": bound(names[0]), "upper_bound": bound(names[1] or names[0])}
        table.add_manifest(entries, [{"contains_null": contains_null} | edges])
    table.commit()
    for condition, expected in [("name IS NULL", [1]), ("name = 'b'", [0]), ("name > 'b'", [1])]:
        assert ids(tree, table, f"WHERE {condition}") == expected
        query = f"SELECT id FROM {table.name} WHERE {condition}"
        assert (kept(tree, query, "manifests"), kept(tree, query)) == (1, 1)


def test_times_before_1970_also_as_early_writers_rounded_them(tree, make):
    table = make([ID, field(2, "ts", "timestamp")], [(2, "day", "int")])
    noon = datetime(1969, 12, 25, 12)
    days = [(1, noon, -7), (2, noon, -6), (3, datetime(1969, 12, 20), -12)]
    table.commit(*(table.data([(n, ts)], partition=[day]) for n, ts, day in days))
    assert ids(tree, table, f"WHERE ts = '{noon}'") == [1, 2]
    assert ids(tree, table, "WHERE ts < '1969-12-26'") == [1, 2, 3]
    assert kept(tree, f"SELECT id FROM {table.name} WHERE ts >= '1969-12-25'") == 2


@pytest.mark.parametrize("transform", ["zorder[4]", "void", "bucket[0]", "hour"])
def test_a_transform_that_says_nothing_only_turns_pruning_off(tree, make, transform):
    table = make([ID], [(1, transform, "int")])
    table.commit(table.data([(1,)], partition=[None]), table.data([(2,)], partition=[7]))
    assert ids(tree, table, "WHERE id = 1") == [1]
    assert ids(tree, table, "WHERE id >= 2") == [2]
    assert len(tree.rows(f"SELECT * FROM {table.name}$partitions")) == 2


def test_migrated_files_follow_the_name_mapping(tree, make):
    def mapping(**numbers):
        names = [{"field-id": number, "names": [name]} for name, number in numbers.items()]
        table.metadata["properties"]["schema.name-mapping.default"] = json.dumps(names)

    part, old = field(3, "part", "string"), field(2, "c", "string")
    table = make([ID, old, part], [(3, "identity", "string")])
    mapping(id=1, c=2)
    table.commit(
        table.data([(1, "old")], [ID, old], False, partition=["p"], null_value_counts={2: 0})
    )
    assert tree.rows(f"SELECT * FROM {table.name}") == [(1, "old", "p")]
    table.set_schema([ID, part, field(4, "c", "string")])
    assert tree.rows(f"SELECT * FROM {table.name}") == [(1, "p", None)]
    mapping(id=1)
    table.save()
    assert ids(tree, table, "VERSION AS OF 1 WHERE c IS NULL") == [1]


def test_identity_value_of_a_nested_field_that_files_lack(tree, make):
    x, y = field(3, "x", "int"), field(4, "y", "int")
    table = make([ID, field(2, "s", [x, y])], [(4, "identity", "int")])
    table.commit(table.data([(1, {"x": 5})], [ID, field(2, "s", [x])], partition=[9]))
    assert tree.rows(f"SELECT s.x, s.y FROM {table.name}") == [(5, 9)]


def test_initial_defaults_at_every_depth(tree, make):
    defaults = [
        ("boolean", True, 1),
        ("int", -3, -3),
        ("float", 1.5, 1.5),
        ("decimal(9, 2)", "14.20", Decimal("14.20")),
        ("date", "2017-11-16", date(2017, 11, 16)),
        ("time", "22:31:08.123456", timedelta(seconds=81068, microseconds=123456)),
        ("timestamptz", "2017-11-16T22:31:08.5+00:00", datetime(2017, 11, 16, 22, 31, 8, 500000)),
        (
            "timestamp_ns",
            "2017-11-16T22:31:08.123456789",
            datetime(2017, 11, 16, 22, 31, 8, 123456),
        ),
        ("uuid", "f79c3e09-677c-4bbd-a479-3f349cb785e7", "f79c3e09-677c-4bbd-a479-3f349cb785e7"),
        ("fixed[2]", "00FF", b"\x00\xff"),
        ("unknown", None, None),
    ]
    x = field(3, "x", "int")
    table = make([ID, field(2, "s", [x])], version=3)
    table.commit(table.data([(1, {"x": 5})]))
    added = [
        field(10 + n, f"c{n}", kind, initial_default=value, write_default=None)
        for n, (kind, value, _) in enumerate(defaults)
    ]
    inner = field(2, "s", [x, field(4, "y", "string", initial_default="why")])
    whole = field(5, "t", [field(6, "z", "int", initial_default=6)], initial_default={})
    table.set_schema([ID, inner, whole, *added])
    listed = ", ".join(item["name"] for item in added)
    assert tree.one(f"SELECT {listed} FROM {table.name}") == tuple(row[2] for row in defaults)
    assert tree.one(f"SELECT s.x, s.y, t.z FROM {table.name}") == (5, "why", 6)
    assert ids(tree, table, "WHERE c1 = -3") == [1]
    assert ids(tree, table, "WHERE c1 IS NULL") == []


@pytest.mark.parametrize("kind", ["timestamp_ns", "timestamptz_ns"])
def test_nanoseconds_are_cut_to_microseconds(tree, make, kind):
    table = make([ID, field(2, "ts", kind)], [(2, "hour", "int")], version=3)
    stamps = [(1, -1, -1), (2, 1999, 0), (3, 7200 * 10**9, 2)]
    table.commit(
        *(table.data([(n, ns)], partition=[hour], **between(2, ns, ns)) for n, ns, hour in stamps)
    )
    assert tree.column(f"SELECT ts FROM {table.name} WHERE id < 3 ORDER BY id") == [
        datetime(1969, 12, 31, 23, 59, 59, 999999),
        datetime(1970, 1, 1, 0, 0, 0, 1),
    ]
    condition = "WHERE ts = '1970-01-01 00:00:00.000001'"
    assert ids(tree, table, condition) == [2]
    assert kept(tree, f"SELECT id FROM {table.name} {condition}") == 1


def test_date_widened_to_timestamp_keeps_its_bounds(tree, make):
    table = make([ID, field(2, "at", "date")], version=3)
    edge = {2: struct.pack("<i", 20089)}
    table.commit(table.data([(1, date(2025, 1, 1))], lower_bounds=edge, upper_bounds=edge))
    table.set_schema([ID, field(2, "at", "timestamp")])
    assert ids(tree, table, "WHERE at = '2025-01-01 00:00:00'") == [1]
    assert kept(tree, f"SELECT id FROM {table.name} WHERE at > '2025-01-01 00:00:00'") == 0


def test_an_unreadable_column_fails_only_its_queries(tree, make):
    table = make([ID], version=3)
    table.commit(table.data([(1,)]))
    table.set_schema([ID, field(2, "shape", "geometry(srid:4326)")])
    assert tree.column(f"SELECT id FROM {table.name}") == [1]
    assert "geometry" in tree.error(f"SELECT shape FROM {table.name}").message


def test_wrong_recorded_sizes_are_not_believed(tree, make):
    table = make([ID])
    data = table.data([(1,), (2,)], size=17)
    table.commit(data, table.position_deletes([(data["file_path"], 0)], size=10**9))
    for manifest in table.manifests:
        manifest["manifest_length"] = 5
    table.commit()
    assert ids(tree, table, "") == [2]


def test_count_comes_from_manifests(tree, make):
    table = make([ID, NAME], [(2, "identity", "string")])
    entries = [table.data([(1, name)] * n, partition=[name]) for name, n in (("a", 2), ("b", 3))]
    table.commit(*entries)
    for entry in entries:
        table.local(entry["file_path"]).unlink()
    assert tree.one(f"SELECT COUNT(*) FROM {table.name}") == 5
    assert tree.one(f"SELECT COUNT(*) FROM {table.name} WHERE name = 'b'") == 3
    assert tree.error(f"SELECT SUM(id) FROM {table.name}").code == 11018


def test_statistics(tree, make):
    table = make([ID, NAME], version=3)
    first = table.data([(1, None), (5, "a")], null_value_counts={1: 0, 2: 1}, **between(1, 1, 5))
    second = table.data([(9, "b")], null_value_counts={1: 0}, **between(1, 9, 9))
    table.commit(first, second)
    blobs = [{"type": "apache-datasketches-theta-v1", "fields": [2], "properties": {"ndv": "2"}}]
    footer = json.dumps({"blobs": blobs}).encode()
    path = table.new_path("metadata", "stats")
    table.local(path).write_bytes(
        b"PFA1" * 2 + footer + struct.pack("<ii", len(footer), 0) + b"PFA1"
    )
    table.metadata["statistics"] = [{"snapshot-id": 1, "statistics-path": path}]
    table.commit(*table.vectors((first, [0])))
    size = first["file_size_in_bytes"] + second["file_size_in_bytes"]
    totals = tree.dicts(f"SHOW TABLE STATS {table.name}")[0]
    assert (totals["Rows"], totals["Files"], totals["Bytes"]) == (2, 2, size)
    columns = tree.dicts(f"SHOW COLUMN STATS {table.name}")
    assert [(row["Distinct"], row["Nulls"], row["Min"], row["Max"]) for row in columns] == [
        (None, 0, "1", "9"),
        (2, None, None, None),
    ]


def test_time_travel_by_the_log_and_in_the_connections_zone(tree, make, server):
    table = make([ID])
    for number in (1, 2, 3):
        table.commit(table.data([(number,)]))
    table.metadata["current-snapshot-id"] = 1
    table.metadata["snapshot-log"].append({"snapshot-id": 1, "timestamp-ms": 9000})
    table.save()
    for second, expected in [("01", [1]), ("02.999", [1, 2]), ("03", [1, 2, 3]), ("09", [1])]:
        assert ids(tree, table, f"FOR TIMESTAMP AS OF '1970-01-01 00:00:{second}'") == expected
    history = f"SELECT is_current_ancestor FROM {table.name}$history ORDER BY made_current_at"
    assert tree.column(history) == [1, 0, 0, 1]
    both = f"SELECT COUNT(*) FROM {table.name} VERSION AS OF 2 a, {table.name} VERSION AS OF 3 b"
    assert tree.one(both) == 6
    name = f"{tree.catalog}.db.{table.name}"
    with mysql.connector.connect(host="127.0.0.1", port=server.port, user="root") as connection:
        cursor = connection.cursor(prepared=True)
        cursor.execute("SET time_zone = '+08:00'")
        cursor.execute(f"SELECT MAX(id) FROM {name} TIMESTAMP AS OF ?", ("1970-01-01 08:00:02",))
        assert cursor.fetchall() == [(2,)]
        with pytest.raises(mysql.connector.Error, match="11121"):
            cursor.execute(f"SELECT id FROM {name} VERSION AS OF ?", (None,))


def test_time_travel_refusals(tree, make, db):
    table = make([ID])
    table.commit(table.data([(1,)]))
    for clause, code in [
        ("VERSION AS OF 42", 11121),
        ("VERSION AS OF 'nowhere'", 11121),
        ("TIMESTAMP AS OF '1970-01-01 00:00:00.5'", 11121),
        ("TIMESTAMP AS OF 'noon'", 1292),
    ]:
        assert tree.error(f"SELECT * FROM {table.name} {clause}").code == code, clause
    assert tree.error(f"SELECT * FROM {table.name}$refs VERSION AS OF 1").code == 1235
    db.execute("CREATE TABLE t (n INT)")
    assert db.error("SELECT * FROM t VERSION AS OF 1").code == 1235


def test_metadata_tables_need_the_tables_privilege_and_take_no_writes(tree, make, server, name):
    table = make([ID])
    table.commit(table.data([(1,)]))
    full_name = f"{tree.catalog}.db.{table.name}"
    tree.run(f"CREATE USER {name}", f"GRANT USE CATALOG ON CATALOG {tree.catalog} TO {name}")
    with server.connect(user=name) as guest:
        assert guest.error(f"SELECT * FROM {full_name}$files").code == 1142
        tree.execute(f"GRANT SELECT ON {full_name} TO {name}")
        assert guest.one(f"SELECT record_count FROM {full_name}$FILES") == 1
    tree.execute(f"DROP USER {name}")
    assert "read-only" in tree.error(f"DELETE FROM {table.name}$files").message
    assert tree.error(f"SELECT * FROM {table.name}$nothing").code == 1146


def test_types_as_clients_are_shown_them(tree, make):
    shown = {
        "boolean": "tinyint(1)",
        "int": "int",
        "long": "bigint",
        "float": "float",
        "double": "double",
        "decimal(9,2)": "decimal(9,2)",
        "date": "date",
        "time": "time(6)",
        "string": "mediumtext",
        "binary": "mediumblob",
        "fixed[2]": "mediumblob",
        "uuid": "char(36)",
        "timestamp": "datetime(6)",
        "timestamp_ns": "datetime(6)",
        "timestamptz": "timestamp(6)",
        "timestamptz_ns": "timestamp(6)",
        "variant": "json",
    }
    table = make([field(n, f"c{n}", kind) for n, kind in enumerate(shown, 1)], version=3)
    assert [row[1] for row in tree.rows(f"DESC {table.name}")] == list(shown.values())


def test_filesystem_catalog(tree, name):
    table = HandMadeTable(tree.folder.parent / name.upper() / "Orders", [ID], location="/w/orders/")
    table.location = "/w/orders"
    (table.folder.parent / "no_table").mkdir()
    query = f"SELECT COUNT(*) FROM {name}.orders"
    assert name.upper() in tree.column("SHOW DATABASES")
    assert tree.column(f"SHOW TABLES FROM {name}") == ["Orders"]
    assert tree.one(query) == 0
    hint = table.folder / "metadata/version-hint.text"
    table.commit(table.data([(1,)]))
    table.commit(table.data([(2,)]))
    table.save(gzipped=True)
    for text, rows in [("4\r\n", 2), ("1", 2), ("", 2), ("v2.metadata.json", 1), ("v2", 1)]:
        hint.write_text(text)
        assert tree.one(query) == rows, text
    hint.write_text("9")
    assert "v9.metadata.json" in tree.error(query).message
    hint.unlink()
    for stem in ("00007-a", "00007-b"):
        shutil.copy(table.metadata_path, table.folder / f"metadata/{stem}.metadata.json")
    assert "00007-b.metadata.json" in tree.error(query).message
    assert tree.error("SELECT * FROM `..`.db").code == 1146
    for change in (f"INSERT INTO {name}.orders VALUES (1)", "CREATE DATABASE more"):
        assert "read-only" in tree.error(change).message.lower().replace("_", "-")
