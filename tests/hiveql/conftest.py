import pytest


@pytest.fixture(scope="module")
def hive(module_db):
    """A connection in HiveQL mode, in a local database."""
    module_db.execute("SET sql_dialect = 'hive'")
    return module_db


@pytest.fixture(scope="module")
def hive_lake(server, hms_catalog, lake_database):
    """A connection in HiveQL mode, in `lake_database`."""
    with server.connect() as client:
        client.run(f"SET CATALOG {hms_catalog}", f"USE {lake_database}", "SET sql_dialect = 'hive'")
        yield client
