"""Passwords and privileges."""

import mysql.connector
import pymysql
import pytest

from tests.bed.support import LOOPBACK

PASSWORD = "pä'ss"


@pytest.fixture
def reader(server, db, name):
    """A connection of the account `name`, which may read only the table `open`."""
    db.run("CREATE TABLE open (a INT)", "CREATE TABLE shut (a INT)", "INSERT INTO open VALUES (1)")
    db.execute(f"CREATE USER {name} IDENTIFIED BY %s", PASSWORD)
    db.execute(f"GRANT SELECT ON {db.database}.open TO {name}")
    with server.connect(db.database, user=name, password=PASSWORD.encode()) as client:
        yield client


@pytest.mark.parametrize("plugin", ["mysql_native_password", "caching_sha2_password"])
def test_both_methods_check_the_password(server, reader, name, plugin):
    def log_in(user, password):
        options = {"user": user, "password": password, "auth_plugin": plugin, "use_pure": True}
        return mysql.connector.connect(host=LOOPBACK, port=server.port, **options)

    with log_in(name, PASSWORD) as connection, connection.cursor() as cursor:
        cursor.execute("SELECT CURRENT_USER()")
        assert cursor.fetchall() == [(f"{name}@%",)]
    for user, password in [(name, "wrong"), (name, ""), ("nobody", PASSWORD), ("root", "x")]:
        with pytest.raises(mysql.connector.Error, match="1045"):
            log_in(user, password)


def test_a_reader_reads_only_what_was_granted(db, reader, name):
    db.execute("CREATE VIEW through AS SELECT * FROM shut")
    assert reader.rows("SELECT * FROM open") == [(1,)]
    assert reader.column("SHOW TABLES") == ["open"]
    for sql in [
        "SELECT * FROM shut",
        "SELECT (SELECT 1 FROM shut)",
        "DESC shut",
        "SHOW CREATE TABLE shut",
        "EXPLAIN SELECT * FROM shut",
        "SELECT * FROM through",
        "SET @a = (SELECT a FROM shut)",
        "DELETE FROM open",
        "WITH c AS (SELECT 1) DELETE FROM open",
        "EXPLAIN DELETE FROM open",
        "DROP TABLE open",
        "INSERT INTO open VALUES (2)",
    ]:
        assert reader.error(sql).code == 1142, sql
    assert reader.column("SHOW GRANTS") == [
        f"GRANT USAGE ON *.* TO `{name}`@`%`",
        f"GRANT SELECT ON `{db.database}`.`open` TO `{name}`@`%`",
    ]
    db.execute(f"REVOKE SELECT ON {db.database}.open FROM {name}")
    assert reader.error("SELECT * FROM open").code == 1142


def test_a_reader_administers_nothing(db, reader, name, hms_catalog):
    for sql in [
        "CREATE USER other",
        f"GRANT ALL ON *.* TO {name}",
        "ALTER USER root IDENTIFIED BY 'x'",
        "SET GLOBAL max_connections = 5",
        "ALTER SYSTEM SET catalog_sync_target = ''",
    ]:
        assert reader.error(sql).code == 1227, sql
    assert reader.error(f"SHOW DATABASES FROM {hms_catalog}").code == 11083
    assert reader.error(f"KILL {db.connection.thread_id()}").code == 1095
    assert {row["User"] for row in reader.dicts("SHOW PROCESSLIST")} == {name}


def test_account_changes_are_all_or_nothing(db, name):
    assert db.error(f"CREATE USER {name}, root").code == 1396
    assert db.error(f"SHOW GRANTS FOR {name}").code == 1141
    assert db.error(f"GRANT SELECT ON *.* TO {name}").code == 1396
    assert db.error("GRANT TRIGGER ON *.* TO root").code == 1235


def test_accounts_last_and_passwords_are_not_kept(fresh_server):
    with fresh_server.connect() as root:
        assert root.error("DROP USER root").code == 1396
        root.run("CREATE USER far@'192.0.2.%'", "ALTER USER root IDENTIFIED BY 'open-sesame'")
    fresh_server.restart(kill=True)
    for user in ["root", "far"]:
        with pytest.raises(pymysql.OperationalError, match="1045"):
            fresh_server.connect(user=user)
    assert fresh_server.mariadb("SELECT 1", "--password=open-sesame").stdout == "1\n"
    files = [fresh_server.log_path, *fresh_server.data.rglob("*")]
    assert not any(b"open-sesame" in file.read_bytes() for file in files if file.is_file())
