"""Planning over a large Iceberg table."""

import struct
import tempfile
from pathlib import Path

from bench.harness.run import part
from tests.iceberg.builder import HandMadeTable, bound, field

FILES, MANIFESTS, PARTITIONS = 100_000, 100, 1000


def write_table(folder):
    """Every manifest covers every partition, so its summary lets none be skipped. Only one
    partition's data files exist."""
    table = HandMadeTable(
        folder, [field(1, "id", "long"), field(2, "day", "int")], [(2, "identity", "int")]
    )
    edges = {"lower_bound": struct.pack("<i", 0), "upper_bound": struct.pack("<i", PARTITIONS - 1)}
    for manifest in range(MANIFESTS):
        entries = []
        for day in range(FILES // MANIFESTS):
            number = manifest * PARTITIONS + day
            metrics = {
                "partition": [day],
                "null_value_counts": {1: 0, 2: 0},
                "lower_bounds": {1: bound(number)},
                "upper_bounds": {1: bound(number)},
            }
            if day == 7:
                entries.append(table.data([(number, day)], **metrics))
            else:
                entries.append(table.entry(table.new_path("data", "parquet"), 1, size=1, **metrics))
        table.add_manifest(entries, [{"contains_null": False} | edges])
    table.commit()
    return table


@part
def iceberg_planning(bench):
    """EXPLAIN of a one-partition query on 100,000 files in 100 manifests, when warm."""
    with tempfile.TemporaryDirectory(prefix="tarn-iceberg-") as warehouse:
        write_table(Path(warehouse, "db", "t"))
        with bench.server(warehouse) as server, server.connect() as client:
            client.execute(
                "CREATE EXTERNAL CATALOG tree "
                f"PROPERTIES (TYPE = 'filesystem', WAREHOUSE = 'file:{warehouse}')"
            )
            query = "SELECT SUM(id) FROM tree.db.t WHERE day = 7"
            assert client.one(query) == sum(range(7, FILES, PARTITIONS))
            plan = "".join(client.column(f"EXPLAIN {query}"))
            assert "files 100 kept, 99900 skipped" in plan, plan
            planned, run = bench.in_turns(
                lambda: client.rows(f"EXPLAIN {query}"), lambda: client.rows(query)
            )
    print(f"planning {planned * 1e3:.1f} ms; the whole query {run * 1e3:.1f} ms")
    bench.at_most("Planning one partition of 100,000 Iceberg files", planned * 1e3, 50, "ms")
