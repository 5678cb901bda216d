"""Iceberg tables that Tarn writes and Spark checks."""

import pytest

from tests.iceberg_writes.support import Table


@pytest.fixture
def table(lake, spark, hms, name):
    return Table(lake, spark, hms, name)
