"""S3's requests and faults, against a server that checks signatures."""

import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.bed.s3 import create_location
from tests.bed.s3_gateway import DOMAIN, Answer, OssGateway, refusal, signature_of
from tests.bed.support import LOOPBACK, free_port, wait_until
from tests.storage.conftest import parquet

COUNT = 1_500_000
SUM = "SELECT SUM(n) FROM t"


@pytest.fixture(scope="module")
def large_file():
    return parquet(n=range(COUNT))


@pytest.fixture
def small(bucket):
    bucket.put("t/f", parquet(n=[1, 2, 3]))
    bucket.table()
    return bucket


def failing(times, answer, when=lambda request: True):
    """A fault that answers the first so many of those requests itself."""
    left = [answer] * times

    def fault(request, forward):
        return left.pop() if left and when(request) else forward(request)

    return fault


def assert_error(lake, sql, code, words, path="t"):
    error = lake.client.error(sql)
    assert error.code == code, error
    for expected in (f"Location '{lake.location}'", f"{lake.url}/{path}", words):
        assert expected in error.message
    return error


def test_a_large_file_is_read_in_ranges_on_few_connections(bucket, large_file):
    bucket.put("t/f", large_file)
    bucket.table()
    assert bucket.client.one(SUM) == sum(range(COUNT))
    requests = bucket.gateway.take_requests()
    assert [request.method for request in requests if not request.is_read] == ["GET"]
    ranges = [r.headers["range"].removeprefix("bytes=").split("-") for r in requests if r.is_read]
    assert sum(int(last) + 1 - int(first) for first, last in ranges) == len(large_file)
    assert 3 < len(ranges) <= len(large_file) // 2**20 + 1
    assert len({request.client_port for request in requests}) < len(requests)


def test_the_ranges_of_one_column_are_fetched_at_once(bucket):
    bucket.put("t/f", parquet(b=[bytes([number]) * 100_000 for number in range(95)]))
    bucket.table(columns="b BINARY")
    together = threading.Barrier(2, timeout=8)

    def meet(request, forward):
        if request.headers.get("range", "").startswith(("bytes=0-", f"bytes={4 << 20}-")):
            together.wait()
        return forward(request)

    bucket.gateway.fault = meet
    assert bucket.client.one("SELECT SUM(LENGTH(b)) FROM t") == 9_500_000
    assert not together.broken


def test_the_tables_of_a_join_are_listed_once_and_together(bucket):
    for table in "abc":
        bucket.put(f"{table}/f", parquet(n=[1]))
        bucket.table(table)
    together = threading.Barrier(3, timeout=8)

    def meet(request, forward):
        if request.is_listing:
            together.wait()
        return forward(request)

    bucket.gateway.fault = meet
    joined = "a JOIN b USING (n) JOIN c USING (n)"
    assert bucket.client.one(f"SELECT COUNT(*) FROM {joined} WHERE n IN (SELECT n FROM a)") == 1
    assert sum(request.is_listing for request in bucket.gateway.requests) == 3


def test_a_listing_goes_on_over_pages(db, s3):
    bucket, keys = s3.create_bucket(), [f"key {number}+&" for number in range(8)]
    for key in keys:
        s3.put(bucket, key, b"")
    with OssGateway(s3) as short_pages:
        location = create_location(db, f"oss://{bucket}", **short_pages.credential())
        assert db.column(f"SHOW FILES IN LOCATION @{location}") == keys
        assert ["continuation-token" in r.query for r in short_pages.requests] == [
            False,
            True,
            True,
        ]


def test_temporary_keys(small, s3):
    keys = s3.temporary_keys()
    small.alter(**keys.credential())
    assert small.client.one(SUM) == 6
    small.alter(STSTOKEN="another")
    assert_error(small, SUM, 11111, "rejects the STSTOKEN")
    small.gateway.fault = lambda *_: refusal(400, "ExpiredToken")
    assert_error(small, SUM, 11111, "STSTOKEN has expired")


