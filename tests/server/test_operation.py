"""What an operator sets and watches: limits on queries and spill, the log and the metrics."""

import json
import socket
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Event

import pymysql
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.bed.support import LOOPBACK, free_port, wait_until
from tests.server.busy import ENDLESS, fill, wait_for_statement


def states(client):
    return sorted(row["State"] for row in client.dicts("SHOW PROCESSLIST") if row["Info"])[1:]


@pytest.fixture
def root(fresh_server):
    with fresh_server.connect() as client:
        client.use_fresh_database()
        fill(client)
        yield client


def test_queries_wait_their_turn_in_a_bounded_queue(fresh_server, root):
    root.execute("ALTER SYSTEM SET max_concurrent_queries = 1, max_queued_queries = 2")
    first, second, third = (fresh_server.connect(root.database) for _ in range(3))
    with ThreadPoolExecutor() as pool:
        running = pool.submit(first.error, ENDLESS)
        wait_for_statement(root, first)
        second.execute("SET max_execution_time = 100")
        assert second.error("SELECT COUNT(*) FROM t").code == 3024
        second.execute("SET max_execution_time = 0")
        killed = pool.submit(second.error, "SELECT COUNT(*) FROM t")
        waiting = pool.submit(third.one, "SELECT COUNT(*) FROM t")
        wait_until(lambda: states(root) == ["executing", "queued", "queued"], "a full queue")
        assert root.error("SELECT COUNT(*) FROM t").code == 1226
        root.run("SELECT 1", "INSERT INTO t VALUES (0)")
        root.execute(f"KILL QUERY {second.connection.thread_id()}")
        assert killed.result().code == 1317
        root.execute(f"KILL QUERY {first.connection.thread_id()}")
        assert (running.result().code, waiting.result()) == (1317, 2001)


def test_one_user_at_their_limit_holds_up_no_other(fresh_server, root):
    root.run("ALTER SYSTEM SET max_user_queries = 1", "CREATE USER u WITH MAX_USER_CONNECTIONS 2")
    root.execute("GRANT SELECT ON *.* TO u")
    clients = [fresh_server.connect(root.database, user="u") for _ in range(2)]
    with pytest.raises(pymysql.MySQLError, match="1226"):
        fresh_server.connect(user="u")
    with ThreadPoolExecutor() as pool:
        running = [pool.submit(client.error, ENDLESS) for client in clients]
        wait_until(lambda: states(root) == ["executing", "queued"], "one to wait")
        assert root.one("SELECT COUNT(*) FROM t") == 2000
        for client in clients:
            root.execute(f"KILL QUERY {client.connection.thread_id()}")
        assert [each.result().code for each in running] == [1317, 1317]
    root.execute("ALTER SYSTEM SET max_user_connections = 1")
    with pytest.raises(pymysql.MySQLError, match="1203"):
        fresh_server.connect()


@pytest.mark.parametrize("value", ["-1", "'many'", "1.5", "99999999999"])
def test_a_limit_must_be_a_number(db, value):
    assert db.error(f"ALTER SYSTEM SET max_concurrent_queries = {value}").code == 1231


def test_inserts_and_kill_work_beside_fifty_readers_and_a_runaway(fresh_server, root):
    root.execute("CREATE TABLE log (n INT)")
    done = Event()

    def read(client):
        while not done.is_set():
            assert client.one("SELECT SUM(x.a = y.a) FROM t x, t y WHERE x.a < 50") == 50

    with ThreadPoolExecutor(51) as pool, ExitStack() as stack:
        runaway, *readers = (fresh_server.connect(root.database) for _ in range(51))
        stack.callback(done.set)
        running = pool.submit(runaway.error, ENDLESS)
        reading = [pool.submit(read, reader) for reader in readers]
        wait_for_statement(root, runaway)
        try:
            for number in range(10):
                root.execute(f"INSERT INTO log VALUES ({number})")
        finally:
            root.execute(f"KILL QUERY {runaway.connection.thread_id()}")
        assert running.result().code == 1317
    assert [each.exception() for each in reading] == [None] * 50
    assert root.one("SELECT COUNT(*) FROM log") == 10


