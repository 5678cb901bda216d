"""CREATE, ALTER and DROP of Iceberg tables, in the metastore and in a TARN catalog."""

import pytest

from tests.bed.support import unique
from tests.iceberg_writes.support import Table, files_under

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("version", [1, 2, 3])
def test_evolution_keeps_old_rows_and_spark_can_go_on(table, version):
    table.create(
        "id INT NOT NULL, gone STRING, f FLOAT, n DECIMAL(5,1)",
        "PARTITIONED BY SPEC (bucket(4, id))",
        version,
    )
    table.run(
        "INSERT INTO {t} VALUES (1, 'old', 0.5, 1.5)",
        "ALTER TABLE {t} DROP COLUMN gone, RENAME COLUMN f TO g, MODIFY id BIGINT",
        "ALTER TABLE {t} ADD COLUMN gone STRING COMMENT 'new' AFTER id",
        "ALTER TABLE {t} CHANGE n m DECIMAL(9,1), ALTER COLUMN g TYPE DOUBLE",
        "ALTER TABLE {t} SET PARTITION SPEC (gone, bucket(8, id))",
        "INSERT INTO {t} VALUES (5000000000, 'x', 0.1, 12345678.9)",
    )
    assert [(c.name, c.type) for c in table.entry.sd.cols] == [
        ("id", "bigint"),
        ("gone", "string"),
        ("g", "double"),
        ("m", "decimal(9,1)"),
    ]
    table.spark("INSERT INTO {t} VALUES (2, 'y', NULL, NULL)")
    assert table.agreed("SELECT id, gone, g, CAST(m AS DOUBLE) FROM {t} ORDER BY 1") == [
        (1, None, 0.5, 1.5),
        (2, "y", None, None),
        (5000000000, "x", 0.1, 12345678.9),
    ]
    table.run("OPTIMIZE TABLE {t}")
    assert {manifest["partition_spec_id"] for manifest in table.manifests()} >= {1}
    assert table.spark("SELECT id, _spec_id FROM {t} WHERE gone IS NULL") == [(1, 1)]


def test_nested_fields_properties_rename_and_upgrade(table, name):
    table.spark("""CREATE TABLE {t} USING iceberg TBLPROPERTIES ('format-version' = '1', 'x' = 'y')
        AS SELECT 1 AS id, named_struct('a', 1, 'b', 'p') AS s""")
    table.run(
        "ALTER TABLE {t} ADD COLUMN s.c INT",
        "ALTER TABLE {t} RENAME COLUMN s.a TO z",
        "ALTER TABLE {t} DROP COLUMN s.b",
        "ALTER TABLE {t} UNSET TBLPROPERTIES ('x')",
        "ALTER TABLE {t} SET TBLPROPERTIES ('format-version' = '3', 'k' = 'v')",
        "INSERT INTO {t} SELECT 2, s FROM {t}",
        f"ALTER TABLE {{t}} RENAME TO {name}_new",
    )
    renamed = Table(table.client, table.session, table.hms, f"{name}_new")
    assert renamed.agreed("SELECT id, s.z, s.c FROM {t} ORDER BY 1") == [(1, 1, None), (2, 1, None)]
    assert len(set(renamed.agreed("SELECT _row_id FROM {t} ORDER BY 1")) - {(None,)}) == 2
    for properties in (renamed.metadata["properties"], renamed.entry.parameters):
        assert properties["k"] == "v" and "x" not in properties


def test_create_as_select(table):
    sql = (
        "CREATE TABLE IF NOT EXISTS {t} PARTITIONED BY SPEC (k) STORED BY ICEBERG "
        "AS SELECT 1 AS id, 'a' AS k UNION ALL SELECT 2, 'b'"
    )
    assert table.run(sql) == 2
    assert table.run(sql) == 0
    assert table.agreed() == [(1, "a"), (2, "b")]
    assert len(table.metadata["snapshots"]) == 1


def test_show_create_table_makes_the_same_table_again(table):
    table.create(
        "id INT NOT NULL, at DATETIME, s STRUCT<k: STRING>",
        "PARTITIONED BY SPEC (bucket(4, id), day(at), `s.k`)",
        version=3,
    )
    before = table.metadata
    ((_, definition),) = table.rows("SHOW CREATE TABLE {t}")
    table.run("DROP TABLE {t}", definition)
    for key in ("format-version", "location", "schemas", "partition-specs", "properties"):
        assert table.metadata[key] == before[key]


