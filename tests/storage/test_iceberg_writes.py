"""An Iceberg table on an object store, where files are written in place and never renamed."""


def test_writes_changes_and_drops(bucket):
    client = bucket.client
    client.run(
        f"CREATE TABLE t PARTITIONED BY SPEC (p) STORED BY ICEBERG LOCATION '{bucket.url}/t' "
        "AS SELECT 1 AS id, 'a:b c' AS p UNION ALL SELECT 2, 'a:b c' UNION ALL SELECT 3, NULL",
        "DELETE FROM t WHERE id = 1",
        "ALTER TABLE t SET TBLPROPERTIES ('format-version' = '3')",
        "INSERT INTO t VALUES (4, 'd'), (5, 'd')",
        "UPDATE t SET id = 6 WHERE id = 5",
        "OPTIMIZE TABLE t",
    )
    assert client.rows("SELECT * FROM t ORDER BY 1") == [
        (2, "a:b c"),
        (3, None),
        (4, "d"),
        (6, "d"),
    ]
    assert bucket.keys("t/data/p=a%3Ab%20c/")
    client.execute("DROP TABLE t")
    assert bucket.keys() == []
