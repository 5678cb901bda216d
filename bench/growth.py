"""Time and memory at ten times the usual size of an input."""

import re
import time
from pathlib import Path

from bench.harness.run import part
from tests.hive.warehouse import write_parquet

# Sorting and caches of the processor make linear work a little more than ten times as slow.
MOST_GROWTH = 15


def in_list(client, folder, size):
    client.run("CREATE DATABASE d", "CREATE TABLE d.t AS SELECT 7 AS n")
    return f"SELECT n FROM d.t WHERE n IN ({', '.join(str(7 * n) for n in range(size))})", [(7,)]


def wide_table(client, folder, size):
    write_parquet(folder / "t/f", **{f"c{n}": [n] for n in range(size)})
    columns = ", ".join(f"c{n} BIGINT" for n in range(size))
    client.execute(
        f"CREATE TABLE own.`default`.t ({columns}) STORED AS PARQUET LOCATION '{folder}/t'"
    )
    return "SELECT * FROM own.`default`.t", [tuple(range(size))]


def partitions(client, folder, size):
    for n in range(size):
        (folder / f"t/p={n}").mkdir(parents=True)
        (folder / f"t/p={n}/f").write_text("1\n")
    client.run(
        f"CREATE TABLE own.`default`.t (n INT) PARTITIONED BY (p INT) LOCATION '{folder}/t'",
        "MSCK REPAIR TABLE own.`default`.t",
    )
    return "SELECT SUM(n) FROM own.`default`.t", [(size,)]


CASES = {
    "IN list of 100,000 values / 10,000": (in_list, 10_000),
    "4,000 columns / 400": (wide_table, 400),
    "20,000 partitions / 2,000": (partitions, 2_000),
}


def kibibytes(server, figure):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(rf"{figure}:\s+(\d+)", status)[1])


def cost(bench, prepare, size):
    """Seconds, and the memory that the first run adds to a server that has just started."""
    folder = bench.services.warehouse / f"growth-{time.monotonic_ns()}"
    with bench.server() as server:
        with server.connect() as client:
            client.execute(
                f"CREATE EXTERNAL CATALOG own PROPERTIES (TYPE = 'tarn', WAREHOUSE = '{folder}')"
            )
            sql, expected = prepare(client, folder, size)
        with server.restart().connect() as client:
            before = kibibytes(server, "VmRSS")
            assert client.rows(sql) == expected
            added = kibibytes(server, "VmHWM") - before
            return *bench.in_turns(lambda: client.rows(sql)), added


@part
def growth(bench):
    """Long IN lists, wide tables and many partitions, at two sizes."""
    for label, (prepare, size) in CASES.items():
        small, large = cost(bench, prepare, size), cost(bench, prepare, 10 * size)
        print(f"{label}: seconds and KiB {small} to {large}")
        bench.at_most(f"{label}, time", large[0] / small[0], MOST_GROWTH)
        bench.at_most(f"{label}, memory", large[1] / small[1], MOST_GROWTH)
