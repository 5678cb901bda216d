"""Folders on HDFS with their locations, and tables that other programs write into them."""

import random
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet
from pyiceberg.catalog.memory import InMemoryCatalog
from pyiceberg.io.pyarrow import PyArrowFileIO

from tests.bed.support import unique

GUEST = "guest"
COLUMNS = "(id BIGINT, word STRING)"


def make_rows(count, width=500):
    """Rows that do not compress."""
    draw = random.Random(count)
    return [(i, draw.randbytes(width // 2).hex()) for i in range(count)]


# In any format, a file of these spans more than one block.
ROWS = make_rows(2500)


def as_text(rows):
    return "".join(f"{number}\x01{word}\n" for number, word in rows).encode()


def as_arrow(rows):
    return pa.table(list(zip(*rows, strict=True)), names=["id", "word"])


def pairs(keys):
    return " ".join(f"{key} = '{value}'" for key, value in keys.items())


def catalog_keys(port, keys):
    """For the Kerberised metastore. _HOST must become lower case."""
    return {
        "TYPE": "hms",
        "URI": f"thrift://LocalHost:{port}",
        "HMS_PRINCIPAL": "hive/_HOST@LAKE.TEST",
        "SOCKET_TIMEOUT": 60_000_000,
    } | keys


class StagingIO(PyArrowFileIO):
    """Has PyIceberg record URLs on HDFS, but put the files in a local folder."""

    @staticmethod
    def parse_location(location, properties=None):
        return "file", "", location.replace(properties["warehouse"], properties["staging"])


class Site:
    """A new folder that only one user may enter, a location for it, and a catalog that the client
    is in. Without `keys` there is no location. `catalog` has that catalog's properties."""

    def __init__(self, client, cluster, keys=None, high_availability=False, catalog=None):
        self.client = client
        self.cluster = cluster
        self.name = unique("site")
        self.path = f"/{self.name}"
        self.url = (f"hdfs://{cluster.name}" if high_availability else cluster.url) + self.path
        self.keys = keys or {}
        self.user = next(iter(self.keys.values()), GUEST).split("@")[0].split("/")[0]
        self.configs = dict(cluster.ha_keys) if high_availability else {}
        if "PRINCIPAL" in self.keys:
            self.configs["dfs.data.transfer.protection"] = "integrity"
        cluster.make_folder(self.path, self.user, "700")
        if keys is not None:
            self.configure({})
        properties = catalog or {"TYPE": "tarn", "WAREHOUSE": self.url}
        client.run(f"CREATE EXTERNAL CATALOG {self.name} PROPERTIES ({pairs(properties)})")
        client.run(f"SET CATALOG {self.name}")
        self.database = client.use_fresh_database()

    def configure(self, configs, **keys):
        """Replaces the location. A value of None takes a setting out."""
        settings = (self.configs | configs).items()
        joined = "#".join(f"{key}={value}" for key, value in settings if value is not None)
        credential = pairs(self.keys | keys | {"CONFIGS": joined})
        self.client.run(
            f"CREATE OR REPLACE LOCATION {self.name} URL = '{self.url}' CREDENTIAL = ({credential})"
        )

    def upload(self, local, name):
        self.cluster.shell("-put", "-d", local, f"{self.path}/{name}")
        self.cluster.shell("-chown", "-R", self.user, f"{self.path}/{name}")

    def create(self, name, clauses=""):
        self.client.run(
            f"CREATE EXTERNAL TABLE {name} {COLUMNS} {clauses} LOCATION '{self.url}/{name}'"
        )

    def add_table(self, name, rows=ROWS, kind="TEXTFILE", files=1):
        """A Hive table whose files, part-0 and so on, Hadoop's client writes."""
        with tempfile.TemporaryDirectory() as folder:
            for i in range(files):
                path = Path(folder) / f"part-{i}"
                if kind == "TEXTFILE":
                    path.write_bytes(as_text(rows[i::files]))
                else:
                    module = pyarrow.orc if kind == "ORC" else pyarrow.parquet
                    module.write_table(as_arrow(rows[i::files]), path)
            self.upload(folder, name)
        self.create(name, f"STORED AS {kind}")

    def add_iceberg_table(self, name):
        with tempfile.TemporaryDirectory() as folder:
            io = f"{StagingIO.__module__}.StagingIO"
            writer = InMemoryCatalog("w", warehouse=self.url, staging=folder, **{"py-io-impl": io})
            writer.create_namespace("d")
            schema = as_arrow(ROWS).schema
            table = writer.create_table(f"d.{name}", schema, location=f"{self.url}/{name}")
            table.append(as_arrow(ROWS[:100]))
            table.append(as_arrow(ROWS[100:]))
            writer.close()
            self.upload(Path(folder) / name, name)
        self.client.run(
            f"CREATE EXTERNAL TABLE {name} STORED BY ICEBERG LOCATION '{self.url}/{name}'"
            f" TBLPROPERTIES ('metadata_location' = '{table.metadata_location}')"
        )

    def rows(self, name):
        return sorted(self.client.rows(f"SELECT id, word FROM {name}"))

    def assert_fails(self, sql, code, *words):
        """The message must name the location, the path and each of the words."""
        error = self.client.error(sql)
        assert error.code == code, error
        for word in (f"'{self.name}'", self.url, *words):
            assert word in error.message, error
