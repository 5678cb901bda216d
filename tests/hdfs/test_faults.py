"""NameNodes and DataNodes that stop, and files and paths that cannot be read."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from pymysql.cursors import SSCursor

from tests.bed.support import LOOPBACK, free_port, wait_until
from tests.hdfs.relay import Relay
from tests.hdfs.support import ROWS, Site, make_rows

pytestmark = pytest.mark.slow

SCAN = "SELECT * FROM t"


@pytest.fixture
def silent_address():
    """Where connections are accepted, and never answered."""
    with socket.create_server((LOOPBACK, free_port())) as listener:
        yield f"{LOOPBACK}:{listener.getsockname()[1]}"


@pytest.fixture
def site(open_site):
    open_site.add_table("t", ROWS[:500])
    open_site.file = f"{open_site.path}/t/part-0"
    return open_site


@pytest.mark.parametrize("kind", ["open_site", "secure_site"])
def test_name_node_and_data_node_stop_during_a_scan(request, breakable, kind):
    site = request.getfixturevalue(kind)
    cluster = site.cluster
    breakable(cluster)
    site.add_table("t", files=40)
    # The result is so wide that the scan must wait for this client.
    cursor = site.client.connection.cursor(SSCursor)
    cursor.execute("SELECT id, word, REPEAT(word, 100) FROM t")
    rows = [cursor.fetchone()[:2]]
    replica = cluster.order("replicas", f"{site.path}/t/part-0").split()[0]
    cluster.order("stop-name-node")
    cluster.order("stop-data-node", replica)
    opens = int(cluster.order("opens"))
    with ThreadPoolExecutor() as pool:
        rest = pool.submit(lambda: [row[:2] for row in cursor])
        cluster.order("activate-other")
        rows += rest.result()
    assert sorted(rows) == ROWS
    assert int(cluster.order("opens")) > opens, "the scan had opened every file already"

    # The NameNode still offers the stopped DataNode for new blocks.
    site.create("written", "STORED AS TEXTFILE")
    site.configure({"dfs.blocksize": "256k"})
    site.client.run("INSERT INTO written SELECT * FROM t")
    assert site.rows("written") == ROWS


def test_block_tokens_expire_during_a_scan(secure_site, request):
    site, cluster = secure_site, secure_site.cluster
    rows = make_rows(30_000)
    site.configure({"tarn.block.cache": "false"})
    site.add_table("t", rows)
    request.addfinalizer(lambda: cluster.order("token-life", 3_600_000))
    cluster.order("token-life", 3000)
    cursor = site.client.connection.cursor(SSCursor)
    cursor.execute("SELECT id, word, REPEAT(word, 10) FROM t")
    first = cursor.fetchone()[:2]
    cluster.order("token-life", 3_600_000)
    time.sleep(3)
    opens = int(cluster.order("opens"))
    assert [first, *(row[:2] for row in cursor)] == rows
    assert int(cluster.order("opens")) > opens, "the scan had read every block already"


def test_writer_that_pauses_inside_a_block(lakes, start_server, breakable):
    # With little memory, rows are written out before the query has ended.
    client = start_server(memory_limit="128MB").connect()
    cluster = lakes.impatient
    site = Site(client, cluster, {"USER": "bob"})
    site.configure({"dfs.blocksize": "64m", "dfs.client.socket-timeout": 3000})
    site.add_table("t", make_rows(60_000), files=6)
    site.create("written", "STORED AS TEXTFILE")
    insert = "INSERT INTO written SELECT id + SLEEP(IF(id = 59999, 8, 0)), word FROM t"

    def open_blocks():
        return list((cluster.hadoop.folder / cluster.name).glob("**/rbw/blk_*"))

    def begin_in_time(pool, *call):
        """Gives the running call and the files before it, once a block is open with over three
        seconds of the pause to come. Now and then the writer's own thread pauses first."""
        for _ in range(6):
            files = cluster.download(f"{site.path}/written")
            started, outcome = time.monotonic(), pool.submit(*call)
            wait_until(lambda o=outcome: open_blocks() or o.done(), "a block to be begun")
            if time.monotonic() - started < 4.5:
                return outcome, files
            with suppress(AssertionError):  # of an insert that was to fail, and was left alone
                outcome.result()
        pytest.fail("the DataNode's patience was not tried")

    with ThreadPoolExecutor() as pool:
        outcome, _ = begin_in_time(pool, client.execute, insert)
        begun = time.monotonic()
        assert outcome.result() == 60_000
        assert time.monotonic() - begun > 3, "the DataNode's patience was not tried"

        breakable(cluster)
        outcome, files = begin_in_time(pool, site.assert_fails, insert, 11019, "DataNode")
        cluster.order("stop-data-node", cluster.order("replicas", f"{site.path}/t/part-0"))
        outcome.result()
    cluster.order("mend")
    assert cluster.download(f"{site.path}/written") == files


