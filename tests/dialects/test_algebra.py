"""EXPLAIN ALGEBRA and EXECUTE ALGEBRA: the form, its schema, losslessness and bad trees."""

import copy
import json
from collections import Counter
from pathlib import Path
from random import Random

import fastjsonschema
import mysql.connector
import pymysql
import pytest

from tests.bed.support import LOOPBACK
from tests.dialects.support import algebra, execution
from tests.random_queries import QueryMaker, table_statements

SCHEMA = json.loads((Path(__file__).parents[2] / "docs" / "algebra.schema.json").read_text())

QUERIES = [
    "SELECT * FROM ta",
    "SELECT ta.*, `a.b`.id FROM ta, tb `a.b`",
    "SELECT 1, 5000000000, 18446744073709551615, 99999999999999999999, 1.50, 1e3, 1e-300, 007",
    r"SELECT 'é\0\\\'', x'00ff', _binary'a', b'101', NULL, TRUE, DATE '2024-02-29',"
    " TIME '-12:00:01.50', TIMESTAMP '2024-02-29 01:02:03.400'",
    "SELECT -i, ~i, NOT i, i IS NULL, i IS NOT TRUE, i IS FALSE, i XOR j, i <=> j, i <> j FROM ta",
    "SELECT i < j, i <= j, i > j OR i >= j, i + j - 1, i * j / 2, i DIV 2, i % 2 FROM ta",
    "SELECT i & j | 1 ^ 2, i << 1 >> 1, s REGEXP 'a', s NOT LIKE 'a!%' ESCAPE '!' FROM ta",
    "SELECT i IN (1, 2), (i, j) IN (SELECT i, j FROM tb), i > ALL (SELECT i FROM tb),"
    " i BETWEEN 1 AND 2 AND EXISTS (SELECT 1), (SELECT 2) FROM ta",
    "SELECT CASE i WHEN 1 THEN 'a' ELSE 'b' END, CAST(i AS DECIMAL(5,1)), CAST(s AS CHAR(1)),"
    " CAST(i AS UNSIGNED), CAST(day AS DATETIME(3)), s COLLATE utf8mb4_0900_ai_ci = 'A' FROM ta",
    "SELECT day + INTERVAL 1 MONTH, EXTRACT(YEAR FROM day), TIMESTAMPDIFF(DAY, day, '2025-01-01'),"
    " @a, @@session.autocommit, DEFAULT(i) FROM ta",
    "SELECT i, COUNT(*), GROUP_CONCAT(DISTINCT s ORDER BY s DESC SEPARATOR '|') FROM ta WHERE j > 0"
    " GROUP BY i WITH ROLLUP HAVING COUNT(*) > 0 ORDER BY 1 DESC NULLS FIRST, 2 LIMIT 3 OFFSET 1",
    "SELECT DISTINCT SUM(i) OVER (w ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) FROM ta"
    " WINDOW w AS (PARTITION BY j ORDER BY id)",
    "WITH RECURSIVE n (v) AS (SELECT 1 UNION ALL SELECT v + 1 FROM n WHERE v < 3) SELECT v FROM n",
    "(SELECT i FROM ta EXCEPT SELECT 1) INTERSECT (VALUES ROW(2), ROW(3)) ORDER BY 1 LIMIT 5",
    "SELECT COUNT(*) FROM ta NATURAL JOIN tb LEFT JOIN tc USING (id)"
    " JOIN LATERAL (SELECT ta.i) l (k) ON l.k = 1",
]
CHANGES = [
    "INSERT IGNORE INTO tc (id, i) VALUES (100, DEFAULT), (101, 2)",
    "INSERT INTO tc (id, i) VALUES (100, 7) ON DUPLICATE KEY UPDATE i = VALUES(i) + 1",
    "REPLACE INTO tc SELECT * FROM ta WHERE id = 8",
    "UPDATE tc SET i = 9, s = DEFAULT WHERE id > 1 ORDER BY id DESC LIMIT 2",
    "WITH k AS (SELECT 1 v) UPDATE tc JOIN k ON k.v = tc.id SET tc.j = 4",
    "DELETE FROM tc WHERE id = 0",
    "DELETE x FROM tc x JOIN tb ON tb.id = x.id + 4",
]
# These name things that do not exist: they are only parsed.
OTHER_FORMS = [
    "SELECT a FROM t FOR UPDATE",
    "SELECT a[1].f, CAST(a AS MAP<STRING,ARRAY<STRUCT<`x y`:BOOLEAN COMMENT 'it\\'s'>>>)"
    " FROM c.d.t VERSION AS OF -5, u TIMESTAMP AS OF NOW(), UNNEST(a) WITH ORDINALITY n (v, p)",
    "MERGE INTO t a USING (SELECT 1 k) b ON a.k = b.k WHEN MATCHED AND a.k > 1 THEN DELETE"
    " WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT (k) VALUES (b.k)"
    " WHEN NOT MATCHED BY SOURCE THEN UPDATE SET k = 0",
    "INSERT OVERWRITE t PARTITION (a = -1.5, b) IF NOT EXISTS SELECT 1",
    "SELECT 1 INTO OUTFILE '/f' FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '\"'",
    "LOAD DATA LOCAL INFILE 'f' REPLACE INTO TABLE t CHARACTER SET latin1 FIELDS ESCAPED BY ''"
    " LINES STARTING BY '>' IGNORE 1 LINES (a, @b) SET c = @b",
    "CREATE TEMPORARY TABLE IF NOT EXISTS t (a INT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,"
    " b VARCHAR(5) COLLATE utf8mb4_general_ci DEFAULT 'x' COMMENT 'c', c ENUM('p','q''r') NULL,"
    " d TIMESTAMP(3) ON UPDATE NOW(3), e CHAR, KEY k (b(2))) ENGINE = InnoDB AUTO_INCREMENT = 5",
    "CREATE TABLE t LIKE d.u",
    "CREATE EXTERNAL TABLE t PARTITIONED BY SPEC (bucket(8, a), b) STORED BY ICEBERG"
    " LOCATION '/x' TBLPROPERTIES ('k' = 'v') AS SELECT 1 a",
]
HIVE_FORMS = [
    "SELECT a || b, explode(m) AS (k, v), hash(*) FROM t TABLESAMPLE (BUCKET 1 OUT OF 2 ON a) s"
    " LATERAL VIEW OUTER explode(x) e AS y LEFT SEMI JOIN u TABLESAMPLE (0.5 PERCENT) ON a = b"
    " GROUP BY a GROUPING SETS ((a, b), ()) DISTRIBUTE BY a SORT BY b",
    "FROM t INSERT INTO u SELECT a GROUP BY a WITH CUBE"
    " INSERT OVERWRITE LOCAL DIRECTORY '/d' ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\001'"
    " SELECT b",
    "LOAD DATA INPATH '/f' OVERWRITE INTO TABLE t PARTITION (a = 1)",
]


