"""A real Hive Metastore 2.3, run from pyspark's jars on Derby, and a stock Thrift client for it."""

import importlib.metadata
import shutil
import subprocess
import tempfile
from pathlib import Path

from pymetastore.hive_metastore import ThriftHiveMetastore, ttypes
from thrift.protocol.TBinaryProtocol import TBinaryProtocolAccelerated
from thrift.transport import TSocket, TTransport

from tests.bed.service import SPARK_HOME, JavaService
from tests.bed.support import CACHE, LOOPBACK, file_lock, unique

_CLASS_PATH = SPARK_HOME / "jars/*"


class MetastoreClient(ThriftHiveMetastore.Client):
    """The generated Thrift client, to see the metastore as another engine does."""

    def __init__(self, port):
        self.transport = TTransport.TBufferedTransport(TSocket.TSocket(LOOPBACK, port), 65536)
        self.transport.open()
        super().__init__(TBinaryProtocolAccelerated(self.transport))

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.transport.close()

    def find_table(self, database, table):
        """The table, or None if there is none."""
        try:
            return self.get_table(database, table)
        except ttypes.NoSuchObjectException:
            return None

    def create_fresh_database(self, prefix="lake"):
        name = unique(prefix)
        self.create_database(ttypes.Database(name=name, parameters={}))
        return name


class Metastore(JavaService):
    """Keeps its port and contents across restarts. `settings` are Hive's configuration keys."""

    def __init__(self, folder, warehouse=None, port=None, settings=None):
        super().__init__(folder, port)
        self.warehouse = Path(warehouse or self.folder / "warehouse")
        self.uri = f"thrift://{LOOPBACK}:{self.port}"
        self.store = self.folder / "derby"
        self.settings = {
            "javax.jdo.option.ConnectionURL": f"jdbc:derby:{self.store};create=true",
            "datanucleus.schema.autoCreateAll": "true",
            "datanucleus.connectionPoolingType": "HikariCP",
            "hive.metastore.schema.verification": "false",
            "hive.metastore.warehouse.dir": f"file:{self.warehouse}",
            "hive.metastore.server.min.threads": "4",
            # Derby finds a deadlock between concurrent calls after 20 s by default.
            "derby.locks.deadlockTimeout": "1",
            "hive.hmshandler.retry.interval": "100ms",
        } | (settings or {})

    def connect(self):
        return MetastoreClient(self.port)

    def prepare(self):
        super().prepare()
        self.warehouse.mkdir(parents=True, exist_ok=True)
        if not self.store.exists():
            self.create_store()

    def create_store(self):
        shutil.copytree(_empty_store(), self.store)

    def command(self):
        settings = [f"-D{key}={value}" for key, value in self.settings.items()]
        main = "org.apache.hadoop.hive.metastore.HiveMetaStore"
        options = ["-Xmx1g", *self.java_options(), *settings, "-cp", _CLASS_PATH]
        return ["java", *options, main, "-p", self.port]


class _SchemaMaker(Metastore):
    """A metastore that starts from nothing. pyspark ships no schema scripts."""

    def __init__(self, folder):
        # This flag creates the lock tables, but also makes the server reject Iceberg's locks.
        super().__init__(folder, settings={"hive.in.tez.test": "true"})

    def create_store(self):
        """Leaves it to Derby."""


def _touch_every_table(client):
    """The metastore creates its SQL tables on first use, which deadlocks under concurrent calls."""
    client.get_open_txns()
    database = client.create_fresh_database()
    storage = ttypes.StorageDescriptor(
        cols=[ttypes.FieldSchema("a", "int")], serdeInfo=ttypes.SerDeInfo(parameters={})
    )
    keys = [ttypes.FieldSchema("p", "int")]
    client.create_table(
        ttypes.Table(tableName="t", dbName=database, sd=storage, partitionKeys=keys, parameters={})
    )
    client.append_partition(database, "t", ["1"])
    client.get_current_notificationEventId()
    client.drop_table(database, "t", True)
    client.drop_database(database, True, True)


def _forget_default_database(store):
    """Each copy of the store then makes its own, in its own warehouse."""
    result = subprocess.run(
        ["java", "-cp", _CLASS_PATH, "org.apache.derby.tools.ij"],
        input=f"CONNECT 'jdbc:derby:{store}'; DELETE FROM DBS; EXIT;",
        cwd=store.parent,
        capture_output=True,
        text=True,
    )
    assert "1 row inserted/updated/deleted" in result.stdout, result.stdout + result.stderr


def _empty_store():
    """A Derby database with the metastore's whole schema, made once and kept in the cache."""
    store = CACHE / f"metastore-schema-{importlib.metadata.version('pyspark')}"
    with file_lock(store):
        if not store.exists():
            with tempfile.TemporaryDirectory(dir=CACHE) as folder:
                with _SchemaMaker(folder) as maker, maker.connect() as client:
                    _touch_every_table(client)
                _forget_default_database(maker.store)
                maker.store.rename(store)
    return store
