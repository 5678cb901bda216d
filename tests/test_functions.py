"""Operators, casts and functions against MySQL 8's documented results."""

import json
import os
import re
import threading
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from random import Random

import pymysql
import pytest

from tests.bed.support import wait_until

# Each line is an expression and the text that a client receives, or an error's number.
CASES = {
    "arithmetic": r"""
        7 / 2 => 3.5000
        1 / 3 * 3 => 1.0000
        2 / 3 * 100 => 66.6667
        -2 / 3 => -0.6667
        1.00 / 3 / 7 => 0.0476190476
        1 / 0 => NULL
        5 DIV 0 => NULL
        -7 DIV 2 => -3
        0.3e0 DIV 0.1e0 => 3
        -7 % 3 => -1
        (-9223372036854775807 - 1) % -1 => 0
        2147483647 + 1 => 2147483648
        9223372036854775807 + 1 => error 1690
        CAST(0 AS UNSIGNED) - 1 => error 1690
        18446744073709551615 - 1 => 18446744073709551614
        -9223372036854775808 => -9223372036854775808
        -18446744073709551615 => -18446744073709551615
        9999999999999.99 * 9999999999999.99 => 99999999999999800000000000.0001
        99999999999999999999999999999999999999 + 1 => error 1690
        1234567890123456789012345678.9 / 0.7 => 1763668414462081127160493827.00000
        1e308 * 10 => error 1690
        0.5e0 XOR 1.00 => 0
        0.1e0 + 0.2e0 => 0.30000000000000004
        '1.5abc' + 1 => 2.5
        0x10 + 1 => 17
        ~0 => 18446744073709551615
        1 << 64 => 0
        FLOOR(99999 / 100000) => 0
        CEILING(1 / 100000) => 1
        ROUND(2 / 3, 6) => 0.666667
        TRUNCATE(2 / 3, 4) => 0.6666
        ROUND(2.5) => 3
        ROUND(2.5e0) => 2
        ROUND(-1255, -1) => -1260
        ROUND(9223372036854775807, -1) => error 1690
        SQRT(-1) => NULL
        LN(0) => NULL
        EXP(1000) => error 1690
        COT(0) => error 1690
        LOG(2, 65536) => 16
        FORMAT(-1234567.891, 2) => -1,234,567.89
        RAND() BETWEEN 0 AND 1 => 1
        RAND(1) => error 1235
    """,
    "comparison": r"""
        'a' = 0 => 1
        'a' = 'A' => 0
        'a' = 'a ' => 0
        'É' COLLATE utf8mb4_0900_ai_ci = 'e' => 1
        'a' COLLATE utf8mb4_general_ci = BINARY 'A' => 0
        'a' COLLATE no_such => error 1273
        '10' > 9 => 1
        '10' > '9' => 0
        -1 < 18446744073709551615 => 1
        99999999999999999999999999999999999999 > 0.000000000000000000000000000001 => 1
        NULL <=> NULL => 1
        1 IN (2, NULL) => NULL
        1 NOT IN (2, '1x') => 0
        '10' BETWEEN 9 AND '11' => 1
        DATE '2024-01-02' = '2024-1-2' => 1
        DATE '2024-01-02' < '2024-01-02 00:00:01' => 1
        DATE '2024-01-02' = 20240102 => 1
        DATE '2024-01-02' = 'soon' => error 1525
        NULL AND 0 => 0
        NULL IS NOT TRUE => 1
        0.1 IS TRUE => 1
        'a_c' LIKE 'a|_c' ESCAPE '|' => 1
        'abc' LIKE 'a|_c' ESCAPE '|' => 0
        'a' LIKE 'a' ESCAPE 'xy' => error 1210
        REPEAT('a', 200) LIKE CONCAT(REPEAT('%_a', 40), 'b') => 0
        CASE 2 WHEN 1 THEN 'a' WHEN '2' THEN 1.5 END => 1.5
        IF(0, 9223372036854775807 + 1, 7) => 7
        COALESCE(NULL, 1, 2.50) => 1.00
        GREATEST(1, NULL) => NULL
        GREATEST(DATE '2024-01-02', '2024-1-10') => 2024-01-10
    """,
    "casts": r"""
        CAST('12.9x' AS SIGNED) => 12
        CAST(-1 AS UNSIGNED) => 18446744073709551615
        CAST(-1.5 AS UNSIGNED) => 18446744073709551614
        CAST(1e30 AS SIGNED) => 9223372036854775807
        CAST(1000 AS DECIMAL(4,2)) => 99.99
        CAST('1.005' AS DECIMAL(4,2)) => 1.01
        CAST(1 / 3 AS DECIMAL(12,10)) => 0.3333333330
        CAST('héllo' AS CHAR(2)) => hé
        HEX(CAST('é' AS BINARY(3))) => C3A900
        CAST(x'FF' AS CHAR) => NULL
        CAST('2024-02-30' AS DATE) => NULL
        CAST('0000-00-00' AS DATE) => NULL
        CAST(240131 AS DATE) => 2024-01-31
        CAST('2024-12-31 23:59:59.5' AS DATETIME) => 2025-01-01 00:00:00
        CAST('2024-01-01T08:00:00+08:00' AS DATETIME) => 2024-01-01 00:00:00
        CAST('900:00:00' AS TIME) => 838:59:59
        CAST('69' AS YEAR) => 2069
        DATE '2024-13-01' => error 1525
    """,
    "strings": r"""
        CONCAT('a', 1.50, NULL) => NULL
        CONCAT_WS('-', 'a', NULL, 2) => a-2
        SUBSTRING('héllo', -4, 2) => él
        CONCAT('[', SUBSTRING('hello', 0), LPAD('a', 3, ''), ']') => []
        UPPER('straße') => STRAßE
        SUBSTRING_INDEX('www.mysql.com', '.', -2) => mysql.com
        INSERT('Quadratic', 3, 4, 'What') => QuWhattic
        LOCATE('B', 'abc' COLLATE utf8mb4_general_ci) => 2
        REPEAT('ab', 1000000000) => NULL
        SOUNDEX('Quadratically') => Q36324
        QUOTE('Don''t') => 'Don\'t'
        CONV('-17', 10, -18) => -H
        FROM_BASE64('YWJj') => abc
        FROM_BASE64('Y=Jj') => NULL
        SHA2('abc', 7) => NULL
        CRC32('MySQL') => 3259397556
        INET_ATON('10.0.5.9') => 167773449
        INET6_NTOA(INET6_ATON('fdfe:0::5a55')) => fdfe::5a55
        IS_IPV4('10.0.5.256') + IS_IPV6('::1') => 1
        HEX(LEFT(UUID_TO_BIN('6ccd780c-baba-1026-9564-5b8c656024db', 1), 9)) => 1026BABA6CCD780C95
        BIN_TO_UUID(0x1026BABA6CCD780C95645B8C656024DB, 1) => 6ccd780c-baba-1026-9564-5b8c656024db
        IS_UUID(UUID()) => 1
        REGEXP_LIKE('Abc', '^a', 'i') => 1
        REGEXP_INSTR('dög cat dög', 'dög', 2) => 9
        REGEXP_SUBSTR('abc def ghi', '[a-z]+', 1, 3) => ghi
        REGEXP_REPLACE('ab cd', '(\\w)(\\w)', '$2$1') => ba dc
        REGEXP_REPLACE('abc def ghi', '[a-z]+', 'X', 1, 3) => abc def X
        'a' REGEXP '(' => error 1139
        CHARSET('a') => utf8mb4
        no_such_function(1) => error 1305
        fold_case('A') => error 1305
        LOWER('a', 'b') => error 1582
    """,
    "dates": r"""
        DATE '2024-01-31' + INTERVAL 1 MONTH => 2024-02-29
        DATE '1998-12-01' - INTERVAL '90' DAY => 1998-09-02
        DATE '9999-12-31' + INTERVAL 1 DAY => NULL
        DATE '2024-01-01' + INTERVAL 9223372036854775807 WEEK => NULL
        '2025-01-01' - INTERVAL 1 SECOND => 2024-12-31 23:59:59
        DATE_ADD('1992-12-31', INTERVAL '1.5' SECOND_MICROSECOND) => 1992-12-31 00:00:01.500000
        ADDDATE('2008-01-02', 31) => 2008-02-02
        TIMESTAMPDIFF(MONTH, '2003-02-01', '2003-05-01') => 3
        TIMEDIFF('2024-01-01 00:00:00', '2000-01-01 00:00:00') => 838:59:59
        EXTRACT(DAY_MINUTE FROM '2019-07-02 01:02:03') => 20102
        WEEK('2000-01-01', 2) => 52
        YEARWEEK('1987-01-01') => 198652
        PERIOD_ADD(200801, 2) => 200803
        PERIOD_DIFF(200802, 200703) => 11
        TIME_TO_SEC('22:23:00') => 80580
        DATE_FORMAT('1900-10-04 22:23:00', '%D %y %a %d %m %b %j') => 4th 00 Thu 04 10 Oct 277
        TIME_FORMAT('100:00:00', '%H %k %h %I %l') => 100 100 04 04 4
        STR_TO_DATE('May 1, 2013', '%M %d,%Y') => 2013-05-01
        STR_TO_DATE('09:30:17 PM', '%r') => 21:30:17
        STR_TO_DATE('200442 Monday', '%X%V %W') => 2004-10-18
        STR_TO_DATE('04/31/2004', '%m/%d/%Y') => NULL
        DATE_FORMAT('2003-10-03', GET_FORMAT(DATE, 'EUR')) => 03.10.2003
        CONVERT_TZ('2024-07-01 12:00:00', 'UTC', 'Europe/Paris') => 2024-07-01 14:00:00
        CONVERT_TZ('2024-07-01 12:00:00', 'UTC', 'Nowhere') => NULL
        UNIX_TIMESTAMP('2015-11-13 10:20:19.012') => 1447410019.012
        FROM_UNIXTIME(1447430881, '%Y %T') => 2015 16:08:01
        FROM_UNIXTIME(-1) => NULL
        NOW(7) => error 1426
    """,
    "json": r"""
        CAST('{"bb":1,"a":[1.0,null]}' AS JSON) => {"a": [1.0, null], "bb": 1}
        CAST('{' AS JSON) => error 3140
        JSON_EXTRACT('{"a": [10, {"b c": 2}]}', '$.a[last]."b c"') => 2
        JSON_EXTRACT('[{"a": 1}, {"a": 2}, 3]', '$[*].a') => [1, 2]
        JSON_EXTRACT('{"a": 1}', '$.b') => NULL
        JSON_EXTRACT('{"a": 1}', '$**.a') => error 1210
        JSON_UNQUOTE(JSON_EXTRACT('{"a": "x\\"y"}', '$.a')) => x"y
        JSON_EXTRACT('{"a": "x"}', '$.a') = 'x' => 1
        JSON_EXTRACT('[10]', '$[0]') > JSON_EXTRACT('[9.5]', '$[0]') => 1
        JSON_EXTRACT('[true]', '$[0]') + 1 => 2
        JSON_OBJECT('k', 1.50, 'a', JSON_ARRAY(NULL, 1 = 1)) => {"a": [null, true], "k": 1.50}
        JSON_CONTAINS('{"a": [1, 2, 3]}', '[3, 1]', '$.a') => 1
        JSON_KEYS('{"b": 1, "a": 2}') => ["a", "b"]
        JSON_LENGTH('[1, [2, 3]]') + JSON_VALID('x') => 2
        JSON_TYPE('1.5') => DOUBLE
    """,
    "nested": r"""
        ARRAY(1, 2.50, NULL) => [1.00, 2.50, null]
        ARRAY(10, 20)[2] => 20
        ARRAY(10, 20)[-1] => NULL
        MAP(1, 'a', 2, 'b')[2] => b
        MAP(1, 'a', 1, 'b') => error 1210
        MAP(1, 'a', 2, 'b')[1.5] => NULL
        MAP(1, TIME '01:02:03') => {"1": "01:02:03"}
        NAMED_STRUCT('z$1', 1e0, 'a', ARRAY('"')) => {"z$1": 1.0, "a": ["\""]}
        ARRAY(NAMED_STRUCT('f', 7))[1].F => 7
        CARDINALITY(MAP_KEYS(MAP('a', 1))) + SIZE(MAP('a', 1)) => 2
        ARRAY_CONTAINS(MAP_VALUES(MAP('a', 1)), 1.0) => 1
        ARRAY(1) = ARRAY(1.0) => 1
    """,
}


