"""HiveQL's operators and functions, against what Hive 3 itself gave."""

import re
from pathlib import Path

import pymysql
import pytest

from tests.hiveql.printing import printed_rows
from tests.hiveql.recorded import CASES

# A string or a whole number that is a function's argument.
ARGUMENT = re.compile(r"""(?<=[(,])('[^']*'|-?\d+)(?=[,)]| as )|'(?:\\.|[^'])*'|"[^"]*\"""")
NEEDS_CONSTANTS = re.compile(r"map\(|named_struct|sort_array_by|decimal\(|char\(|round\(")


def batches(items, size=40):
    return [items[start : start + size] for start in range(0, len(items), size)]


def values_of(hive, expressions, source=""):
    values = []
    for batch in batches(expressions):
        [row] = printed_rows(hive, f"SELECT {', '.join(batch)} {source}")
        values += row.replace("\n", "\\n").split("\t")
    return values


def test_constants(hive):
    values = values_of(hive, [case.shown for case in CASES])
    assert [(c, value) for c, value in zip(CASES, values, strict=True) if value != c.value] == []


def test_rows(hive):
    """With arguments that are not known until a row is read, so that nothing is folded."""
    hive.run("CREATE TABLE one (yes INT)", "INSERT INTO one VALUES (1), (0)")
    cases = [case for case in CASES if not NEEDS_CONSTANTS.search(case.expression)]
    expressions = [
        ARGUMENT.sub(lambda m: f"if(yes = 1, {m[1]}, NULL)" if m[1] else m[0], case.shown)
        for case in cases
    ]
    assert sum("yes" in expression for expression in expressions) > 300
    values = values_of(hive, expressions, "FROM one ORDER BY yes DESC LIMIT 1")
    assert [(c, value) for c, value in zip(cases, values, strict=True) if value != c.value] == []


def test_types(hive_lake, hms, lake_database, name):
    """A view's columns have the types of its expressions, in Hive's spelling."""
    # Tarn's intervals are text, and these functions keep their argument's type.
    cases = [
        case
        for case in CASES
        if not case.type.startswith("interval")
        and not re.match(r"upper\(cast|trunc\(12.345", case.expression)
    ]
    hive_lake.execute(f"CREATE VIEW {name} AS SELECT {', '.join(c.expression for c in cases)}")
    types = [column.type for column in hms.get_table(lake_database, name).sd.cols]
    assert [(c, kind) for c, kind in zip(cases, types, strict=True) if kind != c.type] == []


def test_arithmetic_on_columns_wraps_around(hive):
    hive.run(
        "CREATE TABLE edges (t TINYINT, s SMALLINT, i INT, b BIGINT, d DECIMAL(38,0), f FLOAT)",
        f"INSERT INTO edges VALUES (127, -32768, 2147483647, {2**63 - 1}, {'9' * 38}, 1.2345678)",
    )
    sql = "SELECT t + t, s - 1S, -s, i + 1, i * i, b + 1, b * 2, d + 1, d / 0, i / 0, i % 0"
    assert printed_rows(hive, f"{sql}, i DIV 0, f FROM edges") == [
        "-2\t32767\t-32768\t-2147483648\t1\t-9223372036854775808\t-2"
        "\tNULL\tNULL\tNULL\tNULL\tNULL\t1.2345678"
    ]
    assert (
        hive.one("SELECT sum(b) FROM (SELECT b FROM edges UNION ALL SELECT 2L) x") == -(2**63) + 1
    )


def test_columns_of_mysql_types(hive, server):
    with server.connect(hive.database) as mysql:
        mysql.run(
            "CREATE TABLE odd (u BIGINT UNSIGNED, e ENUM('a', 'b'), t TIME, j JSON, y YEAR, "
            "n INT DEFAULT (array(10, 20)[1]))",
            """INSERT INTO odd (u, e, t, j, y, n) """
            """VALUES (18446744073709551615, 'b', '01:02:03', '{"k": 5}', 2024, 1)""",
        )
    assert printed_rows(
        hive, "SELECT u + 1, upper(e), hour(t), get_json_object(j, '$.k'), y + 1, u = 1 FROM odd"
    ) == ["18446744073709551616\tB\t1\t5\t2025\tfalse"]
    hive.execute("INSERT INTO odd (u) VALUES (7)")
    assert hive.one("SELECT n FROM odd WHERE u = 7") == 10, "a default keeps MySQL's meaning"


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("CAST('2020-02-30' AS DATE)", "NULL"),
        ("CAST('2020-01-02 25:04:05' AS TIMESTAMP)", "NULL"),
        ("CAST('2020-01-02 03:04' AS TIMESTAMP)", "2020-01-02 03:04:00"),
        ("hour('03:04:05')", "3"),
        ("7 DIV 0", "NULL"),
        ("substr('abc', '2')", "bc"),
        ("substring_index('a::b::c', '::', -1)", "c"),
    ],
)
def test_documented_differences_from_hive(hive, expression, value):
    assert printed_rows(hive, f"SELECT {expression}") == [value]


