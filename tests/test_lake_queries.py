"""Queries on lake tables: what is pushed to their scans, and nested columns."""

import json
import re
from collections import Counter
from random import Random

import pyarrow
import pyarrow.parquet
import pytest

from tests.bed.metastore import ttypes
from tests.random_queries import TABLES, QueryMaker, table_statements


@pytest.fixture(scope="module")
def parts(lake):
    """Tables a and b, each with one row in each of the partitions k = 1 to 4."""
    for table in "ab":
        lake.run(
            f"CREATE TABLE {table} (v INT) PARTITIONED BY (k INT) STORED AS PARQUET",
            f"INSERT INTO {table} VALUES (10, 1), (20, 2), (30, 3), (40, 4)",
        )
    lake.execute(f"CREATE DATABASE internal.{lake.database}")
    lake.execute(
        f"CREATE VIEW internal.{lake.database}.shifted AS SELECT k + 1 AS next, v FROM a",
    )
    return lake


# Each query, and how many partitions of each table it must keep.
KEPT = {
    "SELECT * FROM a WHERE k = 1": {"a": 1},
    "SELECT * FROM a WHERE k + RAND() * 0 = 1": {"a": 4},
    "SELECT * FROM a JOIN b USING (k) WHERE a.k < 3": {"a": 2, "b": 2},
    "SELECT * FROM a, b WHERE (a.k = 1 AND b.k = 2) OR (a.k = 3 AND b.v = 40)": {"a": 2, "b": 4},
    "SELECT * FROM a LEFT JOIN b ON a.v = b.v AND a.k = 1 AND b.k < 3": {"a": 4, "b": 2},
    "SELECT * FROM a LEFT JOIN b ON a.v = b.v WHERE b.k = 1": {"a": 4, "b": 1},
    "SELECT * FROM a LEFT JOIN b ON a.v = b.v WHERE b.k IS NULL": {"a": 4, "b": 4},
    "SELECT * FROM a RIGHT JOIN b ON a.v = b.v WHERE IFNULL(a.k, 1) = 1": {"a": 4, "b": 4},
    "SELECT * FROM a FULL JOIN b ON a.k = 1 AND b.k = 1": {"a": 4, "b": 4},
    "SELECT * FROM internal.{database}.shifted WHERE next = 2": {"a": 1},
    "SELECT k, SUM(v) FROM a GROUP BY k HAVING k > 3": {"a": 1},
    "SELECT k, SUM(v) FROM a GROUP BY k WITH ROLLUP HAVING k IS NULL": {"a": 4},
    "SELECT * FROM (SELECT k FROM a UNION SELECT k - 3 FROM b) u WHERE k > 0": {"a": 4, "b": 1},
    "SELECT * FROM (SELECT k FROM a ORDER BY v LIMIT 2) x WHERE k = 3": {"a": 4},
    "SELECT * FROM (SELECT k, SUM(v) OVER () s FROM a) x WHERE k = 3": {"a": 4},
    "WITH w AS (SELECT * FROM a) SELECT * FROM w WHERE k = 2": {"a": 1},
    "WITH w AS (SELECT * FROM a) SELECT * FROM w x, w y WHERE x.k = 1 AND y.k = 2": {"a": 4},
    "SELECT * FROM a WHERE EXISTS (SELECT 1 FROM b WHERE b.k = 2 AND a.k = 1)": {"a": 4, "b": 1},
}


@pytest.mark.parametrize("template", KEPT)
def test_filters_reach_the_scans_where_that_is_safe(parts, template):
    sql = template.format(database=parts.database)
    plan = "\n".join(parts.column(f"EXPLAIN {sql}"))
    kept = re.findall(r"^Hive \S+\.(\w+): .*partitions (\d+) kept", plan, re.MULTILINE)
    assert {table: int(count) for table, count in kept} == KEPT[template]
    pruned = Counter(parts.rows(sql))
    parts.execute("SET enable_pruning = false")
    try:
        assert pruned == Counter(parts.rows(sql))
    finally:
        parts.execute("SET enable_pruning = true")