def test_a_failed_create_as_select_leaves_nothing(table, tmp_path):
    table.error(
        f"CREATE TABLE {{t}} STORED BY ICEBERG LOCATION 'file:{tmp_path}' "
        "AS SELECT (SELECT 1 UNION SELECT 2) AS n"
    )
    assert table.hms.find_table(table.client.database, table.name) is None
    assert not files_under(tmp_path)


def test_drop_deletes_only_the_files_of_a_table_that_owns_them(table, tmp_path, name):
    stranger = tmp_path / "data/notes.txt"
    create = f"TABLE {{t}} STORED BY ICEBERG LOCATION 'file:{tmp_path}' AS SELECT 1 AS id"
    table.run(f"CREATE {create}")
    stranger.write_text("mine")
    location = table.entry.parameters["metadata_location"]
    table.run(
        f"CREATE TABLE {name}_view TBLPROPERTIES ('metadata_location' = '{location}')",
        f"DROP TABLE {name}_view",
    )
    assert table.rows() == [(1,)]
    table.run("INSERT OVERWRITE {t} VALUES (2)", "DROP TABLE {t}")
    assert files_under(tmp_path) == {stranger}

    table.run(f"CREATE EXTERNAL {create}")
    before = files_under(tmp_path)
    table.run("DROP TABLE {t}")
    assert files_under(tmp_path) == before and len(before) > 1


@pytest.fixture(scope="module")
def unchanged(lake, spark, hms):
    return Table(lake, spark, hms, unique()).create(
        "id INT, at DATETIME, s STRING", "PARTITIONED BY SPEC (day(at))"
    )


@pytest.mark.parametrize(
    ("action", "code"),
    [
        ("MODIFY id STRING", 1221),
        ("MODIFY id INT NOT NULL", 1138),
        ("ADD COLUMN n INT NOT NULL", 1138),
        ("ADD COLUMN n INT DEFAULT 1", 1235),
        ("ADD COLUMN n INT, ADD COLUMN ID INT", 1060),
        ("ADD COLUMN at_day INT", 1060),
        ("DROP COLUMN at", 1221),
        ("DROP COLUMN nothing", 1091),
        ("ADD INDEX (id)", 1235),
        ("ADD PARTITION (id = 1)", 1235),
        ("SET PARTITION SPEC (day(s))", 1210),
        ("SET PARTITION SPEC (day(at), month(at))", 1210),
        ("SET PARTITION SPEC (nothing)", 1054),
        ("SET TBLPROPERTIES ('format-version' = '1')", 1221),
        ("SET TBLPROPERTIES ('format-version' = '4')", 1235),
        ("SET TBLPROPERTIES ('metadata_location' = 'file:/x')", 1210),
    ],
)
def test_a_refused_alter_changes_nothing(unchanged, action, code):
    before = unchanged.metadata
    assert unchanged.error(f"ALTER TABLE {{t}} {action}").code == code
    assert unchanged.metadata == before


def test_every_statement_in_a_tarn_catalog(server, spark, lake_database, tmp_path, name):
    with server.connect() as client:
        client.run(
            f"CREATE EXTERNAL CATALOG {name} PROPERTIES (TYPE='tarn', WAREHOUSE='file:{tmp_path}')",
            f"SET CATALOG {name}",
            "CREATE DATABASE d",
            "USE d",
            "CREATE TABLE a STORED BY ICEBERG AS SELECT 1 AS id UNION ALL SELECT 2",
            "ALTER TABLE a ADD COLUMN s STRING",
            "ALTER TABLE a SET TBLPROPERTIES ('format-version' = '3')",
            "ALTER TABLE a RENAME TO b",
            "INSERT INTO b VALUES (3, 'c')",
            "UPDATE b SET s = 'b' WHERE id = 2",
            "DELETE FROM b WHERE id = 1",
        )
        newest = max(tmp_path.rglob("*.metadata.json"))
        spark.sql(f"CALL iceberg.system.register_table('{lake_database}.{name}', 'file:{newest}')")
        rows = spark.sql(f"SELECT * FROM iceberg.{lake_database}.{name} ORDER BY 1").collect()
        assert [tuple(row) for row in rows] == [(2, "b"), (3, "c")]
        client.run("DROP DATABASE d CASCADE", f"DROP CATALOG {name}")
    assert not files_under(tmp_path)