@pytest.fixture(scope="module")
def raw(server):
    """A client in UTC that leaves cells as the bytes that were sent."""
    with server.connect(conv={}, use_unicode=False) as client:
        client.execute("SET time_zone = '+00:00'")
        yield client


@pytest.mark.parametrize("family", CASES)
def test_results(raw, family):
    for line in CASES[family].strip().splitlines():
        expression, expected = line.strip().split(" => ")
        if expected.startswith("error "):
            found = f"error {raw.error(f'SELECT {expression}').code}"
        else:
            cell = raw.one(f"SELECT {expression}")
            found = "NULL" if cell is None else cell.decode()
        assert found == expected, expression


def documented_functions():
    manual = (Path(__file__).parent.parent / "docs" / "functions.md").read_text()
    return re.findall(r"`([A-Z][A-Z0-9_]+)`", manual.split("## Functions")[1].split("\n## ")[0])


def is_unknown(client, name):
    try:
        client.execute(f"SELECT {name}()")
    except pymysql.MySQLError as error:
        return error.args[0] == 1305
    return False


def test_the_manual_lists_only_functions_that_exist(raw):
    names = documented_functions()
    assert len(names) > 200
    assert [name for name in [*names, "NOTHING"] if is_unknown(raw, name)] == ["NOTHING"]