@pytest.fixture(scope="module")
def tables(module_db):
    module_db.run(*table_statements(Random(0)))
    return module_db


@pytest.fixture(scope="module")
def validate():
    return fastjsonschema.compile(SCHEMA)


def answer(client, sql):
    cursor = client.cursor(sql)
    return cursor.description, Counter(cursor.fetchall())


def objects_in(tree):
    """Every object and list."""
    if isinstance(tree, dict | list):
        yield tree
        for child in tree.values() if isinstance(tree, dict) else tree:
            yield from objects_in(child)


def column(name):
    return {"opType": "Column", "name": name}


def targets(*expressions):
    return [{"opType": "Target", "expr": expression} for expression in expressions]


def select(expression, **fields):
    return {"opType": "Projection", "targets": targets(expression), **fields}


def relation(name):
    return {"opType": "Relation", "tableName": name}


ONE = {"opType": "Literal", "value": "1", "valueType": "Unsigned_Integer"}


OPERATORS = {
    "AND": "And", "OR": "Or", "=": "Equals", "<>": "NotEquals", "<": "LessThan",
    "<=": "LessThanOrEquals", ">": "GreaterThan", ">=": "GreaterThanOrEquals", "+": "Plus",
    "-": "Minus", "*": "Multiply", "/": "Divide", "%": "Modular", "||": "Concatenate",
}  # fmt: skip
TAJO_NODES = [
    *((f"SELECT a {sign} b", kind, "left right") for sign, kind in OPERATORS.items()),
    *(
        (f"SELECT 1 {kind} SELECT 2", kind, "distinct left right")
        for kind in ("Union", "Except", "Intersect")
    ),
    ("SELECT t.a AS b", "Target", "expr alias"),
    ("SELECT t.a", "Column", "qualifier name"),
    ("SELECT * FROM t u", "Relation", "tableName alias"),
    ("SELECT * FROM t WHERE a", "Filter", "qual child"),
    ("SELECT a FROM t GROUP BY a HAVING a", "Having", "qual child"),
    ("SELECT a FROM t GROUP BY a", "Aggregation", "groups child"),
    ("SELECT * FROM t ORDER BY a", "Sort", "sortSpecs child"),
    ("SELECT * FROM t ORDER BY a NULLS FIRST", None, "key asc nullFirst"),
    ("SELECT * FROM t LIMIT 1", "Limit", "fetchFirstNum child"),
    ("SELECT * FROM t JOIN u ON a", "Join", "joinType joinQual left right"),
    ("SELECT * FROM t JOIN u USING (a)", "Join", "joinColumns"),
    ("SELECT * FROM t NATURAL JOIN u", "Join", "natural"),
    ("SELECT NOT a", "Not", "child"),
    ("SELECT a BETWEEN 1 AND 2", "Between", ""),
    ("SELECT CASE WHEN a THEN 1 END", "CaseWhen", ""),
    ("SELECT a IS NULL", "IsNullPredicate", ""),
    ("SELECT a IN (1, 2)", "InPredicate", ""),
    ("SELECT EXISTS (SELECT 1)", "ExistsPredicate", ""),
    ("SELECT a LIKE 'b'", "LikePredicate", ""),
    ("SELECT ABS(a)", "Function", "signature params"),
    ("SELECT CAST(a AS DATE)", "Cast", ""),
    ("SELECT 1", "Literal", "value valueType"),
    ("INSERT INTO t SELECT 1", "Insert", ""),
    ("CREATE TABLE t (a INT)", "CreateTable", ""),
]


