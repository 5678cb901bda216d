"""Builds Iceberg tables file by file, in shapes that Spark's SQL cannot make.

It follows the table specification and shares nothing with Tarn. Spark reads its tables too.
"""

import gzip
import json
import struct
import uuid
import zlib
from pathlib import Path

import fastavro
import pyarrow
import pyarrow.parquet
from pyroaring import BitMap

DATA, POSITION_DELETES, EQUALITY_DELETES = range(3)
DELETE_PATH_ID, DELETE_POSITION_ID = 2147483546, 2147483545

_ARROW = {
    "int": pyarrow.int32(),
    "long": pyarrow.int64(),
    "double": pyarrow.float64(),
    "string": pyarrow.string(),
    "date": pyarrow.date32(),
    "timestamp": pyarrow.timestamp("us"),
    "timestamp_ns": pyarrow.timestamp("ns"),
    "timestamptz_ns": pyarrow.timestamp("ns", "UTC"),
}


def field(number, name, kind, **more):
    """A schema's field. `kind` is a type's name, or a list of fields for a struct."""
    kind = {"type": "struct", "fields": kind} if isinstance(kind, list) else kind
    more = {key.replace("_", "-"): value for key, value in more.items()}
    return {"id": number, "name": name, "required": False, "type": kind} | more


def bound(value):
    """The binary form of a long, a double or a string."""
    if isinstance(value, str):
        return value.encode()
    return struct.pack("<d" if isinstance(value, float) else "<q", value)


def vector_blob(positions):
    body = b"\xd1\xd3\x39\x64" + struct.pack("<qi", 1, 0) + BitMap(positions).serialize()
    return struct.pack(">i", len(body)) + body + struct.pack(">I", zlib.crc32(body))


def _arrow_field(item, with_ids):
    kind = item["type"]
    if isinstance(kind, dict):
        arrow = pyarrow.struct([_arrow_field(part, with_ids) for part in kind["fields"]])
    else:
        arrow = _ARROW[kind]
    ids = {"PARQUET:field_id": str(item["id"])} if with_ids else None
    return pyarrow.field(item["name"], arrow, not item["required"], ids)


def _avro(number, name, kind, optional=True):
    if optional:
        return {"field-id": number, "name": name, "type": ["null", kind], "default": None}
    return {"field-id": number, "name": name, "type": kind}


def _record(name, *fields):
    return {"type": "record", "name": name, "fields": list(fields)}


def _metrics(number, name, key_id, kind):
    pair = [_avro(key_id, "key", "int", False), _avro(key_id + 1, "value", kind, False)]
    items = _record(f"k{key_id}_v{key_id + 1}", *pair)
    return _avro(number, name, {"type": "array", "logicalType": "map", "items": items})


def _entry_schema(spec):
    partition = [_avro(part["field-id"], part["name"], part["avro"]) for part in spec]
    data_file = _record(
        "r2",
        _avro(134, "content", "int", False),
        _avro(100, "file_path", "string", False),
        _avro(101, "file_format", "string", False),
        _avro(102, "partition", _record("r102", *partition), False),
        _avro(103, "record_count", "long", False),
        _avro(104, "file_size_in_bytes", "long", False),
        _metrics(110, "null_value_counts", 121, "long"),
        _metrics(137, "nan_value_counts", 138, "long"),
        _metrics(125, "lower_bounds", 126, "bytes"),
        _metrics(128, "upper_bounds", 129, "bytes"),
        _avro(131, "key_metadata", "bytes"),
        _avro(135, "equality_ids", {"type": "array", "items": "int", "element-id": 136}),
        _avro(143, "referenced_data_file", "string"),
        _avro(144, "content_offset", "long"),
        _avro(145, "content_size_in_bytes", "long"),
    )
    return _record(
        "manifest_entry",
        _avro(0, "status", "int", False),
        _avro(1, "snapshot_id", "long"),
        _avro(3, "sequence_number", "long"),
        _avro(4, "file_sequence_number", "long"),
        _avro(2, "data_file", data_file, False),
    )


