"""The audit log."""

import json

import mysql.connector
import pymysql
import pytest

from tests.bed.support import LOOPBACK


def records(server):
    return [json.loads(line) for line in (server.data / "audit.log").read_text().splitlines()]


def test_logins_tables_outcomes_and_denials_are_recorded(fresh_server):
    with fresh_server.connect() as root:
        root.run("CREATE DATABASE d", "USE d", "CREATE TABLE a (n INT)", "CREATE TABLE b (n INT)")
        root.run("CREATE VIEW v AS SELECT * FROM a", "CREATE USER u IDENTIFIED BY 'open-sesame'")
        root.run("GRANT SELECT ON d.v TO u", "GRANT SELECT ON d.a TO u")
    start = len(records(fresh_server))
    with pytest.raises(pymysql.OperationalError):
        fresh_server.connect(user='x"\n{"user": "root"}', password="wrong")
    with fresh_server.connect("d", user="u", password="open-sesame") as user:
        user.rows("SELECT * FROM v")
        user.error("INSERT INTO b SELECT * FROM a")
        user.error("SELECT missing FROM a")
        with pytest.raises(pymysql.OperationalError):
            user.connection.select_db("elsewhere")
    options = {"host": LOOPBACK, "port": fresh_server.port, "user": "u", "password": "open-sesame"}
    with mysql.connector.connect(**options) as connection, pytest.raises(mysql.connector.Error):
        connection.cursor(prepared=True).execute("SELECT * FROM d.b WHERE n = ?", (1,))
    found = [
        (each["event"], each["user"], each["outcome"], each.get("error"), each.get("tables"))
        for each in records(fresh_server)[start:]
        if not each.get("statement", "").upper().startswith("SET")
    ]
    assert found == [
        ("login", 'x"\n{"user": "root"}', "denied", 1045, None),
        ("login", "u", "succeeded", None, None),
        ("statement", "u", "succeeded", None, ["internal.d.v", "internal.d.a"]),
        ("statement", "u", "denied", 1142, ["internal.d.b"]),
        ("statement", "u", "failed", 1054, ["internal.d.a"]),
        ("statement", "u", "denied", 1044, []),
        ("login", "u", "succeeded", None, None),
        ("statement", "u", "denied", 1142, ["internal.d.b"]),
    ]
    assert "open-sesame" not in (fresh_server.data / "audit.log").read_text()


def test_the_log_rotates_and_can_be_turned_off(fresh_server):
    with fresh_server.connect() as root:
        root.execute("ALTER SYSTEM SET audit_file_megabytes = 1")
        for number in range(300):
            root.execute(f"DO {number}, '{'x' * 4000}'")
        older = (fresh_server.data / "audit.log.1").read_text().splitlines()
        statements = [each.get("statement", "") for each in map(json.loads, older)]
        statements += [each["statement"] for each in records(fresh_server)]
        numbers = [int(text[3:].split(",")[0]) for text in statements if text.startswith("DO")]
        assert numbers == list(range(300))
        count = len(records(fresh_server))
        root.run("ALTER SYSTEM SET audit_log = OFF", "DO 1")
        assert len(records(fresh_server)) == count
