"""What must work alike on every release of the metastore, with no version setting."""

import time
from datetime import datetime
from decimal import Decimal

import pytest
from thrift.Thrift import TMessageType, TType

from tests.bed.metastore import ttypes
from tests.hive.warehouse import add_partitions, folder_of, register, storage, write_parquet

INSERT_ONLY = {"transactional": "true", "transactional_properties": "insert_only"}


@pytest.fixture
def table_of(hms, lake_database, version):
    """A table as the stock client sees it: 1.2 has only one call for that, and 4.0.1 the other."""

    def fetch(name, database=lake_database):
        if version < "2":
            return hms.get_table(database, name)
        capabilities = ttypes.ClientCapabilities([ttypes.ClientCapability.INSERT_ONLY_TABLES])
        return hms.get_table_req(ttypes.GetTableRequest(database, name, capabilities)).table

    return fetch


def test_databases(lake, hms, name):
    assert {"default", lake.database} <= set(lake.column("SHOW DATABASES"))
    lake.execute(f"CREATE DATABASE {name} COMMENT 'made by Tarn'")
    assert hms.get_database(name).description == "made by Tarn"
    assert lake.error(f"CREATE DATABASE {name}").code == 1007
    lake.execute(f"CREATE TABLE {name}.t (a INT) STORED AS PARQUET")
    assert lake.rows(f"SHOW FULL TABLES FROM {name}") == [("t", "BASE TABLE")]
    assert lake.error(f"DROP DATABASE {name}").code == 1010
    lake.run(f"DROP TABLE {name}.t", f"DROP DATABASE {name}")
    assert name not in hms.get_all_databases()
    assert lake.error(f"SHOW TABLES FROM {name}").code == 1049
    assert lake.error("SELECT * FROM absent").code == 1146


def test_managed_table_is_written_read_and_dropped_with_its_files(lake, table_of, name):
    lake.execute(f"CREATE TABLE {name} (a INT, d DECIMAL(9,2), t TIMESTAMP) STORED AS PARQUET")
    assert lake.error(f"CREATE TABLE {name} (a INT) STORED AS PARQUET").code == 1050
    lake.execute(f"INSERT INTO {name} VALUES (1, 2.5, '2025-01-14 12:00:00')")
    assert lake.rows(f"SELECT * FROM {name}") == [(1, Decimal("2.50"), datetime(2025, 1, 14, 12))]
    folder = folder_of(table_of(name))
    assert len(list(folder.iterdir())) == 1
    lake.execute(f"DROP TABLE {name}")
    assert not folder.exists()


def test_external_table_keeps_its_files(lake, name, tmp_path):
    write_parquet(tmp_path / "f", a=[1, 2])
    lake.execute(f"CREATE EXTERNAL TABLE {name} (a BIGINT) STORED AS PARQUET LOCATION '{tmp_path}'")
    assert lake.one(f"SELECT SUM(a) FROM {name}") == 3
    lake.execute(f"DROP TABLE {name}")
    assert (tmp_path / "f").exists()


def test_partitions(lake, hms, table_of, name, tmp_path):
    values = ["a+b", "a b", "a/b", "50%", "1:2", "a.b", "a_b", "(", "01"]
    lake.execute(
        f"CREATE TABLE {name} (a BIGINT) PARTITIONED BY (s STRING, n INT) STORED AS PARQUET"
    )
    for number, value in enumerate([*values, None]):
        lake.execute(f"INSERT INTO {name} VALUES ({number}, %s, {number + 1})", value)
    assert lake.column(f"SHOW PARTITIONS {name}") == sorted(
        hms.get_partition_names(lake.database, name, -1)
    )
    for number, value in enumerate(values):
        assert lake.column(f"SELECT a FROM {name} WHERE s = %s", value) == [number]
    assert lake.column(f"SELECT a FROM {name} WHERE n > 9 AND s IS NULL") == [9]

    write_parquet(tmp_path / "f", a=[100])
    write_parquet(folder_of(table_of(name)) / "s=found/n=1/f", a=[200])
    add = f"ALTER TABLE {name} ADD PARTITION (s = 'far', n = 1) LOCATION '{tmp_path}'"
    lake.run(add, f"MSCK REPAIR TABLE {name}", add.replace("ADD", "ADD IF NOT EXISTS"))
    assert lake.error(add).code == 1517
    assert lake.column(f"SELECT a FROM {name} WHERE n = 1 ORDER BY a") == [0, 100, 200]
    lake.execute(f"ALTER TABLE {name} DROP PARTITION (n = 1)")
    assert lake.one(f"SELECT COUNT(*) FROM {name}") == 9


