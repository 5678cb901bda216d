"""information_schema: MySQL's values, what it fetches, and what each user sees."""

import pytest

from tests.hive.warehouse import add_partitions, register, storage

EVERY_TYPE = """CREATE TABLE t (
    id BIGINT UNSIGNED PRIMARY KEY AUTO_INCREMENT, a TINYINT NOT NULL, b SMALLINT, c MEDIUMINT,
    d INT COMMENT 'four', e FLOAT, f DOUBLE, g DECIMAL(7,2), h BIT(5), i DATE, j TIME(3),
    k DATETIME(6), l TIMESTAMP NULL, m CHAR(3), n VARCHAR(10), o TEXT, p VARBINARY(4), q BLOB,
    r ENUM('a','bcd'), s SET('x','yz'), y YEAR,
    UNIQUE KEY pair (m, n(4)), UNIQUE KEY one (d), KEY plain (g) COMMENT 'why')"""


@pytest.mark.parametrize(
    "query",
    [
        "SELECT table_catalog, column_name, ordinal_position, is_nullable, data_type,"
        " character_maximum_length, character_octet_length, numeric_precision, numeric_scale,"
        " datetime_precision, character_set_name, column_key, extra, column_comment"
        " FROM {}.columns",
        "SELECT non_unique, index_name, seq_in_index, column_name, sub_part, nullable, index_type,"
        " index_comment FROM {}.statistics",
        "SELECT constraint_name, column_name, ordinal_position, referenced_table_name"
        " FROM {}.key_column_usage",
        "SELECT constraint_name, table_name, constraint_type FROM {}.table_constraints",
        "SELECT table_name, table_type, engine, auto_increment, table_comment FROM {}.tables",
        "SELECT table_name, partition_name FROM {}.partitions",
    ],
    ids=lambda query: query.split(".")[-1],
)
def test_it_agrees_with_mariadb(db, mariadb, query):
    mariadb.use_fresh_database()
    sql = query.format("information_schema") + " WHERE table_schema = DATABASE()"
    for client in db, mariadb:
        client.run(EVERY_TYPE + " CHARSET utf8mb4 COMMENT 'all'", "INSERT INTO t (a) VALUES (1)")
    assert sorted(db.rows(sql), key=str) == sorted(mariadb.rows(sql), key=str) != []


def test_views_and_defaults(db):
    db.run(
        "CREATE TABLE t (a INT DEFAULT 5, b TIMESTAMP DEFAULT NOW())",
        "CREATE VIEW v AS SELECT a FROM t",
    )
    here = f"WHERE TABLE_SCHEMA = '{db.database.upper()}'"
    assert db.rows(f"SELECT table_name, view_definition FROM information_schema.views {here}") == [
        ("v", "SELECT a FROM t")
    ]
    assert db.rows(f"SELECT table_name, column_default FROM information_schema.COLUMNS {here}") == [
        ("t", "5"),
        ("t", "CURRENT_TIMESTAMP"),
        ("v", None),
    ]


def test_it_is_a_database_to_look_at(db):
    db.execute("USE information_schema")
    for view in db.column("SHOW TABLES"):
        names = [column[0] for column in db.cursor(f"SELECT * FROM {view} LIMIT 0").description]
        assert db.column(f"DESC {view}") == names
    assert db.one("SELECT COUNT(*) FROM schemata WHERE schema_name = %s", db.database) == 1
    assert db.error("SELECT * FROM nothing").code == 1146
    assert db.error("DELETE FROM tables").code == 1235
    assert db.error("CREATE TABLE t (a INT)").code == 1235


@pytest.fixture(scope="module")
def warehouse(hms, lake_database, tmp_path_factory):
    folder = tmp_path_factory.mktemp("information")
    plain = storage(folder, {"id": "bigint", "tags": "array<string>"})
    figures = {"numRows": "7", "totalSize": "90", "comment": "sold"}
    register(hms, lake_database, "sales", plain, keys={"day": "date"}, parameters=figures)
    add_partitions(hms, lake_database, "sales", {("2024-01-01",): plain, ("2024-01-02",): plain})
    register(hms, lake_database, "other", storage(folder, {"x": "string"}))
    lost = {"table_type": "ICEBERG", "metadata_location": f"file:{folder}/lost.metadata.json"}
    register(hms, lake_database, "broken", storage(folder, {"y": "int"}), parameters=lost)
    return lake_database


