"""Registers tables with the stock Thrift client, in shapes that Spark's SQL cannot make."""

from pathlib import Path
from urllib.parse import urlparse

import pyarrow
import pyarrow.parquet

from tests.bed.metastore import ttypes

_IO = "org.apache.hadoop.hive.ql.io"
_TEXT_IO = ("org.apache.hadoop.mapred.TextInputFormat", f"{_IO}.HiveIgnoreKeyTextOutputFormat")
LAZY_SIMPLE = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"

# SerDe, input format, output format.
FORMATS = {
    "parquet": (
        f"{_IO}.parquet.serde.ParquetHiveSerDe",
        f"{_IO}.parquet.MapredParquetInputFormat",
        f"{_IO}.parquet.MapredParquetOutputFormat",
    ),
    "orc": (f"{_IO}.orc.OrcSerde", f"{_IO}.orc.OrcInputFormat", f"{_IO}.orc.OrcOutputFormat"),
    "text": (LAZY_SIMPLE, *_TEXT_IO),
}


def fields(columns):
    """`columns` maps names to Hive types."""
    return [ttypes.FieldSchema(name, kind) for name, kind in columns.items()]


def storage(folder, columns, stored_as="parquet", serde_parameters=None):
    """`stored_as` is a key of FORMATS, or such a triple."""
    serde, input_format, output_format = FORMATS.get(stored_as, stored_as)
    return ttypes.StorageDescriptor(
        cols=fields(columns),
        location=f"file:{folder}",
        inputFormat=input_format,
        outputFormat=output_format,
        numBuckets=-1,
        serdeInfo=ttypes.SerDeInfo(serializationLib=serde, parameters=serde_parameters or {}),
        bucketCols=[],
        sortCols=[],
        parameters={},
    )


def register(hms, database, name, descriptor, keys=None, parameters=None, kind="EXTERNAL_TABLE"):
    external = {"EXTERNAL": "TRUE"} if kind == "EXTERNAL_TABLE" else {}
    hms.create_table(
        ttypes.Table(
            dbName=database,
            tableName=name,
            owner="tests",
            sd=descriptor,
            partitionKeys=fields(keys or {}),
            parameters=external | (parameters or {}),
            tableType=kind,
        )
    )


def add_partitions(hms, database, name, descriptors, parameters=None):
    """`descriptors` maps each partition's values, as a tuple of texts, to its storage."""
    hms.add_partitions(
        [
            ttypes.Partition(
                dbName=database,
                tableName=name,
                values=list(values),
                sd=descriptor,
                parameters=dict(parameters or {}),
            )
            for values, descriptor in descriptors.items()
        ]
    )


def write_parquet(path, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    pyarrow.parquet.write_table(pyarrow.table(columns), path)


def folder_of(entry):
    """The local folder of a metastore table or partition."""
    return Path(urlparse(entry.sd.location).path)


def files_under(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))
