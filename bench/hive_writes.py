"""Writing Hive tables: speed against DuckDB and Spark, and memory for many partitions."""

import re
import tempfile
from itertools import count
from pathlib import Path

from bench.harness import tpch_data
from bench.harness.bare_duckdb import BareDuckDb
from bench.harness.run import part
from bench.tpch import tarn_clients

MEMORY_LIMIT_MB = 1024
NUMBERS = count()


def lineitem_folder():
    return tpch_data.table_folder("parquet", "lineitem")


def copier(execute, stored_as, folder):
    """Makes another copy of lineitem at each call."""

    def run():
        name = f"copy_{next(NUMBERS)}"
        execute(
            f"CREATE EXTERNAL TABLE {name} STORED AS {stored_as} LOCATION '{folder}/{name}'"
            " AS SELECT * FROM lineitem"
        )

    return run


@part
def write_parquet(bench):
    """CREATE TABLE AS of Parquet lineitem, against DuckDB's COPY of the same files."""
    with (
        tarn_clients(bench, "parquet") as (client,),
        BareDuckDb() as duckdb,
        tempfile.TemporaryDirectory(dir=tpch_data.ROOT) as folder,
    ):
        copy = f"COPY (FROM read_parquet('{lineitem_folder()}/part-*')) TO '{folder}/copy.parquet'"
        ours, theirs = bench.in_turns(
            copier(client.execute, "PARQUET", folder), lambda: duckdb.execute(copy), rounds=3
        )
    bench.at_most("CTAS to Parquet / DuckDB's COPY", ours / theirs, 1.25)


@part
def write_orc(bench):
    """CREATE TABLE AS from Parquet lineitem to ORC, against Spark's own ORC writer."""
    with (
        tarn_clients(bench, "parquet") as (client,),
        bench.services.spark.session() as spark,
        tempfile.TemporaryDirectory(dir=tpch_data.ROOT) as folder,
    ):
        spark.conf.set("spark.sql.codegen.wholeStage", "true")
        rows = spark.read.parquet(str(lineitem_folder()))
        ours, theirs = bench.in_turns(
            copier(client.execute, "ORC", folder),
            lambda: rows.write.mode("overwrite").orc(f"{folder}/spark"),
            rounds=1,
        )
    bench.at_most("CTAS to ORC / Spark", ours / theirs, 1)


@part
def write_partitions(bench):
    """The server's peak resident memory while lineitem goes to 1,000 partitions, under 1 GB."""
    tpch_data.ensure_written("parquet")
    metastore = bench.services.metastore
    with (
        tempfile.TemporaryDirectory(dir=tpch_data.ROOT) as folder,
        bench.server(tpch_data.ROOT, memory_limit=f"{MEMORY_LIMIT_MB}MB") as server,
        server.connect() as client,
        metastore.connect() as hms,
    ):
        source = f"{client.create_hms_catalog(metastore.uri)}.{tpch_data.register(hms, 'parquet')}"
        client.run(
            f"CREATE EXTERNAL CATALOG c PROPERTIES (TYPE = 'tarn', WAREHOUSE = '{folder}')",
            "CREATE DATABASE c.d",
            "CREATE TABLE c.d.t PARTITIONED BY (k) STORED AS PARQUET AS"
            f" SELECT *, l_partkey MOD 1000 AS k FROM {source}.lineitem",
        )
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        assert len(client.rows("SHOW PARTITIONS c.d.t")) == 1000
        assert client.one("SELECT COUNT(*) FROM c.d.t") == client.one(
            f"SELECT COUNT(*) FROM {source}.lineitem"
        )
    peak = int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024
    bench.at_most("Peak memory for 1,000 partitions / limit", peak / MEMORY_LIMIT_MB, 1)
