"""Buckets of a real S3 server, and connections whose current catalog keeps its tables there."""

import io
from contextlib import ExitStack

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.bed.s3 import S3, create_location
from tests.bed.s3_gateway import Gateway
from tests.bed.support import unique


def parquet(**columns):
    content = io.BytesIO()
    pq.write_table(pa.table(columns), content, compression="none", row_group_size=200_000)
    return content.getvalue()


def enter_new_catalog(client, warehouse):
    """Creates a TARN catalog, enters its `default` database and returns its name."""
    name = unique("lake")
    client.execute(
        f"CREATE EXTERNAL CATALOG {name} PROPERTIES (TYPE = 'tarn', WAREHOUSE = %s)", str(warehouse)
    )
    client.execute(f"USE {name}.`default`")
    return name


class Lake:
    """A bucket behind a gateway, its location, and a connection in a catalog of its own."""

    def __init__(self, s3, gateway, client, warehouse):
        self.s3, self.gateway, self.client = s3, gateway, client
        self.bucket = s3.create_bucket()
        self.url = f"s3://{self.bucket}"
        self.location = create_location(client, self.url, **gateway.credential())
        self.catalog = enter_new_catalog(client, warehouse)

    def put(self, key, content):
        self.s3.put(self.bucket, key, content)

    def keys(self, prefix=""):
        """Without the markers of folders."""
        return [key for key in self.s3.list(self.bucket, prefix) if not key.endswith("/")]

    def table(self, name="t", columns="n BIGINT", stored_as="PARQUET"):
        self.client.execute(
            f"CREATE EXTERNAL TABLE {name} ({columns}) STORED AS {stored_as} LOCATION %s",
            f"{self.url}/{name}",
        )
        self.gateway.take_requests()

    def alter(self, **credential):
        keys = ", ".join(f"{key} = %s" for key in credential)
        values = [value or "" for value in credential.values()]
        self.client.execute(f"ALTER LOCATION {self.location} SET CREDENTIAL ({keys})", *values)


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with S3(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture
def open_lake(s3, tmp_path):
    with ExitStack() as stack:

        def open_on(server, **gateway_options):
            gateway = stack.enter_context(Gateway(s3, **gateway_options))
            return Lake(s3, gateway, stack.enter_context(server.connect()), tmp_path)

        yield open_on


@pytest.fixture
def bucket(open_lake, server):
    return open_lake(server)
