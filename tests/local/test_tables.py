"""CREATE, DROP, RENAME and TRUNCATE of databases, tables and views, and how SHOW describes them."""

import datetime
from decimal import Decimal

import pytest

from tests.bed.support import unique

EVERY_TYPE = """CREATE TABLE `every` (
  `id` bigint unsigned NOT NULL AUTO_INCREMENT,
  `flag` tinyint(1) NOT NULL DEFAULT '1',
  `small` smallint DEFAULT '-7',
  `medium` mediumint unsigned DEFAULT NULL,
  `y` year DEFAULT '2024',
  `bits` bit(5) DEFAULT b'101',
  `f` float DEFAULT '1.5',
  `d` double DEFAULT '-2.25',
  `money` decimal(38,4) NOT NULL DEFAULT '12.5000' COMMENT 'it''s a \\\\ and a \\n',
  `day` date DEFAULT '2024-02-29',
  `span` time(3) DEFAULT '-100:00:00.500',
  `moment` datetime(6) DEFAULT CURRENT_TIMESTAMP(6) ON UPDATE CURRENT_TIMESTAMP(6),
  `instant` timestamp NULL DEFAULT '2020-01-02 03:04:05',
  `code` char(3) DEFAULT 'é''',
  `name` varchar(20) COLLATE utf8mb4_0900_ai_ci NOT NULL DEFAULT '',
  `body` mediumtext DEFAULT NULL,
  `size` enum('s','m''x') DEFAULT 'm''x',
  `tags` set('a','b') DEFAULT 'a,b',
  `doc` json DEFAULT NULL,
  `raw` binary(2) DEFAULT 0xFF00,
  `bytes` varbinary(9) DEFAULT '',
  `picture` longblob DEFAULT NULL,
  `sum` int DEFAULT (1 + 2),
  PRIMARY KEY (`id`),
  UNIQUE KEY `name` (`name`,`small`),
  UNIQUE KEY `start` (`body`(7)),
  KEY `by_day` (`day`) COMMENT 'days'
) ENGINE=InnoDB AUTO_INCREMENT=40 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin COMMENT='all'"""


def created(db, table):
    return db.one(f"SHOW CREATE TABLE {table}")[1]


def test_definition_and_defaults_survive_a_crash(fresh_server):
    with fresh_server.connect() as db:
        database = db.use_fresh_database()
        db.execute(EVERY_TYPE)
        assert created(db, "every") == EVERY_TYPE
    with fresh_server.restart(kill=True).connect(database) as db:
        assert created(db, "every") == EVERY_TYPE
        db.execute("INSERT INTO every () VALUES ()")
        row = db.dicts("SELECT * FROM every")[0]
    assert abs(row.pop("moment") - datetime.datetime.now()) < datetime.timedelta(minutes=1)
    assert row == {
        "id": 40,
        "flag": 1,
        "small": -7,
        "medium": None,
        "y": 2024,
        "bits": b"\x05",
        "f": 1.5,
        "d": -2.25,
        "money": Decimal("12.5000"),
        "day": datetime.date(2024, 2, 29),
        "span": -datetime.timedelta(hours=100, milliseconds=500),
        "instant": datetime.datetime(2020, 1, 2, 3, 4, 5),
        "code": "é'",
        "name": "",
        "body": None,
        "size": "m'x",
        "tags": "a,b",
        "doc": None,
        "raw": b"\xff\x00",
        "bytes": b"",
        "picture": None,
        "sum": 3,
    }


