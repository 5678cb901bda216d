"""What it costs to find one partition among many."""

from bench.harness.run import part
from tests.hive.warehouse import add_partitions, register, storage, write_parquet

PARTITIONS = 10_000
BATCH = 500


def create_partitions(hms, folder, database):
    """All partitions share one folder, so that listing adds little to fetching them."""
    write_parquet(folder / "f", a=[1])
    shared = storage(folder, {"a": "bigint"})
    register(hms, database, "t", shared, {"s": "string", "n": "int"})
    for start in range(0, PARTITIONS, BATCH):
        batch = {(str(n), str(n)): shared for n in range(start, start + BATCH)}
        add_partitions(hms, database, "t", batch, {"numFiles": "1", "totalSize": "1"})


def _check(by_string, by_integer, plan, partitions):
    assert by_string == by_integer == [1]
    assert f"partitions {PARTITIONS} kept" in "\n".join(plan)
    assert len(partitions) == PARTITIONS


@part
def one_partition(bench):
    """A query of one partition out of 10,000, beside a plan that fetches them all."""
    metastore = bench.services.metastore
    with metastore.connect() as hms, bench.server() as server, server.connect() as client:
        database = hms.create_fresh_database("partitions")
        create_partitions(hms, bench.services.warehouse / database, database)
        query = f"SELECT a FROM {client.create_hms_catalog(metastore.uri)}.{database}.t"
        by_string, by_integer, everything, in_one_call = bench.in_turns(
            lambda: client.column(f"{query} WHERE s = '7777'"),
            lambda: client.column(f"{query} WHERE n = 7777"),
            lambda: client.column(f"EXPLAIN {query}"),
            lambda: hms.get_partitions(database, "t", -1),
            check=_check,
        )
    print(f"All: {everything:.2f} s in Tarn's batches, {in_one_call:.2f} s in one Thrift call")
    for key, seconds in [("string", by_string), ("integer", by_integer)]:
        print(f"One, by {key} key: {seconds:.3f} s, {seconds / in_one_call:.1%} of that one call")
        label = f"One partition of 10,000 / Tarn's fetch of all, {key} key"
        bench.at_most(label, 100 * seconds / everything, 5, "%")
