"""Queries on Spark's Thrift server: the same rows as here, or a reason why they stay."""

import tempfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.bed.support import wait_until
from tests.hostile import HOSTILE
from tests.offload.setting import assert_same_on_spark, offloading, place

pytestmark = pytest.mark.slow

ROWS = r"""
    SELECT id, CAST(n AS BIGINT) n, CAST(d AS DECIMAL(15,2)) d, CAST(x AS DOUBLE) x, s,
           CAST(day AS DATE) day, CAST(at AS TIMESTAMP) at, array(id) AS xs
    FROM VALUES (1, 7, 1.00, 0.5, 'Straße İ ᾳΣ', '2024-02-29', '2024-11-03 08:30:00.123456'),
                (2, -7, -2.35, 0, 'it\'s \\ 50%', '1969-12-31', '2024-11-03 09:30:00'),
                (3, 0, 0, -1e10, ' a ', NULL, NULL),
                (4, NULL, NULL, NULL, NULL, '2024-01-01', '1970-01-01 00:00:00'),
                (5, 9223372036854775807, 99999.99, 3, '', '2024-01-01', NULL)
    v(id, n, d, x, s, day, at)
"""


@pytest.fixture(scope="module")
def connected(module_server, metastore, services, spark, lake_database):
    spark.sql(f"CREATE TABLE t STORED AS PARQUET AS {ROWS}")
    spark.sql(f"CREATE TABLE iceberg.{lake_database}.ice USING iceberg AS SELECT id, at FROM t")
    with offloading(module_server, metastore, services.spark_thrift.uri, lake_database) as client:
        yield client


@pytest.fixture
def client(connected):
    connected.run(
        "SET sql_dialect = 'mysql'",
        "SET time_zone = 'America/Los_Angeles'",
        "SET execution_engine = 'spark'",
        "ALTER SYSTEM SET spark_offload_bytes = 0",
    )
    return connected


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT id, n, d, x, s, day, at, NULL, 'a''\\\\${x}\\n', x'00ff', id > 2 "
        "FROM t ORDER BY n DESC",
        "SELECT id / 3, d / 7 * 7, -d / id, d * d - id, id / n, n % id, n DIV (id - 3), "
        "x / x, x * d, abs(d), round(d, 1), 1 / (d / 3) FROM t",
        "SELECT upper(s), lower(s), length(s), char_length(s), trim(s), concat(s, id), "
        "substring(s, 2, 3), replace(s, 'a', ''), concat_ws('-', s, 'x'), "
        "reverse(s), md5(s), s LIKE '%a_e%', s < 'a' FROM t",
        "SELECT year(day), quarter(day), dayofweek(day), weekday(day), last_day(day), "
        "datediff(day, '2000-01-01'), at > '2024-11-03 09:00:00', date(at) FROM t",
        "SELECT CASE WHEN n > 0 THEN d ELSE id END, coalesce(s, 'none'), n IN (7, NULL), "
        "d BETWEEN 0 AND 2, n <=> NULL, if(x, 1, 2) FROM t",
        "SELECT day, count(*), count(DISTINCT n), sum(n), avg(d), avg(id), min(s), max(x) FROM t "
        "GROUP BY day WITH ROLLUP",
        "SELECT id, rank() OVER (ORDER BY day), lag(d, 1, 0) OVER (ORDER BY id), "
        "count(*) OVER (), sum(d) OVER (ORDER BY id ROWS 1 PRECEDING) "
        "FROM t ORDER BY id LIMIT 3 OFFSET 1",
        "WITH w AS (SELECT id FROM t WHERE n IS NOT NULL) SELECT a.id, b.id FROM w a LEFT JOIN w b "
        "ON a.id = b.id + 1 WHERE a.id NOT IN (SELECT n FROM t WHERE n = 0) UNION SELECT 9, 9 "
        "EXCEPT SELECT 1, NULL",
        "SELECT id, at, date(at), at < '2024-11-03 01:00:00' FROM ice",
    ],
)
def test_same_rows(client, sql):
    assert_same_on_spark(client, sql)


