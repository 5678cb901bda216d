"""External tables: their definitions, and writes that fail."""

import threading
from decimal import Decimal

import pytest

from tests.bed.odps import ACCESS_ID, ACCESS_KEY, TOKEN, HungUpError, OdpsServer, hang_up, refuse
from tests.odps.project import external, external_sql

COLUMNS = [("n", "bigint"), ("s", "varchar(5)"), ("d", "decimal(6,2)")]
KEYS = [("p", "string")]
# 40 MB, which takes two rounds of blocks.
MANY = (
    "WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 400) "
    "SELECT n, repeat('x', 100000) FROM r"
)


def test_a_definition_survives_a_crash_and_keeps_its_secrets(fresh_server):
    with OdpsServer(schemas=["sales"]) as service, fresh_server.connect() as db:
        columns = [*COLUMNS, ("list", "array<datetime>")]
        table = service.create_table(columns, KEYS, {"p=a": [[1, "x", None, []]]}, "sales")
        database = db.use_fresh_database()
        name = external(db, service.properties("sts") | {"SCHEMA_NAME": "Sales"}, table.upper())
        db.execute(f"RENAME TABLE {name} TO e")
        fresh_server.restart(kill=True)
        with fresh_server.connect(database) as db:
            assert db.rows("SELECT * FROM e") == [(1, "x", None, "[]", "a")]
            service.calls.clear()
            assert db.rows("SHOW FULL TABLES") == [("e", "BASE TABLE")]
            assert db.column("DESC e") == ["n", "s", "d", "list", "p"]
            shown = db.one("SHOW CREATE TABLE e")[1]
            stored = b"".join(f.read_bytes() for f in fresh_server.data.glob("tarn.duckdb*"))
            assert table.encode() in stored
            again = shown
            for secret in (ACCESS_ID, ACCESS_KEY, TOKEN):
                assert secret not in shown + fresh_server.log
                assert secret.encode() not in stored
                again = again.replace("********", secret, 1)
            db.execute("DROP TABLE e")
            assert not service.calls
            db.execute(again)
            assert db.one("SHOW CREATE TABLE e")[1] == shown
            assert db.one("SELECT count(*) FROM e") == 1


@pytest.mark.parametrize(
    ("change", "code", "words"),
    [
        *(({key: None}, 1210, key) for key in ("ENDPOINT", "PROJECT_NAME", "ACCESSKEY", "TYPE")),
        ({"TYPE": "hms"}, 1210, "ODPS"),
        ({"COMPRESSION": "rar"}, 1210, "COMPRESSION"),
        ({"COMPRESSION": "zstd", "COMPRESSION_CODE": "lz4"}, 1210, "COMPRESSION_CODE"),
        ({"ACCESSTYPE": "sts"}, 1210, "STSTOKEN"),
        ({"ENDPOINT": "ftp://127.0.0.1"}, 1210, "ENDPOINT"),
        ({"COLOUR": "red"}, 1210, "COLOUR"),
        ({"SCHEMA_NAME": "a/b"}, 1210, "SCHEMA_NAME"),
        ({"SCHEMA_NAME": "other"}, 1146, "other"),
        ({"ACCESSKEY": "wrong"}, 11050, "SignatureNotMatch"),
    ],
)
def test_a_bad_property_is_refused_by_name(db, service, change, code, words):
    error = db.error(
        external_sql("e", service.properties() | change, service.create_table(COLUMNS))
    )
    assert (error.code, words in error.message) == (code, True), error
    assert db.rows("SHOW TABLES") == []