def test_desc_and_show_index(db):
    db.execute(
        "CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT, u CHAR(2) UNIQUE COMMENT 'c',"
        " b BOOLEAN DEFAULT TRUE, at TIMESTAMP DEFAULT NOW() ON UPDATE NOW(), KEY (b, u), KEY (b))"
    )
    now = "CURRENT_TIMESTAMP"
    assert db.rows("DESC t") == [
        ("id", "int", "NO", "PRI", None, "auto_increment"),
        ("u", "char(2)", "YES", "UNI", None, ""),
        ("b", "tinyint(1)", "YES", "MUL", "1", ""),
        ("at", "timestamp", "YES", "", now, f"DEFAULT_GENERATED on update {now}"),
    ]
    [full] = db.dicts("SHOW FULL COLUMNS FROM t LIKE 'U'")
    assert (full["Collation"], full["Comment"]) == ("utf8mb4_0900_bin", "c")
    assert db.column("SHOW COLUMNS FROM t WHERE `Key` = 'pri' OR Type LIKE 'time%'") == ["id", "at"]
    assert [row[1:5] for row in db.rows("SHOW INDEX FROM t")] == [
        (0, "PRIMARY", 1, "id"),
        (0, "u", 1, "u"),
        (1, "b", 1, "b"),
        (1, "b", 2, "u"),
        (1, "b_2", 1, "b"),
    ]


@pytest.mark.parametrize(
    ("definition", "code"),
    [
        ("(a INT, A INT)", 1060),
        ("(a INT PRIMARY KEY, b INT PRIMARY KEY)", 1068),
        ("(a INT NULL, PRIMARY KEY (a))", 1171),
        ("(a INT, KEY (b))", 1072),
        ("(a INT, KEY (a, a))", 1060),
        ("(a INT, KEY k (a), KEY K (a))", 1061),
        ("(a INT, KEY `primary` (a))", 1280),
        ("(a INT, KEY (a(1)))", 1089),
        ("(a CHAR(2), KEY (a(3)))", 1089),
        ("(a TEXT, UNIQUE (a(1)), UNIQUE (a(2)))", 1235),
        ("(a INT AUTO_INCREMENT)", 1075),
        ("(a CHAR(2) AUTO_INCREMENT KEY)", 1063),
        ("(a INT AUTO_INCREMENT KEY DEFAULT 1)", 1067),
        ("(a INT NOT NULL DEFAULT NULL)", 1067),
        ("(a TINYINT DEFAULT 128)", 1067),
        ("(a CHAR(1) DEFAULT 'ab')", 1067),
        ("(a DATE DEFAULT '2023-02-29')", 1067),
        ("(a INT DEFAULT CURRENT_TIMESTAMP)", 1067),
        ("(a INT ON UPDATE CURRENT_TIMESTAMP)", 1294),
        ("(a INT, b INT DEFAULT (a + 1))", 1235),
        ("(a INT DEFAULT ((SELECT 1)))", 1235),
        ("(a ENUM('x', 'x'))", 1291),
        ("(a CHAR(257))", 1074),
        ("(a DECIMAL(39, 0))", 1426),
        ("(a ARRAY<INT>)", 1235),
        ("(a JSON, KEY (a))", 1235),
        ("(a INT CHECK (a > 0))", 1235),
        ("(a INT, FOREIGN KEY (a) REFERENCES p (a))", 1235),
        ("(a INT) STORED AS PARQUET", 1235),
        ("(a INT) ENGINE=BLACKHOLE", 1235),
        ("(`a ` INT)", 1166),
        (f"({'a' * 65} INT)", 1059),
        ("(" + ", ".join(f"c{i} INT" for i in range(4097)) + ")", 1117),
    ],
    ids=lambda value: str(value)[:40],
)
def test_bad_definition_creates_nothing(module_db, definition, code):
    assert module_db.error(f"CREATE TABLE bad {definition}").code == code
    assert module_db.column("SHOW TABLES") == []


