"""TPC-H in each format, against bare DuckDB on the Parquet files, and against Trino and Spark."""

import math
import re
import tempfile
from contextlib import ExitStack, contextmanager
from decimal import Decimal
from functools import cache, partial
from pathlib import Path

from bench.harness import tpch_data
from bench.harness.bare_duckdb import BareDuckDb
from bench.harness.c_client import CClient
from bench.harness.peers import Trino, TunedSpark
from bench.harness.run import part
from bench.harness.tpch_data import SCALE
from tests.bed.spark import spark_rows
from tests.tpch.queries import QUERIES
from tests.tpch.tables import DELETED_LINEITEMS, TABLES

NAMES = {
    "parquet": "Parquet",
    "orc": "ORC",
    "iceberg": "Iceberg",
    "iceberg_vectors": "Iceberg with vectors",
}
OVER_DUCKDB = {"parquet": 1.1, "orc": 1.3, "iceberg": 1.15, "iceberg_vectors": 1.25}
# Trino 434 does not read Iceberg V3.
UNDER_TRINO = {"parquet": 4, "orc": 3, "iceberg": 4}
UNDER_SPARK = dict.fromkeys(UNDER_TRINO, 8)
LARGE_SCALE = f"{float(SCALE) * 10:g}"
LARGE_MEMORY_GB = 4


@contextmanager
def bare_duckdb(table_format="parquet", scale=SCALE):
    """Views over the Hive Parquet files, with the rows that `table_format` should hold."""
    with BareDuckDb() as duckdb:
        for table in TABLES:
            folder = tpch_data.table_folder("parquet", table, scale)
            files = str(folder / "part-*").replace("'", "''")
            rows = f"SELECT * FROM read_parquet('{files}')"
            if (table_format, table) == ("iceberg_vectors", "lineitem"):
                rows += f" WHERE NOT ({DELETED_LINEITEMS})"
            duckdb.execute(f"CREATE VIEW {table} AS {rows}")
        yield duckdb


@contextmanager
def connected(bench, server, table_formats, scale=SCALE):
    """One connection for each format."""
    metastore = bench.services.metastore
    with metastore.connect() as hms, server.connect() as client, ExitStack() as stack:
        catalog = client.create_hms_catalog(metastore.uri)
        databases = [tpch_data.register(hms, name, scale) for name in table_formats]
        yield [stack.enter_context(server.connect(f"{catalog}.{name}")) for name in databases]


@contextmanager
def tarn_clients(bench, *table_formats, scale=SCALE):
    """The same, all to one new server."""
    tpch_data.ensure_written(*table_formats, scale=scale)
    with (
        bench.server(tpch_data.root(scale)) as server,
        connected(bench, server, table_formats, scale) as clients,
    ):
        yield clients


def same_cell(value, text):
    if isinstance(value, Decimal) and text is not None:
        # DuckDB's quotients and averages are doubles, and Tarn's have six places or more.
        return math.isclose(value, float(text), rel_tol=1e-15, abs_tol=1e-6)
    return (None if value is None else str(value)) == text


def nearly_same_cell(value, text):
    """Trino rounds the average of a decimal to its two places, also inside a query."""
    if text is not None and re.fullmatch(r"-?\d+\.\d+", text):
        return math.isclose(float(value), float(text), rel_tol=1e-2, abs_tol=1e-2)
    return same_cell(value, text)


def check_answer(number, rows, duckdb_rows, same=same_cell):
    """Ignores order, because some queries have ties."""
    assert len(rows) == len(duckdb_rows), f"Q{number}: {len(rows)} rows, not {len(duckdb_rows)}"
    rows = sorted(rows, key=lambda row: [str(value) for value in row])
    for row, expected in zip(rows, sorted(duckdb_rows), strict=True):
        agrees = all(same(*pair) for pair in zip(row, expected, strict=True))
        assert agrees, f"Q{number}: {row}, but DuckDB has {expected}"