EXTREMES = {
    "TINYINT": "-128",
    "BIGINT": "-9223372036854775808",
    "BIGINT UNSIGNED": "18446744073709551615",
    "BIT(64)": "18446744073709551615",
    "YEAR": "0",
    "DECIMAL(38,0)": "-" + "9" * 38,
    "DECIMAL(38,30)": "99999999." + "9" * 30,
    "FLOAT": "-3e38",
    "DOUBLE": "1.7e308",
    "DATE": "'0000-01-01'",
    "DATETIME(6)": "'9999-12-31 23:59:59.999999'",
    "TIMESTAMP(3)": "'2038-01-19 03:14:07.999'",
    "TIME(2)": "'-838:59:59'",
    "VARCHAR(9) COLLATE utf8mb4_general_ci": "''",
    "TEXT": "'%$1\\\\😀'",
    "BLOB": "x'00FF'",
    "ENUM('a')": "'a'",
    "SET('a')": "''",
    "JSON": "'[{}]'",
}
OPERATORS = ["+", "-", "*", "/", "DIV", "%", "|", "<", "<=>", "AND", "LIKE", "+ INTERVAL 1 DAY +"]
INTERNAL_ERROR = 1105


def test_any_function_takes_any_type(db):
    """Each call gives values or a user's error. TARN_FUNCTION_CALLS sets how many are tried."""
    columns = ", ".join(f"c{index} {kind}" for index, kind in enumerate(EXTREMES))
    db.run(f"CREATE TABLE t ({columns})", f"INSERT t VALUES ({', '.join(EXTREMES.values())})")
    db.run("INSERT t VALUES ()", "SET time_zone = 'America/New_York'")
    db.connection.decoders = {}
    operands = [f"c{index}" for index in range(len(EXTREMES))] + list(EXTREMES.values())
    operands += ["NULL", "0", "2", "(c0 < 1)", "(c0 / 7)", "ARRAY(c0)", "MAP(1, c12)", "'$[0]'"]
    names = [name for name in documented_functions() if name != "SLEEP"]
    random = Random(1)
    answered = 0
    faults = []
    for _ in range(int(os.environ.get("TARN_FUNCTION_CALLS", "1500"))):
        arguments = random.choices(operands, k=random.choice((1, 1, 2, 2, 3, 4)))
        call = f"{random.choice(names)}({', '.join(arguments)})"
        if random.random() < 0.15:
            call = f"{arguments[0]} {random.choice(OPERATORS)} {random.choice(operands)}"
        try:
            answered += len(db.rows(f"SELECT {call} FROM t")) > 0
        except pymysql.MySQLError as error:
            assert db.connection.open, call
            faults += [f"{call}: {error}"] if error.args[0] == INTERNAL_ERROR else []
    assert not faults, "\n".join(faults)
    assert answered > 500


