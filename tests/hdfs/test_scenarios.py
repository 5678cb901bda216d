"""Each way of reaching HDFS, and each level of protection, for reading and for writing."""

import io
import os
from pathlib import Path

import pyarrow.parquet
import pytest

from tests.bed.hdfs import PROTECTIONS, write_site_file
from tests.bed.spark import spark_rows
from tests.hdfs.relay import Relay
from tests.hdfs.support import ROWS, Site, make_rows

pytestmark = pytest.mark.slow


@pytest.fixture(params=["open", "named user", "Kerberos", "Kerberos and HA", "HA"])
def site(request, lakes, client):
    if "Kerberos" in request.param:
        cluster, keys = lakes.secure, request.getfixturevalue("alice")
    else:
        cluster = lakes.open
        keys = {"open": None, "named user": {"USERNAME": "bob"}, "HA": {}}[request.param]
    return Site(client, cluster, keys, high_availability="HA" in request.param)


def written_rows(site, name):
    """What Hadoop's client and pyarrow make of a Parquet table's files."""
    files = site.cluster.download(f"{site.path}/{name}").values()
    tables = [pyarrow.parquet.read_table(io.BytesIO(data)) for data in files]
    return sorted((row["id"], row["word"]) for table in tables for row in table.to_pylist())


def copy_table(site, source, name):
    site.create(name, "STORED AS PARQUET")
    site.client.run(f"INSERT INTO {name} SELECT * FROM {source}")


def test_reads_and_writes_hive_tables(site):
    for kind in ("PARQUET", "ORC", "TEXTFILE"):
        site.add_table(kind.lower(), kind=kind)
        assert site.rows(kind.lower()) == ROWS
    copy_table(site, "orc", "written")
    assert written_rows(site, "written") == ROWS
    assert site.cluster.order("stat", f"{site.path}/written").startswith(f"{site.user} rwxr-xr-x")


def test_reads_and_writes_iceberg_tables(site):
    site.add_iceberg_table("t")
    assert site.rows("t") == ROWS
    site.client.run("INSERT INTO t VALUES (9999, 'new')")
    assert site.rows("t") == [*ROWS, (9999, "new")]


def test_reads_past_the_block_cache(open_site):
    open_site.configure({"tarn.block.cache": "false"})
    for kind in ("PARQUET", "ORC", "TEXTFILE"):
        open_site.add_table(kind.lower(), kind=kind)
        assert open_site.client.rows(f"SELECT * FROM {kind} LIMIT 1") == ROWS[:1]
        assert open_site.rows(kind.lower()) == ROWS
    open_site.cluster.order("lose", f"{open_site.path}/textfile/part-0")
    open_site.assert_fails("SELECT * FROM textfile", 11018, "blk_")


@pytest.mark.parametrize("rpc", PROTECTIONS)
def test_every_pair_of_protection_levels(secure_site, rpc):
    for transfer in PROTECTIONS:
        secure_site.add_table(f"uncached_{transfer}")
        secure_site.configure(
            {"hadoop.rpc.protection": rpc, "dfs.data.transfer.protection": transfer}
        )
        copy_table(secure_site, f"uncached_{transfer}", transfer)
        assert written_rows(secure_site, transfer) == ROWS


def test_encrypted_transfer_needs_no_setting(lakes, client, alice):
    site = Site(client, lakes.strict, alice)
    site.configure({"dfs.data.transfer.protection": None})
    site.add_table("source")
    copy_table(site, "source", "written")
    assert written_rows(site, "written") == ROWS


@pytest.mark.parametrize("level", PROTECTIONS)
def test_rpc_is_protected_as_asked(secure_site, level):
    site = secure_site
    site.add_table("t", ROWS[:3])
    with Relay(int(site.cluster.addresses[0].split(":")[1])) as relay:
        address = {"dfs.namenode.rpc-address.secure.nn0": relay.address}
        site.configure(address | {"hadoop.rpc.protection": level})
        assert site.rows("t") == ROWS[:3]
        assert (b"part-0" in relay.traffic) == (level != "privacy")
        if level != "authentication":
            connections = len(relay.clients)
            relay.change_next_reply = True
            assert site.rows("t") == ROWS[:3]
            assert len(relay.clients) > connections


def test_spark_and_tarn_share_tables(lakes, client, metastore, spark, lake_database):
    catalog = {"TYPE": "hms", "URI": metastore.uri, "SOCKET_TIMEOUT": 60_000_000}
    site = Site(client, lakes.open, {"USER": "bob"}, catalog=catalog)
    site.cluster.shell("-chmod", "777", site.path)
    client.run(f"USE {lake_database}")
    spark.sql(
        f"CREATE TABLE iceberg.{lake_database}.ice USING iceberg LOCATION '{site.url}/ice'"
        " AS SELECT 1 AS id, 'spark' AS word"
    )
    site.create("hive", "PARTITIONED BY (day STRING) STORED AS PARQUET")
    site.cluster.shell("-chmod", "-R", "777", site.path)
    client.run("INSERT INTO hive SELECT id, word, '12:30 a/b' FROM ice")
    assert spark_rows(spark, "SELECT * FROM hive") == [(1, "spark", "12:30 a/b")]