def test_wrong_keys_fail_even_when_the_blocks_are_cached(small, s3):
    assert small.client.one(SUM) == 6
    small.alter(ACCESSKEY="wrong")
    assert_error(small, SUM, 11111, "check ACCESSKEY")
    small.alter(ACCESSID="AKIAUNKNOWN", ACCESSKEY=s3.keys.access_key)
    assert_error(small, SUM, 11111, "no such ACCESSID")


def test_a_denied_path(small, s3):
    denied = ("Deny", "s3:GetObject", f"arn:aws:s3:::{small.bucket}/t/*")
    small.alter(**s3.create_user(("Allow", "s3:*", "*"), denied).credential())
    assert_error(small, SUM, 11112, "denies it to these keys", path="t/f")


def test_a_missing_bucket(small, s3):
    for key in s3.list(small.bucket):
        s3.client.delete_object(Bucket=small.bucket, Key=key)
    s3.client.delete_bucket(Bucket=small.bucket)
    assert_error(small, SUM, 11113, "bucket does not exist")


def test_a_dead_endpoint(small, s3):
    endpoint = f"http://{LOOPBACK}:{free_port()}"
    small.alter(**s3.credential() | {"HOST": endpoint})
    assert_error(small, SUM, 11110, f"connection to {endpoint} failed")


def test_a_stalled_request_ends_with_its_statement(small):
    small.gateway.fault = lambda request, forward: (
        small.gateway.closing.wait() and None if request.is_read else forward(request)
    )
    small.client.execute("SET max_execution_time = 300")
    assert small.client.error(SUM).code == 3024
    small.client.execute("SET max_execution_time = 0")
    small.gateway.fault = None
    assert small.client.one(SUM) == 6


@pytest.mark.parametrize("answer", [refusal(503, "SlowDown"), Answer(429, {}), None])
def test_throttling_and_hang_ups_are_retried(small, answer):
    small.gateway.fault = failing(3, answer, lambda request: request.is_read)
    assert small.client.one(SUM) == 6
    assert sum(request.is_read for request in small.gateway.requests) == 4


@pytest.mark.slow
def test_endless_throttling_and_silence_are_errors(open_lake, server):
    """Together, because each takes its whole time limit."""
    throttled, silent = open_lake(server), open_lake(server)
    for lake in (throttled, silent):
        lake.table()
    throttled.gateway.fault = lambda *_: refusal(503, "SlowDown")
    silent.gateway.fault = lambda *_: silent.gateway.closing.wait() and None
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(assert_error, silent, SUM, 11110, "no answer within 10 s")
        assert_error(throttled, SUM, 11113, "still throttling")
        waiting.result()


def test_a_body_that_is_cut_short_is_resumed(small):
    def cut_once(request, forward):
        answer = forward(request)
        if request.headers.get("range", "").startswith("bytes=0-"):
            answer.cut_after = 100
        return answer

    small.gateway.fault = cut_once
    assert small.client.one(SUM) == 6
    assert small.gateway.requests[-1].headers["range"].startswith("bytes=100-")


@pytest.mark.parametrize(("content", "words"), [(b"other", "changed"), (None, "does not exist")])
def test_a_file_that_changes_after_the_listing_is_an_error(bucket, s3, content, words):
    bucket.put("t/f", b"1\n2\n3")
    bucket.table(stored_as="TEXTFILE")

    def change_first(request, forward):
        if request.is_read and content:
            bucket.put("t/f", content)
        elif request.is_read:
            s3.client.delete_object(Bucket=bucket.bucket, Key="t/f")
        return forward(request)

    bucket.gateway.fault = change_first
    assert_error(bucket, SUM, 11018, words, path="t/f")


@pytest.mark.parametrize(
    "body",
    [
        b"<html>Welcome</html>",
        b"",
        b"<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>",
        b"<ListBucketResult><IsTruncated>false</IsTruncated><Contents><Key>t/f</Key></Contents>"
        b"</ListBucketResult>",
    ],
)
def test_a_listing_that_makes_no_sense_is_not_an_empty_table(small, body):
    small.gateway.fault = lambda *_: Answer(200, {}, body)
    assert_error(small, SUM, 11113, "check that HOST is an object store")


