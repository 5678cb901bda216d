"""External tables of row formats, over files that a test writes."""

import json

from pymysql.constants import FIELD_TYPE

from tests.bed.support import unique
from tests.hive import warehouse

_SERDE = "org.apache.hadoop.hive.serde2"
_AVRO_IO = "org.apache.hadoop.hive.ql.io.avro.AvroContainer"
_LINES = warehouse.FORMATS["text"][1:]

TEXT = warehouse.FORMATS["text"]
CSV = (f"{_SERDE}.OpenCSVSerde", *_LINES)
MULTI_DELIMIT = ("org.apache.hadoop.hive.contrib.serde2.MultiDelimitSerDe", *_LINES)
JSON = ("org.apache.hive.hcatalog.data.JsonSerDe", *_LINES)
AVRO = (f"{_SERDE}.avro.AvroSerDe", f"{_AVRO_IO}InputFormat", f"{_AVRO_IO}OutputFormat")

COMMAS = {"field.delim": ","}
# A larger plain file is read in several pieces at once.
UNIT_SIZE = 8 << 20


def decoded_rows(client, sql):
    """The result, with nested cells as lists and dictionaries."""
    cursor = client.cursor(sql)
    is_json = [column[1] == FIELD_TYPE.JSON for column in cursor.description]

    def decode(cell, nested):
        return json.loads(cell) if nested and cell is not None else cell

    return [tuple(map(decode, row, is_json)) for row in cursor]


def decoded_spark_rows(spark, sql):
    return [tuple(row.asDict(recursive=True).values()) for row in spark.sql(sql).collect()]


class FileTable:
    """`content` is one file's bytes, or maps the names of files to theirs."""

    def __init__(self, hms, client, root, stored_as, columns, content, serde=None, properties=None):
        self.client = client
        self.name = unique("t")
        self.folder = root / self.name
        self.folder.mkdir()
        self.fill(content)
        storage = warehouse.storage(self.folder, columns, stored_as, serde)
        database = client.one("SELECT DATABASE()").split(".")[-1]
        warehouse.register(hms, database, self.name, storage, parameters=properties)

    def __str__(self):
        return self.name

    def fill(self, content):
        for path in self.folder.iterdir():
            path.unlink()
        for name, data in (content if isinstance(content, dict) else {"data": content}).items():
            (self.folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return self

    def rows(self, selection="*"):
        return decoded_rows(self.client, f"SELECT {selection} FROM {self}")

    def column(self, selection="*"):
        return [row[0] for row in self.rows(selection)]

    def spark_rows(self, spark):
        return decoded_spark_rows(spark, f"SELECT * FROM {self}")

    def assert_fails(self, code, *words, selection="*"):
        error = self.client.error(f"SELECT {selection} FROM {self}")
        assert error.code == code, error
        for word in words:
            assert word in error.message, error
