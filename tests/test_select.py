"""SELECT on local tables: MySQL's name resolution, answers and errors."""

from decimal import Decimal

import pytest
from pymysql.constants import FIELD_TYPE


@pytest.fixture(scope="module")
def shop(module_db):
    module_db.run(
        "CREATE TABLE dept (id INT PRIMARY KEY, name VARCHAR(9) NOT NULL, code INT UNIQUE)",
        "INSERT INTO dept VALUES (1, 'toys', 7), (2, 'tools', NULL), (3, 'empty', NULL)",
        "CREATE TABLE emp (pay INT, id INT, who VARCHAR(9) NOT NULL, hired DATE)",
        "INSERT INTO emp VALUES (10, 1, 'ann', '2024-01-31'), (20, 1, 'bob', '2024-02-29'),"
        " (30, 2, 'cy', '2024-03-31'), (NULL, NULL, 'di', NULL)",
        "CREATE TABLE word (n INT, w VARCHAR(9) COLLATE utf8mb4_general_ci)",
        "INSERT INTO word VALUES (1, 'b'), (2, 'A'), (3, 'a'), (4, 'B'), (5, 'C')",
        "CREATE VIEW paid (name, twice) AS SELECT who, pay * 2 FROM emp WHERE pay > 10",
    )
    return module_db


def text_of(rows):
    return "; ".join(" ".join("-" if cell is None else str(cell) for cell in row) for row in rows)


