"""Spark with Hive support and Iceberg, as a Spark Connect server: one warm JVM for every test."""

import sys
from contextlib import contextmanager

from tests.bed.service import SPARK_HOME, JavaService
from tests.bed.support import CACHE, LOOPBACK

_ICEBERG = "org.apache.iceberg.spark"

_SETTINGS = {
    "spark.master": "local[2]",
    "spark.driver.memory": "3g",
    "spark.driver.host": LOOPBACK,
    "spark.connect.grpc.binding.address": LOOPBACK,
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.catalogImplementation": "hive",
    "spark.sql.session.timeZone": "UTC",
    "spark.hadoop.hive.exec.dynamic.partition.mode": "nonstrict",
    "spark.sql.extensions": f"{_ICEBERG}.extensions.IcebergSparkSessionExtensions",
    "spark.sql.catalog.iceberg": f"{_ICEBERG}.SparkCatalog",
    "spark.sql.catalog.iceberg.type": "hive",
    # Tarn and the tests change tables behind Spark's back, so it must remember nothing.
    "spark.sql.catalog.iceberg.cache-enabled": "false",
    "spark.sql.filesourceTableRelationCacheSize": "0",
    "spark.sql.hive.filesourcePartitionFileCacheSize": "0",
    # On tiny data, planning and compiling cost more than running.
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.cache.maxEntries": "2000",
    "spark.sql.ui.explainMode": "simple",
    "spark.sql.ui.retainedExecutions": "10",
    "spark.ui.retainedJobs": "10",
    "spark.ui.retainedStages": "10",
}


class Spark(JavaService):
    """Hive tables are `db.t`, and Iceberg tables in the same metastore are `iceberg.db.t`."""

    def __init__(self, folder, metastore, port=None, settings=None):
        super().__init__(folder, port)
        self.settings = {
            **_SETTINGS,
            "spark.connect.grpc.binding.port": self.port,
            "spark.hadoop.hive.metastore.uris": metastore.uri,
            "spark.hadoop.hive.exec.scratchdir": self.folder / "tmp/hive",
            "spark.sql.catalog.iceberg.uri": metastore.uri,
            "spark.sql.warehouse.dir": f"file:{metastore.warehouse}",
            "spark.driver.extraClassPath": CACHE / "jars/spark/*",
            **(settings or {}),
        }

    def command(self):
        command = [SPARK_HOME / "bin/spark-submit"]
        command += ["--driver-java-options", " ".join(self.java_options())]
        for key, value in self.settings.items():
            command += ["--conf", f"{key}={value}"]
        return [*command, "--class", "org.apache.spark.sql.connect.service.SparkConnectServer"]

    def environment(self):
        return super().environment() | {
            "SPARK_HOME": str(SPARK_HOME),
            "SPARK_LOCAL_IP": LOOPBACK,
            "PYSPARK_PYTHON": sys.executable,
            "LC_ALL": "C.UTF-8",
        }

    @contextmanager
    def session(self, database=None):
        """A session with its own settings, temporary views and current database."""
        # Importing pyspark takes a second, which runs that need no Spark should not pay.
        from pyspark.sql.connect.session import SparkSession

        if not self.ready():
            raise RuntimeError(f"Spark is not running; see {self.log_path}")
        session = SparkSession.builder.remote(f"sc://{LOOPBACK}:{self.port}").create()
        try:
            if database:
                session.sql(f"USE {database}")
            yield session
        finally:
            session.stop()


def spark_rows(session, sql):
    """A query's result as a list of tuples, like `Client.rows`."""
    return [tuple(row) for row in session.sql(sql).collect()]