def test_databases(db):
    name = unique("Mixed")
    assert db.execute(f"CREATE DATABASE {name} COLLATE utf8mb4_general_ci") == 1
    assert db.error(f"CREATE DATABASE {name.upper()}").code == 1007
    db.execute(f"CREATE DATABASE IF NOT EXISTS {name}")
    assert [warning[:2] for warning in db.warnings()] == [("Note", 1007)]
    assert db.column(f"SHOW DATABASES LIKE '{name.lower()}'") == [name]
    assert "utf8mb4_0900_ai_ci" in db.one(f"SHOW CREATE DATABASE {name}")[1]
    db.run(f"USE {name.upper()}", "CREATE TABLE t (s CHAR(1))", "INSERT INTO t VALUES ('a')")
    assert db.one("SELECT DATABASE(), COUNT(*) FROM T WHERE S = 'A'") == (name, 1)
    db.execute("CREATE VIEW v AS SELECT 1")
    assert db.error(f"DROP DATABASE {name} RESTRICT").code == 1010
    assert db.execute(f"DROP DATABASE {name}") == 2
    assert db.one("SELECT DATABASE()") is None
    assert db.error("SHOW TABLES").code == 1046
    assert db.error(f"DROP DATABASE {name}").code == 1008
    assert db.error(f"USE {name}").code == 1049
    assert db.error(f"CREATE TABLE {name}.t (a INT)").code == 1049
    db.execute(f"CREATE DATABASE {name}")
    assert db.column(f"SHOW TABLES FROM {name}") == []


@pytest.mark.parametrize(
    "name",
    ['a"; DROP TABLE t; --', "o'clock`s\\", "tarn_system", "main", "rowid", "c1", "a.b", "Ünï 表"],
)
def test_hostile_names_stay_names(db, name):
    quoted = "`" + name.replace("`", "``") + "`"
    table = f"{quoted}.{quoted}"
    db.run(
        f"CREATE DATABASE {quoted}",
        f"CREATE TABLE {table} (k INT, {quoted} INT, UNIQUE {quoted} ({quoted}))",
        f"INSERT INTO {table} VALUES (1, 2)",
        f"ALTER TABLE {table} MODIFY {quoted} BIGINT FIRST",
    )
    assert db.dicts(f"SELECT * FROM {table}") == [{name: 2, "k": 1}]
    assert db.error(f"INSERT INTO {table} VALUES (2, 3)") == (
        1062,
        f"Duplicate entry '2' for key '{name}.{name}'",
    )
    definition = created(db, table)
    db.connection.select_db(name)
    db.run(f"DROP TABLE {quoted}", definition)
    assert created(db, quoted) == definition
    db.execute(f"DROP DATABASE {quoted}")


def test_the_engines_own_tables_have_no_name(db):
    for name in ["tarn_system.facts", "main.sqlite_master", "tarn.tarn_system.facts"]:
        assert db.error(f"SELECT * FROM {name}").code in (1049, 11080)


def test_duplicate_keys_are_told_in_the_users_names(db):
    db.run(
        "CREATE TABLE t (id INT PRIMARY KEY, a CHAR(5), b INT, n INT NOT NULL DEFAULT 0,"
        " mail VARCHAR(20) COLLATE utf8mb4_0900_ai_ci UNIQUE, UNIQUE pair (a, b))",
        "INSERT INTO t VALUES (1, 'x', 1, 0, 'José'), (2, 'X', 1, 0, NULL), (3, NULL, 1, 0, NULL)",
    )
    for sql, entry, key in [
        ("INSERT INTO t (id) VALUES (1)", "1", "PRIMARY"),
        ("INSERT INTO t (id, a, b) VALUES (7, 'x', 1)", "x-1", "pair"),
        ("INSERT INTO t (id, a, b) VALUES (7, 'y', 2), (8, 'y', 2)", "y-2", "pair"),
        ("INSERT INTO t (id, mail) VALUES (7, 'JOSE')", "jose", "mail"),
        ("UPDATE t SET mail = 'josé' WHERE id = 2", "jose", "mail"),
    ]:
        assert db.error(sql) == (1062, f"Duplicate entry '{entry}' for key 't.{key}'")
    assert db.error("UPDATE t SET n = NULLIF(id, 3)") == (1048, "Column 'n' cannot be null")
    assert db.one("SELECT COUNT(*), SUM(n) FROM t") == (3, 0)


