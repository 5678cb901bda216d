"""The test bed's own guarantees, on which the fault tests rest."""

import socket
import threading
from pathlib import Path

import pytest
from thrift.transport.TTransport import TTransportException

from tests.bed.metastore import MetastoreClient, ttypes
from tests.bed.support import LOOPBACK, wait_until


def create_database(port, name):
    with MetastoreClient(port) as client:
        client.get_databases(name)
        client.create_database(ttypes.Database(name=name))


def test_proxy_counts_calls_by_method(proxy, name):
    create_database(proxy.port, name)
    assert proxy.calls == ["get_databases", "create_database"]
    assert (proxy.count(), proxy.count("create_database"), proxy.connections) == (2, 1, 1)


@pytest.mark.parametrize(("when", "lands"), [("before", False), ("after", True)])
def test_proxy_cuts_around_a_call(proxy, hms, name, when, lands):
    cut = proxy.cut(2, when)
    with pytest.raises(TTransportException):
        create_database(proxy.port, name)
    assert cut.fired == "create_database"
    assert hms.get_databases(name) == ([name] if lands else [])


def test_proxy_stays_down_until_told(proxy, hms, name):
    proxy.cut(stay_down=True)
    for _ in range(2):
        with pytest.raises(TTransportException):
            create_database(proxy.port, name)
    proxy.up()
    create_database(proxy.port, name)
    assert hms.get_databases(name) == [name]


def test_proxy_holds_a_stalled_call(proxy, hms, name):
    stall = proxy.stall("create_database")
    caller = threading.Thread(target=create_database, args=[proxy.port, name])
    caller.start()
    wait_until(lambda: stall.fired)
    assert hms.get_databases(name) == []
    proxy.resume()
    caller.join()
    assert hms.get_databases(name) == [name]


def test_metastore_listens_on_loopback_only(metastore):
    listeners = [
        fields[1]
        for fields in map(str.split, Path("/proc/net/tcp").read_text().splitlines())
        if fields[1].endswith(f":{metastore.port:04X}") and fields[3] == "0A"
    ]
    loopback = socket.inet_aton(LOOPBACK)[::-1].hex().upper()
    assert listeners == [f"{loopback}:{metastore.port:04X}"]