def test_bad_columns_are_refused_by_name(db, service):
    table = service.create_table(COLUMNS, KEYS)
    assert "TABLE_NAME" in db.error(external_sql("e", service.properties(), None)).message
    for columns, keys, code, words in [
        ("a DATE, p TEXT", "p", 11051, "bigint"),
        ("a INT UNSIGNED, p TEXT", "p", 11051, "bigint"),
        ("a INT, b TEXT, c DOUBLE, p TEXT", "p", 11051, "decimal(6,2)"),
        ("a INT AS (external$tablecol4), p TEXT", "p", 11051, "column 4"),
        ("a INT", "", 11051, "'p'"),
        ("a INT, p TEXT", "p, q", 1054, "'q'"),
        ("a INT, b INT AS (external$tablecol1), p TEXT", "p", 1210, "'n'"),
        ("a INT, p TEXT AS (metadata$partition_list_col1)", "", 1210, "PARTITION BY"),
        ("a INT DEFAULT 1, p TEXT", "p", 1235, "DEFAULT"),
        ("a INT, a TEXT, p TEXT", "p", 1060, "'a'"),
    ]:
        error = db.error(external_sql("e", service.properties(), table, columns, keys))
        assert (error.code, words in error.message) == (code, True), (columns, error)


def test_a_value_is_read_exactly_or_not_at_all(db, service):
    table = service.create_table(COLUMNS, rows=[[300, "abcde", Decimal("1.25")]] * 50)
    name = external(db, service.properties(), table, "a TINYINT, b VARCHAR(4), c DECIMAL(12,1)")
    for column in "abc":
        error = db.error(f"SELECT {column} FROM {name}")
        assert (error.code, f"'{column}'" in error.message) == (11051, True), error
    name = external(db, service.properties(), table, "a SMALLINT, b TEXT, c DECIMAL(20,4)")
    assert db.one(f"SELECT DISTINCT * FROM {name}") == (300, "abcde", Decimal("1.25"))
    for values in ("1, 'abcdef', 1", "1, 'a', 1.125", "1, 'a', 10000"):
        assert db.error(f"INSERT INTO {name} VALUES (1, 'a', 1), ({values})").code == 11051
    assert len(service.rows(table)[""]) == 50


def test_columns_follow_their_names_when_maxcompute_changes(db, service):
    table = service.create_table([("a", "int"), ("b", "int"), ("c", "int")])
    name = external(db, service.properties(), table, "x INT, y INT, z INT")
    service.create_table([("b", "bigint"), ("c", "string")], rows=[[2, "3"]], name=table)
    db.execute(f"INSERT INTO {name} (y) VALUES (5)")
    assert db.column(f"SELECT y FROM {name}") == [2, 5]
    for sql in ("SELECT x FROM {}", "SELECT z FROM {}", "INSERT INTO {} VALUES (1, 2, 3)"):
        assert db.error(sql.format(name)).code == 11051


def test_what_an_external_table_cannot_do_is_refused(db, service):
    table = service.create_table(COLUMNS, KEYS)
    name = external(db, service.properties(), table)
    for sql, code in [
        ("UPDATE {} SET n = 1", 1235),
        ("DELETE FROM {}", 1235),
        ("TRUNCATE {}", 1235),
        ("ALTER TABLE {} ADD z INT", 1235),
        ("CREATE INDEX i ON {} (n)", 1235),
        ("REPLACE INTO {} VALUES (1, 'a', 1, 'a')", 1235),
        ("INSERT INTO {} (n) VALUES (1)", 1364),
        ("INSERT INTO {} PARTITION (n = 1) VALUES (1)", 1054),
        ("INSERT INTO {} (n, p) VALUES (1, 'a'), (1, NULL)", 1210),
        ("INSERT INTO {} (n, p) VALUES (1, 'a,q=b')", 1210),
    ]:
        assert db.error(sql.format(name)).code == code, sql
    fixed = external(db, service.properties() | {"READ_ONLY": "true"}, table)
    assert "READ_ONLY" in db.error(f"INSERT INTO {fixed} (n, p) VALUES (1, 'a')").message
    db.run("CREATE TABLE t (n INT)", "BEGIN", "INSERT INTO t VALUES (1)")
    assert "COMMIT" in db.error(f"INSERT INTO {name} (n, p) VALUES (1, 'a')").message
    assert service.rows(table) == {}


