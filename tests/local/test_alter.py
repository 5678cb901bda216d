"""ALTER TABLE: each action, strict conversion, and random runs compared with MariaDB."""

import random

import pymysql
import pytest


@pytest.fixture
def table(db):
    db.run(
        "CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(5), n INT, UNIQUE u (s, n))",
        "INSERT INTO t VALUES (1, '10', 300), (2, 'abc', NULL), (3, 'ABC', NULL)",
    )
    return db


def test_columns_swap_move_and_convert(table):
    table.execute("ALTER TABLE t CHANGE s n CHAR(3) FIRST, CHANGE n s DECIMAL(5, 1) AFTER n")
    assert [row[:2] for row in table.rows("DESC t")] == [
        ("n", "char(3)"),
        ("s", "decimal(5,1)"),
        ("id", "int"),
    ]
    assert table.one("SELECT * FROM t WHERE id = 1") == ("10", 300, 1)
    assert table.error("INSERT INTO t VALUES ('10', 300, 9)").code == 1062


def test_new_columns_fill_existing_rows(table):
    table.execute(
        "ALTER TABLE t ADD a INT, ADD b INT DEFAULT 7, ADD c CHAR(2) NOT NULL, ADD d BINARY(2)"
        " NOT NULL, ADD e ENUM('x', 'y') NOT NULL, ADD f INT DEFAULT (2 * 4),"
        " ADD g DATETIME NOT NULL DEFAULT NOW(), ADD h INT AUTO_INCREMENT UNIQUE"
    )
    sql = "SELECT a, b, c, d, e, f, g <= NOW(), h FROM t WHERE id = 3"
    assert table.one(sql) == (None, 7, "", b"\0\0", "x", 8, 1, 3)


def test_a_dropped_columns_values_never_return(db):
    db.run("CREATE TABLE t SELECT 1 a, NULLIF(2, 0) b", "ALTER TABLE t DROP b, ADD b INT")
    assert db.one("SELECT * FROM t") == (1, None)


@pytest.mark.parametrize(
    ("action", "code"),
    [
        ("MODIFY s INT", 1366),
        ("MODIFY s VARCHAR(2)", 1406),
        ("MODIFY n TINYINT", 1264),
        ("MODIFY n INT NOT NULL", 1138),
        ("MODIFY s VARCHAR(5) COLLATE utf8mb4_general_ci UNIQUE", 1062),
        ("ADD k INT DEFAULT 1 UNIQUE", 1062),
        ("DROP PRIMARY KEY, ADD PRIMARY KEY (n)", 1138),
        ("ADD PRIMARY KEY (s)", 1068),
        ("ADD d DATE NOT NULL", 1292),
        ("ADD r DOUBLE DEFAULT (RAND())", 1235),
        ("ADD S INT", 1060),
        ("ADD x INT AFTER y", 1054),
        ("RENAME COLUMN s TO n", 1060),
        ("MODIFY x INT", 1054),
        ("DROP x", 1091),
        ("DROP INDEX x", 1091),
        ("RENAME INDEX x TO y", 1176),
        ("DROP id, DROP s, DROP n", 1090),
        ("ALTER n SET DEFAULT 'x'", 1067),
    ],
)
def test_a_refused_change_leaves_the_table_as_it_was(table, action, code):
    def state():
        return table.one("SHOW CREATE TABLE t"), table.rows("SELECT * FROM t ORDER BY id")

    before = state()
    assert table.error(f"ALTER TABLE t {action}").code == code
    assert state() == before
    assert table.execute("INSERT INTO t VALUES (4, 'x', 4)") == 1


def test_indexes_come_and_go(table):
    table.run("CREATE INDEX by_n ON t (n)", "CREATE UNIQUE INDEX by_s ON t (s)")
    assert table.error("INSERT INTO t VALUES (4, 'abc', 1)").code == 1062
    table.run("ALTER TABLE t RENAME INDEX by_s TO s", "DROP INDEX s ON t")
    table.execute("INSERT INTO t VALUES (4, 'abc', 1)")
    table.run("DELETE FROM t WHERE id = 4", "ALTER TABLE t DROP n")
    assert [(row[2], row[4]) for row in table.rows("SHOW INDEX FROM t")] == [
        ("PRIMARY", "id"),
        ("u", "s"),
    ]


def random_statement(choices):
    name, other = choices.sample("abcde", 2)
    kind = choices.choice(["INT", "BIGINT", "TINYINT", "VARCHAR(2)", "VARCHAR(9)", "DECIMAL(6,0)"])
    column = f"{kind} {choices.choice(['', '', 'DEFAULT 5', 'NOT NULL DEFAULT 6'])}"
    place = choices.choice(["", "FIRST", f"AFTER {other}"])
    number = choices.choice([choices.randrange(9), choices.randrange(400)])
    return choices.choice(
        [
            f"ALTER TABLE t ADD {name} {column} {place}",
            f"ALTER TABLE t ADD {name} {column}",
            f"ALTER TABLE t DROP {name}",
            f"ALTER TABLE t MODIFY {name} {column} {place}",
            f"ALTER TABLE t CHANGE {name} {other} {column}",
            f"ALTER TABLE t RENAME COLUMN {name} TO {other}",
            f"ALTER TABLE t ALTER {name} SET DEFAULT {number % 99}",
            f"ALTER TABLE t ADD UNIQUE k{name} ({other})",
            f"ALTER TABLE t DROP INDEX k{name}",
            f"INSERT INTO t (id, {name}) VALUES ({choices.randrange(30)}, {number})",
            f"INSERT INTO t (id) VALUES ({choices.randrange(30)})",
            f"UPDATE t SET {name} = {number} WHERE id % 5 = {number % 5}",
            f"DELETE FROM t WHERE id % 7 = {number % 7}",
        ]
    )


def outcome(client, sql):
    try:
        client.execute(sql)
        succeeded = True
    except pymysql.MySQLError:
        succeeded = False
    return succeeded, [list(row.items()) for row in client.dicts("SELECT * FROM t ORDER BY id")]


def test_random_changes_agree_with_mariadb_and_survive_crashes(fresh_server, mariadb):
    choices = random.Random(11)
    with fresh_server.connect() as db:
        database = db.use_fresh_database()
        for client in (db, mariadb):
            client.execute("CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT)")
    successes = 0
    for _ in range(4):
        with fresh_server.restart(kill=True).connect(database) as db:
            for _ in range(60):
                sql = random_statement(choices)
                expected = outcome(mariadb, sql)
                assert outcome(db, sql) == expected, sql
                successes += expected[0]
    assert successes > 80