def test_hiveql_keeps_its_meaning(client):
    client.execute("SET sql_dialect = 'hive'")
    assert_same_on_spark(
        client,
        "SELECT id * 2147483647, n + n, n * n, id / 2, d / 3, d / 0, d * d, upper(s), "
        "sum(n) OVER () FROM t a LEFT SEMI JOIN ice b ON a.id = b.id",
    )


def test_views_are_expanded_and_snapshots_pinned(client, spark, lake_database, name):
    table = f"iceberg.{lake_database}.{name}"
    spark.sql(f"CREATE TABLE {table} USING iceberg AS SELECT 1 AS n")
    first = spark.sql(f"SELECT snapshot_id FROM {table}.snapshots").first()[0]
    spark.sql(f"INSERT INTO {table} VALUES (2)")
    client.run(
        f"CREATE DATABASE internal.{name}",
        f"CREATE VIEW internal.{name}.v AS SELECT n FROM {name} VERSION AS OF {first}",
    )
    assert client.column(f"SELECT n FROM internal.{name}.v") == [1]
    latest = spark.sql(f"SELECT snapshot_id FROM {table}.refs").first()[0]
    assert f"VERSION AS OF {latest}" in client.column(f"EXPLAIN SELECT n FROM {name}")[-1]


def test_insert_select(client, services, name):
    client.execute(f"CREATE TABLE {name} (id TINYINT, s VARCHAR(20)) STORED AS PARQUET")
    many = f"SELECT a.id, b.s FROM t a, t b, t c, t d, t e WHERE coalesce(a.s, '') <> '{name}'"
    assert client.execute(f"INSERT INTO {name} {many}") == 5**5
    wait_until(lambda: name in str(services.spark_thrift.report("jobs")), "the job")
    assert client.error(f"INSERT INTO {name} SELECT n, s FROM t").code == 1264
    assert client.error(f"INSERT INTO {name} SELECT id, soundex(s) FROM t").code == 1235
    client.execute("SET execution_engine = 'auto'")
    assert client.execute(f"INSERT INTO {name} SELECT 9, soundex(s) FROM t") == 5
    client.execute("SET execution_engine = 'local'")
    assert client.rows(f"SELECT * FROM {name} WHERE id < 9 ORDER BY 1, 2") == client.rows(
        f"{many} ORDER BY 1, 2"
    )


def test_kill_cancels_the_job(client, module_server, services, spark, name):
    # A task sees that it is cancelled when it next reads: for text, that is at each row.
    spark.sql(f"CREATE TABLE {name} STORED AS TEXTFILE AS SELECT id FROM range(3000)")
    endless = f"SELECT max(a.id * b.id % (c.id + 1)) FROM {name} a, {name} b, {name} c"

    def states():
        jobs = services.spark_thrift.report("jobs")
        return [job["status"] for job in jobs if name in str(job) and "broadcast" not in str(job)]

    with ThreadPoolExecutor() as pool, module_server.connect() as other:
        connection = client.one("SELECT CONNECTION_ID()")
        killed = pool.submit(client.error, endless)
        try:
            wait_until(lambda: "RUNNING" in states(), "the job", interval=0.2)
        finally:
            other.execute(f"KILL QUERY {connection}")
        assert killed.result().code == 1317
    wait_until(lambda: "RUNNING" not in states(), "the job to end", interval=0.2)
    assert "FAILED" in states()
    report = services.spark_thrift.report
    wait_until(lambda: report("executors")[0]["activeTasks"] == 0, "its tasks", interval=0.2)
    assert client.one(f"SELECT count(*) FROM {name}") == 3000


def test_text_stays_text(client, spark, name):
    spark.sql(f"CREATE TABLE {name} USING parquet AS SELECT 1 AS `a``b'c`")
    for text in HOSTILE:
        assert client.rows(f"SELECT %s, `a``b'c` FROM {name}", text) == [(text, 1)]


