"""MySQL's protocol for text queries, and what a broken client cannot do to the server."""

import math
import random
import re
import socket
import struct
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pymysql
import pytest
from pymysql.constants import CLIENT, FIELD_TYPE, SERVER_STATUS

from tests.bed.support import LOOPBACK

LARGEST_FRAME = 0xFFFFFF


def test_mariadb_client_runs_a_script(server, db):
    script = "CREATE TABLE t (a INT, b TEXT); INSERT INTO t VALUES (1, 'é'), (2, NULL);"
    result = server.mariadb(script + "SELECT * FROM t ORDER BY a", database=db.database)
    assert result.stdout == "1\té\n2\tNULL\n"


def test_columns_are_described_as_mysql_describes_them(db, mariadb):
    def described(client):
        client.execute(
            "CREATE TABLE described (a TINYINT, b SMALLINT UNSIGNED, c MEDIUMINT, d INT NOT NULL,"
            " e BIGINT, f DECIMAL(10,2), g FLOAT, h DOUBLE, i DATE, j TIME(3), k DATETIME(6),"
            " l TIMESTAMP NULL, m CHAR(3), n VARCHAR(9), o TEXT, p BLOB, q VARBINARY(4), r BIT(9),"
            " s YEAR, t ENUM('a', 'bcd'), u SET('x', 'yz'), v BOOLEAN)"
        )
        return client.cursor("SELECT * FROM described").description

    assert described(db) == described(mariadb)


@pytest.mark.parametrize(
    "number",
    [
        "1e14",
        "1e15",
        "1.5e15",
        "1e-5",
        "1e-15",
        "1e-16",
        "0.1e0",
        "123456789012345678e0",
        "1234567890123456.7e0",
        "1.7976931348623157e308",
        "5e-324",
        "-2.5e-7",
    ],
)
def test_doubles_print_as_in_mysql(server, mariadb_server, number):
    with server.connect(conv={}) as ours, mariadb_server.connect(conv={}) as theirs:
        assert ours.one(f"SELECT {number}") == theirs.one(f"SELECT {number}")


def test_doubles_have_the_fewest_digits_that_read_back(server):
    chance = random.Random(3)
    edges = [base**power for base in (2.0, 10.0) for power in range(-20, 52)]
    edges += [math.nextafter(edge, toward) for edge in edges for toward in (0, math.inf)]
    numbers = [chance.random() * 10.0 ** chance.randrange(-7, 18) for _ in range(3000)]
    numbers += [round(number, chance.randrange(9)) for number in numbers] + edges
    with server.connect(conv={}) as client:
        rows = ", ".join(f"ROW({number:.17e})" for number in numbers)
        for number, text in zip(numbers, client.column(f"VALUES {rows}"), strict=True):
            assert float(text) == number
            # Python may find 16 digits beside a power of two that are not the nearest 16.
            assert Decimal(text) == Decimal(repr(number)) or math.frexp(number)[0] == 0.5


def test_statements_of_a_script_run_until_one_fails(server, db):
    with server.connect(db.database, client_flag=CLIENT.MULTI_STATEMENTS) as client:
        cursor = client.cursor(
            "CREATE TABLE t (a INT); INSERT t VALUES (1); SELECT a FROM t; SELEC; DELETE FROM t"
        )
        assert cursor.nextset() and cursor.rowcount == 1
        assert cursor.nextset() and cursor.fetchall() == ((1,),)
        with pytest.raises(pymysql.ProgrammingError, match="1064"):
            cursor.nextset()
        assert client.rows("SELECT a FROM t") == [(1,)]


def test_a_second_statement_needs_the_drivers_consent(db):
    assert db.error("CREATE TABLE t (a INT); SELECT 1").code == 1064
    assert db.rows("SHOW TABLES") == []
    assert db.one("SELECT 1;  ") == 1


def test_status_and_warnings_reach_the_driver(db):
    db.run("CREATE TABLE t (a INT)", "BEGIN")
    assert db.connection.server_status & SERVER_STATUS.SERVER_STATUS_IN_TRANS
    db.execute("COMMIT")
    assert not db.connection.server_status & SERVER_STATUS.SERVER_STATUS_IN_TRANS
    assert db.cursor("DROP TABLE IF EXISTS missing").warning_count == 1
    assert db.warnings()[0][1] == 1051


def test_found_rows_counts_unchanged_rows(server, db):
    db.run("CREATE TABLE t (a INT)", "INSERT INTO t VALUES (1), (2)")
    assert db.execute("UPDATE t SET a = 2") == 1
    with server.connect(db.database, client_flag=CLIENT.FOUND_ROWS) as client:
        assert client.execute("UPDATE t SET a = 2") == 2


def test_database_is_chosen_at_login_or_later(server, db):
    with pytest.raises(pymysql.OperationalError, match="1049"):
        server.connect("no_such_database")
    with server.connect() as client:
        client.connection.select_db(db.database)
        client.connection.ping(reconnect=False)
        assert client.one("SELECT DATABASE()") == db.database


