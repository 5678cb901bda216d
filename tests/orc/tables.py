"""Hive tables over ORC files, and their rows in the form that pyarrow gives."""

import json
import struct
from contextlib import contextmanager
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow
import pyarrow.orc
from pyarrow import types

from tests.bed.support import unique
from tests.hive.warehouse import register, storage

_HIVE_TYPES = {
    pyarrow.bool_(): "boolean",
    pyarrow.int8(): "tinyint",
    pyarrow.int16(): "smallint",
    pyarrow.int32(): "int",
    pyarrow.int64(): "bigint",
    pyarrow.float32(): "float",
    pyarrow.float64(): "double",
    pyarrow.string(): "string",
    pyarrow.binary(): "binary",
    pyarrow.date32(): "date",
}


def hive_type(kind):
    if types.is_struct(kind):
        return f"struct<{','.join(f'{field.name}:{hive_type(field.type)}' for field in kind)}>"
    if types.is_map(kind):
        return f"map<{hive_type(kind.key_type)},{hive_type(kind.item_type)}>"
    if types.is_list(kind):
        return f"array<{hive_type(kind.value_type)}>"
    if types.is_union(kind):
        return f"uniontype<{','.join(hive_type(field.type) for field in kind)}>"
    if types.is_decimal(kind):
        return f"decimal({kind.precision},{kind.scale})"
    return "timestamp" if types.is_timestamp(kind) else _HIVE_TYPES[kind]


def hive_columns(schema):
    return {field.name: hive_type(field.type) for field in schema}


class OrcTables:
    """Makes tables in one metastore database, each over a folder of its own under `root`."""

    def __init__(self, hms, database, root):
        self.hms = hms
        self.database = database
        self.root = root

    def over(self, folder, columns):
        name = unique("orc")
        register(self.hms, self.database, name, storage(folder, columns, "orc"))
        return name

    def write(self, data, columns=None, **options):
        """A table of one file that pyarrow writes from `data`. Returns its name and the file."""
        data = pyarrow.table(data)
        path = self.root / unique("files") / "part-0.orc"
        path.parent.mkdir()
        pyarrow.orc.write_table(data, path, **options)
        return self.over(path.parent, columns or hive_columns(data.schema)), path


@contextmanager
def without_pruning(client):
    client.execute("SET enable_pruning = false")
    try:
        yield
    finally:
        client.execute("SET enable_pruning = true")


def rows_either_way(client, sql, *arguments):
    """The rows of a query, which must not depend on pruning."""
    rows = client.rows(sql, *arguments)
    with without_pruning(client):
        assert client.rows(sql, *arguments) == rows, f"pruning changes {sql} {arguments}"
    return rows


def bytes_read(server):
    """By the server's process, from any file, since it started."""
    counters = Path(f"/proc/{server.process.pid}/io").read_text().split()
    return int(counters[counters.index("rchar:") + 1])


def as_arrow_value(value, kind):
    """A cell from the wire, or a part of its JSON, as pyarrow's `as_py` would give it."""
    if value is None:
        return None
    if types.is_nested(kind):
        parsed = json.loads(value, parse_float=Decimal) if isinstance(value, str) else value
        return _as_nested_value(parsed, kind)
    if types.is_float32(kind):
        return struct.unpack("f", struct.pack("f", value))[0]
    if types.is_float64(kind):
        return float(value)
    if types.is_integer(kind):
        return int(value)
    if types.is_temporal(kind) and isinstance(value, str):
        return (date if types.is_date(kind) else datetime).fromisoformat(value)
    return value


def _as_nested_value(value, kind):
    if types.is_struct(kind):
        return {field.name: as_arrow_value(value[field.name], field.type) for field in kind}
    if types.is_map(kind):
        return [
            (as_arrow_value(key, kind.key_type), as_arrow_value(item, kind.item_type))
            for key, item in value.items()
        ]
    return [as_arrow_value(element, kind.value_type) for element in value]


def as_arrow_rows(rows, kinds):
    return [tuple(as_arrow_value(*pair) for pair in zip(row, kinds, strict=True)) for row in rows]