@pytest.mark.parametrize(("sql", "kind", "fields"), TAJO_NODES)
def test_nodes_keep_tajos_names(db, sql, kind, fields):
    db.execute("SET sql_mode = 'ANSI'")
    nodes = [node for node in objects_in(algebra(db, sql)) if isinstance(node, dict)]
    assert any(node.get("opType") == kind and node.keys() >= set(fields.split()) for node in nodes)


def test_the_documented_example(module_db):
    assert algebra(module_db, "select id from people") == {
        "opType": "Projection",
        "all": False,
        "distinct": False,
        "targets": targets(column("id")),
        "child": {"opType": "RelationList", "relations": [relation("people")]},
    }


@pytest.mark.parametrize("sql", QUERIES)
def test_a_query_runs_alike_as_algebra(tables, sql):
    assert answer(tables, execution(tables, algebra(tables, sql))) == answer(tables, sql)


@pytest.mark.parametrize("sql", CHANGES)
def test_a_change_runs_alike_as_algebra(tables, sql):
    outcomes = []
    for statement in sql, execution(tables, algebra(tables, sql)):
        tables.run("BEGIN", "INSERT INTO tc (id) VALUES (100)")
        outcomes.append((tables.execute(statement), answer(tables, "SELECT * FROM tc")))
        tables.execute("ROLLBACK")
    assert outcomes[0] == outcomes[1]
    assert outcomes[0][0] > 0


def test_every_form_reads_back_and_fits_the_schema(module_db, hive, validate):
    seen = set()
    for client, statements in (module_db, QUERIES + CHANGES + OTHER_FORMS), (hive, HIVE_FORMS):
        for sql in statements:
            tree = algebra(client, sql)
            validate(tree)
            assert algebra(client, execution(client, tree)) == tree, sql
            seen |= {node.get("opType") for node in objects_in(tree) if isinstance(node, dict)}
    described = {
        definition["properties"]["opType"]["const"]
        for definition in SCHEMA["definitions"].values()
        if "opType" in definition.get("required", [])
    }
    assert seen - {None} == described - {"Parameter"}


@pytest.mark.parametrize("seed", range(2))
def test_random_queries_lose_nothing(tables, validate, seed):
    random = Random(seed)
    for _ in range(50):
        sql = QueryMaker(random).statement()
        tree = algebra(tables, sql)
        validate(tree)
        assert algebra(tables, execution(tables, tree)) == tree, sql
        assert answer(tables, execution(tables, tree)) == answer(tables, sql), sql


def test_one_query_in_both_dialects_is_one_algebra(module_db, hive):
    in_mysql = (
        "SELECT a.k, COUNT(*) AS n FROM t a LEFT JOIN u b ON a.k = b.k WHERE NOT a.s REGEXP 'x'"
        " GROUP BY a.k HAVING SUM(b.v) > 1.5 ORDER BY n DESC LIMIT 3"
    )
    in_hive = (
        "FROM t a LEFT OUTER JOIN u b ON (a.k == b.k) SELECT /*+ MAPJOIN(b) */ a.k, count(*) n"
        ' WHERE ! a.s RLIKE "x" GROUP BY a.k HAVING sum(b.v) > 1.5 ORDER BY n DESC LIMIT 3'
    )
    assert algebra(hive, in_hive) == algebra(module_db, in_mysql) == algebra(hive, in_mysql)


def test_short_forms_for_other_languages(tables, validate):
    is_set = {"opType": "IsNullPredicate", "not": True, "child": column("i")}
    tree = {
        "opType": "Aggregation",
        "targets": targets(column("i"), {"opType": "Function", "signature": "COUNT"}),
        "groups": [column("i")],
        "child": {"opType": "Filter", "qual": is_set, "child": relation("ta")},
    }
    validate(tree)
    expected = Counter(tables.rows("SELECT i, COUNT(*) FROM ta WHERE i IS NOT NULL GROUP BY i"))
    assert Counter(tables.rows(execution(tables, tree))) == expected
    tree = {"opType": "Projection", "targets": tree["targets"], "child": tree}
    assert Counter(tables.rows(execution(tables, tree))) == expected


