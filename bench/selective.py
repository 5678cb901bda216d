"""Queries that need a sliver of a large table, against Trino."""

import tempfile
from functools import partial

from bench.harness.peers import Trino
from bench.harness.run import part
from bench.hive_partitions import create_partitions
from bench.iceberg_planning import FILES, PARTITIONS, write_table
from tests.hive.warehouse import register, storage

WARM_UP_RUNS = 5

CASES = {
    "One of 10,000 partitions": ("hive", "SELECT SUM(a) FROM t WHERE s = '7777'", 1),
    "100 of 100,000 Iceberg files": (
        "iceberg",
        "SELECT SUM(id) FROM files WHERE day = 7",
        sum(range(7, FILES, PARTITIONS)),
    ),
}


def create_tables(hms, warehouse):
    database = hms.create_fresh_database("selective")
    create_partitions(hms, warehouse / database / "t", database)
    table = write_table(warehouse / database / "files")
    parameters = {"table_type": "ICEBERG", "metadata_location": f"file:{table.metadata_path}"}
    described = storage(table.folder, {"id": "bigint", "day": "int"})
    register(hms, database, "files", described, parameters=parameters)
    return database


@part
def selective(bench):
    """One Hive partition in 10,000, and one Iceberg partition among 100,000 files."""
    metastore = bench.services.metastore
    with metastore.connect() as hms:
        database = create_tables(hms, bench.services.warehouse)
    with (
        tempfile.TemporaryDirectory(prefix="tarn-peer-") as folder,
        Trino(folder, metastore) as trino,
        bench.server() as server,
        server.connect() as client,
    ):
        client.execute(f"USE {client.create_hms_catalog(metastore.uri)}.{database}")
        for label, (catalog, sql, answer) in CASES.items():
            contenders = partial(client.rows, sql), partial(trino.rows, catalog, database, sql)
            for run in contenders * WARM_UP_RUNS:
                assert run() == [(answer,)]
            ours, theirs = bench.in_turns(*contenders, rounds=9)
            print(f"{label}: {ours * 1e3:.1f} ms against {theirs * 1e3:.1f} ms")
            bench.at_least(f"{label}, Trino / Tarn", theirs / ours, 10)
