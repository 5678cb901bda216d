"""Which files make up a table, by which schema they are read, and what is refused."""

import json
import os
import shutil
from datetime import datetime
from decimal import Decimal

import pytest

from tests.bed.spark import spark_rows
from tests.hive.warehouse import (
    FORMATS,
    LAZY_SIMPLE,
    add_partitions,
    folder_of,
    register,
    storage,
    write_parquet,
)

COLUMNS = {"a": "bigint"}
IO = "org.apache.hadoop.hive.ql.io"


@pytest.fixture
def table(hms, lake, name, tmp_path):
    """An empty table of one column, in `tmp_path`."""
    register(hms, lake.database, name, storage(tmp_path, COLUMNS))
    return name


def test_subfolders_are_read_and_hidden_files_skipped(lake, hms, name, tmp_path):
    root = tmp_path / "_hidden_above/.the_root"
    register(hms, lake.database, name, storage(root, COLUMNS))
    for depth, folder in enumerate([root, root / "HIVE_UNION_SUBDIR_1", root / "a/b=1/c"]):
        write_parquet(folder / "000000_0", a=[depth])
        (folder / "empty").touch()
        for hidden in ["_temporary/0/f", ".hive-staging_x/f", "_SUCCESS", "f.crc", "x_$folder$"]:
            write_parquet(folder / hidden, a=[-1])
    assert lake.column(f"SELECT a FROM {name} ORDER BY a") == [0, 1, 2]


def test_missing_table_folder_is_empty_with_a_warning(lake, table, tmp_path):
    tmp_path.rmdir()
    assert lake.one(f"SELECT COUNT(*) FROM {table}") == 0
    assert str(tmp_path) in lake.warnings()[0][2]


def test_location_may_be_a_file(lake, table, tmp_path):
    tmp_path.rmdir()
    write_parquet(tmp_path, a=[7])
    assert lake.column(f"SELECT a FROM {table}") == [7]


@pytest.mark.parametrize("target", ["nowhere", "."])
def test_broken_or_looping_link_is_an_error(lake, table, tmp_path, target):
    write_parquet(tmp_path / "f", a=[1])
    (tmp_path / "link").symlink_to(target)
    error = lake.error(f"SELECT * FROM {table}")
    assert (error.code, "link" in error.message) == (11018, True)


def test_overwrite_from_outside_is_seen_at_once(lake, table, tmp_path):
    for value in range(3):
        write_parquet(tmp_path / "000000_0", a=[value])
        assert lake.rows(f"SELECT * FROM {table}") == [(value,)]
    (tmp_path / "000000_0").unlink()
    assert lake.rows(f"SELECT * FROM {table}") == []


def test_listings_are_stale_only_until_refresh(connect_catalog, metastore, table, tmp_path):
    client = connect_catalog(metastore.uri, CACHE_REFRESH_INTERVAL_SEC=3600)
    count = f"SELECT COUNT(*) FROM {table}"
    assert client.one(count) == 0
    for files, refresh in enumerate(
        [f"REFRESH TABLE {table}", f"REFRESH CATALOG {client.catalog}"]
    ):
        write_parquet(tmp_path / str(files), a=[1])
        assert client.one(count) == files
        client.execute(refresh)
        assert client.one(count) == files + 1
    client.execute(f"INSERT INTO {table} VALUES (1)")
    assert client.one(count) == 3
    os.remove(tmp_path / "0")
    assert client.error(count).code == 11018


def test_columns_added_and_widened_after_a_partition_was_written(rows, lake, spark, hms):
    spark.sql(
        "CREATE TABLE evolved (m DECIMAL(11,2), i INT, j INT) PARTITIONED BY (p INT)"
        " STORED AS PARQUET"
    )
    spark.sql("INSERT INTO evolved VALUES (1.25, 7, 8, 1)")
    table = hms.get_table(lake.database, "evolved")
    wider = {"m": "decimal(11,6)", "i": "bigint", "j": "string", "added": "date"}
    table.sd.cols = storage("", wider).cols
    hms.alter_table(lake.database, "evolved", table)
    [row] = rows("SELECT * FROM evolved WHERE m = 1.25 AND j = '8' AND added IS NULL")
    assert (row, str(row[0])) == ((Decimal("1.25"), 7, "8", None, 1), "1.250000")


def test_nested_columns(lake, spark):
    spark.sql(
        "CREATE TABLE nested STORED AS PARQUET AS SELECT array(10, 20) a, map('k', 1) m,"
        " named_struct('City', 'Oslo', 'Zip', array(1)) Addr"
    )
    assert lake.one("SELECT a[2], m['k'], n.addr.city, addr.ZIP[1] FROM nested n") == (
        20,
        1,
        "Oslo",
        1,
    )
    assert lake.column("SELECT x FROM nested, UNNEST(a) u (x) ORDER BY x") == [10, 20]
    assert json.loads(lake.one("SELECT m FROM nested")) == {"k": 1}


