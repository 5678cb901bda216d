"""What the tests of offloading share."""

from contextlib import contextmanager


@contextmanager
def offloading(server, metastore, uri, database):
    """Sets a private server up for one Spark, and gives a connection in one of its databases."""
    with server.connect() as client:
        catalog = client.create_hms_catalog(metastore.uri)
        client.execute("ALTER SYSTEM SET spark_thrift_uri = %s", uri)
        client.execute("ALTER SYSTEM SET spark_catalog_name = %s", catalog)
        client.run(
            "ALTER SYSTEM SET spark_iceberg_catalog = 'iceberg'",
            f"SET CATALOG {catalog}",
            f"USE {database}",
        )
        client.catalog, client.database = catalog, database
        yield client


def place(client, sql):
    """EXPLAIN's line on where the query runs, and why."""
    return client.column(f"EXPLAIN {sql}")[0]


def assert_same_on_spark(client, sql):
    """The rows and their types must be the very same. Order counts only with ORDER BY."""
    client.execute("SET execution_engine = 'local'")
    local = [repr(row) for row in client.rows(sql)]
    client.execute("SET execution_engine = 'spark'")
    assert place(client, sql).startswith("Runs on Spark")
    remote = [repr(row) for row in client.rows(sql)]
    assert local, "an empty answer proves little"
    assert remote == local if "ORDER BY" in sql.upper() else sorted(remote) == sorted(local)
