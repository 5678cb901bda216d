"""Reading from HDFS, against Hadoop's Java client."""

import os
import random
import tempfile
from functools import partial
from pathlib import Path

import pyarrow
import pyarrow.parquet

from bench.harness.run import part
from tests.bed.hdfs import Cluster, Hadoop

FILES = 8
ROWS_PER_FILE = 2048
VALUE_SIZE = 32 << 10


class OptimisedHadoop(Hadoop):
    compiler_options = ()


def write_files(cluster, local):
    """Long values and no compression, so that decoding costs next to nothing."""
    draw = random.Random(1)
    values = pyarrow.table({"b": [draw.randbytes(VALUE_SIZE) for _ in range(ROWS_PER_FILE)]})
    pyarrow.parquet.write_table(
        values, local, 512, compression="none", use_dictionary=False, write_batch_size=16
    )
    cluster.shell("-mkdir", "/t")
    for i in range(FILES):
        cluster.shell("-put", local, f"/t/part-{i}")


def scan(client, table):
    assert client.one(f"SELECT SUM(LENGTH(b)) FROM {table}") == FILES * ROWS_PER_FILE * VALUE_SIZE


@part
def hdfs(bench):
    """512 MB in eight uncompressed Parquet files, from one DataNode over TCP, with checksums.

    Tarn sums the values' lengths, past its block cache. Hadoop's client, warmed up and on as many
    threads as there are cores, only reads the bytes. Reading through a block cache that is too
    small to help is timed too, with no target.
    """
    small_cache = ["--cache-memory", "32MB", "--cache-disk", "0"]
    with (
        tempfile.TemporaryDirectory(prefix="tarn-hdfs-") as folder,
        OptimisedHadoop(Path(folder, "hadoop")) as hadoop,
        bench.server(arguments=small_cache) as server,
        server.connect() as client,
    ):
        cluster = Cluster(hadoop, "bench", settings={"dfs.blocksize": 128 << 20})
        write_files(cluster, Path(folder, "part"))
        configs = f"dfs.namenode.rpc-address.direct={cluster.addresses[0]}#tarn.block.cache=false"
        client.run(
            f"CREATE LOCATION direct URL = 'hdfs://direct' CREDENTIAL = (CONFIGS = '{configs}')",
            f"CREATE EXTERNAL CATALOG c PROPERTIES (TYPE = 'tarn', WAREHOUSE = '{cluster.url}/w')",
            "USE c.`default`",
            "CREATE EXTERNAL TABLE direct (b BINARY) STORED AS PARQUET LOCATION 'hdfs://direct/t'",
            f"CREATE EXTERNAL TABLE cached (b BINARY) STORED AS PARQUET LOCATION '{cluster.url}/t'",
        )
        contenders = (
            partial(scan, client, "direct"),
            partial(scan, client, "cached"),
            partial(cluster.order, "read-all", "/t", len(os.sched_getaffinity(0))),
        )
        for warm_up in contenders * 3:
            warm_up()
        direct, cached, java = bench.in_turns(*contenders)
    print(f"MB/s: Tarn {512 / direct:.0f}, cached {512 / cached:.0f}, Java {512 / java:.0f}")
    bench.at_most("HDFS read / Hadoop's Java client", direct / java, 1)
