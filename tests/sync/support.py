"""What the sync tests do on the metastore's side, with the stock Thrift client."""

from tests.bed.metastore import ttypes

METASTORE_FAILED = 11101
NOT_SUPPORTED = 1235


def set_target(client, catalog):
    client.execute("ALTER SYSTEM SET catalog_sync_target = %s", catalog)


def has_database(hms, database):
    try:
        return hms.get_database(database) is not None
    except ttypes.NoSuchObjectException:
        return False


def remote_columns(hms, database, table):
    return [(column.name, column.type) for column in hms.get_table(database, table).sd.cols]


def create_hive_table(hms, database, table, location=None, partition_keys=()):
    """Another engine's Parquet table, of one column `a`."""
    package = "org.apache.hadoop.hive.ql.io.parquet"
    storage = ttypes.StorageDescriptor(
        cols=[ttypes.FieldSchema("a", "int")],
        location=location and f"file:{location}",
        inputFormat=f"{package}.MapredParquetInputFormat",
        outputFormat=f"{package}.MapredParquetOutputFormat",
        serdeInfo=ttypes.SerDeInfo(
            serializationLib=f"{package}.serde.ParquetHiveSerDe", parameters={}
        ),
    )
    hms.create_table(
        ttypes.Table(
            tableName=table,
            dbName=database,
            sd=storage,
            partitionKeys=[ttypes.FieldSchema(key, "string") for key in partition_keys],
            tableType="EXTERNAL_TABLE",
            parameters={"EXTERNAL": "TRUE"},
        )
    )


def sync_states(client, database):
    return {row[1]: row[2] for row in client.rows("SHOW SYNC STATUS") if row[0] == database}