def test_auto_goes_by_the_pruned_input(client, spark, name):
    spark.sql(f"CREATE TABLE {name} PARTITIONED BY (id) STORED AS PARQUET AS SELECT n, id FROM t")
    client.run("SET execution_engine = 'auto'", "ALTER SYSTEM SET spark_offload_bytes = 1000")
    assert place(client, f"SELECT n FROM {name}").startswith("Runs on Spark: its input of")
    assert "within spark_offload_bytes" in place(client, f"SELECT n FROM {name} WHERE id = 1")
    assert client.column(f"SELECT n FROM {name} WHERE id = 1") == [7]


@pytest.mark.parametrize(
    ("sql", "named"),
    [
        ("SELECT soundex(s) FROM t", "soundex"),
        ("SELECT xs[1] FROM t", "function"),
        ("SELECT id FROM t WHERE rand() < 2", "changes each time"),
        ("SELECT id FROM t WHERE id >= ALL (SELECT id FROM t)", "ANY or ALL"),
        ("SELECT _file FROM ice", "_file"),
    ],
)
def test_what_spark_cannot_run_is_refused_or_stays(client, sql, named):
    error = client.error(sql)
    assert (error.code, named in error.message) == (1235, True), error
    client.execute("SET execution_engine = 'auto'")
    assert place(client, sql).startswith("Runs locally: Spark has no form")
    assert client.rows(sql)


def test_a_plan_that_spark_turns_down_stays_under_auto(client):
    sql = "SELECT count(*) FROM t, LATERAL (SELECT t.id + 1 AS next) x WHERE next > 2"
    assert "Spark" in client.error(sql).message
    client.execute("SET execution_engine = 'auto'")
    assert client.one(sql) == 4
    assert "ran locally" in client.warnings()[0][2]


def test_other_tables_stay_local(client, metastore, name):
    other = client.create_hms_catalog(metastore.uri)
    client.run(
        f"CREATE DATABASE internal.{name}", f"CREATE TABLE internal.{name}.mine AS SELECT 1 id"
    )
    for table in [f"internal.{name}.mine", f"{other}.{client.database}.t"]:
        sql = f"SELECT count(*) FROM t a JOIN {table} b ON a.id = b.id AND b.id = 1"
        assert "is not in Spark's catalog" in place(client, sql)
        assert client.one(sql) == 1


def test_privileges_come_first(client, module_server, name):
    table = f"{client.catalog}.{client.database}.t"
    sql = f"SELECT count(*) FROM {table}"
    client.run(f"CREATE USER {name}", f"GRANT USE CATALOG ON CATALOG {client.catalog} TO {name}")
    with module_server.connect(user=name) as user:
        user.execute("SET execution_engine = 'spark'")
        assert user.error(sql).code == 1142
        client.execute(f"GRANT SELECT ON {table} TO {name}")
        assert "USE SPARK" in user.error(sql).message
        user.execute("SET execution_engine = 'auto'")
        assert "USE SPARK" in place(user, sql)
        assert user.one(sql) == 5
        client.execute(f"GRANT USE SPARK ON *.* TO {name}")
        assert place(user, sql).startswith("Runs on Spark")


def test_files_outside_the_roots_are_not_offloaded(client, spark, name):
    with tempfile.TemporaryDirectory() as folder:
        spark.sql(f"CREATE TABLE {name} STORED AS PARQUET LOCATION '{folder}' AS SELECT 1 AS n")
        refusal = client.error(f"SELECT n FROM {name}")
        client.execute("SET execution_engine = 'local'")
        assert folder in refusal.message
        assert refusal.code == client.error(f"SELECT n FROM {name}").code


def test_without_a_spark(lake, connected):
    assert connected.error("ALTER SYSTEM SET spark_thrift_uri = 'nonsense'").code == 1210
    lake.execute("SET execution_engine = 'spark'")
    assert "spark_thrift_uri" in lake.error("SELECT id FROM t").message
    lake.execute("SET execution_engine = 'auto'")
    assert len(lake.rows("SELECT id FROM t")) == 5
