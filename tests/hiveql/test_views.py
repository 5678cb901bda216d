"""Views in a metastore, and local ones: each keeps the meaning of the dialect that wrote it."""

import pytest

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", autouse=True)
def base(spark):
    spark.sql(
        "CREATE TABLE base STORED AS PARQUET AS "
        "SELECT array(10, 20) AS a, 1 AS i, 'x' AS s, true AS b, CAST(1.5 AS DECIMAL(4, 2)) AS d"
    )


@pytest.fixture
def store_hive_view(hive_lake, hms, lake_database):
    """Puts text in the metastore as Hive would have expanded it."""

    def store(name, columns, text, **parameters):
        hive_lake.execute(f"CREATE VIEW {name} AS SELECT {columns}")
        view = hms.get_table(lake_database, name)
        view.viewExpandedText, view.viewOriginalText, view.parameters = text, "unread", parameters
        hms.alter_table(lake_database, name, view)
        hive_lake.execute(f"REFRESH TABLE {name}")

    return store


def test_hive_view_in_either_dialect(store_hive_view, lake, hive_lake, lake_database, name):
    text = (
        'SELECT `base`.`a`[`base`.`i`], `base`.`i` / 3, CAST(`base`.`s` AS INT), "q" '
        f"FROM `{lake_database}`.`base`"
    )
    store_hive_view(name, "1 AS element, 1D AS third, 1 AS number, '' AS quoted", text)
    for client in [lake, hive_lake]:
        assert client.dicts(f"SELECT * FROM {name}") == [
            {"element": 20, "third": 1 / 3, "number": None, "quoted": "q"}
        ]
    assert lake.one(f"SELECT element, a[i] FROM {name}, base") == (20, 10)
    assert lake.column(f"DESC {name}") == ["element", "third", "number", "quoted"]


def test_spark_view_in_either_dialect(
    spark, lake, hive_lake, server, hms_catalog, lake_database, name
):
    spark.sql(
        f"CREATE VIEW {name} (element, truth, digits, most, later, joined, hour) AS "
        "SELECT a[i] c1, CAST(b AS STRING) c2, CAST(d AS STRING) c3, greatest(i, NULL) c4, "
        "DATE '2020-01-01' + INTERVAL 1 DAY c5, concat_ws('-', array(s, NULL, s)) c6, "
        f"hour(CAST(7200 AS TIMESTAMP)) c7 FROM spark_catalog.{lake_database}.base"
    )
    spark.sql(f"CREATE VIEW {name}_outer AS SELECT * FROM {name} WHERE element = 20")
    expected = tuple(spark.sql(f"SELECT * FROM {name}").first())
    assert expected[:3] == (20, "true", "1.50")
    assert (
        lake.one(f"SELECT * FROM {name}")
        == hive_lake.one(f"SELECT * FROM {name}_outer")
        == expected
    )
    with server.connect() as elsewhere:
        assert (
            elsewhere.one(f"SELECT * FROM {hms_catalog}.{lake_database}.{name}_outer") == expected
        )


def test_spark_view_keeps_its_ansi_mode(spark, lake, name):
    for mode in ["true", "false"]:
        spark.conf.set("spark.sql.ansi.enabled", mode)
        spark.sql(
            f"CREATE VIEW {name}_{mode} AS "
            "SELECT CAST(s AS INT) AS n, i + 2147483647 AS m FROM base"
        )
    spark.conf.unset("spark.sql.ansi.enabled")
    assert lake.one(f"SELECT * FROM {name}_false") == (None, -(2**31))
    assert lake.error(f"SELECT n FROM {name}_true").code == 1292
    assert lake.error(f"SELECT m FROM {name}_true").code == 1690


def test_views_that_tarn_cannot_read_are_refused(spark, store_hive_view, lake, name):
    spark.sql(f"CREATE VIEW {name}_hash AS SELECT hash(i) AS h FROM base")
    store_hive_view(f"{name}_script", "1", "SELECT TRANSFORM(i) USING 'cat' FROM base")
    store_hive_view(f"{name}_trino", "1", "/* Presto View */", presto_view="true")
    store_hive_view(f"{name}_loop", "1", f"SELECT * FROM {name}_loop")
    store_hive_view(f"{name}_stale", "1", "SELECT gone FROM base")
    for suffix, code, named in [
        ("hash", 1235, "Spark's function hash"),
        ("script", 1235, "TRANSFORM"),
        ("trino", 1235, "Trino"),
        ("loop", 1462, "recursion"),
        ("stale", 1356, "gone"),
    ]:
        error = lake.error(f"SELECT * FROM {name}_{suffix}")
        assert (error.code, named in error.message, name in error.message) == (code, True, True), (
            error
        )