_SUMMARY = _record(
    "r508",
    _avro(509, "contains_null", "boolean", False),
    _avro(510, "lower_bound", "bytes"),
    _avro(511, "upper_bound", "bytes"),
)
_LIST_SCHEMA = _record(
    "manifest_file",
    _avro(500, "manifest_path", "string", False),
    _avro(501, "manifest_length", "long", False),
    _avro(502, "partition_spec_id", "int", False),
    _avro(517, "content", "int", False),
    _avro(515, "sequence_number", "long", False),
    _avro(516, "min_sequence_number", "long", False),
    _avro(503, "added_snapshot_id", "long", False),
    _avro(504, "added_files_count", "int", False),
    _avro(505, "existing_files_count", "int", False),
    _avro(506, "deleted_files_count", "int", False),
    _avro(512, "added_rows_count", "long", False),
    _avro(513, "existing_rows_count", "long", False),
    _avro(514, "deleted_rows_count", "long", False),
    _avro(507, "partitions", {"type": "array", "items": _SUMMARY, "element-id": 508}),
)


class HandMadeTable:
    """A table in `folder`, whose version hint follows each change.

    The methods that make a file return its manifest entry, a dictionary to edit and `commit`.
    `location` is what the table records in place of its folder.
    """

    def __init__(self, folder, fields, spec=(), version=2, location=None, **properties):
        self.folder = Path(folder)
        self.location = location or f"file:{folder}"
        self.name = self.folder.name
        self.manifests = []
        self.specs = []
        self.saves = 0
        (self.folder / "metadata").mkdir(parents=True)
        (self.folder / "data").mkdir()
        self.metadata = {
            "format-version": version,
            "table-uuid": str(uuid.uuid4()),
            "location": self.location,
            "last-sequence-number": 0,
            "last-updated-ms": 0,
            "last-column-id": 999,
            "last-partition-id": 1999,
            "schemas": [],
            "partition-specs": [],
            "sort-orders": [{"order-id": 0, "fields": []}],
            "default-sort-order-id": 0,
            "properties": properties,
            "snapshots": [],
            "snapshot-log": [],
        } | ({"next-row-id": 0} if version >= 3 else {})
        self.set_spec(spec)
        self.set_schema(fields)

    def local(self, recorded):
        """Where a recorded path is."""
        return self.folder / recorded.removeprefix(self.location + "/")

    def set_schema(self, fields):
        self.fields = fields
        number = self.metadata["current-schema-id"] = len(self.metadata["schemas"])
        self.metadata["schemas"].append({"type": "struct", "schema-id": number, "fields": fields})
        self.save()

    def set_spec(self, spec):
        """Each field is (source id, transform, the Avro type of its values)."""
        number = self.metadata["default-spec-id"] = len(self.specs)
        fields = [
            {
                "source-id": source,
                "field-id": 1000 + 10 * number + place,
                "name": f"p{number}_{place}",
                "transform": transform,
                "avro": avro,
            }
            for place, (source, transform, avro) in enumerate(spec)
        ]
        self.specs.append(fields)
        self.metadata["partition-specs"].append({"spec-id": number, "fields": fields})

    def save(self, gzipped=False):
        self.saves += 1
        text = json.dumps(self.metadata).encode()
        ending = ".gz.metadata.json" if gzipped else ".metadata.json"
        self.metadata_path = self.folder / f"metadata/v{self.saves}{ending}"
        self.metadata_path.write_bytes(gzip.compress(text) if gzipped else text)
        (self.folder / "metadata/version-hint.text").write_text(str(self.saves))

    def new_path(self, folder, ending):
        return f"{self.location}/{folder}/{uuid.uuid4()}.{ending}"

    def entry(self, path, count, content=DATA, partition=(), size=None, **more):
        """Metrics are dictionaries by field id."""
        names = [part["name"] for part in self.specs[-1]]
        return {
            "spec": len(self.specs) - 1,
            "content": content,
            "file_path": path,
            "file_format": path.rsplit(".", 1)[1].upper(),
            "partition": dict(zip(names, partition, strict=True)),
            "record_count": count,
            "file_size_in_bytes": size or self.local(path).stat().st_size,
        } | more

    def data(self, rows, fields=None, with_ids=True, row_group_size=None, **entry):
        """A Parquet file of tuples, or of an Arrow table that is written as it is."""
        if not isinstance(rows, pyarrow.Table):
            schema = pyarrow.schema(_arrow_field(item, with_ids) for item in fields or self.fields)
            named = [dict(zip(schema.names, row, strict=True)) for row in rows]
            rows = pyarrow.Table.from_pylist(named, schema)
        path = self.new_path("data", "parquet")
        pyarrow.parquet.write_table(rows, self.local(path), row_group_size=row_group_size)
        return self.entry(path, rows.num_rows, **entry)

    def position_deletes(self, pairs, **entry):
        """`pairs` are (a data file's path, a position)."""
        fields = [
            field(DELETE_PATH_ID, "file_path", "string", required=True),
            field(DELETE_POSITION_ID, "pos", "long", required=True),
        ]
        return self.data(sorted(pairs), fields, content=POSITION_DELETES, **entry)

    def equality_deletes(self, fields, rows, ids=None, **entry):
        ids = ids or [item["id"] for item in fields]
        return self.data(rows, fields, content=EQUALITY_DELETES, equality_ids=ids, **entry)

    def vectors(self, *pairs):
        """One Puffin file, and an entry for each pair of a data file's entry and positions."""
        path = self.new_path("data", "puffin")
        body, entries = b"PFA1", []
        for data, positions in pairs:
            blob = vector_blob(positions)
            entries.append(
                self.entry(path, len(positions), POSITION_DELETES, data["partition"].values(), 1)
                | {
                    "referenced_data_file": data["file_path"],
                    "content_offset": len(body),
                    "content_size_in_bytes": len(blob),
                }
            )
            body += blob
        footer = b'{"blobs": []}'
        body += b"PFA1" + footer + struct.pack("<ii", len(footer), 0) + b"PFA1"
        self.local(path).write_bytes(body)
        return [entry | {"file_size_in_bytes": len(body)} for entry in entries]

    def add_manifest(self, entries, summaries=None, **avro_options):
        """Adds a manifest, of one spec and content, to the next snapshot."""
        number = self.metadata["last-sequence-number"] + 1
        spec = entries[0]["spec"]
        content = min(entries[0]["content"], 1)
        path = self.new_path("metadata", "avro")
        header = {
            "schema": json.dumps(self.metadata["schemas"][-1]),
            "partition-spec": json.dumps(self.specs[spec]),
            "partition-spec-id": str(spec),
            "content": ("data", "deletes")[content],
        }
        rows = ({"status": 1, "data_file": _with_metric_lists(entry)} for entry in entries)
        with self.local(path).open("wb") as file:
            schema = _entry_schema(self.specs[spec])
            fastavro.writer(file, schema, rows, "deflate", metadata=header, **avro_options)
        self.manifests.append(
            {
                "manifest_path": path,
                "manifest_length": self.local(path).stat().st_size,
                "partition_spec_id": spec,
                "content": content,
                "sequence_number": number,
                "min_sequence_number": number,
                "added_snapshot_id": number,
                "added_files_count": len(entries),
                "existing_files_count": 0,
                "deleted_files_count": 0,
                "added_rows_count": sum(entry["record_count"] for entry in entries),
                "existing_rows_count": 0,
                "deleted_rows_count": 0,
                "partitions": summaries,
            }
        )

    def commit(self, *entries, **summary):
        """A snapshot that adds the entries. Its id is its sequence number, and its time so many
        seconds after 1970."""
        groups = {}
        for entry in entries:
            groups.setdefault((entry["spec"], entry["content"] == DATA), []).append(entry)
        for group in groups.values():
            self.add_manifest(group)
        number = self.metadata["last-sequence-number"] + 1
        self.manifest_list = self.new_path("metadata", "avro")
        with self.local(self.manifest_list).open("wb") as file:
            fastavro.writer(file, _LIST_SCHEMA, self.manifests, sync_interval=1)
        stamp = {"snapshot-id": number, "timestamp-ms": 1000 * number}
        summary = {key.replace("_", "-"): str(value) for key, value in summary.items()}
        self.metadata["snapshots"].append(
            stamp
            | {
                "sequence-number": number,
                "manifest-list": self.manifest_list,
                "schema-id": self.metadata["current-schema-id"],
                "summary": {"operation": "overwrite"} | summary,
            }
            | ({"parent-snapshot-id": number - 1} if number > 1 else {})
        )
        self.metadata["snapshot-log"].append(stamp)
        self.metadata["last-updated-ms"] = stamp["timestamp-ms"]
        self.metadata["current-snapshot-id"] = self.metadata["last-sequence-number"] = number
        self.save()
        return self


def _with_metric_lists(entry):
    return {
        name: [{"key": key, "value": value} for key, value in item.items()]
        if name.endswith(("_counts", "_bounds"))
        else item
        for name, item in entry.items()
    }
