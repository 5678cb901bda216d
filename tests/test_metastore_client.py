"""The Hive Metastore client: time limits, failover, the pool, sharing, caching and bad replies."""

import socket
import struct
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest

from tests.bed import proxy as proxy_module
from tests.bed.metastore import ttypes
from tests.bed.proxy import ThriftProxy
from tests.bed.support import LOOPBACK, free_port, wait_until
from tests.sync.support import METASTORE_FAILED, create_hive_table

PATIENT = 60_000_000


@pytest.fixture
def database(hms):
    """Holds one table, `t`."""
    name = hms.create_fresh_database()
    create_hive_table(hms, name, "t")
    return name


@pytest.fixture
def background(server):
    """Starts a statement on a new connection. Gives that connection's id, and a future."""
    with ExitStack() as stack, ThreadPoolExecutor(32) as pool:

        def start(statement, method="column"):
            client = stack.enter_context(server.connect())
            return client.connection.thread_id(), pool.submit(getattr(client, method), statement)

        yield start


def running(client, text):
    return sum(text in (row["Info"] or "") for row in client.dicts("SHOW FULL PROCESSLIST"))


def test_an_unreachable_metastore_is_named(db):
    address = f"{LOOPBACK}:{free_port()}"
    error = db.error(f"SHOW DATABASES FROM {db.create_hms_catalog(f'thrift://{address}')}")
    assert error.code == METASTORE_FAILED and address in error.message


def test_a_silent_metastore_times_out(db, proxy):
    catalog = db.create_hms_catalog(proxy.uri, SOCKET_TIMEOUT=200_000)
    proxy.stall()
    error = db.error(f"SHOW DATABASES FROM {catalog}")
    assert error.code == METASTORE_FAILED
    assert f"{LOOPBACK}:{proxy.port}: no answer within 0.2 s" in error.message
    assert proxy.connections == 1


def test_failover_and_reconnection(db, proxy, metastore, database):
    with ThriftProxy(metastore.port) as second:
        uris = f"thrift://localhost:{free_port()}, {proxy.uri},{second.uri}"
        show = f"SHOW TABLES FROM {db.create_hms_catalog(uris)}.{database}"
        assert db.column(show) == db.column(show) == ["t"]
        assert (proxy.connections, second.connections) == (1, 0)
        proxy.down()
        assert db.column(show) == ["t"]
        second.down()
        message = db.error(show).message
        assert f":{proxy.port}" in message and f":{second.port}" in message
        proxy.up()
        assert db.column(show) == ["t"]


def test_a_restart_goes_unnoticed_even_by_a_change(db, proxy, hms, database):
    catalog = db.create_hms_catalog(proxy.uri)
    assert db.column(f"SHOW TABLES FROM {catalog}.{database}") == ["t"]
    proxy.down()
    proxy.up()
    db.execute(f"CREATE DATABASE {catalog}.{database}_2")
    assert hms.get_database(f"{database}_2")


def test_a_read_is_sent_again_but_never_a_change(db, proxy, database):
    catalog = db.create_hms_catalog(proxy.uri)
    db.execute(f"USE {catalog}.{database}")
    proxy.cut(when="after", method="get_all_tables")
    assert db.column("SHOW TABLES") == ["t"]
    assert proxy.count("get_all_tables") == 2
    proxy.cut(when="before", method="drop_table")
    assert db.error("DROP TABLE t").code == METASTORE_FAILED
    assert proxy.count("drop_table") == 1


def test_the_pool_is_bounded_and_a_wait_can_be_killed(db, proxy, database, background):
    catalog = db.create_hms_catalog(proxy.uri, MAX_CLIENT_POOL_SIZE=2, SOCKET_TIMEOUT=PATIENT)
    proxy.stall("get_table_req")
    queries = [background(f"DESC {catalog}.{database}.t{i}", "error") for i in range(2)]
    wait_until(lambda: proxy.count("get_table_req") == 2, "the pool to fill")
    queries += [background(f"DESC {catalog}.{database}.u{i}", "error") for i in range(3)]
    wait_until(lambda: running(db, catalog) == 5, "the queries to wait")
    waiting, outcome = queries.pop()
    db.execute(f"KILL QUERY {waiting}")
    assert outcome.result().code == 1317
    proxy.resume()
    assert [outcome.result().code for _, outcome in queries] == [1146] * 4
    assert proxy.peak_connections == 2


