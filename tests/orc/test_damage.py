"""A damaged file is an error that names it: never fewer rows, and never a crash."""

import random

import pyarrow
import pyarrow.orc
import pymysql
import pytest

COUNT = 1500
UNREADABLE, WRONG_TYPE, UNSUPPORTED = 11018, 11047, 1235


def write_sample(tables, **options):
    rng = random.Random(2)
    numbers = [rng.choice([None, rng.randrange(10 ** rng.randrange(9))]) for _ in range(COUNT)]
    data = {
        "id": range(COUNT),
        "number": numbers,
        "amount": pyarrow.array(numbers, pyarrow.decimal128(12, 2)),
        "moment": pyarrow.array(numbers, pyarrow.timestamp("ms")),
        "word": [rng.choice(["north", "south", "a rather long name", None]) for _ in numbers],
        "line": [f"é{i}" for i in range(COUNT)],
        "parts": [[{"flag": n is None, "sizes": [i % 5] * (i % 3)}] for i, n in enumerate(numbers)],
    }
    return tables.write(data, row_index_stride=500, dictionary_key_size_threshold=0.5, **options)


def replace(path, content):
    """Under a new name, so that nothing remembered of the old file applies."""
    path.unlink()
    path = path.with_name(f"part-{int(path.stem[5:]) + 1}.orc")
    path.write_bytes(content)
    return path


@pytest.mark.parametrize("compression", ["uncompressed", "zlib"])
def test_a_cut_file_is_named(lake, tables, compression):
    name, path = write_sample(tables, compression=compression)
    whole = path.read_bytes()
    sizes = [1, 2, 3, 4, *range(len(whole) - 8, len(whole)), *range(100, len(whole), 1500)]
    cuts = [whole[:size] for size in sizes] + [whole[:50] + whole[2000:], b"PAR1" * 100]
    for content in cuts:
        path = replace(path, content)
        for selected in ["*", "COUNT(*)"]:
            code, message = lake.error(f"SELECT {selected} FROM {name}")
            assert (code, path.name in message) == (UNREADABLE, True), message


@pytest.mark.parametrize("compression", ["uncompressed", "snappy"])
def test_changed_bytes_give_an_error_or_every_row(lake, tables, compression):
    """ORC has no checksums, so a changed value can pass for a real one."""
    name, path = write_sample(tables, compression=compression, bloom_filter_columns=[5])
    whole = path.read_bytes()
    rng = random.Random(3)
    refusals = 0
    for _ in range(60):
        content = bytearray(whole)
        # The indexes come first, and the footers last.
        start, end = rng.choice([(0, len(whole)), (0, 1000), (len(whole) - 600, len(whole))])
        place = rng.randrange(start, end - 2)
        content[place : place + 2] = rng.choice([b"\xff\xff", b"\0\0", rng.randbytes(2)])
        path = replace(path, content)
        try:
            assert len(lake.rows(f"SELECT * FROM {name}")) == COUNT
            lake.rows(f"SELECT * FROM {name} WHERE id > 1200 AND word = 'north'")
        except pymysql.MySQLError as failure:
            code, message = failure.args
            assert code in {UNREADABLE, WRONG_TYPE, UNSUPPORTED} and path.name in message, message
            refusals += 1
    assert refusals > 10


def test_a_value_outside_the_files_statistics_is_an_error(lake, tables):
    """DuckDB would index an array with it, sized by those statistics."""
    name, path = tables.write({"n": pyarrow.array([1, 5, 3], pyarrow.int8())})
    replace(path, path.read_bytes().replace(b"\xfd\x01\x05\x03", b"\xfd\x01\x7f\x03"))
    code, message = lake.error(f"SELECT n, COUNT(*) FROM {name} GROUP BY n")
    assert (code, "statistics" in message) == (UNREADABLE, True), message


def test_structs_that_pyarrow_wrote_out_of_step_are_an_error(lake, tables):
    name, path = tables.write({"s": [{"inner": None}, {"inner": {"n": 7}}]})
    assert pyarrow.orc.read_table(path)["s"][1].as_py() != {"inner": {"n": 7}}
    code, message = lake.error(f"SELECT s FROM {name}")
    assert (code, "NULL structs" in message) == (UNREADABLE, True), message


def test_a_version_from_the_future_is_refused_by_name(lake, tables):
    name, path = tables.write({"n": [1]})
    version = b"\x22\x02\x00\x0c"
    replace(path, path.read_bytes().replace(version, b"\x22\x02\x02\x00"))
    code, message = lake.error(f"SELECT n FROM {name}")
    assert (code, "ORC version 2.0" in message) == (UNSUPPORTED, True), message


def test_types_nested_past_the_limit_are_refused(lake, tables):
    kind = pyarrow.int32()
    for _ in range(101):
        kind = pyarrow.list_(kind)
    name, _ = tables.write({"n": [1], "deep": pyarrow.array([[]], kind)}, {"n": "bigint"})
    code, message = lake.error(f"SELECT n FROM {name}")
    assert (code, "limit of 100 levels" in message) == (UNREADABLE, True), message


def test_acid_files_are_refused_under_any_table(lake, tables):
    names = ["operation", "originalTransaction", "bucket", "rowId", "currentTransaction"]
    name, _ = tables.write({n: [0] for n in names} | {"row": [{"n": 1}]}, {"n": "bigint"})
    code, message = lake.error(f"SELECT n FROM {name}")
    assert (code, "ACID" in message) == (UNSUPPORTED, True), message


def test_a_union_fails_only_the_queries_that_use_it(lake, tables):
    tags = pyarrow.array([0, 1], pyarrow.int8())
    union = pyarrow.UnionArray.from_sparse(tags, [pyarrow.array([1, 2]), pyarrow.array(["a", "b"])])
    name, _ = tables.write({"u": union, "n": [3, 4]})
    assert lake.column(f"SELECT n FROM {name} ORDER BY n") == [3, 4]
    code, message = lake.error(f"SELECT u FROM {name}")
    assert (code, "union" in message) == (UNSUPPORTED, True), message
