"""The engines that Tarn is compared with, each set up for speed on one machine."""

import json
import os
import time
import urllib.request

from tests.bed.service import JavaService
from tests.bed.spark import Spark
from tests.bed.support import LOOPBACK
from tests.matrix.downloads import conda_prefix


class TunedSpark(Spark):
    """With the compiler, code generation, adaptive plans and caches that the tests turn off."""

    compiler_options = ("-XX:+UseParallelGC",)

    def __init__(self, folder, metastore):
        processors = len(os.sched_getaffinity(0))
        settings = {
            "spark.master": f"local[{processors}]",
            "spark.driver.memory": "6g",
            "spark.sql.adaptive.enabled": "true",
            "spark.sql.codegen.wholeStage": "true",
            "spark.sql.shuffle.partitions": 4 * processors,
            "spark.sql.catalog.iceberg.cache-enabled": "true",
            "spark.sql.filesourceTableRelationCacheSize": "1000",
            "spark.sql.hive.filesourcePartitionFileCacheSize": 250_000_000,
        }
        super().__init__(folder, metastore, settings=settings)


class Trino(JavaService):
    """One node, with the catalogs `hive` and `iceberg` on the metastore."""

    compiler_options = ("-XX:+UseG1GC", "-XX:G1HeapRegionSize=32M")

    def __init__(self, folder, metastore):
        super().__init__(folder)
        self.metastore = metastore
        self.prefix = conda_prefix("trino-server", 434)
        self.home = self.prefix / "opt/trino-server"
        self.uri = f"http://{LOOPBACK}:{self.port}"

    def prepare(self):
        super().prepare()
        for name in ("plugin", "catalog"):
            (self.folder / name).mkdir()
        for name in ("hive", "iceberg"):
            (self.folder / "plugin" / name).symlink_to(self.home / "plugin" / name)
            (self.folder / f"catalog/{name}.properties").write_text(
                f"connector.name={name}\nhive.metastore.uri={self.metastore.uri}\n"
            )
        settings = {
            "node.environment": "bench",
            "node.internal-address": LOOPBACK,
            "node.bind-ip": LOOPBACK,
            "http-server.http.port": self.port,
            "http-server.log.enabled": "false",
            "discovery.uri": self.uri,
            "plugin.dir": self.folder / "plugin",
            "catalog.config-dir": self.folder / "catalog",
            "query.max-memory-per-node": "7GB",
        }
        lines = (f"{key}={value}\n" for key, value in settings.items())
        (self.folder / "config.properties").write_text("".join(lines))

    def environment(self):
        return super().environment() | {"AWS_EC2_METADATA_DISABLED": "true"}

    def command(self):
        return [
            self.prefix / "lib/jvm/bin/java",
            *self.java_options(),
            *("-Xmx10g", "-Djdk.attach.allowAttachSelf=true"),
            f"-Dconfig={self.folder / 'config.properties'}",
            *("-cp", self.home / "lib/*", "io.trino.server.TrinoServer"),
        ]

    def ready(self):
        if "SERVER STARTED" not in self.log_path.read_text(errors="replace"):
            return False
        # No call tells when the scheduler has heard of the node's catalogs. It looks every 5 s.
        time.sleep(15)
        return True

    def rows(self, catalog, database, sql):
        """Through Trino's own HTTP protocol. Decimals and dates come as text."""
        headers = {"X-Trino-User": "bench", "X-Trino-Catalog": catalog, "X-Trino-Schema": database}
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        reply, body, rows = {"nextUri": f"{self.uri}/v1/statement"}, sql.encode(), []
        while "nextUri" in reply:
            with opener.open(urllib.request.Request(reply["nextUri"], body, headers)) as response:
                reply, body = json.load(response), None
            rows += map(tuple, reply.get("data", []))
        if "error" in reply:
            raise RuntimeError(f"Trino: {reply['error']['message']}")
        return rows