@pytest.mark.slow
def test_by_default_twenty_connections_wait_ten_seconds(db, proxy, database, background):
    catalog = db.create_hms_catalog(proxy.uri)
    proxy.stall()
    queries = [background(f"DESC {catalog}.{database}.t{i}", "error") for i in range(22)]
    wait_until(lambda: running(db, catalog) == 22 and proxy.connections >= 20, "a full pool")
    assert proxy.connections == 20
    assert any("no answer within 10 s" in outcome.result().message for _, outcome in queries)


def test_a_wait_for_the_pool_has_a_deadline(db, proxy, database, background):
    catalog = db.create_hms_catalog(proxy.uri, MAX_CLIENT_POOL_SIZE=1, SOCKET_TIMEOUT=500_000)
    proxy.stall()
    queries = [background(f"DESC {catalog}.{database}.t{i}", "error") for i in range(4)]
    errors = [outcome.result() for _, outcome in queries]
    assert {error.code for error in errors} == {METASTORE_FAILED}
    assert any("MAX_CLIENT_POOL_SIZE" in error.message for error in errors)


def test_queries_share_a_fetch_but_none_that_began_before_them(
    db, proxy, hms, database, background
):
    catalog = db.create_hms_catalog(proxy.uri, MAX_CLIENT_POOL_SIZE=1, SOCKET_TIMEOUT=PATIENT)
    describe = f"DESC {catalog}.{database}.t"
    stall = proxy.stall("get_table_req", when="after")
    _, early = background(describe)
    wait_until(lambda: stall.fired, "the first reply to be held")
    table = hms.get_table(database, "t")
    table.sd.cols.append(ttypes.FieldSchema("b", "int"))
    hms.alter_table(database, "t", table)
    later = [background(describe) for _ in range(10)]
    wait_until(lambda: running(db, catalog) == 11, "the queries to wait")
    # The first of them fetches for the others, who must not share its end.
    killed, outcome = later.pop(0)
    db.execute(f"KILL QUERY {killed}")
    assert outcome.exception().args[0] == 1317
    proxy.resume()
    assert early.result()[0] == "a"
    assert [outcome.result() for _, outcome in later] == [["a", "b"]] * 9
    assert proxy.count("get_table_req") <= 5


def test_freshness_and_the_cache(db, proxy, hms, database):
    fresh = db.create_hms_catalog(proxy.uri)
    cached = db.create_hms_catalog(proxy.uri, CACHE_REFRESH_INTERVAL_SEC=3600)

    def tables(catalog):
        return db.column(f"SHOW TABLES FROM {catalog}.{database}")

    assert tables(fresh) == tables(cached) == ["t"]
    create_hive_table(hms, database, "u")
    assert tables(fresh) == ["t", "u"]
    proxy.reset()
    assert tables(cached) == ["t"]
    assert proxy.calls == []
    db.execute(f"REFRESH CATALOG {cached}")
    assert tables(cached) == ["t", "u"]

    assert db.column(f"DESC {cached}.{database}.u") == ["a"]
    table = hms.get_table(database, "u")
    table.sd.cols[0].name = "b"
    hms.alter_table(database, "u", table)
    assert db.column(f"DESC {cached}.{database}.u") == ["a"]
    db.execute(f"REFRESH TABLE {cached}.{database}.u")
    assert db.column(f"DESC {cached}.{database}.u") == ["b"]
    assert db.error(f"REFRESH TABLE {cached}.{database}.absent").code == 1146
    db.execute(f"DROP TABLE {cached}.{database}.u")
    assert tables(cached) == ["t"]


def test_a_cached_listing_expires(db, metastore, hms, database):
    catalog = db.create_hms_catalog(metastore.uri, CACHE_REFRESH_INTERVAL_SEC=1)
    assert db.column(f"SHOW TABLES FROM {catalog}.{database}") == ["t"]
    hms.drop_table(database, "t", False)
    time.sleep(1)
    assert db.column(f"SHOW TABLES FROM {catalog}.{database}") == []


