"""TPC-H: Hive Parquet against bare DuckDB, and each other format against Hive Parquet."""

import math
from contextlib import ExitStack, contextmanager
from decimal import Decimal
from functools import partial

from bench.harness import tpch_data
from bench.harness.bare_duckdb import BareDuckDb
from bench.harness.run import part
from tests.tpch.queries import QUERIES
from tests.tpch.tables import DELETED_LINEITEMS, TABLES


@contextmanager
def bare_duckdb(table_format="parquet"):
    """Views over the Hive Parquet files, with the rows that `table_format` should hold."""
    with BareDuckDb() as duckdb:
        for table in TABLES:
            files = str(tpch_data.table_folder("parquet", table) / "part-*").replace("'", "''")
            rows = f"SELECT * FROM read_parquet('{files}')"
            if (table_format, table) == ("iceberg_vectors", "lineitem"):
                rows += f" WHERE NOT ({DELETED_LINEITEMS})"
            duckdb.execute(f"CREATE VIEW {table} AS {rows}")
        yield duckdb


@contextmanager
def tarn_clients(bench, *table_formats):
    """One connection for each format, all to one new server."""
    tpch_data.ensure_written(*table_formats)
    metastore = bench.services.metastore
    with bench.server(tpch_data.ROOT) as server, metastore.connect() as hms, ExitStack() as stack:
        with server.connect() as client:
            catalog = client.create_hms_catalog(metastore.uri)
        databases = [tpch_data.register(hms, name) for name in table_formats]
        yield [stack.enter_context(server.connect(f"{catalog}.{name}")) for name in databases]


def same_cell(value, text):
    if isinstance(value, Decimal) and text is not None:
        # DuckDB's quotients and averages are doubles, and Tarn's have six places or more.
        return math.isclose(value, float(text), rel_tol=1e-15, abs_tol=1e-6)
    return (None if value is None else str(value)) == text


def check_answer(number, rows, duckdb_rows):
    """Ignores order, because some queries have ties."""
    assert len(rows) == len(duckdb_rows), f"Q{number}: {len(rows)} rows, not {len(duckdb_rows)}"
    rows = sorted(rows, key=lambda row: [str(value) for value in row])
    for row, expected in zip(rows, sorted(duckdb_rows), strict=True):
        same = all(same_cell(*pair) for pair in zip(row, expected, strict=True))
        assert same, f"Q{number}: {row}, but DuckDB has {expected}"


def print_times(label, seconds, baseline):
    print(f"{label:<6}{seconds * 1e3:9.0f} ms{baseline * 1e3:9.0f} ms{seconds / baseline:8.2f} x")


def total_ratio(bench, client, run_baseline, reference):
    """Checks each of the client's answers, and compares the sums of the queries' median times."""
    times = []
    for number, sql in QUERIES.items():
        times.append(
            bench.in_turns(
                partial(client.rows, sql),
                partial(run_baseline, sql),
                check=lambda rows, _, n=number: check_answer(n, rows, reference.rows(QUERIES[n])),
            )
        )
        print_times(f"Q{number}", *times[-1])
    seconds, baseline = map(sum, zip(*times, strict=True))
    print_times("total", seconds, baseline)
    return seconds / baseline


def against_parquet(bench, table_format, label, target):
    with (
        tarn_clients(bench, table_format, "parquet") as (client, parquet),
        bare_duckdb(table_format) as reference,
    ):
        ratio = total_ratio(bench, client, parquet.rows, reference)
    bench.at_most(f"TPC-H SF{tpch_data.SCALE}, {label} / Hive Parquet", ratio, target)


@part
def tpch(bench):
    """TPC-H on Hive Parquet, against bare DuckDB on the same files."""
    with tarn_clients(bench, "parquet") as (client,), bare_duckdb() as duckdb:
        ratio = total_ratio(bench, client, duckdb.execute, duckdb)
    bench.at_most(f"TPC-H SF{tpch_data.SCALE}, Hive Parquet / bare DuckDB", ratio, 1.3)


@part
def tpch_orc(bench):
    """TPC-H on ORC, against Hive Parquet."""
    against_parquet(bench, "orc", "ORC", 1.6)


@part
def tpch_iceberg(bench):
    """TPC-H on Iceberg V2, against Hive Parquet."""
    against_parquet(bench, "iceberg", "Iceberg", 1.2)


@part
def tpch_vectors(bench):
    """TPC-H on Iceberg V3 with 5% of lineitem deleted by vectors, against Hive Parquet."""
    against_parquet(bench, "iceberg_vectors", "Iceberg with deletion vectors", 1.4)
