"""Other engines find a placeholder in the metastore, and read the live rows through it."""

import re
from datetime import date, datetime
from decimal import Decimal
from urllib.parse import quote

import pytest

from tests.bed.support import unique
from tests.sync.support import set_target

PASSWORD = "reader's secret"

# A local type, a literal for it, and the value that a reader should get.
COLUMNS = [
    ("BOOLEAN", "true", True),
    ("BIT(1)", "1", True),
    ("TINYINT", "-128", -128),
    ("SMALLINT", "-32768", -32768),
    ("MEDIUMINT", "-8388608", -8388608),
    ("INT", "-2147483648", -(2**31)),
    ("BIGINT", "-9223372036854775807", 1 - 2**63),
    ("YEAR", "2024", 2024),
    ("TINYINT UNSIGNED", "255", 255),
    ("SMALLINT UNSIGNED", "65535", 65535),
    ("MEDIUMINT UNSIGNED", "16777215", 2**24 - 1),
    ("INT UNSIGNED", "4294967295", 2**32 - 1),
    ("BIGINT UNSIGNED", "18446744073709551615", 2**64 - 1),
    ("BIT(8)", "255", 255),
    ("BIT(12)", "2049", 2049),
    ("BIT(40)", "1099511627775", 2**40 - 1),
    ("BIT(64)", "18446744073709551615", 2**64 - 1),
    ("FLOAT", "1.5", 1.5),
    ("DOUBLE", "0.1", 0.1),
    ("DECIMAL(28,10)", "123456789012345678.0123456789", Decimal("123456789012345678.0123456789")),
    ("DATE", "'2024-02-29'", date(2024, 2, 29)),
    ("CHAR(2)", "'añ'", "añ"),
    ("VARCHAR(9)", "'湖 😀'", "湖 😀"),
    ("TEXT", "'long'", "long"),
    ("JSON", "'[1]'", "[1]"),
    ("ENUM('a','b')", "'b'", "b"),
    ("SET('a','b')", "'a,b'", "a,b"),
    ("TIME", "'12:34:56'", "12:34:56"),
    ("BINARY(2)", "x'00ff'", b"\x00\xff"),
    ("VARBINARY(4)", "x'80'", b"\x80"),
    ("BLOB", "x'0001'", b"\x00\x01"),
    ("DATETIME(6)", "'2024-02-29 12:34:56.789012'", datetime(2024, 2, 29, 12, 34, 56, 789012)),
    ("TIMESTAMP(3)", "'2024-02-29 01:02:03.400'", datetime(2024, 2, 29, 1, 2, 3, 400000)),
]
EXPECTED = {kind: value for kind, _, value in COLUMNS}


@pytest.fixture(scope="module")
def owner(module_server, metastore):
    """Row 1 of `every_type` has every value, and row 2 is all NULL."""
    with module_server.connect() as client:
        set_target(client, client.create_hms_catalog(metastore.uri, SOCKET_TIMEOUT=60_000_000))
        database = client.use_fresh_database("readers")
        columns = ", ".join(f"c{i} {kind} NULL" for i, kind in enumerate(EXPECTED))
        client.run(
            f"CREATE TABLE every_type (id INT, {columns})",
            f"INSERT INTO every_type VALUES (1, {', '.join(text for _, text, _ in COLUMNS)})",
            "INSERT INTO every_type (id) VALUES (2)",
        )
        client.execute("CREATE USER reader IDENTIFIED BY %s", PASSWORD)
        client.execute(f"GRANT SELECT ON {database}.* TO reader")
        yield client


def read(spark, owner, table, password=PASSWORD):
    reader = spark.read.option("user", "reader").option("password", password)
    return reader.table(f"{owner.database}.{table}")


def by_type(row):
    return dict(zip(EXPECTED, list(row)[1:], strict=True))


def test_spark_reads_every_type(spark, owner):
    full, empty = sorted(read(spark, owner, "every_type").collect(), key=lambda row: row.id)
    assert by_type(full) == EXPECTED
    assert set(by_type(empty).values()) == {None}


def test_spark_reads_the_same_instant_whatever_the_servers_zone(spark, owner):
    owner.execute("SET GLOBAL time_zone = '+08:00'")
    try:
        row = read(spark, owner, "every_type").where("id = 1").first()
    finally:
        owner.execute("SET GLOBAL time_zone = DEFAULT")
    assert by_type(row) == EXPECTED


def test_spark_reads_times_that_are_no_time_of_day(spark, owner):
    times = ["-838:59:59", "-00:00:01", "25:00:00"]
    owner.execute("CREATE TABLE spans (t TIME)")
    owner.execute("INSERT INTO spans VALUES (%s), (%s), (%s)", *times)
    assert sorted(row.t for row in read(spark, owner, "spans").collect()) == sorted(times)


def test_spark_pushes_filters_down_and_sees_live_rows(spark, owner):
    owner.run(
        "CREATE TABLE live (id INT, city VARCHAR(9), day DATE)",
        "INSERT INTO live VALUES (1, 'Oslo', '2024-01-01'), (2, 'Os_o', '2024-01-02')",
    )
    wanted = "id > 1 AND city LIKE 'Os%' AND day IN (DATE '2024-01-02', DATE '2024-01-03')"
    found = read(spark, owner, "live").where(wanted).select("id")
    plan = found._explain_string(mode="formatted")
    # A star marks a filter that Spark leaves wholly to the source.
    for pushed in ["*GreaterThan(id,1)", "*StringStartsWith(city,Os)", "*In(day"]:
        assert pushed in plan
    assert [row.id for row in found.collect()] == [2]
    owner.execute("INSERT INTO live VALUES (3, 'Osaka', '2024-01-03'), (4, 'oslo', '2024-01-03')")
    assert sorted(row.id for row in found.collect()) == [2, 3]


def test_spark_gets_an_error_without_the_password(spark, owner):
    table = unique()
    owner.execute(f"CREATE TABLE {table} (a INT)")
    with pytest.raises(Exception, match="Access denied"):
        read(spark, owner, table, password="wrong").collect()


def test_an_engine_that_reads_files_gets_an_error(spark, owner, hms):
    """Without the provider, Spark reads the entry as Hive does."""
    entry = hms.get_table(owner.database, "every_type")
    entry.tableName = unique()
    del entry.parameters["spark.sql.sources.provider"]
    hms.create_table(entry)
    with pytest.raises(Exception, match="ReadThroughJdbc"):
        spark.table(f"{owner.database}.{entry.tableName}").collect()


def test_daft_reads_every_type(owner, hms):
    # Importing Daft takes a second, which other tests should not pay.
    import daft

    options = hms.get_table(owner.database, "every_type").sd.serdeInfo.parameters
    address = re.match(r"jdbc:mysql://([^?]*)", options["url"])[1]
    url = f"mysql://reader:{quote(PASSWORD)}@{address}"
    frame = daft.read_sql(f"SELECT * FROM {options['dbtable']}", url)
    full, empty = frame.sort("id").to_pylist()
    found = by_type(full.values())
    # Daft gives BIT as bytes and TIME as a time, as it does from MariaDB.
    found |= {kind: int.from_bytes(found[kind]) for kind in found if kind.startswith("BIT")}
    found["TIME"] = found["TIME"].isoformat()
    assert found == EXPECTED
    assert set(by_type(empty.values()).values()) == {None}
    assert frame.where(daft.col("id") > 1).select("id").to_pydict() == {"id": [2]}
