"""A store in MariaDB: several servers at once, and its faults."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pymysql
import pytest

from tests.bed.mariadb import MariaDb
from tests.bed.support import LOOPBACK, free_port, unique
from tests.stores.conftest import create_catalog, mysql_store


@pytest.fixture
def shared(server, fresh_server, mariadb_server, tmp_path):
    """A connection to each of two servers, in the same database of one store."""
    database = unique("store")
    keys = mysql_store(mariadb_server.port, database)
    with ExitStack() as stack:
        clients = [stack.enter_context(each.connect()) for each in (server, fresh_server)]
        for client in clients:
            client.catalog = create_catalog(client, WAREHOUSE=tmp_path, **keys)
            client.store = database
        # The first use makes the schema, so the two race for that as well.
        at_once(clients, lambda client, _: client.execute(f"USE {client.catalog}.`default`"))
        yield clients


def at_once(clients, work):
    with ThreadPoolExecutor() as pool:
        return list(pool.map(work, clients, range(len(clients))))


def test_exactly_one_server_wins_each_name(shared):
    def create(client, _):
        won = []
        for number in range(15):
            try:
                client.execute(f"CREATE TABLE t{number} (n INT)")
                won.append(number)
            except pymysql.MySQLError as error:
                assert error.args[0] == 1050
        return won

    first, second = at_once(shared, create)
    assert sorted(first + second) == list(range(15))
    assert shared[0].column("SHOW TABLES") == shared[1].column("SHOW TABLES")


@pytest.mark.parametrize("kind", ["STORED BY ICEBERG", "PARTITIONED BY (k INT) STORED AS PARQUET"])
def test_concurrent_writers_lose_and_double_nothing(shared, kind):
    shared[0].execute(f"CREATE TABLE t (n INT{'' if 'PARTITIONED' in kind else ', k INT'}) {kind}")

    def insert(client, index):
        for number in range(index, 16, 2):
            client.execute(f"INSERT INTO t VALUES ({number}, {number // 4})")

    at_once(shared, insert)
    assert shared[1].column("SELECT n FROM t ORDER BY n") == list(range(16))


def test_many_partitions_span_statements(shared):
    shared[0].execute("CREATE TABLE t (n INT) PARTITIONED BY (k INT)")
    shared[0].execute("ALTER TABLE t ADD " + " ".join(f"PARTITION (k = {k})" for k in range(520)))
    assert len(shared[1].rows("SHOW PARTITIONS t")) == 520
    assert shared[1].one("SELECT COUNT(*) FROM t") == 0


def test_a_change_waits_for_another_and_can_be_killed(shared, mariadb_server):
    client = shared[0]
    with mariadb_server.connect(client.store) as other, ThreadPoolExecutor() as pool:
        other.run("BEGIN", "SELECT * FROM tarn_store FOR UPDATE")
        waiting = pool.submit(client.error, "CREATE TABLE t (n INT)")
        assert shared[1].rows("SHOW TABLES") == []
        with type(client)(client.port) as killer:
            while not waiting.done():
                killer.run(f"KILL QUERY {client.connection.thread_id()}", "DO SLEEP(0.05)")
        assert waiting.result().code == 1317
    client.execute("CREATE TABLE t (n INT)")


def test_a_newer_store_is_refused(shared, mariadb_server):
    with mariadb_server.connect(shared[0].store) as other:
        other.execute("UPDATE tarn_store SET format = 2")
    assert "upgrade" in shared[0].error("CREATE TABLE t (n INT)").message


def test_users_and_passwords(db, mariadb, mariadb_server, tmp_path):
    user, password = unique("user"), unique("secret")
    mariadb.execute(f"CREATE USER {user}@'{LOOPBACK}' IDENTIFIED BY %s", password)
    mariadb.execute(f"GRANT ALL ON {mariadb.database}.* TO {user}@'{LOOPBACK}'")
    keys = mysql_store(mariadb_server.port, mariadb.database) | {"USER": user}
    catalog = create_catalog(db, WAREHOUSE=tmp_path, PASSWORD=f"not {password}", **keys)
    error = db.error(f"SHOW DATABASES FROM {catalog}")
    assert (error.code, "check USER and PASSWORD" in error.message) == (11101, True)
    db.execute(f"ALTER CATALOG {catalog} SET PROPERTIES (PASSWORD = %s)", password)
    assert db.column(f"SHOW DATABASES FROM {catalog}") == ["default"]
    assert password not in error.message + db.one(f"SHOW CREATE CATALOG {catalog}")[1]
    db.execute(f"ALTER CATALOG {catalog} SET PROPERTIES (STORE = %s)", keys["STORE"] + "?ssl=true")
    assert "PASSWORD" not in db.one(f"SHOW CREATE CATALOG {catalog}")[1]
    assert "SSL" in db.error(f"SHOW DATABASES FROM {catalog}").message


@pytest.mark.parametrize(
    "store", ["mysql://localhost", "mysql://me:pw@localhost/d", "mysql://localhost/d?x=1", "derby"]
)
def test_a_bad_store_is_refused(db, name, tmp_path, store):
    keys = f"TYPE = 'tarn', WAREHOUSE = '{tmp_path}', STORE = '{store}', USER = 'u'"
    error = db.error(f"CREATE EXTERNAL CATALOG {name} PROPERTIES ({keys})")
    assert (error.code, "Incorrect STORE" in error.message) == (1210, True)


def test_a_dead_store_is_an_error(db, tmp_path):
    keys = mysql_store(free_port())
    error = db.error(f"SHOW DATABASES FROM {create_catalog(db, WAREHOUSE=tmp_path, **keys)}")
    assert (error.code, keys["STORE"] in error.message) == (11101, True)


def test_tls_is_verified_and_a_restarted_store_is_found_again(db, start_server, tmp_path):
    certificate = tmp_path / "store.pem"
    command = ["openssl", "req", "-x509", "-nodes", "-newkey", "rsa:2048", "-subj", "/CN=localhost"]
    made = subprocess.run([*command, "-keyout", "-"], check=True, capture_output=True)
    certificate.write_bytes(made.stdout)

    class WithTls(MariaDb):
        def command(self):
            return [*super().command(), f"--ssl-cert={certificate}", f"--ssl-key={certificate}"]

    trusting = start_server(environment={"SSL_CERT_FILE": str(certificate)})
    with WithTls(tmp_path / "mariadb") as store, trusting.connect() as client:
        keys = {"STORE": f"mysql://localhost:{store.port}/lake?ssl=true", "USER": "root"}
        wary = create_catalog(db, WAREHOUSE=tmp_path, **keys)
        assert "certificate" in db.error(f"SHOW DATABASES FROM {wary}").message
        catalog = create_catalog(client, WAREHOUSE=tmp_path, **keys)
        client.execute(f"CREATE DATABASE {catalog}.kept")
        store.restart()
        assert client.column(f"SHOW DATABASES FROM {catalog}") == ["default", "kept"]