def _analyse(hms, database, table, partition=None):
    numbers = ttypes.LongColumnStatsData(lowValue=-3, highValue=70, numNulls=2, numDVs=11)
    bounds = [ttypes.Decimal(unscaled=bytes([value]), scale=2) for value in (5, 125)]
    decimals = ttypes.DecimalColumnStatsData(*bounds, numNulls=0, numDVs=4)
    statistics = ttypes.ColumnStatistics(
        ttypes.ColumnStatisticsDesc(not partition, database, table, partition, int(time.time())),
        [
            ttypes.ColumnStatisticsObj("a", "int", ttypes.ColumnStatisticsData(longStats=numbers)),
            ttypes.ColumnStatisticsObj(
                "d", "decimal(5,2)", ttypes.ColumnStatisticsData(decimalStats=decimals)
            ),
        ],
    )
    if partition:
        hms.update_partition_column_statistics(statistics)
    else:
        hms.update_table_column_statistics(statistics)


@pytest.mark.parametrize("partitioned", [False, True])
def test_statistics(lake, hms, name, tmp_path, partitioned):
    columns = {"a": "int", "d": "decimal(5,2)"}
    stated = {"numRows": "1000", "STATS_GENERATED_VIA_STATS_TASK": "true"}
    if partitioned:
        register(hms, lake.database, name, storage(tmp_path, columns), {"p": "int"})
        add_partitions(hms, lake.database, name, {("1",): storage(tmp_path / "1", columns)}, stated)
    else:
        register(hms, lake.database, name, storage(tmp_path, columns), parameters=stated)
    _analyse(hms, lake.database, name, "p=1" if partitioned else None)
    assert lake.rows(f"SHOW COLUMN STATS {name}")[:2] == [
        ("a", "int", 11, 2, "-3", "70"),
        ("d", "decimal(5,2)", 4, 0, "0.05", "1.25"),
    ]
    assert lake.dicts(f"SHOW TABLE STATS {name}")[0]["Rows"] == 1000
    lake.execute(f"INSERT INTO {name} VALUES (1, 1{', 1' if partitioned else ''})")
    assert lake.dicts(f"SHOW TABLE STATS {name}")[0]["Rows"] == 1


class Writer:
    """Writes to an insert-only table as Hive does: in a transaction, under a write id."""

    def __init__(self, hms, table):
        self.hms = hms
        self.table = table

    def begin(self):
        return self.hms.open_txns(ttypes.OpenTxnRequest(1, "tests", "localhost")).txn_ids[0]

    def write(self, pattern, *rows):
        """Returns the transaction, still open."""
        transaction = self.begin()
        request = ttypes.AllocateTableWriteIdsRequest(
            self.table.dbName, self.table.tableName, [transaction]
        )
        write_id = self.hms.allocate_table_write_ids(request).txnToWriteIds[0].writeId
        self.put(pattern.format(f"{write_id:07}"), *rows)
        return transaction

    def put(self, folder, *rows):
        write_parquet(folder_of(self.table) / folder / "000000_0", a=list(rows))

    def commit(self, transaction):
        self.hms.commit_txn(ttypes.CommitTxnRequest(transaction))

    def abort(self, transaction):
        self.hms.abort_txn(ttypes.AbortTxnRequest(transaction))


DELTA = "delta_{0}_{0}_0000"


def _create_as_hive_4(hms, table):
    """Hive 4 wants a creator's capabilities, in a request that the stock client predates."""
    wire = hms._oprot
    wire.writeMessageBegin("create_table_req", TMessageType.CALL, 0)
    for _ in ("request", "table"):
        wire.writeFieldBegin("", TType.STRUCT, 1)
    table.write(wire)
    wire.writeFieldBegin("processorCapabilities", TType.LIST, 9)
    wire.writeListBegin(TType.STRING, 1)
    wire.writeString("HIVEMANAGEDINSERTWRITE")
    for _ in ("request", "arguments"):
        wire.writeFieldStop()
    wire.trans.flush()
    hms.recv_create_table()


