"""Each privilege against each statement.

A statement must run for an account with just the grants listed, and be denied to one that has every
privilege everywhere but any one of those. As a further privilege never takes a right away, that
settles every pair. Where two privileges will each do, they are joined by a bar.
"""

# ruff: noqa: E501 (the table reads best with one case a line)
import pytest

from tests.bed.support import unique

DENIALS = {1044, 1095, 1142, 1227, 11083, 11090}
PRIVILEGES = """SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, RELOAD, PROCESS, FILE, REFERENCES,
    INDEX, ALTER, SHOW DATABASES, SUPER, CREATE TEMPORARY TABLES, LOCK TABLES, EXECUTE, CREATE VIEW,
    SHOW VIEW, CREATE ROUTINE, ALTER ROUTINE, CREATE USER, CREATE CATALOG, USE CATALOG,
    CREATE LOCATION, READ, WRITE, USE SPARK, ALTER SYSTEM, GRANT OPTION"""
EVERYTHING = {name.strip() for name in PRIVILEGES.split(",")}

# {d} is a new local database and a new one in the catalog `c`, {path} a new folder, and
# {metadata} the file of the Iceberg table `t`.
LOCAL = "CREATE TABLE {d}.t (a INT PRIMARY KEY, b INT)"
VIEW = LOCAL + "; CREATE VIEW {d}.v AS SELECT a FROM {d}.t"
HIVE = "CREATE TABLE c.{d}.t (a INT) PARTITIONED BY (p INT) STORED AS PARQUET"
HIVE += "; INSERT INTO c.{d}.t VALUES (1, 1)"
ICEBERG = "CREATE TABLE c.{d}.t (a INT) STORED BY ICEBERG; INSERT INTO c.{d}.t VALUES (1)"
FUNCTION = "CREATE FUNCTION {d}.f(x INT) RETURNS INT RETURN x"
CATALOG = "CREATE EXTERNAL CATALOG {d} PROPERTIES (TYPE = 'hms', URI = 'thrift://127.0.0.1:1')"
LOCATION = "CREATE LOCATION {d} URL 's3://{d}/a'"
FILE = LOCAL + "; SELECT 1, 2 INTO OUTFILE '{path}/rows'"
SYNCED = LOCAL + "; ALTER SYSTEM SET catalog_sync_target = 'c'"
KERBEROS = "PRINCIPAL = 'p@R', KEYTAB = '/none/keytab', KRB5CONF = '/none/krb5.conf'"
MERGE = "MERGE INTO c.{d}.t t USING (SELECT 1 AS a) s ON t.a = s.a "

