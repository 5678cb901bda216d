"""Replays of what DBeaver, Superset and Metabase send to browse a database, after their sources.
Their calls of DatabaseMetaData and SQLAlchemy's inspector are tested with those libraries."""

from datetime import date, datetime

NAMES = ["id", "name", "score", "born", "seen"]


def test_dbeaver(place):
    client, database = place.client, place.database
    keyed = place.kind == "local"

    def ask(view, condition):
        return client.dicts(f"SELECT * FROM information_schema.{view} WHERE {condition}", database)

    assert client.dicts("SHOW ENGINES")[0]["Support"] == "DEFAULT"
    character_sets = client.column("SHOW CHARSET")
    assert all(row["Charset"] in character_sets for row in client.dicts("SHOW COLLATION"))
    assert client.rows("SHOW PLUGINS") == []
    assert client.one("SHOW VARIABLES LIKE 'lower_case_table_names'")[1] == "2"
    assert database in client.column("show databases")
    assert ask("SCHEMATA", "SCHEMA_NAME=%s")[0]["DEFAULT_CHARACTER_SET_NAME"] == "utf8mb4"
    assert client.one(
        f"/* ApplicationName=DBeaver - Metadata */ SHOW FULL TABLES FROM `{database}`"
        f" WHERE `Tables_in_{database}` = 'people'"
    ) == ("people", "BASE TABLE")
    [status] = client.dicts(f"SHOW TABLE STATUS FROM `{database}`")
    assert (status["Name"], status["Collation"]) == ("people", "utf8mb4_0900_bin")
    of_people = "TABLE_SCHEMA=%s AND TABLE_NAME='people'"
    columns = ask("COLUMNS", f"{of_people} ORDER BY ORDINAL_POSITION")
    assert [column["COLUMN_NAME"] for column in columns] == NAMES
    indexes = ask("STATISTICS", f"{of_people} ORDER BY TABLE_NAME,INDEX_NAME,SEQ_IN_INDEX")
    assert [row["COLUMN_NAME"] for row in indexes] == ["born", "score", "name", "id"] * keyed
    keys = ask("KEY_COLUMN_USAGE kc", "kc.TABLE_SCHEMA=%s AND kc.REFERENCED_TABLE_NAME IS NULL")
    assert sorted(row["CONSTRAINT_NAME"] for row in keys) == ["PRIMARY", "by_name"] * keyed
    assert not ask(
        "CHECK_CONSTRAINTS cc, INFORMATION_SCHEMA.TABLE_CONSTRAINTS tc",
        "tc.CONSTRAINT_SCHEMA = %s AND tc.CONSTRAINT_SCHEMA=cc.CONSTRAINT_SCHEMA"
        " AND tc.CONSTRAINT_NAME=cc.CONSTRAINT_NAME ORDER BY tc.TABLE_NAME,cc.CONSTRAINT_NAME",
    )
    assert not ask("ROUTINES", "ROUTINE_SCHEMA=%s AND ROUTINE_TYPE IN ('PROCEDURE','FUNCTION')")
    assert not ask("TRIGGERS", "TRIGGER_SCHEMA = %s ORDER BY EVENT_OBJECT_SCHEMA, TRIGGER_NAME;")
    assert not ask("EVENTS", "EVENT_SCHEMA=%s ORDER BY EVENT_NAME")
    assert database in client.dicts(f"SHOW CREATE DATABASE `{database}`")[0]["Create Database"]
    assert len(client.rows(f"SELECT * FROM `{database}`.people LIMIT 0, 200")) == 2


SUPERSET_GRAINS = {
    "DATE_ADD(DATE({0}), INTERVAL (HOUR({0})*60 + MINUTE({0})) MINUTE)": datetime(
        2024, 2, 29, 1, 2
    ),
    "DATE(DATE_SUB({0}, INTERVAL DAYOFWEEK({0}) - 1 DAY))": date(2024, 2, 25),
    "DATE(DATE_SUB({0}, INTERVAL DAYOFYEAR({0}) - 1 DAY))": date(2024, 1, 1),
    "MAKEDATE(YEAR({0}), 1) + INTERVAL QUARTER({0}) QUARTER - INTERVAL 1 QUARTER": date(2024, 1, 1),
}


def test_superset(place):
    client = place.client
    assert client.one("SELECT CONNECTION_ID()") == client.connection.thread_id()
    assert client.one("SELECT @@session.sql_require_primary_key") == 0
    assert client.rows(f"SHOW FULL TABLES FROM `{place.database}`") == [("people", "BASE TABLE")]
    for grain, expected in SUPERSET_GRAINS.items():
        grain = grain.format("seen")
        assert client.one(
            f"SELECT {grain} AS seen, COUNT(*) AS count FROM `{place.database}`.people"
            " WHERE seen >= STR_TO_DATE('2024-01-01 00:00:00.000000', '%Y-%m-%d %H:%i:%s.%f')"
            f" GROUP BY {grain} ORDER BY count DESC LIMIT 10000"
        ) == (expected, 1)


def test_metabase(place):
    client = place.client
    assert client.one(
        "SELECT @@GLOBAL.time_zone AS global_tz, time_format(timediff(now(), convert_tz(now(),"
        " @@GLOBAL.time_zone, @@system_time_zone)), '%H:%i') AS 'offset';"
    ) == ("SYSTEM", "00:00")
    assert "ON *.* TO" in client.column("SHOW GRANTS FOR CURRENT_USER()")[0]
    assert client.rows("SELECT TRUE AS `_` FROM `people` WHERE 1 <> 1 LIMIT 0") == []
    fields = client.rows(
        """SELECT c.column_name, c.ordinal_position - 1,
            IF(column_type = 'tinyint(1)', 'BIT', UPPER(c.data_type)), c.column_key = 'PRI',
            (column_default IS NULL OR LOWER(column_default) = 'null') AND is_nullable = 'NO'
                AND NOT c.extra = 'auto_increment',
            generation_expression IS NOT NULL AND generation_expression <> '',
            NULLIF(c.column_comment, '')
        FROM `information_schema`.`columns` AS `c`
        WHERE c.table_schema not in ('information_schema','performance_schema','sys','mysql')
            AND c.table_schema = %s AND LOWER(c.table_name) IN ('people')
        ORDER BY c.table_name ASC, c.ordinal_position ASC""",
        place.database,
    )
    keyed = int(place.kind == "local")
    assert fields[0] == ("id", 0, "INT", keyed, keyed, 0, None)
    assert [(field[0], field[-1]) for field in fields[1:3]] == [
        ("name", "in full"),
        ("score", None),
    ]
    assert not client.rows(
        """SELECT a.referenced_table_name, a.column_name FROM information_schema.key_column_usage a
        INNER JOIN information_schema.table_constraints b
            USING (constraint_schema, constraint_name, table_name)
        WHERE b.constraint_type = 'FOREIGN KEY' AND a.referenced_table_schema IS NOT NULL
            AND a.table_name IN ('people') ORDER BY a.table_name"""
    )


def test_what_every_client_asks_first(place):
    client = place.client
    assert client.one(
        "SELECT @@performance_schema, @@transaction_read_only, @@default_storage_engine"
    ) == (0, 0, "InnoDB")
    assert place.database in client.column("SHOW SCHEMAS")
    assert client.error("DESCRIBE nobody").code == 1146