def test_a_limit_is_pushed_only_where_any_rows_will_do(parts):
    assert len(parts.rows("SELECT * FROM (SELECT v FROM a LIMIT 1, 3) x LIMIT 1, 2")) == 2
    assert parts.one("SELECT v FROM a WHERE v > 30 LIMIT 1") == 40
    assert parts.one("SELECT COUNT(*) FROM a LIMIT 1") == 4
    assert parts.one("SELECT v FROM a ORDER BY v DESC LIMIT 1") == 40


def test_random_queries_answer_as_on_local_tables(lake, db):
    random = Random(1)
    db.run(*table_statements(random))
    for table in TABLES:
        lake.run(
            f"CREATE TABLE {table} (id INT, j BIGINT, d DECIMAL(8,2), s VARCHAR(8))"
            " PARTITIONED BY (i INT, day DATE) STORED AS PARQUET",
            f"INSERT INTO {table} SELECT id, j, d, s, i, day FROM internal.{db.database}.{table}",
        )
    for _ in range(40):
        sql = QueryMaker(random).statement()
        assert Counter(lake.rows(sql)) == Counter(db.rows(sql)), sql


@pytest.fixture(scope="module")
def nested(lake, hms, tmp_path_factory):
    folder = tmp_path_factory.mktemp("nested")
    columns = {
        "id": pyarrow.array([1, 2], pyarrow.int32()),
        "s": [{"city": "Oslo", "zip": {"code": 150}}, None],
        "a": [[10, 20], []],
        "m": pyarrow.array([[("k", 5)], None], pyarrow.map_(pyarrow.string(), pyarrow.int64())),
    }
    pyarrow.parquet.write_table(pyarrow.table(columns), folder / "part-0.parquet")
    lake.execute(
        "CREATE EXTERNAL TABLE n (id INT, s STRUCT<city: STRING, zip: STRUCT<code: BIGINT>>,"
        " a ARRAY<BIGINT>, m MAP<STRING, BIGINT>)"
        f" STORED AS PARQUET LOCATION 'file:{folder}'"
    )
    table = hms.get_table(lake.database, "n")
    table.sd.cols.append(ttypes.FieldSchema(name="u", type="uniontype<int,string>"))
    hms.alter_table(lake.database, "n", table)
    return lake


def test_fields_and_subscripts(nested):
    rows = nested.rows("SELECT s.CITY, n.s.zip.code, a[2], m['k'] FROM n ORDER BY id")
    assert rows == [("Oslo", 150, 20, 5), (None, None, None, None)]
    assert nested.rows("SELECT s.city, COUNT(*) FROM n WHERE id = 1 GROUP BY s.city") == [
        ("Oslo", 1)
    ]


def test_nested_values_arrive_as_json(nested):
    row = nested.one("SELECT s, a, m FROM n ORDER BY id LIMIT 1")
    assert [json.loads(cell) for cell in row] == [
        {"city": "Oslo", "zip": {"code": 150}},
        [10, 20],
        {"k": 5},
    ]


def test_unnest(nested):
    assert nested.rows(
        "SELECT id, x, place FROM n LEFT JOIN UNNEST(a) WITH ORDINALITY AS e (x, place) ON TRUE"
        " ORDER BY id, x"
    ) == [(1, 10, 1), (1, 20, 2), (2, None, None)]
    assert nested.rows("SELECT id, k, v FROM n, UNNEST(m) AS e (k, v)") == [(1, "k", 5)]
    assert nested.error("SELECT 1 FROM n, UNNEST(id) AS e").code == 1210


def test_an_unreadable_column_fails_only_the_queries_that_use_it(nested):
    assert nested.one("SELECT SUM(id) FROM (SELECT * FROM n) x") == 3
    for sql in ("SELECT * FROM n", "SELECT id FROM (SELECT * FROM n) x WHERE u IS NULL"):
        error = nested.error(sql)
        assert error.code == 1235
        assert "'u'" in error.message
