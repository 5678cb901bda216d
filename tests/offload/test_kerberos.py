"""A Thrift server that takes only Kerberos, with encryption."""

import pytest

from tests.bed.spark_thrift import SparkThrift
from tests.bed.support import unique
from tests.offload.setting import assert_same_on_spark
from tests.scan.tables import write

pytestmark = pytest.mark.slow


def test_tarn_logs_in_with_the_catalogs_keys(fresh_server, lakes, metastore, name, tmp_path):
    """Tarn's catalog is the Kerberised metastore, and Spark's the plain one: both get the table."""
    write(tmp_path / "t/f", {"n": [1, 2, 3]})
    keys = {key: str(value) for key, value in lakes.kdc.add(unique("ada")).items()}
    with (
        fresh_server.connect() as client,
        SparkThrift(tmp_path / "spark", metastore, kdc=lakes.kdc) as spark,
    ):
        plain = client.create_hms_catalog(metastore.uri)
        secured = client.create_hms_catalog(
            f"thrift://localhost:{lakes.metastore.port}", HMS_PRINCIPAL="hive/_HOST", **keys
        )
        for catalog in (plain, secured):
            client.run(
                f"CREATE DATABASE {catalog}.{name} LOCATION 'file:{tmp_path}/db'",
                f"CREATE EXTERNAL TABLE {catalog}.{name}.t (n BIGINT) STORED AS PARQUET"
                f" LOCATION 'file:{tmp_path}/t'",
            )
        client.execute("ALTER SYSTEM SET spark_thrift_uri = %s", spark.uri)
        client.execute("ALTER SYSTEM SET spark_catalog_name = %s", secured)
        assert_same_on_spark(client, f"SELECT sum(n) FROM {secured}.{name}.t")
        assert spark.report("jobs")

        client.execute("ALTER SYSTEM SET spark_catalog_name = %s", plain)
        assert "KEYTAB" in client.error(f"SELECT sum(n) FROM {plain}.{name}.t").message
