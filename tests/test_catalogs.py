"""Creating, altering, showing and dropping catalogs, and the embedded metastore."""

import stat

import pytest

HMS = "TYPE = 'hms', URI = 'thrift://127.0.0.1:1'"
ODPS = "TYPE = 'odps', ENDPOINT = 'http://127.0.0.1:1/api', PROJECT_NAME = 'p'"


def create(name, properties):
    return f"CREATE EXTERNAL CATALOG {name} PROPERTIES ({properties})"


def definition(client, name):
    return client.one(f"SHOW CREATE CATALOG {name}")[1]


def test_a_catalogs_life(fresh_server, proxy):
    with fresh_server.connect() as client:
        client.run(
            f'CREATE EXTERNAL CATALOG Zeta PROPERTIES = (socket_timeout = 5 uri = "{proxy.uri}" '
            "Type = 'Hms', PRINCIPAL = '')",
            create("alpha", HMS),
        )
        assert client.dicts("SHOW CATALOGS") == [
            {"Catalog": name} for name in ["alpha", "internal", "Zeta"]
        ]
        assert client.error(create("ZETA", HMS)).code == 11079
        client.execute(f"CREATE EXTERNAL CATALOG IF NOT EXISTS zeta PROPERTIES ({HMS})")
        assert [warning[1] for warning in client.warnings()] == [11079]
        client.run("ALTER CATALOG zeta SET PROPERTIES (READ_ONLY = true)", "DROP CATALOG ALPHA")
    with fresh_server.restart(kill=True).connect() as client:
        assert client.column("SHOW CATALOGS") == ["internal", "Zeta"]
        text = (
            f"CREATE EXTERNAL CATALOG `Zeta` PROPERTIES (\n  TYPE = 'HMS',\n  URI = '{proxy.uri}',"
            "\n  SOCKET_TIMEOUT = '5',\n  READ_ONLY = 'true'\n)"
        )
        assert client.dicts("SHOW CREATE CATALOG zeta") == [
            {"Catalog": "Zeta", "Create Catalog": text}
        ]
        client.run("DROP CATALOG zeta", text)
        assert definition(client, "zeta") == text
    assert proxy.connections == 0


def test_the_current_catalog(db, server, name):
    db.run(create(name, HMS), f"SET CATALOG {name}")
    assert db.one("SELECT CURRENT_CATALOG(), DATABASE()") == (name, None)
    with server.connect() as other:
        other.run(f"SET CATALOG {name}", f"DROP CATALOG {name}")
        assert other.one("SELECT CURRENT_CATALOG()") == "internal"
    assert db.one("SELECT CURRENT_CATALOG()") == "internal"


def test_missing_and_built_in_catalogs(db, name):
    for form in ["DROP CATALOG {}", "ALTER CATALOG {} SET PROPERTIES (READ_ONLY = 1)"]:
        assert db.error(form.format(name)).code == 11080
        assert db.error(form.format("INTERNAL")).code == 11082
    for form in ["SET CATALOG {}", "SHOW CREATE CATALOG {}", "REFRESH CATALOG {}", "USE {}.d"]:
        assert db.error(form.format(name)).code == 11080
    assert db.error(create("internal", HMS)).code == 11082
    db.execute(f"DROP CATALOG IF EXISTS {name}")
    assert [warning[1] for warning in db.warnings()] == [11080]


