"""Scans of delimited text, against DuckDB's own CSV reader."""

import tempfile
from functools import partial
from pathlib import Path

from bench.harness import tpch_data
from bench.harness.run import part
from bench.tpch import bare_duckdb, check_answer
from tests.hive import warehouse
from tests.text.tables import CSV, TEXT

# How Tarn reads the file, how DuckDB writes it, and the options with which DuckDB reads it.
LAYOUTS = {
    "Text": (TEXT, "DELIMITER '|'", "delim = '|', quote = ''"),
    "OpenCSV": (CSV, "FORCE_QUOTE *", "delim = ',', quote = '\"'"),
}
HIVE_TYPES = {"INTEGER": "int", "VARCHAR": "string"}


def queries(columns):
    return {
        "count": "count(*)",
        "two columns": "sum(l_extendedprice), max(l_shipdate)",
        "all columns": ", ".join(f"max({name})" for name in columns),
    }


def compare(bench, client, duckdb, label, columns):
    for title, selection in queries(columns).items():
        sql = f"SELECT {selection} FROM {label}"
        ours, theirs = bench.in_turns(
            partial(client.rows, sql), partial(duckdb.rows, sql), check=partial(check_answer, title)
        )
        print(f"{label}, {title}: {ours * 1e3:.0f} ms against {theirs * 1e3:.0f} ms")
        bench.at_most(f"{label} scan, {title} / DuckDB's read_csv", ours / theirs, 1)


@part
def text(bench):
    """TPC-H's lineitem as one text file and one quoted CSV file, against DuckDB's read_csv."""
    tpch_data.ensure_written("parquet")
    metastore = bench.services.metastore
    with (
        tempfile.TemporaryDirectory(prefix="tarn-text-") as root,
        bench.server(root) as server,
        server.connect() as client,
        metastore.connect() as hms,
        bare_duckdb() as duckdb,
    ):
        database = hms.create_fresh_database("text")
        client.execute(f"USE {client.create_hms_catalog(metastore.uri)}.{database}")
        types = {row[0]: row[1] for row in duckdb.rows("DESCRIBE lineitem")}
        columns = {name: HIVE_TYPES.get(kind, kind.lower()) for name, kind in types.items()}
        for label, (stored_as, writing, reading) in LAYOUTS.items():
            path = Path(root, label, "lineitem")
            path.parent.mkdir()
            duckdb.execute(f"COPY lineitem TO '{path}' (FORMAT csv, HEADER false, {writing})")
            duckdb.execute(
                f"CREATE VIEW {label} AS FROM read_csv('{path}', auto_detect = false, "
                f"header = false, columns = {types}, {reading})"
            )
            storage = warehouse.storage(path.parent, columns, stored_as, {"field.delim": "|"})
            warehouse.register(hms, database, label.lower(), storage)
            compare(bench, client, duckdb, label, columns)
            path.unlink()
