"""The target's tables as seen through `internal`, and local tables through their placeholders."""

import pyarrow
import pyarrow.parquet
import pytest

from tests.sync.support import NOT_SUPPORTED, create_hive_table, set_target


@pytest.fixture
def merged(synced, hms, tmp_path):
    """`mine` is synced, `theirs` is only remote, `old` is only local, and `clash` is both."""
    rows = pyarrow.table({"a": pyarrow.array([1, 2], "int32")})
    pyarrow.parquet.write_table(rows, tmp_path / "part-0")
    for table in ["theirs", "clash"]:
        create_hive_table(hms, synced.database, table, tmp_path)
    synced.run("CREATE TABLE mine (a INT, b TEXT)", "INSERT INTO mine VALUES (2, 'two')")
    with synced.sync_off():
        synced.run("CREATE TABLE old (a INT)", "CREATE TABLE clash (a INT)")
    return synced


def test_a_name_means_the_local_table_else_the_remote(merged):
    assert merged.rows("SELECT a, b FROM theirs JOIN mine USING (a)") == [(2, "two")]
    assert merged.column("DESC theirs") == ["a"]
    assert merged.one("SELECT COUNT(*) FROM clash") == 0
    assert merged.one(f"SELECT COUNT(*) FROM {merged.catalog}.{merged.database}.clash") == 2
    assert merged.error("SELECT * FROM nothing").code == 1146


def test_remote_tables_are_read_only(merged):
    for statement in [
        "INSERT INTO theirs VALUES (3)",
        "UPDATE theirs SET a = 3",
        "DELETE FROM theirs",
        "TRUNCATE TABLE theirs",
        "ALTER TABLE theirs ADD b INT",
        "DROP TABLE theirs",
    ]:
        error = merged.error(statement)
        assert error.code == NOT_SUPPORTED and "SET CATALOG" in error.message, statement
    assert merged.one("SELECT SUM(a) FROM theirs") == 3


def test_show_tables_and_its_variables(merged):
    everything = ["clash", "mine", "old", "theirs"]
    in_catalog = f"SHOW TABLES FROM {merged.catalog}.{merged.database}"
    assert merged.column("SHOW TABLES") == everything
    assert merged.column(in_catalog) == ["clash", "mine", "theirs"]
    merged.execute("SET SESSION _show_sync_placeholder_table = true")
    assert merged.column("SHOW TABLES") == sorted([*everything, "mine"])
    merged.run("SET _show_sync_placeholder_table = false", "SET _enable_catalog_fusion = false")
    assert merged.column("SHOW TABLES") == ["clash", "mine", "old"]
    assert merged.column(in_catalog) == ["clash", "mine", "theirs"]
    assert merged.one("SELECT COUNT(*) FROM theirs") == 2


@pytest.mark.parametrize(
    "variable, value, expected",
    [
        ("_enable_catalog_fusion", "false", ["clash", "mine", "old"]),
        ("_show_sync_placeholder_table", "true", ["clash", "mine", "mine", "old", "theirs"]),
    ],
)
def test_a_global_value_serves_new_connections(merged, module_server, variable, value, expected):
    merged.execute(f"SET GLOBAL {variable} = {value}")
    with module_server.connect(merged.database) as later:
        shown = later.column("SHOW TABLES")
    merged.execute(f"SET GLOBAL {variable} = DEFAULT")
    assert shown == expected
    assert merged.column("SHOW TABLES") == ["clash", "mine", "old", "theirs"]


def test_databases(synced, hms, module_server, name):
    remote = hms.create_fresh_database()
    create_hive_table(hms, remote, "t")
    with synced.sync_off():
        synced.execute(f"CREATE DATABASE {name}")
    ours = {remote, name, synced.database}

    def shown(statement):
        return [database for database in synced.column(statement) if database in ours]

    assert shown("SHOW DATABASES") == sorted(ours)
    assert shown(f"SHOW DATABASES FROM {synced.catalog}") == sorted(ours - {name})
    assert shown("SHOW DATABASES FROM internal") == sorted(ours - {remote})
    synced.execute(f"USE {remote}")
    assert synced.column("SHOW TABLES") == ["t"]
    with module_server.connect(remote) as direct:
        assert direct.column("SHOW TABLES") == ["t"]
    assert synced.error(f"USE {name}_absent").code == 1049
    synced.execute("SET _enable_catalog_fusion = false")
    assert shown("SHOW DATABASES") == sorted(ours - {remote})


def test_turning_sync_off_hides_remote_tables_on_every_connection(merged, module_server, hms):
    with module_server.connect(merged.database) as reader:
        assert reader.one("SELECT COUNT(*) FROM theirs") == 2
        set_target(merged, "")
        assert reader.error("SELECT * FROM theirs").code == 1146
        assert reader.column("SHOW TABLES") == ["clash", "mine", "old"]
    assert hms.find_table(merged.database, "mine")


def test_a_change_of_target(merged, hms, name, tmp_path_factory):
    warehouse = tmp_path_factory.mktemp("warehouse")
    merged.execute(
        f"CREATE EXTERNAL CATALOG {name} PROPERTIES (TYPE = 'tarn', WAREHOUSE = '{warehouse}')"
    )
    set_target(merged, name)
    assert merged.error("SELECT * FROM theirs").code == 1146
    merged.run("CREATE TABLE newer (a INT)", "DROP TABLE mine")
    assert merged.column(f"SHOW TABLES FROM {name}.{merged.database}") == ["newer"]
    assert hms.get_all_tables(merged.database) == ["clash", "mine", "theirs"]


def test_a_placeholder_gives_live_rows_or_says_whose_it_is(synced):
    through = f"SELECT * FROM {synced.catalog}.{synced.database}.t"
    synced.run("CREATE TABLE t (a INT)", "INSERT INTO t VALUES (1)")
    assert synced.rows(through) == [(1,)]
    set_target(synced, "")
    synced.execute("UPDATE t SET a = 2")
    assert synced.rows(through) == [(2,)]
    for change in ["ALTER TABLE t ADD b INT", "DROP TABLE t", "CREATE TABLE t (a INT)"]:
        synced.execute(change)
        message = synced.error(through).message
        assert "this server" in message and "stale" in message
