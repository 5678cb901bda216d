"""What a scan skips, what it tells the optimiser, and that neither changes an answer."""

import random
import re
import shutil
from datetime import date, timedelta
from decimal import Decimal

import pyarrow as pa
import pytest
from pymysql.cursors import SSCursor

from tests.scan.tables import external, figures, unpruned, write

DAYS = 40


@pytest.fixture(scope="module")
def daily(lake, tmp_path_factory):
    """A partition for each day, with ten rows. The odd days' files are unreadable."""
    folder = tmp_path_factory.mktemp("daily")
    for day in range(DAYS):
        path = write(folder / f"day={day}" / "f", {"n": range(10 * day, 10 * day + 10)})
        if day % 2:
            path.write_bytes(b"damaged")
    return external(lake, folder, "n BIGINT", "day INT")


@pytest.mark.parametrize(
    ("condition", "days"),
    [
        ("day = 10", [10]),
        ("day IN (2, 4, NULL) OR day > 99", [2, 4]),
        ("NOT (day <> 8)", [8]),
        ("day > 9.5 AND day < 11", [10]),
        ("day % 20 = 0", [0, 20]),
        ("concat('d', day) LIKE 'd_8' AND n >= 0", [18, 28, 38]),
        ("day IS NULL", []),
    ],
)
def test_any_filter_of_partition_columns_prunes(lake, daily, condition, days):
    sql = f"SELECT DISTINCT day FROM {daily} WHERE {condition} ORDER BY 1"
    assert lake.column(sql) == days
    assert figures(lake, sql)["partitions"] == (len(days), DAYS - len(days))


def test_pruning_can_be_turned_off(lake, daily):
    with pytest.raises(Exception, match="11018"):
        unpruned(lake, f"SELECT n FROM {daily} WHERE day = 10")


def test_a_join_opens_only_the_partitions_of_its_keys(lake, db, hms_catalog, daily):
    db.run("CREATE TABLE wanted (day INT)", "INSERT INTO wanted VALUES (2), (12), (38)")
    sql = f"SELECT count(n) FROM {hms_catalog}.{lake.database}.{daily} JOIN wanted USING (day)"
    assert db.one(sql) == 30


def test_max_scan_partitions_refuses_a_runaway_scan_but_not_a_limit(lake, daily):
    lake.execute("SET max_scan_partitions = 3")
    try:
        error = lake.error(f"SELECT sum(n) FROM {daily} WHERE day % 2 = 0")
        assert error.code == 1104
        assert "20 partitions" in error.message
        assert "max_scan_partitions" in error.message
        assert lake.one(f"SELECT count(*) FROM {daily} WHERE day IN (0, 2, 4)") == 30
        assert lake.column(f"SELECT n FROM {daily} LIMIT 3") == [0, 1, 2]
    finally:
        lake.execute("SET max_scan_partitions = DEFAULT")


def test_a_limit_lists_more_partitions_as_it_needs_them(lake, daily):
    assert len(set(lake.column(f"SELECT n FROM {daily} WHERE day % 2 = 0 LIMIT 195"))) == 195


def test_explain_counts_files_that_footers_rule_out(lake, tmp_path):
    paths = [write(tmp_path / f"f{i}", {"n": range(100 * i, 100 * i + 100)}) for i in range(3)]
    sizes = [path.stat().st_size for path in paths]
    table = external(lake, tmp_path, "n BIGINT")
    assert figures(lake, f"SELECT n FROM {table} WHERE n < 100") == {
        "rows": 100,
        "files": (1, 2),
        "bytes": (sizes[0], sizes[1] + sizes[2]),
    }


def test_rows_keep_the_order_of_files_and_row_groups(lake, tmp_path):
    for i in range(50):
        write(tmp_path / f"f{i:02}", {"n": range(900 * i, 900 * i + 900)}, row_group_size=200)
    table = external(lake, tmp_path, "n BIGINT")
    assert lake.column(f"SELECT n FROM {table}") == list(range(45000))
    assert lake.column(f"SELECT n FROM {table} LIMIT 2 OFFSET 30000") == [30000, 30001]


