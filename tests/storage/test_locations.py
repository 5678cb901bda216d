"""LOCATION statements, the matching of paths, and the rights on locations."""

import pytest

from tests.bed.s3 import create_location, credential_clause
from tests.bed.s3_gateway import Gateway
from tests.bed.support import unique
from tests.storage.conftest import parquet

# Definitions only: nothing is read through them, and the host is loopback.
KEYS = "ACCESSID = 'id', ACCESSKEY = 'key', HOST = 'store.localhost'"


def definition(client, name):
    return " ".join(client.one(f"SHOW CREATE LOCATION {name}")[1].split())


@pytest.fixture
def url(name):
    return f"s3://{name}"


def test_a_definition_is_shown_without_its_secrets_and_survives_a_crash(fresh_server):
    with fresh_server.connect() as client:
        client.run(
            """CREATE LOCATION Lake URL = 'S3A://bucket//a/./b/' CREDENTIAL = (ststoken = 'token'
               host = "http://store.localhost:9000", AccessKey = 'key' ACCESSID = 'id',
               S3_REGION = '')""",
            "CREATE LOCATION `another one` URL 'oss://b' CREDENTIAL (HOST = 'oss.localhost')",
        )
    fresh_server.restart(kill=True)
    with fresh_server.connect() as client:
        listed = [("another one", "oss://b/"), ("Lake", "s3://bucket/a/b")]
        assert client.rows("SHOW LOCATIONS") == listed
        assert client.column("SHOW LOCATIONS LIKE 'la%'") == ["Lake"]
        assert definition(client, "LAKE") == (
            "CREATE LOCATION `Lake` URL = 's3://bucket/a/b' CREDENTIAL = ( ACCESSID = '********', "
            "ACCESSKEY = '********', HOST = 'http://store.localhost:9000', STSTOKEN = '********' )"
        )
        client.execute("DROP LOCATION lake")
    fresh_server.restart(kill=True)
    with fresh_server.connect() as client:
        assert client.rows("SHOW LOCATIONS") == listed[:1]


def test_existing_and_missing_names(db, name, url):
    db.execute(f"CREATE LOCATION {name} URL '{url}/a' CREDENTIAL ({KEYS})")
    assert db.error(f"CREATE LOCATION {name.upper()} URL '{url}/b'").code == 11091
    db.execute(f"CREATE LOCATION IF NOT EXISTS {name} URL '{url}/b'")
    assert [warning[1] for warning in db.warnings()] == [11091]
    assert name in db.error(f"CREATE LOCATION {name}2 URL '{url}/a/'").message
    db.execute(f"CREATE OR REPLACE LOCATION {name} URL '{url}/c'")
    assert definition(db, name) == f"CREATE LOCATION `{name}` URL = '{url}/c'"
    db.run(f"DROP LOCATION {name}", f"DROP LOCATION IF EXISTS {name}")
    for sql in (
        f"DROP LOCATION {name}",
        f"SHOW CREATE LOCATION {name}",
        f"SHOW FILES IN LOCATION @{name}",
        f"ALTER LOCATION {name} SET URL '{url}'",
    ):
        assert db.error(sql).code == 11092


