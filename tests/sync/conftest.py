"""A connection with sync on, in a database that exists on both sides."""

from contextlib import contextmanager

import pytest

from tests.bed.client import Client
from tests.sync.support import set_target


class SyncedClient(Client):
    catalog = None

    def sync_to(self, uri, **properties):
        self.catalog = self.create_hms_catalog(uri, **properties)
        set_target(self, self.catalog)

    @contextmanager
    def sync_off(self):
        set_target(self, "")
        yield
        set_target(self, self.catalog)


@contextmanager
def _synced(server, uri):
    with SyncedClient(server.port) as client:
        client.sync_to(uri, SOCKET_TIMEOUT=60_000_000)
        database = client.use_fresh_database("sync")
        yield client
        # SHOW SYNC STATUS and REPAIR SYNC cover the whole server, so leave them nothing.
        set_target(client, "")
        client.execute(f"DROP DATABASE IF EXISTS internal.{database}")


@pytest.fixture
def synced(module_server, metastore):
    with _synced(module_server, metastore.uri) as client:
        yield client


@pytest.fixture
def proxied(fresh_server, proxy):
    """The same, through `proxy`, on a server with no other test's intents to settle."""
    with SyncedClient(fresh_server.port) as client:
        client.sync_to(proxy.uri, SOCKET_TIMEOUT=60_000_000)
        client.use_fresh_database("sync")
        yield client


@pytest.fixture
def other(fresh_server, synced, metastore):
    """A second server, in the same database of the same metastore."""
    with SyncedClient(fresh_server.port) as client:
        client.sync_to(metastore.uri, SOCKET_TIMEOUT=60_000_000)
        client.run(f"CREATE DATABASE {synced.database}", f"USE {synced.database}")
        client.database = synced.database
        yield client
