"""catalog-site.xml, and finding hive-site.xml."""

from xml.sax.saxutils import escape

import pytest

from tests.bed.support import LOOPBACK, unique
from tests.bed.tarn import TarnServer

CLASS = "tajo.catalog.store.class"
HIVE = {CLASS: "org.apache.tajo.catalog.store.HCatalogStore"}


def write_site(path, settings):
    path.parent.mkdir(parents=True, exist_ok=True)
    entries = "".join(
        f"<property><name>{name}</name><value>{escape(str(value))}</value></property>\n"
        for name, value in settings.items()
    )
    path.write_text(f'<?xml version="1.0"?>\n<configuration>\n{entries}</configuration>\n')


@pytest.fixture
def configured(tmp_path):
    """A server, not yet started, with no file root and these settings in catalog-site.xml."""

    def make(settings, **environment):
        write_site(tmp_path / "conf/catalog-site.xml", settings)
        environment = {"HIVE_HOME": "", "HIVE_CONF_DIR": ""} | environment
        arguments = ["--conf-dir", tmp_path / "conf"]
        return TarnServer(tmp_path / "server", arguments=arguments, environment=environment)

    return make


@pytest.mark.parametrize("store", [HIVE, {CLASS: "another.package.HiveCatalogStore"}])
def test_hive_home_alone_reaches_hive_tables(configured, tmp_path, metastore, hms, name, store):
    write_site(
        tmp_path / "hive/conf/hive-site.xml",
        {"hive.metastore.uris": metastore.uri, "hive.metastore.warehouse.dir": metastore.warehouse},
    )
    environment = {"HIVE_HOME": str(tmp_path / "hive"), "HIVE_JDBC_DRIVER_DIR": "/nowhere"}
    with configured(store, **environment) as server, server.connect() as client:
        assert client.one("SELECT CURRENT_CATALOG(), DATABASE()") == ("hive", "default")
        client.execute(f"CREATE TABLE {name} (n INT) STORED AS PARQUET")
        assert hms.find_table("default", name)
        with server.connect() as second:
            second.execute(f"INSERT INTO {name} VALUES (7)")
        assert client.one(f"SELECT n FROM {name}") == 7
        client.execute(f"DROP TABLE {name}")


def test_hive_conf_dir_comes_first_and_gives_kerberos_and_timeouts(configured, tmp_path):
    write_site(
        tmp_path / "other/hive-site.xml",
        {
            "hive.metastore.uris": f"thrift://{LOOPBACK}:1,thrift://{LOOPBACK}:2",
            "hive.metastore.client.socket.timeout": "5min",
            "hive.metastore.sasl.enabled": "true",
            "hive.metastore.kerberos.principal": "hive/_HOST@LAKE",
            "hive.metastore.client.kerberos.principal": "tarn@LAKE",
            "hive.metastore.kerberos.keytab.file": tmp_path / "keytab",
        },
    )
    environment = {"HIVE_CONF_DIR": str(tmp_path / "other"), "HIVE_HOME": str(tmp_path)}
    server = configured(HIVE, KRB5_CONFIG=str(tmp_path / "krb5.conf"), **environment)
    with server, server.connect() as client:
        assert client.one("SHOW CREATE CATALOG hive")[1].split("\n  ")[2:] == [
            f"URI = 'thrift://{LOOPBACK}:1,thrift://{LOOPBACK}:2',",
            "PRINCIPAL = 'tarn@LAKE',",
            f"KEYTAB = '{tmp_path}/keytab',",
            f"KRB5CONF = '{tmp_path}/krb5.conf',",
            "HMS_PRINCIPAL = 'hive/_HOST@LAKE',",
            "SOCKET_TIMEOUT = '300000000'\n)",
        ]


@pytest.mark.parametrize("store", ["DerbyStore", "MySQLStore", "MariaDBStore"])
def test_tajo_stores(configured, tmp_path, mariadb_server, store):
    database = unique("tajo")
    settings = {
        CLASS: f"org.apache.tajo.catalog.store.{store}",
        "tajo.warehouse.directory": f"file://{tmp_path}/new/warehouse",
        "tajo.catalog.uri": f"jdbc:mysql://{LOOPBACK}:{mariadb_server.port}/{database}?a=1&b=2",
        "tajo.catalog.connection.id": "root",
    }
    with configured(settings) as server:
        with server.connect() as client:
            client.run("CREATE TABLE t (n INT) STORED AS PARQUET", "INSERT INTO t VALUES (7)")
            client.run("CREATE USER plain", "CREATE USER homed", "GRANT ALL ON *.* TO homed")
            client.execute("ALTER USER homed DEFAULT CATALOG internal")
            assert "catalog-site.xml" in client.error("DROP CATALOG tajo").message
            assert client.error("ALTER CATALOG tajo SET PROPERTIES (READ_ONLY = 1)").code == 1290
        with server.restart().connect() as client:
            assert client.one("SELECT CURRENT_CATALOG(), n FROM t") == ("tajo", 7)
        for user in ("plain", "homed"):
            with server.connect(user=user) as client:
                assert client.one("SELECT CURRENT_CATALOG()") == "internal"
    assert any((tmp_path / "new/warehouse/t").iterdir())
    with mariadb_server.connect() as client:
        assert (database in client.column("SHOW DATABASES")) == (store != "DerbyStore")


@pytest.mark.parametrize(
    ("settings", "has_home", "words"),
    [
        (HIVE, True, "needs a metastore service"),
        (HIVE, False, "set HIVE_HOME or HIVE_CONF_DIR"),
        ({CLASS: "a.OracleStore"}, False, "does not support the store 'OracleStore'"),
        ({CLASS: "DerbyStore"}, False, "give tajo.warehouse.directory"),
        ({CLASS: "MySQLStore", "tajo.warehouse.directory": "hdfs://localhost/w"}, False, "jdbc:"),
    ],
)
def test_start_up_says_what_is_missing(configured, tmp_path, settings, has_home, words):
    write_site(tmp_path / "hive/conf/hive-site.xml", {"javax.jdo.option.ConnectionURL": "jdbc:x"})
    server = configured(settings, HIVE_HOME=str(tmp_path / "hive") if has_home else "")
    with pytest.raises(AssertionError, match=f"(?s)exited with 1.*catalog-site.xml.*{words}"):
        server.start()
