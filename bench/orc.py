"""The ORC reader's speed on one processor."""

import os
from contextlib import contextmanager

import pyarrow.compute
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


def read_stripes(paths):
    for file in map(pyarrow.orc.ORCFile, paths):
        yield from map(file.read_stripe, range(file.nstripes))


def greatest_values(paths):
    by_stripe = [
        [pyarrow.compute.max(column).as_py() for column in stripe.columns]
        for stripe in read_stripes(paths)
    ]
    return tuple(map(max, zip(*by_stripe, strict=True)))


@part
def orc_decode(bench):
    """Decoding every column of ORC lineitem on one processor, against pyarrow."""
    tpch_data.ensure_written("orc")
    # The metastore starts here, if it has not yet, so that it is not held to the one processor.
    assert bench.services.metastore.ready()
    paths = sorted(tpch_data.table_folder("orc", "lineitem").glob("part-*"))
    # Tarn must use each value, or it would not decode it; pyarrow only decodes. No footer can
    # answer through the filter, which every row passes.
    maximums = ", ".join(f"MAX({name})" for name in pyarrow.orc.ORCFile(paths[0]).schema.names)
    sql = f"SELECT {maximums} FROM lineitem WHERE l_shipmode <> 'CAMEL'"
    with on_one_processor(), tarn_clients(bench, "orc") as (client,):
        assert client.one(sql) == greatest_values(paths)
        ours, theirs = bench.in_turns(
            lambda: client.one(sql), lambda: sum(map(len, read_stripes(paths)))
        )
    print(f"Tarn {ours * 1e3:.0f} ms, pyarrow {theirs * 1e3:.0f} ms")
    bench.at_least("ORC lineitem on one processor, speed / pyarrow's", theirs / ours, 1.5)