@pytest.mark.parametrize(
    ("column", "prefix"), [("TEXT", 2), ("BLOB", 3), ("CHAR(9) COLLATE utf8mb4_general_ci", 2)]
)
def test_a_unique_prefix(db, column, prefix):
    db.execute(f"CREATE TABLE t (s {column}, UNIQUE k (s({prefix})))")
    db.execute("INSERT INTO t VALUES ('éa1'), ('éb1'), ('é'), (''), (NULL), (NULL)")
    assert db.error("INSERT INTO t VALUES ('éa2')").code == 1062
    assert db.error("UPDATE t SET s = 'éb' WHERE s = ''").code == 1062
    assert db.error("ALTER TABLE t DROP KEY k, ADD UNIQUE k (s(1))").code == 1062
    db.run("ALTER TABLE t DROP KEY k, ADD UNIQUE k (s(5))", "INSERT INTO t VALUES ('éa2')")
    assert db.dicts("SHOW INDEX FROM t")[0]["Sub_part"] == 5


def test_drop_checks_every_name_first(db):
    db.run("CREATE TABLE a (x INT)", "CREATE TABLE b (x INT)", "CREATE VIEW v AS SELECT 1")
    assert db.error("DROP TABLE a, missing").code == 1051
    assert db.error("DROP TABLE a, v").code == 1051
    assert db.error("DROP VIEW v, a").code == 1347
    assert db.rows("SHOW FULL TABLES") == [("a", "BASE TABLE"), ("b", "BASE TABLE"), ("v", "VIEW")]
    db.execute("DROP TABLE IF EXISTS a, missing, b")
    assert [warning[:2] for warning in db.warnings()] == [("Note", 1051)]
    assert db.error("SELECT * FROM a").code == 1146
    assert db.column("SHOW TABLES") == ["v"]


def test_rename_is_all_or_nothing(db):
    other = unique("other")
    db.run(f"CREATE DATABASE {other}", "CREATE TABLE a SELECT 1 n", "CREATE TABLE b SELECT 2 n")
    db.execute("RENAME TABLE a TO spare, b TO a, spare TO b")
    assert db.one("SELECT a.n, b.n FROM a, b") == (2, 1)
    assert db.error("RENAME TABLE a TO c, b TO c").code == 1050
    assert db.error("RENAME TABLE a TO c, a TO d").code == 1146
    assert db.error("RENAME TABLE a TO nowhere.a").code == 1049
    assert db.column("SHOW TABLES") == ["a", "b"]
    db.run(f"ALTER TABLE a RENAME TO {other}.moved", f"DROP DATABASE {db.database}")
    assert db.one(f"SELECT n FROM {other}.moved") == 2


def test_like_and_as_select(db):
    db.run(
        "CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT, s VARCHAR(5) DEFAULT 'd') COMMENT 'c'",
        "CREATE TABLE twin LIKE t",
    )
    assert created(db, "twin") == created(db, "t").replace("`t`", "`twin`")
    db.execute("INSERT INTO t (s) VALUES ('a'), ('b')")
    sql = "CREATE TABLE c (n INT AUTO_INCREMENT KEY, id CHAR(1)) SELECT id, s, id / 4 q FROM t"
    assert db.execute(sql + " ORDER BY id DESC") == 2
    assert db.rows("SELECT * FROM c ORDER BY n") == [
        (1, "2", "b", Decimal("0.5")),
        (2, "1", "a", Decimal("0.25")),
    ]
    assert [row[1] for row in db.rows("DESC c")] == [
        "int",
        "char(1)",
        "varchar(5)",
        "decimal(14,4)",
    ]
    assert db.error("CREATE TABLE d (PRIMARY KEY (k)) SELECT 1 k FROM t").code == 1062
    assert db.error("CREATE TABLE d (k INT NOT NULL) SELECT id FROM t").code == 1364
    assert db.error("CREATE TABLE d SELECT id, id FROM t").code == 1060
    assert db.column("SHOW TABLES") == ["c", "t", "twin"]


