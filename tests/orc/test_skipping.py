"""What is not needed is not read; and what statistics hide is still found."""

import random
from datetime import datetime, timedelta

import pyarrow
import pytest

from tests.orc.tables import bytes_read, rows_either_way, without_pruning

COUNT = 60_000
WANTED = 41_234


@pytest.fixture(scope="module")
def events():
    """`scattered` and `code` span their whole range in every row group, and `payload` is 12 MB."""
    rng = random.Random(1)
    scattered = rng.sample(range(COUNT), COUNT)
    return {
        "id": range(COUNT),
        "label": [f"{i:06}" for i in range(COUNT)],
        "moment": [datetime(2024, 1, 1) + timedelta(seconds=i) for i in range(COUNT)],
        "scattered": scattered,
        "code": [f"code number {n}" for n in scattered],
        "payload": [rng.randbytes(200) for _ in range(COUNT)],
    }


def cost(server, lake, sql, *arguments):
    lake.execute("SET enable_column_cache = OFF")
    before = bytes_read(server)
    rows = lake.rows(sql, *arguments)
    return rows, bytes_read(server) - before


@pytest.mark.parametrize(
    ("options", "keys"),
    [
        ({"row_index_stride": 1000}, ["id", "label", "moment"]),
        ({"row_index_stride": 1000, "compression": "zstd"}, ["id"]),
        ({"row_index_stride": COUNT, "stripe_size": 2**18}, ["id", "label"]),
        (
            {"row_index_stride": 1000, "bloom_filter_columns": [4, 5], "bloom_filter_fpp": 1e-5},
            ["scattered", "code"],
        ),
    ],
    ids=["row groups", "compressed row groups", "stripes", "bloom filters"],
)
def test_a_lookup_reads_a_fraction(server, lake, tables, events, options, keys):
    name, path = tables.write(events, **options)
    for key in keys:
        query = (f"SELECT payload FROM {name} WHERE {key} = %s", events[key][WANTED])
        rows, pruned = cost(server, lake, *query)
        with without_pruning(lake):
            all_rows, whole = cost(server, lake, *query)
        assert rows == all_rows == [(events["payload"][WANTED],)]
        assert pruned < path.stat().st_size / 5 < whole / 4, key


def test_reads_only_the_columns_used(server, lake, tables, events):
    name, path = tables.write(events)
    rows, size = cost(server, lake, f"SELECT SUM(scattered) FROM {name}")
    assert rows == [(sum(range(COUNT)),)]
    assert size < path.stat().st_size / 50
    rows, size = cost(server, lake, f"SELECT payload FROM {name} WHERE id < 0")
    assert (rows, size < 20_000) == ([], True)


def test_nan_hides_no_row(lake, tables):
    nan = float("nan")
    name, _ = tables.write({"id": range(6), "x": [1, nan, nan, -5, 2, 3]}, row_index_stride=2)
    for condition, ids in {"x < 0": [3], "x = -5": [3], "x > 100": [1, 2]}.items():
        rows = rows_either_way(lake, f"SELECT id FROM {name} WHERE {condition} ORDER BY id")
        assert rows == [(n,) for n in ids], condition


def test_negative_zero_is_found_past_a_bloom_filter(lake, tables):
    name, _ = tables.write({"x": [-1.0, -0.0, 1.0]}, bloom_filter_columns=[1])
    assert rows_either_way(lake, f"SELECT COUNT(*) FROM {name} WHERE x = 0e0") == [(1,)]


@pytest.mark.parametrize("dictionary_share", [0, 1])
def test_malformed_text_is_mended_and_found(lake, tables, dictionary_share):
    # The last two would be one valid character if they were joined.
    for stored, texts in [
        ([b"a\x80", "aé".encode()], ["a\ufffd", "aé"]),
        ([b"a\xc3", b"\xa9"], ["a\ufffd", "\ufffd"]),
    ]:
        name, _ = tables.write(
            {"id": [0, 1], "s": pyarrow.array(stored).view(pyarrow.string())},
            dictionary_key_size_threshold=dictionary_share,
            bloom_filter_columns=[2],
        )
        assert lake.column(f"SELECT s FROM {name} ORDER BY id") == texts
        for condition in ["s = 'a\ufffd'", "s > 'a湖' AND s < 'b'"]:
            assert rows_either_way(lake, f"SELECT id FROM {name} WHERE {condition}") == [(0,)]
