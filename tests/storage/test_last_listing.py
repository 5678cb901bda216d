"""A query starts on a folder's last listing, and answers only by the new one."""

import threading
import time

import pytest

from tests.bed.s3_gateway import refusal
from tests.storage.conftest import parquet

ALL = "SELECT n FROM t ORDER BY n"


def late(answer=None):
    """Holds each listing back, so that the query surely runs on the last one."""

    def fault(request, forward):
        if request.is_listing:
            time.sleep(0.2)
        return answer if answer and request.is_listing else forward(request)

    return fault


def remove(lake, *keys):
    for key in keys:
        lake.s3.client.delete_object(Bucket=lake.bucket, Key=key)


@pytest.fixture
def listed(bucket):
    """Table t, listed once. No block of it is cached."""
    bucket.put("t/a", b"1\n")
    bucket.put("t/b", b"2\n")
    bucket.table(stored_as="TEXTFILE")
    bucket.client.rows("EXPLAIN " + ALL)
    bucket.gateway.take_requests()
    bucket.gateway.fault = late()
    return bucket


def test_files_are_read_while_the_folder_is_listed(listed):
    has_read, waits = threading.Event(), []

    def read_first(request, forward):
        if request.is_listing:
            waits.append(has_read.wait(8))
        elif request.is_read:
            has_read.set()
        return forward(request)

    listed.gateway.fault = read_first
    assert listed.client.column(ALL) == [1, 2]
    assert waits == [True]


@pytest.mark.parametrize("cached", [False, True])
@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda lake: lake.put("t/c", b"3\n"), [1, 2, 3]),
        (lambda lake: lake.put("t/sub/c", b"3\n"), [1, 2, 3]),
        (lambda lake: lake.put("t/b", b"7\n"), [1, 7]),
        (lambda lake: remove(lake, "t/b"), [1]),
        (lambda lake: remove(lake, *lake.s3.list(lake.bucket, "t/")), []),
    ],
    ids=["added", "added below", "replaced", "removed", "all removed"],
)
def test_every_outside_change_is_seen(listed, change, expected, cached):
    if cached:
        assert listed.client.column(ALL) == [1, 2]
    change(listed)
    for _ in range(2):
        assert listed.client.column(ALL) == expected
    assert listed.client.one("SELECT FOUND_ROWS()") == len(expected)


def test_an_answer_from_footers_alone_is_checked_too(bucket):
    bucket.put("t/a", parquet(n=[1]))
    bucket.table()
    bucket.gateway.fault = late()
    query = "SELECT COUNT(*), MAX(n), SUM(n > 5) FROM t"
    assert bucket.client.rows("SELECT n FROM t WHERE n > 5") == []
    bucket.put("t/b", parquet(n=[6]))
    assert bucket.client.rows("SELECT n FROM t WHERE n > 5") == [(6,)]
    bucket.put("t/c", parquet(n=[9]))
    assert bucket.client.rows(query) == [(3, 9, 2)]


def test_one_changed_table_of_a_join(listed):
    listed.put("u/a", b"2\n")
    listed.table("u", stored_as="TEXTFILE")
    join = "SELECT n FROM t JOIN u USING (n) ORDER BY n"
    assert listed.client.column(join) == [2]
    listed.put("u/b", b"1\n")
    assert listed.client.column(join) == [1, 2]


@pytest.mark.parametrize("count", [1, 50_000])
def test_a_query_on_an_outdated_listing_is_stopped(listed, count):
    """With many rows, the first are ready while another thread still sleeps on the lost file."""
    listed.put("t/a", b"1\n" * count)
    listed.client.execute("SET max_execution_time = 10000")
    for _ in range(5):
        listed.put("t/b", b"2\n")
        assert listed.client.one("SELECT SUM(n) FROM t") == count + 2
        remove(listed, "t/b")
        assert listed.client.column("SELECT SLEEP((n - 1) * 1000) FROM t") == [0] * count


def test_warnings_come_once(listed):
    listed.put("t/c", b"3\n")
    assert listed.client.column("SELECT n + '1x' FROM t ORDER BY n") == [2, 3, 4]
    assert len(listed.client.warnings()) == 1


def test_a_refused_listing_is_an_error_though_all_is_cached(listed):
    assert listed.client.column(ALL) == [1, 2]
    listed.gateway.take_requests()
    listed.gateway.fault = late(refusal(403, "AccessDenied"))
    error = listed.client.error(ALL)
    assert error.code == 11112
    assert f"Location '{listed.location}'" in error.message
    assert f"{listed.url}/t" in error.message
    assert len(listed.gateway.requests) == 1


def test_a_listing_that_never_comes_gives_no_rows(listed):
    assert listed.client.column(ALL) == [1, 2]
    listed.gateway.fault = lambda *_: listed.gateway.closing.wait() and None
    listed.client.execute("SET max_execution_time = 300")
    assert listed.client.error(ALL).code == 3024


def test_a_change_leaves_a_transaction_whole(listed, name):
    client, local = listed.client, f"internal.{name}.t"
    client.run(f"CREATE DATABASE internal.{name}", f"CREATE TABLE {local} (n INT)")
    client.run("BEGIN", f"INSERT INTO {local} VALUES (5)")
    remove(listed, "t/b")
    assert client.column(f"SELECT n FROM t UNION SELECT n FROM {local} ORDER BY n") == [1, 5]
    client.execute("COMMIT")
    assert client.column(f"SELECT n FROM {local}") == [5]


def test_a_copy_takes_the_new_listing(listed, name):
    client, local = listed.client, f"internal.{name}.t"
    client.execute(f"CREATE DATABASE internal.{name}")
    listed.put("t/c", b"3\n")
    client.execute(f"CREATE TABLE {local} AS {ALL}")
    assert client.column(f"SELECT n FROM {local} ORDER BY n") == [1, 2, 3]
