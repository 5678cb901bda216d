"""What is particular to Hive in a query: names, orders, samples and refusals."""

import pytest

from tests.hiveql.printing import printed_rows


@pytest.fixture(scope="module", autouse=True)
def numbers(hive):
    hive.run(
        "CREATE TABLE t (n INT, k STRING)",
        "INSERT INTO t SELECT n, concat('k', n % 3) "
        "FROM (SELECT posexplode(split(space(99), ' ')) AS (n, s)) x",
    )


def test_column_names(hive):
    assert list(hive.dicts("SELECT N, n + 1, k AS Key FROM t")[0]) == ["n", "_c1", "key"]
    cursor = hive.cursor("SELECT t.*, 1, struct(n).col1 FROM t")
    assert [column[0] for column in cursor.description] == ["n", "k", "_c2", "col1"]
    assert hive.one("SELECT `_c0` FROM (SELECT count(*) FROM t) x") == 100
    assert list(hive.dicts("SELECT posexplode(array(1))")[0]) == ["pos", "val"]


def test_nulls_sort_lowest_and_strings_by_bytes(hive):
    rows = "(SELECT explode(array('b', NULL, 'B', 'a ', 'a')) AS s) x"
    assert hive.column(f"SELECT s FROM {rows} ORDER BY s") == [None, "B", "a", "a ", "b"]
    assert hive.column(f"SELECT s FROM {rows} ORDER BY s DESC") == ["b", "a ", "a", "B", None]


def test_sort_distribute_and_cluster_by(hive):
    assert hive.column("SELECT n FROM t SORT BY n DESC LIMIT 2") == [99, 98]
    assert hive.column("SELECT k FROM t CLUSTER BY k") == sorted(hive.column("SELECT k FROM t"))
    assert len(hive.column("SELECT n FROM t DISTRIBUTE BY rand(), k")) == 100
    assert hive.error("SELECT n FROM t DISTRIBUTE BY absent").code == 1054


def test_collects_in_the_order_of_a_sorted_subquery(hive):
    """With enough rows for several threads."""
    rows = "SELECT a.n * 10000 + b.n * 100 + c.n AS n FROM t a, t b, t c WHERE a.n < 40"
    assert hive.rows(
        "SELECT size(xs), xs[0], xs[1], xs[199999], ys FROM "
        "(SELECT collect_list(n) xs, collect_set(n % 6) ys "
        f"FROM (SELECT n FROM ({rows}) r DISTRIBUTE BY n % 2 SORT BY n DESC) s "
        "GROUP BY n % 2) g ORDER BY xs[0]"
    ) == [(200000, 399998, 399996, 0, "[2,0,4]"), (200000, 399999, 399997, 1, "[3,1,5]")]


def test_lateral_view_keeps_order_and_limits_its_own_rows(hive):
    sql = "SELECT n, x FROM t LATERAL VIEW explode(if(n > 50, array(2, 1), NULL)) v AS x LIMIT 3"
    assert hive.rows(sql) == [(51, 2), (51, 1), (52, 2)]


def test_parse_url_tuple(hive):
    assert hive.rows(
        "SELECT v.* FROM (SELECT explode(array('http://h/p?a=1', 'junk', NULL)) AS u) x "
        "LATERAL VIEW parse_url_tuple(u, 'HOST', 'QUERY:a', 'QUERY:b', 'host') v AS h, a, b, c"
    ) == [("h", "1", None, None), (None,) * 4, (None,) * 4]


def test_percentile_approx(hive):
    """As Hive's histogram gives it: 0 to 99 have one value a bin."""
    assert hive.one(
        "SELECT percentile_approx(n, 0.5), percentile_approx(n, array(0.255), 200) FROM t"
    ) == (49, "[24.5]")


def test_hive_statistics_are_of_the_population(hive):
    assert hive.one(
        "SELECT variance(n), std(n), stddev(n), corr(n, 1) FROM t WHERE n IN (1, 5)"
    ) == (4, 2, 2, None)


def test_rollup_of_no_rows_has_a_total(hive):
    assert hive.rows("SELECT k, count(*) FROM t WHERE n < 0 GROUP BY k WITH ROLLUP") == [(None, 0)]


def test_group_by_a_number(hive, server):
    sql = "SELECT k, count(*) FROM t GROUP BY 1 ORDER BY 1 DESC"
    assert hive.error(sql).code == 1055
    with server.connect(hive.database) as client:
        client.run("SET sql_dialect = 'hive'", "SET hive.groupby.position.alias=true")
        assert client.rows(sql) == [("k2", 33), ("k1", 33), ("k0", 34)]


def test_a_common_table_may_read_a_later_one(hive):
    assert (
        hive.one("WITH a AS (SELECT n + 1 AS n FROM b), b AS (SELECT 1 AS n) SELECT n FROM a") == 2
    )


def test_star_as_an_argument(hive):
    assert printed_rows(hive, "SELECT struct(*), hash(t.*) = hash(n, k) FROM t WHERE n = 1") == [
        '{"col1":1,"col2":"k1"}\ttrue'
    ]


