import pytest


@pytest.fixture
def rows(lake):
    """A query's rows in order, which must not depend on pruning."""

    def run(sql, *arguments):
        pruned = sorted(lake.rows(sql, *arguments), key=repr)
        lake.execute("SET enable_pruning = false")
        try:
            assert sorted(lake.rows(sql, *arguments), key=repr) == pruned
        finally:
            lake.execute("SET enable_pruning = true")
        return pruned

    return run


@pytest.fixture
def connect_catalog(server, lake_database):
    """Connects to `lake_database` through a new catalog with that URI and those properties."""
    clients = []

    def connect(uri, **properties):
        client = server.connect()
        clients.append(client)
        client.catalog = client.create_hms_catalog(uri, **properties)
        client.execute(f"USE {client.catalog}.{lake_database}")
        return client

    yield connect
    for client in clients:
        client.execute(f"DROP CATALOG {client.catalog}")
        client.close()
