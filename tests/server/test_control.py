"""KILL, the process list, limits and shutdown."""

from concurrent.futures import ThreadPoolExecutor

import pymysql
import pytest

from tests.bed.support import wait_until
from tests.server.busy import ENDLESS, fill, wait_for_statement


def test_kill_query_ends_the_statement_and_keeps_the_connection(server, db):
    fill(db)
    with server.connect(db.database) as victim, ThreadPoolExecutor() as pool:
        running = pool.submit(victim.error, ENDLESS)
        process = wait_for_statement(db, victim)
        db.execute(f"KILL QUERY {process['Id']}")
        assert (process["Info"], process["db"], process["User"]) == (ENDLESS, db.database, "root")
        assert running.result().code == 1317
        assert victim.one("SELECT COUNT(*) FROM t") == 2000


def test_kill_ends_the_connection_and_undoes_its_transaction(server, db):
    fill(db, 1)
    victim = server.connect(db.database)
    victim.run("BEGIN", "DELETE FROM t")
    number = victim.connection.thread_id()
    db.connection.cursor().execute(f"KILL {number}")
    wait_until(lambda: number not in db.column("SHOW PROCESSLIST"), "the connection to end")
    with pytest.raises(pymysql.OperationalError):
        victim.execute("COMMIT")
    assert db.one("SELECT COUNT(*) FROM t") == 1
    assert db.error(f"KILL {number}").code == 1094


def test_time_limit(db):
    fill(db)
    db.execute("SET max_execution_time = 100")
    assert db.error(ENDLESS).code == 3024


def test_connection_limit(fresh_server):
    with fresh_server.connect() as client:
        client.execute("SET GLOBAL max_connections = 1")
        with pytest.raises(pymysql.OperationalError, match="1040"):
            fresh_server.connect()


def test_sigterm_stops_a_busy_server_and_keeps_commits(fresh_server):
    idle, busy = fresh_server.connect(), fresh_server.connect()
    database = busy.use_fresh_database()
    fill(busy)
    idle.run("BEGIN", f"INSERT INTO {database}.t VALUES (-1)")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(busy.rows, ENDLESS)
        wait_for_statement(idle, busy)
        fresh_server.restart()
        assert isinstance(running.exception(), pymysql.OperationalError)
    with fresh_server.connect(database) as client:
        assert client.one("SELECT COUNT(*), MIN(a) FROM t") == (2000, 0)


def test_work_larger_than_the_memory_limit_spills(start_server):
    server = start_server(memory_limit="100MB")
    with server.connect() as client, ThreadPoolExecutor() as pool:
        client.use_fresh_database()
        fill(client)
        # 4 million distinct keys of over 60 bytes.
        key = f"CONCAT(x.a, '{'-' * 60}', y.a)"
        running = pool.submit(
            client.one, f"SELECT COUNT(*) FROM (SELECT DISTINCT {key} FROM t x, t y) keys_"
        )
        wait_until(lambda: running.done() or any(server.data.glob("*/*.tmp")), "a spill file")
        assert not running.done(), running.result()
        assert running.result() == 4_000_000
