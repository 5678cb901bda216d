"""Real HDFS clusters, with or without Kerberos, and a Kerberised Hive Metastore."""

import hashlib
import socket
import subprocess
import tempfile
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from xml.sax.saxutils import escape

from tests.bed.kdc import Kdc
from tests.bed.metastore import Metastore
from tests.bed.service import SPARK_HOME, JavaService
from tests.bed.support import CACHE, LOOPBACK, file_lock, free_port, tail

PROTECTIONS = ("authentication", "integrity", "privacy")

_JARS = f"{SPARK_HOME}/jars/*:{CACHE}/jars/hadoop/*"

_SETTINGS = {
    "dfs.blocksize": 1 << 20,
    "dfs.namenode.fs-limits.min-block-size": 512,
    "dfs.ls.limit": 7,
    "dfs.heartbeat.interval": 1,
    "dfs.datanode.hostname": LOOPBACK,
    "dfs.datanode.scan.period.hours": -1,
    "dfs.namenode.redundancy.considerLoad": "false",
    "dfs.namenode.edits.noeditlogchannelflush": "true",
    "dfs.ha.tail-edits.period": 1,
    "fs.trash.interval": 60,
    "ipc.client.connect.max.retries": 0,
    "hadoop.security.group.mapping": "org.apache.hadoop.security.NullGroupsMapping",
}


def write_site_file(path, settings):
    entries = [
        f"  <property><name>{key}</name><value>{escape(str(value))}</value></property>\n"
        for key, value in settings.items()
    ]
    path.write_text(f"<configuration>\n{''.join(entries)}</configuration>\n")
    return path


def _class_path():
    """Compiles the classes in java/ once for each version of them."""
    sources = sorted(Path(__file__).with_name("java").glob("*.java"))
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
    classes = CACHE / "classes" / digest[:16]
    with file_lock(classes):
        if not classes.exists():
            made = tempfile.mkdtemp(dir=classes.parent)
            command = ["javac", "-proc:none", "-nowarn", "-cp", _JARS, "-d", made, *sources]
            subprocess.run(command, check=True)
            Path(made).rename(classes)
    return f"{classes}:{_JARS}"


def _kerberos_settings(principal):
    return {
        "hadoop.security.authentication": "kerberos",
        "hadoop.security.auth_to_local": "RULE:[1:$1] RULE:[2:$1]",
        "hadoop.rpc.protection": ",".join(PROTECTIONS),
        "dfs.data.transfer.protection": ",".join(PROTECTIONS),
        "dfs.namenode.kerberos.principal": principal,
    }


class Hadoop(JavaService):
    """A JVM for clusters. Hadoop has Kerberos on or off for a whole process: `kdc` decides."""

    def __init__(self, folder, kdc=None):
        super().__init__(folder)
        self.krb5_conf = kdc.krb5_conf if kdc else "/dev/null"
        self.settings = dict(_SETTINGS)
        if kdc:
            service, web = kdc.add("hdfs/localhost"), kdc.add("HTTP/localhost")
            self.settings |= _kerberos_settings(service["PRINCIPAL"]) | {
                "dfs.namenode.keytab.file": service["KEYTAB"],
                "dfs.datanode.kerberos.principal": service["PRINCIPAL"],
                "dfs.datanode.keytab.file": service["KEYTAB"],
                "dfs.web.authentication.kerberos.principal": web["PRINCIPAL"],
                "dfs.web.authentication.kerberos.keytab": web["KEYTAB"],
                "dfs.block.access.token.enable": "true",
                # Else the web pages, which no test uses, would need certificates.
                "ignore.secure.ports.for.testing": "true",
                "hadoop.proxyuser.hive.hosts": "*",
                "hadoop.proxyuser.hive.users": "*",
            }

    def command(self):
        options = ["-Xmx1g", f"-Djava.security.krb5.conf={self.krb5_conf}", *self.java_options()]
        return ["java", *options, "-cp", _class_path(), "Clusters", self.port]