ASSIGNMENTS = [
    ("TINYINT", "127.4", 127),
    ("TINYINT", "128", 1264),
    ("MEDIUMINT UNSIGNED", "16777216", 1264),
    ("INT UNSIGNED", "-1", 1264),
    ("INT", "' 2.5 '", 3),
    ("INT", "'abc'", 1366),
    ("INT", "'1x'", 1265),
    ("INT", "1 / 0", 1365),
    ("INT", "'x' + 1", 1292),
    ("DECIMAL(4,2)", "99.994", Decimal("99.99")),
    ("DECIMAL(4,2)", "99.995", 1264),
    ("DECIMAL(12,8)", "1 / 3", Decimal("0.33333333")),
    ("FLOAT", "1e39", 1264),
    ("VARCHAR(2)", "'éé  '", "éé"),
    ("VARCHAR(2)", "'abc'", 1406),
    ("VARCHAR(2)", "x'FF'", 1366),
    ("CHAR(3)", "'a '", "a"),
    ("TINYTEXT", "REPEAT('é', 128)", 1406),
    ("BINARY(3)", "'a'", b"a\0\0"),
    ("BIT(3)", "b'101'", b"\5"),
    ("BIT(3)", "8", 1406),
    ("YEAR", "24", 2024),
    ("YEAR", "1900", 1264),
    ("DATE", "'2024-01-31 10:00:00'", date(2024, 1, 31)),
    ("DATE", "'2024-02-30'", 1292),
    ("DATE", "'0000-00-00'", 1292),
    ("DATETIME", "'2024-01-31 10:00:00.5'", datetime(2024, 1, 31, 10, 0, 1)),
    ("DATETIME", "'2024-01-31 10:00:00 or so'", 1292),
    ("TIME", "'839:00:00'", 1292),
    ("ENUM('a','b')", "2", "b"),
    ("ENUM('a','b')", "'c'", 1265),
    ("SET('a','b','c')", "'c,a,c'", "a,c"),
    ("SET('a','b','c')", "8", 1265),
    ("JSON", "'[1,2]'", "[1, 2]"),
    ("JSON", "'[1,'", 3140),
]
REFUSALS = {1264, 1265, 1292, 1365, 1366, 1406, 3140}


