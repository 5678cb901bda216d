"""The fixtures that every test may use. docs/testing.md lists them."""

import os
import tempfile
import time
from contextlib import ExitStack, contextmanager

import hypothesis
import pytest

from tests.bed.hdfs import Lakes
from tests.bed.metastore import Metastore
from tests.bed.proxy import ThriftProxy
from tests.bed.services import open_services
from tests.bed.support import unique
from tests.bed.tarn import TarnServer

# Spark's client shows timestamps in this process's zone, and Tarn takes its default from it.
os.environ["TZ"] = "UTC"
time.tzset()
# Daft reports each use to its makers unless told not to.
os.environ["DO_NOT_TRACK"] = "1"

hypothesis.settings.register_profile(
    "tarn",
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("tarn")


@pytest.fixture(scope="session")
def services():
    with open_services() as services:
        yield services


@pytest.fixture(scope="session")
def file_roots(tmp_path_factory, services):
    """What every server may read and write: the warehouse, and every `tmp_path`."""
    return [services.warehouse, tmp_path_factory.getbasetemp()]


@contextmanager
def _server_starter(file_roots):
    with ExitStack() as stack:

        def start(extra_roots=(), **options):
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="tarn-server-"))
            return stack.enter_context(TarnServer(folder, [*file_roots, *extra_roots], **options))

        yield start


@pytest.fixture
def start_server(file_roots):
    """Starts private servers that stop with the test. Takes `TarnServer`'s options."""
    with _server_starter(file_roots) as start:
        yield start


@pytest.fixture
def fresh_server(start_server):
    return start_server()


@pytest.fixture(scope="module")
def module_server(file_roots):
    """A server for one module, whose tests may change global settings."""
    with _server_starter(file_roots) as start:
        yield start()


@pytest.fixture(scope="session")
def server(file_roots):
    """The server that all tests share. Leave its global settings alone."""
    with _server_starter(file_roots) as start:
        yield start()


@pytest.fixture(autouse=True)
def _blame_crash_on_its_test(request):
    """Fails the test that crashed a shared server, and starts that again for the next test."""
    names = {"server", "module_server"}.intersection(request.fixturenames)
    servers = [request.getfixturevalue(name) for name in names]
    yield
    for shared in servers:
        if not shared.running:
            try:
                shared.stop()
            finally:
                shared.start()


@contextmanager
def _in_fresh_database(server):
    with server.connect() as client:
        client.use_fresh_database()
        yield client


@pytest.fixture
def db(server):
    """A connection to the shared server, in a new local database named `db.database`."""
    with _in_fresh_database(server) as client:
        yield client


@pytest.fixture(scope="module")
def module_db(server):
    with _in_fresh_database(server) as client:
        yield client


@pytest.fixture
def name():
    return unique()


@pytest.fixture(scope="session")
def metastore(services):
    """The metastore that all tests, and other test runs, share. Use unique names in it."""
    return services.metastore


@pytest.fixture(scope="module")
def private_metastore(tmp_path_factory):
    """An empty metastore that one module may stop and restart."""
    with Metastore(tmp_path_factory.mktemp("metastore")) as private:
        yield private


@pytest.fixture(scope="module")
def hms(metastore):
    """A stock Thrift client of the shared metastore."""
    with metastore.connect() as client:
        yield client


@pytest.fixture
def proxy(metastore):
    with ThriftProxy(metastore.port) as proxy:
        yield proxy


@pytest.fixture(scope="session")
def hms_catalog(server, metastore):
    """The name of the shared server's catalog for the shared metastore."""
    with server.connect() as client:
        return client.create_hms_catalog(metastore.uri, SOCKET_TIMEOUT=60_000_000)


@pytest.fixture(scope="module")
def lake_database(hms):
    """The name of a new database in the shared metastore."""
    return hms.create_fresh_database()


@pytest.fixture(scope="module")
def lake(server, hms_catalog, lake_database):
    """A connection to the shared server, in `lake_database`."""
    with server.connect() as client:
        client.run(f"SET CATALOG {hms_catalog}", f"USE {lake_database}")
        client.database = lake_database
        yield client


@pytest.fixture(scope="module")
def spark(services, lake_database):
    """A Spark session in `lake_database`."""
    with services.spark.session(lake_database) as session:
        yield session


@pytest.fixture(scope="session")
def lakes():
    """HDFS clusters, a KDC and a Kerberised metastore, whose keytabs lie outside the file roots."""
    with tempfile.TemporaryDirectory(prefix="tarn-lakes-") as folder:
        lakes = Lakes(folder)
        with lakes.started:
            yield lakes


@pytest.fixture(scope="session")
def mariadb_server(services):
    return services.mariadb


@pytest.fixture(scope="module")
def mariadb(mariadb_server):
    """A connection to a real MariaDB, in a new database."""
    with _in_fresh_database(mariadb_server) as client:
        yield client
