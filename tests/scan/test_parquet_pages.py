"""Page checksums, and the layouts that Tarn recodes for DuckDB's decoder."""

import json
import random
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.scan.tables import external, nested, write

ROWS = 6000
PAGES = {"data_page_size": 2000, "write_batch_size": 100, "row_group_size": 2500}


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("compression", ["none", "snappy", "gzip", "zstd", "lz4"])
def test_byte_stream_split_of_fixed_length_values(lake, tmp_path, compression, version):
    prices = [None if n % 7 == 0 else Decimal(n * 1234567 - 10**9) / 100 for n in range(ROWS)]
    codes = [n.to_bytes(5, "big") for n in range(ROWS)]
    lists = [None if n % 5 == 0 else [n, None, -n][: n % 4] for n in range(ROWS)]
    schema = pa.schema(
        [
            ("n", pa.int32()),
            ("price", pa.decimal128(20, 2)),
            pa.field("code", pa.binary(5), nullable=False),
            ("list", pa.list_(pa.decimal128(7, 0))),
        ]
    )
    pq.write_table(
        pa.table([range(ROWS), prices, codes, lists], schema=schema),
        tmp_path / "f",
        use_dictionary=False,
        use_byte_stream_split=True,
        compression=compression,
        data_page_version=version,
        write_page_checksum=True,
        **PAGES,
    )
    assert "BYTE_STREAM_SPLIT" in pq.read_metadata(tmp_path / "f").row_group(0).column(3).encodings
    columns = "n INT, price DECIMAL(20,2), code BINARY, list ARRAY<DECIMAL(7,0)>"
    table = external(lake, tmp_path, columns)
    for condition, first in (("true", 0), ("n >= 4990", 4990)):
        rows = lake.rows(f"SELECT price, code, list FROM {table} WHERE {condition}")
        read = [(price, code, items and json.loads(items)) for price, code, items in rows]
        assert read == list(zip(prices, codes, lists, strict=True))[first:]


def test_the_old_lz4_codec_without_hadoops_frames(lake, tmp_path):
    path = write(tmp_path / "f", {"n": range(ROWS)}, compression="lz4", store_schema=False)
    # After the column's path comes its codec: LZ4_RAW, which is 7, becomes LZ4, which is 5.
    data = path.read_bytes()
    assert data.count(b"\x18\x01n\x15\x0e") == 1
    path.write_bytes(data.replace(b"\x18\x01n\x15\x0e", b"\x18\x01n\x15\x0a"))
    table = external(lake, tmp_path, "n BIGINT")
    assert lake.column(f"SELECT n FROM {table}") == list(range(ROWS))


def test_a_map_without_values_is_an_array_of_its_keys(lake, tmp_path):
    keys = [[1, 2], [], None, [3]]
    kind = pa.list_(pa.field("element", pa.int32(), nullable=False))
    path = write(tmp_path / "f", {"m": pa.array(keys, kind)}, store_schema=False)
    # The group's two annotations change from LIST to MAP.
    data = path.read_bytes()
    assert data.count(b"\x15\x06\x4c\x3c") == 1
    path.write_bytes(data.replace(b"\x15\x06\x4c\x3c", b"\x15\x02\x4c\x2c"))
    assert nested(lake, f"SELECT m FROM {external(lake, tmp_path, 'm ARRAY<INT>')}") == keys


@pytest.mark.parametrize("dictionary", [False, True])
def test_a_flipped_bit_in_any_page_is_an_error(lake, tmp_path, dictionary):
    """Uncompressed numbers have no structure, so only the checksum can show the damage."""
    numbers = [(n + 1) * 0x0101010101 for n in range(ROWS)]
    path = write(
        tmp_path / "f",
        {"place": pa.array(range(ROWS), pa.int32()), "n": numbers},
        compression="none",
        use_dictionary=dictionary,
        write_page_checksum=True,
        write_statistics=False,
        **PAGES,
    )
    table = external(lake, tmp_path, "place INT, n BIGINT")
    assert lake.column(f"SELECT n FROM {table}") == numbers
    sound = path.read_bytes()
    for row in [0, ROWS - 1, *random.Random(4).sample(range(ROWS), 10)]:
        damaged = bytearray(sound)
        damaged[sound.index(numbers[row].to_bytes(8, "little"))] ^= 1
        path.unlink()
        path.write_bytes(damaged)
        for condition in ("true", f"place = {row}"):
            error = lake.error(f"SELECT sum(n) FROM {table} WHERE {condition}")
            assert error.code == 11018
            assert all(words in error.message for words in (str(path), "'n'", "checksum"))
        assert lake.one(f"SELECT max(place + 0) FROM {table}") == ROWS - 1
