"""The fixtures that every test may use. docs/testing.md lists them."""

import tempfile
from contextlib import ExitStack, contextmanager

import hypothesis
import pytest

from tests.bed.support import unique
from tests.bed.tarn import TarnServer

hypothesis.settings.register_profile(
    "tarn",
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("tarn")


@pytest.fixture(scope="session")
def file_roots(tmp_path_factory):
    """What every server may read and write: every `tmp_path`."""
    return [tmp_path_factory.getbasetemp()]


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
