"""What each DDL statement does to the metastore while sync is on."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import pymysql
import pytest

from tests.bed.metastore import ttypes
from tests.sync.support import (
    NOT_SUPPORTED,
    create_hive_table,
    has_database,
    remote_columns,
    set_target,
)

TYPE_MAPPING = {
    "BOOLEAN": "boolean",
    "BIT(1)": "boolean",
    "TINYINT": "tinyint",
    "SMALLINT": "smallint",
    "MEDIUMINT": "int",
    "INT": "int",
    "BIGINT": "bigint",
    "YEAR": "smallint",
    "TINYINT UNSIGNED": "smallint",
    "SMALLINT UNSIGNED": "int",
    "MEDIUMINT UNSIGNED": "int",
    "INT UNSIGNED": "bigint",
    "BIGINT UNSIGNED": "decimal(20,0)",
    "BIT(8)": "smallint",
    "BIT(16)": "int",
    "BIT(32)": "bigint",
    "BIT(64)": "decimal(20,0)",
    "FLOAT": "float",
    "DOUBLE": "double",
    "DECIMAL(38,10)": "decimal(38,10)",
    "DATE": "date",
    "CHAR(255)": "char(255)",
    "VARCHAR(65535)": "varchar(65535)",
    "VARCHAR(0)": "string",
    "TINYTEXT": "string",
    "LONGTEXT": "string",
    "JSON": "string",
    "ENUM('a')": "string",
    "SET('a')": "string",
    "TIME(3)": "string",
    "BINARY(4)": "binary",
    "VARBINARY(4)": "binary",
    "MEDIUMBLOB": "binary",
    "DATETIME(6)": "timestamp",
    "TIMESTAMP": "timestamp",
}


def local_tables(client):
    client.execute("SET _enable_catalog_fusion = false")
    names = client.column("SHOW TABLES")
    client.execute("SET _enable_catalog_fusion = true")
    return names


def test_a_whole_session_in_the_mariadb_client(fresh_server, metastore, hms, name):
    script = f"""
        CREATE EXTERNAL CATALOG lake PROPERTIES (TYPE = 'hms', URI = '{metastore.uri}');
        SET CATALOG internal;
        ALTER SYSTEM SET catalog_sync_target = 'lake';
        CREATE DATABASE {name};
        USE {name};
        CREATE TABLE orders (id INT, amount DECIMAL(10,2), created TIMESTAMP);
        SHOW TABLES;
        SHOW TABLES FROM lake.{name};
        SELECT * FROM lake.{name}.orders;
        ALTER SYSTEM SET catalog_sync_target = '';
        DROP TABLE IF EXISTS {name}.orders;
        DROP DATABASE IF EXISTS {name};
        DROP CATALOG IF EXISTS lake;
    """
    assert fresh_server.mariadb(script).stdout.split() == ["orders", "orders"]
    assert hms.get_all_tables(name) == ["orders"]


def test_the_target_is_checked_kept_and_protected(fresh_server, proxy):
    with fresh_server.connect() as client:
        client.use_fresh_database()
        client.run(
            "CREATE TABLE old (a INT)",
            "CREATE EXTERNAL CATALOG r PROPERTIES (TYPE = 'rest', URI = 'http://127.0.0.1:1')",
        )
        for target, code in [("nothing", 11080), ("internal", 11082), ("r", 1210)]:
            assert client.error("ALTER SYSTEM SET catalog_sync_target = %s", target).code == code
        catalog = client.create_hms_catalog(proxy.uri)
        set_target(client, catalog.upper())
    with fresh_server.restart(kill=True).connect() as client:
        [row] = client.dicts("SHOW PARAMETERS LIKE 'catalog_sync_target'")
        assert (row["name"], row["value"]) == ("catalog_sync_target", catalog)
        assert {"info", "default_value"} <= row.keys()
        assert "sync target" in client.error(f"DROP CATALOG {catalog}").message
        set_target(client, "")
        client.execute(f"DROP CATALOG {catalog}")
    assert proxy.connections == 0


def test_placeholder(synced, hms, module_server):
    synced.run(
        "CREATE TABLE Orders (Id INT COMMENT 'the key', `unit price` DOUBLE) COMMENT 'all orders'",
        "CREATE TABLE second (a INT)",
    )
    table = hms.get_table(synced.database, "orders")
    assert table.tableType == "EXTERNAL_TABLE"
    columns = [(column.name, column.type, column.comment) for column in table.sd.cols]
    assert columns == [("id", "int", "the key"), ("unit price", "double", None)]
    expected = {
        "EXTERNAL": "TRUE",
        "ob.type": "placeholder",
        "ob.schema_version": "1",
        "ob.protected": "true",
        "PROTECT_MODE": "NO_DROP",
        "external.table.purge": "false",
        "spark.sql.sources.provider": "jdbc",
        "comment": "all orders",
    }
    assert expected.items() <= table.parameters.items()
    assert not [key for key in table.parameters if key.startswith("spark.sql.sources.schema")]
    options = table.sd.serdeInfo.parameters
    assert options.keys() == {"url", "dbtable"}
    assert options["url"].startswith(f"jdbc:mysql://127.0.0.1:{module_server.port}/")
    assert options["dbtable"] == f"`{synced.database}`.`Orders`"
    assert table.sd.inputFormat.startswith("tarn.")

    second = hms.get_table(synced.database, "second").parameters
    assert second["ob.tenant_id"] == table.parameters["ob.tenant_id"]
    assert second["ob.table_id"] != table.parameters["ob.table_id"]
    assert all(2**32 < int(second[key]) < 2**63 for key in ["ob.tenant_id", "ob.table_id"])


def test_type_mapping(synced, hms):
    columns = ", ".join(f"c{i} {local}" for i, local in enumerate(TYPE_MAPPING))
    synced.execute(f"CREATE TABLE t ({columns})")
    types = [hive for _, hive in remote_columns(hms, synced.database, "t")]
    assert dict(zip(TYPE_MAPPING, types, strict=True)) == TYPE_MAPPING
    assert synced.error("CREATE TABLE wide (a DECIMAL(39,0))").code in (1426, NOT_SUPPORTED)
    assert hms.get_all_tables(synced.database) == ["t"]


def test_a_long_comment_is_cut_to_what_the_metastore_holds(synced, hms):
    synced.execute("CREATE TABLE t (a INT COMMENT %s)", "é" * 255 + "😀 and more")
    assert hms.get_table(synced.database, "t").sd.cols[0].comment == "é" * 255


@pytest.mark.parametrize(
    "statement, code",
    [
        ("CREATE DATABASE `no-dash`", 1102),
        ("CREATE TABLE `two words` (a INT)", 1103),
        ("CREATE TABLE `表` (a INT)", 1103),
        ("CREATE TABLE u (`a,b` INT)", 1166),
        ("ALTER TABLE t ADD COLUMN `a,b` INT", 1166),
        ("RENAME TABLE t TO u", NOT_SUPPORTED),
        ("ALTER TABLE t RENAME TO u", NOT_SUPPORTED),
        ("CREATE TABLE u AS SELECT * FROM t", NOT_SUPPORTED),
    ],
)
def test_refusals_change_neither_side(synced, hms, statement, code):
    synced.execute("CREATE TABLE t (a INT)")
    error = synced.error(statement)
    assert error.code == code
    assert code != NOT_SUPPORTED or "INSERT ... SELECT" in error.message
    assert local_tables(synced) == hms.get_all_tables(synced.database) == ["t"]
    assert synced.column("DESC t") == ["a"]
    assert remote_columns(hms, synced.database, "t") == [("a", "int")]
    assert "no-dash" not in synced.column("SHOW DATABASES")


def test_create_database_adopts_a_remote_one(synced, hms, name):
    hms.create_database(ttypes.Database(name=name, description="theirs", parameters={}))
    synced.run(f"CREATE DATABASE {name}", f"CREATE TABLE {name}.t (a INT)")
    assert hms.get_database(name).description == "theirs"
    assert synced.error(f"CREATE DATABASE {name}").code == 1007
    synced.execute(f"DROP DATABASE {name}")
    assert not has_database(hms, name)


def test_a_database_older_than_sync_is_registered_by_its_first_table(synced, hms, name):
    with synced.sync_off():
        synced.run(f"CREATE DATABASE {name}", f"CREATE TABLE {name}.old (a INT)")
    assert not has_database(hms, name)
    synced.execute(f"CREATE TABLE {name}.new (a INT)")
    assert hms.get_all_tables(name) == ["new"]
    synced.execute(f"DROP DATABASE {name}")


def test_any_remote_table_of_the_name_blocks_create(synced, hms):
    create_hive_table(hms, synced.database, "theirs")
    synced.execute("CREATE TABLE left_over (a INT)")
    with synced.sync_off():
        synced.execute("DROP TABLE left_over")
    for table in ["THEIRS", "left_over"]:
        assert synced.error(f"CREATE TABLE {table} (b INT)").code == 1050
        synced.execute(f"CREATE TABLE IF NOT EXISTS {table} (b INT)")
        assert [warning[1] for warning in synced.warnings()] == [1050]
        assert remote_columns(hms, synced.database, table) == [("a", "int")]
    assert local_tables(synced) == []


def test_drop_table(synced, hms):
    create_hive_table(hms, synced.database, "theirs")
    synced.run("CREATE TABLE t (a INT)", "CREATE TABLE left_over (a INT)")
    folder = Path(hms.get_table(synced.database, "t").sd.location.removeprefix("file:"))
    (folder / "file").write_text("not Tarn's to delete")
    with synced.sync_off():
        synced.execute("DROP TABLE left_over")

    synced.execute("DROP TABLE t")
    assert synced.warnings() == []
    synced.execute("DROP TABLE left_over")
    assert synced.error("DROP TABLE t").code == 1051
    error = synced.error("DROP TABLE theirs")
    assert error.code == NOT_SUPPORTED and "SET CATALOG" in error.message
    assert hms.get_all_tables(synced.database) == ["theirs"]

    hms.drop_table(synced.database, "theirs", False)
    synced.execute(f"DROP DATABASE {synced.database}")
    assert not has_database(hms, synced.database)
    assert (folder / "file").exists()


def test_drop_database_is_refused_while_it_holds_a_remote_table(synced, hms):
    synced.run("CREATE TABLE t (a INT)", "INSERT INTO t VALUES (1)")
    create_hive_table(hms, synced.database, "theirs")
    assert "theirs" in synced.error(f"DROP DATABASE {synced.database}").message
    assert hms.get_all_tables(synced.database) == ["t", "theirs"]
    assert synced.rows("SELECT a FROM t") == [(1,)]


def test_a_remote_only_database_cannot_be_dropped_through_internal(synced, hms):
    database = hms.create_fresh_database()
    assert synced.error(f"DROP DATABASE {database}").code == NOT_SUPPORTED
    assert has_database(hms, database)


def test_alter_reaches_the_placeholder(synced, hms):
    database = synced.database
    synced.run("CREATE TABLE t (a INT, b DATE, c TEXT)", "INSERT INTO t VALUES (1, NULL, '7')")
    table = hms.get_table(database, "t")
    table.parameters["steward"] = "someone else's note"
    table.retention = 7
    table.sd.parameters = {"kept": "too"}
    hms.alter_table(database, "t", table)
    steps = [
        ("ADD COLUMN d DOUBLE", "a int, b date, c string, d double"),
        ("MODIFY COLUMN a BIGINT", "a bigint, b date, c string, d double"),
        # The metastore's check of types by position rejects the next four.
        ("DROP COLUMN b", "a bigint, c string, d double"),
        ("MODIFY COLUMN c INT", "a bigint, c int, d double"),
        ("ADD COLUMN z BLOB FIRST", "z binary, a bigint, c int, d double"),
        ("CHANGE COLUMN d e DATE", "z binary, a bigint, c int, e date"),
        ("RENAME COLUMN a TO id", "z binary, id bigint, c int, e date"),
    ]
    for version, (action, expected) in enumerate(steps, start=2):
        synced.execute(f"ALTER TABLE t {action}")
        assert ", ".join(map(" ".join, remote_columns(hms, database, "t"))) == expected
        assert hms.get_table(database, "t").parameters["ob.schema_version"] == str(version)
    altered = hms.get_table(database, "t")
    assert altered.parameters["steward"] == "someone else's note"
    assert (altered.retention, altered.sd.parameters) == (7, {"kept": "too"})
    assert altered.createTime == table.createTime
    assert synced.rows("SELECT * FROM t") == [(None, 1, 7, None)]


@pytest.mark.parametrize("action", ["MODIFY b INT", "MODIFY b VARCHAR(2)"])
def test_an_alter_that_fails_locally_restores_the_placeholder(synced, hms, action):
    synced.run("CREATE TABLE t (b TEXT)", "INSERT INTO t VALUES ('not a number')")
    before = hms.get_table(synced.database, "t")
    synced.error(f"ALTER TABLE t {action}")
    after = hms.get_table(synced.database, "t")
    assert after.sd == before.sd
    assert after.parameters["ob.schema_version"] == "1"


def test_alter_and_drop_leave_alone_an_entry_with_other_ids(synced, hms):
    database = synced.database
    synced.execute("CREATE TABLE reborn (a INT)")
    create_hive_table(hms, database, "clash")
    with synced.sync_off():
        synced.execute("DROP TABLE reborn")
        synced.run(*(f"CREATE TABLE {table} (a INT)" for table in ["reborn", "clash", "old"]))
    before = hms.get_table_objects_by_name(database, ["reborn", "clash", "old"])
    for table in ["reborn", "clash", "old"]:
        for statement in [f"ALTER TABLE {table} ADD b INT", f"DROP TABLE {table}"]:
            synced.execute(statement)
            assert "only locally" in synced.warnings()[0][2]
    assert local_tables(synced) == []
    assert hms.get_table_objects_by_name(database, ["reborn", "clash", "old"]) == before


def test_what_is_never_synced_makes_no_metastore_call(proxied, proxy):
    proxied.execute("CREATE TABLE t (a INT PRIMARY KEY, b INT)")
    proxy.reset()
    proxied.run(
        "INSERT INTO t VALUES (1, 1), (2, 2)",
        "UPDATE t SET b = 3 WHERE a = 1",
        "DELETE FROM t WHERE a = 2",
        "CREATE VIEW v AS SELECT a FROM t",
        "RENAME TABLE v TO w",
        "CREATE TEMPORARY TABLE scratch AS SELECT a FROM w",
        "ALTER TABLE scratch ADD c INT",
        "ALTER TABLE scratch RENAME TO notes",
    )
    assert proxied.rows("SELECT * FROM notes JOIN t USING (a)") == [(1, None, 3)]
    proxied.run("DROP TABLE notes", "DROP VIEW w", "TRUNCATE TABLE t")
    assert proxy.calls == []


def test_ddl_in_the_external_catalog_makes_no_placeholder(synced, hms):
    synced.execute(f"CREATE TABLE {synced.catalog}.{synced.database}.h (a INT) STORED AS PARQUET")
    assert "ob.type" not in hms.get_table(synced.database, "h").parameters
    assert local_tables(synced) == []


def test_a_placeholder_is_protected_in_the_external_catalog(synced, hms):
    synced.execute("CREATE TABLE t (a INT)")
    before = hms.get_table(synced.database, "t")
    prefix = f"{synced.catalog}.{synced.database}"
    for statement in [
        f"DROP TABLE {prefix}.t",
        f"ALTER TABLE {prefix}.t ADD PARTITION (p = 1)",
        f"INSERT INTO {prefix}.t VALUES (1)",
        f"DELETE FROM {prefix}.t",
    ]:
        assert synced.error(statement).code == NOT_SUPPORTED, statement
    synced.error(f"DROP DATABASE {prefix}")
    forged = "STORED AS PARQUET TBLPROPERTIES ('OB.type' = 'placeholder')"
    assert "ob.*" in synced.error(f"CREATE TABLE {prefix}.u (a INT) {forged}").message
    assert hms.get_table_objects_by_name(synced.database, ["t", "u"]) == [before]


def test_two_servers_never_take_each_others_placeholders(synced, other, hms):
    database = synced.database
    synced.execute("CREATE TABLE t (a INT)")
    before = hms.get_table(database, "t")
    for statement in ["CREATE TABLE t (b INT)", "SELECT * FROM t", "DROP TABLE t"]:
        assert f"127.0.0.1:{synced.port}" in other.error(statement).message
    assert "another server" in other.error(f"DROP TABLE {other.catalog}.{database}.t").message
    assert "another server" in other.error(f"DROP DATABASE {database}").message
    with other.sync_off():
        other.execute("CREATE TABLE t (b INT)")
    other.run("ALTER TABLE t ADD c INT", "REPAIR SYNC", "DROP TABLE t", "REPAIR SYNC")
    assert hms.get_table(database, "t") == before


def race(clients, statement):
    """Each client's error code, or 0."""
    barrier = Barrier(len(clients))

    def attempt(client):
        barrier.wait()
        try:
            client.execute(statement)
        except pymysql.MySQLError as error:
            return error.args[0]
        return 0

    with ThreadPoolExecutor(len(clients)) as pool:
        return sorted(pool.map(attempt, clients))


