"""Missing, damaged and unsupported files: an error that names the file, and never fewer rows."""

import random

import pytest

from tests.iceberg.builder import field

ID = field(1, "id", "long")
PARTS = ["metadata", "list", "manifest", "delete manifest", "data", "positions", "keys", "vector"]


@pytest.fixture
def full(make):
    """A table with a file of every kind, in `parts`. Its rows are 2, 4 and 6."""
    table = make([ID], version=3)
    first, second = table.data([(1,), (2,)]), table.data([(3,), (4,), (5,), (6,)])
    table.commit(first, second)
    deletes = [
        table.position_deletes([(first["file_path"], 0)]),
        table.equality_deletes([ID], [(5,)]),
        *table.vectors((second, [0])),
    ]
    table.commit(*deletes, total_data_files=2, total_records=6, total_delete_files=3)
    recorded = [table.manifest_list, *(manifest["manifest_path"] for manifest in table.manifests)]
    recorded += [entry["file_path"] for entry in (first, *deletes)]
    paths = [table.metadata_path, *map(table.local, recorded)]
    table.parts = dict(zip(PARTS, paths, strict=True))
    table.query = f"SELECT id FROM {table.name} ORDER BY id"
    return table


def refusal(client, table, code=11018):
    error = client.error(f"SELECT id FROM {table.name}")
    assert error.code == code, error
    return error.message


@pytest.mark.parametrize("damage", ["missing", "empty", "halved", "garbage"])
@pytest.mark.parametrize("part", PARTS)
def test_a_bad_file_is_named(tree, full, part, damage):
    assert tree.column(full.query) == [2, 4, 6]
    path = full.parts[part]
    whole = path.read_bytes()
    path.unlink()
    if damage != "missing":
        half = whole[: 20 if part == "vector" else len(whole) // 2]
        path.write_bytes({"empty": b"", "halved": half, "garbage": b"\xfe" * len(whole)}[damage])
    assert path.name in refusal(tree, full)
    path.write_bytes(whole)
    assert tree.column(full.query) == [2, 4, 6]


@pytest.mark.parametrize("part", ["list", "manifest", "delete manifest"])
def test_an_avro_file_cut_between_blocks(tree, full, part):
    path = full.parts[part]
    whole = path.read_bytes()
    path.write_bytes(whole[: whole.rindex(whole[-16:], 0, -16) + 16])
    message = refusal(tree, full)
    assert path.name in message and "cut short" in message


@pytest.mark.parametrize("part", ["metadata", "list", "manifest", "delete manifest", "vector"])
def test_changed_bytes_never_crash_the_server(tree, full, part):
    path = full.parts[part]
    whole = path.read_bytes()
    chance = random.Random(part)
    refusals = 0
    for _ in range(60):
        changed = bytearray(whole)
        place = chance.randrange(len(whole))
        # Recorded paths are left alone, so that none comes to name another place.
        if b"file:/" not in whole[max(0, place - 200) : place + 6]:
            changed[place] ^= 1 << chance.randrange(8)
        path.unlink()
        path.write_bytes(changed)
        try:
            tree.run(full.query, f"SELECT * FROM {full.name}$files")
        except Exception as error:
            assert error.args[0] in (1054, 1235, 11018, 11047), error
            refusals += 1
    assert refusals > 0


@pytest.mark.parametrize(
    "place, cause", [(7, "length"), (8, "magic"), (30, "CRC"), (4 + 4 + 4 + 12 + 18 + 3, "CRC")]
)
def test_a_vector_is_checked(tree, full, place, cause):
    changed = bytearray(full.parts["vector"].read_bytes())
    changed[place] ^= 1
    full.parts["vector"].write_bytes(changed)
    for query in (full.query, f"SELECT COUNT(*) FROM {full.name}"):
        message = tree.error(query).message
        assert cause in message and full.parts["vector"].name in message


@pytest.mark.parametrize(
    "change, cause",
    [
        ({"record_count": 2}, "manifest counts 2"),
        ({"record_count": 0}, "more positions, but its manifest counts 0"),
        ({"record_count": 3}, "delete 3 of the 2 rows"),
        ({"content_offset": None}, "without referenced_data_file, content_offset"),
        ({"content_size_in_bytes": 10**12}, ".puffin"),
    ],
)
def test_a_vector_must_agree_with_its_entry(tree, make, change, cause):
    table = make([ID], version=3)
    data = table.data([(1,), (2,)])
    table.commit(data, table.vectors((data, [0]))[0] | change)
    assert cause in refusal(tree, table)


def test_two_vectors_for_one_file(tree, make):
    table = make([ID], version=3)
    data = table.data([(1,), (2,)])
    table.commit(data, *table.vectors((data, [0])))
    table.commit(*table.vectors((data, [1])))
    message = refusal(tree, table)
    assert "two deletion vectors" in message and data["file_path"] in message
    assert tree.column(f"SELECT id FROM {table.name} VERSION AS OF 1") == [2]


@pytest.mark.parametrize(
    "change, code, cause",
    [
        ({"format-version": 4}, 1235, "format version 4"),
        ({"encryption-keys": [{"key-id": "k"}]}, 1235, "encrypted"),
        ({"properties": {"encryption.key-id": "k"}}, 1235, "encrypted"),
        ({"properties": {"schema.name-mapping.default": "{"}}, 11018, "name mapping"),
        ({"current-snapshot-id": 7}, 11018, "current snapshot"),
        ({"current-schema-id": 7}, 11018, "current schema"),
        ({"schemas": None}, 11018, '"schemas"'),
    ],
)
def test_metadata_that_is_refused(tree, make, change, code, cause):
    table = make([ID])
    table.metadata |= change
    table.save()
    message = refusal(tree, table, code)
    assert cause in message and table.metadata_path.name in message


def test_types_nested_too_deep(tree, make):
    deep = ID
    for number in range(2, 150):
        deep = field(number, "s", [deep])
    assert "nested more than" in refusal(tree, make([deep]))


@pytest.mark.parametrize(
    "options, code, cause",
    [
        ({"key_metadata": b"key"}, 1235, "encrypted"),
        ({"file_format": "LANCE"}, 1235, "LANCE"),
        ({"with_ids": False}, 1235, "name mapping"),
    ],
)
def test_data_files_that_are_refused(tree, make, options, code, cause):
    table = make([ID])
    data = table.data([(1,)], **options)
    message = refusal(tree, table.commit(data), code)
    assert cause in message and table.local(data["file_path"]).name in message


def test_equality_deletes_that_cannot_be_applied(tree, make):
    nanoseconds = field(2, "ts", "timestamp_ns")
    for fields, ids, code in [([nanoseconds], [2], 1235), ([ID], [9], 11018), ([ID], [3], 11018)]:
        table = make([ID, nanoseconds, field(3, "n", "int")], version=3)
        table.commit(table.data([(1, 1, None)]))
        deletes = table.equality_deletes(fields, [(1,)], ids)
        message = refusal(tree, table.commit(deletes), code)
        assert table.local(deletes["file_path"]).name in message