@pytest.mark.parametrize(
    ("rest", "code", "words"),
    [
        ("'bucket/path'", 1210, "Incorrect URL"),
        ("'s3:/path'", 1210, "Incorrect bucket"),
        ("'s3://id:hidden@bucket/'", 1210, "CREDENTIAL"),
        ("'oss://bucket/?access_key=hidden'", 1210, "CREDENTIAL"),
        ("'gs://bucket'", 1235, "gs storage"),
        ("'file:/etc'", 1290, "--file-root"),
        ("'oss://bucket'", 1210, "HOST"),
        ("'s3://b' CREDENTIAL (SECRET = 'hidden')", 1210, "ACCESSID, ACCESSKEY, HOST, S3_REGION"),
        ("'s3://b' CREDENTIAL (ACCESSID = 'hidden')", 1210, "ACCESSKEY is missing"),
        ("'s3://b' CREDENTIAL (STSTOKEN = 'hidden')", 1210, "ACCESSID is missing"),
        ("'s3://b' CREDENTIAL (ACCESSID = 'a' ACCESSKEY = 'hidden\\r\\nX: y')", 1210, "line break"),
        ("'s3://b' CREDENTIAL (ACCESSID = 'a' ACCESSKEY = '********')", 1210, "secret itself"),
        ("'s3://b' CREDENTIAL (HOST = 'ftp://localhost')", 1210, "Incorrect HOST"),
        ("'s3://b' CREDENTIAL (HOST = 'http://me:hidden@localhost')", 1210, "Incorrect HOST"),
        ("'s3://b' CREDENTIAL (HOST = 'localhost/path')", 1210, "Incorrect HOST"),
        ("'s3://b' CREDENTIAL (S3_REGION = 'a/b')", 1210, "S3_REGION"),
        ("'s3://b' CREDENTIAL (ADDRESSING = 'dns')", 1210, "virtual or path"),
    ],
)
def test_a_bad_definition_is_refused(db, name, rest, code, words):
    error = db.error(f"CREATE LOCATION {name} URL {rest}")
    assert (error.code, words in error.message) == (code, True), error
    assert "hidden" not in error.message
    assert name not in db.column("SHOW LOCATIONS")


def test_alter_merges_keys_and_a_new_endpoint_clears_the_secrets(db, name, url):
    db.execute(f"CREATE LOCATION {name} URL '{url}' CREDENTIAL ({KEYS}, STSTOKEN = 't')")
    db.execute(f"ALTER LOCATION {name} SET URL = '{url}/moved'")
    db.execute(f"ALTER LOCATION {name} SET CREDENTIAL (S3_REGION = 'eu-west-1')")
    assert definition(db, name).count("********") == 3
    assert "/moved" in definition(db, name)
    db.execute(f"ALTER LOCATION {name} SET CREDENTIAL (ACCESSID = 'new', ACCESSKEY = 'new')")
    assert "STSTOKEN" not in definition(db, name)
    db.execute(f"ALTER LOCATION {name} SET CREDENTIAL (HOST = 'other.localhost', S3_REGION = '')")
    assert "cleared" in db.warnings()[0][2]
    assert definition(db, name).endswith("CREDENTIAL = ( HOST = 'other.localhost' )")


def test_show_files(bucket):
    for key in ("a.csv", "b/c.csv", "b/d/e.orc", "b/empty/"):
        bucket.put(key, b"" if key.endswith("/") else key.encode())
    show = f"SHOW FILES IN LOCATION @{bucket.location}"
    client = bucket.client
    assert client.rows(show) == [("a.csv", 5), ("b/c.csv", 7), ("b/d/e.orc", 9)]
    assert client.column(f"{show} 'b/'") == ["c.csv", "d/e.orc"]
    assert client.column(f"{show} PATTERN = '\\\\.csv$'") == ["a.csv", "b/c.csv"]
    assert client.rows(f"{show} 'b/c.csv'") == [("c.csv", 7)]
    assert client.rows(f"{show} 'b/empty'") == []
    assert client.error(f"{show} 'nothing'").code == 11018
    assert client.error(f"{show} PATTERN '('").code == 1139


def test_a_sub_path_cannot_leave_its_location(db, tmp_path):
    (tmp_path / "inside").mkdir()
    (tmp_path / "inside/file").write_text("1")
    location = create_location(db, f"file:{tmp_path}/inside")
    assert db.rows(f"SHOW FILES IN LOCATION @{location}") == [("file", 1)]
    assert "leads out" in db.error(f"SHOW FILES IN LOCATION @{location} '../'").message


def test_a_path_takes_the_longest_url_on_whole_segments(bucket, s3):
    client = bucket.client
    for table in ("sales", "sales2"):
        bucket.put(f"{table}/f", parquet(n=[1]))
        bucket.table(table)
    with Gateway(s3) as inner:
        location = create_location(client, f"s3n://{bucket.bucket}/sales/", **inner.credential())
        assert client.one("SELECT n FROM sales") == 1
        assert inner.take_requests() and not bucket.gateway.take_requests()
        assert client.one("SELECT n FROM sales2") == 1
        assert bucket.gateway.take_requests() and not inner.take_requests()
        client.execute(f"DROP LOCATION {location}")
        assert client.one("SELECT n FROM sales") == 1
        assert bucket.gateway.take_requests() and not inner.take_requests()