# What root does first, the statement, and its grants.
CASES = [
    (LOCAL, "SELECT * FROM {d}.t", "SELECT ON {d}.t"),
    (LOCAL, "EXPLAIN SELECT * FROM {d}.t", "SELECT ON {d}.t"),
    (LOCAL, "DO (SELECT MAX(a) FROM {d}.t)", "SELECT ON {d}.t"),
    (LOCAL, "SET @a = (SELECT MAX(a) FROM {d}.t)", "SELECT ON {d}.t"),
    (VIEW, "SELECT * FROM {d}.v", "SELECT ON {d}.v; SELECT ON {d}.t"),
    (LOCAL, "INSERT INTO {d}.t VALUES (1, 1)", "INSERT ON {d}.t"),
    (LOCAL, "INSERT INTO {d}.t SELECT * FROM {d}.t", "INSERT, SELECT ON {d}.t"),
    (LOCAL, "REPLACE INTO {d}.t VALUES (1, 1)", "INSERT, DELETE ON {d}.t"),
    (LOCAL, "INSERT INTO {d}.t VALUES (1, 1) ON DUPLICATE KEY UPDATE b = b + 1", "INSERT, UPDATE, SELECT ON {d}.t"),
    (LOCAL, "UPDATE {d}.t SET b = 1", "UPDATE ON {d}.t"),
    (LOCAL, "UPDATE {d}.t SET b = a", "UPDATE, SELECT ON {d}.t"),
    (LOCAL, "UPDATE {d}.t x JOIN {d}.t y ON x.a = y.b SET x.b = 1", "UPDATE, SELECT ON {d}.t"),
    (LOCAL, "DELETE FROM {d}.t", "DELETE ON {d}.t"),
    (LOCAL, "DELETE FROM {d}.t WHERE a = 1", "DELETE, SELECT ON {d}.t"),
    (LOCAL, "DELETE x FROM {d}.t x, {d}.t y WHERE x.a = y.b", "DELETE, SELECT ON {d}.t"),
    (LOCAL, "TRUNCATE {d}.t", "DROP ON {d}.t"),
    (LOCAL, "DROP TABLE {d}.t", "DROP ON {d}.t"),
    (LOCAL, "ALTER TABLE {d}.t ADD c INT", "ALTER ON {d}.t"),
    (LOCAL, "CREATE INDEX i ON {d}.t (b)", "INDEX|ALTER ON {d}.t"),
    (LOCAL, "RENAME TABLE {d}.t TO {d}.u", "ALTER, DROP ON {d}.t; CREATE, INSERT ON {d}.u"),
    (LOCAL, "ALTER TABLE {d}.t RENAME TO {d}.u", "ALTER, DROP ON {d}.t; CREATE, INSERT ON {d}.u"),
    (LOCAL, "CREATE TABLE {d}.u AS SELECT * FROM {d}.t", "CREATE, INSERT ON {d}.u; SELECT ON {d}.t"),
    (LOCAL, "CREATE VIEW {d}.v AS SELECT a FROM {d}.t", "CREATE VIEW ON {d}.v; SELECT ON {d}.t"),
    (VIEW, "CREATE OR REPLACE VIEW {d}.v AS SELECT 1", "CREATE VIEW, DROP ON {d}.v"),
    (VIEW, "DROP VIEW {d}.v", "DROP ON {d}.v"),
    (LOCAL, "LOCK TABLES {d}.t READ", "SELECT, LOCK TABLES ON {d}.*"),
    (FILE, "LOAD DATA INFILE '{path}/rows' INTO TABLE {d}.t", "INSERT ON {d}.t; FILE ON *.*"),
    (LOCAL, "SELECT * FROM {d}.t INTO OUTFILE '{path}/out'", "SELECT ON {d}.t; FILE ON *.*"),
    ("", LOCAL, "CREATE ON {d}.t"),
    ("", "CREATE TEMPORARY TABLE {d}.t AS SELECT 1 AS a", "CREATE TEMPORARY TABLES ON {d}.*"),
    ("", "CREATE DATABASE {d}_new", "CREATE ON {d}_new.*"),
    ("", "DROP DATABASE {d}", "DROP ON {d}.*"),
    ("", FUNCTION, "CREATE ROUTINE ON {d}.*"),
    (FUNCTION, "DROP FUNCTION {d}.f", "ALTER ROUTINE ON {d}.*"),
    (HIVE, "SELECT * FROM c.{d}.t", "SELECT ON c.{d}.t"),
    (HIVE, "EXPLAIN ANALYZE SELECT * FROM c.{d}.t", "SELECT ON c.{d}.*"),
    (HIVE, "SHOW PARTITIONS c.{d}.t", "SELECT ON CATALOG c"),
    (HIVE, "SHOW TABLE STATS c.{d}.t", "SELECT ON c.{d}.t"),
    (HIVE, "SHOW COLUMN STATS c.{d}.t", "SELECT ON c.{d}.t"),
    (HIVE, "REFRESH TABLE c.{d}.t", "SELECT ON c.{d}.t"),
    (HIVE, "INSERT INTO c.{d}.t VALUES (2, 2)", "INSERT ON c.{d}.t"),
    (HIVE, "INSERT OVERWRITE c.{d}.t VALUES (2, 2)", "INSERT, DELETE ON c.{d}.t"),
    (HIVE, "ANALYZE TABLE c.{d}.t", "SELECT, INSERT ON c.{d}.t"),
    (HIVE, "MSCK REPAIR TABLE c.{d}.t", "ALTER ON c.{d}.t"),
    (HIVE, "ALTER TABLE c.{d}.t ADD PARTITION (p = 2)", "ALTER ON c.{d}.t"),
    (HIVE, "ALTER TABLE c.{d}.t ADD PARTITION (p = 2) LOCATION '{path}'", "ALTER ON c.{d}.t; FILE ON *.*"),
    (HIVE, "ALTER TABLE c.{d}.t DROP PARTITION (p = 1)", "ALTER, DROP ON c.{d}.t"),
    (HIVE, "ALTER TABLE c.{d}.t SET LOCATION '{path}'", "ALTER ON c.{d}.t; FILE ON *.*"),
    (HIVE, "ALTER TABLE c.{d}.t RENAME TO c.{d}.u", "ALTER, DROP ON c.{d}.t; CREATE, INSERT ON c.{d}.u"),
    (HIVE, "DROP TABLE c.{d}.t", "DROP ON c.{d}.t"),
    ("", "CREATE TABLE c.{d}.t (a INT) STORED AS PARQUET", "CREATE ON c.{d}.*"),
    ("", "CREATE TABLE c.{d}.t STORED AS ORC AS SELECT 1 AS a", "CREATE, INSERT ON c.{d}.t"),
    ("", "CREATE EXTERNAL TABLE c.{d}.t (a INT) LOCATION '{path}'", "CREATE ON c.{d}.t; FILE ON *.*"),
    ("", "CREATE DATABASE c.{d}_new", "CREATE ON CATALOG c"),
    ("", "CREATE DATABASE c.{d}_new LOCATION '{path}'", "CREATE ON CATALOG c; FILE ON *.*"),
    ("", "DROP DATABASE c.{d}", "DROP ON c.{d}.*"),
    ("", "INSERT OVERWRITE DIRECTORY '{path}/out' SELECT 1", "FILE ON *.*"),
    (ICEBERG, "SELECT * FROM c.{d}.`t$files`", "SELECT ON c.{d}.t"),
    (ICEBERG, "INSERT INTO c.{d}.t VALUES (2)", "INSERT ON c.{d}.t"),
    (ICEBERG, "UPDATE c.{d}.t SET a = a + 1", "UPDATE, SELECT ON c.{d}.t"),
    (ICEBERG, "DELETE FROM c.{d}.t WHERE a = 1", "DELETE, SELECT ON c.{d}.t"),
    (ICEBERG, MERGE + "WHEN MATCHED THEN DELETE", "DELETE, SELECT ON c.{d}.t"),
    (ICEBERG, MERGE + "WHEN MATCHED THEN UPDATE SET a = 2 WHEN NOT MATCHED THEN INSERT *", "UPDATE, INSERT, SELECT ON c.{d}.t"),
    (ICEBERG, "OPTIMIZE TABLE c.{d}.t", "SELECT, INSERT ON c.{d}.t"),
    (ICEBERG, "ALTER TABLE c.{d}.t SET TBLPROPERTIES ('write.data.path' = '{path}')", "ALTER ON c.{d}.t; FILE ON *.*"),
    (ICEBERG, "CREATE EXTERNAL TABLE c.{d}.u STORED BY ICEBERG TBLPROPERTIES ('metadata_location' = '{metadata}')", "CREATE ON c.{d}.u; FILE ON *.*"),
    ("", "SET CATALOG c", "USE CATALOG ON CATALOG c"),
    ("", "SHOW CREATE CATALOG c", "USE CATALOG ON CATALOG c"),
    ("", "SHOW DATABASES FROM c", "USE CATALOG ON *.*"),
    ("", "REFRESH CATALOG c", "USE CATALOG ON CATALOG c"),
    ("", CATALOG, "CREATE CATALOG ON *.*"),
    ("", "CREATE EXTERNAL CATALOG {d} PROPERTIES (TYPE = 'tarn', WAREHOUSE = '{path}')", "CREATE CATALOG, FILE ON *.*"),
    ("", "CREATE EXTERNAL CATALOG {d} PROPERTIES (TYPE = 'hms', URI = 'thrift://127.0.0.1:1', " + KERBEROS + ")", "CREATE CATALOG, FILE ON *.*"),
    ("", "CREATE LOCATION {d} URL 'hdfs://127.0.0.1:1/{d}' CREDENTIAL (" + KERBEROS + ")", "CREATE LOCATION, FILE ON *.*"),
    (CATALOG, "ALTER CATALOG {d} SET PROPERTIES (READ_ONLY = true)", "ALTER SYSTEM ON *.*"),
    (CATALOG, "DROP CATALOG {d}", "ALTER SYSTEM ON *.*"),
    ("", LOCATION, "CREATE LOCATION ON *.*"),
    (LOCATION, "ALTER LOCATION {d} SET URL 's3://{d}/b'", "ALTER SYSTEM ON *.*"),
    (LOCATION, "CREATE OR REPLACE LOCATION {d} URL 's3://{d}/b'", "CREATE LOCATION, ALTER SYSTEM ON *.*"),
    (LOCATION, "DROP LOCATION {d}", "ALTER SYSTEM ON *.*"),
    (LOCATION, "SHOW CREATE LOCATION {d}", "READ|WRITE|ALTER SYSTEM ON LOCATION {d}"),
    ("", "ALTER SYSTEM SET max_queued_queries = 100", "ALTER SYSTEM ON *.*"),
    ("", "SET GLOBAL max_connections = 151", "SUPER|ALTER SYSTEM ON *.*"),
    (SYNCED, "REPAIR SYNC FOR DATABASE {d}", "ALTER SYSTEM ON *.*"),
    (SYNCED, "PUBLISH TABLE {d}.t", "ALTER SYSTEM ON *.*; SELECT ON {d}.t"),
    (SYNCED + "; PUBLISH TABLE {d}.t", "UNPUBLISH TABLE {d}.t", "ALTER SYSTEM ON *.*"),
    ("", "BACKUP TO '{path}/backup'", "ALTER SYSTEM ON *.*"),
    ("", "CREATE USER {d}", "CREATE USER ON *.*"),
    ("", "CREATE ROLE {d}", "CREATE USER ON *.*"),
    ("CREATE USER {d}", "ALTER USER {d} ACCOUNT LOCK", "CREATE USER ON *.*"),
    ("CREATE USER {d}", "SHOW GRANTS FOR {d}", "CREATE USER ON *.*"),
    ("CREATE USER {d}", "DROP USER {d}", "CREATE USER ON *.*"),
    ("CREATE USER {d}", "GRANT INSERT ON {d}.t TO {d}", "INSERT, GRANT OPTION ON {d}.*"),
    ("CREATE USER {d}; CREATE ROLE {d}_r", "GRANT {d}_r TO {d}", "SUPER ON *.*"),
]  # fmt: skip


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    return tmp_path_factory.mktemp("warehouse")