def test_files_that_end_at_chunks_packets_and_blocks(open_site):
    site, folder = open_site, f"{open_site.path}/t"
    site.configure({"dfs.blocksize": "128k", "dfs.replication": 2})
    site.client.run(
        f"CREATE EXTERNAL TABLE t (word STRING) STORED AS TEXTFILE LOCATION '{site.url}/t'"
    )
    sizes = [2, 511, 512, 513, 64512, 131071, 131072, 131073, 262144]
    words = [make_rows(1, size + 1)[0][1][: size - 1] for size in sizes]
    for word in words:
        site.client.execute("INSERT INTO t VALUES (%s)", word)
    files = site.cluster.download(folder)
    assert sorted(files.values(), key=len) == [f"{word}\n".encode() for word in words]
    assert site.cluster.order("stat", f"{folder}/{min(files)}") == "bob rw-r--r-- 2"
    assert sorted(site.client.column("SELECT word FROM t"), key=len) == words


def test_lists_in_pages_and_reads_crc32_and_small_blocks(open_site, tmp_path):
    open_site.add_table("t", ROWS[:30], files=30)
    (tmp_path / "données é").write_text("".join(f"{i}\x01{word}\n" for i, word in ROWS[30:60]))
    options = "dfs.checksum.type=CRC32", "dfs.bytes-per-checksum=100", "dfs.blocksize=4000"
    open_site.cluster.order("put-with", tmp_path / "données é", f"{open_site.path}/t/é", *options)
    assert open_site.rows("t") == ROWS[:60]


def test_connections_are_reused(open_site, tarn):
    def sockets():
        links = (os.path.realpath(path) for path in Path(f"/proc/{tarn.process.pid}/fd").iterdir())
        return {link for link in links if "socket:" in link}

    open_site.add_table("t", ROWS[:20], files=20)
    for i in range(20):
        open_site.cluster.make_folder(f"{open_site.path}/t{i}", "bob")
        open_site.create(f"t{i}", "STORED AS TEXTFILE")
        open_site.cluster.shell("-mv", f"{open_site.path}/t/part-{i}", f"{open_site.path}/t{i}")
    open_site.configure({})
    before, seen = sockets(), set()
    for i in range(20):
        assert open_site.rows(f"t{i}") == [ROWS[i]]
        seen |= sockets() - before
    # One NameNode and up to three DataNodes, and as many again in case a pause closed them.
    assert 2 <= len(seen) <= 8


def test_changed_file_is_not_served_from_the_cache(open_site, tmp_path):
    site, file = open_site, f"{open_site.path}/t/part-0"
    site.add_table("t", [(1, "old")])
    assert site.rows("t") == [(1, "old")]
    (tmp_path / "new").write_text("1\x01new\n")
    site.cluster.shell("-put", "-f", tmp_path / "new", file)
    assert site.rows("t") == [(1, "new")]
    site.cluster.shell("-appendToFile", tmp_path / "new", file)
    assert site.rows("t") == [(1, "new")] * 2


@pytest.mark.parametrize("by_flag", [True, False])
def test_site_files_supply_defaults(lakes, start_server, tmp_path, by_flag):
    cluster = lakes.open
    core = {"fs.defaultFS": "hdfs://open", "fs.permissions.umask-mode": "027"}
    write_site_file(tmp_path / "core-site.xml", core)
    write_site_file(tmp_path / "hdfs-site.xml", cluster.ha_keys)
    environment = {"HADOOP_USER_NAME": "guest", "HADOOP_CONF_DIR": "" if by_flag else str(tmp_path)}
    arguments = ["--conf-dir", tmp_path] if by_flag else []
    with start_server(arguments=arguments, environment=environment).connect() as client:
        site = Site(client, cluster, high_availability=True)
        site.add_table("t", ROWS[:3])
        site.url = f"hdfs://{site.path}"
        copy_table(site, "t", "written")
        assert written_rows(site, "written") == ROWS[:3]
        assert cluster.order("stat", f"{site.path}/written").startswith("guest rwxr-x---")


def test_dropped_tables_go_to_the_trash(open_site):
    site = open_site
    site.cluster.make_folder("/user/bob", "bob")
    for word in ("first", "second"):
        site.client.run("CREATE TABLE t (word STRING) STORED AS TEXTFILE")
        site.client.run(f"INSERT INTO t VALUES ('{word}')", "DROP TABLE t")
    assert site.cluster.download(site.path) == {}
    trash = site.cluster.download(f"/user/bob/.Trash/Current{site.path}")
    assert sorted(trash.values()) == [b"first\n", b"second\n"]


@pytest.mark.parametrize(
    ("credential", "words"),
    [
        ("CONFIGS = 'dfs.nameservices'", "key=value"),
        ("CONFIGS = 'dfs.nameservices=lake'", "dfs.ha.namenodes.lake"),
        ("CONFIGS = 'dfs.ha.namenodes.lake=a'", "dfs.namenode.rpc-address.lake.a"),
        ("CONFIGS = 'dfs.namenode.rpc-address.lake=a:b'", "host:port"),
        ("CONFIGS = 'dfs.data.transfer.protection=secret'", "authentication, integrity or privacy"),
        ("CONFIGS = 'dfs.blocksize=1000'", "multiple of 512"),
        ("CONFIGS = 'dfs.client.socket-timeout=soon'", "a number"),
        ("PRINCIPAL = 'p' KEYTAB = '/k'", "KRB5CONF is missing"),
        ("USER = 'u' PRINCIPAL = 'p' KEYTAB = '/k' KRB5CONF = '/c'", "only one of"),
    ],
)
def test_bad_credentials_are_refused_at_once(client, credential, words):
    error = client.error(f"CREATE LOCATION bad URL = 'hdfs://lake' CREDENTIAL = ({credential})")
    assert error.code == 1210 and words in error.message
