"""The data folder: its lock, its format, and what survives kill -9."""

import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pymysql
import pytest

from tests.bed.support import free_port, wait_until
from tests.bed.tarn import TARN


def refusal(folder):
    command = [TARN, "serve", "--data", folder, "--port", str(free_port())]
    result = subprocess.run(command, capture_output=True, text=True, timeout=30)
    assert result.returncode == 1
    return result.stderr


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_the_folder_is_private_and_has_one_server(server, db):
    assert stat.S_IMODE(server.data.stat().st_mode) == 0o700
    assert f"{server.data} is in use by another Tarn server" in refusal(server.data)
    assert db.one("SELECT 1") == 1


def test_a_newer_format_is_refused_untouched(fresh_server):
    fresh_server.kill()
    (fresh_server.data / "format").write_text("99\n")
    before = contents(fresh_server.data)
    assert "has format 99" in refusal(fresh_server.data)
    assert contents(fresh_server.data) == before


def test_a_folder_of_other_files_is_refused_untouched(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    tmp_path.chmod(0o755)
    assert "is not a Tarn data folder" in refusal(tmp_path)
    assert contents(tmp_path) == {"notes.txt": b"mine"}
    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o755
    assert "Cannot" in refusal(tmp_path / "notes.txt")


@pytest.mark.parametrize("kill", [False, True])
def test_restart_keeps_objects_and_counters(fresh_server, kill):
    with fresh_server.connect() as db:
        database = db.use_fresh_database()
        db.run(
            "CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT)",
            "INSERT INTO t VALUES (), (), ()",
            "DELETE FROM t WHERE id > 1",
            "RENAME TABLE t TO kept",
            "CREATE VIEW v AS SELECT * FROM kept",
            "CREATE TABLE emptied SELECT 1",
            "TRUNCATE emptied",
            "CREATE TEMPORARY TABLE passing (a INT)",
            "CREATE DATABASE gone",
            "CREATE TABLE gone.t (a INT)",
            "DROP DATABASE gone",
            "BEGIN",
            "INSERT INTO emptied VALUES (2)",
        )
        fresh_server.restart(kill=kill)
    with fresh_server.connect(database) as db:
        assert db.column("SHOW DATABASES") == [database]
        assert db.column("SHOW TABLES") == ["emptied", "kept", "v"]
        db.execute("INSERT INTO kept VALUES ()")
        assert db.column("SELECT id FROM v ORDER BY id") == [1, 4]
        assert db.rows("SELECT * FROM emptied") == []


def test_kill_loses_no_acknowledged_commit(fresh_server):
    with fresh_server.connect() as db:
        database = db.use_fresh_database()
        db.execute("CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT, half INT, n INT)")
    acknowledged = set()

    def write(client):
        client.execute("BEGIN")
        number = client.cursor("INSERT INTO t (half, n) VALUES (1, 0)").lastrowid
        client.execute(f"INSERT INTO t (half, n) VALUES (2, {number})")
        client.execute(f"UPDATE t SET n = id WHERE id = {number}")
        client.execute("COMMIT")
        acknowledged.add(number)

    def rebuild(client):
        client.run("ALTER TABLE t MODIFY half BIGINT", "ALTER TABLE t MODIFY half INT")

    def until_killed(step):
        with fresh_server.connect(database) as client, pytest.raises(pymysql.MySQLError) as end:
            while True:
                step(client)
        assert end.value.args[0] in (2006, 2013)

    for goal in (25, 50, 75):
        with ThreadPoolExecutor(4) as pool:
            workers = [pool.submit(until_killed, step) for step in (write, write, write, rebuild)]
            try:
                wait_until(lambda goal=goal: len(acknowledged) >= goal, "commits")
            finally:
                fresh_server.kill()
        for worker in workers:
            worker.result()
        with fresh_server.start().connect(database) as db:
            first, second = (db.column(f"SELECT n FROM t WHERE half = {i}") for i in (1, 2))
        assert sorted(first) == sorted(second)
        assert acknowledged <= set(first)
