"""A join that filters a dimension opens only the matching partitions of the facts."""

import pytest

from tests.scan.tables import work

LAYOUTS = {
    "parquet": "(amount BIGINT) PARTITIONED BY (day INT) STORED AS PARQUET",
    "orc": "(amount BIGINT) PARTITIONED BY (day INT) STORED AS ORC",
    "text": "(amount BIGINT) PARTITIONED BY (day INT) STORED AS TEXTFILE",
    "iceberg": "(amount BIGINT, day INT) PARTITIONED BY SPEC (day) STORED BY ICEBERG",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_only_matching_partitions_are_opened(lake, db, name, layout):
    days = f"internal.{db.database}.days"
    db.run("CREATE TABLE days (day INT, holiday BOOLEAN)")
    db.run("INSERT INTO days VALUES " + ", ".join(f"({n}, {n in (3, 20, 38)})" for n in range(40)))
    lake.run(
        f"CREATE TABLE {name} {LAYOUTS[layout]}",
        f"INSERT INTO {name} SELECT a.day * 40 + b.day, c.day FROM {days} a, {days} b, {days} c",
    )
    sql = f"SELECT sum(amount) FROM {name} JOIN {days} USING (day) WHERE holiday"
    assert lake.one(sql) == 3 * sum(range(1600))
    assert work(lake, sql)["files"] == 3
