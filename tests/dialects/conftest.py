import pytest


@pytest.fixture(scope="module")
def hive(server, module_db):
    """A second connection to the module's database, in HiveQL mode."""
    with server.connect(module_db.database) as client:
        client.execute("SET tajo.hive.query.mode = true")
        yield client
