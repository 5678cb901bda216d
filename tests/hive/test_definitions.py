"""DDL in external catalogs: on the real metastore, and on Tarn's own."""

import pytest
import sqlalchemy

from tests.bed.tarn import TarnServer
from tests.hive.warehouse import files_under, write_parquet


@pytest.fixture(params=["HMS", "TARN"])
def client(request, server, metastore, name, tmp_path):
    """In a new database, whose folder is `client.folder`."""
    with server.connect() as client:
        if request.param == "HMS":
            client.catalog = client.create_hms_catalog(metastore.uri)
        else:
            client.catalog = name
            properties = f"TYPE = 'tarn', WAREHOUSE = '{tmp_path}'"
            client.execute(f"CREATE EXTERNAL CATALOG {name} PROPERTIES ({properties})")
        client.database, client.folder = name, tmp_path / "db"
        client.run(
            f"SET CATALOG {client.catalog}",
            f"CREATE DATABASE {name} LOCATION '{client.folder}'",
            f"USE {name}",
        )
        yield client
        client.execute(f"DROP CATALOG {client.catalog}")


def test_databases(client):
    database = client.database
    assert client.error(f"CREATE DATABASE {database}").code == 1007
    client.execute(f"CREATE DATABASE IF NOT EXISTS {database}")
    assert [warning[1] for warning in client.warnings()] == [1007]
    assert client.error("CREATE DATABASE `a b`").code == 1102
    client.run(
        "CREATE EXTERNAL TABLE t (a INT) STORED AS PARQUET",
        "INSERT INTO t VALUES (1)",
    )
    assert client.error(f"DROP DATABASE {database}").code == 1010
    client.execute(f"DROP DATABASE {database} CASCADE")
    assert client.one("SELECT DATABASE()") is None
    assert len(files_under(client.folder / "t")) == 1
    assert client.error(f"DROP DATABASE {database}").code == 1008
    client.execute(f"DROP DATABASE IF EXISTS {database}")


def test_drop_deletes_only_a_managed_tables_files(client, tmp_path):
    write_parquet(tmp_path / "outside/f", a=[1, 2])
    client.run(
        f"CREATE EXTERNAL TABLE kept (a BIGINT) STORED AS PARQUET LOCATION '{tmp_path}/outside'",
        "CREATE TABLE Owned (a INT) STORED AS PARQUET",
        "INSERT INTO owned SELECT a FROM KEPT",
    )
    assert client.error("CREATE TABLE owned (a INT) STORED AS PARQUET").code == 1050
    client.execute("CREATE TABLE IF NOT EXISTS owned (b INT) STORED AS PARQUET")
    assert client.one("SELECT SUM(a) FROM owned") == 3
    client.execute("DROP TABLE kept, owned")
    assert (files_under(client.folder), files_under(tmp_path / "outside")) == ([], ["f"])
    assert client.error("DROP TABLE kept").code == 1051
    client.execute("DROP TABLE IF EXISTS kept")


def test_add_and_drop_partitions(client, tmp_path):
    write_parquet(tmp_path / "far/f", a=[1])
    client.run(
        "CREATE TABLE t (a BIGINT) PARTITIONED BY (n INT, s STRING) STORED AS PARQUET",
        f"ALTER TABLE t ADD PARTITION (s = '1:2', n = '01') LOCATION '{tmp_path}/far'"
        " PARTITION (n = 2, s = 'x') PARTITION (n = 2, s = 'y') LOCATION 'near'",
        "INSERT INTO t VALUES (2, 2, 'x'), (3, 2, 'y'), (4, 3, NULL)",
    )
    assert client.column("SHOW PARTITIONS t PARTITION (n = 1)") == ["n=1/s=1%3A2"]
    assert len(files_under(client.folder / "t/near")) == 1
    assert client.one("SELECT SUM(a) FROM t") == 10
    for clause, code in [
        ("ADD PARTITION (n = 2, s = 'x')", 1517),
        ("ADD PARTITION (n = 2)", 1210),
        ("ADD PARTITION (n = 'x', s = 'x')", 1292),
        ("ADD PARTITION (n = 1.5, s = 'x')", 1292),
        ("ADD PARTITION (n = 2, s = '')", 1292),
        ("ADD PARTITION (a = 2)", 1054),
        ("ADD PARTITION (n = 9, s = 'x') LOCATION '/etc'", 1290),
        ("DROP PARTITION (n = 9)", 1735),
        ("ADD INDEX (a)", 1235),
    ]:
        assert client.error(f"ALTER TABLE t {clause}").code == code, clause
    client.run(
        "ALTER TABLE t ADD IF NOT EXISTS PARTITION (n = 2, s = 'x')",
        "ALTER TABLE t DROP IF EXISTS PARTITION (n = 9)",
        "ALTER TABLE t DROP PARTITION (n = 2), PARTITION (s = '__HIVE_DEFAULT_PARTITION__')",
    )
    assert client.rows("SELECT * FROM t") == [(1, 1, "1:2")]
    assert not list(client.folder.rglob("*.parquet"))


