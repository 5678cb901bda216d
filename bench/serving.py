"""Serving local tables: a long result, and short lookups from one client and from many."""

import hashlib
import random
import subprocess
import tempfile
from functools import partial

from bench.harness.bare_duckdb import BareDuckDb
from bench.harness.run import part
from tests.bed.support import LOOPBACK

SENT_ROWS = 5_000_000
KEYS = 1_000_000
LOOKUPS = 1000
SLAPS = 6400


def fill_numbers(client, count):
    """The table `numbers`, from 0, in SQL that Tarn and MariaDB share."""
    client.run(
        "CREATE TABLE few (n INT)",
        "INSERT INTO few VALUES " + ", ".join(f"({n})" for n in range(1000)),
        "CREATE VIEW numbers AS SELECT a.n + 1000 * b.n + 1000000 * c.n AS n"
        f" FROM few a, few b, few c WHERE c.n < {count // 1_000_000}",
    )


def program(name, client):
    return [name, "--no-defaults", f"--host={LOOPBACK}", f"--port={client.port}", "--user=root"]


def receive(client, output=subprocess.DEVNULL):
    options = ["--quick", "--batch", f"--database={client.database}", "--execute=SELECT * FROM t"]
    return subprocess.run([*program("mariadb", client), *options], stdout=output, check=True).stdout


@part
def long_result(bench):
    """Five million rows to the mariadb client, against MariaDB's fastest engine for scans."""
    with (
        bench.server() as server,
        server.connect() as tarn,
        bench.services.mariadb.connect() as mariadb,
    ):
        for client, engine in [(tarn, ""), (mariadb, "ENGINE = MyISAM")]:
            client.use_fresh_database()
            fill_numbers(client, SENT_ROWS)
            client.run(
                "CREATE TABLE t (id BIGINT, price DECIMAL(12,2), weight DOUBLE, day DATE,"
                f" note VARCHAR(30)) {engine}",
                "INSERT INTO t SELECT n, n / 100, n / 7e0,"
                " DATE '2020-01-01' + INTERVAL n % 999 DAY,"
                " CONCAT('note ', n) FROM numbers ORDER BY n",
            )
        outputs = (receive(client, subprocess.PIPE) for client in (tarn, mariadb))
        assert len({hashlib.sha256(output).digest() for output in outputs}) == 1
        ours, theirs = bench.in_turns(partial(receive, tarn), partial(receive, mariadb))
        mariadb.execute(f"DROP DATABASE {mariadb.database}")
    print(f"Tarn {ours:.2f} s, MariaDB {theirs:.2f} s")
    bench.at_most("5 million rows to the mariadb client / MariaDB", ours / theirs, 1)


def slap(client, queries, concurrency):
    options = [f"--create-schema={client.database}", f"--query={queries}", "--delimiter=;"]
    options += [f"--concurrency={concurrency}", f"--number-of-queries={SLAPS}", "--no-drop"]
    result = subprocess.run([*program("mariadb-slap", client), *options], capture_output=True)
    assert result.returncode == 0 and not result.stderr, result.stderr


def check_lookups(rows, counts, _):
    assert all(found == [(f"value {key}",)] for key, found in rows)
    assert counts == [1] * LOOKUPS


@part
def key_lookup(bench):
    """One row of a million by its primary key, against DuckDB's own prepared call."""
    keys = random.Random(1).sample(range(KEYS), LOOKUPS)
    lookup = "SELECT v FROM t WHERE id = {}"
    create = "CREATE TABLE t (id BIGINT PRIMARY KEY, v VARCHAR(30))"
    with bench.server() as server, server.connect() as client, BareDuckDb() as duckdb:
        client.use_fresh_database()
        fill_numbers(client, KEYS)
        client.run(create, "INSERT INTO t SELECT n, CONCAT('value ', n) FROM numbers")
        duckdb.execute(f"{create}; INSERT INTO t SELECT n, 'value ' || n FROM range({KEYS}) r(n)")
        prepared = duckdb.prepare(lookup.format("?"))
        ours, theirs, round_trip = bench.in_turns(
            lambda: [(key, client.rows(lookup.format(key))) for key in keys],
            lambda: [prepared(key) for key in keys],
            # A constant is answered without DuckDB.
            lambda: [client.rows("SELECT 'value'") for _ in keys],
            check=check_lookups,
            rounds=5,
        )
        with tempfile.NamedTemporaryFile("w") as queries:
            print(*(lookup.format(key) for key in keys), sep=";", end=";", file=queries, flush=True)
            many, two = bench.in_turns(*(partial(slap, client, queries.name, n) for n in (32, 2)))
    micros = (f"{seconds / LOOKUPS * 1e6:.0f} µs" for seconds in (ours, theirs, round_trip))
    print("Tarn {}, DuckDB {}, round trip {}".format(*micros))
    label = "Key lookup less the round trip / DuckDB's prepared call"
    bench.at_most(label, (ours - round_trip) / theirs, 1.2)
    bench.report("Key lookups a second, 2 clients", SLAPS / two, "")
    bench.at_least("Key lookups a second, 32 clients / 2 clients", two / many, 1)
