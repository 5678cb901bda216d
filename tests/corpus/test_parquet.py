"""The files of apache/parquet-testing, each as a Hive table, against pyarrow."""

import json
import math
import os
import re
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.scan.tables import external

FILES = sorted((Path(os.environ["CORPUS"]) / "parquet-testing/data").glob("*.parquet"))

# Only so many rows are compared. Spark's last time overflowed as it wrote the year 290000, and
# pyarrow and Tarn make different nonsense of it.
SOUND_ROWS = {"int96_from_spark": 5}


def hive_type(kind):
    types = pa.types
    if types.is_map(kind):
        return f"MAP<{hive_type(kind.key_type)},{hive_type(kind.item_type)}>"
    if types.is_list(kind):
        return f"ARRAY<{hive_type(kind.value_type)}>"
    if types.is_struct(kind):
        fields = ",".join(f"`{field.name.lower()}`:{hive_type(field.type)}" for field in kind)
        return f"STRUCT<{fields}>"
    if types.is_decimal(kind):
        return f"DECIMAL({kind.precision},{kind.scale})"
    plain = {
        types.is_uint64: "DECIMAL(20,0)",
        types.is_integer: "BIGINT",
        types.is_floating: "DOUBLE",
        types.is_boolean: "BOOLEAN",
        types.is_timestamp: "TIMESTAMP",
        types.is_string: "STRING",
        types.is_null: "INT",
    }
    return next((name for matches, name in plain.items() if matches(kind)), "BINARY")


def time_text(micros):
    """Python's years end at 9999, but the calendar repeats every 400."""
    cycles, rest = divmod(micros, 146097 * 86400 * 10**6)
    time = datetime(1970, 1, 1) + timedelta(microseconds=rest)
    return f"{time.year + 400 * cycles:04}-{time:%m-%d %H:%M:%S.%f}"


def as_sent(scalar):
    """A pyarrow value as PyMySQL gives it, with nested ones parsed and times as text."""
    kind = scalar.type
    if not scalar.is_valid:
        return None
    if pa.types.is_map(kind):
        return {str(as_sent(entry[0])): as_sent(entry[1]) for entry in scalar.values}
    if pa.types.is_list(kind):
        return [as_sent(item) for item in scalar]
    if pa.types.is_struct(kind):
        return {name.lower(): as_sent(item) for name, item in scalar.items()}
    return time_text(scalar.value) if pa.types.is_timestamp(kind) else scalar.as_py()


def copy_with_plain_names(path, folder):
    """A metastore holds only letters, digits and underscores in a column's name."""
    data = path.read_bytes()
    for name in pq.read_schema(path).names:
        data = data.replace(name.encode(), re.sub(r"\W", "_", name).encode())
    copy = folder / path.name
    copy.write_bytes(data)
    return copy


def comparable(value):
    if isinstance(value, datetime):
        return value.isoformat(" ", "microseconds")
    return "NaN" if isinstance(value, float | Decimal) and math.isnan(value) else value


def check_extremes_are_found(lake, table, name, values):
    """Some writers recorded wrong bounds, which must not hide a row."""
    present = [value for value in values if value is not None]
    for value in {min(present), max(present)} if present else ():
        found = lake.one(f"SELECT count(*) FROM {table} WHERE `{name}` = %s", value)
        assert found == present.count(value), (name, value)


def test_the_corpus_is_there():
    assert {"map_no_value", "hadoop_lz4_compressed"} < {path.stem for path in FILES}


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_agrees_with_pyarrow(lake, tmp_path, path):
    path = copy_with_plain_names(path, tmp_path)
    expected = pq.ParquetFile(path, coerce_int96_timestamp_unit="us").read()
    columns = ", ".join(f"`{field.name}` {hive_type(field.type)}" for field in expected.schema)
    table = external(lake, tmp_path, columns)
    rows = lake.rows(f"SELECT * FROM {table}")
    assert len(rows) == expected.num_rows
    rows = rows[: SOUND_ROWS.get(path.stem)]
    for index, field in enumerate(expected.schema):
        cells = [row[index] for row in rows]
        if pa.types.is_nested(field.type):
            cells = [cell and json.loads(cell) for cell in cells]
        wanted = [as_sent(scalar) for scalar in expected[index][: len(rows)]]
        assert list(map(comparable, cells)) == list(map(comparable, wanted)), field.name
        if hive_type(field.type).startswith(("BIGINT", "DECIMAL", "STRING")):
            check_extremes_are_found(lake, table, field.name, wanted)
