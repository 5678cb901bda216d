"""BACKUP TO and `tarn restore`."""

import resource
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pymysql
import pytest

from tests.bed.tarn import TARN, TarnServer


def restore(backup, data, *flags):
    command = [TARN, "restore", backup, "--data", data, *flags]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture
def restored(tmp_path, file_roots):
    """A server, not yet started, on a restore of that backup."""

    def make(backup, *flags):
        server = TarnServer(tmp_path / f"copy-of-{backup.name}{''.join(flags)}", file_roots)
        result = restore(backup, server.data, *flags)
        assert result.returncode == 0, result.stderr
        return server

    return make


def test_everything_committed_comes_back(fresh_server, restored, tmp_path):
    backup = tmp_path / "backup"
    questions = ["SELECT * FROM v", "SHOW CREATE TABLE t", "SHOW GRANTS FOR ann", "SHOW FUNCTIONS"]
    questions += ["SHOW CREATE LOCATION l", "SHOW TABLES FROM c.`default`", "SHOW TABLES"]
    with fresh_server.connect() as client, fresh_server.connect() as other:
        client.run(
            "CREATE DATABASE d",
            "USE d",
            """CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, j JSON, e ENUM('a', 'b'),
               s VARCHAR(9) COLLATE utf8mb4_0900_ai_ci UNIQUE, at TIMESTAMP DEFAULT NOW())""",
            "INSERT INTO t (s, j, e) VALUES ('é', '[1]', 'b'), ('x', NULL, 'a'), ('y', NULL, 'a')",
            "DELETE FROM t WHERE s = 'y'",
            "CREATE VIEW v AS SELECT * FROM t",
            "CREATE FUNCTION f() RETURNS INT RETURN 1",
            "CREATE USER ann IDENTIFIED BY 'word'",
            "GRANT SELECT ON d.t TO ann",
            "CREATE LOCATION l URL 's3://b' CREDENTIAL (HOST='localhost' ACCESSID=1 ACCESSKEY=2)",
            f"CREATE EXTERNAL CATALOG c PROPERTIES (TYPE = 'tarn', WAREHOUSE = '{tmp_path}/w')",
            "CREATE TABLE c.`default`.lake (n INT)",
        )
        expected = [client.rows(sql) for sql in questions]
        other.run("USE d", "CREATE TEMPORARY TABLE passing (n INT)")
        other.run("BEGIN", "UPDATE t SET s = 'open' WHERE id = 2")
        client.execute("BACKUP TO %s", str(backup))
        client.execute("INSERT INTO t (s) VALUES ('later')")
    assert all(path.stat().st_mode & 0o077 == 0 for path in (backup, *backup.iterdir()))
    assert not list(fresh_server.data.glob("spill/backup*"))
    with restored(backup) as copy, copy.connect("d") as client:
        assert [client.rows(sql) for sql in questions] == expected
        assert client.error("INSERT INTO t (s) VALUES ('E')").code == 1062
        assert client.error("INSERT INTO t (id) VALUES (1)").code == 1062
        assert client.cursor("INSERT INTO t (s) VALUES ('new')").lastrowid > 3
        with copy.connect("d", user="ann", password="word") as ann:
            assert ann.one("SELECT COUNT(*) FROM t") == 3


def test_a_backup_beside_writers_is_of_one_moment(fresh_server, restored, tmp_path):
    stop = threading.Event()

    def transfer():
        with fresh_server.connect("d") as client:
            while not stop.is_set():
                client.run("BEGIN", "UPDATE a SET n = n - 1", "INSERT INTO b VALUES (1)", "COMMIT")

    def redefine():
        with fresh_server.connect("d") as client:
            while not stop.is_set():
                client.run("CREATE TABLE c AS SELECT 1 AS n", "ALTER TABLE c ADD m INT DEFAULT 2")
                client.execute("DROP TABLE c")

    backups = [tmp_path / f"backup{number}" for number in range(3)]
    with fresh_server.connect() as client, ThreadPoolExecutor() as pool:
        client.run("CREATE DATABASE d", "CREATE TABLE d.a AS SELECT 0 AS n")
        client.execute("CREATE TABLE d.b (n INT)")
        writers = [pool.submit(transfer), pool.submit(redefine)]
        try:
            for backup in backups:
                client.execute("BACKUP TO %s", f"file:{backup}")
        finally:
            stop.set()
        for writer in writers:
            writer.result()
    for backup in backups:
        with restored(backup) as copy, copy.connect("d") as client:
            count = client.one("SELECT COUNT(*) FROM b")
            assert client.one("SELECT n FROM a") == -count
            if "c" in client.column("SHOW TABLES"):
                assert client.rows("SELECT * FROM c") in ([(1,)], [(1, 2)])
    assert count > 0