def test_values_that_end_in_spaces(hive):
    assert hive.one("SELECT CAST('ab' AS CHAR(4)), space(2), rpad('a', 2, ' ')") == (
        "ab  ",
        "  ",
        "a ",
    )


def test_seeded_rand_is_javas(hive):
    assert hive.column("SELECT rand(1) FROM (SELECT explode(array(1, 2))) x") == [
        0.7308781907032909,
        0.41008081149220166,
    ]


def test_seconds_follow_the_session_zone(hive, server):
    with server.connect() as client:
        client.run("SET time_zone = 'Asia/Shanghai'", "SET sql_dialect = 'hive'")
        assert client.one(
            "SELECT from_unixtime(0, 'HH:mm XXX'), unix_timestamp('1970-01-01 08:00:00')"
        ) == ("08:00 +08:00", 0)


@pytest.mark.parametrize(
    ("expression", "code", "named"),
    [
        ("reflect('java.lang.Math', 'max', 1, 2)", 1235, "reflect"),
        ("java_method('a', 'b')", 1235, "java_method"),
        ("sentences('a')", 1235, "sentences"),
        ("INPUT__FILE__NAME", 1235, "INPUT__FILE__NAME"),
        ("map(NULL, 1)", 1235, "NULL as the key"),
        ("murmur_hash(1.5)", 1235, "Murmur"),
        ("no_such(1)", 1305, "no_such"),
        ("group_concat('a')", 1305, "group_concat"),
        ("`hive.cast`(1)", 1305, "hive.cast"),
        ("1 + explode(array(1))", 1064, "LATERAL VIEW"),
        ("upper('a', 'b')", 1582, "upper"),
        ("upper(array(1))", 1210, "upper"),
        ("true + 1", 1210, "boolean"),
        ("DATE '2020-01-01' + 1", 1210, "date_add"),
        ("DATE '2020-01-01' = 1", 1210, "compared"),
        ("INTERVAL '1' DAY * 2", 1210, "interval"),
        ("INTERVAL 'x' DAY", 1525, "INTERVAL"),
        ("CAST(array(1) AS STRING)", 1210, "array<int>"),
        ("if(true, true, 1)", 1210, "common type"),
        ("'a' RLIKE '('", 1139, "("),
        ("split('a', '[')", 1139, "["),
        ("regexp_extract('a', 'a', 1)", 1210, "group 1"),
        ("printf('%d', 'a')", 1210, "printf"),
        ("printf('%s')", 1210, "printf"),
        ("format_number(1, -1)", 1210, "format_number"),
        ("encode('a', 'EBCDIC')", 1115, "EBCDIC"),
        ("xpath('<a', 'a')", 1210, "not XML"),
        ("xpath('<a/>', 'a[')", 1210, "a["),
        ("""xpath_string('<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>', 'a')""", 1210, "DOCTYPE"),
        ("percentile(1, 2)", 1210, "fraction"),
        ("assert_true(1 = 2)", 1210, "assertion failed"),
    ],
)
def test_refusals(hive, expression, code, named):
    error = hive.error(f"SELECT {expression}")
    assert (error.code, named in error.message) == (code, True), error


def test_mysql_mode_keeps_its_meaning(db):
    sql = "SELECT CAST('x' AS DECIMAL), array(10, 20)[1], 1 + 1"
    before = db.dicts(sql)
    db.execute("SET tajo.hive.query.mode = true")
    assert db.dicts(sql) == [{"_c0": None, "_c1": 20, "_c2": 2}]
    db.execute("SET tajo.hive.query.mode = false")
    assert db.dicts(sql) == before
    assert list(before[0].values()) == [0, 10, 2]
    assert db.error("SELECT get_json_object('{}', '$')").code == 1305
    assert db.error("SELECT `hive.upper`('a')").code == 1305


def test_every_documented_function_exists(hive):
    page = (Path(__file__).parents[2] / "docs" / "hiveql.md").read_text()
    names = set(re.findall(r"`(\w+)`", page[page.index("| String |") : page.index("| Window |")]))
    assert len(names) >= 190
    for function in names:
        try:
            hive.rows(f"SELECT `{function}`(1)")
        except pymysql.MySQLError as error:
            assert error.args[0] in (1210, 1582), (function, error)