def test_of_16_concurrent_creates_or_drops_one_wins(synced, module_server, hms):
    clients = [module_server.connect(synced.database) for _ in range(16)]
    assert race(clients, "CREATE TABLE t (a INT)") == [0] + [1050] * 15
    assert hms.get_all_tables(synced.database) == ["t"]
    assert race(clients, "DROP TABLE t") == [0] + [1051] * 15
    assert hms.get_all_tables(synced.database) == []
    for client in clients:
        client.close()


def test_of_two_servers_creating_one_name_one_wins(synced, other):
    for table in ["t1", "t2", "t3"]:
        assert race([synced, other], f"CREATE TABLE {table} (a INT)") == [0, 1050]
    assert sorted(local_tables(synced) + local_tables(other)) == ["t1", "t2", "t3"]


def test_a_read_only_target_refuses_ddl(synced, metastore, hms):
    synced.execute("CREATE TABLE t (a INT)")
    synced.sync_to(metastore.uri, READ_ONLY="true")
    for statement in ["CREATE TABLE u (a INT)", "DROP TABLE t"]:
        assert "READ_ONLY" in synced.error(statement).message
    assert local_tables(synced) == hms.get_all_tables(synced.database) == ["t"]


def test_sync_to_an_embedded_metastore(fresh_server, tmp_path):
    with fresh_server.connect() as client:
        client.run(
            f"CREATE EXTERNAL CATALOG own PROPERTIES (TYPE = 'tarn', WAREHOUSE = '{tmp_path}')",
            "ALTER SYSTEM SET catalog_sync_target = 'own'",
            "CREATE DATABASE d",
            "CREATE TABLE d.t (a INT, b TEXT)",
            "ALTER TABLE d.t DROP COLUMN a",
            "INSERT INTO d.t VALUES ('live')",
        )
    with fresh_server.restart(kill=True).connect() as client:
        assert client.rows("SELECT * FROM own.d.t") == [("live",)]
        assert client.rows("SHOW SYNC STATUS") == [("d", "t", "synced", "")]
        client.execute("DROP DATABASE d")
        assert client.column("SHOW DATABASES FROM own") == ["default"]