def test_privileges_apply(db, service, module_server, name):
    table = external(db, service.properties(), service.create_table([("n", "int")], rows=[[1]]))
    db.run(f"CREATE USER {name}", f"GRANT SELECT ON {db.database}.{table} TO {name}")
    with module_server.connect(user=name) as reader:
        assert reader.column(f"SELECT n FROM {db.database}.{table}") == [1]
        assert reader.error(f"INSERT INTO {db.database}.{table} VALUES (2)").code == 1142


def test_sync_leaves_external_tables_alone(fresh_server, service, tmp_path):
    with fresh_server.connect() as db:
        db.execute(f"CREATE EXTERNAL CATALOG c PROPERTIES (TYPE='tarn', WAREHOUSE='{tmp_path}')")
        with db.syncing_to("c"):
            database = db.use_fresh_database()
            external(db, service.properties(), service.create_table(COLUMNS))
            db.execute("CREATE TABLE t (n INT)")
            assert db.column(f"SHOW TABLES FROM c.{database}") == ["t"]
            db.execute(f"DROP DATABASE {database}")


def test_blocks_go_up_in_parallel_and_a_broken_one_is_sent_again(db, service):
    table = service.create_table([("n", "int"), ("s", "string")])
    name = external(db, service.properties(), table)
    together = threading.Barrier(2, timeout=60)
    service.faults["block"].extend([lambda answer: (together.wait(), answer())[1]] * 2)
    service.faults["block"].extend([hang_up, refuse(429, "FlowExceeded")])
    assert db.execute(f"INSERT INTO {name} {MANY}") == 400
    assert [row[0] for row in service.rows(table)[""]] == list(range(1, 401))
    assert len({call.query["blockid"] for call in service.calls_of("block")}) >= 5
    assert [call.kind for call in service.calls[-2:]] == ["upload", "commit"]
    assert db.one(f"SELECT sum(length(s)) FROM {name}") == 400 * 100000


@pytest.mark.parametrize(
    "fault", [refuse(400, "MalformedDataStream"), lambda _: ""], ids=["refused", "lost"]
)
def test_a_failed_block_commits_nothing(db, service, fault):
    before = {"p=a": [[1]], "p=b": [[2]]}
    table = service.create_table([("n", "int")], KEYS, dict(before))
    name = external(db, service.properties(), table)
    service.faults["block"].extend([lambda answer: answer(), fault])
    error = db.error(f"INSERT OVERWRITE {name} VALUES (3, 'a'), (4, 'b')")
    assert (error.code, "Nothing was written" in error.message) == (11050, True), error
    assert service.rows(table) == before


def test_a_query_that_fails_late_commits_nothing(db, service):
    table = service.create_table([("n", "tinyint"), ("s", "string")])
    name = external(db, service.properties(), table, "n INT, s MEDIUMTEXT")
    assert (
        db.error(f"INSERT INTO {name} {MANY.replace('n, repeat', 'n DIV 3, repeat')}").code == 11051
    )
    assert service.calls_of("block")
    assert service.rows(table) == {"": []}


def test_a_commit_whose_reply_is_lost_counts_once(db, service):
    def commit_and_hang_up(answer):
        answer()
        raise HungUpError

    table = service.create_table([("n", "int")])
    name = external(db, service.properties(), table)
    service.faults["commit"].append(commit_and_hang_up)
    assert db.execute(f"INSERT INTO {name} VALUES (1)") == 1
    assert service.rows(table) == {"": [[1]]}


def test_a_failed_commit_names_the_partitions_before_it(db, service):
    table = service.create_table([("n", "int")], KEYS)
    name = external(db, service.properties(), table)
    service.faults["commit"].extend([lambda answer: answer(), refuse(403, "NoPermission")])
    error = db.error(f"INSERT INTO {name} VALUES (1, 'a'), (2, 'b')")
    assert error.code == 11050
    assert "(p=b) failed" in error.message
    assert error.message.endswith("1 of 2: p=a")
    assert service.rows(table) == {"p=a": [[1]], "p=b": []}
