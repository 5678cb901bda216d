"""What it costs to find one partition among many."""

from bench.harness.run import part
from tests.hive.warehouse import add_partitions, register, storage, write_parquet

PARTITIONS = 10_000
BATCH = 500
COLUMNS = {"a": "bigint"}


def _create(hms, folder, database, table, key_type):
    """All partitions share one folder, so that only the metastore's part grows with them."""
    shared = storage(folder, COLUMNS)
    register(hms, database, table, shared, {"p": key_type})
    for start in range(0, PARTITIONS, BATCH):
        add_partitions(
            hms, database, table, {(str(n),): shared for n in range(start, start + BATCH)}
        )


@part
def one_partition(bench):
    """A query of one partition out of 10,000, beside a stock client fetching them all."""
    with bench.services.metastore.connect() as hms, bench.server() as server:
        database = hms.create_fresh_database("partitions")
        folder = bench.services.warehouse / database
        write_parquet(folder / "f", a=[1])
        with server.connect() as client:
            catalog = client.create_hms_catalog(bench.services.metastore.uri)
            for key_type in ("string", "int"):
                table = f"by_{key_type}"
                _create(hms, folder, database, table, key_type)
                query = f"SELECT a FROM {catalog}.{database}.{table} WHERE p = %s"
                value = "7777" if key_type == "string" else 7777

                def check(rows, partitions):
                    assert (rows, len(partitions)) == ([(1,)], PARTITIONS)

                one, everything = bench.in_turns(
                    lambda query=query, value=value: client.rows(query, value),
                    lambda table=table: hms.get_partitions(database, table, -1),
                    check=check,
                )
                print(f"{key_type} key: one in {one:.3f} s, all in {everything:.3f} s")
                bench.at_most(
                    f"One partition of 10,000 / fetching all, {key_type} key",
                    100 * one / everything,
                    5,
                    "%",
                )