def test_silent_name_node_is_passed_over(site, silent_address):
    site.configure(
        {
            "dfs.ha.namenodes.open": "silent, nn1, nn0",
            "dfs.namenode.rpc-address.open.silent": silent_address,
            "ipc.client.rpc-timeout.ms": 2000,
        }
    )
    assert site.rows("t") == ROWS[:500]


def test_dead_silent_and_standby_name_nodes(site, silent_address):
    for address, cause in [
        (f"{LOOPBACK}:{free_port()}", "refused"),
        (silent_address, "no answer within 1 s"),
        (site.cluster.addresses[1], "not the active one"),
    ]:
        only = {"dfs.ha.namenodes.open": "a", "dfs.namenode.rpc-address.open.a": address}
        site.configure(only | {"ipc.client.rpc-timeout.ms": 1000})
        start = time.monotonic()
        site.assert_fails(SCAN, 11019, address, cause)
        assert time.monotonic() - start < 15


def test_a_wait_for_the_name_node_can_be_cancelled(site, silent_address):
    site.configure({"dfs.namenode.rpc-address.open.nn0": silent_address})
    site.client.run("SET max_execution_time = 200")
    start = time.monotonic()
    assert site.client.error(SCAN).code == 3024
    assert time.monotonic() - start < 15


@pytest.mark.parametrize("method", ["create", "addBlock", "complete", "rename2"])
def test_a_change_whose_reply_is_lost_happens_once(site, method):
    site.create("written", "STORED AS TEXTFILE")
    with Relay(int(site.cluster.addresses[0].split(":")[1])) as relay:
        site.configure({"dfs.namenode.rpc-address.open.nn0": relay.address})
        relay.lose_reply_to = method.encode()
        site.client.run("INSERT INTO written SELECT * FROM t")
        assert relay.lose_reply_to is None
        assert site.rows("written") == ROWS[:500]


def test_corrupt_replicas(site):
    site.add_table("spared", ROWS[:60], files=6)
    for i in range(6):
        file = f"{site.path}/spared/part-{i}"
        replicas = sorted(site.cluster.order("replicas", file).split())
        for replica in set(replicas) - {replicas[i % 3]}:
            site.cluster.order("corrupt", file, replica)
    assert site.rows("spared") == ROWS[:60]
    for replica in site.cluster.order("replicas", site.file).split():
        site.cluster.order("corrupt", site.file, replica)
    site.assert_fails(SCAN, 11018, "part-0", "checksum")


@pytest.mark.parametrize("kind", ["open_site", "secure_site"])
def test_a_transfer_that_spans_reads_meets_damage(request, kind):
    """Text is read in pieces of half a block, and the damage starts the second piece."""
    site, rows = request.getfixturevalue(kind), make_rows(7500)
    site.configure({"tarn.block.cache": "false"})
    site.client.run("SET enable_column_cache = OFF")
    site.add_table("t", rows, files=3)
    for i in range(3):
        file = f"{site.path}/t/part-{i}"
        replicas = sorted(site.cluster.order("replicas", file).split())
        spared = replicas.pop(i % len(replicas))
        for replica in replicas:
            site.cluster.order("corrupt", file, replica)
    assert site.rows("t") == rows
    site.cluster.order("corrupt", file, spared)
    site.assert_fails(SCAN, 11018, "part-2", "checksum")