def test_spark_reads_what_tarn_stored(spark, hive_lake, hms, lake_database, name):
    hive_lake.run(
        f"CREATE VIEW {name} COMMENT 'c' TBLPROPERTIES ('p' = 'q') AS "
        "WITH w AS (SELECT * FROM base) "
        "SELECT w.i, a[i], CAST(s AS INT) AS n, 1.50 * i, v.* "
        "FROM w LATERAL VIEW explode(a) v AS x -- last",
        f"CREATE VIEW {name}_named (one COMMENT 'first', two) AS "
        f"SELECT i, count(*) FROM {name} GROUP BY i",
    )
    view = hms.get_table(lake_database, name)
    assert (view.tableType, view.parameters["comment"], view.parameters["p"]) == (
        "VIRTUAL_VIEW",
        "c",
        "q",
    )
    assert f"`base`.`d` FROM `{lake_database}`.base" in view.viewExpandedText
    assert hms.get_table(lake_database, f"{name}_named").sd.cols[0].comment == "first"
    spark.sql("USE default")
    try:
        for stored in [name, f"{name}_named"]:
            theirs = spark.sql(f"SELECT * FROM {lake_database}.{stored}").collect()
            assert (
                [row.asDict() for row in theirs] == hive_lake.dicts(f"SELECT * FROM {stored}") != []
            )
    finally:
        spark.sql(f"USE {lake_database}")


def test_replace_and_drop(hive_lake, lake, name):
    hive_lake.execute(f"CREATE VIEW {name} AS SELECT 1 AS n")
    assert hive_lake.error(f"CREATE VIEW {name} AS SELECT 2").code == 1050
    hive_lake.execute(f"CREATE VIEW IF NOT EXISTS {name} AS SELECT 2")
    hive_lake.execute(f"CREATE OR REPLACE VIEW {name} AS SELECT 'a' AS s")
    assert lake.dicts(f"SELECT * FROM {name}") == [{"s": "a"}]
    hive_lake.execute(f"ALTER VIEW {name} AS SELECT i FROM base")
    assert lake.one(f"SELECT * FROM {name}") == 1
    assert hive_lake.error(f"ALTER VIEW {name} AS SELECT * FROM {name}").code == 1462
    assert hive_lake.error(f"INSERT INTO {name} VALUES (1)").code in (1235, 1288)
    assert hive_lake.error(f"DROP TABLE {name}").code == 1347
    lake.execute(f"DROP VIEW {name}")
    assert lake.error(f"SELECT * FROM {name}").code == 1146
    assert hive_lake.error(f"DROP VIEW {name}").code == 1051
    hive_lake.execute(f"DROP VIEW IF EXISTS {name}")


def test_refuses_a_view_that_others_could_not_read(hive_lake, lake, db, name):
    db.execute("CREATE TABLE local_table (n INT)")
    assert "sql_dialect" in lake.error(f"CREATE VIEW {name} AS SELECT 1").message
    for sql, code in [
        (f"CREATE VIEW {name} AS SELECT * FROM internal.{db.database}.local_table", 1235),
        (f"CREATE VIEW {name} AS SELECT i, i FROM base", 1060),
        (f"CREATE VIEW {name} (a, b) AS SELECT 1", 1353),
        ("CREATE OR REPLACE VIEW base AS SELECT 1", 1347),
        ("DROP VIEW base", 1347),
    ]:
        assert hive_lake.error(sql).code == code, sql
    assert hive_lake.one("SELECT i FROM base") == 1
    assert name not in hive_lake.column("SHOW TABLES")


def test_a_reader_needs_the_view_and_its_tables(
    hive_lake, server, hms_catalog, lake_database, name
):
    hive_lake.execute(f"CREATE VIEW {name} AS SELECT i FROM base")
    database = f"{hms_catalog}.{lake_database}"
    with server.connect() as root:
        root.run(f"CREATE USER {name}", f"GRANT USE CATALOG ON CATALOG {hms_catalog} TO {name}")
        with server.connect(user=name) as user:
            for table in [name, "base"]:
                error = user.error(f"SELECT * FROM {database}.{name}")
                assert (error.code, f"{table}'" in error.message) == (1142, True), error
                root.execute(f"GRANT SELECT ON {database}.{table} TO {name}")
            assert user.one(f"SELECT * FROM {database}.{name}") == 1
            assert user.error(f"DROP VIEW {database}.{name}").code == 1142


def test_local_views_remember_their_dialect(fresh_server):
    query = "AS SELECT array(10, 20)[1] AS element, CAST('x' AS DECIMAL) AS number"
    with fresh_server.connect() as client:
        client.run("CREATE DATABASE d", f"CREATE VIEW d.of_mysql {query}")
        client.run("SET sql_dialect = 'hive'", f"CREATE VIEW d.of_hive {query}")
    fresh_server.restart()
    with fresh_server.connect("d") as client:
        for dialect in ["mysql", "hive"]:
            client.execute(f"SET sql_dialect = '{dialect}'")
            assert client.one("SELECT * FROM of_mysql, of_hive") == (10, 0, 20, None)
