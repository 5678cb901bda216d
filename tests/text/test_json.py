"""JsonSerDe tables."""

from datetime import datetime
from decimal import Decimal

import pytest

from tests.text.tables import JSON, decoded_spark_rows


def test_reads_what_spark_wrote(table_of, spark):
    query = """SELECT id, id % 2 = 0 AS even, id / 7 AS real,
        id + 12345678901234567890.0123456789BD AS exact, DATE'1960-01-01' + CAST(id AS int) AS day,
        timestamp_millis(id * 1234567) AS time, CAST(repeat('é', id % 5) AS binary) AS bytes,
        concat('"\\n\\\\ 1 😀', nullif(id, 5)) AS text, sequence(0, id % 6) AS numbers,
        map(concat('k', id), array(named_struct('s', repeat('x', id % 30), 'n', nullif(id, 3)),
                                   NULL)) AS deep
        FROM range(0, 3000, 1, 1)"""
    frame = spark.sql(query)
    formats = {"timestamp.formats": "yyyy-MM-dd'T'HH:mm:ss.SSS'Z'"}
    table = table_of(JSON, dict(frame.dtypes), {}, formats)
    frame.write.mode("append").json(str(table.folder), compression="gzip")
    assert table.rows() == decoded_spark_rows(spark, query)


def test_agrees_with_hives_own_serde(table_of, spark):
    columns = {"n": "int", "s": "string", "d": "decimal(5,2)", "t": "timestamp", "b": "boolean"}
    columns |= {"a": "array<double>", "m": "map<int,string>", "r": "struct<x:date,v:varchar(2)>"}
    content = r"""{"n":-1,"s":"é\n\u00e9","d":1.005,"t":"2024-01-02 03:04:05.678","b":true}
{"s":1.50,"d":"7","a":[1,2.5e3,null],"m":{"1":"x"},"r":{"x":"2024-02-29","v":"abc"}}
{"_col0":3,"other":{"deep":[1]},"s":null,"d":1e9,"a":[],"m":{},"r":{}}
{}
"""
    table = table_of(JSON, columns, content)
    expected = table.spark_rows(spark)
    assert table.rows("n, s, d, t, b, a") == [row[:6] for row in expected]
    assert table.rows("m[1], r.x, r.v") == decoded_spark_rows(
        spark, f"SELECT try_element_at(m, 1) e, r.x, r.v FROM {table}"
    )


def test_names_missing_members_and_blank_lines(table_of):
    columns = {"id": "int", "addr": "struct<city:string>"}
    content = '{"ID":1,"Addr":{"City":"x","zip":9},"more":[]}\n\n {"id":null} \n{"_col0":3}\n'
    expected = [(1, {"city": "x"}), (None, None), (3, None)]
    assert table_of(JSON, columns, content).rows() == expected
    table = table_of(JSON, columns, content, {"text.null.empty.line": "true"})
    assert table.column("id") == [1, None, None, 3]


@pytest.mark.parametrize(
    ("kind", "written", "value"),
    [
        ("int", '"12"', 12),
        ("int", "1e3", 1000),
        ("int", "-1.9", -1),
        ("decimal(38,0)", "9" * 38, Decimal("9" * 38)),
        ("decimal(3,1)", "100", None),
        ("string", "1.50", "1.50"),
        ("string", '{"a": [1.10, "2", -3e400, true]}', '{"a":[1.10,"2",-3e400,true]}'),
        ("string", b'"a\\u0000\xff"', "a\0\ufffd"),
        ("varchar(2)", '"日本語"', "日本"),
        ("timestamp", '"2024-01-02 03:04:05"', datetime(2024, 1, 2, 3, 4, 5)),
        ("map<int,int>", '{"1": 2}', {"1": 2}),
    ],
)
def test_values(table_of, kind, written, value):
    written = written.encode() if isinstance(written, str) else written
    assert table_of(JSON, {"v": kind}, b'{"v":%s}' % written).column() == [value]


def test_a_value_of_another_type_fails_the_queries_that_use_it(table_of):
    table = table_of(JSON, {"n": "int", "a": "array<int>", "s": "string"}, "")
    table.fill('{"n":"zz","a":7,"s":"fine"}')
    table.assert_fails(11047, "'n'", "zz", str(table.folder), selection="n")
    table.assert_fails(11047, "'a'", "array<int>", selection="a")
    assert table.column("s") == ["fine"]


def test_a_malformed_line_is_an_error(table_of):
    table = table_of(JSON, {"n": "int"}, "")
    for line in ['{"n":1', '{"n":"1', '{"n":1.}', '{"n":1-2}', "[1]", '{"n":1}{}', "[" * 100_000]:
        table.fill({"bad.json": '{"n":1}\n' + line})
        table.assert_fails(11018, "bad.json", selection="count(*)")