def test_auto_increment(db):
    db.execute("CREATE TABLE t (id TINYINT PRIMARY KEY AUTO_INCREMENT, n INT)")
    assert db.cursor("INSERT INTO t VALUES (NULL, 1), (0, 2), (DEFAULT, 3)").lastrowid == 1
    assert db.cursor("INSERT INTO t VALUES (10, 4)").lastrowid == 10
    assert db.one("SELECT LAST_INSERT_ID()") == 1
    db.run("INSERT INTO t VALUES (-5, 5)", "UPDATE t SET id = 20 WHERE id = 10")
    assert db.cursor("INSERT INTO t (n) SELECT n FROM t WHERE n < 3").lastrowid == 21
    db.run("SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO'", "INSERT INTO t VALUES (0, 0), (127, 0)")
    assert db.column("SELECT id FROM t ORDER BY id") == [-5, 0, 1, 2, 3, 20, 21, 22, 127]
    assert "run out" in db.error("INSERT INTO t (n) VALUES (1)").message
    db.run("DELETE FROM t WHERE id > 3", "ALTER TABLE t AUTO_INCREMENT = 1")
    assert db.cursor("INSERT INTO t (n) VALUES (1)").lastrowid == 4
    assert db.dicts("SHOW TABLE STATUS LIKE 't'")[0]["Auto_increment"] == 5
    db.execute("TRUNCATE t")
    assert db.cursor("INSERT INTO t (n) VALUES (1)").lastrowid == 1
    assert db.rows("SELECT * FROM t") == [(1, 1)]


def test_temporary_tables_belong_to_their_connection(server, db):
    db.run("CREATE TABLE t SELECT 'lasting' s", "CREATE TEMPORARY TABLE t SELECT 'mine' s")
    db.run("ALTER TABLE t ADD id INT PRIMARY KEY AUTO_INCREMENT", "INSERT INTO t (s) VALUES ('b')")
    assert db.rows("SELECT * FROM t ORDER BY id") == [("mine", 1), ("b", 2)]
    with server.connect(db.database) as other:
        assert other.one("SELECT s FROM t") == "lasting"
        assert other.error("DROP TEMPORARY TABLE t").code == 1051
    db.execute("ALTER TABLE t RENAME TO u")
    assert db.column("SHOW TABLES") == ["t"]
    db.run("BEGIN", "DELETE FROM t", "CREATE TEMPORARY TABLE w (a INT)", "INSERT INTO w VALUES (1)")
    db.run("DROP TEMPORARY TABLE u", "ROLLBACK")
    assert db.one("SELECT (SELECT COUNT(*) FROM t), (SELECT COUNT(*) FROM w)") == (1, 0)
    assert db.error("SELECT * FROM u").code == 1146


def test_views(server, db):
    db.run("CREATE TABLE t (a INT, b INT)", "INSERT INTO t VALUES (1, 2)", "SET sql_mode = 'ANSI'")
    db.execute("""CREATE VIEW v (x, y) AS SELECT "a" || 'z', b FROM t""")
    with server.connect() as other:
        assert other.dicts(f"SELECT * FROM {db.database}.v") == [{"x": "1z", "y": 2}]
    assert db.one("SHOW CREATE VIEW v")[1] == (
        """CREATE VIEW `v` (`x`,`y`) AS SELECT "a" || 'z', b FROM t"""
    )
    for sql, code in [
        ("CREATE VIEW v AS SELECT 1", 1050),
        ("CREATE OR REPLACE VIEW t AS SELECT 1", 1347),
        ("CREATE OR REPLACE VIEW v AS SELECT * FROM v", 1462),
        ("CREATE VIEW w (x) AS SELECT 1, 2", 1353),
        ("CREATE VIEW w AS SELECT a, a FROM t", 1060),
        ("CREATE VIEW w AS SELECT c FROM t", 1054),
        ("ALTER VIEW w AS SELECT 1", 1146),
        ("ALTER TABLE v ADD c INT", 1347),
        ("DELETE FROM v", 1288),
    ]:
        assert db.error(sql).code == code, sql
    db.run("CREATE OR REPLACE VIEW v AS SELECT * FROM t", "ALTER TABLE t ADD c INT FIRST")
    assert db.dicts("SELECT * FROM v") == [{"a": 1, "b": 2}]
    db.execute("ALTER TABLE t DROP b")
    assert db.error("SELECT * FROM v").code == 1356
