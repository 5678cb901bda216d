"""Work and results far larger than the memory limit."""

import subprocess
from pathlib import Path

import pytest

from tests.bed.support import LOOPBACK
from tests.server.busy import fill

pytestmark = pytest.mark.slow

LIMIT_MB = 128
ROWS = 3_000_000
# Rows of about 180 bytes: four times the limit.
WIDE = """(SELECT z.a * 1000000 + x.a * 1000 + y.a AS n, CONCAT(y.a, REPEAT('-', 170), x.a) AS s
    FROM t x, t y, t z WHERE z.a < 3)"""


@pytest.fixture
def small_server(start_server):
    # The sanitizer would otherwise hold on to freed memory, which looks like growth.
    options = {"ASAN_OPTIONS": "quarantine_size_mb=4"}
    return start_server(memory_limit=f"{LIMIT_MB}MB", environment=options)


@pytest.fixture
def client(small_server):
    with small_server.connect() as client:
        client.use_fresh_database()
        fill(client, 1000)
        yield client


def peak_mb(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def stream(server, database, query):
    """Yields the result's bytes in pieces, as the stock client prints them."""
    command = ["mariadb", "--no-defaults", f"-h{LOOPBACK}", f"-P{server.port}", "-uroot", "-BN"]
    with subprocess.Popen(
        [*command, "--quick", database, "-e", query], stdout=subprocess.PIPE
    ) as run:
        yield from iter(lambda: run.stdout.read(1 << 20), b"")
    assert run.returncode == 0


def test_a_sort_of_four_times_the_limit(small_server, client):
    query = f"SELECT n, s FROM {WIDE} w ORDER BY n DESC"
    rest, expected = b"", ROWS
    for piece in stream(small_server, client.database, query):
        *lines, rest = (rest + piece).split(b"\n")
        numbers = [int(line[: line.index(b"\t")]) for line in lines]
        assert numbers == list(range(expected - 1, expected - 1 - len(lines), -1))
        expected -= len(lines)
    assert expected == 0


def test_a_join_of_four_times_the_limit(client):
    query = f"SELECT COUNT(*), SUM(a.s = b.s) FROM {WIDE} a JOIN {WIDE} b ON a.n = b.n"
    assert client.one(query) == (ROWS, ROWS)


def test_ten_million_rows_stream_in_constant_memory(small_server, client):
    def count_rows(thousands):
        query = f"SELECT x.a + y.a + z.a FROM t x, t y, t z WHERE z.a < {thousands}"
        return sum(piece.count(b"\n") for piece in stream(small_server, client.database, query))

    assert count_rows(1) == 1_000_000
    before = peak_mb(small_server)
    assert count_rows(10) == 10_000_000
    # Holding the rows would take 80 MB.
    assert peak_mb(small_server) - before < 30
