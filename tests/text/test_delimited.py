"""LazySimpleSerDe, MultiDelimitSerDe and OpenCSV. Spark reads through Hive 2.3's own SerDes."""

import random
from datetime import date, datetime

import pytest

from tests.text.tables import (
    COMMAS,
    CSV,
    MULTI_DELIMIT,
    TEXT,
    decoded_rows,
    decoded_spark_rows,
)

PAIR = {"a": "string", "b": "string"}

CELLS = [
    *["", " ", "zz", "\\N", "NULL", "null", "true", "FALSE", "t", "0", "-0", "+7", "007", " 1"],
    *["1 ", "-", "+", ".", "-.", "1.", ".5", "-.5", "1.9", "-1.9", "1.5x", "1.2.3", "1e3", "1E-2"],
    *["1e", "1d", "2.5f", "0x10", "inf", "nan", "127", "128", "-128", "-129", "32768", "0.1"],
    *["2147483647", "2147483648", "-2147483648", "9223372036854775807", "9223372036854775808"],
    *["-9223372036854775808", "0000000000000000000000012", "18446744073709551617", "999.995"],
    *["999.994", "0.005", "-0.005", "12345678901234567890.0123456789", "0.30000000000000004"],
    *["123456.7", "16777217", "2024-02-29", "2024-2-9", "2024-13-01", "1969-12-31", "01/02/2024"],
    *[
        "2024-02-29 23:59:59",
        "1969-12-31 23:59:59.5",
        "2024-01-02 03:04:05.123456789",
        "日本語です",
    ],
    *["ab  ", "abc  d"],
]


def test_every_cell_in_every_type_reads_as_in_hive(table_of, spark):
    types = ["float", "double", "boolean", "tinyint", "smallint", "int", "bigint", "decimal(5,2)"]
    types += ["decimal(12,0)", "decimal(38,10)", "string", "varchar(3)"]
    columns = {f"c{i}": kind for i, kind in enumerate(types)}
    lines = ["\x01".join([cell] * len(types)) for cell in CELLS]
    table = table_of(TEXT, columns, "\n".join(lines))
    for cell, ours, hives in zip(CELLS, table.rows(), table.spark_rows(spark), strict=True):
        assert ours[1:] == hives[1:], cell
        assert ours[0] == (hives[0] and pytest.approx(hives[0], rel=1e-5)), cell


def test_times_read_as_in_hive(table_of, spark):
    days = ["2024-02-29", "2024-2-9", "1969-12-31", "2024-13-01", "20240101", "24-01-01", "zz", ""]
    clocks = [" 23:59:59", " 03:04:05.1", " 00:00:00.123456789", " 03:04:xx"]
    lines = [f"{day},{day}{clock}" for day in days for clock in clocks if day != "2024-13-01"]
    table = table_of(TEXT, {"d": "date", "t": "timestamp"}, "\n".join(lines), COMMAS)
    assert table.rows() == table.spark_rows(spark)


def test_times_that_hive_versions_differ_on(table_of):
    lines = "2024-01-02 03:04:05,2024-01-02\n2023-02-30,2024-01-02T03:04:05\n,2024-01-02 25:00:00"
    assert table_of(TEXT, {"d": "date", "t": "timestamp"}, lines, COMMAS).rows() == [
        (date(2024, 1, 2), datetime(2024, 1, 2)),
        (None, datetime(2024, 1, 2, 3, 4, 5)),
        (None, None),
    ]


def test_special_doubles_and_padded_chars(table_of):
    table = table_of(TEXT, {"x": "double", "c": "char(3)"}, "NaN,a  \n-Infinity,ab cd", COMMAS)
    assert table.rows("x > 1e308, x < -1e308, c") == [(1, 0, "a"), (0, 1, "ab")]


