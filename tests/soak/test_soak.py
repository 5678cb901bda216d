"""64 clients work while the metastore restarts, storage fails and the server is killed."""

import os
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Event

import pytest

from tests.bed.metastore import Metastore
from tests.bed.s3 import S3, create_location
from tests.bed.s3_gateway import Gateway, refusal
from tests.bed.support import wait_until
from tests.soak.clients import make_workers, set_up

SECONDS = float(os.environ.get("TARN_SOAK_SECONDS", 120))
# It cannot see the atomics of a library that was built without it, such as DuckDB.
THREAD_SANITIZER = {"TSAN_OPTIONS": "ignore_noninstrumented_modules=1"}


@pytest.fixture
def gateway(tmp_path):
    with S3(tmp_path / "s3") as store, Gateway(store) as gateway:
        yield gateway


@pytest.fixture
def own_metastore(tmp_path):
    with Metastore(tmp_path / "metastore") as metastore:
        yield metastore


@pytest.fixture
def soaked(start_server, gateway, own_metastore):
    server = start_server(memory_limit="512MB", environment=THREAD_SANITIZER)
    bucket = gateway.store.create_bucket()
    with server.connect() as root:
        create_location(root, f"s3://{bucket}", **gateway.credential())
        root.run(
            f"CREATE EXTERNAL CATALOG hms PROPERTIES (TYPE = 'hms', URI = '{own_metastore.uri}')",
            f"CREATE EXTERNAL CATALOG lake PROPERTIES (TYPE = 'tarn', WAREHOUSE = 's3://{bucket}')",
            "ALTER SYSTEM SET catalog_sync_target = 'hms'",
        )
        set_up(root, bucket)
    return server


@contextmanager
def working(server, workers):
    done = Event()
    with ThreadPoolExecutor(len(workers)) as pool:
        running = [pool.submit(worker.run, server, done) for worker in workers]
        try:
            yield
        finally:
            done.set()
    for each in running:
        each.result()


def resources(server):
    """Megabytes of memory and descriptors, once every client has left."""
    with server.connect() as client:
        wait_until(lambda: len(client.rows("SHOW PROCESSLIST")) == 1, "the clients to leave")
    process = Path(f"/proc/{server.process.pid}")
    memory = int((process / "status").read_text().split("RssAnon:")[1].split()[0]) // 1024
    return memory, len(list((process / "fd").iterdir()))


def fail_storage(gateway):
    for fault in (lambda *_: refusal(503, "SlowDown"), lambda *_: None):
        gateway.fault = fault
        time.sleep(2)
    gateway.fault = None


@pytest.mark.timeout(SECONDS * 3 + 600)
def test_soak(soaked, gateway, own_metastore):
    workers = make_workers()
    faults = [
        lambda: soaked.restart(kill=True),
        own_metastore.restart,
        lambda: fail_storage(gateway),
    ]
    with working(soaked, workers):
        for fault in faults * 3:
            time.sleep(SECONDS / 18)
            fault()
    # A leak shows only in one life of the process, so the rest is without kill -9.
    used = []
    for _ in range(3):
        with working(soaked, workers):
            fail_storage(gateway)
            time.sleep(SECONDS / 6)
        used.append(resources(soaked))

    with soaked.connect() as client:
        for worker in workers:
            worker.check(client)
    for kind in dict.fromkeys(type(worker) for worker in workers):
        outcomes = sum((each.outcomes for each in workers if type(each) is kind), Counter())
        print(f"{kind.__name__}: {dict(outcomes)}")
    print(f"Megabytes and descriptors: {used}")
    assert all(worker.outcomes["succeeded"] for worker in workers)
    # Caches and pools of connections fill during the first two rounds.
    first_memory, first_files = map(max, zip(*used[:2], strict=True))
    last_memory, last_files = used[2]
    assert last_memory <= first_memory * 1.25 + 20
    assert last_files <= first_files + 20