def test_a_store_that_ignores_ranges_is_not_believed(bucket, large_file, s3):
    bucket.put("t/f", large_file)
    bucket.table()
    tag = s3.client.head_object(Bucket=bucket.bucket, Key="t/f")["ETag"]
    whole = Answer(200, {"etag": tag}, large_file)
    bucket.gateway.fault = failing(99, whole, lambda request: request.is_read)
    assert_error(bucket, SUM, 11113, "not the range")


def test_a_key_that_no_path_can_name_is_not_skipped(small):
    small.put("t//f", parquet(n=[4]))
    assert_error(small, SUM, 11018, "empty or dotted segment")


# Two parts' worth of text.
FILL = "INSERT INTO t SELECT REPEAT(a.s, 100000) FROM digits a, digits b"


@pytest.fixture
def writable(bucket):
    bucket.put("digits/f", b"".join(b"%d\n" % digit for digit in range(10)))
    bucket.table("digits", "s STRING", "TEXTFILE")
    bucket.table("t", "s STRING", "TEXTFILE")
    return bucket


def is_completion(request):
    return request.method == "POST" and "uploadId" in request.query


def test_a_large_file_is_sent_in_parts_and_survives_lost_answers(writable, s3):
    seen = set()

    def lose_each_first_answer(request, forward):
        is_new = (request.method, request.target) not in seen
        seen.add((request.method, request.target))
        answer = forward(request)
        return None if is_new and (request.method == "PUT" or is_completion(request)) else answer

    writable.gateway.fault = lose_each_first_answer
    writable.client.execute(FILL)
    parts = {r.query["partNumber"][0] for r in writable.gateway.requests if "partNumber" in r.query}
    assert parts == {"1", "2"}
    writable.client.execute("INSERT INTO t VALUES ('small')")
    lines = b"".join(s3.get(writable.bucket, key) for key in writable.keys("t/")).split()
    assert sorted(lines) == [*(b"%d" % (n // 10) * 100000 for n in range(100)), b"small"]


@pytest.mark.parametrize(
    ("when", "answer", "code"),
    [
        (lambda request: request.query.get("partNumber") == ["2"], refusal(403, "Denied"), 11112),
        (is_completion, refusal(200, "InvalidPart"), 11113),
    ],
)
def test_a_failed_upload_leaves_nothing(writable, s3, when, answer, code):
    writable.gateway.fault = failing(99, answer, when)
    assert_error(writable, FILL, code, "Cannot write")
    assert writable.keys("t/") == []
    assert "Uploads" not in s3.client.list_multipart_uploads(Bucket=writable.bucket)


def test_virtual_addressing_is_signed_for_its_host(small, s3):
    host = f"{DOMAIN}:{small.gateway.port}"
    small.alter(**s3.credential() | {"HOST": f"http://{host}", "S3_REGION": "eu-west-1"})
    small.gateway.fault = lambda *_: refusal(403, "AccessDenied")
    small.client.error(SUM)
    request = small.gateway.take_requests()[0]
    assert request.headers["host"] == f"{small.bucket}.{host}"
    assert request.target.startswith("/?")
    assert request.headers["authorization"].endswith(signature_of(request, s3.keys, "eu-west-1"))


def test_oss_refusals(db, s3, name):
    with OssGateway(s3) as oss:
        bucket = s3.create_bucket()
        db.execute(
            f"CREATE LOCATION {name} URL %s CREDENTIAL (HOST = %s, S3_REGION = %s,"
            " ACCESSID = %s, ACCESSKEY = %s)",
            *(f"oss://{bucket}.oss-cn-hangzhou.{DOMAIN}", oss.endpoint, oss.region, *s3.keys[:2]),
        )
        show, alter = f"SHOW FILES IN LOCATION @{name}", f"ALTER LOCATION {name} SET CREDENTIAL"
        assert db.rows(show) == []
        db.execute(f"{alter} (ACCESSKEY = 'wrong')")
        assert db.error(show).code == 11111
        db.execute(f"{alter} (ADDRESSING = 'path')")
        assert "ADDRESSING = 'virtual'" in db.error(show).message


def test_tls_is_verified(open_lake, start_server, server, tmp_path):
    certificate = tmp_path / "store.pem"
    command = ["openssl", "req", "-x509", "-nodes", "-newkey", "ec", "-subj", "/CN=store"]
    command += ["-pkeyopt", "ec_paramgen_curve:P-256", "-addext", f"subjectAltName=IP:{LOOPBACK}"]
    certificate.write_bytes(
        subprocess.run([*command, "-keyout", "-"], check=True, capture_output=True).stdout
    )
    trusting = start_server(environment={"SSL_CERT_FILE": str(certificate)})
    lake = open_lake(trusting, certificate=certificate)
    lake.put("t/f", parquet(n=[5]))
    lake.table()
    lake.alter(**lake.s3.credential() | {"HOST": lake.gateway.endpoint.removeprefix("https://")})
    assert lake.client.one(SUM) == 5
    lake.alter(**lake.s3.credential() | {"HOST": f"localhost:{lake.gateway.port}"})
    assert_error(lake, SUM, 11110, "localhost")

    wary = open_lake(server, certificate=certificate)
    assert_error(wary, f"SHOW FILES IN LOCATION @{wary.location}", 11110, "certificate", path="")
    assert not wary.gateway.requests


def test_no_credentials_or_proxy_come_from_the_environment(open_lake, start_server, s3):
    environment = {
        "AWS_ACCESS_KEY_ID": s3.keys.access_id,
        "AWS_SECRET_ACCESS_KEY": s3.keys.access_key,
        "http_proxy": f"http://{LOOPBACK}:{free_port()}",
        "no_proxy": "",
    }
    lake = open_lake(start_server(environment=environment))
    lake.alter(ACCESSID="", ACCESSKEY="")
    lake.gateway.fault = lambda *_: refusal(403, "AccessDenied")
    assert_error(lake, f"SHOW FILES IN LOCATION @{lake.location}", 11112, "without", path="")
    assert ["authorization" in request.headers for request in lake.gateway.requests] == [False]


def test_no_secret_shows_anywhere(open_lake, fresh_server, s3):
    lake = open_lake(fresh_server)
    client, keys = lake.client, s3.temporary_keys()
    lake.alter(**keys.credential())
    lake.put("t/f", parquet(n=[1]))
    lake.table()
    shown = [client.rows(sql) for sql in (SUM, f"EXPLAIN {SUM}", "SHOW CREATE TABLE t")]
    shown += [client.rows("SHOW LOCATIONS"), client.rows(f"SHOW CREATE LOCATION {lake.location}")]
    create = "CREATE LOCATION l URL 's3://b' CREDENTIAL (ACCESSID = %s, ACCESSKEY = %s"
    for mistake in (", STSTOKEN = %s", ", STSTOKEN %s)", " 7 STSTOKEN = %s)", ", TOKEN = %s)"):
        shown += [client.error(create + mistake, *keys), client.warnings()]
    lake.gateway.fault = lambda request, _: refusal(403, "Denied", repr(request.headers))
    shown.append(client.error(SUM))

    # The process list may show the whole of a request while its first statement waits.
    lake.gateway.fault = lambda *_: lake.gateway.closing.wait() and None
    lake.gateway.take_requests()
    with fresh_server.connect(client_flag=1 << 16) as batch, ThreadPoolExecutor() as pool:
        script = f"SHOW FILES IN LOCATION @{lake.location}; {create}, STSTOKEN = %s)"
        running = pool.submit(batch.error, script, *keys)
        wait_until(lambda: lake.gateway.requests)
        shown.append(client.rows("SHOW FULL PROCESSLIST"))
        client.execute(f"KILL QUERY {batch.connection.thread_id()}")
        assert running.result().code == 1317
    fresh_server.kill()
    files = [path for path in fresh_server.data.parent.rglob("*") if path.is_file()]
    everything = repr(shown).encode() + b"".join(path.read_bytes() for path in files)
    for secret in (*keys, *s3.keys[:2]):
        assert secret.encode() not in everything