def test_reads_every_type_that_spark_wrote(spark, lake, name):
    spark.sql(
        f"""CREATE TABLE {name} STORED AS TEXTFILE AS SELECT id, id % 2 = 0 AS even, id / 7 AS real,
            CAST(id / 8 AS decimal(20, 3)) AS exact, DATE'1960-01-01' + CAST(id AS int) AS day,
            timestamp_micros(id * 123456789) AS time, CAST(repeat('é', id % 5) AS binary) AS bytes,
            IF(id % 9 = 0, NULL, sequence(0, id % 6)) AS numbers,
            map(concat('k', id), array(named_struct('s', repeat('x', id % 30), 'n', nullif(id, 3)),
                                       NULL)) AS deep
            FROM range(0, 5000, 1, 1)"""
    )
    query = f"SELECT * FROM {name} ORDER BY id"
    assert decoded_rows(lake, query) == decoded_spark_rows(spark, query)


def test_short_rows_long_rows_and_bad_cells(table_of, spark):
    table = table_of(TEXT, {"n": "int", "s": "string"}, "1\n2,b,extra\nzz,c\n\n3,\n", COMMAS)
    expected = [(1, None), (2, "b"), (None, "c"), (None, None), (3, "")]
    assert table.rows() == table.spark_rows(spark) == expected
    assert table.column("s") == [row[1] for row in expected]


@pytest.mark.parametrize(
    ("serde", "line", "row"),
    [
        (
            COMMAS | {"escape.delim": "\\", "serialization.null.format": "NA"},
            r"a\,b,NA",
            ("a,b", None),
        ),
        (COMMAS | {"escape.delim": "\\"}, r"a\nb\\,\N", ("a\nb\\", None)),
        (COMMAS | {"serialization.null.format": ""}, r",\N", (None, r"\N")),
        (COMMAS | {"serialization.last.column.takes.rest": "TRUE"}, "a,b,c", ("a", "b,c")),
        (COMMAS | {"serialization.encoding": "GBK"}, "中文,表".encode("gbk"), ("中文", "表")),
        (COMMAS | {"serialization.encoding": "windows-1252"}, b"\x80\x81,\xe9", ("€\ufffd", "é")),
        (COMMAS, b"a\xff\xfeb,\xe4\xb8", ("a\ufffd\ufffdb", "\ufffd")),
        ({"field.delim": "9"}, "a9\tb", ("a9", "b")),
        ({"field.delim": "-2"}, b"a\xfeb", ("a", "b")),
        ({"field.delim": "\0"}, "a\0b", ("a", "b")),
        ({"field.delim": "§"}, "a§b", ("a\ufffd", "b")),
        ({"field.delim": "||"}, "a||b", ("a", "")),
        ({"serialization.format": "|"}, "a|b", ("a", "b")),
    ],
)
def test_properties(table_of, spark, serde, line, row):
    table = table_of(TEXT, PAIR, line, serde)
    hives = decoded_spark_rows(
        spark, f"SELECT make_valid_utf8(a) AS a, make_valid_utf8(b) AS b FROM {table}"
    )
    assert table.rows() == hives == [row]


def random_lines(pieces, count, longest):
    generator = random.Random(4)
    lines = (
        "".join(generator.choices(pieces, k=generator.randrange(longest))) for _ in range(count)
    )
    return "\n".join(lines) + "\n"


def test_random_nested_cells_read_as_in_hive(table_of, spark):
    columns = {
        "a": "array<string>",
        "m": "map<string,int>",
        "s": "struct<x:int,y:array<string>>",
        "d": "map<string,array<int>>",
    }
    serde = COMMAS | {"colelction.delim": "|", "mapkey.delim": ":", "escape.delim": "^"}
    pieces = [",", ",", "|", "|", ":", ":", "\x04", "1", "2", "a", "é", "^|", "^,", "^^", "\\N"]
    table = table_of(TEXT, columns, random_lines(pieces, 3000, 30), serde)
    assert table.rows() == table.spark_rows(spark)


def test_map_keys_compare_as_values(table_of):
    serde = COMMAS | {"collection.delim": "|", "mapkey.delim": ":"}
    table = table_of(TEXT, {"m": "map<int,string>"}, "1:a|01:b|zz:c|2", serde)
    assert table.column() == [{"1": "a", "2": None}]


def test_instants(table_of):
    content = "2024-01-02 08:00:00.0 Asia/Shanghai\n2024-01-02 00:00:00\n2024-01-02 00:00:00 Mars"
    table = table_of(TEXT, {"t": "timestamp with local time zone"}, content)
    assert table.column() == [datetime(2024, 1, 2), datetime(2024, 1, 2), None]