class Cluster:
    """With two NameNodes, `name` is its name service, and the first is the active one."""

    def __init__(self, hadoop, name, name_nodes=1, data_nodes=1, settings=None):
        self.hadoop = hadoop
        self.name = name
        self.addresses = [f"{LOOPBACK}:{free_port()}" for _ in range(name_nodes)]
        self.url = f"hdfs://{self.addresses[0]}"
        self.ha_keys = {
            "dfs.nameservices": name,
            f"dfs.ha.namenodes.{name}": ", ".join(f"nn{i}" for i in range(name_nodes)),
            f"dfs.ha.automatic-failover.enabled.{name}": "true",
            f"dfs.client.failover.proxy.provider.{name}": (
                "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider"
            ),
        } | {f"dfs.namenode.rpc-address.{name}.nn{i}": a for i, a in enumerate(self.addresses)}
        site = write_site_file(hadoop.folder / f"{name}.xml", hadoop.settings | (settings or {}))
        self.order("start", site, data_nodes, *(a.split(":")[1] for a in self.addresses))

    def order(self, *words):
        """One of the verbs in Clusters.java."""
        with socket.create_connection((LOOPBACK, self.hadoop.port), timeout=300) as connection:
            connection.sendall("\t".join(map(str, (self.name, *words))).encode() + b"\n")
            reply = connection.makefile(encoding="utf-8").read()
        assert reply.startswith("ok "), reply or tail(self.hadoop.log_path)
        return reply[3:]

    def shell(self, *arguments):
        """Runs `hdfs dfs` as the superuser."""
        assert self.order("shell", *arguments) == "0", tail(self.hadoop.log_path, 1000)

    def exists(self, path):
        return self.order("shell", "-test", "-e", path) == "0"

    def make_folder(self, path, owner, mode="755"):
        self.shell("-mkdir", "-p", path)
        self.shell("-chown", "-R", owner, path)
        self.shell("-chmod", mode, path)

    def download(self, folder):
        """The contents of each file under the folder, as Hadoop's client reads them."""
        with tempfile.TemporaryDirectory() as local:
            copy = Path(local) / "copy"
            self.shell("-get", folder, copy)
            files = (path for path in copy.rglob("*") if path.is_file())
            return {str(path.relative_to(copy)): path.read_bytes() for path in files}


class KerberisedMetastore(Metastore):
    """Has a port for each protection level, and keeps its warehouse in a Kerberised cluster."""

    def __init__(self, folder, kdc, cluster):
        super().__init__(folder)
        self.ports = dict(zip(PROTECTIONS, (free_port(), free_port(), self.port), strict=True))
        self.krb5_conf = kdc.krb5_conf
        service = kdc.add("hive/localhost")
        self.settings |= {
            "hive.metastore.sasl.enabled": "true",
            "hive.metastore.kerberos.principal": service["PRINCIPAL"],
            "hive.metastore.kerberos.keytab.file": service["KEYTAB"],
            "hive.metastore.warehouse.dir": f"hdfs://{cluster.name}/warehouse",
        }
        principal = cluster.hadoop.settings["dfs.namenode.kerberos.principal"]
        self.site = _SETTINGS | _kerberos_settings(principal) | cluster.ha_keys
        cluster.make_folder("/warehouse", "hive", "777")

    def command(self):
        write_site_file(self.folder / "core-site.xml", self.site)
        options = [f"-D{key}={value}" for key, value in self.settings.items()]
        options += ["-Xmx1g", f"-Djava.security.krb5.conf={self.krb5_conf}", *self.java_options()]
        ports = [f"{level}={port}" for level, port in self.ports.items()]
        return ["java", *options, "-cp", f"{self.folder}:{_class_path()}", "Metastores", *ports]


class Lakes:
    """The clusters and Kerberos services that tests share. Each starts when it is first used."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.started = ExitStack()

    def _start(self, kind, name, *arguments):
        return self.started.enter_context(kind(self.folder / name, *arguments))

    @cached_property
    def kdc(self):
        return self._start(Kdc, "kdc", "LAKE.TEST")

    @cached_property
    def open(self):
        """Without Kerberos, and with a key provider for encryption zones."""
        keys = {"hadoop.security.key.provider.path": f"jceks://file{self.folder}/keys.jks"}
        return Cluster(self._start(Hadoop, "open"), "open", 2, 3, keys)

    @cached_property
    def impatient(self):
        """Its DataNode gives up on a writer that is silent for three seconds."""
        return Cluster(self.open.hadoop, "impatient", settings={"dfs.client.socket-timeout": 3000})

    @cached_property
    def _kerberised_hadoop(self):
        return self._start(Hadoop, "kerberised", self.kdc)

    @cached_property
    def secure(self):
        """Lets the client choose each protection level, and uses AES for privacy."""
        settings = {"dfs.encrypt.data.transfer.cipher.suites": "AES/CTR/NoPadding"}
        return Cluster(self._kerberised_hadoop, "secure", 2, 2, settings)

    @cached_property
    def strict(self):
        """Encrypts everything, and data with DIGEST-MD5's own cipher."""
        settings = {"hadoop.rpc.protection": "privacy", "dfs.encrypt.data.transfer": "true"}
        return Cluster(self._kerberised_hadoop, "strict", settings=settings)

    @cached_property
    def metastore(self):
        return self._start(KerberisedMetastore, "metastore", self.kdc, self.secure)
