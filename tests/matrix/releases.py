"""The metastore releases of the matrix, and how to start each."""

import subprocess
from dataclasses import dataclass, field

from tests.bed.metastore import Metastore
from tests.matrix import downloads

_HIVE = "org.apache.hive"
_ALONE = ["*"]

# Without hive-exec, a standalone metastore needs these in place of classes that live there.
_PACKAGE = "org.apache.hadoop.hive.metastore"
_STANDALONE = {
    "metastore.expression.proxy": f"{_PACKAGE}.DefaultPartitionExpressionProxy",
    "metastore.task.threads.always": f"{_PACKAGE}.events.EventCleanerTask",
    "metastore.task.threads.remote": f"{_PACKAGE}.events.EventCleanerTask",
}


def _libraries(hadoop, derby="10.14.2.0"):
    return {
        f"org.apache.derby:derby:{derby}": [],
        f"org.apache.derby:derbytools:{derby}": [],
        f"org.apache.hadoop:hadoop-common:{hadoop}": ["jdk.tools"],
        f"org.apache.hadoop:hadoop-hdfs:{hadoop}": _ALONE,
        f"org.apache.hadoop:hadoop-hdfs-client:{hadoop}": _ALONE,
        f"org.apache.hadoop:hadoop-mapreduce-client-core:{hadoop}": _ALONE,
    }


@dataclass
class Release:
    version: str
    java: int
    schema: str
    artifacts: dict
    settings: dict = field(default_factory=dict)
    schema_changes: str = ""


RELEASES = [
    Release(
        "1.2.2",
        java=8,
        schema="1.2.0",
        artifacts={
            f"{_HIVE}:hive-metastore:1.2.2": ["org.apache.hadoop"],
            f"{_HIVE}:hive-exec:1.2.2": _ALONE,
            **_libraries("2.8.5"),
        },
        settings={"datanucleus.connectionPoolingType": "BONECP"},
    ),
    Release(
        "3.1.3",
        java=8,
        schema="3.1.0",
        artifacts={
            f"{_HIVE}:hive-standalone-metastore:3.1.3": ["org.apache.hadoop"],
            **_libraries("3.1.0"),
        },
        settings=_STANDALONE,
    ),
    Release(
        "4.0.1",
        java=8,
        schema="4.0.0",
        artifacts={
            f"{_HIVE}:hive-standalone-metastore-server:4.0.1": ["org.apache.hadoop"],
            **_libraries("3.3.6"),
        },
        settings=_STANDALONE,
    ),
    # hive-exec holds the whole server. Its libraries are 4.0.1's, but for the three that changed,
    # and DataNucleus adds the columns that the schema has gained since.
    Release(
        "4.2.0",
        java=21,
        schema="4.0.0",
        artifacts={
            f"{_HIVE}:hive-exec:4.2.0": _ALONE,
            "org.datanucleus:datanucleus-api-jdo:6.0.3": [],
            "org.datanucleus:datanucleus-core:6.0.10": [],
            "org.datanucleus:datanucleus-rdbms:6.0.10": [],
            f"{_HIVE}:hive-standalone-metastore-server:4.0.1": ["org.apache.hadoop"],
            **_libraries("3.4.1"),
        },
        settings=_STANDALONE | {"datanucleus.schema.autoCreateAll": "true"},
        schema_changes="".join(
            f"ALTER TABLE {table} DROP COLUMN {column};\n"
            for table, more in [("TAB_COL_STATS", []), ("PART_COL_STATS", ["PARTITION_NAME"])]
            for column in ["CAT_NAME", "DB_NAME", "TABLE_NAME", *more]
        ),
    ),
]


class ReleasedMetastore(Metastore):
    """A metastore of one release, on a new Derby database."""

    def __init__(self, release, folder):
        settings = {"datanucleus.schema.autoCreateAll": "false"} | release.settings
        super().__init__(folder, settings=settings)
        self.release = release
        self.java = downloads.java_home(release.java) / "bin/java"
        folder = downloads.jars(f"hive-{release.version}", release.artifacts)
        # Of two copies of a class, the release's own must come first.
        jars = sorted(folder.glob("*.jar"), key=lambda jar: (release.version not in jar.name, jar))
        borrowed = [
            jar for jar in folder.glob("hive-standalone*") if release.version not in jar.name
        ]
        self.class_path = ":".join(str(jar) for jar in jars if jar not in borrowed)

    def create_store(self):
        script = downloads.derby_schema(self.release.schema) + self.release.schema_changes
        result = subprocess.run(
            [self.java, "-Dderby.system.durability=test", "-cp", self.class_path]
            + ["org.apache.derby.tools.ij"],
            input=f"CONNECT 'jdbc:derby:{self.store};create=true';\n{script}\nEXIT;",
            cwd=self.folder,
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stderr
        assert "\nERROR " not in result.stdout, result.stdout[result.stdout.find("\nERROR ") :]

    def command(self):
        command = super().command()
        command[0] = self.java
        command[command.index("-cp") + 1] = self.class_path
        return command