def test_intervals_order_by_length(hive):
    gaps = "(SELECT date_add('2020-01-01', n) - DATE '2020-01-01' AS gap FROM t) x"
    assert (
        hive.one(f"SELECT gap FROM {gaps} WHERE gap < INTERVAL '11' DAY ORDER BY gap DESC LIMIT 1")
        == "10 00:00:00.000000000"
    )
    assert (
        hive.one(f"SELECT day(max(gap)) FROM {gaps} WHERE gap > INTERVAL '5' DAY AND day(gap) < 20")
        == 19
    )


def test_samples(hive):
    assert hive.column("SELECT s.n FROM t TABLESAMPLE (BUCKET 2 OUT OF 25 ON n) s") == [
        1,
        26,
        51,
        76,
    ]
    assert hive.one("SELECT count(*) FROM t TABLESAMPLE (7 ROWS) WHERE n >= 5") == 2
    assert hive.one("SELECT count(*) FROM t TABLESAMPLE (100 PERCENT)") == 100
    assert 10 < hive.one("SELECT count(*) FROM t TABLESAMPLE (50 PERCENT)") < 90
    assert 10 < hive.one("SELECT count(*) FROM t TABLESAMPLE (BUCKET 1 OUT OF 2 ON rand())") < 90


@pytest.mark.parametrize(("version", "function"), [("1", "hash"), ("2", "murmur_hash")])
def test_sample_of_a_bucketed_table(hive_lake, hms, lake_database, name, version, function):
    hive_lake.run(
        f"CREATE TABLE {name} (k STRING) STORED AS PARQUET",
        f"INSERT INTO {name} SELECT explode(split('a,b,c,d,e,f,g,h', ','))",
    )
    table = hms.get_table(lake_database, name)
    table.sd.bucketCols, table.sd.numBuckets = ["k"], 4
    table.parameters["bucketing_version"] = version
    hms.alter_table(lake_database, name, table)
    hive_lake.execute(f"REFRESH TABLE {name}")
    sample = hive_lake.column(f"SELECT k FROM {name} TABLESAMPLE (BUCKET 2 OUT OF 2)")
    assert 0 < len(sample) < 8
    assert sample == hive_lake.column(f"SELECT k FROM {name} WHERE {function}(k) & 1 = 1")


def test_insert_casts_as_hive_does(hive_lake, name):
    hive_lake.run(
        f"CREATE TABLE {name} (i INT, v VARCHAR(2), s STRING, xs ARRAY<BIGINT>) STORED AS PARQUET",
        f"INSERT INTO {name} SELECT 'x', 'abc', 1e10, array('1', 'y')",
    )
    assert hive_lake.rows(f"SELECT * FROM {name}") == [(None, "ab", "1.0E10", "[1,null]")]


def test_comparing_with_text_still_prunes(hive_lake, name):
    hive_lake.run(
        f"CREATE TABLE {name} (n INT) PARTITIONED BY (p INT, s STRING) STORED AS PARQUET",
        f"INSERT INTO {name} PARTITION (p, s) VALUES (1, 1, '07'), (2, 2, '8'), (3, 3, 'x')",
    )
    for condition in ["p = '1'", "s = 7", "hash(p) = 1"]:
        sql = f"SELECT x FROM {name} LATERAL VIEW explode(array(n)) v AS x WHERE {condition}"
        assert hive_lake.column(sql) == [1]
        assert "partitions 1 kept, 2 skipped" in "\n".join(hive_lake.column(f"EXPLAIN {sql}"))


@pytest.mark.parametrize(
    ("sql", "code", "named"),
    [
        ("SELECT TRANSFORM(n) USING 'cat' FROM t", 1235, "TRANSFORM"),
        ("SELECT * FROM t LATERAL VIEW my_udtf(n) v AS x", 1235, "my_udtf"),
        ("SELECT * FROM t LATERAL VIEW explode(n) v AS x", 1210, "array or a map"),
        ("SELECT * FROM t LATERAL VIEW explode(array(1)) v AS x, y", 1353, "AS names 2"),
        ("SELECT * FROM t LATERAL VIEW stack(n, 1) v AS x", 1210, "constant"),
        ("SELECT explode(array(1)), explode(array(2))", 1235, "one table function"),
        ("SELECT b.n FROM t a LEFT SEMI JOIN t b ON a.n = b.n", 1054, "b.n"),
        ("SELECT n FROM (SELECT * FROM t a JOIN t b ON a.n = b.n) x", 1052, "ambiguous"),
        ("SELECT n FROM t GROUP BY k", 1055, "'n'"),
        (
            "SELECT 1 FROM t GROUP BY " + ", ".join(f"n + {i}" for i in range(13)) + " WITH CUBE",
            1117,
            "12",
        ),
        ("SELECT * FROM t TABLESAMPLE (BUCKET 1 OUT OF 2)", 1210, "not bucketed"),
        ("SELECT * FROM t TABLESAMPLE (10M)", 1235, "bytes"),
    ],
)
def test_refusals(hive, sql, code, named):
    error = hive.error(sql)
    assert (error.code, named in error.message) == (code, True), error
