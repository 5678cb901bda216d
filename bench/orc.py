"""The ORC reader's speed on one processor."""

import os
from contextlib import contextmanager

import pyarrow.orc

from bench.harness import tpch_data
from bench.harness.run import part
from bench.tpch import tarn_clients


@contextmanager
def on_one_processor():
    """Holds this thread to one processor, and so any process that it starts."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def count_with_pyarrow(paths):
    """Decodes a stripe at a time, and returns each column's number of values."""
    counts = []
    for file in map(pyarrow.orc.ORCFile, paths):
        for stripe in map(file.read_stripe, range(file.nstripes)):
            counts.append([len(column) - column.null_count for column in stripe.columns])
    return tuple(map(sum, zip(*counts, strict=True)))


def check_counts(ours, theirs):
    assert ours == theirs, f"Tarn counts {ours}, and pyarrow {theirs}"


@part
def orc_decode(bench):
    """Decoding every column of ORC lineitem on one processor, against pyarrow."""
    tpch_data.ensure_written("orc")
    # The metastore starts here, if it has not yet, so that it is not held to the one processor.
    assert bench.services.metastore.ready()
    paths = sorted(tpch_data.table_folder("orc", "lineitem").glob("part-*"))
    counts = ", ".join(f"COUNT({name})" for name in pyarrow.orc.ORCFile(paths[0]).schema.names)
    with on_one_processor(), tarn_clients(bench, "orc") as (client,):
        ours, theirs = bench.in_turns(
            lambda: client.one(f"SELECT {counts} FROM lineitem"),
            lambda: count_with_pyarrow(paths),
            check=check_counts,
        )
    print(f"Tarn {ours * 1e3:.0f} ms, pyarrow {theirs * 1e3:.0f} ms")
    bench.at_least("ORC lineitem on one processor, speed / pyarrow's", theirs / ours, 1.5)
