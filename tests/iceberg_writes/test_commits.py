"""Commits among other writers, and with faults at each step."""

import resource
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from pymetastore.hive_metastore import ttypes

from tests.bed.support import wait_until
from tests.iceberg_writes.support import Table, files_under

pytestmark = pytest.mark.slow

SWAP = "alter_table_with_environment_context"
UPDATE = "UPDATE {t} SET n = n + 1 WHERE id = 1"


def locks_on(table):
    request = ttypes.ShowLocksRequest(dbname=table.client.database, tablename=table.name)
    return table.hms.show_locks(request).locks


@contextmanager
def locked_by_another_engine(table):
    component = ttypes.LockComponent(
        ttypes.LockType.EXCLUSIVE, ttypes.LockLevel.TABLE, table.client.database, table.name
    )
    lock = table.hms.lock(ttypes.LockRequest([component], user="other", hostname="elsewhere"))
    yield
    table.hms.unlock(ttypes.UnlockRequest(lock.lockid))


@contextmanager
def seen_from(server, uri, table, **properties):
    """The same table, through a new catalog of that server."""
    with server.connect() as client:
        client.database = table.client.database
        catalog = client.create_hms_catalog(uri, **{"SOCKET_TIMEOUT": 60_000_000} | properties)
        client.execute(f"USE {catalog}.{client.database}")
        yield Table(client, table.session, table.hms, table.name)


@pytest.fixture
def counter(table):
    table.create("id INT, n INT", "PARTITIONED BY SPEC (truncate(10, id))", version=3)
    table.run("INSERT INTO {t} VALUES (1, 0), (2, 0)")
    return table


@pytest.fixture
def proxied(module_server, proxy, counter):
    with seen_from(module_server, proxy.uri, counter) as table:
        yield table


def test_tarn_and_spark_commit_at_once_and_no_row_is_lost_or_doubled(server, metastore, counter):
    rounds = 3
    counter.run("ALTER TABLE {t} SET TBLPROPERTIES ('commit.retry.num-retries' = '30')")

    def in_spark():
        increments = 0
        for number in range(rounds):
            counter.spark(f"INSERT INTO {{t}} VALUES ({100 + number}, 0)")
            try:
                counter.spark(UPDATE)
                increments += 1
            except Exception as failure:
                assert "ValidationException" in str(failure)
        return increments

    def in_tarn(first_id, spark_work):
        with seen_from(server, metastore.uri, counter) as table:
            done = 0
            while done < rounds or (not spark_work.done() and done < 6):
                table.run(f"INSERT INTO {{t}} VALUES ({first_id + done}, 0)", UPDATE)
                done += 1
            return list(range(first_id, first_id + done))

    with ThreadPoolExecutor() as pool:
        spark_work = pool.submit(in_spark)
        tarn_work = [pool.submit(in_tarn, first_id, spark_work) for first_id in (200, 300)]
    ours = [number for work in tarn_work for number in work.result()]
    others = [(number, 0) for number in [2, *range(100, 100 + rounds), *ours]]
    assert counter.agreed() == [(1, spark_work.result() + len(ours)), *others]
    assert locks_on(counter) == []


@pytest.mark.parametrize(
    ("ours", "theirs", "runs", "expected"),
    [
        ("INSERT INTO {t} VALUES (3, 0)", "DELETE FROM {t}", 1, [(3, 0)]),
        (UPDATE, "INSERT INTO {t} VALUES (50, 0)", 1, [(1, 1), (2, 0), (50, 0)]),
        (UPDATE, "INSERT INTO {t} VALUES (1, 5)", 2, [(1, 1), (1, 6), (2, 0)]),
        (UPDATE, "DELETE FROM {t} WHERE id = 2", 2, [(1, 1)]),
        (UPDATE, "ALTER TABLE {t} ADD COLUMN z INT", 2, [(1, 1, None), (2, 0, None)]),
        (
            "INSERT OVERWRITE {t} SELECT id, 9 FROM {t}",
            "INSERT INTO {t} VALUES (3, 0)",
            2,
            [(1, 9), (2, 9), (3, 9)],
        ),
        (
            "MERGE INTO {t} t USING (SELECT 3 AS id, 1 AS n) u ON t.id = u.id "
            "WHEN NOT MATCHED THEN INSERT *",
            "INSERT INTO {t} VALUES (3, 0)",
            1,
            [(1, 0), (2, 0), (3, 0)],
        ),
    ],
)
def test_a_statement_runs_again_only_if_a_commit_conflicts_with_it(
    proxy, proxied, counter, ours, theirs, runs, expected
):
    stall = proxy.stall("lock")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(proxied.run, ours)
        wait_until(lambda: stall.fired or running.done())
        counter.run(theirs)
        proxy.resume()
    running.result()
    assert sorted(counter.rows()) == expected
    assert proxy.count("lock") == runs


