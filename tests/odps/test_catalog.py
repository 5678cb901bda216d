"""Queries through a catalog: what they ask of the service, and how they bear its faults."""

import re
import threading

import pytest
from odps.tunnel.checksum import Checksum
from odps.tunnel.pb.encoder import Encoder

from tests.bed.odps import ACCESS_ID, REGION, TOKEN, OdpsServer, hang_up, refuse
from tests.bed.support import free_port, wait_until
from tests.odps.project import ALGORITHMS, catalog

COLUMNS = [("n", "bigint"), ("s", "string"), ("list", "array<string>")]


def rows(count):
    return [[n, f"text {n * 7919 % 10007}", [None, str(n)][: n % 3]] for n in range(count)]


def use(db, service, access="aliyun", **more):
    db.execute(f"USE {catalog(db, service.properties(access) | more)}.`default`")


def edit(change):
    """A fault that changes a download's body and headers."""
    return lambda answer: change(*answer())


def test_lists_are_read_to_their_last_page(db):
    with OdpsServer(schemas=["a", "b", "c", "d"]) as service:
        partitions = {f"p={n}": [[n]] for n in range(7)}
        for name in "tuvwx":
            service.create_table([("n", "int")], [("p", "int")], partitions, "c", name)
        use(db, service)
        assert db.column("SHOW DATABASES") == ["a", "b", "c", "d", "default"]
        assert db.column("SHOW TABLES FROM c") == list("tuvwx")
        assert db.column("SHOW PARTITIONS c.t") == list(partitions)
        assert db.rows("SELECT * FROM C.X") == [(n, n) for n in range(7)]
        assert "`n` int" in db.one("SHOW CREATE TABLE c.x")[1]
        assert db.error("SELECT * FROM x").code == 1146
        assert db.error("SHOW TABLES FROM e").code == 1049


def test_a_project_without_schemas_has_one_database(db, service):
    table = service.create_table(COLUMNS)
    use(db, service)
    assert db.column("SHOW DATABASES") == ["default"]
    assert db.column("SHOW TABLES") == [table]
    assert db.error(f"SELECT * FROM other.{table}").code == 1146
    assert db.error("SELECT * FROM `../x?y`").code == 1146
    assert not any("curr_schema" in call.query for call in service.calls)


def test_only_what_is_needed_is_downloaded(db, service):
    table = service.create_table(COLUMNS, [("p", "bigint")], {f"p={n}": rows(n) for n in range(9)})
    use(db, service, QUOTA_NAME="night")
    assert db.rows(f"SELECT s, n FROM {table} WHERE p % 5 = 2 AND n = 6") == [("text 7486", 6)]
    assert {(c.query["partition"], c.query["columns"]) for c in service.calls_of("data")} == {
        ("p=2", "n,s"),
        ("p=7", "n,s"),
    }
    assert len(service.calls_of("open_download")) == 2
    for kind in ("tunnel", "open_download", "data"):
        assert {call.query["quotaName"] for call in service.calls_of(kind)} == {"night"}
    assert db.one(f"SELECT count(*), sum(p) FROM {table}") == (36, 204)
    assert len(service.calls_of("data")) == 2
    plan = "\n".join(db.column(f"EXPLAIN SELECT n FROM {table} WHERE p > 6"))
    assert re.search(r"MaxCompute \S+: 15 rows estimated; partitions 2 kept, 7 skipped", plan)
    assert db.dicts(f"SHOW TABLE STATS {table}")[-1]["Rows"] == 36


def test_ranges_are_read_in_parallel_and_keep_their_order(db, service):
    table = service.create_table([("n", "bigint")], rows=[[n] for n in range(70000)])
    use(db, service)
    together = threading.Barrier(2, timeout=60)
    service.faults["data"].extend([lambda answer: (together.wait(), answer())[1]] * 2)
    assert db.column(f"SELECT n FROM {table}") == list(range(70000))
    assert len(service.calls_of("data")) == 3


def test_a_join_with_a_local_table_and_itself_sees_one_version(db, service):
    table = service.create_table(COLUMNS, rows=rows(10))
    db.run("CREATE TABLE wanted (n INT)", "INSERT INTO wanted VALUES (3), (4), (77)")
    remote = f"{catalog(db, service.properties())}.`default`.{table}"
    sql = f"SELECT sum(b.n) FROM wanted JOIN {remote} a USING (n) JOIN {remote} b ON a.s = b.s"
    assert db.one(sql) == 7
    assert len(service.calls_of("open_download")) == 1


