"""TPC-H tables that Spark writes once into the cache folder, and later runs only register."""

import os
import shutil
import tempfile
from pathlib import Path

from thrift.protocol.TJSONProtocol import TJSONProtocolFactory
from thrift.TSerialization import deserialize, serialize

from tests.bed.metastore import Metastore, ttypes
from tests.bed.spark import Spark
from tests.bed.support import CACHE, file_lock
from tests.tpch.tables import TABLES, create_tables, generate

SCALE = os.environ.get("TARN_BENCH_SCALE", "1")
ROOT = CACHE / f"tpch-sf{SCALE}"


class _BulkSpark(Spark):
    compiler_options = ()


def table_folder(table_format, table):
    return ROOT / f"{table_format}.db" / table


def _definitions(table_format):
    """The metastore's entries, one a line. The file is written last, and so marks success."""
    return ROOT / f"{table_format}.jsonl"


def ensure_written(*table_formats):
    with file_lock(ROOT):
        missing = [name for name in table_formats if not _definitions(name).exists()]
        if missing:
            print(f"Spark writes TPC-H SF{SCALE} ({', '.join(missing)}) to {ROOT}", flush=True)
            with tempfile.TemporaryDirectory(prefix="tarn-tpch-") as scratch:
                _write(missing, Path(scratch))


def _write(table_formats, scratch):
    generated = generate(scratch / "generated", SCALE)
    settings = {"spark.sql.codegen.wholeStage": "true"}
    with (
        Metastore(scratch / "metastore", warehouse=ROOT) as metastore,
        metastore.connect() as hms,
        _BulkSpark(scratch / "spark", metastore, settings=settings) as server,
        server.session() as spark,
    ):
        for name in table_formats:
            shutil.rmtree(ROOT / f"{name}.db", ignore_errors=True)
            hms.create_database(ttypes.Database(name=name))
            create_tables(spark, name, generated, name)
            entries = [hms.get_table(name, table) for table in TABLES]
            lines = [serialize(entry, TJSONProtocolFactory()) for entry in entries]
            _definitions(name).write_bytes(b"\n".join(lines))


def register(hms, table_format):
    """Enters the cached tables in a new metastore database, and returns its name."""
    ensure_written(table_format)
    database = hms.create_fresh_database(f"tpch_{table_format}")
    for line in _definitions(table_format).read_bytes().splitlines():
        table = deserialize(ttypes.Table(), line, TJSONProtocolFactory())
        table.dbName = database
        # Dropping a managed table would delete the cached files.
        table.tableType = "EXTERNAL_TABLE"
        table.parameters["EXTERNAL"] = "TRUE"
        hms.create_table(table)
    return database
