"""TPC-H on tables that Spark registered in a real metastore, against Spark's own answers."""

import datetime
import re
from functools import cache

import pytest

from tests.bed.spark import spark_rows
from tests.tpch.queries import QUERIES, assert_same_answer
from tests.tpch.tables import create_tables, generate

# Large enough that the validation parameters select rows in every query.
SCALE = 0.02

every_query = pytest.mark.parametrize("number", range(1, 23))


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("tpch"), SCALE)


@pytest.fixture(scope="module", autouse=True)
def tables(spark, lake_database, generated):
    create_tables(spark, lake_database, generated, "parquet")


@pytest.fixture(scope="module")
def spark_answer(spark):
    @cache
    def answer(sql):
        rows = spark_rows(spark, sql)
        assert rows and None not in rows[0], "an empty answer proves little"
        return rows

    return answer


def parse_cell(text, like):
    return datetime.date.fromisoformat(text) if type(like) is datetime.date else type(like)(text)


@every_query
def test_pymysql_gets_sparks_answer(lake, spark_answer, number):
    assert_same_answer(lake.rows(QUERIES[number]), spark_answer(QUERIES[number]))


@every_query
def test_mariadb_client_gets_sparks_answer(
    server, hms_catalog, lake_database, spark_answer, number
):
    expected = spark_answer(QUERIES[number])
    output = server.mariadb(QUERIES[number], database=f"{hms_catalog}.{lake_database}").stdout
    rows = [
        tuple(parse_cell(*pair) for pair in zip(line.split("\t"), expected[0], strict=True))
        for line in output.splitlines()
    ]
    assert_same_answer(rows, expected)


def test_the_spellings_that_spark_lacks(db, hms_catalog, lake_database, spark_answer):
    """The specification gives Q1's interval a precision, and Q15 a view."""
    database = f"{hms_catalog}.{lake_database}"
    q1 = QUERIES[1].replace("'90' day", "'90' day (3)")
    view, q15 = re.fullmatch(r"with (.*?)\n\)\n(.*)", QUERIES[15], re.DOTALL).groups()
    q15 = q15.replace("supplier, revenue", f"{database}.supplier, revenue")
    db.execute(f"create view {view.replace('from lineitem', f'from {database}.lineitem')})")
    assert_same_answer(db.rows(q15), spark_answer(QUERIES[15]))
    db.execute(f"USE {database}")
    assert "(3)" in q1
    assert_same_answer(db.rows(q1), spark_answer(QUERIES[1]))


@pytest.mark.parametrize("table_format", ["orc", "text", "iceberg"])
def test_other_formats_give_the_same_answers(
    server, hms, hms_catalog, spark, generated, spark_answer, table_format
):
    database = hms.create_fresh_database()
    create_tables(spark, database, generated, table_format)
    with server.connect(f"{hms_catalog}.{database}") as client:
        for number, sql in QUERIES.items():
            assert_same_answer(client.rows(sql), spark_answer(sql), f"Q{number}")


def test_synced_local_table_joins_the_lake(
    fresh_server, metastore, hms, lake_database, spark_answer
):
    rates = "('FRANCE', 0.20), ('JAPAN', 0.08), ('ATLANTIS', 0.50)"
    query = """
        SELECT n_name, COUNT(*), SUM(o_totalprice * rate)
        FROM {duties} JOIN {lake}.nation ON n_name = country
            JOIN {lake}.customer ON c_nationkey = n_nationkey
            JOIN {lake}.orders ON o_custkey = c_custkey
        GROUP BY n_name ORDER BY n_name"""
    expected = spark_answer(
        query.format(duties=f"(VALUES {rates}) AS duties (country, rate)", lake=lake_database)
    )
    assert [row[0] for row in expected] == ["FRANCE", "JAPAN"]

    with fresh_server.connect() as client:
        catalog = client.create_hms_catalog(metastore.uri)
        with client.syncing_to(catalog):
            database = client.use_fresh_database()
            client.execute("CREATE TABLE duties (country VARCHAR(25), rate DECIMAL(4,2))")
            client.execute(f"INSERT INTO duties VALUES {rates}")

            columns = [(each.name, each.type) for each in hms.get_table(database, "duties").sd.cols]
            assert columns == [("country", "varchar(25)"), ("rate", "decimal(4,2)")]
            for duties, lake in [
                ("duties", f"{catalog}.{lake_database}"),
                ("duties", lake_database),
                (f"{catalog}.{database}.duties", f"{catalog}.{lake_database}"),
            ]:
                assert_same_answer(client.rows(query.format(duties=duties, lake=lake)), expected)