@pytest.mark.parametrize(
    "properties, code, named",
    [
        ("URI = 'thrift://h:1'", 1210, "HMS, TARN"),
        ("TYPE = 'glue'", 1210, "glue"),
        ("TYPE = 'hms', URI = ''", 1210, "URI"),
        (f"{HMS}, WAREHOUSE = '/w'", 1210, "MAX_CLIENT_POOL_SIZE"),
        ("TYPE = 'hms', URI = 'http://h:1'", 1210, "thrift://"),
        ("TYPE = 'hms', URI = 'thrift://h:1,'", 1210, "thrift://"),
        ("TYPE = 'hms', URI = 'thrift://h:99999'", 1210, "thrift://"),
        (f"{HMS}, MAX_CLIENT_POOL_SIZE = 0", 1210, "MAX_CLIENT_POOL_SIZE"),
        (f"{HMS}, SOCKET_TIMEOUT = '10s'", 1210, "SOCKET_TIMEOUT"),
        (f"{HMS}, READ_ONLY = 'maybe'", 1210, "READ_ONLY"),
        (f"{HMS}, TIME_ZONE = 'Mars/Olympus'", 1210, "TIME_ZONE"),
        (f"{HMS}, PRINCIPAL = 'p', KEYTAB = '/k'", 1210, "KRB5CONF is missing"),
        (f"{HMS}, PRINCIPAL = 'p', KEYTAB = 'k', KRB5CONF = '/c'", 1210, "absolute"),
        ("TYPE = 'tarn'", 1210, "WAREHOUSE"),
        ("TYPE = 'tarn', WAREHOUSE = '/w', STORE = 'mysql://h:1/d'", 1210, "USER"),
        (f"{ODPS}, STSTOKEN = 't'", 1210, "sts"),
        (f"{ODPS}, COMPRESSION = 'rar'", 1210, "zstd"),
    ],
)
def test_bad_properties(module_db, name, properties, code, named):
    error = module_db.error(create(name, properties))
    assert error.code == code and named in error.message
    assert name not in module_db.column("SHOW CATALOGS")


def test_a_warehouse_must_lie_under_a_file_root(db, name):
    error = db.error(create(name, "TYPE = 'tarn', WAREHOUSE = '/not/a/root'"))
    assert "--file-root" in error.message


def test_a_bad_alter_changes_nothing(db, name):
    db.execute(create(name, HMS))
    before = definition(db, name)
    for change in ["TYPE = 'tarn'", "URI = ''", "READ_ONLY = true, COLOUR = 'red'"]:
        assert db.error(f"ALTER CATALOG {name} SET PROPERTIES ({change})").code == 1210
    assert definition(db, name) == before


def test_secrets_are_encrypted_masked_and_cleared(fresh_server):
    secret = "tell-no-one"
    with fresh_server.connect() as client:
        client.execute(create("c", f"{ODPS}, ACCESSKEY = '{secret}'"))
        for ending in ["'x'", ", COLOUR = 1", f", ACCESSID '{secret}'"]:
            error = client.error(create("d", f"{ODPS}, ACCESSKEY = '{secret}' {ending} , ,"))
            assert secret not in error.message
    fresh_server.restart(kill=True)
    assert stat.S_IMODE((fresh_server.data / "secret.key").stat().st_mode) == 0o600
    for path in [fresh_server.log_path, *fresh_server.data.rglob("*")]:
        assert not path.is_file() or secret.encode() not in path.read_bytes()
    with fresh_server.connect() as client:
        client.execute("ALTER CATALOG c SET PROPERTIES (REGION = 'r')")
        assert "ACCESSKEY = '********'" in definition(client, "c")
        client.execute("ALTER CATALOG c SET PROPERTIES (ENDPOINT = 'http://127.0.0.1:2/api')")
        assert "ACCESSKEY" not in definition(client, "c")


@pytest.fixture(params=["hms", "tarn"])
def catalog(request, db, metastore, tmp_path, name):
    """Both kinds of metastore must behave alike."""
    place = f"URI = '{metastore.uri}'" if request.param == "hms" else f"WAREHOUSE = '{tmp_path}'"
    db.run(create(name, f"TYPE = '{request.param}', {place}"), f"SET CATALOG {name}")
    db.use_fresh_database("Mixed")
    return name