def test_unreadable_type_fails_only_the_queries_that_use_it(lake, hms, name, tmp_path):
    columns = {"a": "bigint", "u": "uniontype<int,string>"}
    register(hms, lake.database, name, storage(tmp_path, columns))
    write_parquet(tmp_path / "f", a=[1])
    assert lake.column(f"SELECT a FROM {name}") == [1]
    assert lake.error(f"SELECT u FROM {name}").code == 1235


@pytest.fixture(scope="module")
def data_source(spark, hms, lake):
    """Hive has no TIMESTAMP_NTZ, so that only Spark's parameters describe this table."""
    padding = ", ".join(f"padding_{n} INT" for n in range(80))
    spark.sql(
        f"CREATE TABLE source (Id BIGINT, At TIMESTAMP, Wall TIMESTAMP_NTZ, S STRUCT<X: SMALLINT>,"
        f" {padding}, Day STRING) USING parquet PARTITIONED BY (Day)"
    )
    spark.sql(
        "INSERT INTO source (Id, At, Wall, S, Day) VALUES (1, TIMESTAMP'2024-01-01 00:00:00',"
        " TIMESTAMP_NTZ'2024-01-01 00:00:00', struct(5), 'a:b')"
    )
    table = hms.get_table(lake.database, "source")
    assert [column.name for column in table.sd.cols] == ["col"]
    assert int(table.parameters["spark.sql.sources.schema.numParts"]) > 1
    return table


def test_data_source_table_is_read_with_sparks_schema(connect_catalog, metastore, data_source):
    client = connect_catalog(metastore.uri)
    client.execute("SET time_zone = '+08:00'")
    assert client.dicts("SELECT id, at, wall, s.x, day FROM source WHERE day = 'a:b'") == [
        {"id": 1, "at": datetime(2024, 1, 1, 8), "wall": datetime(2024, 1, 1), "x": 5, "day": "a:b"}
    ]


def _copy_of(hms, source, name, folder, options=None, **parameters):
    """A copy of a data-source table and its files. A parameter of None is left out."""
    shutil.copytree(source.sd.serdeInfo.parameters["path"].removeprefix("file:"), folder)
    table = hms.get_table(source.dbName, source.tableName)
    table.tableName = name
    table.sd.serdeInfo.parameters |= {"path": f"file:{folder}"} | (options or {})
    table.parameters = {k: v for k, v in (table.parameters | parameters).items() if v is not None}
    hms.create_table(table)


def test_partitions_that_the_metastore_does_not_track(rows, lake, hms, data_source, name, tmp_path):
    _copy_of(hms, data_source, name, tmp_path / "t", **{"spark.sql.partitionProvider": None})
    lake.execute(f"INSERT INTO {name} (id, day) VALUES (2, 'c/d')")
    assert hms.get_partition_names(lake.database, name, -1) == []
    assert rows(f"SELECT id, day FROM {name}") == [(1, "a:b"), (2, "c/d")]
    assert rows(f"SELECT id FROM {name} WHERE day = 'c/d'") == [(2,)]
    write_parquet(tmp_path / "t/stray", Id=[3])
    assert "stray" in lake.error(f"SELECT id FROM {name}").message


@pytest.mark.parametrize(
    ("options", "parameters", "code", "word"),
    [
        ({}, {"spark.sql.sources.provider": "delta"}, 1235, "delta"),
        ({"pathGlobFilter": "*.x"}, {}, 1235, "pathGlobFilter"),
        ({}, {"spark.sql.sources.schema.part.0": "{"}, 11101, "damaged schema"),
        ({}, {"spark.sql.sources.schema.part.1": None}, 11101, "damaged schema"),
    ],
)
def test_data_source_refusals(
    lake, hms, data_source, name, tmp_path, options, parameters, code, word
):
    untracked = parameters | {"spark.sql.partitionProvider": None}
    _copy_of(hms, data_source, name, tmp_path / "t", options, **untracked)
    error = lake.error(f"SELECT id FROM {name}")
    assert (error.code, word in error.message) == (code, True)


def test_data_source_subfolders_are_skipped_as_in_spark(lake, spark, hms):
    spark.sql("CREATE TABLE flat USING parquet AS SELECT 1L a")
    folder = folder_of(hms.get_table(lake.database, "flat"))
    write_parquet(folder / "sub/f.parquet", a=[2])
    assert lake.column("SELECT a FROM flat") == [row.a for row in spark.table("flat").collect()]
    assert "sub" in lake.warnings()[0][2]
    (folder / "_spark_metadata").mkdir()
    assert "streaming" in lake.error("SELECT a FROM flat").message


TEXT_INPUT, TEXT_OUTPUT = FORMATS["text"][1:]


