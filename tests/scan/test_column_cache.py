"""The column cache serves repeated scans, and never changes an answer."""

import datetime
import random
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import fastavro
import pyarrow as pa
import pyarrow.orc
import pytest

from tests.bed.support import unique
from tests.iceberg.builder import HandMadeTable, field
from tests.scan.tables import external, work, write

ROWS = 50_000
COLUMNS = "n BIGINT, kind STRING, note STRING, price DECIMAL(12,2), day DATE, share DOUBLE"
QUERIES = [
    "SELECT * FROM {}",
    "SELECT kind, count(*), sum(price), max(note) FROM {} GROUP BY kind ORDER BY kind",
    "SELECT n, note FROM {} WHERE kind = 'k3' AND day > '2001-01-01' AND share < 0.1",
    "SELECT count(*) FROM {} WHERE kind IS NULL OR note IS NULL",
    "SELECT a.n, b.kind FROM {0} a JOIN {0} b ON a.n = b.n + 7 WHERE a.price < 50 ORDER BY 1",
]


def sample(seed=1):
    draw = random.Random(seed)

    def column(make):
        return [None if draw.random() < 0.05 else make() for _ in range(ROWS)]

    start = datetime.date(2000, 1, 1)
    return {
        "n": range(ROWS),
        "kind": column(lambda: f"k{draw.randrange(5)}"),
        "note": column(lambda: f"{draw.getrandbits(96):x}"),
        "price": pa.array(
            column(lambda: Decimal(draw.randrange(10**6)) / 100), pa.decimal128(12, 2)
        ),
        "day": column(lambda: start + datetime.timedelta(draw.randrange(900))),
        "share": column(draw.random),
    }


def uncached(client, sql):
    client.execute("SET enable_column_cache = OFF")
    try:
        assert "column cache" not in "".join(client.column(f"EXPLAIN ANALYZE {sql}"))
        return client.rows(sql)
    finally:
        client.execute("SET enable_column_cache = ON")


def cached(client, sql):
    """The rows, which must be the same while the cache notes, takes and serves the columns."""
    first, *later = (client.rows(sql) for _ in range(3))
    assert later == [first, first]
    assert "from the column cache" in "".join(client.column(f"EXPLAIN ANALYZE {sql}"))
    return first


def register(client, folder, columns, stored_as):
    table = unique()
    client.execute(
        f"CREATE EXTERNAL TABLE {table} ({columns}) {stored_as} LOCATION %s", f"file:{folder}"
    )
    return table


def as_parquet(client, folder):
    write(folder / "f", sample(), row_group_size=20_001)
    return external(client, folder, COLUMNS)


def as_orc(client, folder):
    pyarrow.orc.write_table(pa.table(sample()), folder / "f", stripe_size=500_000)
    return register(client, folder, COLUMNS, "STORED AS ORC")


def as_text(client, folder):
    rows = zip(*pa.table(sample()).to_pydict().values(), strict=True)
    lines = ("\x01".join("\\N" if cell is None else str(cell) for cell in row) for row in rows)
    (folder / "f").write_text("\n".join(lines))
    return register(client, folder, COLUMNS, "STORED AS TEXTFILE")


@pytest.mark.parametrize("make", [as_parquet, as_orc, as_text])
def test_answers_are_those_of_the_files(lake, tmp_path, make):
    table = make(lake, tmp_path)
    for query in QUERIES:
        sql = query.format(table)
        assert cached(lake, sql) == uncached(lake, sql) != []


def test_only_a_second_whole_read_is_kept_and_then_no_byte_is_read(lake, tmp_path):
    table = as_parquet(lake, tmp_path)
    for _ in range(3):
        assert work(lake, f"SELECT note FROM {table} LIMIT 40000")["units"] == 0
    first, second, third = (work(lake, f"SELECT max(note) FROM {table}") for _ in range(3))
    assert (first["units"], second["units"], third["units"]) == (0, 3, 3)
    assert second["bytes"] > 0 == third["bytes"]
    # Statistics still skip row groups.
    lookup = f"SELECT note FROM {table} WHERE n = 5"
    assert cached(lake, lookup) == [(sample()["note"][5],)]
    assert work(lake, lookup)["units"] == 1


def test_a_file_rewritten_in_place_is_read_again(lake, tmp_path):
    (tmp_path / "f").write_text("1\n" * 200_000)
    table = register(lake, tmp_path, "n INT", "STORED AS TEXTFILE")
    assert cached(lake, f"SELECT sum(n) FROM {table}") == [(200_000,)]
    (tmp_path / "f").write_text("2\n" * 200_000)
    assert cached(lake, f"SELECT sum(n) FROM {table}") == [(400_000,)]
    (tmp_path / "f").unlink()
    assert lake.rows(f"SELECT sum(n) FROM {table}") == [(None,)]


def test_tables_that_read_one_file_differently_share_nothing(lake, tmp_path):
    (tmp_path / "f").write_text("1,2;3\n" * 100_000)
    for kind, delimiter, greatest in [
        ("STRING", ",", "1"),
        ("STRING", ";", "1,2"),
        ("INT", ",", 1),
        ("INT", ";", None),
    ]:
        stored_as = f"ROW FORMAT DELIMITED FIELDS TERMINATED BY '{delimiter}'"
        table = register(lake, tmp_path, f"a {kind}, b STRING", stored_as)
        assert cached(lake, f"SELECT max(a) FROM {table}") == [(greatest,)]


