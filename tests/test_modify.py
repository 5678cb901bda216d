"""INSERT, UPDATE and DELETE on local tables."""

from decimal import Decimal
from random import Random

import pytest


@pytest.fixture
def items(db):
    db.run(
        "CREATE TABLE item (id INT PRIMARY KEY, a INT NOT NULL DEFAULT 7, b TINYINT, s VARCHAR(3))",
        "INSERT INTO item VALUES (1, 10, 1, 'x'), (2, 20, NULL, 'y'), (3, 30, 3, NULL)",
    )
    return db


def rows_of(client, columns="*", table="item"):
    return client.rows(f"SELECT {columns} FROM {table} ORDER BY 1")


def test_insert_fills_defaults_and_converts(items):
    assert items.execute("INSERT INTO item (s, id) VALUES (12, '4'), (DEFAULT, 4.5)") == 2
    items.execute("INSERT INTO item VALUES (6, DEFAULT, (SELECT 1 + 1), UPPER('q'))")
    items.execute("INSERT INTO item SET id = 7, b = -1")
    assert rows_of(items)[3:] == [
        (4, 7, None, "12"),
        (5, 7, None, None),
        (6, 7, 2, "Q"),
        (7, 7, -1, None),
    ]


def test_insert_select_may_read_its_own_table(items):
    assert items.execute("INSERT INTO item (id, b) SELECT id + 10, a / 4 FROM item") == 3
    assert rows_of(items, "id, a, b")[3:] == [(11, 7, 3), (12, 7, 5), (13, 7, 8)]


@pytest.mark.parametrize(
    ("sql", "code", "words"),
    [
        ("INSERT INTO item (id) VALUES (8), (9, 9)", 1136, "row 2"),
        ("INSERT INTO item SELECT 8", 1136, ""),
        ("INSERT INTO item (id, nope) VALUES (8, 8)", 1054, "'nope'"),
        ("INSERT INTO item (id, ID) VALUES (8, 8)", 1110, ""),
        ("INSERT INTO item (a) VALUES (8)", 1364, "'id'"),
        ("INSERT INTO item (id, a) VALUES (8, 8), (9, NULL)", 1048, "'a'"),
        ("INSERT INTO item (id, a) SELECT id + 8, b FROM item", 1048, "'a'"),
        ("INSERT INTO item (id, b) VALUES (8, 1), (9, 128)", 1264, "'b'"),
        ("INSERT INTO item (id, s) VALUES (8, 'long')", 1406, "'s'"),
        ("INSERT INTO item (id) VALUES (8), (1)", 1062, "'1'"),
        ("UPDATE item SET a = b", 1048, "'a'"),
        ("UPDATE item SET b = a * 5", 1264, "'b'"),
        ("UPDATE item SET id = 1", 1062, "'1'"),
        ("UPDATE item SET nope = 1", 1054, "'nope'"),
        ("UPDATE item SET a = SUM(a)", 1111, ""),
        ("UPDATE (SELECT * FROM item) x SET a = 1", 1288, "'x'"),
        ("DELETE FROM item WHERE nope", 1054, "'nope'"),
    ],
)
def test_a_refused_statement_changes_nothing(items, sql, code, words):
    before = rows_of(items)
    error = items.error(sql)
    assert error.code == code, error.message
    assert words in error.message
    assert rows_of(items) == before


def test_auto_increment_numbers_rows_in_order(db):
    db.execute("CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, v INT)")
    assert db.cursor("INSERT INTO t (v) VALUES (1), (2)").lastrowid == 1
    assert db.cursor("INSERT INTO t VALUES (10, 3), (NULL, 4), (0, 5)").lastrowid == 11
    assert db.one("SELECT LAST_INSERT_ID()") == 11
    assert db.cursor("INSERT INTO t (v) SELECT v + 5 FROM t ORDER BY v DESC").lastrowid == 13
    assert db.column("SELECT v FROM t ORDER BY id") == [1, 2, 3, 4, 5, 10, 9, 8, 7, 6]
    db.execute("UPDATE t SET id = 50 WHERE v = 1")
    assert db.cursor("INSERT INTO t () VALUES ()").lastrowid == 51


def test_ids_follow_the_order_of_a_large_select(db):
    db.run(
        "CREATE TABLE t (id INT AUTO_INCREMENT, v INT, KEY (id))",
        "INSERT INTO t (v) WITH RECURSIVE r (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM r"
        " WHERE n < 599) SELECT a.n * 600 + b.n AS v FROM r a, r b ORDER BY v",
    )
    assert db.one("SELECT COUNT(*) FROM t WHERE id = v + 1") == 360_000


def test_a_large_insert_keeps_every_value(db):
    db.execute("CREATE TABLE t (id INT, d DECIMAL(9,2), s TEXT, day DATE)")
    rows = ", ".join(f"({n}, -{n}.25, 'it''s {n}', '2024-01-31')" for n in range(20_000))
    assert db.execute(f"INSERT INTO t VALUES {rows}") == 20_000
    assert db.one("SELECT COUNT(DISTINCT s), MIN(d), COUNT(day) FROM t") == (
        20_000,
        Decimal("-19999.25"),
        20_000,
    )


