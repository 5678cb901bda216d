"""Catalogs of TYPE REST, against Iceberg's own REST catalog server."""

import json
from contextlib import ExitStack
from urllib.request import Request, urlopen

import pytest
from pyarrow.parquet import ParquetFile

from tests.bed.rest import RestCatalog, RestGateway, refusal
from tests.bed.spark import spark_rows
from tests.bed.support import LOOPBACK, free_port, unique
from tests.iceberg_writes.support import files_under

pytestmark = pytest.mark.slow

CREDENTIALS = {"client_id": "tarn-id", "client_secret": "s3cr&t=+", "scope": "lake"}
KEYS = {"AUTH_TYPE": "oauth2", "ACCESSID": "tarn-id", "ACCESSKEY": "s3cr&t=+", "SCOPE": "lake"}


@pytest.fixture(scope="module")
def rest(tmp_path_factory, services):
    folder = tmp_path_factory.mktemp("rest")
    with RestCatalog(folder, services.warehouse / unique("rest")) as catalog:
        yield catalog


@pytest.fixture(scope="module")
def in_spark(rest, spark):
    """Runs Spark SQL in which `{c}` is the REST catalog."""
    catalog = rest.attach(spark)
    return lambda sql: spark_rows(spark, sql.replace("{c}", catalog))


@pytest.fixture
def connect(server):
    """Gives a connection in a new catalog with these keys."""
    with ExitStack() as stack:

        def connect(uri, **keys):
            client = stack.enter_context(server.connect())
            catalog = client.create_hms_catalog(uri, TYPE="rest", **keys)
            stack.callback(client.execute, f"DROP CATALOG {catalog}")
            client.execute(f"SET CATALOG {catalog}")
            return client

        yield connect


def test_reads_what_spark_wrote_under_names_in_any_case(rest, in_spark, connect, name):
    database = name.upper()
    in_spark(f"CREATE NAMESPACE {{c}}.{database}")
    in_spark(f"CREATE TABLE {{c}}.{database}.Orders USING iceberg AS SELECT 1 AS id")
    client = connect(rest.uri)
    assert database in client.column("SHOW DATABASES")
    client.execute(f"USE {name}")
    assert client.column("SHOW TABLES") == ["Orders"]
    in_spark(f"INSERT INTO {{c}}.{database}.Orders VALUES (2)")
    client.execute("INSERT INTO orders VALUES (3)")
    assert client.column("SELECT id FROM ORDERS ORDER BY 1") == [1, 2, 3]
    assert client.one("SELECT count(*) FROM `orders$snapshots`") == 3
    assert client.error("SELECT * FROM nothing").code == 1146
    assert client.error("SELECT * FROM `..`").code == 1146
    assert client.error("SHOW TABLES FROM nothing").code == 1049
    assert client.error("CREATE TABLE orders (id INT)").code == 1050
    assert client.error(f"CREATE DATABASE {name}").code == 1007
    assert client.error(f"DROP DATABASE {name}").code == 1010


def test_read_only(rest, connect):
    writer, reader = connect(rest.uri), connect(rest.uri, READ_ONLY="true")
    database = writer.use_fresh_database()
    writer.execute("CREATE TABLE t STORED BY ICEBERG AS SELECT 1 AS id")
    reader.execute(f"USE {database}")
    for change in ["INSERT INTO t VALUES (2)", "DELETE FROM t", "DROP TABLE t", "CREATE SCHEMA d"]:
        assert "READ_ONLY" in reader.error(change).message
    assert reader.column("SELECT id FROM t") == [1]