def test_lake_tables(db, hms_catalog, warehouse):
    def rows(columns, view, table="sales"):
        return db.rows(
            f"SELECT {columns} FROM {hms_catalog}.information_schema.{view}"
            f" WHERE table_schema = '{warehouse}' AND table_name = '{table}'"
        )

    assert rows("table_type, engine, table_rows, data_length, table_comment", "tables") == [
        ("BASE TABLE", "Hive", 7, 90, "sold")
    ]
    assert rows("column_name, column_type, column_comment", "columns") == [
        ("id", "bigint", ""),
        ("tags", "json", "array<string>"),
        ("day", "date", ""),
    ]
    assert rows("partition_name", "partitions") == [("day=2024-01-01",), ("day=2024-01-02",)]
    assert rows("column_name", "columns", "broken") == [("y",)]
    assert "lost.metadata.json" in db.warnings()[0][2]


@pytest.mark.parametrize(
    ("rest", "count"),
    [
        ("columns WHERE table_schema = '{}' AND table_name = 'other'", 1),
        (
            "columns c WHERE c.table_schema = DATABASE() AND LOWER(c.table_name) IN ('other', 'z')",
            1,
        ),
        ("columns WHERE table_schema LIKE '{}' AND (table_name LIKE 'O%' OR 'z' = table_name)", 1),
        (
            "tables t LEFT JOIN information_schema.columns c ON c.table_schema = t.table_schema"
            " AND c.table_name = t.table_name"
            " WHERE t.table_schema = '{}' AND t.table_name = 'other'",
            2,
        ),
    ],
)
def test_it_fetches_only_what_the_filter_names(db, proxy, warehouse, rest, count):
    db.execute(f"USE {db.create_hms_catalog(proxy.uri)}.{warehouse}")
    sql = f"SELECT column_name FROM information_schema.{rest.format(warehouse)}"
    assert db.column(sql) == ["x"]
    assert proxy.count("get_all_tables") == count
    assert proxy.count("get_table", "get_table_req") == 1
    proxy.down()
    assert db.error(sql).code == 11101


def test_an_outer_join_keeps_its_unmatched_rows(db):
    db.run("CREATE TABLE a (x INT)", "CREATE TABLE b (x INT)")
    assert db.rows(
        "SELECT t.table_name, c.column_name FROM information_schema.tables t"
        " LEFT JOIN information_schema.columns c ON t.table_name = 'a'"
        " AND c.table_name = t.table_name AND c.table_schema = t.table_schema"
        " WHERE t.table_schema = DATABASE() ORDER BY 1"
    ) == [("a", "x"), ("b", None)]


def test_a_user_sees_only_what_they_hold_rights_on(server, db, hms_catalog, warehouse, name):
    db.run(
        "CREATE TABLE open (a INT PRIMARY KEY)",
        "CREATE TABLE closed (b INT PRIMARY KEY)",
        f"CREATE USER {name}",
        f"GRANT SELECT ON {db.database}.open TO {name}",
    )
    lake = f"{hms_catalog}.information_schema"
    with server.connect(user=name) as user:
        assert user.column("SELECT schema_name FROM information_schema.schemata") == [db.database]
        for view in "tables", "columns", "statistics", "key_column_usage", "partitions":
            assert user.column(f"SELECT table_name FROM information_schema.{view}") == ["open"]
        assert user.one("SELECT privileges FROM information_schema.columns") == "select"
        assert user.error(f"SELECT * FROM {lake}.tables").code == 11083
        db.execute(f"GRANT INSERT ON {hms_catalog}.{warehouse}.sales TO {name}")
        assert user.rows(f"SELECT table_name, partition_name FROM {lake}.partitions") == [
            ("sales", None)
        ]


def test_the_merged_view(fresh_server, metastore, warehouse):
    with (
        fresh_server.connect() as client,
        client.syncing_to(client.create_hms_catalog(metastore.uri)),
    ):
        client.run(f"CREATE DATABASE {warehouse}", f"CREATE TABLE {warehouse}.mine (a INT)")
        assert client.rows(
            "SELECT table_name, engine FROM information_schema.tables WHERE table_schema = %s",
            warehouse,
        ) == [("broken", "Iceberg"), ("mine", "InnoDB"), ("other", "Hive"), ("sales", "Hive")]
