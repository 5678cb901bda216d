"""TPC-H tables that Spark writes once into the cache folder, and later runs only register."""

import os
import shutil
import tempfile
from pathlib import Path

from thrift.protocol.TJSONProtocol import TJSONProtocolFactory
from thrift.TSerialization import deserialize, serialize

from bench.harness.peers import TunedSpark
from tests.bed.metastore import Metastore, ttypes
from tests.bed.support import CACHE, file_lock
from tests.tpch.tables import TABLES, create_tables, generate

SCALE = os.environ.get("TARN_BENCH_SCALE", "1")


def root(scale):
    return CACHE / f"tpch-sf{scale}"


ROOT = root(SCALE)


def table_folder(table_format, table, scale=SCALE):
    return root(scale) / f"{table_format}.db" / table


def _definitions(table_format, scale):
    """The metastore's entries, one a line. The file is written last, and so marks success."""
    return root(scale) / f"{table_format}.jsonl"


def ensure_written(*table_formats, scale=SCALE):
    with file_lock(root(scale)):
        missing = [name for name in table_formats if not _definitions(name, scale).exists()]
        if missing:
            print(
                f"Spark writes TPC-H SF{scale} ({', '.join(missing)}) to {root(scale)}", flush=True
            )
            with tempfile.TemporaryDirectory(prefix="tarn-tpch-") as scratch:
                _write(missing, Path(scratch), scale)


def _write(table_formats, scratch, scale):
    generated = generate(scratch / "generated", scale)
    with (
        Metastore(scratch / "metastore", warehouse=root(scale)) as metastore,
        metastore.connect() as hms,
        TunedSpark(scratch / "spark", metastore) as server,
        server.session() as spark,
    ):
        for name in table_formats:
            shutil.rmtree(root(scale) / f"{name}.db", ignore_errors=True)
            hms.create_database(ttypes.Database(name=name))
            create_tables(spark, name, generated, name)
            entries = [hms.get_table(name, table) for table in TABLES]
            lines = [serialize(entry, TJSONProtocolFactory()) for entry in entries]
            _definitions(name, scale).write_bytes(b"\n".join(lines))


def register(hms, table_format, scale=SCALE):
    """Enters the cached tables in a new metastore database, and returns its name."""
    ensure_written(table_format, scale=scale)
    database = hms.create_fresh_database(f"tpch_{table_format}")
    for line in _definitions(table_format, scale).read_bytes().splitlines():
        table = deserialize(ttypes.Table(), line, TJSONProtocolFactory())
        table.dbName = database
        # Dropping a managed table would delete the cached files.
        table.tableType = "EXTERNAL_TABLE"
        table.parameters["EXTERNAL"] = "TRUE"
        hms.create_table(table)
    return database