@pytest.mark.parametrize("version", [1, 2, 3])
def test_spark_reads_what_tarn_wrote(rest, in_spark, connect, version):
    client = connect(rest.uri)
    database = client.use_fresh_database()
    client.run(
        "CREATE TABLE a PARTITIONED BY SPEC (bucket(2, id)) STORED BY ICEBERG "
        f"TBLPROPERTIES ('format-version' = '{version}') AS SELECT 1 AS id UNION ALL SELECT 2",
        "ALTER TABLE a ADD COLUMN s STRING",
        "ALTER TABLE a SET PARTITION SPEC (s)",
        "INSERT INTO a VALUES (3, 'c'), (4, 'c')",
        "ALTER TABLE a SET TBLPROPERTIES ('format-version' = '3', 'k' = 'v')",
        "ALTER TABLE a UNSET TBLPROPERTIES ('k')",
        "UPDATE a SET s = 'b' WHERE id = 2",
        "DELETE FROM a WHERE id = 4",
        "ALTER TABLE a RENAME TO b",
    )
    in_spark(f"INSERT INTO {{c}}.{database}.b VALUES (5, 'e')")
    client.execute("OPTIMIZE TABLE b")
    expected = [(1, None), (2, "b"), (3, "c"), (5, "e")]
    assert in_spark(f"SELECT * FROM {{c}}.{database}.b ORDER BY 1") == expected

    newest = max((rest.warehouse / database).rglob("*.metadata.json"))
    client.execute(f"CREATE TABLE c TBLPROPERTIES ('metadata_location' = 'file:{newest}')")
    assert client.rows("SELECT * FROM c ORDER BY 1") == expected
    client.execute("DROP TABLE c")
    assert client.rows("SELECT * FROM b ORDER BY 1") == expected
    client.run("DROP TABLE b PURGE", f"DROP DATABASE {database}")
    assert not files_under(rest.warehouse / database)


def test_variants_are_written_but_never_rewritten(rest, in_spark, connect):
    """Here, because Spark cannot keep such a column in a Hive Metastore."""
    client = connect(rest.uri)
    table = f"{{c}}.{client.use_fresh_database()}.t"
    in_spark(f"CREATE TABLE {table} (id INT, v VARIANT) TBLPROPERTIES ('format-version' = '3')")
    client.execute("""INSERT INTO t VALUES (1, '{"a": [1, "x"]}'), (2, NULL), (3, '7')""")
    assert client.execute("DELETE FROM t WHERE id = 3") == 1
    rows = in_spark(f"SELECT id, to_json(v) FROM {table} ORDER BY 1")
    assert rows == [(1, '{"a":[1,"x"]}'), (2, None)]
    for sql in ("UPDATE t SET id = 5", "OPTIMIZE TABLE t"):
        failure = client.error(sql)
        assert failure.code == 1235 and "VARIANT" in failure.message


def test_nanoseconds_are_written_but_never_rewritten(rest, connect):
    client = connect(rest.uri)
    database = client.use_fresh_database()
    field = {"id": 1, "name": "at", "type": "timestamp_ns", "required": False}
    schema = {"type": "struct", "fields": [field]}
    request = {"name": "t", "schema": schema, "properties": {"format-version": "3"}}
    url = f"{rest.uri}/v1/namespaces/{database}/tables"
    urlopen(
        Request(url, json.dumps(request).encode(), {"Content-Type": "application/json"})
    ).close()
    client.run(
        "ALTER TABLE t SET PARTITION SPEC (hour(at))",
        "INSERT INTO t VALUES ('1970-01-01 01:00:00.000001')",
    )
    (file,) = (rest.warehouse / database).rglob("*.parquet")
    assert file.parent.name == "at_hour=1970-01-01-01"
    assert ParquetFile(file).read()["at"].cast("int64").to_pylist() == [3600 * 10**9 + 1000]
    assert client.one("SELECT count(*) FROM t WHERE at > '1970-01-01 01:00:00'") == 1
    client.error("INSERT INTO t VALUES ('2300-01-01')")
    assert "nanoseconds" in client.error("UPDATE t SET at = NULL").message


