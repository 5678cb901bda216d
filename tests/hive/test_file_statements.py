"""Hive's statements on files: DIRECTORY, LOAD DATA INPATH, multi-insert, DESCRIBE FORMATTED."""

import pyarrow.parquet
import pytest


@pytest.fixture
def hive(connect_catalog, metastore, name):
    client = connect_catalog(metastore.uri)
    client.run(
        f"CREATE TABLE {name} (a INT, s STRING) PARTITIONED BY (k INT)"
        " ROW FORMAT DELIMITED FIELDS TERMINATED BY ','",
        f"INSERT INTO {name} VALUES (1, 'x', 1), (2, NULL, 1)",
        "SET sql_dialect = 'hive'",
    )
    yield client
    client.execute("SET sql_dialect = 'mysql'")


def test_directory_is_replaced(hive, name, tmp_path):
    (tmp_path / "old").touch()
    hive.execute(f"INSERT OVERWRITE DIRECTORY '{tmp_path}' SELECT a, s, a / 1 FROM {name}")
    (path,) = tmp_path.iterdir()
    assert path.read_text() == "1\1x\1" + "1.0\n2\1\\N\1" + "2.0\n"
    hive.execute(
        f"INSERT OVERWRITE LOCAL DIRECTORY '{tmp_path}' STORED AS PARQUET SELECT a FROM {name}"
    )
    assert pyarrow.parquet.read_table(tmp_path).to_pydict() == {"_col0": [1, 2]}
    assert "--file-root" in hive.error("INSERT OVERWRITE DIRECTORY '/tarn-none' SELECT 1").message


def test_load_moves_or_copies_files(hive, name, tmp_path):
    source = tmp_path / "rows.txt"
    source.write_text("7,y\n")
    hive.execute(f"LOAD DATA LOCAL INPATH '{source}' INTO TABLE {name} PARTITION (k = 2)")
    hive.execute(f"CREATE TABLE {name}_orc (a INT) STORED AS ORC")
    assert hive.error(f"LOAD DATA INPATH '{source}' INTO TABLE {name}_orc").code == 11018
    hive.execute(f"LOAD DATA INPATH '{tmp_path}/*.txt' OVERWRITE INTO TABLE {name} PARTITION (k=1)")
    assert hive.rows(f"SELECT * FROM {name} ORDER BY k") == [(7, "y", 1), (7, "y", 2)]
    assert not source.exists()


def test_each_branch_of_a_multi_insert_reads_the_old_rows(hive, name):
    branches = (
        f"FROM {name} INSERT OVERWRITE TABLE {name} PARTITION (k = 1) SELECT a + 10, s"
        f" INSERT INTO TABLE {name} PARTITION (k = 2) SELECT a, '{{}}' WHERE a > 1"
    )
    assert hive.error(branches.format("a,b")).code == 1292
    hive.execute(branches.format("z"))
    assert hive.rows(f"SELECT a, k FROM {name} ORDER BY a") == [(2, 2), (11, 1), (12, 1)]


def test_describe_formatted(hive, hms, lake_database, name):
    hive.execute(f"ALTER TABLE {name} SET TBLPROPERTIES ('password' = 'hidden')")
    report = hive.rows(f"DESCRIBE FORMATTED {name}")
    assert report[1:3] == [("a", "int", ""), ("s", "string", "")]
    assert ("Location:", hms.get_table(lake_database, name).sd.location, None) in report
    assert {("", "field.delim", ","), ("", "password", "********")} <= set(report)
    assert ("", "numRows", "2") in hive.rows(f"DESCRIBE FORMATTED {name} PARTITION (k = 1)")
    assert hive.rows(f"SHOW TBLPROPERTIES {name} ('password')") == [("password", "********")]