@pytest.mark.parametrize(
    "source", ["VALUES ({})", "SELECT IF(yes, {}, NULL) FROM one"], ids=["constant", "computed"]
)
def test_assignments_are_strict(db, source):
    columns = ", ".join(f"c{index} {kind}" for index, (kind, _, _) in enumerate(ASSIGNMENTS))
    db.run(f"CREATE TABLE t ({columns})", "CREATE TABLE one (yes INT)", "INSERT one VALUES (1)")
    for index, (kind, value, expected) in enumerate(ASSIGNMENTS):
        if source.startswith("SELECT") and value in ("1 / 3", "b'101'"):
            continue  # IF() keeps only the digits that a quotient shows, and makes bits a string
        insert = f"INSERT INTO t (c{index}) {source.format(value)}"
        if expected in REFUSALS:
            assert db.error(insert).code == expected, (kind, value)
        else:
            db.execute(insert)
            assert db.one(f"SELECT MAX(c{index}) FROM t") == expected, (kind, value)


def test_constants_warn(db):
    assert db.one("SELECT 1 / 0, '1x' + 1") == (None, 2)
    assert [code for _, code, _ in db.warnings()] == [1365, 1292]


def test_products_of_columns_are_exact(db):
    db.run(
        "CREATE TABLE t (price DECIMAL(15,2), wide DECIMAL(38,0), real_number DOUBLE)",
        f"INSERT t VALUES (9999999999999.99, {10**37}, 1e308), (NULL, NULL, NULL), (-0.01, 1, 0)",
    )
    assert db.column("SELECT price * (1 - price) FROM t ORDER BY wide") == [
        None,
        Decimal("-0.0101"),
        Decimal("-99999999999989800000000000.0101"),
    ]
    assert db.error("SELECT wide * wide FROM t").code == 1690
    assert db.error("SELECT real_number + real_number FROM t").code == 1690
    assert db.column("SELECT 1 / real_number FROM t ORDER BY wide") == [None, None, 1e-308]
    assert db.one("SELECT COUNT(*) FROM t WHERE wide > price") == 2


def test_a_volatile_operand_is_evaluated_once(db):
    rolls = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300) "
    die = "FLOOR(RAND() * 3)"
    assert db.one(
        f"{rolls} SELECT COUNT(CASE {die} WHEN 0 THEN 'a' WHEN 1 THEN i WHEN 2 THEN 'c' END), "
        f"SUM({die} IN (0, 1, 2)), SUM({die} IN (0, 1, 2, 3, 4, 5, 6, 7)), "
        f"SUM({die} BETWEEN 0.5 AND 0.7) FROM n"
    ) == (300, 300, 300, 0)


def test_deep_nesting_is_answered_or_refused(db):
    db.run("CREATE TABLE t (a INT)", "INSERT t VALUES (1)")
    for test in (" IN (1, 2, 3))", " BETWEEN 1 AND a)"):
        assert db.one(f"SELECT {'(' * 40}a{test * 40} FROM t") == 1
    cases = "CASE " * 40 + "a" + " WHEN 1 THEN 2 WHEN 3 THEN 4 END" * 40
    assert db.error(f"SELECT {cases} FROM t").code == 1436


