"""How HiveQL is read: its switch, tokens, precedence, variables and refusals."""

import pytest
from pymysql.constants import CLIENT

from tests.dialects.support import algebra

# Each pair is HiveQL, and MySQL's SQL for the same algebra.
EXPRESSIONS = [
    ("a == b", "a = b"),
    ("! a = b", "NOT (a = b)"),
    ("a < b = c < d", "(a < b) = (c < d)"),
    ("a = b IS NULL", "a = (b IS NULL)"),
    ("a + b IS NULL", "(a + b) IS NULL"),
    ("a IS DISTINCT FROM b", "NOT (a <=> b)"),
    ("1 --1\n", "1"),
    ("1 /*! + 1 */", "1"),
    ("'it''s'", "'its'"),
    (r"'\u00e9\uD83D\uDE00\101\t'", r"'é😀A\t'"),
    ("1L", "CAST(1 AS SIGNED)"),
    ("1.5D", "1.5e0"),
    ("15e-1BD", "1.5"),
    ("0." + "3" * 38 + "7", "0." + "3" * 37 + "4"),
    ("d + 3 days", "d + INTERVAL 3 DAY"),
    ("d + INTERVAL '1-2' YEAR TO MONTH", "d + INTERVAL '1-2' YEAR_MONTH"),
    ("CAST(a AS TIMESTAMP)", "CAST(a AS DATETIME(6))"),
    ("separator + mod", "`separator` + `mod`"),
    ("a LIKE ANY ('x', 'y')", "likeany(a, 'x', 'y')"),
    ("rank() OVER (DISTRIBUTE BY a SORT BY b)", "rank() OVER (PARTITION BY a ORDER BY b)"),
]
STATEMENTS = [(f"SELECT {hive} AS x", f"SELECT {mysql} AS x") for hive, mysql in EXPRESSIONS] + [
    ("FROM (FROM t SELECT a) s SELECT *", "SELECT * FROM (SELECT a FROM t) s"),
    ("SELECT * FROM t ORDER BY (a, b DESC)", "SELECT * FROM t ORDER BY a, b DESC"),
    ("SELECT * FROM a, b JOIN c ON x", "SELECT * FROM (a, b) JOIN c ON x"),
    ("SELECT * FROM a LEFT JOIN b", "SELECT * FROM a LEFT JOIN b ON TRUE"),
    ("SELECT 1 MINUS SELECT 2 INTERSECT SELECT 3", "(SELECT 1 EXCEPT SELECT 2) INTERSECT SELECT 3"),
    ("FROM t INSERT INTO TABLE u SELECT a WHERE b", "INSERT INTO u SELECT a FROM t WHERE b"),
    (
        "WITH w AS (SELECT 1) INSERT INTO u SELECT * FROM w",
        "INSERT INTO u WITH w AS (SELECT 1) SELECT * FROM w",
    ),
    ("CREATE TABLE t (key DATE, b BINARY)", "CREATE TABLE t (`key` DATE, b MEDIUMBLOB)"),
]


@pytest.mark.parametrize(("in_hive", "in_mysql"), STATEMENTS)
def test_it_reads_as(hive, module_db, in_hive, in_mysql):
    assert algebra(hive, in_hive) == algebra(module_db, in_mysql)


@pytest.mark.parametrize(
    ("sql", "same"),
    [
        ("SELECT a || b + c & d AS x", "SELECT (a || (b + c)) & d AS x"),
        ("SELECT * FROM t CLUSTER BY a, b", "SELECT * FROM t DISTRIBUTE BY a, b SORT BY a, b"),
        ("SELECT * FROM t TABLESAMPLE (1M)", "SELECT * FROM t TABLESAMPLE (1024k)"),
        ("SELECT a GROUP BY GROUPING SETS (a, ())", "SELECT a GROUP BY a GROUPING SETS ((a), ())"),
        (
            "FROM t SELECT e LATERAL VIEW explode(a) v AS e",
            "SELECT e FROM t LATERAL VIEW explode(a) v AS e",
        ),
    ],
)
def test_two_spellings(hive, sql, same):
    assert algebra(hive, sql) == algebra(hive, same)