def test_parameters_need_a_prepared_statement(server, module_db):
    sql = execution(module_db, select({"opType": "Parameter", "index": 0}))
    assert module_db.error(sql).code == 1210
    with mysql.connector.connect(
        host=LOOPBACK, port=server.port, user="root", ssl_disabled=True
    ) as connection:
        cursor = connection.cursor(prepared=True)
        cursor.execute(sql, (7,))
        assert cursor.fetchall() == [(7,)]


def nested(depth):
    return '{"opType":"Not","child":' * depth + json.dumps(ONE) + "}" * depth


BAD_TREES = [
    ([], "$: expected a query or a statement"),
    (ONE, "$: expected a query or a statement"),
    ({"opType": "Projektion"}, "$.opType: 'Projektion' is no opType"),
    ({"opType": "Projection"}, "$.targets: Projection needs this field"),
    (select(ONE, distinct=1), "$.distinct: expected true or false"),
    (select(ONE, where=ONE), "$.where: Projection has no such field"),
    (select(ONE, child=select(ONE)), "$: below a Projection"),
    (select({"opType": "Plus", "left": ONE}), "$.targets[0].expr.right: Plus needs"),
    (select(relation("t")), "$.targets[0].expr: expected an expression"),
    (select(ONE | {"value": "1 OR 1"}), "$.targets[0].expr.value: this is no value"),
    (select(ONE | {"valueType": "Date"}), "$.targets[0].expr.value: this is no value"),
    (select(column("a\0")), "$.targets[0].expr.name: only a Literal's"),
    (select({"opType": "Cast", "operand": ONE, "target": "x"}), "$.targets[0].expr.target: "),
    (select({"opType": "Inserted", "name": "a"}), "$.targets[0].expr: Inserted may"),
    (select(ONE, child=relation("")), "$.child: the name"),
    ({"opType": "Insert", "tableName": "t", "subquery": ONE}, "$.subquery: expected a query"),
]


@pytest.mark.parametrize(("tree", "message"), BAD_TREES)
def test_a_bad_tree_is_named_by_its_path(module_db, tree, message):
    error = module_db.error(execution(module_db, tree))
    assert error.code == 1210
    assert f"Bad algebra at {message}" in error.message


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        ('{"opType":\n}', 3140, "line 2, column 1"),
        ('{"opType": "Values", "opType": "Values"}', 3140, "duplicate"),
        (nested(1000), 1210, "levels deep"),
        (nested(100000), 3140, "depth"),
    ],
    ids=["malformed", "duplicate key", "deep", "very deep"],
)
def test_bad_json(module_db, text, code, words):
    error = module_db.error("EXECUTE ALGEBRA %s", text)
    assert error.code == code
    assert words in error.message


def test_other_statements_have_no_algebra(module_db):
    assert module_db.error("EXPLAIN ALGEBRA DROP TABLE t").code == 1235
    assert module_db.error("EXPLAIN ALGEBRA EXPLAIN ALGEBRA SELECT 1").code == 1235


def test_damaged_trees_never_stop_the_server(tables):
    """Parts are dropped, or swapped for parts of other trees; many results still bind."""
    random = Random(1)
    trees = [algebra(tables, sql) for sql in QUERIES + CHANGES]
    parts = [part for tree in trees for part in objects_in(tree)]
    outcomes = Counter()
    tables.execute("SET cte_max_recursion_depth = 10")
    for _ in range(1500):
        tree = copy.deepcopy(random.choice(trees))
        holder = random.choice([part for part in objects_in(tree) if part])
        key = random.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if random.random() < 0.3:
            del holder[key]
        else:
            alike = [part for part in parts if type(part) is type(holder[key])]
            holder[key] = copy.deepcopy(random.choice(alike or parts))
        try:
            tables.execute("EXPLAIN " + execution(tables, tree))
            outcomes["bound"] += 1
        except pymysql.MySQLError as failure:
            assert not 2000 <= failure.args[0] < 3000, tree
            outcomes["refused"] += 1
    assert min(outcomes["bound"], outcomes["refused"]) > 50


def test_algebra_meets_the_same_privilege_checks(server, tables, name):
    tables.run(f"CREATE USER {name}", f"GRANT SELECT ON {tables.database}.ta TO {name}")
    with server.connect(tables.database, user=name) as user:
        assert user.one(execution(user, algebra(user, "SELECT COUNT(*) FROM ta"))) == 9
        for sql in "SELECT * FROM tb", "DELETE FROM ta", "CREATE TABLE n (a INT)":
            error = user.error(execution(user, algebra(user, sql)))
            assert error == user.error(sql)
            assert error.code == 1142
