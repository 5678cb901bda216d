"""What the MaxCompute tests share: a real project, statements, and pyodps's reads and writes."""

import os

from odps.models import TableSchema
from odps.tunnel import TableTunnel
from odps.tunnel.io.stream import CompressOption

from tests.bed.odps import official_client
from tests.bed.support import unique

ALGORITHMS = {"zlib": "zlib", "zstd": "zstd", "lz4": "lz4", "odps_lz4": "arrow_lz4"}


class RealProject:
    """The project that the ODPS_TEST_ variables name. Its new tables are dropped afterwards."""

    def __init__(self):
        prefix = "ODPS_TEST_"
        found = {k.removeprefix(prefix): v for k, v in os.environ.items() if k.startswith(prefix)}
        self._properties = {"TYPE": "ODPS", "ACCESSTYPE": "aliyun"} | found
        self._client = official_client(self._properties)
        self._tables = []

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for table in self._tables:
            table.drop()

    def properties(self, access=None):
        """It has one pair of keys, whatever type of access is asked for."""
        return self._properties

    def create_table(self, columns, keys=()):
        lists = [[pair[part] for pair in pairs] for pairs in (columns, keys) for part in (0, 1)]
        hints = {"odps.sql.type.system.odps2": "true", "odps.sql.decimal.odps2": "true"}
        schema = TableSchema.from_lists(*lists)
        table = self._client.create_table(unique("tarn_test"), schema, hints=hints, lifecycle=1)
        self._tables.append(table)
        return table.name


def listed(properties):
    return ", ".join(f"{key} = '{value}'" for key, value in properties.items() if value)


def catalog(client, properties):
    name = unique("odps")
    client.execute(f"CREATE EXTERNAL CATALOG {name} PROPERTIES ({listed(properties)})")
    return name


def external_sql(name, properties, table, columns="", keys=""):
    columns, keys = columns and f"({columns})", keys and f"PARTITION BY ({keys})"
    properties = listed(properties | {"TABLE_NAME": table})
    return f"CREATE EXTERNAL TABLE {name} {columns} PROPERTIES = ({properties}) {keys}"


def external(client, properties, table, columns="", keys=""):
    name = unique("e")
    client.execute(external_sql(name, properties, table, columns, keys))
    return name


def _options(properties, partition):
    name = properties.get("COMPRESSION")
    option = name and CompressOption(ALGORITHMS[name])
    return {"partition_spec": partition, "compress_option": option}


def upload(properties, table, rows, partition=None):
    session = TableTunnel(official_client(properties)).create_upload_session(
        table, create_partition=bool(partition), **_options(properties, partition)
    )
    with session.open_record_writer(0, compress=bool(properties.get("COMPRESSION"))) as writer:
        for row in rows:
            writer.write(session.new_record(row))
    session.commit([0])


def download(properties, table, partition=None):
    session = TableTunnel(official_client(properties)).create_download_session(
        table, **_options(properties, partition)
    )
    if session.count == 0:
        return []
    compress = bool(properties.get("COMPRESSION"))
    with session.open_record_reader(0, session.count, compress, append_partitions=False) as reader:
        return [record.values for record in reader]