@pytest.mark.parametrize("excess", [-5, -4, 7])
def test_values_that_span_frames(server, excess):
    text = "x" * (LARGEST_FRAME + excess)
    with server.connect(max_allowed_packet=64 << 20) as client:
        assert client.one("SELECT %s AS t", text) == text


def test_a_packet_past_the_limit_is_refused(server, db):
    limit = db.one("SELECT @@max_allowed_packet")
    with server.connect(max_allowed_packet=2 * limit) as client:
        assert client.error("DO 1 -- " + "x" * limit).code == 1153


def test_rows_arrive_before_the_query_ends(server, db):
    db.execute("CREATE TABLE t (a INT)")
    db.execute("INSERT INTO t VALUES " + ", ".join(f"({i})" for i in range(2000)))
    with server.connect(db.database, cursorclass=pymysql.cursors.SSCursor) as client:
        cursor = client.cursor("SELECT x.a, y.a, z.a FROM t x, t y, t z")  # 8 billion rows
        assert cursor.description[0][1] == FIELD_TYPE.LONG
        assert len(cursor.fetchmany(1000)) == 1000
        db.execute(f"KILL QUERY {client.connection.thread_id()}")
        with pytest.raises(pymysql.OperationalError, match="1317"):
            cursor.fetchall()
        assert client.one("SELECT 1") == 1


def test_many_clients_at_once(server, db):
    db.execute("CREATE TABLE t (a INT PRIMARY KEY)")
    clients = [server.connect(db.database) for _ in range(64)]

    def insert_and_read(number):
        with clients[number] as client:
            client.execute("INSERT INTO t VALUES (%s)", number)
            return client.one("SELECT a FROM t WHERE a = %s", number)

    with ThreadPoolExecutor(len(clients)) as pool:
        assert list(pool.map(insert_and_read, range(64))) == list(range(64))


def frame(payload, sequence):
    return struct.pack("<I", len(payload))[:3] + bytes([sequence]) + payload


def send_and_read_all(port, data):
    with socket.create_connection((LOOPBACK, port), timeout=60) as raw:
        raw.recv(4096)
        raw.sendall(data)
        return raw.makefile("rb").read()


def test_malformed_packets_get_errors_and_harm_nothing(server, db):
    login = struct.pack("<I28x", CLIENT.PROTOCOL_41 | CLIENT.SECURE_CONNECTION) + b"root\0\0"
    for length in range(34):
        reply = send_and_read_all(server.port, frame(login[:length], 1))
        assert struct.unpack_from("<BH", reply, 4) == (0xFF, 1043)

    chance = random.Random(1)
    commands = [frame(b"\x16SELECT ?, ?", 0)]
    for _ in range(400):
        command = chance.choice([0, 2, 3, 23, 23, 23, 24, 26, 27, 200])
        head = b"\1\0\0\0" + bytes(6) + b"\1" + bytes([chance.choice([1, 5, 10, 11, 12, 246]), 0])
        body = (head if chance.random() < 0.7 else b"") + chance.randbytes(chance.randrange(24))
        commands.append(frame(bytes([command]) + body, 0))
    commands += [frame(b"\3SELECT 'still here'", 0), frame(b"\1", 0)]
    assert b"still here" in send_and_read_all(server.port, frame(login, 1) + b"".join(commands))
    assert db.one("SELECT 1") == 1


def test_errors_carry_their_sqlstate(server, db, name):
    def states(cases, user="root"):
        script = "".join(f"{sql};\n" for sql in cases)
        result = server.mariadb(script, "--force", database=db.database, user=user, check=False)
        return re.findall(r"ERROR (\d+ \(\w+\))", result.stderr)

    db.run("CREATE TABLE t (a INT PRIMARY KEY)", f"CREATE USER {name}")
    db.execute(f"GRANT SELECT ON {db.database}.t TO {name}")
    as_root = {
        "SELECT * FROM information_schema.tables a, nowhere.t": "1049 (42000)",
        "CREATE TABLE t (a INT)": "1050 (42S01)",
        "DROP TABLE u": "1051 (42S02)",
        "INSERT INTO t VALUES (1), (1)": "1062 (23000)",
        "SELEC 1": "1064 (42000)",
        "SELECT * FROM u": "1146 (42S02)",
        "CREATE EXTERNAL CATALOG c PROPERTIES (TYPE = 'none')": "1210 (HY000)",
        "SELECT * FROM t VERSION AS OF 1": "1235 (42000)",
        "KILL QUERY CONNECTION_ID()": "1317 (70100)",
        "SET max_execution_time = 1; SELECT SLEEP(9)": "3024 (HY000)",
        "SET CATALOG nowhere": "11080 (HY000)",
    }
    as_reader = {
        f"CREATE DATABASE {name}": "1044 (42000)",
        "DELETE FROM t": "1142 (42000)",
        "CREATE USER other": "1227 (42000)",
    }
    assert states(as_root) == list(as_root.values())
    assert states(as_reader, user=name) == list(as_reader.values())
    assert states(["SELECT 1"], user=f"{name}_absent") == ["1045 (28000)"]
