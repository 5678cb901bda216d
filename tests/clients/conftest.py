"""One table, `people`, kept three ways. Tools take the database as `catalog.database`, or from a
user whose default catalog it is."""

from typing import NamedTuple

import pytest

from tests.bed.client import Client
from tests.bed.support import unique

COLUMNS = (
    "id INT, name VARCHAR(20) COMMENT 'in full', score DECIMAL(6,2), born DATE, seen DATETIME(6)"
)
DEFINITIONS = {
    "local": f"({COLUMNS}, PRIMARY KEY (id), UNIQUE KEY by_name (name), KEY by_day (born, score))",
    "hive": f"({COLUMNS}) STORED AS PARQUET",
    "iceberg": f"({COLUMNS}) STORED BY ICEBERG",
}


class Place(NamedTuple):
    kind: str
    port: int
    user: str
    database: str
    client: Client


@pytest.fixture(scope="package", params=DEFINITIONS)
def place(request, server, hms_catalog):
    user = unique("tool")
    catalog = "internal" if request.param == "local" else hms_catalog
    with server.connect() as root:
        root.execute(f"SET CATALOG {catalog}")
        database = root.use_fresh_database()
        root.run(
            f"CREATE DATABASE {database}_copy",
            f"CREATE USER {user} DEFAULT CATALOG {catalog}",
            f"GRANT USE CATALOG, LOCK TABLES ON *.* TO {user}",
            f"GRANT ALL ON {catalog}.{database}.* TO {user}",
            f"GRANT ALL ON {catalog}.{database}_copy.* TO {user}",
        )
    with server.connect(database, user=user) as client:
        client.run(
            f"CREATE TABLE people {DEFINITIONS[request.param]}",
            "INSERT INTO people VALUES"
            " (1, 'Åsa', 1.50, '1990-01-31', '2024-02-29 01:02:03.000004'),"
            " (2, 'it''s \\\\', NULL, NULL, NULL)",
        )
        yield Place(request.param, server.port, user, client.database, client)
