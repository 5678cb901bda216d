"""An Iceberg table as Tarn, Spark and its own files show it."""

import json
import struct
import zlib
from pathlib import Path

import fastavro
from pyroaring import BitMap

from tests.bed.spark import spark_rows

DATA, POSITION_DELETES, EQUALITY_DELETES = 0, 1, 2
EXISTING, ADDED, DELETED = 0, 1, 2


def local_path(url):
    return Path("/" + url.removeprefix("file:").lstrip("/"))


def read_avro(url):
    with local_path(url).open("rb") as file:
        return list(fastavro.reader(file))


def files_under(folder):
    return {path for path in Path(folder).rglob("*") if path.is_file() and path.suffix != ".crc"}


def read_vector(file):
    """The positions in a deletion vector, checked against the Puffin specification."""
    data = local_path(file["file_path"]).read_bytes()
    (footer_size,) = struct.unpack("<i", data[-12:-8])
    blobs = json.loads(data[-12 - footer_size : -12])["blobs"]
    (blob,) = [blob for blob in blobs if blob["offset"] == file["content_offset"]]
    assert (blob["type"], blob["length"]) == ("deletion-vector-v1", file["content_size_in_bytes"])
    assert blob["properties"] == {
        "referenced-data-file": file["referenced_data_file"],
        "cardinality": str(file["record_count"]),
    }
    assert len(data) == file["file_size_in_bytes"]
    vector = data[blob["offset"] :][: blob["length"]]
    assert struct.unpack(">I", vector[-4:]) == (zlib.crc32(vector[4:-4]),)
    assert vector[4:20] == bytes.fromhex("d1d33964") + struct.pack("<qi", 1, 0)
    return list(BitMap.deserialize(vector[20:-4]))


class Table:
    """In statements, `{t}` stands for the table's name."""

    def __init__(self, client, spark, hms, name):
        self.client = client
        self.session = spark
        self.hms = hms
        self.name = name
        self.spark_name = f"iceberg.{client.database}.{name}"

    def create(self, columns, clauses="", version=2, **properties):
        properties = {"format-version": version} | properties
        listed = ", ".join(f"'{key}' = '{value}'" for key, value in properties.items())
        self.run(
            f"CREATE TABLE {{t}} ({columns}) {clauses} STORED BY ICEBERG TBLPROPERTIES ({listed})"
        )
        return self

    def run(self, *statements):
        """Returns the rows that the last one affected."""
        return [self.client.execute(sql.replace("{t}", self.name)) for sql in statements][-1]

    def error(self, sql):
        return self.client.error(sql.replace("{t}", self.name))

    def rows(self, sql="SELECT * FROM {t} ORDER BY 1"):
        return self.client.rows(sql.replace("{t}", self.name))

    def spark(self, sql="SELECT * FROM {t} ORDER BY 1"):
        return spark_rows(self.session, sql.replace("{t}", self.spark_name))

    def agreed(self, sql="SELECT * FROM {t} ORDER BY 1"):
        """The rows, on which both engines must agree."""
        rows = self.spark(sql)
        assert self.rows(sql) == rows
        return rows

    @property
    def entry(self):
        return self.hms.get_table(self.client.database, self.name)

    @property
    def metadata(self):
        return json.loads(local_path(self.entry.parameters["metadata_location"]).read_text())

    @property
    def folder(self):
        return local_path(self.entry.sd.location)

    @property
    def snapshot(self):
        metadata = self.metadata
        current = metadata["current-snapshot-id"]
        return next(item for item in metadata["snapshots"] if item["snapshot-id"] == current)

    def manifests(self):
        return read_avro(self.snapshot["manifest-list"])

    def live_files(self, content=DATA):
        return [
            entry["data_file"]
            for manifest in self.manifests()
            for entry in read_avro(manifest["manifest_path"])
            if entry["status"] != DELETED and entry["data_file"].get("content", DATA) == content
        ]