@pytest.mark.parametrize(
    ("sql", "code", "words"),
    [
        ("SELECT TRANSFORM(a) USING 'cat' AS b FROM t", 1235, "TRANSFORM"),
        ("FROM t MAP a USING 'cat'", 1235, "MAP"),
        ("ADD JAR /x.jar", 1235, "Java UDFs"),
        ("CREATE TEMPORARY FUNCTION f AS 'a.B'", 1235, "Java UDFs"),
        ("CREATE FUNCTION f AS 'a.B' USING JAR 'x'", 1235, "Java UDFs"),
        ("CREATE TABLE t (a INT) CLUSTERED BY (a) INTO 2 BUCKETS", 1235, "CLUSTERED BY"),
        ("SET hive.support.quoted.identifiers=none", 1235, "always column"),
        ("SELECT '${env:HOME}'", 1235, "env"),
        ("SELECT '${hivevar:unset}'", 1193, "hivevar:unset"),
        ("SELECT 300Y", 1690, "tinyint"),
        ("SELECT * FROM t TABLESAMPLE (BUCKET 3 OUT OF 2)", 1210, "from 1 to y"),
        ("SELECT * FROM (FROM t INSERT INTO u SELECT a) s", 1064, "SELECT"),
    ],
)
def test_refusals(hive, sql, code, words):
    error = hive.error(sql)
    assert error.code == code
    assert words in error.message


def test_two_variables_are_one_switch(db):
    both = "SELECT @@sql_dialect, @@tajo.hive.query.mode"
    db.execute("SET sql_dialect = 'HIVE'")
    assert db.one(both) == ("hive", 1)
    assert db.one("SELECT 1 == 1") == 1
    db.execute("SET tajo.hive.query.mode = false")
    assert db.one(both) == ("mysql", 0)
    assert db.error("SELECT 1 == 1").code == 1064


def test_a_script_switches_and_substitutes_as_it_goes(server):
    script = """SET tajo.hive.query.mode=true;
        SET hivevar:day=2024-01-31;
        set greeting = hello, ${day};
        -- ${hivevar:in_a_comment}
        SET hivevar:sum=1 + 2;
        SELECT '${hivevar:day}', "${hiveconf:greeting}", ${sum}, '${unknown}';"""
    with server.connect(client_flag=CLIENT.MULTI_STATEMENTS) as client:
        cursor = client.cursor(script)
        while cursor.description is None:
            assert cursor.nextset()
        assert cursor.fetchall() == (("2024-01-31", "hello, 2024-01-31", 3, "${unknown}"),)
        assert client.one("SET hivevar:day") == ("hivevar:day", "2024-01-31")
        client.execute("SET hive.variable.substitute=false")
        assert client.one("SELECT '${day}'") == "${day}"


@pytest.mark.parametrize("dialect", ["mysql", "hive"])
def test_tuning_is_accepted_with_a_warning(db, dialect):
    db.execute("SET sql_dialect = %s", dialect)
    db.execute("SET mapred.child.java.opts=-Xmx2g -Da.b=c")
    [(level, _, message)] = db.warnings()
    assert level == "Warning"
    assert "mapred.child.java.opts" in message


def test_a_secret_setting_is_not_shown(hive):
    hive.execute("SET fs.s3a.secret.key=abc/def")
    assert hive.one("SET fs.s3a.secret.key")[1] == "********"


def test_show_takes_hive_patterns(hive):
    hive.run(*(f"CREATE TABLE {name} (a INT)" for name in ("pa", "pb", "qa", "ra")))
    assert hive.column("SHOW TABLES 'p*|r*'") == ["pa", "pb", "ra"]
