"""A full disk, and clients that misbehave."""

import resource
import socket

import pymysql
import pytest

from tests.bed.support import LOOPBACK, wait_until
from tests.server.busy import fill

MEGABYTE = 1 << 20


def limit_files(server, size):
    """No file can then grow past `size`, which is a full disk that needs no root to make."""
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def answers(server):
    try:
        with server.connect() as client:
            client.rows("SHOW DATABASES")
            return client.one("SELECT 1") == 1
    except pymysql.MySQLError:
        return False


def insert_until_refused(client, rows_each):
    """Returns how many INSERTs were acknowledged, and the refusal."""
    for number in range(1000):
        try:
            client.execute(
                f"INSERT INTO log SELECT {number}, CONCAT(SHA2(RAND(), 512), SHA2(RAND(), 512))"
                f" FROM t x, t y WHERE x.a * 1000 + y.a < {rows_each}"
            )
        except pymysql.MySQLError as refusal:
            return number, refusal
    raise AssertionError("the disk never filled")


@pytest.fixture
def client(fresh_server):
    with fresh_server.connect() as client:
        client.use_fresh_database()
        fill(client, 1000)
        client.execute("CREATE TABLE log (n INT, s TEXT)")
        yield client


def test_a_commit_that_finds_the_disk_full_fails_and_loses_nothing(fresh_server, client):
    limit_files(fresh_server, 2 * MEGABYTE)
    count, refusal = insert_until_refused(client, 1000)
    assert refusal.args[0] in (1021, 1030), refusal
    limit_files(fresh_server, resource.RLIM_INFINITY)
    client.execute("INSERT INTO log VALUES (-1, '')")
    fresh_server.restart(kill=True)
    with fresh_server.connect(client.database) as again:
        assert again.one("SELECT COUNT(*) FROM log") == count * 1000 + 1


def test_after_a_fatal_error_the_database_is_reopened(fresh_server, client):
    # The log of commits is folded into the main file at 16 MB. That fails on the second time.
    limit_files(fresh_server, 20 * MEGABYTE)
    count, refusal = insert_until_refused(client, 10_000)
    assert refusal.args[0] == 1030, refusal
    assert "may have been committed" in refusal.args[1]
    limit_files(fresh_server, resource.RLIM_INFINITY)
    wait_until(lambda: fresh_server.log.count("Listening") == 2, "the database to be reopened")
    with fresh_server.connect(client.database) as again:
        assert again.one("SELECT COUNT(*) FROM log") in (count * 10_000, (count + 1) * 10_000)
        assert again.execute("INSERT INTO log VALUES (-1, '')") == 1


def test_a_client_that_never_reads_is_dropped(fresh_server, client):
    deaf = fresh_server.connect(client.database)
    deaf.execute("SET net_write_timeout = 1")
    query = "SELECT REPEAT('x', 1000) FROM t x, t y"
    deaf.connection._execute_command(pymysql.constants.COMMAND.COM_QUERY, query)
    assert client.execute("INSERT INTO t VALUES (1)") == 1
    wait_until(lambda: len(client.rows("SHOW PROCESSLIST")) == 1, "the client to be dropped")


def test_a_client_that_never_logs_in_holds_up_nobody(fresh_server):
    with socket.create_connection((LOOPBACK, fresh_server.port)) as silent:
        assert b"mysql_native_password" in silent.recv(1000)
        assert answers(fresh_server)
        fresh_server.stop()
