"""Good inputs for each target to start from. Other projects' libraries write most of them."""

import ast
import bz2
import datetime
import gzip
import io
import json
import re
import struct
import tempfile
import zlib
from decimal import Decimal
from pathlib import Path

import fastavro
import pyarrow as pa
import pyarrow.orc
import pymysql
from pyroaring import BitMap
from thrift.protocol.TBinaryProtocol import TBinaryProtocolFactory
from thrift.TSerialization import serialize

from tests.bed import odps
from tests.bed.metastore import ttypes
from tests.bed.support import REPOSITORY
from tests.bed.tarn import TarnServer
from tests.hive.warehouse import fields, storage
from tests.iceberg.builder import HandMadeTable, bound, field
from tests.tpch.queries import QUERIES

PIECE = b"<piece>"

# As in world.c.
COLUMNS = {
    "a": "bigint",
    "s": "string",
    "b": "decimal(12,2)",
    "n": "double",
    "day": "date",
    "ts": "timestamp_ntz",
    "yes": "boolean",
    "x": "binary",
    "v": "varchar(3)",
    "xs": "array<int>",
    "m": "map<string,int>",
    "r": "struct<p:int,q:array<string>>",
}


def row(n):
    moment = datetime.datetime(2020, 1, 1, 2, 3, 4, 5000) + datetime.timedelta(n)
    scalars = [n, f"s{n}", Decimal(n * n) / 100, n / 7, moment.date(), moment, n % 3 == 0]
    cells = [*scalars, b"\xff" * (n % 3), "abc", [n, 1], {"k": n}, {"p": n, "q": ["long " * 4]}]
    return {
        name: None if (n + place) % 13 == 0 else cell
        for place, (name, cell) in enumerate(zip(COLUMNS, cells, strict=True))
    }


def statements_in(*patterns):
    """The strings of those test files that begin as a statement does."""
    start = re.compile(r"\s*(SELECT|WITH|FROM|INSERT|UPDATE|DELETE|MERGE|CREATE|ALTER|GRANT|SHOW) ")
    paths = sorted(path for pattern in patterns for path in (REPOSITORY / "tests").glob(pattern))
    nodes = (node for path in paths for node in ast.walk(ast.parse(path.read_text())))
    texts = (node.value for node in nodes if isinstance(node, ast.Constant))
    return sorted({text for text in texts if isinstance(text, str) and start.match(text)})


def encoded(texts):
    return [text.encode(errors="replace") for text in texts]


def mysql_dialect():
    tested = statements_in("test_*.py", "local/*.py", "security/*.py", "iceberg_writes/*.py")
    calls = re.findall(r'"(\w+\([^"]*\))"', (REPOSITORY / "tests/test_functions.py").read_text())
    return encoded([*QUERIES.values(), *tested, *(f"SELECT {call} FROM t" for call in calls)])


def hiveql():
    lines = (REPOSITORY / "tests/hiveql/expressions.tsv").read_text().splitlines()[1:]
    expressions = (line.split("\t")[0] for line in lines)
    tested = statements_in("hiveql/*.py", "hive/*.py", "dialects/*.py")
    return encoded([*tested, *(f"SELECT {expression} FROM t" for expression in expressions)])


def algebra():
    trees = []
    with tempfile.TemporaryDirectory() as folder, TarnServer(folder) as server:
        client = server.connect()
        for sql in statements_in("test_select.py", "test_modify.py", "dialects/*.py"):
            try:
                trees.append(client.one(f"EXPLAIN ALGEBRA {sql}"))
            except pymysql.MySQLError:
                continue  # A part of a statement, or one with no JSON form.
    return encoded(trees)