def test_a_column_that_ignores_case(db):
    db.run(
        "CREATE TABLE t (name VARCHAR(9) COLLATE utf8mb4_0900_ai_ci)",
        "INSERT t VALUES ('b'), ('É'), ('e'), ('A'), ('Z')",
    )
    assert db.one("SELECT COUNT(*) FROM t WHERE name = 'E'") == 2
    assert db.one("SELECT COUNT(*) FROM t WHERE CONCAT(name, 1) IN ('a1', 'B1')") == 2
    assert db.one("SELECT COUNT(*) FROM t WHERE name LIKE 'E%' OR name REGEXP 'z'") == 3
    assert db.one("SELECT COUNT(*) FROM t WHERE BINARY name = 'E'") == 0
    assert db.one("SELECT COUNT(DISTINCT name), MIN(name), MAX(name) FROM t") == (4, "A", "Z")
    assert db.one("SELECT GROUP_CONCAT(DISTINCT name) FROM t WHERE name <> 'é'") == "A,b,Z"


def test_aggregates(db):
    db.run(
        "CREATE TABLE t (n INT, size ENUM('small','large'), data BLOB)",
        "INSERT t VALUES (10, 'large', x'FF'), (9, 'small', ''), (9, 'small', NULL)",
    )
    assert db.one("SELECT AVG(n), AVG(n) * 3, SUM(n / 3) FROM t") == (
        Decimal("9.3333"),
        Decimal("28.0000"),
        Decimal("9.3333"),
    )
    assert db.one("SELECT VAR_POP(n), STDDEV_SAMP(n) FROM t") == pytest.approx((2 / 9, 3**-0.5))
    assert db.one("SELECT GROUP_CONCAT(DISTINCT n), GROUP_CONCAT(size ORDER BY size) FROM t") == (
        "9,10",
        "small,small,large",
    )
    assert db.one("SELECT GROUP_CONCAT(data ORDER BY n SEPARATOR '|') FROM t") == b"|\xff"
    assert db.one("SELECT JSON_OBJECTAGG(size, n) FROM t") == '{"large": 10, "small": 9}'
    assert sorted(json.loads(db.one("SELECT JSON_ARRAYAGG(n) FROM t"))) == [9, 9, 10]
    assert db.one("SELECT SUM(n), BIT_AND(n), COUNT(n) FROM t WHERE n < 0") == (None, 2**64 - 1, 0)
    assert db.rows(
        "SELECT RANK() OVER w, NTILE(2) OVER w, LEAD(n, 2, 0.5) OVER w, NTH_VALUE(n, 3) OVER w "
        "FROM t WINDOW w AS (ORDER BY n, data) ORDER BY n, data"
    ) == [(1, 1, 10, None), (2, 1, Decimal("0.5"), None), (3, 2, Decimal("0.5"), 10)]
    db.execute("SET group_concat_max_len = 4")
    assert db.error("SELECT GROUP_CONCAT(n) FROM t").code == 1301


def test_timestamps_follow_the_session_zone(db):
    db.run(
        "CREATE TABLE t (at TIMESTAMP)",
        "SET time_zone = 'Asia/Shanghai'",
        "INSERT t VALUES ('2024-01-01 02:00:00')",
        "SET time_zone = '-05:00'",
    )
    assert db.one("SELECT HOUR(at), DATE(at), UNIX_TIMESTAMP(at), CONCAT(at) FROM t") == (
        13,
        date(2023, 12, 31),
        1704045600,
        "2023-12-31 13:00:00",
    )
    assert db.one("SELECT COUNT(*) FROM t WHERE at = '2023-12-31 13:00:00'") == 1
    assert db.one("SELECT TIMESTAMPDIFF(HOUR, NOW(), UTC_TIMESTAMP())") == 5


def test_now_is_fixed_for_a_statement(db):
    before, _, after = db.one("SELECT NOW(6), SLEEP(0.01), NOW(6)")
    assert before == after
    assert db.one("SELECT SYSDATE(6)") > after


def test_kill_interrupts_sleep(server, db):
    errors = []
    victim = db.one("SELECT CONNECTION_ID()")
    sleeper = threading.Thread(target=lambda: errors.append(db.error("SELECT SLEEP(500)").code))
    sleeper.start()
    with server.connect() as other:
        wait_until(lambda: "SLEEP(500)" in str(other.rows("SHOW PROCESSLIST")))
        other.execute(f"KILL QUERY {victim}")
    sleeper.join()
    assert errors == [1317]