@pytest.mark.parametrize("region", [None, REGION])
@pytest.mark.parametrize("access", ["aliyun", "sts", "app"])
def test_signatures_equal_those_of_pyodps(db, service, access, region):
    """The service has pyodps sign each request anew, and refuses any that differs."""
    table = service.create_table(COLUMNS, [("p", "string")], {"p=a b:湖": rows(2)})
    use(db, service, access, REGION=region)
    assert db.rows(f"SELECT n, p FROM {table}") == [(0, "a b:湖"), (1, "a b:湖")]
    for call in service.calls:
        assert call.version == (4 if region and call.endpoint == service.endpoint else 2)
        assert ("authorization-sts-token" in call.headers) == (access == "sts")
        assert ("application-authentication" in call.headers) == (access == "app")


def test_a_service_without_v4_gets_v2(db, service):
    service.knows_v4 = False
    table = service.create_table(COLUMNS, rows=rows(2))
    use(db, service, REGION=REGION, TUNNEL_ENDPOINT=f"http://{service.host}")
    assert db.column(f"SELECT n FROM {table}") == [0, 1]
    assert [call.version for call in service.calls].count(4) == 1
    assert not service.calls_of("tunnel")


def test_a_refusal_gives_the_code_the_message_and_the_request_but_no_secret(db, service):
    table = service.create_table(COLUMNS, rows=rows(2))
    use(db, service, "sts")
    service.faults["data"].append(refuse(403, "NoPermission"))
    error = db.error(f"SELECT n FROM {table}")
    assert error.code == 11050
    assert all(w in error.message for w in (table, "NoPermission", "test wished", "REQUEST42"))

    service.token = "a newer one"
    error = db.error(f"SELECT n FROM {table}")
    assert (error.code, "AuthenticationRequestExpired" in error.message) == (11050, True)
    assert TOKEN not in error.message

    error = db.error(f"SHOW TABLES FROM {catalog(db, service.properties() | {'ACCESSKEY': 'x'})}.d")
    assert (error.code, "SignatureNotMatch" in error.message) == (11050, True)
    assert ACCESS_ID not in error.message


def test_what_is_not_the_project_is_never_an_empty_list(db, service):
    wrong = [({"PROJECT_NAME": "other"}, "Project not found")]
    wrong += [({"ENDPOINT": f"http://127.0.0.1:{free_port()}/api"}, "no answer")]
    for change, words in wrong:
        error = db.error(f"SELECT * FROM {catalog(db, service.properties() | change)}.`default`.t")
        assert (error.code, words in error.message) == (11050, True), error
    use(db, service)
    endless = "<Tables><Marker>again</Marker></Tables>"
    for replies in (["<html>Sign in</html>"], ["{"], [endless, endless]):
        service.faults["tables"].extend(lambda _, reply=reply: reply for reply in replies)
        assert db.error("SHOW TABLES").code == 11050


def test_throttling_and_passing_faults_are_waited_out(db, service):
    table = service.create_table(COLUMNS, rows=rows(3))
    use(db, service)
    service.faults["table"].extend([refuse(503, "ServiceUnavailable"), hang_up])
    service.faults["open_download"].extend(
        [refuse(400, "SlotExceeded"), lambda answer: answer() | {"Status": "INITIATING"}]
    )
    service.faults["data"].extend([refuse(429, "FlowExceeded"), refuse(400, "QPSExceeded")])
    assert db.column(f"SELECT n FROM {table}") == [0, 1, 2]
    assert not any(service.faults.values())
    assert len(service.calls_of("download")) == 1


def test_kill_ends_the_wait_for_a_throttled_service(db, service, module_server):
    table = service.create_table(COLUMNS, rows=rows(3))
    use(db, service)
    service.faults["data"].extend([refuse(429, "FlowExceeded")] * 100)

    def kill():
        wait_until(lambda: service.calls_of("data"))
        with module_server.connect() as other:
            other.execute(f"KILL QUERY {db.connection.thread_id()}")

    killer = threading.Thread(target=kill)
    killer.start()
    assert db.error(f"SELECT n FROM {table}").code == 1317
    killer.join()