def new_user(client, *grants):
    user = unique("user")
    client.run(f"CREATE USER {user}", *(f"GRANT {grant} TO {user}" for grant in grants))
    return user


def test_read_and_write_guard_a_location_and_its_cached_blocks(bucket, server):
    root, location = bucket.client, bucket.location
    bucket.put("t/f", parquet(n=[7]))
    bucket.table()
    assert root.one("SELECT n FROM t") == 7
    user = new_user(root, f"ALL ON CATALOG {bucket.catalog}")
    with server.connect(f"{bucket.catalog}.default", user=user) as client:
        bucket.gateway.take_requests()
        for sql in ("SELECT n FROM t", "SELECT COUNT(*) FROM t", "SHOW FILES IN LOCATION @{}"):
            error = client.error(sql.format(location))
            assert (error.code, location in error.message) == (11090, True)
        assert client.error(f"SHOW CREATE LOCATION {location}").code == 11090
        assert client.rows("SHOW LOCATIONS") == []
        assert not bucket.gateway.take_requests()

        root.execute(f"GRANT READ ON LOCATION {location} TO {user}")
        assert client.one("SELECT n FROM t") == 7
        assert client.column("SHOW LOCATIONS") == [location]
        for sql in ("INSERT INTO t VALUES (8)", "INSERT OVERWRITE TABLE t SELECT 8"):
            assert client.error(sql).code == 11090
        assert bucket.keys() == ["t/f"]

        root.execute(f"GRANT WRITE ON LOCATION {location} TO {user}")
        client.execute("INSERT INTO t VALUES (8)")
        root.execute(f"REVOKE READ ON LOCATION {location} FROM {user}")
        assert client.error("SELECT n FROM t").code == 11090


def test_managed_tables_need_write_to_be_made_or_dropped(bucket, server):
    root = bucket.client
    root.execute("CREATE DATABASE remote LOCATION %s", f"{bucket.url}/remote")
    root.execute("CREATE TABLE remote.t STORED AS PARQUET AS SELECT 1 AS n")
    before = bucket.s3.list(bucket.bucket)
    grants = (f"ALL ON CATALOG {bucket.catalog}", f"READ ON LOCATION {bucket.location}")
    with server.connect(f"{bucket.catalog}.remote", user=new_user(root, *grants)) as client:
        for sql in ("DROP TABLE t", "TRUNCATE TABLE t", "CREATE TABLE u (n INT)"):
            assert client.error(sql).code == 11090, sql
    assert bucket.s3.list(bucket.bucket) == before


def test_only_its_creator_changes_a_location(db, server, s3, name, url, tmp_path):
    clause, values = credential_clause(s3.credential())
    creator, other = (new_user(db, "CREATE LOCATION ON *.*") for _ in range(2))
    bucket = s3.create_bucket()
    with server.connect(user=creator) as own, server.connect(user=other) as stranger:
        own.execute(f"CREATE LOCATION {name} URL 's3://{bucket}' {clause}", *values)
        assert own.rows(f"SHOW FILES IN LOCATION @{name}") == []
        assert own.error(f"CREATE LOCATION {name}2 URL 'file:{tmp_path}'").code == 1227
        for sql in (
            f"ALTER LOCATION {name} SET URL '{url}'",
            f"CREATE OR REPLACE LOCATION {name} URL '{url}'",
            f"DROP LOCATION {name}",
        ):
            assert stranger.error(sql).code == 11090
        own.execute(f"DROP LOCATION {name}")
        db.execute(f"CREATE LOCATION {name} URL 's3://{bucket}' {clause}", *values)
        assert own.error(f"SHOW FILES IN LOCATION @{name}").code == 11090
