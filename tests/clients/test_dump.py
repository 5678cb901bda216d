"""The `mariadb` and `mysqldump` programs, and the locks and savepoints that a dump uses."""

import subprocess

import pytest

from tests.bed.client import run_mariadb
from tests.bed.support import LOOPBACK
from tests.clients.conftest import DEFINITIONS


def dump(port, user, *arguments):
    command = ["mysqldump", "--no-defaults", f"--host={LOOPBACK}", f"--port={port}"]
    result = subprocess.run(
        [*command, f"--user={user}", "--skip-comments", *arguments],
        capture_output=True,
        encoding="utf-8",
    )
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def test_the_mariadb_client(place):
    script = "SHOW TABLES; SELECT id, score FROM people ORDER BY id;\nstatus"
    output = run_mariadb(place.port, script, database=place.database, user=place.user).stdout
    assert output.startswith("people\n1\t1.50\n2\tNULL\n")
    assert "Tarn" in output


@pytest.mark.parametrize("options", [[], ["--single-transaction", "--routines", "--events"]])
def test_a_database_goes_out_and_comes_back(server, db, options):
    db.run(
        """CREATE TABLE t (
            id INT PRIMARY KEY AUTO_INCREMENT, s VARCHAR(20) COLLATE utf8mb4_0900_ai_ci UNIQUE,
            b VARBINARY(4), f DOUBLE, bits BIT(9), j JSON, e ENUM('a','b') DEFAULT 'b',
            at TIMESTAMP(3) DEFAULT NOW(3), KEY (f)) COMMENT 'it''s'""",
        r"""INSERT INTO t VALUES (7, '😀''\n\\', x'00ff27', 1e-300, 257,
            '{"a": "\\""}', 'a', NOW(3))""",
        "INSERT INTO t () VALUES ()",
        "CREATE VIEW v (n) AS SELECT id + 1 FROM t",
        "CREATE FUNCTION twice(x INT) RETURNS BIGINT COMMENT 'why' RETURN x * 2",
    )

    def state():
        return [
            db.rows(sql)
            for sql in (
                "SHOW CREATE TABLE t",
                "SHOW CREATE VIEW v",
                "SELECT * FROM t ORDER BY id",
                "SELECT * FROM v ORDER BY n",
            )
        ]

    before = state()
    script = dump(server.port, "root", *options, "--hex-blob", "--databases", db.database)
    db.execute(f"DROP DATABASE {db.database}")
    server.mariadb(script)
    db.execute(f"USE {db.database}")
    assert state() == before
    assert db.column(
        "SELECT routine_name FROM information_schema.routines WHERE routine_schema = DATABASE()"
    ) == ["twice"] * ("--routines" in options)


def test_rows_go_out_and_come_back(place):
    rows = place.client.rows("SELECT * FROM people ORDER BY id")
    script = dump(place.port, place.user, "--no-create-info", place.database, "people")
    definition = place.client.one("SHOW CREATE TABLE people")[1]
    assert definition in dump(place.port, place.user, "--no-data", place.database)
    copy = f"{place.database}_copy"
    script = f"USE {copy}; CREATE TABLE people {DEFINITIONS[place.kind]};\n{script}"
    run_mariadb(place.port, script, user=place.user)
    assert place.client.rows(f"SELECT * FROM {copy}.people ORDER BY id") == rows


def test_table_locks_keep_others_out(server, db):
    db.run("CREATE TABLE t (a INT)", "LOCK TABLES t READ LOCAL")
    with server.connect(db.database) as other:
        other.execute("SET lock_wait_timeout = 1")
        assert other.one("SELECT COUNT(*) FROM t") == 0
        assert other.error("INSERT INTO t VALUES (1)").code == 1205
        db.run("LOCK TABLES t WRITE", "INSERT INTO t VALUES (2)")
        assert other.error("SELECT * FROM t").code == 1205
        db.execute("UNLOCK TABLES")
        assert other.column("SELECT a FROM t") == [2]
        other.execute("LOCK TABLES t WRITE")
    assert db.column("SELECT a FROM t") == [2]


def test_a_savepoint_works_only_before_the_first_write(db):
    db.run("CREATE TABLE t (a INT)", "BEGIN", "SAVEPOINT s", "INSERT INTO t VALUES (1)")
    assert db.error("SAVEPOINT later").code == 1235
    assert db.error("ROLLBACK TO later").code == 1305
    db.run("ROLLBACK TO SAVEPOINT s", "INSERT INTO t VALUES (2)", "RELEASE SAVEPOINT s")
    assert db.error("ROLLBACK TO s").code == 1305
    assert db.column("SELECT a FROM t") == [2]
    db.execute("ROLLBACK")
    assert db.column("SELECT a FROM t") == []