def test_a_prefix_from_the_keys_or_the_configuration_and_pages(rest, connect):
    direct = connect(rest.uri)
    database = direct.use_fresh_database()
    names = [f"t{number}" for number in range(5)]
    direct.run(*[f"CREATE TABLE {name} (id INT)" for name in names])
    with RestGateway(rest, prefix="a/b", warehouse="my lake", page_size=2) as gateway:
        client = connect(gateway.uri, WAREHOUSE="my lake", PREFIX="overridden")
        assert client.column(f"SHOW TABLES FROM {database}") == names
        assert sum("/tables?" in path for _, path in gateway.requests) == 3
        failure = connect(gateway.uri, WAREHOUSE="other").error(f"SELECT * FROM {database}.t0")
        assert failure.code == 11101 and "No warehouse other" in failure.message
    with RestGateway(rest, prefix="own", page_size=1) as gateway:
        listed = connect(gateway.uri + "/", PREFIX="own").column("SHOW DATABASES")
        assert listed == direct.column("SHOW DATABASES")


def test_oauth2_and_tokens(server, rest, connect):
    with RestGateway(rest, credentials=CREDENTIALS) as gateway:
        client = connect(gateway.uri, **KEYS)
        database = client.use_fresh_database()
        (token,) = gateway.tokens
        assert database in connect(gateway.uri, TOKEN=token).column("SHOW DATABASES")

        gateway.tokens.clear()
        client.execute("CREATE TABLE t (id INT)")
        assert len(gateway.tokens) == 1
        elsewhere = connect(gateway.uri, OAUTH2_SVR_URI=f"{gateway.uri}/sso/tokens", **KEYS)
        assert elsewhere.column(f"SHOW TABLES FROM {database}") == ["t"]
        assert ("POST", "/sso/tokens") in gateway.requests

        for keys in [{}, {"TOKEN": token}, KEYS | {"ACCESSKEY": "wrong-secret"}]:
            failure = connect(gateway.uri, **keys).error("SHOW DATABASES")
            assert failure.code == 11101 and "401" in failure.message
            for secret in (token, "wrong-secret"):
                assert secret not in failure.message + server.log


@pytest.mark.parametrize(
    "answer", [(200, b"<html>"), (200, {}), (200, {"namespaces": [7]}), refusal(400, "Bad"), None]
)
def test_a_bad_reply_is_an_error_and_never_an_empty_list(rest, connect, answer):
    with RestGateway(rest) as gateway:
        gateway.intercept = lambda *request: answer
        assert connect(gateway.uri).error("SHOW DATABASES").code == 11101


def test_bad_keys_and_no_server(db, connect):
    create = "CREATE EXTERNAL CATALOG c PROPERTIES (TYPE = 'rest', "
    assert db.error(create + "URI = 'thrift://localhost')").code == 1210
    assert db.error(create + "URI = 'localhost', AUTH_TYPE = 'none', TOKEN = 'x')").code == 1210
    failure = connect(f"http://{LOOPBACK}:{free_port()}").error("SHOW DATABASES")
    assert failure.code == 11101 and "Cannot reach" in failure.message


def test_commits_that_are_overtaken_refused_or_unanswered(rest, connect):
    direct = connect(rest.uri)
    database = direct.use_fresh_database()
    direct.execute("CREATE TABLE t (id INT)")
    with RestGateway(rest) as gateway:
        client = connect(gateway.uri)

        def insert_with(number, fault):
            def intercept(method, path, forward):
                if method != "POST":
                    return forward()
                gateway.intercept = None
                return fault(forward)

            gateway.intercept = intercept
            return f"INSERT INTO {database}.t VALUES ({number})"

        def overtake(forward):
            direct.execute("INSERT INTO t VALUES (1)")
            return forward()

        client.execute(insert_with(2, overtake))
        client.execute(insert_with(3, lambda forward: forward() and None))
        client.execute(insert_with(4, lambda forward: forward() and refusal(504, "Late")))
        before = files_under(rest.warehouse / database)
        assert "Denied" in client.error(insert_with(5, lambda _: refusal(403, "Denied"))).message
        assert files_under(rest.warehouse / database) == before
        assert "unknown whether" in client.error(insert_with(6, lambda _: None)).message
        assert files_under(rest.warehouse / database) > before
    assert direct.column("SELECT id FROM t ORDER BY 1") == [1, 2, 3, 4]
