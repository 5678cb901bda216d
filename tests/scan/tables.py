"""External Parquet tables over files that a test writes."""

import json
import re

import pyarrow as pa
import pyarrow.parquet as pq

from tests.bed.support import unique


def write(path, columns, metadata=None, **options):
    """Writes a dictionary of columns with pyarrow, and returns the path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns, metadata=metadata), path, **options)
    return path


def external(client, folder, columns, partitioned_by=None):
    """Registers the folder, with its partitions, and returns the table's name."""
    table = unique("t")
    partitions = f"PARTITIONED BY ({partitioned_by})" if partitioned_by else ""
    client.execute(
        f"CREATE EXTERNAL TABLE {table} ({columns}) {partitions} STORED AS PARQUET LOCATION %s",
        f"file:{folder}",
    )
    if partitioned_by:
        client.execute(f"MSCK REPAIR TABLE {table}")
    return table


def nested(client, sql):
    """The only column of a result, whose cells are JSON."""
    return [None if cell is None else json.loads(cell) for cell in client.column(sql)]


def unpruned(client, sql):
    client.execute("SET enable_pruning = false")
    try:
        return client.rows(sql)
    finally:
        client.execute("SET enable_pruning = true")


def figures(client, sql):
    """What EXPLAIN says of a query's only scan: `rows`, and pairs of kept and skipped."""
    plan = "\n".join(client.column(f"EXPLAIN {sql}"))
    line = re.search(r"Hive \S+: (\d+) rows estimated;(.*)", plan)
    pairs = re.findall(r"(\w+) (\d+) kept, (\d+) skipped", line[2])
    return {"rows": int(line[1])} | {what: (int(kept), int(left)) for what, kept, left in pairs}


def work(client, sql):
    """What EXPLAIN ANALYZE says that a query's only scan did, by the word beside each figure."""
    (line,) = (
        line for line in client.column(f"EXPLAIN ANALYZE {sql}") if line.startswith("  read")
    )
    counts = {"units": 0}
    counts |= {word: int(count) for count, word in re.findall(r"[ (](\d+) (\w+)", line)}
    return counts | {word: float(time) for word, time in re.findall(r"(\w+) ([\d.]+) ms", line)}
