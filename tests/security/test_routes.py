"""Every route to a table checks the same rights: names, views, the merged view and placeholders."""

import mysql.connector
import pytest

from tests.bed.support import LOOPBACK, unique


@pytest.fixture(scope="module")
def root(module_server, tmp_path_factory):
    """`d.here` is local, with a placeholder in `c`. `d.there` and `d.other` are only in `c`."""
    with module_server.connect() as client:
        warehouse = tmp_path_factory.mktemp("warehouse")
        client.run(
            f"CREATE EXTERNAL CATALOG c PROPERTIES (TYPE = 'tarn', WAREHOUSE = '{warehouse}')",
            "ALTER SYSTEM SET catalog_sync_target = 'c'",
            "CREATE DATABASE d",
            "CREATE TABLE d.here (a INT)",
            "INSERT INTO d.here VALUES (1)",
            "CREATE TABLE c.d.there (a INT) STORED AS PARQUET",
            "INSERT INTO c.d.there VALUES (2)",
            "CREATE TABLE c.d.other (a INT) STORED AS PARQUET",
            "CREATE VIEW d.onto_lake AS SELECT a FROM c.d.there",
        )
        yield client


@pytest.fixture
def granted(module_server, root):
    def connect(*grants):
        user = unique("user")
        root.run(f"CREATE USER {user}", *(f"GRANT {grant} TO {user}" for grant in grants))
        client = module_server.connect(user=user)
        client.user = user
        return client

    return connect


def test_the_merged_view_needs_the_remote_tables_rights(granted):
    local, remote = granted("SELECT ON d.*"), granted("SELECT ON c.d.there")
    assert local.error("SELECT * FROM d.there").code == 11083
    assert local.error("SELECT * FROM d.onto_lake").code == 11083
    assert local.column("SHOW TABLES FROM d") == ["here", "onto_lake"]
    assert remote.one("SELECT * FROM d.there") == 2
    assert remote.column("SHOW TABLES FROM d") == ["there"]
    for table in ["d.here", "d.other", "c.d.other", "d.onto_lake"]:
        assert remote.error(f"SELECT * FROM {table}").code == 1142, table


def test_a_placeholder_needs_the_local_tables_rights(granted):
    assert granted("SELECT ON d.here").one("SELECT * FROM c.d.here") == 1
    assert granted("ALL ON CATALOG c").error("SELECT * FROM c.d.here").code == 1142


def test_a_global_grant_reaches_a_catalog_only_with_use_catalog(granted):
    assert granted("SELECT ON *.*").error("SELECT * FROM c.d.there").code == 11083
    assert granted("SELECT ON *.*", "USE CATALOG ON CATALOG c").one("TABLE c.d.there") == 2


@pytest.mark.parametrize(
    "statement",
    [
        "DESC {}",
        "SHOW CREATE TABLE {}",
        "SHOW INDEX FROM {}",
        "DESCRIBE FORMATTED {}",
        "SHOW TBLPROPERTIES {}",
        "EXPLAIN SELECT * FROM {}",
        "CREATE TABLE d.copy LIKE {}",
        "SHOW TABLES FROM c.d WHERE EXISTS (SELECT 1 FROM {})",
    ],
)
def test_no_statement_shows_a_table_without_a_grant(granted, statement):
    user = granted("SELECT ON c.d.there", "CREATE ON d.copy")
    assert user.error(statement.format("c.d.other")).code == 1142
    assert user.error(statement.format("c.d.missing")).code == 1142


def test_listings_show_only_what_was_granted(granted):
    nobody, user = granted(), granted("USE CATALOG ON CATALOG c", "INSERT ON c.d.there")
    assert nobody.column("SHOW CATALOGS") == ["internal"]
    assert set(nobody.column("SHOW DATABASES")) <= {"information_schema"}
    assert user.column("SHOW CATALOGS") == ["c", "internal"]
    assert user.column("SHOW DATABASES FROM c") == ["d"]
    user.execute("USE c.d")
    assert user.column("SHOW TABLES") == ["there"]
    assert user.column("DESC there") == ["a"]
    for view in ["tables", "columns"]:
        query = f"SELECT table_name FROM information_schema.{view} WHERE table_schema = 'd'"
        assert (user.column(query), nobody.column(query)) == (["there"], [])


def test_a_revoke_reaches_a_prepared_statement(module_server, root, granted):
    user = granted("SELECT ON c.d.there").user
    with mysql.connector.connect(host=LOOPBACK, port=module_server.port, user=user) as connection:
        cursor, query = connection.cursor(prepared=True), "SELECT a FROM c.d.there WHERE a > ?"
        cursor.execute(query, (0,))
        assert cursor.fetchall() == [(2,)]
        root.execute(f"REVOKE SELECT ON c.d.there FROM {user}")
        with pytest.raises(mysql.connector.Error, match="11083"):
            cursor.execute(query, (0,))


@pytest.mark.parametrize(
    ("kind", "creation"),
    [
        (
            "CATALOG",
            "EXTERNAL CATALOG {} {} PROPERTIES (TYPE = 'hms', URI = 'thrift://127.0.0.1:1')",
        ),
        ("LOCATION", "LOCATION {} {} URL 's3://bucket/a'"),
    ],
)
def test_a_creator_owns_it_until_it_is_dropped(root, granted, name, kind, creation):
    creator, rival = granted(f"CREATE {kind} ON *.*"), granted(f"CREATE {kind} ON *.*")
    creator.execute("CREATE " + creation.format("", name))
    rival.execute("CREATE " + creation.format("IF NOT EXISTS", name))
    assert rival.error(f"DROP {kind} {name}").code in (11083, 11090)
    assert name not in rival.column(f"SHOW {kind}S")
    creator.execute(f"GRANT ALL ON {kind} {name} TO {rival.user}")
    assert name in rival.column(f"SHOW {kind}S")
    assert rival.error(f"DROP {kind} {name}").code in (11083, 11090)
    creator.execute(f"DROP {kind} {name}")
    root.execute("CREATE " + creation.format("", name))
    assert name not in creator.column(f"SHOW {kind}S") + rival.column(f"SHOW {kind}S")
    root.execute(f"DROP {kind} {name}")