def test_repair(client, tmp_path):
    root = tmp_path / "t"
    folders = ["n=1/s=a%2Fb", "N=2/s=__HIVE_DEFAULT_PARTITION__", "n=03/s=c"]
    strays = ["n=x/s=a", "other/s=a", "n=4/t=a"]
    for number, folder in enumerate([*folders, *strays, "_temporary/s=a"]):
        write_parquet(root / folder / "f", a=[number])
    client.run(
        "CREATE EXTERNAL TABLE t (a BIGINT) PARTITIONED BY (n INT, s STRING) STORED AS PARQUET"
        f" LOCATION '{root}'",
        f"ALTER TABLE t ADD PARTITION (n = 3, s = 'c') LOCATION '{root}/n=03/s=c'",
    )
    assert client.execute("MSCK REPAIR TABLE t") == 2
    assert len(client.warnings()) == len(strays)
    assert client.rows("SELECT * FROM t ORDER BY a") == [(0, 1, "a/b"), (1, 2, None), (2, 3, "c")]
    (root / "n=1").rename(root / "n=5")
    assert client.execute("MSCK REPAIR TABLE t SYNC PARTITIONS") == 2
    assert client.column("SELECT n FROM t ORDER BY a") == [5, 2, 3]
    assert len(client.column("SHOW PARTITIONS t")) == 3


WIDE = """(b BOOLEAN, i INT COMMENT 'it''s\\n\\\\', m DECIMAL(9,2), s STRING, v VARCHAR(9),
  t TIMESTAMP, y BINARY, n MAP<STRING, ARRAY<STRUCT<x: INT>>> COMMENT 'nested') COMMENT 'wide'
  PARTITIONED BY (day DATE) STORED AS PARQUET TBLPROPERTIES ('own' = '\\001''')"""


def test_show_create_table_makes_the_same_table_again(client):
    client.execute(f"CREATE EXTERNAL TABLE t {WIDE}")
    name, definition = client.one("SHOW CREATE TABLE t")
    assert (name, "'map<string,array<struct<x:int>>>: nested'" in definition) == ("t", True)
    client.run("DROP TABLE t", definition)
    assert client.one("SHOW CREATE TABLE t")[1] == definition
    assert [row[:2] for row in client.rows("DESC t")] == [
        ("b", "tinyint(1)"),
        ("i", "int"),
        ("m", "decimal(9,2)"),
        ("s", "mediumtext"),
        ("v", "varchar(9)"),
        ("t", "datetime(6)"),
        ("y", "mediumblob"),
        ("n", "json"),
        ("day", "date"),
    ]


@pytest.mark.filterwarnings("error")
def test_sqlalchemy_reflects_a_lake_table(lake, hms_catalog, name):
    lake.execute(f"CREATE EXTERNAL TABLE {name} {WIDE}")
    url = f"mysql+pymysql://root@127.0.0.1:{lake.port}/{hms_catalog}.{lake.database}"
    engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
    table = sqlalchemy.Table(name, sqlalchemy.MetaData(), autoload_with=engine)
    assert table.comment == "wide"
    assert [type(column.type).__name__ for column in table.columns] == (
        [
            "TINYINT",
            "INTEGER",
            "DECIMAL",
            "MEDIUMTEXT",
            "VARCHAR",
            "DATETIME",
            "MEDIUMBLOB",
            "JSON",
            "DATE",
        ]
    )


