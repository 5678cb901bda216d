"""SET, system and user variables, and warnings."""

import datetime
from decimal import Decimal

import pytest

# What Connector/J, SQLAlchemy and the command-line clients read as they connect.
ASKED_BY_DRIVERS = [
    "auto_increment_increment",
    "character_set_client",
    "character_set_connection",
    "character_set_results",
    "character_set_server",
    "collation_server",
    "collation_connection",
    "init_connect",
    "interactive_timeout",
    "license",
    "lower_case_table_names",
    "max_allowed_packet",
    "net_write_timeout",
    "net_buffer_length",
    "performance_schema",
    "sql_mode",
    "system_time_zone",
    "time_zone",
    "transaction_isolation",
    "transaction_read_only",
    "wait_timeout",
    "default_storage_engine",
    "version",
    "version_comment",
]


def test_drivers_find_their_variables(db):
    values = db.one("SELECT " + ", ".join(f"@@{name}" for name in ASKED_BY_DRIVERS))
    assert None not in values
    shown = dict(db.rows("SHOW VARIABLES"))
    assert list(shown) == sorted(shown)
    assert set(ASKED_BY_DRIVERS) <= set(shown)
    assert (shown["autocommit"], shown["port"]) == ("ON", str(db.port))
    assert db.rows("SHOW VARIABLES WHERE Variable_name IN ('VERSION')") == [
        ("version", db.one("SELECT VERSION()"))
    ]
    db.run("SET NAMES utf8", "SET character_set_results = NULL")
    assert db.one("SELECT @@character_set_client, @@character_set_results") == ("utf8mb3", None)


@pytest.mark.parametrize(
    ("assignment", "code"),
    [
        ("nothing = 1", 1193),
        ("version = '9'", 1238),
        ("max_connections = 5", 1229),
        ("GLOBAL sql_log_bin = 0", 1228),
        ("autocommit = 2", 1231),
        ("autocommit = NULL", 1231),
        ("max_execution_time = 'long'", 1232),
        ("time_zone = 'Mars/Olympus'", 1298),
        ("sql_mode = 'ANSI,SLOPPY'", 1231),
        ("sql_mode = 'NO_UNSIGNED_SUBTRACTION'", 1235),
        ("div_precision_increment = 8", 1235),
        ("auto_increment_increment = 2", 1235),
        ("sql_safe_updates = ON", 1235),
        ("sql_dialect = 'pig'", 1231),
        ("character_set_client = latin1", 1115),
        ("PERSIST time_zone = 'UTC'", 1235),
    ],
)
def test_a_refused_set_changes_nothing(module_db, assignment, code):
    assert module_db.error(f"SET @a = 1, enable_pruning = OFF, {assignment}").code == code
    assert module_db.one("SELECT @a, @@enable_pruning") == (None, 1)


def test_global_values_reach_new_connections(fresh_server):
    sql = "SELECT @@max_scan_partitions, @@GLOBAL.max_scan_partitions, @@_enable_catalog_fusion"
    with fresh_server.connect() as old:
        old.execute("SET GLOBAL max_scan_partitions = 7, GLOBAL _enable_catalog_fusion = false")
        assert old.one(sql) == (0, 7, 1)
        with fresh_server.connect() as new:
            assert new.one(sql) == (7, 7, 0)
        old.execute("SET max_scan_partitions = DEFAULT, GLOBAL max_scan_partitions = DEFAULT")
        assert old.one(sql) == (7, 0, 1)


def test_user_variables(db):
    db.execute("SET @n = 1 + 1, @d := 1.50, @s = 'é', @day = DATE '2024-01-31', @yes = TRUE")
    db.execute("SET @N = (SELECT @n * 2), @old = @n")
    assert db.one("SELECT @n, @old, @d, @s, @day, @yes, @never") == (
        4,
        2,
        Decimal("1.50"),
        "é",
        "2024-01-31",
        1,
        None,
    )


def test_time_zone_moves_timestamps_only(db):
    noon = datetime.datetime(2025, 1, 14, 12)
    db.run("SET time_zone = 'Asia/Shanghai'", "CREATE TABLE t (a TIMESTAMP, b DATETIME)")
    db.execute("INSERT INTO t VALUES (%s, %s)", noon, noon)
    db.execute("SET time_zone = '-01:30'")
    assert db.one("SELECT * FROM t") == (noon - datetime.timedelta(hours=9.5), noon)


def test_sql_mode_is_expanded_and_obeyed(db):
    db.execute("SET @old = @@sql_mode, sql_mode = 'ansi'")
    assert db.one("""SELECT @@sql_mode, "x" || 'b' FROM (SELECT 'a' x) t""") == (
        "REAL_AS_FLOAT,PIPES_AS_CONCAT,ANSI_QUOTES,IGNORE_SPACE,ONLY_FULL_GROUP_BY,ANSI",
        "ab",
    )
    db.execute("SET sql_mode = @old")
    assert db.one('SELECT "x"') == "x"


def test_max_execution_time_stops_a_query(db):
    db.execute("SET max_execution_time = 100")
    assert db.error("SELECT SLEEP(30)").code == 3024
    assert db.one("SELECT 1") == 1


def test_warnings_last_until_the_next_statement(db):
    db.execute("DROP TABLE IF EXISTS a, b")
    assert len(db.warnings()) == 2
    assert db.rows("SHOW WARNINGS LIMIT 1, 5") == [
        ("Note", 1051, f"Unknown table '{db.database}.b'")
    ]
    assert db.rows("SHOW ERRORS") == []
    assert db.one("SELECT @@warning_count") == 2
    assert db.warnings() == []
    for sql in ["SELECT * FROM a", "SELEC"]:
        error = db.error(sql)
        assert db.rows("SHOW ERRORS") == [("Error", *error)]
    db.execute("SET wait_timeout = -1")
    assert db.warnings()[0][1] == 1292


def test_row_counts(db):
    db.run("CREATE TABLE t (a INT)", "INSERT INTO t VALUES (1), (2), (3)")
    assert db.one("SELECT ROW_COUNT()") == 3
    db.rows("SELECT * FROM t LIMIT 2")
    assert db.one("SELECT FOUND_ROWS(), ROW_COUNT()") == (2, -1)


def test_parameters(db):
    [row] = db.dicts("SHOW PARAMETERS LIKE 'catalog_sync_t%'")
    assert (row["name"], row["value"], row["default_value"]) == ("catalog_sync_target", "", "")
    assert db.error("ALTER SYSTEM SET nothing = 'x'").code == 1193
    assert db.error("ALTER SYSTEM SET catalog_sync_target = 5").code == 1232
