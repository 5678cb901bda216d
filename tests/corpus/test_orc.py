"""Apache ORC's example files in $CORPUS/orc, against their recorded rows or else pyarrow's."""

import gzip
import json
import os
import shutil
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import pyarrow
import pyarrow.orc
import pytest
from pyarrow import types

from tests.orc.tables import OrcTables, as_arrow_value, hive_columns, rows_either_way

EXAMPLES = Path(os.environ["CORPUS"], "orc", "examples")
FILES = sorted(path.stem for path in EXAMPLES.glob("*.orc"))
assert FILES, f"no ORC files in {EXAMPLES}"

# What the refusal must name.
REFUSED = {
    "TestVectorOrcFile.testLzo": "LZO",
    "decimal64_v2": "unreleased ORC version",
    "decimal64_v2_cplusplus": "unreleased ORC version",
}
# These hold one value a row, not a struct, so pyarrow cannot give their schema.
BARE = {
    "TestOrcFile.testTimestamp": pyarrow.timestamp("ns"),
    "TestOrcFile.testWithoutCompressionBlockSize": pyarrow.int64(),
}
# It has no recorded rows either. Its one stream is a run of 100 numbers, from 1 in steps of 1.
STATED_ROWS = {"TestOrcFile.testWithoutCompressionBlockSize": [(n,) for n in range(1, 101)]}
# Hive 0.11's decimals have no declared scale. The recorded rows cut them to six places, where Hive
# and Tarn round to the column's scale; so these are read with all their digits, and cut here.
UNSCALED = {"orc-file-11-format": "decimal1"}
# Two million rows each: too many to send, so each column's values are counted instead.
COUNTED = {"demo-11-zlib", "demo-12-zlib"}


def schema_of(file):
    """Without unions, which Tarn refuses to read."""
    if file in BARE:
        return pyarrow.schema({"value": BARE[file]})
    fields = pyarrow.orc.ORCFile(EXAMPLES / f"{file}.orc").schema
    return pyarrow.schema(field for field in fields if not types.is_union(field.type))


@pytest.fixture
def table(hms, lake_database, tmp_path, file):
    shutil.copy(EXAMPLES / f"{file}.orc", tmp_path)
    columns = hive_columns(schema_of(file)) or {"nothing": "int"}
    if file in UNSCALED:
        columns[UNSCALED[file]] = "decimal(38,18)"
    return OrcTables(hms, lake_database, tmp_path).over(tmp_path, columns)


def from_recorded(value, kind):
    if value is None:
        return None
    if types.is_struct(kind):
        return {field.name: from_recorded(value[field.name], field.type) for field in kind}
    if types.is_map(kind):
        return [(entry["key"], from_recorded(entry["value"], kind.item_type)) for entry in value]
    if types.is_list(kind):
        return [from_recorded(element, kind.value_type) for element in value]
    if types.is_binary(kind):
        return bytes(value)
    if types.is_timestamp(kind):
        return datetime.fromisoformat(value)
    return as_arrow_value(value, kind)


def expected_rows(file, schema):
    recorded = EXAMPLES / "expected" / f"{file}.jsn.gz"
    if file in STATED_ROWS:
        return STATED_ROWS[file]
    if not recorded.exists():
        columns = pyarrow.orc.read_table(EXAMPLES / f"{file}.orc").to_pydict()
        return list(zip(*columns.values(), strict=True))
    with gzip.open(recorded) as lines:
        records = [json.loads(line, parse_float=Decimal) for line in lines]
    records = [{"value": record} for record in records] if file in BARE else records
    return [tuple(from_recorded(r[field.name], field.type) for field in schema) for r in records]


def comparable(value):
    """Doubles were recorded to 14 digits, and rows may come in any order."""
    if isinstance(value, dict | list | tuple):
        return str([comparable(v) for v in (value.values() if isinstance(value, dict) else value)])
    if isinstance(value, Decimal):
        return f"{value:.18f}"
    return f"{value:.13g}" if isinstance(value, float) else repr(value)


def actual_rows(lake, file, table, schema):
    selected = [f"`{name}`" for name in schema.names]
    if file in UNSCALED:
        selected[schema.names.index(UNSCALED[file])] = f"TRUNCATE({UNSCALED[file]}, 6)"
    rows = lake.rows(f"SELECT {', '.join(selected) or '*'} FROM {table}")
    kinds = [pyarrow.int8() if types.is_boolean(kind) else kind for kind in schema.types]
    return [tuple(map(as_arrow_value, row, kinds)) for row in rows]


@pytest.mark.parametrize("file", sorted(set(FILES) - set(REFUSED) - COUNTED))
def test_rows(lake, file, table):
    schema = schema_of(file)
    expected = [
        tuple(int(cell) if isinstance(cell, bool) else cell for cell in row)
        for row in expected_rows(file, schema)
    ]
    actual = sorted(map(comparable, actual_rows(lake, file, table, schema)))
    for row, wanted in zip(actual, sorted(map(comparable, expected)), strict=True):
        assert row == wanted

    for place, field in enumerate(schema):
        cells = [row[place] for row in expected]
        if types.is_nested(field.type) or types.is_floating(field.type):
            continue
        for cell in cells[:: len(cells) // 5 + 1] if field.name != UNSCALED.get(file) else []:
            test = ("IS NULL",) if cell is None else ("= %s", cell)
            sql = f"SELECT COUNT(*) FROM {table} WHERE `{field.name}` {test[0]}"
            assert rows_either_way(lake, sql, *test[1:]) == [(cells.count(cell),)], (sql, cell)


@pytest.mark.parametrize("file", sorted(COUNTED))
def test_counts_of_values(lake, file, table):
    data = pyarrow.orc.read_table(EXAMPLES / f"{file}.orc")
    key, *others = data.column_names
    for name in others:
        groups = data.group_by(name).aggregate([(key, "count"), (key, "sum")]).to_pylist()
        rows = lake.rows(f"SELECT {name}, COUNT(*), SUM({key}) FROM {table} GROUP BY {name}")
        assert set(rows) == {(g[name], g[f"{key}_count"], g[f"{key}_sum"]) for g in groups}
    last = data.slice(len(data) - 3).to_pydict()
    sql = f"SELECT * FROM {table} WHERE {key} >= {last[key][0]} ORDER BY {key}"
    assert rows_either_way(lake, sql) == list(zip(*last.values(), strict=True))


@pytest.mark.parametrize("file", sorted(REFUSED))
def test_refusals(lake, file, table):
    code, message = lake.error(f"SELECT * FROM {table}")
    assert (code, REFUSED[file] in message) == (1235, True), message
