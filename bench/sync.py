"""What catalog sync adds to local statements."""

import copy

from bench.harness.run import part
from tests.bed.proxy import ThriftProxy
from tests.bed.support import unique

CREATE_ROUNDS = 40


@part
def sync(bench):
    """A synced CREATE TABLE beside the metastore's own create call, and DML's metastore calls."""
    metastore = bench.services.metastore
    with bench.server() as server, server.connect() as client, metastore.connect() as hms:
        with client.syncing_to(client.create_hms_catalog(metastore.uri)):
            database = client.use_fresh_database("bench_sync")
            columns = "(id INT PRIMARY KEY, amount DECIMAL(10,2), created TIMESTAMP)"
            client.execute(f"CREATE TABLE orders {columns}")
            entry = copy.deepcopy(hms.get_table(database, "orders"))
            entry.sd.location = None

            def through_tarn():
                client.execute(f"CREATE TABLE {unique()} {columns}")

            def directly():
                entry.tableName = unique()
                hms.create_table(entry)

            synced, own = bench.in_turns(through_tarn, directly, rounds=CREATE_ROUNDS)
        print(f"CREATE TABLE: {synced * 1e3:.1f} ms synced, {own * 1e3:.1f} ms in the metastore")
        bench.at_most(
            "Synced CREATE TABLE, over the metastore's call", (synced - own) * 1e3, 15, "ms"
        )

        with ThriftProxy(metastore.port) as proxy:
            with client.syncing_to(client.create_hms_catalog(proxy.uri)):
                for key in range(50):
                    client.execute("INSERT INTO orders VALUES (%s, 1, NOW())", key)
                    client.execute("UPDATE orders SET amount = 2 WHERE id = %s", key)
                    assert client.one("SELECT SUM(amount) FROM orders") == 2
                    client.execute("DELETE FROM orders WHERE id = %s", key)
            bench.at_most("Metastore calls by DML on a synced table", proxy.count(), 0, "calls")
        hms.drop_database(database, True, True)