def test_a_conversion_leaves_the_kept_values_alone(lake, tmp_path):
    draw = random.Random(2)
    moments = [draw.randrange(10**15) for _ in range(ROWS)]
    columns = {
        "at": pa.array(moments, pa.timestamp("us", "UTC")),
        "n": pa.array(range(ROWS), pa.int32()),
    }
    write(tmp_path / "f", columns, metadata={"writer.time.zone": "Asia/Shanghai"})
    table = external(lake, tmp_path, "`at` TIMESTAMP, n BIGINT")
    sql = f"SELECT max(`at`), min(`at`), sum(n) FROM {table}"
    assert cached(lake, sql) == uncached(lake, sql)


def test_an_avro_schema_in_another_file_may_change(lake, tmp_path):
    def schema(*more):
        return {"type": "record", "name": "r", "fields": [{"name": "n", "type": "long"}, *more]}

    def declare(default):
        added = {"name": "added", "type": "long", "default": default}
        (tmp_path / "schema").write_text(repr(schema(added)).replace("'", '"'))

    (tmp_path / "t").mkdir()
    with (tmp_path / "t/f").open("wb") as file:
        fastavro.writer(file, schema(), ({"n": n << 40} for n in range(ROWS)))
    declare(1)
    table = unique()
    lake.execute(
        f"CREATE EXTERNAL TABLE {table} (n BIGINT, added BIGINT) STORED AS AVRO "
        f"LOCATION 'file:{tmp_path}/t' TBLPROPERTIES ('avro.schema.url' = 'file:{tmp_path}/schema')"
    )
    assert [lake.one(f"SELECT max(added) FROM {table}") for _ in range(3)] == [1, 1, 1]
    declare(2)
    assert lake.one(f"SELECT max(added) FROM {table}") == 2


def test_iceberg_deletes_apply_to_kept_rows(db, tmp_path):
    key, note = field(1, "id", "long"), field(2, "note", "string")
    table = HandMadeTable(tmp_path / "db/t", [key, note], version=3)
    data = table.data(list(enumerate(sample()["note"])), row_group_size=20_001)
    table.commit(data)
    catalog = unique()
    db.execute(
        f"CREATE EXTERNAL CATALOG {catalog} "
        f"PROPERTIES (TYPE = 'filesystem', WAREHOUSE = 'file:{tmp_path}')"
    )
    sql = f"SELECT id FROM {catalog}.db.t"
    assert cached(db, sql) == [(n,) for n in range(ROWS)]
    table.commit(*table.vectors((data, range(0, ROWS, 7))))
    table.commit(table.equality_deletes([key], [(30_000,)]))
    assert cached(db, sql) == [(n,) for n in range(ROWS) if n % 7 and n != 30_000]
    assert len(cached(db, f"{sql} VERSION AS OF 1")) == ROWS
    db.execute(f"DROP CATALOG {catalog}")


def test_kept_columns_need_the_same_rights(server, lake, hms_catalog, tmp_path):
    table = f"{hms_catalog}.{lake.database}.{as_parquet(lake, tmp_path)}"
    assert cached(lake, f"SELECT sum(n) FROM {table}")
    user = unique("u")
    lake.run(f"CREATE USER {user}", f"GRANT USE CATALOG ON CATALOG {hms_catalog} TO {user}")
    with server.connect(user=user) as client:
        assert client.error(f"SELECT sum(n) FROM {table}").code == 1142


def test_readers_fill_it_side_by_side(server, lake, hms_catalog, tmp_path):
    table = as_parquet(lake, tmp_path)
    queries = [query.format(table) for query in QUERIES[1:]]
    expected = [uncached(lake, sql) for sql in queries]

    def read(_):
        with server.connect(f"{hms_catalog}.{lake.database}") as client:
            return [client.rows(sql) for sql in queries * 2]

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(read, range(6))) == [expected * 2] * 6


def test_it_keeps_to_a_quarter_of_the_memory_limit(start_server, metastore, lake, tmp_path):
    """Each table decodes to 8 MB, and the cache holds 32 MB."""
    tables = []
    for number in range(6):
        write(tmp_path / f"{number}/f", {"n": range(number, number + 1_000_000)})
        tables.append(external(lake, tmp_path / str(number), "n BIGINT"))
    for number in range(4):
        write(tmp_path / f"large/{number}", {"n": range(1_000_000)})
    large = external(lake, tmp_path / "large", "n BIGINT")
    with start_server(memory_limit="128MB").connect() as client:
        client.execute(f"USE {client.create_hms_catalog(metastore.uri)}.{lake.database}")
        for table in tables:
            cached(client, f"SELECT sum(n) FROM {table}")
        for _ in range(3):
            assert work(client, f"SELECT sum(n) FROM {large}")["units"] == 0
        assert work(client, f"SELECT sum(n) FROM {tables[-1]}")["units"] == 1
        assert work(client, f"SELECT sum(n) FROM {tables[0]}")["units"] == 0
