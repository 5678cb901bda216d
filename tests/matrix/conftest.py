"""Each test runs once for each release. pytest groups them, so one metastore runs at a time."""

import pytest

from tests.bed.metastore import Metastore
from tests.matrix.releases import RELEASES, ReleasedMetastore

# The test bed's own, from pyspark's jars.
_BUNDLED = "2.3.10"
_BY_VERSION = {release.version: release for release in RELEASES}


@pytest.fixture(scope="session", params=sorted([_BUNDLED, *_BY_VERSION]))
def version(request):
    return request.param


@pytest.fixture(scope="session")
def metastore(version, tmp_path_factory):
    folder = tmp_path_factory.mktemp(f"metastore-{version}-")
    release = _BY_VERSION.get(version)
    with ReleasedMetastore(release, folder) if release else Metastore(folder) as running:
        yield running


@pytest.fixture(scope="session")
def file_roots(tmp_path_factory):
    return [tmp_path_factory.getbasetemp()]
