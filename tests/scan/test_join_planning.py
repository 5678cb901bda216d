"""What planning a join asks of the metastore."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.bed.support import wait_until
from tests.scan.tables import external, write

TABLE_CALLS = ("get_table", "get_table_req")
STATISTICS_CALLS = ("get_table_statistics_req",)


@pytest.fixture
def tables(lake, tmp_path):
    write(tmp_path / "f", {"n": [1, 2, 3]})
    return [external(lake, tmp_path, "n BIGINT") for _ in range(3)]


@pytest.fixture
def client(db, lake, proxy):
    db.catalog = db.create_hms_catalog(proxy.uri)
    db.execute(f"USE {db.catalog}.{lake.database}")
    yield db
    db.execute(f"DROP CATALOG {db.catalog}")


def join(tables):
    return "SELECT count(*) FROM {} JOIN {} USING (n) JOIN {} USING (n)".format(*tables)


def test_definitions_are_fetched_side_by_side_and_once_each(client, proxy, tables):
    sql = f"WITH w AS (SELECT n FROM {tables[0]}) {join(tables)} JOIN w USING (n)"
    assert client.one(sql) == 3
    proxy.reset()
    proxy.stall()
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(client.one, sql)
        try:
            wait_until(lambda: proxy.count(*TABLE_CALLS) == 3, "three calls at once", timeout=8)
        finally:
            proxy.resume()
        assert answer.result() == 3
    assert proxy.count(*TABLE_CALLS) == 3


def test_errors_come_in_the_order_of_the_query(client, proxy, tables):
    error = client.error(join([tables[0], "first_missing", "second_missing"]))
    assert error.code == 1146 and "first_missing" in error.message
    proxy.down()
    assert client.error(join(tables)).code == 11101


def test_statistics_are_remembered_until_the_table_changes(client, proxy, hms, lake, tables):
    def statistics_calls():
        proxy.reset()
        assert client.one(join(tables)) == 3
        return proxy.count(*STATISTICS_CALLS)

    assert [statistics_calls(), statistics_calls()] == [3, 0]
    entry = hms.get_table(lake.database, tables[0])
    entry.parameters["numRows"] = "1000"
    hms.alter_table(lake.database, tables[0], entry)
    assert statistics_calls() == 1
    client.execute(f"REFRESH CATALOG {client.catalog}")
    assert statistics_calls() == 3