def test_databases_tables_and_partitions(db, catalog):
    database = db.database.lower()
    assert {"default", database} <= set(db.column("SHOW DATABASES"))
    assert db.error(f"CREATE DATABASE {database}").code == 1007
    assert db.error(f"SHOW TABLES FROM {database}_absent").code == 1049
    assert db.error(f"CREATE TABLE {database}_absent.t (a INT) STORED AS PARQUET").code == 1049
    db.run(
        "CREATE TABLE Sales (Amount INT) PARTITIONED BY (City STRING) STORED AS PARQUET",
        "INSERT INTO sales VALUES (1, 'a/b'), (2, '50%'), (3, NULL), (4, 'a/b')",
    )
    assert db.dicts("SHOW TABLES") == [{f"Tables_in_{database}": "sales"}]
    assert db.error("CREATE TABLE SALES (a INT) STORED AS PARQUET").code == 1050
    assert db.error("SELECT * FROM absent").code == 1146
    assert db.column("SHOW PARTITIONS sales") == [
        "city=50%25",
        "city=__HIVE_DEFAULT_PARTITION__",
        "city=a%2Fb",
    ]
    assert db.one("SELECT SUM(amount) FROM sales WHERE city = 'a/b'") == 5
    assert db.error("ALTER TABLE sales ADD PARTITION (city = '50%')").code == 1517
    db.execute("ALTER TABLE sales DROP PARTITION (city = '50%')")
    assert db.one("SELECT SUM(amount) FROM sales") == 8
    assert db.error(f"DROP DATABASE {database}").code == 1010

    # A managed table's files go with it, so one made in its place is empty.
    db.run("DROP TABLE sales", "CREATE TABLE sales (amount INT) STORED AS PARQUET")
    assert db.rows("SELECT * FROM sales") == []
    db.run("DROP TABLE sales", f"DROP DATABASE {database}")
    assert database not in db.column("SHOW DATABASES")


@pytest.mark.parametrize("dialect", ["mysql", "hive"])
def test_both_dialects_define_and_write_lake_tables(db, catalog, dialect):
    db.run(
        f"SET sql_dialect = '{dialect}'",
        "CREATE TABLE h (id INT) PARTITIONED BY (p INT) ROW FORMAT DELIMITED"
        " FIELDS TERMINATED BY ',' STORED AS TEXTFILE TBLPROPERTIES ('k' = 'v')",
        "INSERT INTO TABLE h PARTITION (p = 1) VALUES (1)",
        "INSERT OVERWRITE TABLE h PARTITION (p = 2) SELECT id + 1 FROM h",
        "CREATE TABLE i PARTITIONED BY SPEC (bucket(8, id)) STORED BY ICEBERG AS SELECT * FROM h",
        "INSERT INTO TABLE i VALUES (3, 3)",
    )
    assert db.rows("SELECT * FROM i ORDER BY id") == [(1, 1), (2, 2), (3, 3)]


@pytest.mark.parametrize("properties", [ODPS, "TYPE = 'filesystem', WAREHOUSE = '{path}'"])
def test_types_that_never_write_take_read_only_too(db, name, tmp_path, properties):
    db.execute(create(name, properties.format(path=tmp_path) + ", READ_ONLY = true"))
    assert "READ_ONLY = 'true'" in definition(db, name)
    db.execute(f"DROP CATALOG {name}")


def test_read_only(db, catalog):
    db.run("CREATE TABLE t (a INT) STORED AS PARQUET", "INSERT INTO t VALUES (1)")
    db.execute(f"ALTER CATALOG {catalog} SET PROPERTIES (READ_ONLY = true)")
    for statement in ["INSERT INTO t VALUES (2)", "DROP TABLE t", f"CREATE DATABASE {catalog}"]:
        assert "READ_ONLY" in db.error(statement).message
    assert db.rows("SELECT * FROM t") == [(1,)]


def test_the_embedded_store_outlives_a_crash_and_its_catalog(fresh_server, tmp_path):
    own = create("own", f"TYPE = 'tarn', WAREHOUSE = '{tmp_path}/w'")
    with fresh_server.connect() as client:
        client.run(
            own,
            "CREATE DATABASE own.d",
            f"CREATE EXTERNAL TABLE own.d.t (a INT) STORED AS PARQUET LOCATION '{tmp_path}/t'",
            "INSERT INTO own.d.t VALUES (1)",
        )
    with fresh_server.restart(kill=True).connect() as client:
        client.run("DROP CATALOG own", own, own.replace("own", "second", 1))
        assert client.rows("SELECT * FROM own.d.t") == [(1,)]
        assert client.column("SHOW DATABASES FROM second") == ["default"]
        client.execute("DROP TABLE own.d.t")
    assert list((tmp_path / "t").iterdir())
