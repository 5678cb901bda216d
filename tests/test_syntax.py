"""The parser: literals, precedence, comments, modes, its errors and its limits."""

from datetime import date
from decimal import Decimal

import pytest
from pymysql.constants import CLIENT

VALUES = [
    ("1 + 2 * 3", 7),
    ("7 - 2 - 1", 4),
    ("1--1", 2),
    ("1 << 1 + 1", 4),
    ("2 * 3 ^ 1", 4),
    ("NOT 1 = 2", 1),
    ("!1 + 1", 1),
    ("1 OR 0 AND 0", 1),
    ("1 XOR 1 AND 0", 1),
    ("0 = 2 IN (3)", 1),
    ("2 BETWEEN 1 AND 3 AND 0", 0),
    ("NOT NULL IS NULL", 0),
    ("((SELECT 1) + 1)", 2),
    ("2 IN ((SELECT 1) UNION (SELECT 2))", 1),
    ("COUNT ( * )", 1),
    ("1.50", Decimal("1.50")),
    (".5e1", 5.0),
    ("18446744073709551615", 2**64 - 1),
    (r"""'it''s' " a\t\"b\%" """, "it's a\t\"b\\%"),
    ("_binary X'00ff'", b"\0\xff"),
    ("_utf8mb4 0xC3A9", "é"),
    ("DATE '1998-12-01' - INTERVAL '90' DAY (3)", date(1998, 9, 2)),
    ("SUBSTRING('abcd' FROM 2 FOR 2)", "bc"),
    ("TRIM(LEADING 'x' FROM 'xax')", "ax"),
    ("POSITION('b' IN 'abc')", 2),
    ("1 /* + 2 */ /*+ hint */ /*!80036 + 4 */ /*!80037 + 8 */ # + 16", 5),
]


@pytest.mark.parametrize(("expression", "expected"), VALUES)
def test_value(module_db, expression, expected):
    assert module_db.one(f"SELECT {expression}") == expected


def test_columns_are_named_after_their_text(module_db):
    cursor = module_db.cursor("SELECT 1 +  2, 'a b', (t.x), null, 4 `y``z` FROM (SELECT 1 x) t")
    assert [column[0] for column in cursor.description] == ["1 +  2", "a b", "x", "NULL", "y`z"]


def test_a_later_on_closes_an_earlier_join(module_db):
    tables = "(SELECT 1 x) a LEFT JOIN (SELECT 1 x) b JOIN (SELECT 2 x) c"
    assert module_db.rows(f"SELECT * FROM {tables} ON b.x = c.x ON TRUE") == [(1, None, None)]


def test_intersect_binds_tighter_than_union(module_db):
    sql = "SELECT 1 UNION SELECT 2 INTERSECT SELECT 2 ORDER BY 1 DESC"
    assert module_db.column(sql) == [2, 1]


def test_statements_run_in_turn_until_a_syntax_error(server):
    with server.connect(client_flag=CLIENT.MULTI_STATEMENTS) as client:
        cursor = client.cursor("""SET sql_mode = 'ANSI'; SELECT ';' || 'b' AS "c";\n  SELEC 1""")
        assert cursor.nextset()
        assert cursor.fetchall() == ((";b",),)
        with pytest.raises(client.connection.ProgrammingError, match="line 2, column 3"):
            cursor.nextset()


ERRORS = [
    ("SELECT 'é',\n  'é' +, 2", 1064, "line 2, column 8: expected an expression"),
    ("SELECT * FROM order", 1064, "reserved word 'order'"),
    ("SELECT 'abc", 1064, "never closed"),
    ("SELECT 1 /* abc", 1064, "never closed"),
    ("SELECT ?", 1064, "column 8"),
    ("SELECT x'abc'", 1064, "hexadecimal"),
    ("SELECT * FROM a LEFT JOIN b", 1064, "ON or USING"),
    (" ; ", 1065, "empty"),
    ("SELECT * FROM (SELECT 1)", 1248, "alias"),
    (b"SELECT '\xff'", 1300, "_binary"),
    (b"SELECT 1 AS `\xff`", 1300, "UTF-8"),
    (b"SELECT 1 AS `a\0b`", 1300, "NUL"),
    ("SELECT DATE '2023-02-29'", 1525, "2023-02-29"),
    ("CREATE TABLE t (a DECIMAL(39))", 1426, "38"),
    ("CREATE EXTERNAL CATALOG c PROPERTIES (uri = 'a' URI = 'b')", 1210, "URI"),
    ("CREATE TABLE t (a INT, FOREIGN KEY (a) REFERENCES u (a))", 1235, "FOREIGN KEY"),
    ("CREATE TABLE t (a INT CHECK (a > 0))", 1235, "CHECK"),
    ("CREATE TABLE t (a INT) DEFAULT CHARSET = latin1", 1235, "latin1"),
    ("CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET @a = 1", 1235, "TRIGGER"),
    ("LOAD XML INFILE 'f' INTO TABLE t", 1235, "LOAD XML"),
    ("SELECT 1 INTO DUMPFILE 'f'", 1235, "DUMPFILE"),
    ("SELECT (SELECT 1 INTO OUTFILE 'f')", 1221, "OUTFILE"),
    ("SELECT 0." + "1" * 39, 1235, "38 digits"),
]


@pytest.mark.parametrize(("sql", "code", "words"), ERRORS)
def test_error(module_db, sql, code, words):
    error = module_db.error(sql)
    assert error.code == code
    assert words in error.message


@pytest.mark.parametrize(
    "sql",
    [
        "CREATE USER u IDENTIFIED BY hunter2",
        "CREATE USER u IDENTIFIED 'hunter2'",
        "CREATE EXTERNAL CATALOG c PROPERTIES (TYPE = 'odps', ACCESSKEY = hunter2)",
    ],
)
def test_syntax_errors_quote_no_secret(module_db, sql):
    error = module_db.error(sql)
    assert error.code == 1064
    assert "hunter2" not in error.message


NESTINGS = [
    ("(", ")"),
    ("- ", ""),
    ("NOT ", ""),
    ("1 + ", ""),
    ("ABS(", ")"),
    ("(SELECT ", ")"),
]


@pytest.mark.parametrize(("before", "after"), NESTINGS)
def test_deep_nesting_is_refused(module_db, before, after):
    assert module_db.error(f"SELECT {before * 50_000}1{after * 50_000}").code == 1436


def test_an_endless_union_is_refused(module_db):
    assert module_db.error("SELECT 1" + " UNION SELECT 1" * 50_000).code == 1116


def test_long_flat_lists_are_not_deep(module_db):
    assert module_db.one("SELECT " + "0 OR " * 1000 + "1") == 1
    assert module_db.one(f"SELECT 4999 IN ({','.join(map(str, range(5000)))})") == 1
