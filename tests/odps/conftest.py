import os

import pytest

from tests.bed.odps import OdpsServer
from tests.odps.project import RealProject


@pytest.fixture
def service():
    """The stand-in, for tests that look inside it or make it fail."""
    with OdpsServer() as started:
        yield started


@pytest.fixture
def project():
    """The stand-in, unless the environment names a real project."""
    with RealProject() if "ODPS_TEST_ENDPOINT" in os.environ else OdpsServer() as started:
        yield started


@pytest.fixture
def db(module_server):
    """These tests have a server of their own, since its catalogs outlive their services."""
    with module_server.connect() as client:
        client.use_fresh_database()
        client.execute("SET time_zone = '+00:00'")
        yield client