def test_calls_that_a_version_lacks_are_found_out(db, proxy, database, monkeypatch):
    """The proxy garbles a method's name, so that the real server says that it has no such call."""
    read_header = proxy_module._read_call_header
    lacking = set()

    def garble(client):
        method, header = read_header(client)
        return method, header[:-1] + b"?" if method in lacking else header

    monkeypatch.setattr(proxy_module, "_read_call_header", garble)
    db.execute(f"USE {db.create_hms_catalog(proxy.uri)}.{database}")
    newer = {"get_table_req", "get_table_objects_by_name_req"}
    older = {"get_table", "get_table_objects_by_name"}
    for absent in [newer, older]:
        lacking.clear()
        lacking.update(absent)
        proxy.reset()
        assert db.rows("SHOW FULL TABLES") == [("t", "BASE TABLE")]
        assert db.column("DESC t") == ["a"]
        assert db.error("DESC absent").code == 1146
        assert proxy.count(*absent) == 1


def test_hive_catalogs_need_hive_3(db, metastore, database):
    named = db.create_hms_catalog(metastore.uri, HMS_CATALOG_NAME="spark")
    assert "HMS_CATALOG_NAME" in db.error(f"DESC {named}.{database}.t").message
    default = db.create_hms_catalog(metastore.uri, HMS_CATALOG_NAME="Hive")
    assert db.column(f"DESC {default}.{database}.t") == ["a"]


def test_column_types_are_parsed_or_fail_only_their_queries(lake, hms):
    create_hive_table(hms, lake.database, "typed")
    table = hms.get_table(lake.database, "typed")
    types = {
        "decimal": "decimal(10,0)",
        "varchar(7)": "varchar(7)",
        "timestamp": "datetime(6)",
        "map<string,array<struct<x:decimal(9,2),y:char(3)>>>": "json",
    }
    odd = ["uniontype<int,string>", "array<" * 100 + "int" + ">" * 100]
    table.sd.cols += [ttypes.FieldSchema(f"c{i}", kind) for i, kind in enumerate([*types, *odd])]
    hms.alter_table(lake.database, "typed", table)
    assert [row[1] for row in lake.rows("DESC typed")][1:5] == list(types.values())
    assert lake.rows("SELECT a, c3 FROM typed") == []
    assert lake.error("SELECT c4 FROM typed").code == 1235
    assert lake.error("SELECT c5 FROM typed").code == 1235


def reply(body, method=b"get_all_databases"):
    return struct.pack(">II", 0x80010002, len(method)) + method + b"\0\0\0\1" + body


@pytest.mark.parametrize(
    "answer, cause",
    [
        (b"HTTP/1.1 400 Bad Request\r\n\r\n", "binary protocol"),
        (reply(b"\0", b"get_all_tables"), "another call"),
        (reply(b"\0"), "no result"),
        (reply(b"\x08\0\0\0\0\0\7\0"), "no result"),
        (reply(b"\x0f\0\0\x0b\0\0\0\2\0\0\0\1a"), "closed the connection"),
        (reply(b"\x0f\0\0\x0b\x7f\xff\xff\xff"), "over the limit"),
        (reply(b"\x0b\0\0\xff\xff\xff\xff"), "over the limit"),
        (reply(b"\x0c\0\0" * 1000), "nested"),
        (reply(b"\x63\0\0"), "not valid Thrift"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_reply_is_an_error_and_never_an_empty_list(db, answer, cause):
    def serve(listener):
        with suppress(OSError), listener.accept()[0] as peer:
            for message in [reply(b"\0", b"set_ugi"), answer]:
                peer.recv(4096)
                peer.sendall(message)

    with socket.create_server((LOOPBACK, 0)) as listener:
        threading.Thread(target=serve, args=[listener], daemon=True).start()
        catalog = db.create_hms_catalog(f"thrift://{LOOPBACK}:{listener.getsockname()[1]}")
        error = db.error(f"SHOW DATABASES FROM {catalog}")
    assert error.code == METASTORE_FAILED and cause in error.message
