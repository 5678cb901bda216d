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


def write_files(cluster, folder):
    """Long values and no compression, so that decoding costs little."""
    draw = random.Random(1)
    values = [draw.randbytes(VALUE_SIZE // 2).hex() for _ in range(ROWS_PER_FILE)]
    table = pyarrow.table({"s": pyarrow.array(values, pyarrow.binary())})
    (folder / "textfile").write_text("".join(f"{value}\n" for value in values))
    pyarrow.parquet.write_table(
        table,
        folder / "parquet",
        512,
        compression="none",
        use_dictionary=False,
        write_batch_size=16,
    )
    for kind in ("textfile", "parquet"):
        cluster.shell("-mkdir", f"/{kind}")
        for i in range(FILES):
            cluster.shell("-put", folder / kind, f"/{kind}/part-{i}")


def count_lines(client, table):
    assert client.one(f"SELECT COUNT(*) FROM {table}") == FILES * ROWS_PER_FILE


def sum_lengths(client, table):
    assert client.one(f"SELECT SUM(LENGTH(s)) FROM {table}") == FILES * ROWS_PER_FILE * VALUE_SIZE


@part
def hdfs(bench):
    """512 MB in eight files, from one DataNode over TCP, with checksums.

    Hadoop's client, warmed up and on as many threads as there are cores, only reads the bytes.
    The nearest that a query comes is to count lines, past the block cache. Decoding Parquet too is
    timed with no target, and so is reading through a block cache that is too small to help.
    """
    small_cache = ["--cache-memory", "32MB", "--cache-disk", "0"]
    with (
        tempfile.TemporaryDirectory(prefix="tarn-hdfs-") as folder,
        OptimisedHadoop(Path(folder, "hadoop")) as hadoop,
        bench.server(arguments=small_cache) as server,
        server.connect() as client,
    ):
        cluster = Cluster(hadoop, "bench", settings={"dfs.blocksize": 128 << 20})
        write_files(cluster, Path(folder))
        configs = f"dfs.namenode.rpc-address.direct={cluster.addresses[0]}#tarn.block.cache=false"
        create = "CREATE EXTERNAL TABLE {0} (s BINARY) STORED AS {1} LOCATION '{2}/{1}'"
        client.run(
            f"CREATE LOCATION direct URL = 'hdfs://direct' CREDENTIAL = (CONFIGS = '{configs}')",
            f"CREATE EXTERNAL CATALOG c PROPERTIES (TYPE = 'tarn', WAREHOUSE = '{cluster.url}/w')",
            "USE c.`default`",
            create.format("plain", "textfile", "hdfs://direct"),
            create.format("decoded", "parquet", "hdfs://direct"),
            create.format("cached", "textfile", cluster.url),
        )
        contenders = (
            partial(count_lines, client, "plain"),
            partial(sum_lengths, client, "decoded"),
            partial(count_lines, client, "cached"),
            partial(cluster.order, "read-all", "/textfile", len(os.sched_getaffinity(0))),
        )
        for warm_up in contenders * 5:
            warm_up()
        plain, decoded, cached, java = bench.in_turns(*contenders, rounds=15)
    print(f"MB/s: Tarn {512 / plain:.0f}, Java {512 / java:.0f}")
    bench.at_most("HDFS, counting lines / Hadoop's Java client", plain / java, 1)
    bench.report("HDFS, decoding Parquet / Hadoop's Java client", decoded / java)
    bench.report("HDFS, through the block cache / Hadoop's Java client", cached / java)