def test_a_query_ends_when_its_client_goes_away(fresh_server, root):
    leaver = fresh_server.connect(root.database)
    leaver.connection._execute_command(pymysql.constants.COMMAND.COM_QUERY, ENDLESS)
    wait_for_statement(root, leaver)
    leaver.connection._sock.shutdown(socket.SHUT_RDWR)
    wait_until(lambda: len(root.rows("SHOW PROCESSLIST")) == 1, "the query to end")


def test_the_process_list_shows_progress(fresh_server, root):
    root.execute("CREATE TABLE big AS SELECT x.a * 2000 + y.a AS a FROM t x, t y WHERE x.a < 500")
    with fresh_server.connect(root.database) as client, ThreadPoolExecutor() as pool:
        # The estimate counts scanned rows, so the slow work has to follow the large table's scan.
        running = pool.submit(client.error, "SELECT MAX(MD5(big.a + t.a)) FROM big, t")
        wait_until(lambda: (wait_for_statement(root, client)["Progress"] or 0) > 0, "progress")
        progress = wait_for_statement(root, client)["Progress"]
        root.execute(f"KILL QUERY {client.connection.thread_id()}")
        assert running.result().code == 1317
    assert 0 < progress < 100


def test_spill_stops_at_its_limit_and_commits_go_on(start_server):
    server = start_server(memory_limit="100MB", arguments=["--spill-limit", "32MB"])
    with server.connect() as client:
        client.use_fresh_database()
        fill(client)
        keys = "SELECT DISTINCT CONCAT(x.a, REPEAT('-', 200), y.a) FROM t x, t y"
        failure = client.error(f"SELECT COUNT(*) FROM ({keys}) k")
        assert (failure.code, "--spill-limit" in failure.message) == (1021, True), failure
        assert client.execute("INSERT INTO t VALUES (1)") == 1


def test_slow_statements_are_logged_as_json_without_secrets(fresh_server, root):
    root.run("ALTER SYSTEM SET slow_query_milliseconds = 50", "SELECT SLEEP(0.06), 'a\n\"b'")
    root.run("ALTER SYSTEM SET slow_query_milliseconds = 1", "CREATE USER u IDENTIFIED BY 'sesame'")
    lines = [json.loads(line) for line in fresh_server.log.splitlines()]
    assert lines[0]["message"] == f"Listening on {LOOPBACK} port {fresh_server.port}"
    (slow,) = [line for line in lines if "SLEEP" in line.get("statement", "")]
    assert (slow["level"], slow["user"], slow["rows"]) == ("warning", "root", 1)
    assert slow["statement"] == "SELECT SLEEP(0.06), 'a\n\"b'"
    assert slow["milliseconds"] >= 60
    assert "sesame" not in fresh_server.log


def test_metrics_and_health(start_server):
    port = free_port()
    server = start_server(arguments=["--metrics-port", port])
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def get(path):
        with opener.open(f"http://{LOOPBACK}:{port}{path}") as reply:
            return reply.read().decode()

    def metrics():
        families = text_string_to_metric_families(get("/metrics"))
        return {sample.name: sample.value for family in families for sample in family.samples}

    assert get("/health") == "ok\n"
    with server.connect() as client:
        before = metrics()
        client.rows("SELECT 1 UNION SELECT 2")
        client.error("SELECT missing")
        after = metrics()
    grown = {name: after[name] - before[name] for name in after}
    assert grown["tarn_statements_total"] == grown["tarn_statement_seconds_count"] == 2
    assert (grown["tarn_failed_statements_total"], grown["tarn_rows_sent_total"]) == (1, 2)
    assert after["tarn_connections"] == 1
    assert after["tarn_engine_memory_bytes"] > 0
    with pytest.raises(urllib.error.HTTPError, match="404"):
        get("/")
