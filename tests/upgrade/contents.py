"""Fills a data folder with every kind of stored object, and checks that each is still there.

A new kind of object gets an entry here, with the first format version that stores it.
"""

from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from tests.odps.project import listed


class Stored(NamedTuple):
    since: int
    script: str
    answers: dict  # For each query, its first row or some text that the result holds.


CONTENTS = [
    Stored(
        1,
        """CREATE DATABASE shop; USE shop;
        CREATE TABLE items (id INT AUTO_INCREMENT PRIMARY KEY, price DECIMAL(8,2) DEFAULT 1.50,
          name VARCHAR(20) COLLATE utf8mb4_0900_ai_ci UNIQUE, added TIMESTAMP(3), KEY k (price));
        INSERT INTO items (name, added) VALUES ('Säge', '2024-02-29 12:00:00.125');
        CREATE VIEW names AS SELECT name FROM items;""",
        {
            "SELECT * FROM shop.items": (
                1,
                Decimal("1.50"),
                "Säge",
                datetime(2024, 2, 29, 12, 0, 0, 125000),
            ),
            "SELECT * FROM shop.names WHERE name = 'SAGE'": ("Säge",),
            "SHOW CREATE TABLE shop.items": "KEY `k` (`price`)",
        },
    ),
    Stored(
        1,
        "CREATE USER reader IDENTIFIED BY 'one'; GRANT SELECT ON shop.items TO reader;",
        {"SHOW GRANTS FOR reader": "`items`"},
    ),
    Stored(
        1,
        """CREATE EXTERNAL CATALOG project PROPERTIES ({odps});
        CREATE EXTERNAL CATALOG own PROPERTIES (TYPE = 'tarn', WAREHOUSE = '{warehouse}');
        CREATE DATABASE own.lake;
        CREATE TABLE own.lake.events (n INT) PARTITIONED BY (day STRING) STORED AS PARQUET;
        INSERT INTO own.lake.events VALUES (5, 'a/b');""",
        {
            "SHOW CREATE CATALOG project": "ACCESSKEY = '********'",
            "SELECT * FROM own.lake.events": (5, "a/b"),
        },
    ),
    Stored(
        1,
        """ALTER SYSTEM SET catalog_sync_target = 'own';
        CREATE DATABASE synced; CREATE TABLE synced.t (a INT); INSERT INTO synced.t VALUES (7);""",
        {"SELECT a FROM own.synced.t": (7,), "SHOW PARAMETERS LIKE '%sync_target'": "'own'"},
    ),
    Stored(
        2,
        """CREATE LOCATION bucket URL = 's3://b' CREDENTIAL (ACCESSID = 'id', ACCESSKEY = 'sesame',
          HOST = 'http://127.0.0.1:1');
        CREATE ROLE analysts; GRANT READ ON LOCATION bucket TO analysts; GRANT analysts TO reader;
        GRANT USE CATALOG ON CATALOG own TO reader; SET DEFAULT ROLE ALL TO reader;
        ALTER USER reader DEFAULT CATALOG own;""",
        {
            "SHOW CREATE LOCATION bucket": "ACCESSKEY = '********'",
            "SHOW GRANTS FOR reader USING analysts": "READ ON LOCATION",
        },
    ),
    Stored(
        2,
        """CREATE FUNCTION shop.twice(x INT) RETURNS INT RETURN x * 2;
        CREATE FUNCTION own.lake.thrice(x INT) RETURNS INT RETURN x * 3;
        ANALYZE TABLE own.lake.events;
        CREATE TABLE own.lake.ice STORED BY ICEBERG AS SELECT 9 AS n;
        SET sql_dialect = 'hive';
        SET CATALOG own; CREATE VIEW lake.v AS SELECT n FROM lake.ice; SET CATALOG internal;
        SET sql_dialect = 'mysql';""",
        {
            "SELECT shop.twice(1), own.lake.thrice(1), n FROM own.lake.v": (2, 3, 9),
            "SHOW COLUMN STATS own.lake.events": ("n", "int", 1, 0, "5", "5"),
        },
    ),
    Stored(
        2,
        """PUBLISH TABLE synced.t EVERY 3600 SECOND;
        CREATE EXTERNAL TABLE shop.far (n BIGINT) PROPERTIES = ({odps}, TABLE_NAME = 'far');""",
        {
            "SELECT a FROM own.synced.t_published": (7,),
            "SHOW SYNC STATUS": "t_published",
            "SELECT n FROM shop.far": (4,),
        },
    ),
]


def fill(server, warehouse, odps):
    """Returns what it stored: all that the server's format version has."""
    version = int((server.data / "format").read_text())
    stored = [each for each in CONTENTS if each.since <= version]
    odps.create_table([("n", "bigint")], rows=[[4]], name="far")
    script = "\n".join(each.script for each in stored)
    server.mariadb(script.format(warehouse=warehouse, odps=listed(odps.properties())))
    return stored


def check(server, stored):
    with server.connect() as root:
        for sql, expected in (pair for each in stored for pair in each.answers.items()):
            rows = root.rows(sql)
            if isinstance(expected, str):
                assert expected in " ".join(f"'{cell}'" for row in rows for cell in row), sql
            else:
                assert rows[0] == expected, sql
    with server.connect(user="reader", password="one") as reader:
        assert reader.one("SELECT COUNT(*) FROM internal.shop.items") == 1