@pytest.fixture(scope="module")
def root(module_server, warehouse):
    with module_server.connect() as client:
        client.execute(
            f"CREATE EXTERNAL CATALOG c PROPERTIES (TYPE = 'tarn', WAREHOUSE = '{warehouse}')"
        )
        yield client


@pytest.fixture(scope="module")
def lacking(module_server, root):
    """Connects as an account that has every privilege but the given ones."""
    users = {}

    def connect(privileges):
        if privileges not in users:
            users[privileges] = user = unique("user")
            held = ", ".join(EVERYTHING - set(privileges.split("|")))
            root.run(f"CREATE USER {user}", f"GRANT {held} ON *.* TO {user}")
        return module_server.connect(user=users[privileges])

    return connect


@pytest.mark.parametrize(("preparation", "statement", "grants"), CASES, ids=[c[1] for c in CASES])
def test_privileges(
    module_server, root, lacking, warehouse, tmp_path, name, preparation, statement, grants
):
    def spell(text):
        metadata = max(warehouse.glob(f"{name}.db/t/metadata/*.json"), default=None)
        return text.format(d=name, path=tmp_path, metadata=metadata)

    root.execute("ALTER SYSTEM SET catalog_sync_target = ''")
    root.run(f"CREATE DATABASE {name}", f"CREATE DATABASE c.{name}", f"CREATE USER {name}_u")
    root.run(*filter(None, spell(preparation).split("; ")))
    for grant in spell(grants).split("; "):
        listed, target = grant.split(" ON ")
        for privileges in listed.split(", "):
            with lacking(privileges) as client:
                refusal = client.error(spell(statement))
                assert refusal.code in DENIALS, (privileges, refusal)
            root.execute(f"GRANT {privileges.split('|')[0]} ON {target} TO {name}_u")
    with module_server.connect(user=f"{name}_u") as client:
        client.execute(spell(statement))
    root.execute(f"DROP USER {name}_u")
