"""Statistics are shown and steer plans, and never answer a query."""

from tests.hive.warehouse import add_partitions, register, storage, write_parquet

COLUMNS = {"a": "bigint"}
ACCURATE = {"numRows": "5000000", "COLUMN_STATS_ACCURATE": '{"BASIC_STATS":"true"}'}
# Without sizes the metastore measures the files itself, and takes the mark off.
STALE = ACCURATE | {"numFiles": "1", "totalSize": "1"}


def test_stale_row_count_answers_no_query(lake, hms, name, tmp_path):
    write_parquet(tmp_path / "f", a=[1, 2, 3])
    register(hms, lake.database, name, storage(tmp_path, COLUMNS), parameters=STALE)
    [shown] = lake.dicts(f"SHOW TABLE STATS {name}")
    assert (shown["Rows"], shown["Source"]) == (5000000, "metastore")
    assert lake.one(f"SELECT COUNT(*) FROM {name}") == 3


def test_sparks_statistics(lake, spark):
    spark.sql(
        "CREATE TABLE analysed USING parquet AS SELECT * FROM VALUES"
        " (1, 1.5, DATE'2024-01-01', 'x'), (7, NULL, DATE'2024-03-01', 'y') t(A, m, d, s)"
    )
    spark.sql("ANALYZE TABLE analysed COMPUTE STATISTICS FOR ALL COLUMNS")
    [shown] = lake.dicts("SHOW TABLE STATS analysed")
    assert (shown["Rows"], shown["Source"]) == (2, "metastore")
    assert lake.rows("SHOW COLUMN STATS analysed") == [
        ("A", "int", 2, 0, "1", "7"),
        ("m", "decimal(2,1)", 1, 1, "1.5", "1.5"),
        ("d", "date", 2, 0, "2024-01-01", "2024-03-01"),
        ("s", "mediumtext", 2, 0, None, None),
    ]


def _three_partitions(lake, hms, name, folder, parameters):
    register(hms, lake.database, name, storage(folder, COLUMNS), {"p": "int"})
    for p in (9, 10, 11):
        write_parquet(folder / f"{p}/f", a=list(range(p)))
    parts = {(str(p),): storage(folder / str(p), COLUMNS) for p in (9, 10, 11)}
    add_partitions(hms, lake.database, name, parts, parameters)


def test_files_and_footers_stand_in_for_missing_statistics(lake, hms, name, tmp_path):
    _three_partitions(lake, hms, name, tmp_path, {})
    size = sum(path.stat().st_size for path in tmp_path.glob("*/f"))
    assert lake.rows(f"SHOW TABLE STATS {name}") == [(30, 3, 3, size, "files")]
    assert lake.rows(f"SHOW COLUMN STATS {name}") == [
        ("a", "bigint", None, None, None, None),
        ("p", "int", 3, 0, "9", "11"),
    ]


def test_partition_statistics_add_up_and_a_write_withdraws_them(lake, hms, name, tmp_path):
    _three_partitions(lake, hms, name, tmp_path, STALE)
    assert lake.dicts(f"SHOW TABLE STATS {name}")[0]["Rows"] == 15000000
    lake.execute(f"INSERT INTO {name} VALUES (1, 9)")
    written, other = (hms.get_partition(lake.database, name, [p]).parameters for p in ("9", "10"))
    assert not ACCURATE.keys() & written.keys()
    assert STALE.items() <= other.items()


def test_a_write_replaces_the_tables_stale_statistics(lake, hms, name, tmp_path):
    register(hms, lake.database, name, storage(tmp_path, COLUMNS), parameters=STALE | {"own": "x"})
    assert ACCURATE.items() <= hms.get_table(lake.database, name).parameters.items()
    lake.execute(f"INSERT INTO {name} VALUES (1)")
    parameters = hms.get_table(lake.database, name).parameters
    assert (parameters["numRows"], parameters["own"]) == ("1", "x")