@pytest.mark.parametrize(
    ("serde", "input_format", "word"),
    [
        (LAZY_SIMPLE, f"{IO}.RCFileInputFormat", "RCFile"),
        (LAZY_SIMPLE, "org.apache.hadoop.mapred.SequenceFileInputFormat", "SequenceFile"),
        (LAZY_SIMPLE, "com.hadoop.mapred.DeprecatedLzoTextInputFormat", "LZO"),
        (LAZY_SIMPLE, f"{IO}.SymlinkTextInputFormat", "SymlinkTextInputFormat"),
        (FORMATS["parquet"][0], "org.apache.hudi.hadoop.HoodieParquetInputFormat", "Hoodie"),
        ("com.example.OwnSerDe", FORMATS["parquet"][1], "com.example.OwnSerDe"),
    ],
)
def test_other_formats_are_refused_by_name(lake, hms, name, tmp_path, serde, input_format, word):
    foreign = storage(tmp_path / "2", COLUMNS, (serde, input_format, TEXT_OUTPUT))
    register(hms, lake.database, name, foreign, {"p": "int"})
    write_parquet(tmp_path / "1/f", a=[1])
    add_partitions(hms, lake.database, name, {("1",): storage(tmp_path / "1", COLUMNS)})
    add_partitions(hms, lake.database, name, {("2",): foreign})
    error = lake.error(f"SELECT * FROM {name}")
    assert (error.code, word in error.message, "p=2" in error.message) == (1235, True, True)
    assert lake.rows(f"SELECT * FROM {name} WHERE p = 1") == [(1, 1)]
    assert lake.column(f"DESC {name}") == ["a", "p"]


def test_full_acid_is_refused_by_name(lake, hms, name, tmp_path):
    descriptor = storage(tmp_path, COLUMNS, "orc")
    descriptor.numBuckets, descriptor.bucketCols = 1, ["a"]
    register(hms, lake.database, name, descriptor, {}, {"transactional": "true"}, "MANAGED_TABLE")
    for query in [f"SELECT * FROM {name}", f"SELECT COUNT(*) FROM {name}"]:
        error = lake.error(query)
        assert (error.code, "ACID" in error.message) == (1235, True)


def test_storage_handlers_are_refused_by_name(lake, hms, name, tmp_path):
    handler = "org.apache.hadoop.hive.hbase.HBaseStorageHandler"
    register(hms, lake.database, name, storage(tmp_path, COLUMNS), {}, {"storage_handler": handler})
    error = lake.error(f"SELECT * FROM {name}")
    assert (error.code, handler in error.message) == (1235, True)


@pytest.mark.parametrize(
    "clause",
    [
        "STORED AS PARQUET",
        "STORED AS ORC",
        "STORED AS AVRO",
        "",
        r"ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t' STORED AS TEXTFILE",
        "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde'",
    ],
)
def test_external_table_over_sparks_files(rows, lake, spark, hms, name, clause):
    theirs = clause or "STORED AS TEXTFILE"
    spark.sql(f"CREATE TABLE {name} (a STRING, s STRING) PARTITIONED BY (p STRING) {theirs}")
    spark.sql(f"INSERT INTO {name} PARTITION (p = 'a:b') VALUES ('1', 'x'), ('2', 'y')")
    folder = folder_of(hms.get_table(lake.database, name))
    lake.run(
        f"CREATE EXTERNAL TABLE {name}_own (a STRING, s STRING) PARTITIONED BY (p STRING) {clause}"
        f" LOCATION '{folder}'",
        f"MSCK REPAIR TABLE {name}_own",
    )
    expected = [("1", "x", "a:b"), ("2", "y", "a:b")]
    assert rows(f"SELECT * FROM {name}") == expected
    definition = lake.one(f"SHOW CREATE TABLE {name}_own")[1]
    lake.run(f"DROP TABLE {name}_own", definition, f"MSCK REPAIR TABLE {name}_own")
    assert rows(f"SELECT * FROM {name}_own") == expected
    assert spark_rows(spark, f"SELECT * FROM {name}_own ORDER BY a") == expected


def test_each_partition_is_read_by_its_own_format_and_schema(rows, lake, spark, hms, tmp_path):
    spark.sql("CREATE TABLE mixed (a BIGINT, b STRING) PARTITIONED BY (p INT) STORED AS ORC")
    spark.sql("INSERT INTO mixed VALUES (1, 'orc', 1)")
    (tmp_path / "2").mkdir()
    (tmp_path / "2/f").write_text("2,from before the column was added\n9999999999\n")
    write_parquet(tmp_path / "3/f", b=["parquet"], a=[3])
    older = storage(tmp_path / "2", {"renamed": "int"}, "text", {"field.delim": ","})
    parquet = storage(tmp_path / "3", {"a": "bigint", "b": "string"})
    add_partitions(hms, lake.database, "mixed", {("2",): older, ("3",): parquet})
    assert rows("SELECT * FROM mixed") == [
        (1, "orc", 1),
        (2, None, 2),
        (3, "parquet", 3),
        (None, None, 2),
    ]
    assert rows("SELECT p FROM mixed WHERE a = 2") == [(2,)]


def test_avro_table_takes_its_columns_from_its_schema(lake, name):
    schema = {"type": "record", "name": "r", "fields": [{"name": "id", "type": "long"}]}
    lake.execute(
        f"CREATE TABLE {name} STORED AS AVRO TBLPROPERTIES ('avro.schema.literal' = %s)",
        json.dumps(schema),
    )
    assert lake.rows(f"DESC {name}")[0][:2] == ("id", "bigint")
