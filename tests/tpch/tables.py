"""Generates TPC-H's rows, and has Spark write them as tables in its metastore."""

import subprocess
import sys
from pathlib import Path

TABLES = ("region", "nation", "supplier", "customer", "part", "partsupp", "orders", "lineitem")

# One row in twenty, spread evenly over orders and parts.
DELETED_LINEITEMS = "(l_orderkey + l_partkey) % 20 = 0"

# One codec throughout, so that a benchmark compares formats and not codecs.
_ICEBERG = "USING iceberg TBLPROPERTIES ('write.parquet.compression-codec' = 'snappy', {})"
FORMATS = {
    "parquet": "STORED AS PARQUET TBLPROPERTIES ('parquet.compression' = 'snappy')",
    "orc": "STORED AS ORC TBLPROPERTIES ('orc.compress' = 'SNAPPY')",
    "text": "ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' STORED AS TEXTFILE",
    "iceberg": _ICEBERG.format("'format-version' = '2'"),
    "iceberg_vectors": _ICEBERG.format(
        "'format-version' = '3', 'write.delete.mode' = 'merge-on-read'"
    ),
}


def generate(folder, scale):
    """Writes one Parquet file for each table, with decimal(15,2) amounts and real dates."""
    program = Path(sys.executable).with_name("tpchgen-cli")
    options = [f"--scale-factor={scale}", f"--output-dir={folder}", "--quiet"]
    subprocess.run([program, "parquet", *options], check=True)
    return folder


def create_tables(spark, database, generated, table_format):
    """Copies the files of `generate` into an existing database, in one of FORMATS.

    In "iceberg_vectors", deletion vectors then remove DELETED_LINEITEMS.
    """
    if table_format.startswith("iceberg"):
        database = f"iceberg.{database}"
    for table in TABLES:
        rows = f"SELECT * FROM parquet.`{generated}/{table}.parquet`"
        spark.sql(f"CREATE TABLE {database}.{table} {FORMATS[table_format]} AS {rows}")
    if table_format == "iceberg_vectors":
        spark.sql(f"DELETE FROM {database}.lineitem WHERE {DELETED_LINEITEMS}")
