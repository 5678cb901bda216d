"""The limits of docs/limits.md: what lies within them works, and the rest is refused cheaply."""

import bz2
import gzip
import io
import json
import re
import resource
import struct
from pathlib import Path

import fastavro
import pytest

from tests.bed.support import unique
from tests.iceberg.builder import HandMadeTable, field

MEGABYTE = 1 << 20
# Without its limit, each case here would need several times these.
MOST_PROCESSOR_SECONDS = 90
MOST_MEGABYTES = 2000


@pytest.fixture
def capped(start_server, tmp_path):
    """A connection in a local database, to a server that is killed if it works for too long."""
    options = {"ASAN_OPTIONS": "quarantine_size_mb=4"}
    server = start_server(memory_limit="512MB", environment=options)
    resource.prlimit(server.process.pid, resource.RLIMIT_CPU, (MOST_PROCESSOR_SECONDS,) * 2)
    with server.connect(max_allowed_packet=1 << 30) as client:
        client.use_fresh_database()
        client.run(
            f"CREATE EXTERNAL CATALOG own PROPERTIES (TYPE = 'tarn', WAREHOUSE = '{tmp_path}')",
            "CREATE TABLE t AS SELECT 1 AS n",
        )
        yield client
        assert client.one("SELECT 1") == 1
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    assert int(re.search(r"VmHWM:\s+(\d+)", status)[1]) // 1024 < MOST_MEGABYTES


def listed(pattern, count, separator=", "):
    return separator.join(pattern.format(n) for n in range(count))


def refusal(client, sql, code, *words):
    error = client.error(sql)
    assert error.code == code and all(word in error.message for word in words), error


def test_columns(capped):
    assert len(capped.one(f"SELECT {listed('n + {}', 4096)} FROM t")) == 4096
    refusal(capped, f"SELECT {listed('n + {}', 4097)} FROM t", 1117)
    capped.execute(f"CREATE TABLE wide ({listed('c{} INT', 4096)})")
    for count in (4097, 200_000):
        refusal(capped, f"CREATE TABLE wider ({listed('c{} INT', count)})", 1117)
    capped.execute(f"CREATE TABLE own.`default`.wide ({listed('c{} INT', 10_000)})")
    refusal(capped, f"CREATE TABLE own.`default`.wider ({listed('c{} INT', 200_000)})", 1117)


def test_nesting(capped):
    assert capped.one("SELECT " + "(" * 90 + "n" + ")" * 90 + " FROM t") == 1
    refusal(capped, "SELECT " + "-(" * 1_000_000 + "n" + ")" * 1_000_000 + " FROM t", 1436)
    assert capped.one("SELECT n FROM (" * 30 + "SELECT n FROM t" + ") x" * 30) == 1
    refusal(capped, "SELECT n FROM (" * 65 + "SELECT n FROM t" + ") x" * 65, 1436)
    deep_type = "ARRAY<" * 100_000 + "INT" + ">" * 100_000
    refusal(capped, f"CREATE TABLE own.`default`.deep (a {deep_type})", 1436)
    refusal(capped, "EXECUTE ALGEBRA '" + "[" * 1_000_000 + "'", 3140)


def test_tables_and_terms(capped):
    refusal(capped, f"SELECT 1 FROM {listed('t t{}', 257)}", 1116)
    refusal(capped, listed("SELECT n FROM t", 10_001, " UNION ALL "), 1116)
    assert capped.one(f"SELECT n FROM t WHERE n IN ({listed('{}', 600_000)})") == 1
    refusal(capped, f"SELECT n IN ({listed('{}', 600_000)}) FROM t", 1436, "500000 terms")
    refusal(capped, f"SELECT n FROM t WHERE n IN ({'1,' * 4_000_000}1)", 1104)


def test_a_short_statement_that_stands_for_an_enormous_one(capped):
    capped.execute("CREATE VIEW v0 AS SELECT n FROM t")
    for level in range(1, 40):
        doubled = f"SELECT * FROM v{level - 1} UNION ALL SELECT * FROM v{level - 1}"
        if level > 10:
            refusal(capped, f"CREATE VIEW v{level} AS {doubled} UNION ALL {doubled}", 1116)
            break
        capped.execute(f"CREATE VIEW v{level} AS {doubled}")
    assert capped.one("SELECT REPEAT('x', 1e12)") is None


