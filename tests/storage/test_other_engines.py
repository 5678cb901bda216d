"""Tables on S3 that other engines wrote."""

from pathlib import Path

import pyarrow as pa
import pytest
from pyiceberg.catalog.memory import InMemoryCatalog

from tests.bed.s3 import REGION

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("provider", ["parquet", "orc"])
def test_a_table_of_sparks(bucket, spark, lake, hms, name, provider):
    """The metastore has no S3 connector, so the files move after Spark has written them."""
    spark.sql(f"CREATE TABLE {name} USING {provider} AS SELECT id, 'r' || id s FROM range(5000)")
    table = hms.get_table(lake.database, name)
    for path in Path(table.sd.location.removeprefix("file:")).iterdir():
        bucket.put(f"moved/{path.name}", path.read_bytes())
        path.unlink()
    table.sd.serdeInfo.parameters["path"] = f"s3a://{bucket.bucket}/moved"
    hms.alter_table(lake.database, name, table)
    assert lake.rows(f"SELECT * FROM {name} ORDER BY id") == [(n, f"r{n}") for n in range(5000)]


def test_an_iceberg_table_of_pyicebergs(bucket, s3, name, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    keys = {"s3.access-key-id": s3.keys.access_id, "s3.secret-access-key": s3.keys.access_key}
    store = {"s3.endpoint": s3.endpoint, "s3.region": REGION, "s3.resolve-region": "false"}
    catalog = InMemoryCatalog("test", warehouse=bucket.url, **keys, **store)
    catalog.create_namespace("db")
    table = catalog.create_table("db.t", pa.schema([("n", pa.int64())]))
    table.append(pa.table({"n": [1, 2]}))
    table.append(pa.table({"n": [3]}))
    table.delete("n = 1")

    client = bucket.client
    client.execute(
        f"CREATE EXTERNAL TABLE {name} STORED BY ICEBERG TBLPROPERTIES ('metadata_location' = %s)",
        table.metadata_location,
    )
    query = f"SELECT n FROM {name} ORDER BY n"
    assert client.column(query) == [2, 3]
    bucket.gateway.take_requests()
    assert client.column(query) == [2, 3]
    assert bucket.gateway.take_requests() == []
    bucket.alter(ACCESSKEY="wrong")
    assert client.error(query).code == 11111
