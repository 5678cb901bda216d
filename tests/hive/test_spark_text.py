"""Spark's csv and json data-source tables give Spark's rows, or an error."""

import pytest

from tests.bed.spark import spark_rows

pytestmark = pytest.mark.slow

ROWS = (
    r"""SELECT * FROM VALUES (1, 'a,"b";\\', 1.5D, 2.50, true, DATE'2024-01-31',"""
    " TIMESTAMP'2025-01-14 12:00:00.5'), (2, '', double('-inf'), NULL, NULL, NULL, NULL),"
    " (3, NULL, double('1e300'), -0.01, false, NULL, NULL) t(N, s, d, m, b, day, at)"
)


@pytest.mark.parametrize(
    "using",
    ["csv", "csv OPTIONS (header true, sep ';', escape '\"', nullValue 'NA')", "json"],
)
def test_what_spark_wrote(lake, spark, name, using):
    spark.sql(f"CREATE TABLE {name} USING {using} AS {ROWS}")
    select = f"SELECT N, s, IF(N = 2, NULL, d), d < 0, m, b, day, at FROM {name} ORDER BY N"
    assert lake.rows(select) == spark_rows(spark, select)


def test_untidy_files(lake, spark, name, tmp_path):
    (tmp_path / "rows").write_text('1,a"b\n\n1.5, x \nzz\n4,"",extra\n')
    spark.sql(f"CREATE TABLE {name} (n INT, s STRING) USING csv LOCATION '{tmp_path}'")
    assert lake.rows(f"SELECT * FROM {name}") == spark_rows(spark, f"SELECT * FROM {name}")
    (tmp_path / "rows").write_text('1,"a"b\n')
    assert lake.error(f"SELECT * FROM {name}").code == 11018
    (tmp_path / "rows").write_text('{"N": 1, "s": 2}\n')
    spark.sql(f"CREATE TABLE {name}_j (n INT, s STRING) USING json LOCATION '{tmp_path}'")
    assert lake.rows(f"SELECT * FROM {name}_j") == spark_rows(spark, f"SELECT * FROM {name}_j")


def test_an_option_that_changes_rows_is_refused(lake, spark, name):
    spark.sql(f"CREATE TABLE {name} (n INT) USING csv OPTIONS (multiLine true)")
    error = lake.error(f"SELECT * FROM {name}")
    assert (error.code, "multiLine" in error.message) == (1235, True)