def test_insert_only_table_shows_only_committed_writes(lake, hms, table_of, version, name):
    if version < "3":
        pytest.skip("insert-only tables came with Hive 3")
    descriptor = storage("", {"a": "bigint"})
    descriptor.location = None
    table = ttypes.Table(
        name,
        lake.database,
        sd=descriptor,
        partitionKeys=[],
        parameters=INSERT_ONLY,
        tableType="MANAGED_TABLE",
    )
    if version < "4":
        hms.create_table(table)
    else:
        _create_as_hive_4(hms, table)
    writer = Writer(hms, table_of(name))
    query = f"SELECT a FROM {name} ORDER BY a"
    writer.put(".", 0)
    writer.commit(writer.write(DELTA, 1))
    writer.put("delta_0000001_0000001_0001", 11)
    writer.abort(writer.write(DELTA, 2))
    still_open = writer.write(DELTA, 3)
    writer.commit(writer.write(DELTA, 4))
    writer.put(DELTA.format("0000099"), 99)
    assert lake.column(query) == [0, 1, 4, 11]
    writer.commit(still_open)
    assert lake.column(query) == [0, 1, 3, 4, 11]

    # A minor and then a major compaction, each seen only once it commits.
    for folder, rows in [("delta_0000001_0000003", [1, 3, 11]), ("base_0000004", [0, 1, 3, 4, 11])]:
        failed, compaction = writer.begin(), writer.begin()
        writer.put(f"{folder}_v{failed:07}", -1)
        writer.abort(failed)
        writer.put(f"{folder}_v{compaction:07}", *rows[:1])
        assert lake.column(query) == [0, 1, 3, 4, 11]
        writer.put(f"{folder}_v{compaction:07}", *rows)
        writer.commit(compaction)
        assert lake.column(query) == [0, 1, 3, 4, 11]

    writer.abort(writer.write("base_{0}", 5))
    mark = folder_of(writer.table) / "base_0000005/_metadata_acid"
    mark.write_text('{"thisFileVersion":"0","dataFormat":"truncated"}')
    overwrite = writer.write("base_{0}", 6)
    assert lake.column(query) == [0, 1, 3, 4, 11]
    writer.commit(overwrite)
    writer.commit(writer.write(DELTA, 7))
    assert lake.column(query) == [6, 7]

    # Hive 3's compaction, which may end at an aborted write.
    writer.abort(writer.write(DELTA, 8))
    writer.put("base_0000008", 60, 70)
    mark = folder_of(writer.table) / "base_0000008/_metadata_acid"
    mark.write_text('{"thisFileVersion":"0","dataFormat":"compacted"}')
    assert lake.column(query) == [60, 70]
    error = lake.error(f"INSERT INTO {name} VALUES (8)")
    assert (error.code, "transactional" in error.message) == (1235, True)


def test_sync(fresh_server, metastore, hms, table_of, name):
    def columns():
        return [(column.name, column.type) for column in table_of("t", name).sd.cols]

    with fresh_server.connect() as client:
        catalog = client.create_hms_catalog(metastore.uri, SOCKET_TIMEOUT=60_000_000)
        with client.syncing_to(catalog):
            client.run(
                f"CREATE DATABASE {name}",
                f"USE {name}",
                "CREATE TABLE t (a INT, b VARCHAR(5), c DATE)",
                "INSERT INTO t VALUES (1, 'x', NULL)",
            )
            assert table_of("t", name).parameters["ob.type"] == "placeholder"
            client.run("ALTER TABLE t ADD COLUMN d DOUBLE", "ALTER TABLE t MODIFY a BIGINT")
            assert columns() == [
                ("a", "bigint"),
                ("b", "varchar(5)"),
                ("c", "date"),
                ("d", "double"),
            ]
            client.run("ALTER TABLE t DROP COLUMN b", "ALTER TABLE t RENAME COLUMN c TO e")
            assert columns() == [("a", "bigint"), ("e", "date"), ("d", "double")]
            assert client.rows(f"SELECT * FROM {catalog}.{name}.t") == [(1, None, None)]
            assert [row["State"] for row in client.dicts("SHOW SYNC STATUS") if row["Table"]] == [
                "synced"
            ]
            client.execute("DROP TABLE t")
            assert hms.get_all_tables(name) == []
            client.execute(f"DROP DATABASE {name}")
            assert name not in hms.get_all_databases()
