"""Hive's commits on an object store, which has no rename."""

import pytest


@pytest.mark.parametrize("stored_as", ["PARQUET", "ORC"])
def test_create_and_overwrite(bucket, stored_as):
    bucket.client.run(
        f"CREATE EXTERNAL TABLE t PARTITIONED BY (k) STORED AS {stored_as}"
        f" LOCATION '{bucket.url}/t' AS SELECT 1 a, 1 k UNION ALL SELECT 2, 2",
        "INSERT OVERWRITE t VALUES (20, 2), (30, 3)",
    )
    assert bucket.client.rows("SELECT * FROM t ORDER BY k") == [(1, 1), (20, 2), (30, 3)]
    assert [key.split("/")[1] for key in bucket.keys("t/")] == ["k=1", "k=2", "k=3"]