def test_secrets_in_properties_are_masked(lake, name):
    lake.execute(
        f"CREATE TABLE {name} (a INT) STORED AS PARQUET"
        " TBLPROPERTIES ('db.Password' = 'hunter2', 'url' = 'jdbc:x?password=hunter2')"
    )
    definition = lake.one(f"SHOW CREATE TABLE {name}")[1]
    assert (definition.count("********"), "hunter2" in definition) == (2, False)


@pytest.mark.parametrize(
    ("definition", "code", "word"),
    [
        ("(a INT) STORED AS RCFILE", 1235, "rcfile"),
        (
            "(a INT) STORED AS PARQUET TBLPROPERTIES ('transactional' = 'true')",
            1235,
            "transactional",
        ),
        ("(a INT) ROW FORMAT SERDE 'my.SerDe' STORED AS PARQUET", 1235, "my.serde"),
        ("(a INT NOT NULL) STORED AS PARQUET", 1235, "not null"),
        ("(a INT DEFAULT 1) STORED AS PARQUET", 1235, "default"),
        ("(a INT PRIMARY KEY) STORED AS PARQUET", 1235, "key"),
        ("(a TIME) STORED AS PARQUET", 1235, "time"),
        ("(a INT) PARTITIONED BY (A INT) STORED AS PARQUET", 1060, "'a'"),
        ("(a INT) PARTITIONED BY (b) STORED AS PARQUET", 1054, "'b'"),
        ("(a INT) PARTITIONED BY (a) STORED AS PARQUET", 1113, "partition key"),
        ("(`a,b` INT) STORED AS PARQUET", 1166, "a,b"),
        ("(a INT) STORED AS PARQUET LOCATION '/etc'", 1290, "--file-root"),
    ],
)
def test_create_table_refusals(lake, hms, name, definition, code, word):
    error = lake.error(f"CREATE TABLE {name} {definition}")
    assert (error.code, word in error.message.lower()) == (code, True), error
    assert hms.find_table(lake.database, name) is None


def test_users_cannot_set_sync_parameters(lake, name):
    for statement in [
        f"CREATE TABLE {name} (a INT) STORED AS PARQUET TBLPROPERTIES ('ob.type' = 'placeholder')",
        f"CREATE DATABASE {name} WITH DBPROPERTIES ('ob.tenant_id' = '1')",
    ]:
        assert "ob." in lake.error(statement).message


def test_read_only_catalog(lake, connect_catalog, metastore, name):
    lake.execute(f"CREATE TABLE {name} (a INT) PARTITIONED BY (p INT) STORED AS PARQUET")
    client = connect_catalog(metastore.uri, READ_ONLY="true")
    for statement in [
        f"CREATE DATABASE {name}",
        f"DROP DATABASE {lake.database} CASCADE",
        "CREATE TABLE other (a INT) STORED AS PARQUET",
        f"DROP TABLE {name}",
        f"INSERT INTO {name} VALUES (1, 1)",
        f"ALTER TABLE {name} ADD PARTITION (p = 1)",
        f"MSCK REPAIR TABLE {name}",
    ]:
        assert client.error(statement).code == 1036, statement
    assert client.rows(f"SELECT * FROM {name}") == []


def test_location_may_not_hold_the_data_folder(tmp_path, metastore, lake_database, name):
    (tmp_path / "link").symlink_to(tmp_path)
    with TarnServer(tmp_path / "server", [tmp_path]) as server, server.connect() as client:
        table = f"{client.create_hms_catalog(metastore.uri)}.{lake_database}.{name}"
        for folder in (tmp_path, tmp_path / "link"):
            error = client.error(f"CREATE TABLE {table} (a INT) LOCATION '{folder}'")
            assert (error.code, "--data" in error.message) == (1290, True)


def test_live_placeholder_is_protected(fresh_server, metastore, hms, name):
    with fresh_server.connect() as client:
        catalog = client.create_hms_catalog(metastore.uri)
        with client.syncing_to(catalog):
            client.run(f"CREATE DATABASE {name}", f"CREATE TABLE {name}.t (a INT)")
        for statement in [
            f"DROP TABLE {catalog}.{name}.t",
            f"DROP DATABASE {catalog}.{name} CASCADE",
            f"INSERT INTO {catalog}.{name}.t VALUES (1)",
            f"ALTER TABLE {catalog}.{name}.t ADD PARTITION (p = 1)",
        ]:
            assert "placeholder" in client.error(statement).message, statement
    assert hms.get_all_tables(name) == ["t"]