@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize("method", ["lock", "get_table_req", "heartbeat", SWAP, "unlock"])
def test_a_cut_at_each_step_leaves_a_readable_table(proxy, proxied, counter, method, when):
    before = files_under(counter.folder)
    cut = proxy.cut(method=method, when=when, n=3 if method == "get_table_req" else 1)
    if method == "lock":
        assert proxied.error(UPDATE).code == 11101
        assert files_under(counter.folder) == before
    elif (method, when) == (SWAP, "before"):
        assert "unknown whether" in proxied.error(UPDATE).message
        assert files_under(counter.folder) > before
    if method == "lock" or (method, when) == (SWAP, "before"):
        assert counter.rows() == [(1, 0), (2, 0)]
    proxied.run(UPDATE)
    assert cut.fired
    assert counter.rows() == [(1, 1), (2, 0)]
    assert locks_on(counter) == []


def test_a_commit_whose_outcome_cannot_be_learnt_deletes_nothing(proxy, proxied, counter):
    proxy.cut(method=SWAP, when="after", stay_down=True)
    assert "unknown whether" in proxied.error(UPDATE).message
    assert counter.agreed() == [(1, 1), (2, 0)]
    proxy.up()
    proxied.run(UPDATE)
    assert counter.rows() == [(1, 2), (2, 0)]
    assert locks_on(counter) == []


def test_a_swap_that_outlives_its_lock_undoes_no_commit(proxy, proxied, counter):
    stall = proxy.stall(SWAP)
    with ThreadPoolExecutor() as pool:
        updating = pool.submit(proxied.run, UPDATE)
        try:
            wait_until(lambda: stall.fired)
            counter.hms.unlock(ttypes.UnlockRequest(locks_on(counter)[0].lockid))
            counter.run("INSERT INTO {t} VALUES (50, 0)")
        finally:
            proxy.resume()
    assert updating.result() == 1
    assert counter.rows() == [(1, 1), (2, 0), (50, 0)]


def test_a_lost_reply_to_create_is_looked_into(proxy, proxied, name):
    proxy.cut(method="create_table", when="after")
    proxied.run(f"CREATE TABLE {name}_copy STORED BY ICEBERG AS SELECT * FROM {{t}}")
    assert proxied.rows("SELECT * FROM {t}_copy ORDER BY 1") == [(1, 0), (2, 0)]


@pytest.mark.parametrize(("method", "when"), [("lock", "after"), (SWAP, "before"), (SWAP, "after")])
def test_kill_9_leaves_old_or_new_rows_and_no_lock(fresh_server, proxy, counter, method, when):
    before = files_under(counter.folder)
    with seen_from(fresh_server, proxy.uri, counter) as table:
        proxy.cut(method=method, when=when, action=fresh_server.kill)
        with pytest.raises(Exception, match="Lost connection"):
            table.run(UPDATE)
    wait_until(lambda: fresh_server.process is None and locks_on(counter))
    committed = (method, when) == (SWAP, "after")
    assert counter.rows() == [(1, committed), (2, 0)]
    assert files_under(counter.folder) > before
    with seen_from(fresh_server.start(), proxy.uri, counter) as table:
        if method == "lock":
            wait_until(lambda: files_under(counter.folder) == before, "the files to be cleaned up")
        table.run(UPDATE)
    assert counter.rows() == [(1, committed + 1), (2, 0)]
    assert locks_on(counter) == []


def test_a_lock_is_kept_alive_while_a_commit_waits(proxy, proxied):
    proxy.stall(SWAP)
    with ThreadPoolExecutor() as pool:
        updating = pool.submit(proxied.run, UPDATE)
        try:
            wait_until(lambda: proxy.count("heartbeat") > 1)
        finally:
            proxy.resume()
    assert updating.result() == 1


def test_kill_ends_the_wait_for_another_engines_lock(module_server, proxy, proxied, counter):
    before = files_under(counter.folder)
    connection = proxied.client.one("SELECT CONNECTION_ID()")
    with locked_by_another_engine(counter), ThreadPoolExecutor() as pool:
        waiting = pool.submit(proxied.error, UPDATE)
        wait_until(lambda: proxy.count("check_lock") > 1)
        with module_server.connect() as killer:
            killer.execute(f"KILL QUERY {connection}")
        assert waiting.result().code == 1317
        assert [lock.user for lock in locks_on(counter)] == ["other"]
    assert files_under(counter.folder) == before


def test_a_full_disk_leaves_the_table_as_it_was(fresh_server, metastore, counter):
    before = files_under(counter.folder)
    with seen_from(fresh_server, metastore.uri, counter) as table:
        limits = resource.prlimit(fresh_server.process.pid, resource.RLIMIT_FSIZE)
        # The first stops a data file, and the second only the larger manifest.
        for size in (200, 2000):
            resource.prlimit(fresh_server.process.pid, resource.RLIMIT_FSIZE, (size, limits[1]))
            assert table.error(UPDATE).code in (1021, 1030)
            assert files_under(counter.folder) == before
        resource.prlimit(fresh_server.process.pid, resource.RLIMIT_FSIZE, limits)
        table.run(UPDATE)
    assert counter.rows() == [(1, 1), (2, 0)]