# Each query, with its rows in order: cells apart by spaces, rows by semicolons, NULL as a dash.
ANSWERS = {
    # Aliases and ordinals
    "SELECT -pay AS pay FROM emp WHERE pay > 10 ORDER BY pay": "-30; -20",
    "SELECT -pay AS pay FROM emp WHERE pay > 10 ORDER BY pay + 0": "-20; -30",
    "SELECT -pay AS p FROM emp WHERE pay > 10 ORDER BY p + 0": "-30; -20",
    "SELECT who, pay FROM emp ORDER BY 2 DESC LIMIT 1, 2": "bob 20; ann 10",
    "SELECT who FROM emp ORDER BY pay, 'constant', NULL": "di; ann; bob; cy",
    "SELECT pay > 15 AS big, COUNT(*) FROM emp GROUP BY big ORDER BY 1": "- 1; 0 1; 1 2",
    "SELECT id * 0 AS id, COUNT(*) FROM emp WHERE id GROUP BY id ORDER BY 2": "0 1; 0 2",
    "SELECT id, SUM(pay) AS s FROM emp GROUP BY 1 HAVING s > 0 AND id < 2": "1 30",
    "SELECT pay + 1 AS p FROM emp HAVING p > 25": "31",
    "SELECT 5 FROM emp GROUP BY 1": "5",
    "SELECT pay AS p, (SELECT p + 1) FROM emp WHERE who = 'ann'": "10 11",
    "SELECT Emp.WHO FROM EMP WHERE pay = 10": "ann",
    # Grouping
    "SELECT COUNT(*), SUM(pay), MAX(who) FROM emp WHERE FALSE": "0 - -",
    "SELECT (pay + 1) * 2 FROM emp WHERE pay = 10 GROUP BY pay + 1": "22",
    "SELECT d.name, COUNT(who) FROM dept d LEFT JOIN emp e ON e.id = d.id"
    " GROUP BY d.id ORDER BY d.id": "toys 2; tools 1; empty 0",
    "SELECT d.name FROM emp e JOIN dept d USING (id) GROUP BY e.id ORDER BY 1": "tools; toys",
    "SELECT d.name FROM emp e LEFT JOIN dept d ON d.id = e.id GROUP BY e.id"
    " ORDER BY 1": "-; tools; toys",
    "SELECT name, COUNT(*) FROM dept WHERE id = 2": "tools 1",
    "SELECT name, COUNT(*) FROM dept WHERE id = 9": "- 0",
    "SELECT s FROM (SELECT id, SUM(pay) s FROM emp GROUP BY id) x GROUP BY id"
    " ORDER BY id": "-; 30; 30",
    "SELECT id, (SELECT name FROM dept WHERE dept.id = emp.id) FROM emp GROUP BY id"
    " ORDER BY id": "- -; 1 toys; 2 tools",
    "SELECT (SELECT MAX(emp.pay) FROM dept WHERE dept.id = 1) FROM emp": "30",
    "SELECT id FROM emp GROUP BY id HAVING EXISTS"
    " (SELECT 1 FROM dept WHERE dept.id = COUNT(emp.pay)) ORDER BY 1": "1; 2",
    "SELECT id, SUM(pay), GROUPING(id) FROM emp GROUP BY id WITH ROLLUP": (
        "- - 0; 1 30 0; 2 30 0; - 60 1"
    ),
    "SELECT id, who, SUM(id), GROUPING(id, who) FROM emp WHERE id = 1"
    " GROUP BY id, who WITH ROLLUP": "1 ann 1 0; 1 bob 1 0; 1 - 2 1; - - 2 3",
    "SELECT IFNULL(who, 'all') FROM emp WHERE id = 2 GROUP BY who WITH ROLLUP": "cy; all",
    "SELECT id, COUNT(*) FROM emp WHERE FALSE GROUP BY id WITH ROLLUP": "",
    # Joins
    "SELECT * FROM emp JOIN dept USING (id) WHERE pay = 30": "2 30 cy 2024-03-31 tools -",
    "SELECT * FROM emp NATURAL RIGHT JOIN dept WHERE id = 3": "3 empty - - - -",
    "SELECT id, emp.id FROM emp RIGHT JOIN dept USING (id) WHERE name = 'empty'": "3 -",
    "SELECT id, who FROM emp FULL JOIN dept USING (id) ORDER BY 1, 2": (
        "- di; 1 ann; 1 bob; 2 cy; 3 -"
    ),
    "SELECT COUNT(*) FROM emp, dept a CROSS JOIN dept b": "36",
    "SELECT COUNT(*) FROM emp, dept a RIGHT JOIN dept b ON a.id = b.id + 1": "12",
    "SELECT name, top FROM dept d, LATERAL (SELECT MAX(pay) top FROM emp WHERE id = d.id) x"
    " ORDER BY d.id": "toys 20; tools 30; empty -",
    "SELECT name, who FROM dept d LEFT JOIN LATERAL (SELECT who FROM emp WHERE id = d.id"
    " ORDER BY pay DESC LIMIT 1) x ON TRUE ORDER BY d.id": "toys bob; tools cy; empty -",
    # Subqueries and rows
    "SELECT id FROM dept WHERE id NOT IN (SELECT id FROM emp)": "",
    "SELECT id FROM dept WHERE id IN (SELECT CONCAT(id, 'x') FROM emp) ORDER BY 1": "1; 2",
    "SELECT 40 > ALL (SELECT pay FROM emp), 9 > ALL (SELECT pay FROM emp),"
    " NULL > ALL (SELECT pay FROM emp WHERE FALSE), 15 > ANY (SELECT pay FROM emp)": "- 0 1 1",
    "SELECT (1, 2) < (1, 3), (1, NULL) = (2, 2), (1, NULL) = (1, 2), (1, NULL) <=> (1, NULL),"
    " (1, (2, 3)) <> (1, (2, 4))": "1 0 - 1 1",
    "SELECT (1, 2) IN ((3, 4), (1, 2)), (1, 2) NOT IN ((1, NULL))": "1 -",
    "SELECT (1, 10) = (SELECT id, pay FROM emp WHERE who = 'ann')": "1",
    "SELECT (d.id, 20) IN (SELECT id, pay FROM emp WHERE who <> d.name) FROM dept d"
    " ORDER BY d.id": "1; -; -",
    "SELECT EXISTS (SELECT MAX(pay) FROM emp WHERE FALSE)": "1",
    # Set operations and WITH
    "SELECT 1 UNION SELECT 2.5 UNION ALL SELECT 1 ORDER BY 1": "1.0; 1.0; 2.5",
    "SELECT 1 UNION ALL SELECT 1 UNION SELECT 'a' ORDER BY 1": "1; a",
    "SELECT id FROM emp EXCEPT ALL SELECT id FROM dept ORDER BY id": "-; 1",
    "SELECT b FROM (SELECT 1 a, 2 b UNION ALL SELECT DISTINCT id, 3 FROM emp) x"
    " ORDER BY b": "2; 3; 3; 3",
    "SELECT 1 UNION SELECT 2 UNION ALL SELECT 2 EXCEPT ALL SELECT 1 UNION ALL SELECT 3"
    " ORDER BY 1": "2; 2; 3",
    "SELECT 3 UNION SELECT 1 INTERSECT SELECT 2": "3",
    "(SELECT pay FROM emp ORDER BY pay DESC LIMIT 2) ORDER BY pay": "20; 30",
    "VALUES ROW(1, 'a'), ROW(2, NULL) ORDER BY column_0 DESC": "2 -; 1 a",
    "WITH emp (n) AS (SELECT COUNT(*) FROM emp), b AS (SELECT n + 1 m FROM emp)"
    " SELECT n, m FROM emp, b": "4 5",
    "WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 1000)"
    " SELECT SUM(n) FROM r": "500500",
    "WITH RECURSIVE r (n) AS (SELECT 0 UNION SELECT (n + 1) % 3 FROM r)"
    " SELECT n FROM r ORDER BY n": "0; 1; 2",
    "SELECT * FROM paid ORDER BY twice": "bob 40; cy 60",
    # Windows
    "SELECT who, RANK() OVER w, SUM(pay) OVER (w ROWS 1 PRECEDING) FROM emp WHERE id"
    " WINDOW w AS (ORDER BY pay DESC) ORDER BY who": "ann 3 30; bob 2 50; cy 1 30",
    "SELECT SUM(SUM(pay)) OVER (ORDER BY id) FROM emp GROUP BY id ORDER BY id": "-; 30; 60",
    "SELECT COUNT(*) OVER (ORDER BY pay RANGE 10 PRECEDING) FROM emp ORDER BY pay": "1; 1; 2; 2",
    "SELECT COUNT(*) OVER (ORDER BY hired RANGE INTERVAL 1 MONTH PRECEDING) FROM emp"
    " ORDER BY hired": "1; 1; 2; 2",
    "SELECT who FROM emp ORDER BY ROW_NUMBER() OVER (ORDER BY who DESC) LIMIT 1": "di",
    # Collations that ignore case
    "SELECT COUNT(*) FROM word GROUP BY w ORDER BY w": "2; 2; 1",
    "SELECT n FROM word ORDER BY w, n": "2; 3; 1; 4; 5",
    "SELECT COUNT(*) FROM (SELECT DISTINCT w FROM word) x": "3",
    "SELECT COUNT(*) FROM (SELECT w FROM word UNION SELECT 'c') x": "3",
    "SELECT COUNT(*) FROM (SELECT w FROM word EXCEPT SELECT 'c') x": "2",
    "SELECT COUNT(*) FROM (SELECT w FROM word INTERSECT SELECT 'c') x": "1",
    "SELECT COUNT(*) FROM word a JOIN word b USING (w)": "9",
    "SELECT n FROM word WHERE w IN (SELECT 'c')": "5",
    "SELECT COUNT(*) OVER (PARTITION BY w) FROM word ORDER BY n": "2; 2; 2; 2; 1",
    "SELECT UPPER(w), COUNT(*) FROM word GROUP BY w WITH ROLLUP": "A 2; B 2; C 1; - 5",
}

