"""Decoding MaxCompute's record stream."""

import re
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

from bench.harness.run import part
from bench.orc import on_one_processor
from tests.bed.odps import OdpsServer, Table, encode, reader_of
from tests.odps.project import external

RECORDED_ROWS = 32768  # Tarn's range of rows
COLUMNS = [
    ("id", "bigint"),
    ("quantity", "int"),
    ("price", "decimal(15,2)"),
    ("weight", "double"),
    ("day", "date"),
    ("mode", "string"),
    ("note", "string"),
]
ROWS = [
    [
        n * 7919,
        n % 50,
        Decimal(n * 137) / 100,
        n / 7,
        date(2020, 1, 1) + timedelta(n % 2000),
        ("AIR", "RAIL", "SHIP")[n % 3],
        f"parcel {n * 104729} left at the side door",
    ]
    for n in range(RECORDED_ROWS)
]


class Replay(OdpsServer):
    """Answers every range with one recorded stream."""

    def __init__(self, stream):
        super().__init__()
        self.stream = stream

    def _data(self, call):
        assert call.query["rowrange"].endswith(f",{RECORDED_ROWS})")
        return self.stream


def peak_megabytes(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) / 1024


@part
def odps_decode(bench):
    """A stream that pyodps wrote, of seven columns, replayed for half a million rows. Tarn gets it
    over HTTP on one processor, and takes each column's greatest
    value; pyodps's compiled reader only decodes it, from memory. Then Tarn reads 16 times as many.
    """
    schema = Table(COLUMNS, []).schema()
    stream = encode(schema, ROWS)
    maximums = ", ".join(f"MAX({name})" for name, _ in COLUMNS)
    expected = (*map(max, zip(*ROWS, strict=True)),)

    def with_pyodps():
        return sum(1 for _ in range(16) for _ in reader_of(schema, stream))

    with Replay(stream) as service, on_one_processor(), bench.server() as server:
        client = server.connect()
        client.use_fresh_database()
        sources = (service.create_table(COLUMNS, rows=range(RECORDED_ROWS * n)) for n in (16, 255))
        small, large = (external(client, service.properties(), source) for source in sources)
        assert client.one(f"SELECT {maximums} FROM {small}") == expected
        ours, theirs = bench.in_turns(
            lambda: client.one(f"SELECT {maximums} FROM {small}"), with_pyodps
        )
        before = peak_megabytes(server)
        assert client.one(f"SELECT {maximums} FROM {large}") == expected
        after = peak_megabytes(server)
    print(f"Tarn {ours * 1e3:.0f} ms, pyodps {theirs * 1e3:.0f} ms; {before:.0f}, {after:.0f} MB")
    bench.at_least("MaxCompute stream on one processor, speed / pyodps's", theirs / ours, 10)
    bench.at_most("Peak memory, 8 million MaxCompute rows / half a million", after / before, 1.1)