def mysql_packets():
    def packet(payload, sequence=0):
        return struct.pack("<I", len(payload) | sequence << 24) + payload

    capabilities = 0x200 | 0x8000 | 0x8 | 0x80000 | 0x10000 | 0x20000
    login = struct.pack("<II24x", capabilities, 1 << 24) + b"guest\0\0d\0mysql_native_password\0"
    kinds = bytes([8, 0, 253, 0, 12, 0, 5, 0, 11, 0, 246, 0])
    values = struct.pack("<q", 7) + b"\2ab" + struct.pack("<BHBBBBBI", 11, 2020, 2, 29, 1, 2, 3, 4)
    values += struct.pack("<d", 0.5) + struct.pack("<BBIBBB", 8, 1, 1, 2, 3, 4) + b"\x041.25"
    prepare = b"\x16SELECT ?, ?, ?, ?, ?, ?"

    def execute(flags):
        return struct.pack("<BIBIBB", 0x17, 1, flags, 1, 0, 1) + kinds + values

    conversations = [
        [b"\x03SELECT 1; SELECT @@version", b"\x0e", b"\x02d", b"\x1b\1\0", b"\x1f", b"\x01"],
        [prepare, execute(0), b"\x1a\1\0\0\0", b"\x19\1\0\0\0"],
        [prepare, execute(1), struct.pack("<BII", 0x1C, 1, 5)],
        [prepare, execute(0), b"\x18\1\0\0\0\1\0long", execute(0).replace(b"\2ab", b"")],
    ]
    switched = packet(login.replace(b"mysql_native", b"caching_sha2"), 1) + packet(b"", 3)
    return [
        switched + packet(b"\x03SELECT 1"),
        *(packet(login, 1) + b"".join(map(packet, commands)) for commands in conversations),
    ]


def thrift():
    described = storage("/w/t", COLUMNS | {"ts": "timestamp", "u": "uniontype<int,string>"})
    table = ttypes.Table("t", "d", sd=described, partitionKeys=fields({"p": "int"}))
    table.parameters = {"numRows": "1"}
    structs = [
        table,
        ttypes.Partition(["1"], "d", "t", sd=described, parameters={"k": "v"}),
        ttypes.Database("d", "about", "file:/w", {"k": "v"}),
        ttypes.Function("f", "d", "org.F", resourceUris=[]),
    ]
    low = ttypes.Decimal(unscaled=b"\1\2", scale=2)
    figures = [
        {"longStats": ttypes.LongColumnStatsData(1, 9, 0, 9)},
        {"decimalStats": ttypes.DecimalColumnStatsData(low, low, 0, 1)},
        {"stringStats": ttypes.StringColumnStatsData(9, 2.5, 0, 9)},
    ]
    reply = struct.pack(">II1sI", 0x80010002, 1, b"m", 0)
    for number, value in enumerate(structs):
        reply += struct.pack(">BH", 12, number) + serialize(value, TBinaryProtocolFactory())
    reply += struct.pack(">BHBI", 15, 4, 12, len(figures))
    for figure in figures:
        column = ttypes.ColumnStatisticsObj("a", "int", ttypes.ColumnStatisticsData(**figure))
        reply += serialize(column, TBinaryProtocolFactory())
    return [reply + b"\0"]