ERRORS = {
    "SELECT nope FROM emp": (1054, "'nope' in 'field list'"),
    "SELECT pay AS p FROM emp WHERE p > 1": (1054, "'p' in 'where clause'"),
    "SELECT emp.pay FROM emp e": (1054, "'emp.pay'"),
    "SELECT pay FROM emp ORDER BY 2": (1054, "'2' in 'order clause'"),
    "SELECT id FROM emp GROUP BY id HAVING pay > 1": (1054, "'having clause'"),
    "SELECT 1 FROM emp e, dept a JOIN dept b ON e.id = b.id": (1054, "'on clause'"),
    "SELECT 1 FROM dept d, (SELECT d.id) x": (1054, "'d.id'"),
    "SELECT 1 FROM emp JOIN dept USING (pay)": (1054, "'pay' in 'from clause'"),
    "SELECT id FROM emp, dept": (1052, "'id'"),
    "SELECT pay AS a, id AS a FROM emp ORDER BY a": (1052, "'a'"),
    "SELECT x.* FROM emp": (1051, "'x'"),
    "SELECT *": (1096, ""),
    "SELECT 1 FROM emp, emp": (1066, "'emp'"),
    "SELECT * FROM (SELECT 1 a, 2 A) x": (1060, "'A'"),
    "SELECT * FROM (SELECT 1) x (a, b)": (1353, "'x'"),
    "SELECT * FROM missing": (1146, "missing"),
    "SELECT who FROM emp GROUP BY id": (1055, "who"),
    "SELECT name FROM dept GROUP BY code": (1055, "name"),
    "SELECT name FROM dept GROUP BY id WITH ROLLUP": (1055, "name"),
    "SELECT e.id FROM emp e LEFT JOIN dept d ON d.id = e.id GROUP BY d.id": (1055, "id"),
    "SELECT who, COUNT(*) FROM emp": (1140, "who"),
    "SELECT DISTINCT id FROM emp ORDER BY pay": (3065, "pay"),
    "SELECT 1 FROM emp WHERE COUNT(*) > 1": (1111, ""),
    "SELECT SUM(COUNT(*)) FROM emp": (1111, ""),
    "SELECT COUNT(*) AS n FROM emp GROUP BY n": (1056, "'n'"),
    "SELECT GROUPING(id) FROM emp GROUP BY id": (1111, "ROLLUP"),
    "SELECT (SELECT id FROM dept)": (1242, ""),
    "SELECT (SELECT 1, 2)": (1241, "1 column"),
    "SELECT (1, 2) = (1, 2, 3)": (1241, "2 column"),
    "SELECT 1 IN (SELECT 1, 2)": (1241, "1 column"),
    "SELECT 1 UNION SELECT 1, 2": (1222, ""),
    "WITH a AS (SELECT 1), a AS (SELECT 2) SELECT 1": (1066, "'a'"),
    "WITH RECURSIVE r AS (SELECT * FROM r) SELECT * FROM r": (3573, "'r'"),
    "WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT MAX(n) FROM r": (
        3636,
        "cte_max_recursion_depth",
    ),
    "WITH RECURSIVE r (s) AS (SELECT 'a' UNION ALL SELECT CONCAT(s, 'a') FROM r"
    " WHERE LENGTH(s) < 3) SELECT * FROM r": (1406, "'s'"),
    "SELECT 1 FROM emp WHERE RANK() OVER () = 1": (3593, ""),
    "SELECT RANK() OVER w FROM emp": (3579, "'w'"),
    "SELECT SUM(pay) OVER (ORDER BY who RANGE 1 PRECEDING) FROM emp": (3586, "RANGE"),
    "SELECT SUM(pay) OVER (ROWS BETWEEN CURRENT ROW AND 1 PRECEDING) FROM emp": (3586, ""),
}


