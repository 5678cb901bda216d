"""Key lookups and long IN lists reach DuckDB in forms of their own, with the usual answers."""

from datetime import date, timedelta

import pytest

from tests.hostile import HOSTILE

TABLE = """CREATE TABLE t (id INT PRIMARY KEY, big BIGINT UNSIGNED, price DECIMAL(6,1), day DATE,
    s VARCHAR(40), folded VARCHAR(40) COLLATE utf8mb4_general_ci, kind ENUM('a', 'b'))"""
ROWS = """INSERT INTO t VALUES (1, 18446744073709551615, 2.0, '2020-01-02', '', 'Ab', 'a'),
    (2, 2, 2.5, '1990-01-01', 'a,b', 'x', 'b'), (3, NULL, NULL, NULL, NULL, NULL, NULL)"""


@pytest.fixture(scope="module")
def both(module_db, mariadb):
    for client in (module_db, mariadb):
        client.run(TABLE, ROWS)
    return module_db, mariadb


@pytest.mark.parametrize(
    "condition",
    [
        *("id = 1", "id = 2", "id = 9", "id = 99999999999", "id = '2'", "big = 2", "big = -1"),
        *("price = 2", "s = ''", "s = 'A,B'", "folded = 'aB'", "kind = 'b'", "kind = 'z'"),
        *("id = 2 AND s = 'a,b'", "id = 2 AND id = 1", "day = '2020-01-02'"),
    ],
)
def test_a_lookup_is_mariadbs(both, condition):
    tarn, mariadb = (sorted(client.rows(f"SELECT * FROM t WHERE {condition}")) for client in both)
    assert tarn == mariadb


def test_a_lookup_sees_changes_of_rows_and_of_the_table(db):
    db.run("CREATE TABLE t (s VARCHAR(40) PRIMARY KEY, n INT)", "BEGIN")
    for n, text in enumerate(HOSTILE):
        db.execute("INSERT INTO t VALUES (%s, %s)", text, n)
        assert db.rows("SELECT * FROM t WHERE s = %s", text) == [(text, n)]
    db.run("COMMIT", "ALTER TABLE t MODIFY n VARCHAR(5)")
    assert db.rows("SELECT * FROM t WHERE s = %s", HOSTILE[1]) == [(HOSTILE[1], "1")]


NUMBERS = [-1, *range(2, 2000)]
TEXTS = ["", "a,b", "AB", *HOSTILE, *map(str, range(2000))]
DAYS = [date(2020, 1, 1) + timedelta(n) for n in range(2000)]


@pytest.mark.parametrize("negation", ["", "NOT"])
@pytest.mark.parametrize(
    ("column", "items"),
    [
        *(("id", NUMBERS), ("big", NUMBERS), ("price", NUMBERS), ("id", [*NUMBERS, None])),
        *(("s", TEXTS), ("folded", TEXTS), ("day", DAYS)),
    ],
)
def test_a_long_list_is_mariadbs(both, column, items, negation):
    sql = f"SELECT id FROM t WHERE {column} {negation} IN %s ORDER BY id"
    tarn, mariadb = (client.rows(sql, items) for client in both)
    assert tarn == mariadb


def test_a_long_list_in_a_change_and_a_correlated_subquery(db):
    db.run(TABLE, ROWS)
    inner = "SELECT 1 FROM t b WHERE b.id = a.id + 1 AND a.id IN %s"
    assert db.column(f"SELECT id FROM t a WHERE EXISTS ({inner})", NUMBERS) == [2]
    assert db.execute("DELETE FROM t WHERE id IN %s", NUMBERS) == 2