def test_booleans_and_binary(table_of):
    columns = {"b": "boolean", "x": "binary"}
    content = "T,aGk=\n0,aGk\nyes,h i!"
    serde = COMMAS | {"hive.lazysimple.extended_boolean_literal": "true"}
    assert table_of(TEXT, columns, content, serde).rows() == [
        (1, b"hi"),
        (0, b"hi"),
        (None, b"h i!"),
    ]
    serde = COMMAS | {"hive.serialization.decode.binary.as.base64": "false"}
    assert table_of(TEXT, columns, content, serde).rows()[0] == (None, b"aGk=")


def test_timestamp_formats(table_of, spark):
    serde = {"timestamp.formats": r"yyyy-MM-dd'T'HH:mm:ss.SSS'Z',millis,MMM d\, yyyy,yyyyMMddHH"}
    lines = ["2024-01-02T03:04:05.600Z", "1700000000123", "Feb 9, 2024", "2024-01-02 03:04:05", "x"]
    table = table_of(TEXT, {"t": "timestamp"}, "\n".join(lines), serde)
    assert table.rows() == table.spark_rows(spark)
    assert table.column()[2] == datetime(2024, 2, 9)


def test_multiple_character_delimiter(table_of, spark):
    content = "1@@a@b@@x\x02y\n2@@@\n\\N@@\\N@@\n3"
    columns = {"n": "int", "s": "string", "a": "array<string>"}
    table = table_of(MULTI_DELIMIT, columns, content, {"field.delim": "@@"})
    expected = [(1, "a@b", ["x", "y"]), (2, "@", None), (None, None, []), (3, None, None)]
    assert table.rows() == table.spark_rows(spark) == expected
    # Hive 2.3 leaves extra cells in the last column, behind a byte of its own.
    assert table.fill("1@@a@@x@@extra").rows() == [(1, "a", ["x"])]


@pytest.mark.parametrize("serde", [{}, {"quoteChar": '"', "escapeChar": '"'}])
def test_open_csv(table_of, spark, serde):
    table = table_of(CSV, PAIR, '1,"a,b"\n2,"say ""hi"""\n\\N,\n3\n\n4,"open', serde)
    expected = [("1", "a,b"), ("2", 'say "hi"'), ("N", ""), ("3", None), (None, None), ("4", None)]
    assert table.rows() == table.spark_rows(spark) == expected


@pytest.mark.parametrize(
    "serde", [{}, {"separatorChar": "é", "quoteChar": "'", "escapeChar": ","}], ids=["usual", "odd"]
)
def test_random_csv_reads_as_in_hive(table_of, spark, serde):
    pieces = [",", ",", '"', '"', "'", "'", "\\", " ", "a", "é", "è", '"long, and quoted"']
    table = table_of(CSV, PAIR | {"c": "string"}, random_lines(pieces, 5000, 16), serde)
    assert table.rows() == table.spark_rows(spark)


def test_open_csv_without_quoting(table_of, spark):
    table = table_of(CSV, PAIR, '"a,\\b"', {"quoteChar": "\0", "escapeChar": "\0"})
    assert table.rows() == table.spark_rows(spark) == [('"a', '\\b"')]


def test_open_csv_with_declared_types(table_of):
    table = table_of(CSV, {"n": "int", "a": "array<int>"}, '"1",2\nzz,3')
    assert table.column("n") == [1, None]
    table.assert_fails(11047, "'a'", "OpenCSV")


@pytest.mark.parametrize(
    ("stored_as", "key", "value"),
    [
        (TEXT, "serialization.encoding", "UTF-16"),
        (TEXT, "serialization.encoding", "no-such"),
        (TEXT, "timestamp.formats", "yyyy-ww"),
        (TEXT, "line.delim", ";"),
        (TEXT, "textinputformat.record.delimiter", "|"),
        (TEXT, "skip.header.line.count", "one"),
        (MULTI_DELIMIT, "field.delim", ""),
        (CSV, "quoteChar", ","),
    ],
)
def test_a_property_that_is_not_honoured_is_refused(table_of, stored_as, key, value):
    table_of(stored_as, PAIR, "a,b", {key: value}).assert_fails(1235, key)
