"""Connections to a catalog on each kind of store."""

import pytest

from tests.bed.support import LOOPBACK, unique


def create_catalog(client, name=None, **properties):
    """Creates a TARN catalog and returns its name."""
    name = name or unique("store")
    keys = "".join(f", {key} = %s" for key in properties)
    values = [str(value) for value in properties.values()]
    client.execute(f"CREATE EXTERNAL CATALOG {name} PROPERTIES (TYPE = 'tarn'{keys})", *values)
    return name


def mysql_store(port, database=None):
    """The keys for a store in a database that does not exist yet."""
    return {"STORE": f"mysql://{LOOPBACK}:{port}/{database or unique('store')}", "USER": "root"}


@pytest.fixture
def enter_store(request, server, tmp_path):
    """Connects to a new database of `internal`, or of a catalog on that kind of store."""
    with server.connect() as client:

        def enter(kind):
            if kind == "hms":
                client.catalog = request.getfixturevalue("hms_catalog")
            elif kind == "mysql":
                keys = mysql_store(request.getfixturevalue("mariadb_server").port)
                client.catalog = create_catalog(client, WAREHOUSE=tmp_path, **keys)
            elif kind == "embedded":
                client.catalog = create_catalog(client, WAREHOUSE=tmp_path)
            else:
                client.catalog = "internal"
            client.execute(f"SET CATALOG {client.catalog}")
            client.use_fresh_database()
            return client

        yield enter