def test_a_key_that_ignores_case_follows_every_write(db):
    db.run(
        "CREATE TABLE t (w VARCHAR(9) COLLATE utf8mb4_general_ci UNIQUE)",
        "INSERT INTO t VALUES ('a'), ('b')",
    )
    assert db.error("INSERT INTO t SELECT 'A'").code == 1062
    assert db.execute("UPDATE t SET w = 'A' WHERE w = 'a'") == 1
    assert db.execute("UPDATE t SET w = 'C' WHERE w = 'B'") == 1
    assert db.error("INSERT INTO t VALUES ('c')").code == 1062
    assert db.execute("INSERT INTO t VALUES ('b')") == 1


def test_update_assigns_from_left_to_right(items):
    items.execute("UPDATE item SET a = a + 0.6, b = a, a = b * 2 WHERE id = 1")
    assert items.one("SELECT a, b FROM item WHERE id = 1") == (22, 11)


def test_update_counts_the_rows_that_change(items):
    cursor = items.cursor("UPDATE item SET b = 3")
    assert cursor.rowcount == 2
    assert b"Rows matched: 3  Changed: 2" in cursor._result.message
    assert items.execute("UPDATE item SET a = DEFAULT WHERE id < 3") == 2
    assert items.column("SELECT a FROM item ORDER BY id") == [7, 7, 30]


def test_on_update_stamps_only_changed_rows(db):
    db.run(
        "CREATE TABLE t (v INT, seen DATETIME ON UPDATE CURRENT_TIMESTAMP)",
        "INSERT INTO t (v) VALUES (1), (2)",
        "UPDATE t SET v = 2",
    )
    assert db.one("SELECT COUNT(seen) FROM t") == 1


def test_order_and_limit_choose_the_rows(items):
    assert items.execute("UPDATE item SET a = 0 ORDER BY id DESC LIMIT 2") == 2
    assert items.execute("DELETE FROM item WHERE a = 0 ORDER BY id LIMIT 1") == 1
    assert rows_of(items, "id, a") == [(1, 10), (3, 0)]


def test_joins_touch_each_row_once(items):
    items.run("CREATE TABLE sale (item INT, n INT)", "INSERT INTO sale VALUES (1, 5), (1, 5)")
    assert items.execute("UPDATE item JOIN sale ON item = id SET a = a + n") == 1
    assert items.execute("DELETE i FROM item i LEFT JOIN sale ON item = id WHERE n IS NULL") == 2
    assert rows_of(items, "id, a") == [(1, 15)]


def test_subqueries_see_the_row_being_changed(items):
    items.run("CREATE TABLE sale (item INT, n INT)", "INSERT INTO sale VALUES (1, 5), (3, 6)")
    items.execute("UPDATE item SET b = (SELECT SUM(n) FROM sale WHERE item = id)")
    assert items.execute("DELETE FROM item WHERE id IN (SELECT item FROM sale WHERE n = 6)") == 1
    assert rows_of(items, "id, b") == [(1, 5), (2, None)]


UPSERTS = [
    "REPLACE INTO t VALUES {rows}",
    "INSERT IGNORE INTO t VALUES {rows}",
    "INSERT INTO t VALUES {rows} ON DUPLICATE KEY UPDATE n = n * 2 % 7 + VALUES(n)",
    "INSERT INTO t VALUES {rows} ON DUPLICATE KEY UPDATE n = GREATEST(n, VALUES(n)), a = a",
    "INSERT INTO t VALUES {rows} ON DUPLICATE KEY UPDATE n = a, a = NULL",
]


@pytest.mark.parametrize("keys", ["UNIQUE (a)", "UNIQUE (a, w)", "UNIQUE (a), UNIQUE (w)"])
def test_rows_with_duplicate_keys_take_effect_in_order(db, mariadb, keys):
    random = Random(keys)
    clients = (db, mariadb)
    mariadb.use_fresh_database()
    for client in clients:
        client.execute(
            f"CREATE TABLE t (a INT, w CHAR(1) COLLATE utf8mb4_general_ci, n INT, {keys})"
        )
    for template in UPSERTS * 2:
        rows = [
            (random.choice([1, 2, 3, 4, None]), random.choice(["p", "P", "q", "r", None]), n)
            for n in random.sample(range(100), random.choice([1, 7]))
        ]
        sql = template.format(rows=", ".join(map(db.connection.escape, rows)))
        affected, expected = (client.execute(sql) for client in clients)
        # MariaDB may count a REPLACE by an identical row once.
        assert affected == expected or sql.startswith("REPLACE"), sql
        found, expected = (
            client.rows("SELECT * FROM t ORDER BY n, a, HEX(w)") for client in clients
        )
        assert found == expected, sql


def test_an_upsert_numbers_only_new_rows(db):
    db.run(
        "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, w CHAR(1) UNIQUE, n INT NOT NULL)",
        "INSERT INTO t (w, n) VALUES ('a', 1)",
    )
    upsert = "INSERT INTO t (w, n) VALUES ('a', 2), ('b', 3), ('b', 4) AS new"
    upsert += " ON DUPLICATE KEY UPDATE "
    assert db.error(upsert + "n = NULL").code == 1048
    assert db.execute(upsert + "n = t.n + new.n") == 5
    assert db.execute("REPLACE INTO t VALUES (1, 'c', 0)") == 2
    assert db.execute("INSERT IGNORE INTO t (w, n) VALUES ('c', 9)") == 0
    assert [warning[1] for warning in db.warnings()] == [1062]
    assert rows_of(db, table="t") == [(1, "c", 0), (2, "b", 7)]
