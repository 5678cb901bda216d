"""TPC-H on an object store that is 20 ms away, against the same files on the local disk."""

import shutil
import statistics
import tempfile
import time
from contextlib import ExitStack
from functools import partial

from bench.harness import tpch_data
from bench.harness.run import part
from bench.harness.slow_store import SlowStore
from tests.bed.s3 import create_location
from tests.tpch.queries import QUERIES
from tests.tpch.tables import TABLES

DELAY = 0.020
COLD_RUNS = 3


def register_in_bucket(hms):
    """The metastore has no S3 connector, so each table names its folder as Spark's own do."""
    database = tpch_data.register(hms, "parquet")
    for name in TABLES:
        table = hms.get_table(database, name)
        table.sd.serdeInfo.parameters["path"] = f"s3a://tpch/parquet.db/{name}"
        table.parameters["spark.sql.sources.provider"] = "parquet"
        hms.alter_table(database, name, table)
    return database


def print_times(label, seconds, baseline):
    print(f"{label:<6}{seconds * 1e3:9.0f} ms{baseline * 1e3:9.0f} ms{seconds / baseline:8.2f} x")


def time_run(client):
    start = time.perf_counter()
    for sql in QUERIES.values():
        client.rows(sql)
    return time.perf_counter() - start


def check_equal(rows, expected):
    assert sorted(rows, key=repr) == sorted(expected, key=repr)


def warm_ratio(bench, remote, local):
    times = []
    for number, sql in QUERIES.items():
        contenders = partial(remote.rows, sql), partial(local.rows, sql)
        times.append(bench.in_turns(*contenders, check=check_equal))
        print_times(f"Q{number}", *times[-1])
    seconds, baseline = map(sum, zip(*times, strict=True))
    print_times("warm", seconds, baseline)
    return seconds / baseline


@part
def object_store(bench):
    """TPC-H on Hive Parquet with 20 ms added to each object request, against local files.

    Every query lists its tables anew. Cold is one run of the 22 queries on a server that has just
    started with no cache folder, against the same run on local files; the median of three. Warm is
    the sum of the queries' medians after that, and again in a catalog with a cache interval.
    """
    metastore = bench.services.metastore
    with ExitStack() as stack:
        hms = stack.enter_context(metastore.connect())
        databases = register_in_bucket(hms), tpch_data.register(hms, "parquet")
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="tarn-store-"))
        store = stack.enter_context(SlowStore(folder, tpch_data.ROOT, DELAY))
        server = stack.enter_context(bench.server(tpch_data.ROOT))
        with server.connect() as client:
            catalog = client.create_hms_catalog(metastore.uri)
            create_location(client, "s3://tpch", HOST=store.endpoint, ACCESSID="a", ACCESSKEY="b")

        cold_ratios = []
        for _ in range(COLD_RUNS):
            server.stop()
            shutil.rmtree(server.data / "cache", ignore_errors=True)
            server.start()
            server.connect().execute("SET GLOBAL enable_column_cache = OFF")
            remote, local = (server.connect(f"{catalog}.{name}") for name in databases)
            baseline, seconds = time_run(local), time_run(remote)
            print_times("cold", seconds, baseline)
            cold_ratios.append(seconds / baseline)

        warm = warm_ratio(bench, remote, local)
        lax = remote.create_hms_catalog(metastore.uri, CACHE_REFRESH_INTERVAL_SEC=3600)
        unlisted = warm_ratio(bench, *(server.connect(f"{lax}.{name}") for name in databases))
    label = f"TPC-H SF{tpch_data.SCALE}, object store / local"
    bench.at_most(f"{label}, warm", warm, 1.15)
    bench.at_most(f"{label}, warm, with listings cached", unlisted, 1.15)
    bench.at_most(f"{label}, cold", statistics.median(cold_ratios), 3)
