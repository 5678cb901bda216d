import pytest

from tests.bed.support import unique
from tests.bed.tarn import TarnServer
from tests.hdfs.support import GUEST, Site


@pytest.fixture(scope="module")
def tarn(tmp_path_factory):
    """A server that is not the clusters' superuser."""
    environment = {"HADOOP_USER_NAME": GUEST, "HADOOP_CONF_DIR": ""}
    folder = tmp_path_factory.mktemp("tarn")
    with TarnServer(folder, environment=environment) as server:
        yield server


@pytest.fixture
def client(tarn):
    with tarn.connect() as client:
        yield client


@pytest.fixture(scope="session")
def alice(lakes):
    """The keys of a Kerberos user."""
    return lakes.kdc.add(unique("alice"))


@pytest.fixture
def open_site(lakes, client):
    """A named user's folder in the cluster without Kerberos, reached by its name service."""
    return Site(client, lakes.open, {"USER": "bob"}, high_availability=True)


@pytest.fixture
def secure_site(lakes, client, alice):
    return Site(client, lakes.secure, alice, high_availability=True)


@pytest.fixture
def breakable():
    """Takes a cluster that the test will break, and mends it afterwards."""
    clusters = []
    yield clusters.append
    for cluster in clusters:
        cluster.order("mend")
