import pytest

from tests.orc.tables import OrcTables


@pytest.fixture(scope="module")
def tables(hms, lake_database, tmp_path_factory):
    return OrcTables(hms, lake_database, tmp_path_factory.mktemp("orc"))
