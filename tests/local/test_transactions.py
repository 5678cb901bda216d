"""Transactions, conflicts, and DDL beside other connections' work."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pymysql
import pytest
from pymysql.constants.SERVER_STATUS import SERVER_STATUS_IN_TRANS

from tests.bed.support import wait_until


@pytest.fixture
def other(server, db):
    db.run("CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT)", "INSERT INTO t VALUES (1, 0, 0)")
    with server.connect(db.database) as client:
        yield client


def ids(client):
    return client.column("SELECT id FROM t ORDER BY id")


def in_transaction(client):
    client.execute("DO 0")
    return bool(client.connection.server_status & SERVER_STATUS_IN_TRANS)


def insert(number):
    return f"INSERT INTO t (id) VALUES ({number})"


def test_commit_and_rollback(db, other):
    db.run("BEGIN", insert(2))
    assert (ids(db), ids(other), in_transaction(db)) == ([1, 2], [1], True)
    db.run("ROLLBACK", "START TRANSACTION", insert(3), "COMMIT AND CHAIN", insert(4), "ROLLBACK")
    assert (ids(other), in_transaction(db)) == ([1, 3], False)


@pytest.mark.parametrize(
    "ending", ["COMMIT", "BEGIN", "SET autocommit = 1", "CREATE TABLE u SELECT * FROM t"]
)
def test_autocommit_off(db, other, ending):
    db.run("SET autocommit = 0", insert(2))
    assert ids(other) == [1]
    db.execute(ending)
    assert (ids(other), in_transaction(db)) == ([1, 2], ending == "BEGIN")


def test_a_closed_connection_rolls_back(db, other):
    other.run("BEGIN", "DELETE FROM t")
    other.close()
    db.execute("ALTER TABLE t MODIFY a BIGINT")
    assert ids(db) == [1]


def test_isolation_levels(db, other):
    db.execute("BEGIN")
    assert ids(db) == [1]
    other.execute(insert(2))
    assert ids(db) == [1]
    assert db.error("SET TRANSACTION ISOLATION LEVEL READ COMMITTED").code == 1568
    db.run("COMMIT", "SET TRANSACTION ISOLATION LEVEL READ COMMITTED", "BEGIN")
    assert ids(db) == [1, 2]
    other.execute(insert(3))
    assert ids(db) == [1, 2, 3]
    db.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT")
    other.execute(insert(4))
    assert ids(db) == [1, 2, 3]
    assert db.error("SET SESSION TRANSACTION ISOLATION LEVEL SERIALIZABLE").code == 1235


@pytest.mark.parametrize("opening", ["START TRANSACTION", "SET SESSION TRANSACTION"])
def test_read_only(db, other, opening):
    db.execute(f"{opening} READ ONLY")
    for sql in [insert(2), "DELETE FROM t", "DROP TABLE t"]:
        assert db.error(sql).code == 1792
    db.run("START TRANSACTION READ WRITE", insert(3), "COMMIT")
    assert ids(other) == [1, 3]


def test_an_error_before_running_keeps_the_transaction(db, other):
    db.run("BEGIN", insert(2))
    for sql in ["SELEC", "SELECT x FROM t", "DELETE FROM missing", insert("'x'")]:
        db.error(sql)
    db.run(insert(3), "COMMIT")
    assert ids(other) == [1, 2, 3]


@pytest.mark.parametrize(
    "failing", ["INSERT INTO t (id) VALUES (9), (1)", "SELECT (SELECT id FROM t) FROM t"]
)
def test_a_transaction_that_lost_its_writes_commits_nothing(db, other, failing):
    db.run("BEGIN", insert(2))
    assert "whole transaction was rolled back" in db.error(failing).message
    assert db.error(insert(3)).code == 3101
    assert db.error("COMMIT").code == 3101
    assert (ids(db), ids(other)) == ([1], [1])


def test_a_failed_first_write_loses_nothing(db, other):
    db.execute("BEGIN")
    assert db.error("INSERT INTO t (id) VALUES (9), (1)").code == 1062
    db.run(insert(2), "COMMIT")
    assert ids(other) == [1, 2]


WRITES = ["UPDATE t SET a = 1", "UPDATE t SET b = 1", "UPDATE t SET id = 5", "DELETE FROM t"]


def test_any_two_writers_of_a_row_conflict(db, other):
    for first in WRITES:
        for second in WRITES:
            db.run("BEGIN", first)
            other.run("BEGIN", insert(2))
            assert other.error(second).code == 1213, (first, second)
            assert (in_transaction(other), ids(other)) == (False, [1])
            db.execute("ROLLBACK")


def test_the_second_commit_of_a_key_fails(db, other):
    db.run("BEGIN", insert(2))
    other.run("BEGIN", insert(2), insert(3))
    db.execute("COMMIT")
    assert other.error("COMMIT").code == 1213
    assert ids(other) == [1, 2]


def test_autocommit_writers_take_turns(server, db, other):
    def count_up(column):
        with server.connect(db.database) as client:
            for _ in range(10):
                assert client.execute(f"UPDATE t SET {column} = {column} + 1 WHERE id = 1") == 1

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(count_up, "ababab"))
    assert db.one("SELECT a, b FROM t") == (30, 30)


def test_snapshots_stay_whole_beside_transfers(server, db):
    """Rows are found by key here, so that the index must serve old snapshots too."""
    db.execute("CREATE TABLE t (id INT PRIMARY KEY, amount INT)")
    db.execute("INSERT INTO t VALUES " + ", ".join(f"({i}, 100)" for i in range(5000)))
    done = threading.Event()

    def transfer(seed):
        choices = random.Random(seed)
        changes = [0] * 4
        with server.connect(db.database, autocommit=False) as client:
            for _ in range(25):
                source, target = choices.sample(range(4), 2)
                try:
                    for number, change in [(source, -1), (target, 1)]:
                        amount = client.one(f"SELECT amount FROM t WHERE id = {number}")
                        client.execute(
                            f"UPDATE t SET amount = {amount + change} WHERE id = {number}"
                        )
                    client.execute("COMMIT")
                except pymysql.MySQLError as failure:
                    assert failure.args[0] == 1213, failure
                    continue
                changes[source] -= 1
                changes[target] += 1
        return changes

    def audit():
        with server.connect(db.database, autocommit=False) as client:
            while not done.is_set():
                total = sum(
                    client.one(f"SELECT amount FROM t WHERE id = {i % 4}") for i in range(12)
                )
                assert total == 3 * 400
                client.execute("COMMIT")

    with ThreadPoolExecutor(4) as pool:
        auditor = pool.submit(audit)
        try:
            changes = list(pool.map(transfer, range(3)))
        finally:
            done.set()
        auditor.result()
    expected = [100 + sum(column) for column in zip(*changes, strict=True)]
    assert db.column("SELECT amount FROM t WHERE id < 4 ORDER BY id") == expected


def test_a_key_is_free_once_its_delete_commits(db, other):
    other.execute("BEGIN")
    assert other.one("SELECT a FROM t WHERE id = 1") == 0
    for amount in (1, 2, 3):
        db.run("DELETE FROM t", f"INSERT INTO t VALUES (1, {amount}, 0)", "UPDATE t SET b = 1")
    assert db.error(insert(1)).code == 1062
    assert (db.one("SELECT a FROM t"), other.one("SELECT a FROM t WHERE id = 1")) == (3, 0)


def test_waits_end(db, other):
    db.run("BEGIN", "UPDATE t SET a = 1")
    other.execute("SET innodb_lock_wait_timeout = 1, lock_wait_timeout = 1")
    assert other.error("DELETE FROM t").code == 1205
    assert other.error("DROP TABLE t").code == 1205
    db.execute("COMMIT")
    assert other.one("SELECT a FROM t") == 1


def test_ddl_waits_for_a_writer_and_can_be_killed(db, other):
    def start_alter():
        pending = pool.submit(other.execute, "ALTER TABLE t MODIFY a CHAR(3)")
        wait_until(lambda: "MODIFY a CHAR" in str(db.rows("SHOW PROCESSLIST")), "the ALTER")
        return pending

    db.run("BEGIN", "INSERT INTO t VALUES (2, 22, 0)")
    with ThreadPoolExecutor(1) as pool:
        killed = start_alter()
        db.execute(f"KILL QUERY {other.connection.thread_id()}")
        assert killed.exception().args[0] == 1317
        waiting = start_alter()
        db.run("INSERT INTO t VALUES (3, 33, 0)", "COMMIT")
        waiting.result()
    assert db.column("SELECT a FROM t ORDER BY id") == ["0", "22", "33"]


def test_an_old_snapshot_is_told_of_a_new_definition(db, other):
    db.execute("BEGIN")
    assert ids(db) == [1]
    other.execute("ALTER TABLE t RENAME COLUMN a TO c")
    assert db.one("SELECT c FROM t") == 0
    other.execute("ALTER TABLE t MODIFY c CHAR(1)")
    assert db.error("SELECT c FROM t").code == 1412
    db.execute("ROLLBACK")
    assert db.one("SELECT c FROM t") == "0"


def test_rebuilds_lose_no_concurrent_commit(server, db):
    db.execute("CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT, a INT)")
    stop = threading.Event()

    def write(explicit):
        acknowledged = []
        with server.connect(db.database, autocommit=not explicit) as client:
            while not stop.is_set():
                number = client.cursor("INSERT INTO t (a) VALUES (1)").lastrowid
                assert client.one(f"SELECT a + 0 FROM t WHERE id = {number}") == 1
                client.execute("COMMIT")
                acknowledged.append(number)
        return acknowledged

    with ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(write, explicit) for explicit in (True, False) * 2]
        try:
            for _ in range(6):
                for action in ["MODIFY a CHAR(2)", "ADD b INT", "MODIFY a BIGINT", "DROP b"]:
                    db.execute(f"ALTER TABLE t {action}")
        finally:
            stop.set()
        acknowledged = sorted(number for writer in writers for number in writer.result())
    assert len(acknowledged) > 4
    assert ids(db) == acknowledged


@pytest.mark.parametrize(
    ("sql", "code"), [("CREATE TABLE u (a INT)", 1050), ("DROP TABLE t", 1051)]
)
def test_one_of_concurrent_ddl_wins(server, db, other, sql, code):
    start = threading.Barrier(8)

    def attempt(_):
        with server.connect(db.database) as client:
            start.wait()
            try:
                return client.execute(sql)
            except pymysql.MySQLError as failure:
                return failure.args[0]

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(attempt, range(8))) == [0] + [code] * 7