def test_a_query_may_be_killed_in_the_middle_of_a_scan(server, hms_catalog, lake, tmp_path):
    for i in range(40):
        write(tmp_path / f"f{i}", {"n": range(20_000)}, row_group_size=5000)
    table = f"{hms_catalog}.{lake.database}.{external(lake, tmp_path, 'n BIGINT')}"
    with server.connect() as client:
        cursor = client.connection.cursor(SSCursor)
        cursor.execute(f"SELECT n, repeat('x', 200) FROM {table}")
        assert cursor.fetchone()[0] == 0
        lake.execute(f"KILL QUERY {client.connection.thread_id()}")
        with pytest.raises(Exception, match="1317"):
            cursor.fetchall()
        assert client.one(f"SELECT count(n) FROM {table}") == 800_000


def test_statistics_choose_the_build_side_but_never_answer(lake, hms, tmp_path):
    write(tmp_path / "a" / "f", {"k": range(100)})
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    a, b = (external(lake, tmp_path / name, "k BIGINT") for name in "ab")
    sql = f"SELECT count(*) FROM {a} JOIN {b} USING (k)"

    def build_side(**row_counts):
        for name, rows in row_counts.items():
            table = hms.get_table(lake.database, name)
            table.parameters |= {"numRows": str(rows), "STATS_GENERATED": "TASK"}
            hms.alter_table(lake.database, name, table)
        assert lake.one(sql) == 100
        plan = "\n".join(line for line in lake.column(f"EXPLAIN {sql}") if "Hive " not in line)
        _probe, build = re.findall(f"{a}|{b}", plan)
        return build

    assert build_side(**{a: 1_000_000, b: 10}) == b
    assert build_side(**{a: 10, b: 1_000_000}) == a


def random_value(generator, column):
    n = generator.randrange(-3, 30)
    return {
        "i": n,
        "p": n // 6,
        "m": Decimal(n) / 4,
        "d": date(2024, 1, 1) + timedelta(n),
        "s": f"s{n:02}",
        "x": n / 2,
    }[column]


def random_condition(generator, depth):
    if depth and generator.random() < 0.7:
        left, right = (random_condition(generator, depth - 1) for _ in range(2))
        return f"{generator.choice(['', 'NOT '])}({left} {generator.choice(['AND', 'OR'])} {right})"
    column = generator.choice("ipmdsx")

    def literal():
        value = random_value(generator, generator.choice("im") if column in "im" else column)
        return "NULL" if generator.random() < 0.05 else f"'{value}'" if column in "ds" else value

    maybe = generator.choice(["", "NOT "])
    return f"{column} " + generator.choice(
        [
            f"{generator.choice(['=', '<>', '<', '<=', '>', '>=', '<=>'])} {literal()}",
            f"{maybe}IN ({literal()}, {literal()})",
            f"{maybe}BETWEEN {literal()} AND {literal()}",
            f"IS {maybe}NULL",
        ]
    )


def test_random_filters_agree_with_a_local_table(lake, db, tmp_path):
    generator = random.Random(1)
    types = [pa.int32(), pa.decimal128(6, 2), pa.date32(), pa.string(), pa.float64()]
    db.execute("CREATE TABLE t (id INT, i INT, m DECIMAL(9,3), d DATE, s TEXT, x DOUBLE, p INT)")
    for number, partition in enumerate([0, 0, 1, 3, None, 3]):
        columns = {"id": range(12 * number, 12 * number + 12)}
        for column, kind in zip("imdsx", types, strict=True):
            nulls = generator.choice([0, 0, 2, 12])
            values = sorted(random_value(generator, column) for _ in range(12 - nulls))
            columns[column] = pa.array(values + [None] * nulls, kind)
        folder = "p=__HIVE_DEFAULT_PARTITION__" if partition is None else f"p={partition}"
        write(tmp_path / folder / f"f{number}", columns, row_group_size=2)
        rows = [(*row.values(), partition) for row in pa.table(columns).to_pylist()]
        db.execute(f"INSERT INTO t VALUES {', '.join(['%s'] * len(rows))}", *rows)
    declared = "id BIGINT, i BIGINT, m DECIMAL(9,3), d DATE, s STRING, x DOUBLE"
    table = external(lake, tmp_path, declared, "p INT")

    for round_number in range(60):
        condition = random_condition(generator, 2)
        expected = db.rows(f"SELECT id FROM t WHERE {condition} ORDER BY 1")
        sql = f"SELECT id FROM {table} WHERE {condition} ORDER BY 1"
        assert lake.rows(sql) == expected, condition
        assert round_number % 6 or unpruned(lake, sql) == expected, condition