def test_missing_block(site):
    site.cluster.order("lose", site.file)
    site.assert_fails(SCAN, 11018, "part-0", "blk_", "fsck")


def test_dead_data_nodes(lakes, client, alice, breakable):
    site = Site(client, lakes.strict, alice)
    breakable(site.cluster)
    site.add_table("t", ROWS[:3])
    replica = site.cluster.order("replicas", f"{site.path}/t/part-0")
    site.cluster.order("stop-data-node", replica)
    site.assert_fails(SCAN, 11019, "part-0", replica, "DataNode")
    site.assert_fails("INSERT INTO t VALUES (1, 'a')", 11019, replica, "DataNode")
    site.cluster.order("mend")
    assert site.rows("t") == ROWS[:3]


def test_denied_paths(site):
    site.cluster.shell("-chmod", "000", site.file)
    site.assert_fails(SCAN, 11031, "part-0", "user=bob")
    site.configure({}, USER="mallory")
    site.assert_fails(SCAN, 11031, "user=mallory")
    site.assert_fails("INSERT INTO t VALUES (1, 'a')", 11031, "user=mallory")


def test_missing_paths(site):
    site.assert_fails(f"SHOW FILES IN LOCATION @{site.name} 'nothing'", 11032, "nothing")
    site.add_iceberg_table("ice")
    site.cluster.shell("-rm", "-skipTrash", f"{site.path}/ice/data/*")
    site.assert_fails("SELECT * FROM ice", 11032, "ice/data")


def test_file_that_is_still_being_written(site):
    site.cluster.order("leave-open", f"{site.path}/t/growing", 1_500_000)
    site.assert_fails(SCAN, 11018, "growing", "still being written")


@pytest.mark.parametrize(
    ("order", "words"), [("erasure-code", "erasure-coded"), ("encrypt", "encryption zone")]
)
def test_special_files_are_refused_by_name(site, order, words):
    folder = f"{site.path}/{site.name}"
    site.cluster.make_folder(folder, "bob")
    site.cluster.order(order, folder)
    site.create(site.name)
    site.assert_fails(f"INSERT INTO {site.name} VALUES (1, 'a')", 1235, words)
    assert site.cluster.download(folder) == {}
    site.cluster.shell("-cp", site.file, folder)
    site.assert_fails(f"SELECT * FROM {site.name}", 1235, "part-0", words)


def test_full_quota_leaves_the_table_as_it_was(site):
    site.cluster.order("quota", site.path, 2_000_000)
    site.assert_fails("INSERT INTO t SELECT * FROM t", 1021, "quota")
    assert list(site.cluster.download(site.path)) == ["t/part-0"]


def test_kerberos_on_one_side_only(lakes, site, alice):
    site.configure({}, USER="", **alice)
    site.assert_fails(SCAN, 11036, "does not use Kerberos")


def test_mismatched_protection(lakes, client, alice, secure_site):
    secure_site.add_table("t", ROWS[:3])
    secure_site.configure({"dfs.data.transfer.protection": None})
    secure_site.assert_fails(SCAN, 11019, "dfs.data.transfer.protection")
    secure_site.configure({}, PRINCIPAL="", KEYTAB="", KRB5CONF="")
    secure_site.assert_fails(SCAN, 11036, "SIMPLE authentication is not enabled", "KEYTAB")

    strict = Site(client, lakes.strict, alice)
    strict.create("t")
    strict.configure({"hadoop.rpc.protection": "integrity"})
    strict.assert_fails(SCAN, 11036, "'privacy'", "'integrity'")
