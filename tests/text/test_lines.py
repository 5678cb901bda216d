"""Line ends, headers, footers, splitting and compression, which text, CSV and JSON share."""

import bz2
import gzip
import random
import struct
import zlib

import pyarrow
import pytest
import zstandard

from tests.text.tables import COMMAS, CSV, JSON, TEXT, UNIT_SIZE

COLUMNS = {"n": "bigint", "s": "string"}
TOTALS = "count(*), sum(n), sum(length(s))"


def skipping(header, footer):
    return {"skip.header.line.count": str(header), "skip.footer.line.count": str(footer)}


@pytest.mark.parametrize(
    ("stored_as", "clean"),
    [(TEXT, "1,a\n2,b\n"), (CSV, '"1",a\n2,"b"\n'), (JSON, '{"n":1,"s":"a"}\n{"n":2,"s":"b"}\n')],
    ids=["text", "csv", "json"],
)
def test_files_as_people_save_them(table_of, stored_as, clean):
    table = table_of(stored_as, COLUMNS, clean, COMMAS)
    windows = clean.replace("\n", "\r\n")
    for content in [clean, windows, clean.replace("\n", "\r"), clean[:-1], "\ufeff" + windows]:
        assert table.fill(content).rows() == [(1, "a"), (2, "b")], content
    assert table.fill({"mark": "\ufeff", "empty": "", "empty.gz": gzip.compress(b"")}).rows() == []
    table.fill(clean.encode("utf-16")).assert_fails(11018, "UTF-16")
    table.fill(gzip.compress(clean.encode())).assert_fails(11018, ".gz")


def test_header_and_footer_are_skipped_once_per_file(table_of):
    files = {
        "a": "n,s\n1,a\nend\nend\n",
        "b": "n,s\r\n2,b\r\n\r\nend",
        "c.gz": gzip.compress(b"n,s\n3,c\nend\n\n"),
        "short": "n,s\nend\n",
    }
    table = table_of(TEXT, COLUMNS, files, COMMAS, skipping(1, 2))
    assert sorted(table.rows()) == [(1, "a"), (2, "b"), (3, "c")]


def numbered_lines(count, width=100):
    return [b"%d,%s" % (n, b"x" * (n * 7919 % width)) for n in range(count)]


def totals(lines):
    cells = [line.split(b",") for line in lines]
    return [(len(lines), sum(int(n) for n, _ in cells), sum(len(s) for _, s in cells))]


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_a_split_may_fall_anywhere_near_a_line_end(table_of, line_end):
    table = table_of(TEXT, COLUMNS, "", COMMAS, skipping(1, 0))
    for shift in range(-3, 3):
        header = b"n,s" + line_end
        lines = [b"1," + b"x" * (UNIT_SIZE + shift - len(header) - 2), b"2,y", b"4,"]
        table.fill(header + line_end.join(lines))
        assert table.rows(TOTALS) == totals(lines), shift


@pytest.mark.parametrize(("header", "footer"), [(1, 0), (1, 1), (20_000, 0), (3, 20_000)])
def test_a_large_file(table_of, header, footer):
    lines = numbered_lines(40_000, width=1000)
    content = b"\r\n".join(lines)
    assert len(content) > 2 * UNIT_SIZE
    table = table_of(TEXT, COLUMNS, content, COMMAS, skipping(header, footer))
    assert table.rows(TOTALS) == totals(lines[header : len(lines) - footer])


def test_an_endless_line_is_refused(table_of):
    table = table_of(TEXT, COLUMNS, {"long.zst": zstandard.compress(b"x" * (80 << 20))})
    table.assert_fails(11018, "long.zst", "64 MiB")


def hadoop_blocks(codec):
    """Hadoop's framing, with two chunks in each block."""

    def compress(data):
        output = b""
        for start in range(0, len(data), 200_000):
            block = data[start : start + 200_000]
            output += struct.pack(">I", len(block))
            for chunk in filter(None, (block[:100_000], block[100_000:])):
                packed = pyarrow.compress(chunk, codec, asbytes=True)
                output += struct.pack(">I", len(packed)) + packed
        return output

    return compress


CODECS = {
    "gz": lambda data: gzip.compress(data, 1),
    "deflate": lambda data: zlib.compress(data, 1),
    "bz2": bz2.compress,
    "zst": zstandard.ZstdCompressor(write_checksum=True).compress,
    "snappy": hadoop_blocks("snappy"),
    "lz4": hadoop_blocks("lz4_raw"),
}


@pytest.mark.parametrize("extension", CODECS)
def test_every_member_of_a_compressed_file_is_read(table_of, extension):
    lines = numbered_lines(20_000)
    data = b"\n".join(lines)
    members = [CODECS[extension](part) for part in (data[:777], b"", data[777:])]
    table = table_of(TEXT, COLUMNS, {f"data.{extension}": b"".join(members)}, COMMAS)
    assert table.rows(TOTALS) == totals(lines)


@pytest.mark.parametrize("extension", CODECS)
def test_a_cut_or_damaged_file_is_an_error(table_of, extension):
    name = f"data.{extension}"
    good = CODECS[extension](b"\n".join(numbered_lines(500)))
    table = table_of(TEXT, COLUMNS, "", COMMAS)
    cuts = [1, 4, 8, len(good) - 1, *random.Random(1).sample(range(1, len(good)), 4)]
    for content in [*(good[:cut] for cut in cuts), good + b"junk!", b"\x7f" * 8 + good[8:]]:
        table.fill({name: content}).assert_fails(11018, name, selection="count(*)")


@pytest.mark.parametrize("codec", ["gzip", "deflate", "bzip2", "snappy", "lz4"])
def test_reads_what_hadoops_codecs_wrote(table_of, spark, codec):
    table = table_of(TEXT, {"n": "bigint"}, {})
    rows = spark.range(0, 60_000, 1, 1).selectExpr("CAST(id AS string)")
    rows.write.mode("append").text(str(table.folder), compression=codec)
    assert not list(table.folder.glob("*.txt"))
    assert table.rows("count(*), sum(n)") == [(60_000, sum(range(60_000)))]


def test_lzo_is_refused_by_name(table_of):
    table_of(TEXT, COLUMNS, {"data.lzo": b"\x89LZO"}).assert_fails(1235, "LZO", "data.lzo")
