"""Iceberg tables: made by hand in a FILESYSTEM catalog, or by Spark in the metastore."""

import pytest

from tests.bed.support import unique
from tests.iceberg.builder import HandMadeTable
from tests.iceberg.support import SparkTable


@pytest.fixture(scope="module")
def tree(server, tmp_path_factory):
    """A connection in the database `db` of a FILESYSTEM catalog, which is `tree.folder`."""
    warehouse = tmp_path_factory.mktemp("warehouse")
    (warehouse / "db").mkdir()
    with server.connect() as client:
        client.catalog, client.folder = unique("tree"), warehouse / "db"
        client.run(
            f"CREATE EXTERNAL CATALOG {client.catalog} "
            f"PROPERTIES (TYPE = 'filesystem', WAREHOUSE = 'file:{warehouse}')",
            f"USE {client.catalog}.db",
        )
        yield client
        client.execute(f"DROP CATALOG {client.catalog}")


@pytest.fixture
def make(tree):
    """Makes a `HandMadeTable` in `tree`."""

    def make(*arguments, **options):
        return HandMadeTable(tree.folder / unique(), *arguments, **options)

    return make


@pytest.fixture
def table(spark, lake, name):
    return SparkTable(spark, lake, name)


@pytest.fixture
def tree_table(spark, tree, name):
    """In Spark's Hadoop catalog, since a metastore refuses to drop or move most columns."""
    prefix = f"spark.sql.catalog.{tree.catalog}"
    spark.conf.set(prefix, "org.apache.iceberg.spark.SparkCatalog")
    spark.conf.set(f"{prefix}.type", "hadoop")
    spark.conf.set(f"{prefix}.warehouse", f"file:{tree.folder.parent}")
    return SparkTable(spark, tree, name, f"{tree.catalog}.db")