@pytest.mark.parametrize("sql", ANSWERS)
def test_answer(shop, sql):
    assert text_of(shop.rows(sql)) == ANSWERS[sql]


@pytest.mark.parametrize("sql", ERRORS)
def test_error(shop, sql):
    code, words = ERRORS[sql]
    error = shop.error(sql)
    assert error.code == code, error.message
    assert words in error.message


def test_result_columns_carry_name_type_and_nullability(shop):
    cursor = shop.cursor(
        "SELECT e.WHO, d.name AS dept, pay  + 1, 'text' FROM emp e LEFT JOIN dept d USING (id)"
    )
    assert [(column[0], column[1], column[6]) for column in cursor.description] == [
        ("WHO", FIELD_TYPE.VAR_STRING, False),
        ("dept", FIELD_TYPE.VAR_STRING, True),
        ("pay  + 1", FIELD_TYPE.LONGLONG, True),
        ("text", FIELD_TYPE.VAR_STRING, False),
    ]
    field = cursor._result.fields[1]
    assert (field.table_name, field.org_table, field.org_name) == ("d", "dept", "name")


def test_loose_grouping_takes_its_columns_from_one_row(db):
    db.run(
        "CREATE TABLE t (k INT, a INT, b INT)",
        "INSERT INTO t VALUES (1, NULL, 5), (1, 6, NULL)",
        "SET sql_mode = ''",
    )
    assert db.one("SELECT a, b FROM t GROUP BY k") in [(None, 5), (6, None)]