@pytest.mark.parametrize("compression", [None, *ALGORITHMS])
def test_a_cut_stream_resumes_at_its_row(db, service, compression):
    expected = rows(12000)
    table = service.create_table(COLUMNS, rows=expected)
    use(db, service, COMPRESSION=compression)
    service.faults["data"].extend(
        [
            edit(lambda body, h: (body[: len(body) * 2 // 3], h | {"Content-Length": len(body)})),
            edit(lambda body, headers: (body[:3], headers)),
            edit(lambda body, headers: (body[: len(body) // 2], headers)),
        ]
    )
    found = db.rows(f"SELECT n, s, list[2] FROM {table}")
    assert found == [(n, s, items[1] if n % 3 == 2 else None) for n, s, items in expected]
    starts = [int(call.query["rowrange"][1:].split(",")[0]) for call in service.calls_of("data")]
    assert len(starts) == 4
    assert 0 < starts[1] == starts[2] <= starts[3]


def test_a_stream_may_be_cut_at_any_byte(db, service):
    columns = [("m", "map<string,array<int>>"), ("s", "struct<a:int,b:string>"), ("n", "int")]
    table = service.create_table(columns, rows=[[{"k": [1, None]}, (None, "b"), 3], [None] * 3])
    use(db, service)
    sizes = []
    service.faults["data"].append(edit(lambda body, h: (sizes.append(len(body)) or body, h)))
    expected = db.rows(f"SELECT * FROM {table}")
    for size in range(0, sizes[0], 2):
        service.faults["data"].append(edit(lambda body, h, size=size: (body[:size], h)))
        assert db.rows(f"SELECT * FROM {table}") == expected, size


def test_a_stream_that_always_breaks_is_an_error(db, service):
    table = service.create_table(COLUMNS, rows=rows(100))
    use(db, service)
    service.faults["data"].extend([edit(lambda body, h: (body[:5], h))] * 100)
    error = db.error(f"SELECT sum(n) FROM {table}")
    assert (error.code, "row 0" in error.message) == (11050, True), error


def test_a_flipped_bit_never_gives_other_rows(db, service):
    table = service.create_table(COLUMNS, rows=rows(9))
    use(db, service)
    expected = db.rows(f"SELECT * FROM {table}")
    outcomes = []
    for place in range(-30, 60):

        def flip(body, headers, place=place):
            damaged = bytearray(body)
            damaged[place % len(body)] ^= 0x10
            return bytes(damaged), headers

        service.faults["data"].append(edit(flip))
        try:
            outcomes.append(db.rows(f"SELECT * FROM {table}") == expected)
        except db.connection.Error as error:
            outcomes.append(error.args[0])
    assert set(outcomes) <= {True, 11050}
    assert outcomes.count(11050) > 60


@pytest.mark.parametrize("promised", [2, 4])
def test_other_rows_than_the_session_promised_are_an_error(db, service, promised):
    table = service.create_table(COLUMNS, rows=rows(3))
    use(db, service)
    bodies = []
    service.faults["data"].append(lambda answer: bodies.append(answer()) or bodies[0])
    db.rows(f"SELECT n FROM {table}")
    service.faults["open_download"].append(lambda answer: answer() | {"RecordCount": promised})
    service.faults["data"].append(lambda _: bodies[0])
    assert db.error(f"SELECT n FROM {table}").code == 11050


@pytest.mark.parametrize("flaw", [0, 1])
def test_a_trailer_may_hold_metrics(db, service, flaw):
    def add_metrics(body, headers):
        checksum, metrics, end = Checksum(), Encoder(), Encoder()
        checksum.update_int(1)
        checksum.update(b"{}")
        metrics.append_tag(1, 2)
        metrics.append_string(b"{}")
        metrics.append_tag(33554176, 0)
        metrics.append_uint32(checksum.getvalue() % 2**32 ^ flaw)
        end.append_tag(33554431, 0)
        return body.replace(end.tostring(), metrics.tostring() + end.tostring()), headers

    table = service.create_table(COLUMNS, rows=rows(3))
    use(db, service)
    service.faults["data"].append(edit(add_metrics))
    if flaw:
        assert db.error(f"SELECT n FROM {table}").code == 11050
    else:
        assert db.column(f"SELECT n FROM {table}") == [0, 1, 2]


def test_what_cannot_be_read_is_refused_by_name(db, service):
    table = service.create_table([("n", "int"), ("v", "vector(float,32)")], rows=[[1, None]])
    view = service.create_table(COLUMNS)
    service.schemas["default"][view].is_view = True
    use(db, service)
    assert db.column(f"SELECT n FROM {table}") == [1]
    for sql, words in ((f"SELECT v FROM {table}", "vector"), (f"SELECT * FROM {view}", "view")):
        error = db.error(sql)
        assert (error.code, words in error.message) == (1235, True), error


def test_a_write_points_to_external_tables(db, service):
    table = service.create_table([("n", "int")], [("p", "int")])
    use(db, service)
    for sql in (
        f"INSERT INTO {table} VALUES (1, 1)",
        f"UPDATE {table} SET n = 1",
        f"DELETE FROM {table}",
        f"ALTER TABLE {table} ADD PARTITION (p = 1)",
        f"DROP TABLE {table}",
        "CREATE TABLE u (n INT)",
        "CREATE TABLE u AS SELECT 1 AS n",
        "CREATE DATABASE d",
    ):
        error = db.error(sql)
        assert (error.code, "CREATE EXTERNAL TABLE" in error.message) == (1235, True), (sql, error)
    assert {call.method for call in service.calls} == {"GET"}
