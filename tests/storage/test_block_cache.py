"""The cache of remote blocks: what it saves, and that it never changes an answer."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.hive.warehouse import register, storage
from tests.scan.tables import work
from tests.storage.conftest import parquet

SUM = "SELECT SUM(n) FROM t"
COUNT = 600_000


@pytest.fixture(scope="module")
def content():
    """About 5 MB."""
    return parquet(n=range(COUNT))


def reads(lake):
    return sum(request.is_read for request in lake.gateway.take_requests())


def restart(server, lake, kill=False):
    server.restart(kill)
    lake.client.connection.connect()
    lake.client.execute(f"USE {lake.catalog}.`default`")


def blocks(server):
    return sorted((server.data / "cache").glob("*"))


def test_a_warm_query_only_lists_and_sees_every_change(bucket):
    bucket.put("t/a", parquet(n=[1]))
    bucket.table()
    assert (bucket.client.one(SUM), reads(bucket)) == (1, 1)
    assert bucket.client.one(SUM) == 1
    assert [request.is_listing for request in bucket.gateway.take_requests()] == [True]
    bucket.put("t/a", parquet(n=[2]))
    assert (bucket.client.one(SUM), reads(bucket)) == (2, 1)
    bucket.put("t/b", parquet(n=[3]))
    assert (bucket.client.one(SUM), reads(bucket)) == (5, 1)


def test_a_cached_listing_saves_every_request(bucket, metastore, hms, name):
    bucket.put("t/a", parquet(n=[1]))
    database = hms.create_fresh_database(name)
    described = storage(metastore.warehouse / database, {"n": "bigint"})
    described.serdeInfo.parameters = {"path": f"{bucket.url}/t"}
    register(hms, database, "t", described, parameters={"spark.sql.sources.provider": "parquet"})
    client = bucket.client
    catalog = client.create_hms_catalog(metastore.uri, CACHE_REFRESH_INTERVAL_SEC=3600)
    client.execute(f"USE {catalog}.{database}")
    assert (client.one(SUM), reads(bucket)) == (1, 1)
    bucket.put("t/a", parquet(n=[2]))
    assert (client.one(SUM), bucket.gateway.take_requests()) == (1, [])
    client.execute("REFRESH TABLE t")
    assert client.one(SUM) == 2


def test_explain_analyze_counts_hits_and_misses(bucket, content):
    bucket.put("t/f", content)
    bucket.table()
    cold, warm = (work(bucket.client, SUM) for _ in range(2))
    count = len(content) // 2**20 + 1
    assert (cold["hits"], cold["misses"], cold["fetched"]) == (0, count, len(content))
    assert (warm["hits"], warm["misses"], warm["fetched"]) == (count, 0, 0)


def test_blocks_survive_restarts_and_damage_is_only_a_miss(open_lake, fresh_server, content):
    lake = open_lake(fresh_server)
    lake.put("t/f", content)
    lake.table()
    expected = sum(range(COUNT))
    assert lake.client.one(SUM) == expected and reads(lake) > 0
    restart(fresh_server, lake, kill=True)
    assert (lake.client.one(SUM), reads(lake)) == (expected, 0)

    first, second, third, fourth = blocks(fresh_server)[:4]
    assert first.stat().st_mode & 0o077 == 0
    flipped = bytearray(first.read_bytes())
    flipped[5000] ^= 1
    first.write_bytes(flipped)
    second.write_bytes(fourth.read_bytes())
    third.write_bytes(third.read_bytes()[:1000])
    restart(fresh_server, lake)
    assert lake.client.one(SUM) == expected and 0 < reads(lake) <= 3
    restart(fresh_server, lake)
    assert (lake.client.one(SUM), reads(lake)) == (expected, 0)


def test_readers_of_more_than_fits_get_right_answers_within_the_bounds(open_lake, start_server):
    server = start_server(arguments=["--cache-memory", "32MB", "--cache-disk", "32MB"])
    lake = open_lake(server)
    generator = random.Random(6)
    values = [[generator.randbytes(100_000) for _ in range(40)] for _ in range(20)]
    for number, column in enumerate(values):
        lake.put(f"t/{number:02}", parquet(b=column))
    lake.table(columns="b BINARY")
    expected = sorted(value[-8:] for column in values for value in column)

    def read(_):
        with server.connect(f"{lake.catalog}.default") as client:
            return sorted(client.column("SELECT RIGHT(b, 8) FROM t"))

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(read, range(3))) == [expected] * 3
    assert 16 << 20 < sum(block.stat().st_size for block in blocks(server)) <= 32 << 20
    reads(lake)
    assert read(0) == expected and reads(lake) > 0


def test_the_disk_can_be_left_out(open_lake, start_server):
    server = start_server(arguments=["--cache-disk", "0"])
    lake = open_lake(server)
    lake.put("t/f", parquet(n=[1]))
    lake.table()
    assert [(lake.client.one(SUM), reads(lake)) for _ in range(2)] == [(1, 1), (1, 0)]
    assert blocks(server) == []


def test_a_cache_folder_that_cannot_be_used_costs_only_speed(open_lake, fresh_server):
    (fresh_server.data / "cache").write_text("in the way")
    lake = open_lake(fresh_server)
    lake.put("t/f", parquet(n=[1]))
    lake.table()
    assert lake.client.one(SUM) == 1
    assert "not cached on disk" in fresh_server.log