@cache
def answers_of(table_format, scale):
    with bare_duckdb(table_format, scale) as duckdb:
        return {number: duckdb.rows(sql) for number, sql in QUERIES.items()}


def time_queries(bench, contenders, scale=SCALE, rounds=None):
    """Each query's median for each contender. `contenders` maps (engine, format) to two functions
    of SQL: one gives the rows to check in the untimed round, or is None; the other is timed."""

    def check(number):
        for (engine, name), (answer, run) in contenders.items():
            if not answer:
                run(QUERIES[number])
                continue
            expected = answers_of(name if name == "iceberg_vectors" else "parquet", scale)[number]
            same = nearly_same_cell if engine == "Trino" else same_cell
            check_answer(f"{number} ({engine}, {name})", answer(QUERIES[number]), expected, same)

    # All queries go first, so that a JVM has compiled what they share before any is timed.
    for number in QUERIES:
        check(number)
    print("ms:", *(f"{engine}/{name}" for engine, name in contenders))
    times = {key: [] for key in contenders}
    for number, sql in QUERIES.items():
        runs = [partial(run, sql) for _, run in contenders.values()]
        medians = bench.take_turns(*runs, rounds=rounds)
        print(f"Q{number:<3}", *(f"{seconds * 1e3:7.0f}" for seconds in medians), flush=True)
        for samples, seconds in zip(times.values(), medians, strict=True):
            samples.append(seconds)
    return times


def time_beside_duckdb(bench, clients, scale=SCALE, rounds=None, cached=False):
    """`clients` maps formats to connections."""
    with ExitStack() as stack:
        contenders = {}
        for name, client in clients.items():
            timed = stack.enter_context(CClient(client.port, client.database))
            contenders["Tarn", name] = client.rows, timed.execute
            if cached:
                for sql in ["SET enable_column_cache = ON", *QUERIES.values()]:
                    client.execute(sql)
                    timed.execute(sql)
        duckdb = stack.enter_context(bare_duckdb(scale=scale))
        contenders["DuckDB", "parquet"] = None, duckdb.execute
        return time_queries(bench, contenders, scale, rounds)


def against_duckdb(bench, clients, scale=SCALE, rounds=None):
    """Judges each format, and returns its seconds."""
    times = time_beside_duckdb(bench, dict(zip(NAMES, clients, strict=True)), scale, rounds)
    baseline = sum(times["DuckDB", "parquet"])
    totals = {name: sum(times["Tarn", name]) for name in NAMES}
    bench.report(f"SF{scale}, bare DuckDB on Parquet", baseline, "s")
    for name, title in NAMES.items():
        label = f"SF{scale}, Tarn on {title} / bare DuckDB"
        bench.at_most(label, totals[name] / baseline, OVER_DUCKDB[name])
    return totals


@part
def tpch(bench):
    """TPC-H in each format, against bare DuckDB on the Parquet files."""
    with tarn_clients(bench, *NAMES) as clients:
        totals = against_duckdb(bench, clients)
    for name, target in [("orc", 1.6), ("iceberg", 1.2), ("iceberg_vectors", 1.4)]:
        label = f"SF{SCALE}, Tarn on {NAMES[name]} / Tarn on Parquet"
        bench.at_most(label, totals[name] / totals["parquet"], target)


@part
def tpch_cached(bench):
    """TPC-H again and again, with the column cache on."""
    with tarn_clients(bench, *NAMES) as clients:
        times = time_beside_duckdb(bench, dict(zip(NAMES, clients, strict=True)), cached=True)
    for name, title in NAMES.items():
        ratio = sum(times["Tarn", name]) / sum(times["DuckDB", "parquet"])
        bench.at_most(f"SF{SCALE}, Tarn cached, {title} / bare DuckDB", ratio, 0.5)