def over_file(client, folder, name, content, stored_as):
    """A statement that reads a new table of that one file."""
    table = unique()
    (folder / table).mkdir()
    (folder / table / name).write_bytes(content)
    client.execute(
        f"CREATE EXTERNAL TABLE own.`default`.{table} (s STRING) STORED AS {stored_as}"
        f" LOCATION '{folder / table}'"
    )
    return f"SELECT max(length(s)) FROM own.`default`.{table}"


def test_a_line_that_unpacks_to_gigabytes(capped, tmp_path):
    member = gzip.compress(b"x" * 32 * MEGABYTE, 1)
    assert capped.one(over_file(capped, tmp_path, "f.gz", member, "TEXTFILE")) == 32 * MEGABYTE
    refusal(capped, over_file(capped, tmp_path, "f.gz", member * 256, "TEXTFILE"), 11018, "f.gz")
    claim = struct.pack(">II", 0xFFFFFFF0, 4) + b"\xf0\xff\xff\x0f"
    refusal(capped, over_file(capped, tmp_path, "f.snappy", claim, "TEXTFILE"), 11018, "f.snappy")


def test_an_avro_block_that_unpacks_to_gigabytes(capped, tmp_path):
    schema = {"type": "record", "name": "r", "fields": [{"name": "s", "type": "string"}]}
    file, marker = io.BytesIO(), bytes(16)
    fastavro.writer(file, schema, [], "bzip2", sync_marker=marker)
    block = bz2.compress(bytes(32 * MEGABYTE), 1) * 256
    for number in (1, len(block)):
        fastavro.schemaless_writer(file, "long", number)
    content = file.getvalue() + block + marker
    refusal(capped, over_file(capped, tmp_path, "f.avro", content, "AVRO"), 11018, "f.avro")


def test_footers_that_claim_gigabytes(capped, tmp_path):
    # Its postscript gives the footer 2^40 bytes.
    script = b"\x08\x80\x80\x80\x80\x80\x20" + b"\x82\xf4\x03\x03ORC"
    orc = b"ORC" + script + bytes([len(script)])
    refusal(capped, over_file(capped, tmp_path, "f.orc", orc, "ORC"), 11018, "f.orc")
    parquet = b"PAR1" + bytes(64) + struct.pack("<I", 0xFFFFFFF0) + b"PAR1"
    refusal(
        capped, over_file(capped, tmp_path, "f.parquet", parquet, "PARQUET"), 11018, "f.parquet"
    )


def add_tree(client, folder):
    client.execute(
        f"CREATE EXTERNAL CATALOG tree PROPERTIES (TYPE = 'filesystem', WAREHOUSE = '{folder}')"
    )


@pytest.mark.parametrize(("count", "cause"), [(1, "more positions"), (2**32, "of the 1 rows")])
def test_a_small_deletion_vector_of_billions_of_rows(capped, tmp_path, count, cause):
    table = HandMadeTable(tmp_path / "tree/db/t", [field(1, "id", "long")], version=3)
    data = table.data([(1,)])
    table.commit(data, table.vectors((data, range(2**32)))[0] | {"record_count": count})
    add_tree(capped, tmp_path / "tree")
    refusal(capped, "SELECT id FROM tree.db.t", 11018, cause)


def test_iceberg_metadata(capped, tmp_path):
    table = HandMadeTable(tmp_path / "tree/db/t", [field(1, "id", "long")])
    table.commit(table.data([(1,)]))
    table.save(gzipped=True)
    add_tree(capped, tmp_path / "tree")
    text = gzip.compress(json.dumps(table.metadata).encode())
    padding = gzip.compress(b" " * 32 * MEGABYTE, 1)
    table.metadata_path.write_bytes(text + padding)
    assert capped.one("SELECT id FROM tree.db.t") == 1
    table.metadata_path.write_bytes(text + padding * 256)
    refusal(capped, "SELECT id FROM tree.db.t", 11018, table.metadata_path.name)