def hdfs():
    def varint(n):
        return bytes([n]) if n < 128 else bytes([n % 128 + 128]) + varint(n // 128)

    def delimited(body):
        return varint(len(body)) + body

    def message(*pairs):
        return b"".join(
            varint(number * 8) + varint(value)
            if isinstance(value, int)
            else varint(number * 8 + 2) + delimited(value)
            for number, value in pairs
        )

    def rpc(call, body):
        frame = delimited(message((1, call), (2, 0))) + delimited(message((1, body)))
        return struct.pack(">I", len(frame)) + frame

    def packet(offset, data, sums):
        header = struct.pack("<BqBqBBBi", 9, offset, 17, 0, 24, not data, 37, len(data))
        return struct.pack(">IH", 4 + len(sums + data), len(header)) + header + sums + data

    data = b"0123456789"
    node = message((1, message((1, b"127.0.0.1"), (2, b"localhost"), (4, 1))))
    block = message((1, b"pool"), (2, 1), (3, 1), (4, len(data)))
    located = message((1, block), (2, 0), (3, node), (5, message((1, b""), (2, b""))))
    replies = [
        rpc(0, message((1, message((1, 2), (2, b"f"), (3, 10), (7, 1))), (2, 0))),
        rpc(1, message((1, len(data)), (2, located), (3, 0))),
        rpc(2, message((1, 1024), (4, 1))),
    ]
    seeds = []
    for kind, sums in [(0, b""), (1, struct.pack(">I", zlib.crc32(data)))]:
        start = delimited(message((1, 0), (4, message((1, message((1, kind), (2, 512))), (2, 0)))))
        seeds.append(PIECE.join([*replies, start + packet(0, data, sums) + packet(10, b"", b"")]))
    return seeds


def orc():
    inferred = pa.Table.from_pylist([row(n) for n in range(40)])
    maps = pa.array([row(n)["m"] for n in range(40)], pa.map_(pa.string(), pa.int32()))
    table = inferred.set_column(inferred.schema.get_field_index("m"), "m", maps)
    variants = [
        {},
        {"file_version": "0.11"},
        {"dictionary_key_size_threshold": 1.0, "row_index_stride": 10},
        {"row_index_stride": 10, "bloom_filter_columns": [1]},
        *({"compression": codec} for codec in ("zlib", "snappy", "lz4", "zstd")),
    ]
    seeds = []
    for options in variants:
        for names in (["a", "n", "yes"], ["s", "x", "b"], ["day", "ts"], ["a", "xs", "m", "r"]):
            sink = pa.BufferOutputStream()
            pyarrow.orc.write_table(table.select(names), sink, **options)
            seeds.append(bytes([len(seeds) % 3]) + sink.getvalue().to_pybytes())
    return seeds


def avro():
    def array(items):
        return {"type": "array", "items": items}

    def record(name, **kinds):
        parts = [{"name": key, "type": ["null", kind]} for key, kind in kinds.items()]
        return {"type": "record", "name": name, "fields": parts}

    schema = record(
        "row",
        a="long",
        s="string",
        b={"type": "bytes", "logicalType": "decimal", "precision": 12, "scale": 2},
        n="double",
        day={"type": "int", "logicalType": "date"},
        ts={"type": "long", "logicalType": "timestamp-micros"},
        yes="boolean",
        x="bytes",
        v={"type": "enum", "name": "e", "symbols": ["abc"]},
        xs=array("int"),
        m={"type": "map", "values": "int"},
        r=record("r", p="int", q=array("string")),
    )
    seeds = []
    for codec in ("null", "deflate", "bzip2"):
        file = io.BytesIO()
        fastavro.writer(file, schema, map(row, range(6)), codec, sync_marker=bytes(16))
        seeds += [bytes([choice]) + file.getvalue() for choice in (0, 1)]
    return seeds


def text():
    cells = ["1", "a", "1.25", "1e3", "2020-02-29", "2020-01-01 02:03:04.5", "true", "AQ==", "abcd"]
    nested = ["1\x022", "k\x031", "1\x02a\x03b"]
    delimited = ("\x01".join(cells + nested) + "\n\\N\x01\\\x01\r\n").encode()
    quoted = ('"' + '","'.join(cells) + '"\n"a""b",,"c\\"d"\n').encode()
    documents = "".join(json.dumps(row(n) | {"x": "AQ=="}, default=str) + "\n" for n in (1, 2))

    def seed(choice, body, **properties):
        pieces = [word.replace("_", ".").encode() for pair in properties.items() for word in pair]
        return bytes([choice]) + PIECE.join([*pieces, body])

    def hadoop_block(codec):
        packed = pa.compress(delimited, codec, asbytes=True)
        return struct.pack(">II", len(delimited), len(packed)) + packed

    packed = [
        gzip.compress(delimited, mtime=0),
        zlib.compress(delimited),
        bz2.compress(delimited),
        pa.compress(delimited, "zstd", asbytes=True),
        hadoop_block("snappy"),
        hadoop_block("lz4_raw"),
    ]
    return [
        seed(0, delimited, escape_delim="\\", skip_header_line_count="1"),
        seed(0, delimited, serialization_encoding="GBK", skip_footer_line_count="1"),
        seed(0, delimited, timestamp_formats="yyyy-MM-dd HH:mm:ss.S,millis"),
        seed(1, delimited.replace(b"\x01", b"||"), field_delim="||"),
        seed(2, quoted, separatorChar=","),
        seed(3, b'1,"a,\\"b",1.25,1e3,2020-02-29,2020-01-01T02:03:04.500,true\n', sep=","),
        seed(4, documents.encode()),
        seed(5, b'{"a": 1, "s": "x", "b": 1.25, "xs": [1], "m": {"k": 1}, "r": {"p": 1}}\n'),
        seed(6, b"\xef\xbb\xbf" + quoted),
        seed(7, quoted + "湖".encode("gbk")),
        *(seed(8 * number, body) for number, body in enumerate(packed, 1)),
    ]


def puffin():
    footer = json.dumps({"blobs": [{"type": "t", "offset": 4, "length": 0}]}).encode()
    files = [
        b"PFA1PFA1" + payload + struct.pack("<ii", len(payload), flags) + b"PFA1"
        for flags, payload in enumerate([footer, pa.compress(footer, "lz4", asbytes=True)])
    ]
    runs = BitMap([*range(100), *range(70000, 70100)])
    runs.run_optimize()
    bitmaps = [BitMap([1, 5, 70000]), runs, BitMap(range(0, 10000, 2))]
    head = b"\xd1\xd3\x39\x64" + struct.pack("<qi", 1, 0)
    vectors = [struct.pack("<H", len(each)) + PIECE + head + each.serialize() for each in bitmaps]
    return [vector + PIECE + file for vector in vectors for file in files]


def iceberg():
    def uncompressed(path):
        reader, file = fastavro.reader(io.BytesIO(path.read_bytes())), io.BytesIO()
        header = {k: v for k, v in reader.metadata.items() if not k.startswith("avro.")}
        schema = json.loads(reader.metadata["avro.schema"])
        fastavro.writer(file, schema, list(reader), metadata=header, sync_marker=bytes(16))
        return file.getvalue()

    columns = [
        field(1, "id", "long"),
        field(2, "s", "string"),
        field(3, "r", [field(4, "p", "int")]),
    ]
    spec = [(1, "bucket[4]", "int"), (2, "truncate[2]", "string")]
    seeds = []
    for version in (1, 2, 3):
        with tempfile.TemporaryDirectory() as folder:
            table = HandMadeTable(Path(folder, "t"), columns, spec, version, location="file:/t")
            metrics = {"lower_bounds": {1: bound(1)}, "null_value_counts": {1: 0}}
            table.commit(table.data([(1, "abc", None)], partition=[0, "ab"], **metrics))
            files = [table.manifest_list, table.manifests[0]["manifest_path"]]
            pieces = [uncompressed(table.local(path)) for path in files]
            seeds.append(PIECE.join([table.metadata_path.read_bytes(), *pieces]))
    return seeds


def tunnel():
    schema = odps.Table(list(COLUMNS.items()), []).schema()
    rows = [list(row(n).values()) for n in range(14)]
    return [odps.encode(schema, some) for some in ([], rows[1:2], rows)]


SEEDS = {
    make.__name__: make
    for make in [
        *(mysql_packets, mysql_dialect, hiveql, algebra, thrift, hdfs),
        *(orc, avro, text, puffin, iceberg, tunnel),
    ]
}