@part
def tpch_large(bench):
    """TPC-H at ten times the scale, in one timed round under a memory limit."""
    roots = []
    for scale in (SCALE, LARGE_SCALE):
        tpch_data.ensure_written(*NAMES, scale=scale)
        roots.append(tpch_data.root(scale))
    with bench.server(*roots, memory_limit=f"{LARGE_MEMORY_GB}GB") as server:
        with connected(bench, server, ["parquet"]) as (client,):
            small = sum(time_beside_duckdb(bench, {"parquet": client})["Tarn", "parquet"])
        with connected(bench, server, NAMES, LARGE_SCALE) as clients:
            totals = against_duckdb(bench, clients, LARGE_SCALE, rounds=1)
        status = Path(f"/proc/{server.process.pid}/status").read_text()
    bench.at_most(f"Tarn on Parquet, SF{LARGE_SCALE} / SF{SCALE}", totals["parquet"] / small, 11)
    peak = int(re.search(r"VmHWM:\s+(\d+)", status)[1]) / 2**20
    bench.at_most(f"SF{LARGE_SCALE}, peak resident memory", peak, LARGE_MEMORY_GB, "GiB")


def trino_runners(stack, folder, metastore, databases):
    trino = stack.enter_context(Trino(folder, metastore))
    # Its join order needs Hive's statistics, which Spark does not write. Tarn sees them too.
    for name in databases.keys() - {"iceberg"}:
        for table in TABLES:
            trino.rows("hive", databases[name], f"ANALYZE {table}")
    return {
        name: partial(trino.rows, "iceberg" if name == "iceberg" else "hive", database)
        for name, database in databases.items()
    }


def spark_runners(stack, folder, metastore, databases):
    spark = stack.enter_context(TunedSpark(folder, metastore))
    prefixes = {"iceberg": "iceberg."}
    return {
        name: partial(spark_rows, stack.enter_context(spark.session(prefixes.get(name, "") + each)))
        for name, each in databases.items()
    }


def against_peer(bench, peer, start, targets, scale):
    """The peer runs alone beside Tarn and DuckDB, since two JVMs would not fit in memory."""
    with ExitStack() as stack:
        clients = stack.enter_context(tarn_clients(bench, *targets, scale=scale))
        by_name = dict(zip(targets, clients, strict=True))
        databases = {name: client.one("SELECT DATABASE()") for name, client in by_name.items()}
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="tarn-peer-"))
        runners = start(stack, folder, bench.services.metastore, databases)
        contenders = {("Tarn", name): (client.rows,) * 2 for name, client in by_name.items()}
        contenders |= {(peer, name): (run, run) for name, run in runners.items()}
        duckdb = stack.enter_context(bare_duckdb(scale=scale))
        contenders["DuckDB", "parquet"] = None, duckdb.execute
        times = time_queries(bench, contenders, scale, rounds=None if scale == SCALE else 1)
    closest = math.inf
    for name, target in targets.items():
        ours, theirs = times["Tarn", name], times[peer, name]
        label = f"SF{scale}, {peer} on {NAMES[name]}"
        bench.report(f"{label} / bare DuckDB", sum(theirs) / sum(times["DuckDB", "parquet"]))
        bench.at_least(f"{label} / Tarn", sum(theirs) / sum(ours), target)
        closest = min(closest, *(other / own for own, other in zip(ours, theirs, strict=True)))
    bench.at_least(f"SF{scale}, {peer} / Tarn, the closest query", closest, 1)


@part
def tpch_trino(bench):
    """TPC-H against Trino, in each format."""
    against_peer(bench, "Trino", trino_runners, UNDER_TRINO, SCALE)


@part
def tpch_spark(bench):
    """TPC-H against Spark, in each format."""
    against_peer(bench, "Spark", spark_runners, UNDER_SPARK, SCALE)


@part
def tpch_large_trino(bench):
    """TPC-H at ten times the scale, against Trino."""
    against_peer(bench, "Trino", trino_runners, UNDER_TRINO, LARGE_SCALE)


@part
def tpch_large_spark(bench):
    """TPC-H at ten times the scale, against Spark."""
    against_peer(bench, "Spark", spark_runners, UNDER_SPARK, LARGE_SCALE)