def test_a_copy_is_a_new_tenant_unless_it_replaces_the_original(
    fresh_server, restored, tmp_path, metastore, hms
):
    backup = tmp_path / "backup"
    with fresh_server.connect() as client:
        catalog = client.create_hms_catalog(metastore.uri)
        turn_on = f"ALTER SYSTEM SET catalog_sync_target = '{catalog}'"
        client.execute(turn_on)
        database = client.use_fresh_database()
        client.run("CREATE TABLE t (n INT)", f"BACKUP TO '{backup}'")
    fresh_server.stop()

    def state(client):
        rows = client.dicts("SHOW SYNC STATUS")
        return [row["State"] for row in rows if (row["Database"], row["Table"]) == (database, "t")]

    with restored(backup) as copy, copy.connect(database) as client:
        assert client.dicts("SHOW PARAMETERS LIKE 'catalog_sync_target'")[0]["value"] == ""
        client.execute(turn_on)
        assert state(client) == ["conflict"]
        client.run("REPAIR SYNC", "DROP TABLE t")
        assert hms.find_table(database, "t")
    with restored(backup, "--replace-original") as heir, heir.connect(database) as client:
        assert state(client) in (["synced"], ["stale"])
        client.execute("DROP TABLE t")
        assert not hms.find_table(database, "t")


def test_only_a_replacement_keeps_intents_and_schedules(
    fresh_server, restored, tmp_path, proxy, hms
):
    backup = tmp_path / "backup"
    with fresh_server.connect() as client:
        catalog = client.create_hms_catalog(proxy.uri, SOCKET_TIMEOUT=60_000_000)
        turn_on = f"ALTER SYSTEM SET catalog_sync_target = '{catalog}'"
        client.execute(turn_on)
        database = client.use_fresh_database()
        client.run("CREATE TABLE t (n INT)", "PUBLISH TABLE t EVERY 3600 SECOND")
        proxy.cut(when="after", method="create_table", stay_down=True)
        assert client.error("CREATE TABLE unsettled (n INT)").code == 11101
        client.execute(f"BACKUP TO '{backup}'")
    fresh_server.kill()
    proxy.up()

    def is_scheduled(client):
        client.execute(turn_on)
        rows = client.rows("SHOW SYNC STATUS")
        return any(row[:2] == (database, "t") and "every 3600 s" in row[3] for row in rows)

    # A server settles its intents before it listens.
    with restored(backup) as copy, copy.connect() as client:
        assert hms.find_table(database, "unsettled")
        assert not is_scheduled(client)
    with restored(backup, "--replace-original") as heir, heir.connect() as client:
        assert not hms.find_table(database, "unsettled")
        assert is_scheduled(client)


def test_where_a_backup_may_go_and_who_may_read_it(fresh_server, tmp_path):
    backup = tmp_path / "backup"
    with fresh_server.connect() as client:
        client.run(f"BACKUP TO '{backup}'", "CREATE USER ann")
        before = {path: path.read_bytes() for path in backup.iterdir()}
        assert client.error(f"BACKUP TO '{backup}'").code == 1086
        assert {path: path.read_bytes() for path in backup.iterdir()} == before
        assert client.error(f"BACKUP TO '{fresh_server.data.parent}/outside'").code == 1290
        assert client.error("BACKUP TO 'relative'").code == 1210
        assert client.error("BACKUP TO 'hdfs://localhost/backup'").code == 1235
        with fresh_server.connect(user="ann") as ann:
            assert ann.error(f"BACKUP TO '{tmp_path}/hers'").code == 1227
        client.run(
            f"CREATE EXTERNAL CATALOG c PROPERTIES (TYPE = 'tarn', WAREHOUSE = '{tmp_path}/w')",
            f"CREATE EXTERNAL TABLE c.`default`.peek (s BINARY) LOCATION 'file:{backup}'",
        )
        assert "never lake data" in client.error("SELECT * FROM c.`default`.peek").message


def test_a_backup_that_fails_leaves_nothing_and_can_be_run_again(fresh_server, tmp_path):
    backup = tmp_path / "backup"
    with fresh_server.connect() as client:
        limits = resource.prlimit(fresh_server.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(fresh_server.process.pid, resource.RLIMIT_FSIZE, (100_000, limits[1]))
        with pytest.raises(pymysql.MySQLError, match="too large"):
            client.execute(f"BACKUP TO '{backup}'")
        resource.prlimit(fresh_server.process.pid, resource.RLIMIT_FSIZE, limits)
        assert list(backup.iterdir()) == []
        client.run("CREATE DATABASE still_works", f"BACKUP TO '{backup}'")


def test_restore_refuses_damage_and_overwrites_nothing(fresh_server, tmp_path):
    backup, data = tmp_path / "backup", tmp_path / "restored"
    with fresh_server.connect() as client:
        client.execute(f"BACKUP TO '{backup}'")

    def refusal(target=data):
        result = restore(backup, target)
        assert result.returncode == 1
        assert not data.exists() or list(data.iterdir()) == []
        return result.stderr

    assert "overwrites nothing" in refusal(fresh_server.data)
    database, manifest = backup / "tarn-backup.duckdb", backup / "tarn-backup.manifest"
    content, listing = database.read_bytes(), manifest.read_text()
    for damaged in (content[:-1], content[:-1] + bytes([content[-1] ^ 1])):
        database.write_bytes(damaged)
        assert "size or checksum" in refusal()
    database.write_bytes(content)
    manifest.write_text(listing.replace("format ", "format 9"))
    assert "newer Tarn" in refusal()
    manifest.write_text(listing.removesuffix("end\n"))
    assert "not whole" in refusal()
    manifest.unlink()
    assert "not finished" in refusal()
    manifest.write_text(listing)
    assert restore(backup, data).returncode == 0
    assert subprocess.run([TARN, "restore", backup], capture_output=True).returncode == 2
