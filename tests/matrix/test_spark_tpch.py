"""TPC-H's queries give the same rows here and on a Spark cluster with two worker processes."""

from contextlib import ExitStack

import pytest

from tests.bed.spark_thrift import SparkMaster, SparkThrift, SparkWorker
from tests.offload.setting import assert_same_on_spark, offloading
from tests.tpch.queries import QUERIES
from tests.tpch.tables import create_tables, generate

SCALE = 0.02
WORKERS = 2

pytestmark = pytest.mark.timeout(900)


@pytest.fixture(scope="session")
def metastore(services):
    """The usual one, in place of one for each release."""
    return services.metastore


@pytest.fixture(scope="session")
def file_roots(services, tmp_path_factory):
    return [services.warehouse, tmp_path_factory.getbasetemp()]


@pytest.fixture(scope="module")
def cluster(services, tmp_path_factory):
    folder = tmp_path_factory.mktemp
    with ExitStack() as running:
        master = running.enter_context(SparkMaster(folder("master")))
        for _ in range(WORKERS):
            running.enter_context(SparkWorker(folder("worker"), master))
        thrift = running.enter_context(
            SparkThrift(folder("thrift"), services.metastore, master=master)
        )
        thrift.wait_for_executors(WORKERS)
        yield thrift


@pytest.fixture(scope="module")
def client(module_server, services, cluster, spark, lake_database, tmp_path_factory):
    create_tables(spark, lake_database, generate(tmp_path_factory.mktemp("tpch"), SCALE), "parquet")
    with offloading(module_server, services.metastore, cluster.uri, lake_database) as connection:
        yield connection


@pytest.mark.parametrize("number", range(1, 23))
def test_same_rows(client, number):
    assert_same_on_spark(client, QUERIES[number])


def test_both_workers_take_part(client, cluster):
    assert_same_on_spark(client, QUERIES[21])
    executors = [entry for entry in cluster.report("executors") if entry["id"] != "driver"]
    assert [entry["completedTasks"] > 0 for entry in executors] == [True] * WORKERS
