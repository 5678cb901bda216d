"""Seeded histories of writes, deletes, schema and spec changes and upgrades, against Spark."""

import os

import pytest

from tests.iceberg.histories import check_history

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("seed", range(int(os.environ.get("TARN_HISTORIES", "2"))))
def test_a_random_history_reads_as_in_spark(tree_table, seed):
    check_history(tree_table, seed, rounds=3)
