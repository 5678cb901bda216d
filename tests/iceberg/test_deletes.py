"""The scope of each kind of delete, in tables made by hand."""

import pytest

from tests.iceberg.builder import DELETE_PATH_ID, bound, field
from tests.iceberg.support import either_way

ID, NAME = field(1, "id", "long"), field(2, "name", "string")
PART = field(3, "part", "string")
BY_PART = [(3, "identity", "string")]


def numbered(numbers):
    return [(number,) for number in numbers]


def ids(client, table, rest=""):
    """The ids in order, after checking that COUNT(*) agrees."""
    found = sorted(row[0] for row in either_way(client, f"SELECT id FROM {table.name} {rest}"))
    assert client.one(f"SELECT COUNT(*) FROM {table.name} {rest}") == len(found)
    return found


def test_equality_deletes_reach_only_older_rows(tree, make):
    table = make([ID, NAME])
    table.commit(table.data([(1, "a"), (2, None), (3, "c"), (4, "a")]))
    table.commit(table.equality_deletes([NAME], [("a",), (None,)]), table.data([(5, "a")]))
    table.commit(table.data([(6, "a"), (7, None)]))
    assert ids(tree, table) == [3, 5, 6, 7]
    assert ids(tree, table, "WHERE name = 'a'") == [5, 6]
    assert ids(tree, table, "VERSION AS OF 1") == [1, 2, 3, 4]


def test_equality_key_that_was_dropped_renamed_or_widened(tree, make):
    small = field(4, "n", "int")
    table = make([ID, NAME, small])
    table.commit(table.data([(1, "a", 1), (2, "a", 2), (3, "b", 1)]))
    table.commit(table.equality_deletes([NAME, small], [("a", 1)]))
    table.set_schema([ID, field(4, "m", "long"), field(5, "name", "string")])
    assert either_way(tree, f"SELECT * FROM {table.name}") == [(2, 2, None), (3, 1, None)]


def test_equality_key_inside_a_struct_among_other_columns(tree, make):
    place = field(5, "place", [field(6, "x", "int"), field(7, "y", "int")])
    table = make([ID, place])
    table.commit(table.data([(1, {"x": 1, "y": 2}), (2, {"x": 2, "y": 2}), (3, {"x": 1, "y": 3})]))
    table.commit(table.equality_deletes([ID, place], [(99, {"x": 9, "y": 2})], ids=[7]))
    assert ids(tree, table) == [3]


def test_equality_deletes_keep_to_their_partition_unless_unpartitioned(tree, make):
    table = make([ID, PART], BY_PART)
    parts = ["a", "b", None]
    table.commit(*(table.data([(n, part) for n in (1, 2, 3)], partition=[part]) for part in parts))
    table.commit(*(table.equality_deletes([ID], [(1,)], partition=[p]) for p in ("a", None)))
    table.set_spec([(3, "truncate[1]", "string")])
    table.commit(table.equality_deletes([ID], [(2,)], partition=["b"]))
    table.set_spec([])
    table.commit(table.equality_deletes([ID], [(3,)]))
    rows = either_way(tree, f"SELECT * FROM {table.name}")
    assert set(rows) == {(2, "a"), (1, "b"), (2, "b"), (2, None)}
    assert ids(tree, table, "WHERE part = 'a'") == [2]


def test_position_deletes_across_row_groups(tree, make):
    table = make([ID])
    data = table.data(numbered(range(10_000)), row_group_size=3000)
    gone = {0, 2047, 2048, 2999, 3000, 6001, 9999, *range(4000, 5500)}
    table.commit(data, table.position_deletes((data["file_path"], n) for n in gone))
    assert ids(tree, table) == sorted(set(range(10_000)) - gone)
    assert ids(tree, table, "WHERE id BETWEEN 5999 AND 6002") == [5999, 6000, 6002]
    assert tree.one(f"SELECT COUNT(*) FROM {table.name} WHERE _pos <> id") == 0


def test_every_row_deleted_and_dangling_deletes(tree, make):
    table = make([ID])
    first, second = table.data(numbered([1, 2])), table.data(numbered([3, 4]))
    table.commit(first, second)
    pairs = [(first["file_path"], n) for n in (0, 1, 1, 7, 2**40)] + [("file:/gone.parquet", 0)]
    table.commit(table.position_deletes(pairs))
    assert ids(tree, table) == [3, 4]
    assert tree.one(f"SELECT MIN(id), MAX(id) FROM {table.name}") == (3, 4)


def test_position_deletes_keep_to_their_sequence_number_and_partition(tree, make):
    table = make([ID, PART], BY_PART)
    old, new = (table.data([(n, "a"), (n + 1, "a")], partition=["a"]) for n in (1, 3))
    table.commit(old)
    table.commit(
        table.position_deletes([(old["file_path"], 0), (new["file_path"], 0)], partition=["a"]),
        table.position_deletes([(old["file_path"], 1)], partition=["b"]),
    )
    table.commit(new)
    assert ids(tree, table) == [2, 3, 4]


@pytest.mark.parametrize("by", ["referenced_data_file", "bounds"])
def test_position_deletes_of_one_file(tree, make, by):
    table = make([ID])
    first, second = table.data(numbered([1, 2])), table.data(numbered([3, 4]))
    path = first["file_path"]
    bounds = {DELETE_PATH_ID: bound(path)}
    scope = {"lower_bounds": bounds, "upper_bounds": bounds} if by == "bounds" else {by: path}
    table.commit(first, second, table.position_deletes([(path, 1)], **scope))
    assert ids(tree, table) == [1, 3, 4]


def test_two_spellings_of_one_file(tree, make):
    """The name node's address is only compared, never reached."""
    table = make([ID], version=3, location="/w/t")
    first, second = table.data(numbered([1, 2])), table.data(numbered([3, 4]))
    vectors = table.vectors((second | {"file_path": f"file://{second['file_path']}"}, [0]))
    deletes = table.position_deletes([(f"hdfs://nn:8020{first['file_path']}", 0)])
    table.commit(first, second, deletes, *vectors)
    assert ids(tree, table) == [2, 4]


def test_two_vectors_in_one_puffin_file(tree, make):
    table = make([ID], version=3)
    first, second = table.data(numbered(range(70_000))), table.data(numbered([-1, -2, -3]))
    gone = [*range(1, 69_999)]
    table.commit(first, second, *table.vectors((first, gone), (second, [1])))
    for _ in ("cold", "warm"):
        assert ids(tree, table) == [-3, -1, 0, 69_999]


def test_a_vector_replaces_position_deletes_but_not_equality_deletes(tree, make):
    table = make([ID], version=3)
    first, second = table.data(numbered([1, 2, 3])), table.data(numbered([4, 5]))
    table.commit(first, second)
    table.commit(table.position_deletes([(first["file_path"], 0), (second["file_path"], 0)]))
    table.commit(*table.vectors((first, [1])), table.equality_deletes([ID], [(3,)]))
    assert ids(tree, table) == [1, 5]