def test_a_limit_always_holds(shop):
    """DuckDB takes these joins for empty, and would drop a LIMIT above them."""
    of_nothing = "FROM emp, (SELECT MAX(id) m FROM dept WHERE id < 0) x WHERE IFNULL(m, pay) > 0"
    assert len(shop.rows(f"SELECT who {of_nothing} ORDER BY pay LIMIT 2")) == 2
    assert shop.one(f"SELECT EXISTS (SELECT 1 {of_nothing})") == 1
    above_nothing = "SELECT 1 FROM emp WHERE pay > ALL (SELECT id FROM dept WHERE id < 0)"
    assert shop.one(f"SELECT EXISTS ({above_nothing})") == 1
    unmatched = (
        "SELECT d.id FROM emp e JOIN dept d"
        " ON e.id = d.id OR EXISTS (SELECT 1 FROM word WHERE n >= e.id)"
        " WHERE d.name >= ALL (SELECT name FROM dept WHERE id IS NULL) ORDER BY 1 LIMIT 1"
    )
    assert shop.rows(unmatched) == [(1,)]


def test_a_sum_is_never_bounded_wrongly(db):
    big = 9_000_000_000_000_000_000
    db.execute("CREATE TABLE t (id INT, b BIGINT, d DECIMAL(9,2))")
    db.execute(f"INSERT INTO t VALUES (0, {big}, 1.5), (1, {big}, 1.5), (2, {big}, 1.5)")
    padded = "t LEFT JOIN (SELECT * FROM t WHERE id < 0) e ON t.id = e.id"
    assert db.one(f"SELECT SUM(t.b), AVG(t.b) FROM {padded}") == (3 * big, big)
    assert db.column(f"SELECT SUM(t.b) OVER () FROM {padded}") == [3 * big] * 3
    assert db.one(f"SELECT SUM(t.d) s FROM {padded} HAVING s > 2") == Decimal("4.50")
    rolled_up = "(SELECT 1 AS x FROM t GROUP BY id, b, d WITH ROLLUP) r"
    assert db.one(f"SELECT SUM(x) s FROM {rolled_up} HAVING s > 3") == 10


def test_variables(db):
    db.execute("SET @a = 1.50, @b = 'x', cte_max_recursion_depth = 3")
    assert db.one("SELECT @a + 1, @B, @unset") == (Decimal("2.50"), "x", None)
    count = "WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < %s)"
    count += " SELECT COUNT(*) FROM r"
    assert db.one(count, 3) == 3
    assert db.error(count, 5).code == 3636


def test_a_view_keeps_its_database_and_sql_mode(db):
    home = db.database
    db.run(
        "CREATE TABLE t (a CHAR(1))",
        "INSERT INTO t VALUES ('x')",
        "SET sql_mode = 'ANSI'",
        """CREATE VIEW v AS SELECT "a" || 'y' AS c FROM t""",
        "SET sql_mode = DEFAULT",
    )
    db.use_fresh_database()
    assert db.one(f"WITH t AS (SELECT 'z' a) SELECT c FROM {home}.v") == "xy"


def test_a_view_of_a_dropped_table_says_so(db):
    db.run("CREATE TABLE t (a INT)", "CREATE VIEW v AS SELECT a FROM t", "DROP TABLE t")
    error = db.error("SELECT * FROM v")
    assert error.code == 1356
    assert f"{db.database}.v" in error.message


def test_views_that_form_a_cycle_are_refused(db):
    db.run(
        "CREATE TABLE t (a INT)",
        "CREATE VIEW v AS SELECT a FROM t",
        "CREATE VIEW w AS SELECT a FROM v",
        "DROP TABLE t",
        "RENAME TABLE w TO t",
    )
    assert db.error("SELECT * FROM v").code == 1462


def test_long_chains_need_no_depth(shop):
    pairs = " OR ".join(f"(pay = {n} AND id = {n // 10})" for n in range(500))
    assert shop.one(f"SELECT COUNT(*) FROM emp WHERE {pairs}") == 1
    others = " AND ".join(f"pay <> {n}" for n in range(500, 15, -1))
    assert shop.one(f"SELECT COUNT(*) FROM emp WHERE {others}") == 1
    assert len(shop.rows(" UNION ALL ".join(f"SELECT {n}" for n in range(1000)))) == 1000


def test_views_that_multiply_are_refused_quickly(db):
    db.execute("CREATE VIEW v0 AS SELECT 1 a")
    for level in range(1, 6):
        sources = ", ".join(f"v{level - 1} t{n}" for n in range(6))
        sql = f"CREATE VIEW v{level} AS SELECT t0.a FROM {sources}"
        if level < 5:
            db.execute(sql)
    assert db.error(sql).code == 1116
