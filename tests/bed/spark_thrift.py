"""Spark's Thrift server, alone or on a standalone cluster, with or without Kerberos."""

import json
import urllib.request

from tests.bed.service import SPARK_HOME
from tests.bed.spark import Spark
from tests.bed.support import LOOPBACK, free_port, wait_until


class SparkThrift(Spark):
    """`master` is a SparkMaster, or None to run jobs in this process."""

    def __init__(self, folder, metastore, port=None, settings=None, master=None, kdc=None):
        super().__init__(folder, metastore, port)
        self.uri = f"thrift://{LOOPBACK}:{self.port}"
        self.ui_port = free_port()
        self.krb5_conf = kdc.krb5_conf if kdc else "/dev/null"
        hive = {"thrift.port": self.port, "thrift.bind.host": LOOPBACK, "enable.doAs": "false"}
        self.settings |= {
            "spark.driver.memory": "2g",
            "spark.ui.enabled": "true",
            "spark.ui.port": self.ui_port,
            "spark.hadoop.hive.server2.logging.operation.enabled": "false",
        }
        if master:
            self.settings |= {
                "spark.master": master.url,
                "spark.executor.memory": "1g",
                "spark.executor.extraClassPath": self.settings["spark.driver.extraClassPath"],
                "spark.executor.extraJavaOptions": " ".join(
                    [
                        *self.compiler_options,
                        "-Duser.timezone=UTC",
                        "-Djava.net.preferIPv4Stack=true",
                    ]
                ),
                "spark.sql.shuffle.partitions": "2",
                "spark.locality.wait": "0",
            }
        if kdc:
            service = kdc.add("spark/localhost")
            self.uri = f"thrift://localhost:{self.port};principal=spark/_HOST@{kdc.realm}"
            self.settings["spark.hadoop.hadoop.security.authentication"] = "kerberos"
            hive |= {
                "authentication": "KERBEROS",
                "authentication.kerberos.principal": service["PRINCIPAL"],
                "authentication.kerberos.keytab": service["KEYTAB"],
                "thrift.sasl.qop": "auth-conf",
            }
        self.settings |= {f"spark.hadoop.hive.server2.{key}": value for key, value in hive.items()}
        self.settings |= settings or {}

    def java_options(self):
        return [*super().java_options(), f"-Djava.security.krb5.conf={self.krb5_conf}"]

    def command(self):
        return [*super().command()[:-1], "org.apache.spark.sql.hive.thriftserver.HiveThriftServer2"]

    def report(self, topic):
        """What Spark's status API says of a topic, such as "jobs" or "executors"."""
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        base = f"http://{LOOPBACK}:{self.ui_port}/api/v1/applications"
        application = json.load(opener.open(base))[0]["id"]
        return json.load(opener.open(f"{base}/{application}/{topic}"))

    def wait_for_executors(self, count):
        wait_until(lambda: len(self.report("executors")) > count, "Spark's executors", 300, 0.5)


class _Daemon(Spark):
    """One process of a standalone cluster."""

    def __init__(self, folder, kind, *arguments):
        super(Spark, self).__init__(folder)
        self.arguments = [
            f"org.apache.spark.deploy.{kind}",
            "--host",
            LOOPBACK,
            "--port",
            self.port,
        ]
        self.arguments += ["--webui-port", free_port(), *arguments]

    def command(self):
        options = ["-Xmx512m", "-Dspark.master.rest.enabled=false", *self.java_options()]
        return ["java", *options, "-cp", SPARK_HOME / "jars/*", *self.arguments]

    def environment(self):
        return super().environment() | {"SPARK_SCALA_VERSION": "2.13"}


class SparkMaster(_Daemon):
    def __init__(self, folder):
        super().__init__(folder, "master.Master")
        self.url = f"spark://{LOOPBACK}:{self.port}"


class SparkWorker(_Daemon):
    def __init__(self, folder, master):
        options = ["--cores", 1, "--memory", "1g", "--work-dir", "work"]
        super().__init__(folder, "worker.Worker", *options, master.url)
