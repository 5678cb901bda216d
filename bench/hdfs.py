"""Reading from HDFS, against Hadoop's Java client."""

import os
import tempfile
from pathlib import Path

import numpy
import pyarrow
import pyarrow.parquet

from bench.harness.run import part
from tests.bed.hdfs import Cluster, Hadoop

FILES = 8
ROWS_PER_FILE = 8 << 20


class OptimisedHadoop(Hadoop):
    compiler_options = ()


def write_files(cluster, local):
    """Returns the sum of all their numbers."""
    numbers = numpy.random.default_rng(1).integers(0, 1 << 30, ROWS_PER_FILE)
    pyarrow.parquet.write_table(
        pyarrow.table({"n": numbers}), local, compression="none", use_dictionary=False
    )
    cluster.shell("-mkdir", "/t")
    for i in range(FILES):
        cluster.shell("-put", local, f"/t/part-{i}")
    return int(numbers.sum()) * FILES


@part
def hdfs(bench):
    """512 MB in eight uncompressed Parquet files, from one DataNode over TCP, with checksums.

    Tarn sums the column, with a block cache too small to help. Hadoop's client, warmed up and on as
    many threads as there are cores, only reads the bytes.
    """
    uncached = ["--cache-memory", "32MB", "--cache-disk", "0"]
    with (
        tempfile.TemporaryDirectory(prefix="tarn-hdfs-") as folder,
        OptimisedHadoop(Path(folder, "hadoop")) as hadoop,
        bench.server(arguments=uncached) as server,
        server.connect() as client,
    ):
        cluster = Cluster(hadoop, "bench", settings={"dfs.blocksize": 128 << 20})
        total = write_files(cluster, Path(folder, "part"))
        client.run(
            f"CREATE EXTERNAL CATALOG c PROPERTIES (TYPE = 'tarn', WAREHOUSE = '{cluster.url}/w')",
            "USE c.`default`",
            f"CREATE EXTERNAL TABLE t (n BIGINT) STORED AS PARQUET LOCATION '{cluster.url}/t'",
        )

        def with_tarn():
            assert client.one("SELECT SUM(n) FROM t") == total

        def with_java():
            cluster.order("read-all", "/t", len(os.sched_getaffinity(0)))

        for _ in range(3):
            with_tarn()
            with_java()
        ours, theirs = bench.in_turns(with_tarn, with_java)
    print(f"Tarn {512 / ours:.0f} MB/s, Hadoop's client {512 / theirs:.0f} MB/s")
    bench.at_most("HDFS read / Hadoop's Java client", ours / theirs, 1)
