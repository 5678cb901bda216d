"""HiveQL against Spark with ANSI mode off, wherever Spark follows Hive."""

import json
import math
import re
import struct
from datetime import date
from decimal import Decimal

import pytest
from pymysql.constants import FIELD_TYPE

from tests.hiveql.queries import QUERIES, TABLE
from tests.hiveql.recorded import CASES

pytestmark = pytest.mark.slow

# Patterns for the recorded expressions that Spark cannot run.
ONLY_HIVE = re.compile(
    r"hash\(|mask|floor_|sort_array_by|index\(a|field\(|interval_|BD|aes_|md5\(1|greatest\(1,'"
    r"|trunc\(-?\d|from_utc_timestamp\(1|add_months.*HH|qq|1\.2345678901234567890|4pyT|like 'a..b"
    r"|^-?interval(?!.*(date|>))|^(day|hour|month)\((interval|date.* - )|' - (date|timestamp)"
)
# Those on which it departs from Hive in ways that Tarn follows in a view of Spark's...
AMENDED = re.compile(
    r"1\.50 as decimal\(10,4\)\)( as string|,)|true = 'true'|300\.5 as|890 as bigint|' as boolean"
    r"|true as (string|varchar)|concat\(true|\(1 as timestamp|date '2020-01-01' \+ interval '1' day"
    r"|day \+ date|array_contains\(array\(1,null|'a',null\),'b'|sqrt\(-1|log\((1|0\.5),"
    r"|greatest\(1,n|\(x\)\?b|^(add_months|last_day|next_day)"
    r"|trunc\('.*YEAR|struct\('A'|like 'a....b"
    r"|'abcdef' as|0\.1 as float\) = 0\.1$|HTTP:|s3:|2014-13"
)
# ...and those that are then refused, or are corners in which Tarn keeps to Hive.
UNLIKE = re.compile(
    r"^\+'3'|'inf'|float\) as decimal|true as timestamp|'20-01-02'|05\+08:00' as|split\('abc',''"
    r"|a:2,,|pmod\(7,-3|hex\(1\.5|ascii|locate\('','abc',5|soundex\('(123|é)|base64\(cast|rlike ''"
    r"""|\$\.a\.b'|\{'a'|\$\.\[0|'Q'\)|13-32|/a b/|lpad\('a',3,''|printf\('%s %s"""
)


@pytest.fixture(scope="module")
def spark_as_hive(spark):
    spark.conf.set("spark.sql.ansi.enabled", "false")
    spark.conf.set("spark.sql.legacy.timeParserPolicy", "LEGACY")
    spark.conf.set("spark.sql.mapKeyDedupPolicy", "LAST_WIN")
    spark.sql(f"CREATE TABLE t STORED AS PARQUET AS SELECT /*+ COALESCE(1) */ * FROM ({TABLE})")
    return spark


def rounded(number):
    """Spark's driver widens a FLOAT, and the last digit of a function such as log may differ."""
    if isinstance(number, float) and math.isfinite(number):
        is_float = abs(number) < 1e38 and struct.unpack("f", struct.pack("f", number))[0] == number
        return float(f"{number:.{7 if is_float and number % 1 else 15}g}")
    return number


def plain(value):
    """A value of either driver, with nested ones as JSON has them."""
    if hasattr(value, "asDict"):
        value = value.asDict()
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [str(item) if isinstance(item, date) else plain(item) for item in value]
    if isinstance(value, float | Decimal | int):
        return str(value) if math.isnan(value) else rounded(value)
    return bytes(value) if isinstance(value, bytearray) else value


def tarn_rows(client, sql):
    cursor = client.cursor(sql)
    nested = [column[1] == FIELD_TYPE.JSON for column in cursor.description]
    return [
        [
            plain(json.loads(v) if is_json and v else v)
            for v, is_json in zip(row, nested, strict=True)
        ]
        for row in cursor.fetchall()
    ]


def spark_rows(spark, sql):
    return [[plain(value) for value in row] for row in spark.sql(sql).collect()]


def expressions_without(*patterns):
    texts = [case.expression for case in CASES]
    return [text for text in texts if not any(pattern.search(text) for pattern in patterns)]


def select(expressions):
    return "SELECT " + ", ".join(f"{text} AS c{i}" for i, text in enumerate(expressions))


def differences(expressions, ours, theirs):
    return [row for row in zip(expressions, *ours, *theirs, strict=True) if row[1] != row[2]]


def test_functions(spark_as_hive, hive_lake):
    expressions = expressions_without(ONLY_HIVE, AMENDED, UNLIKE)
    assert len(expressions) > 380
    sql = select(expressions)
    assert differences(expressions, tarn_rows(hive_lake, sql), spark_rows(spark_as_hive, sql)) == []


def test_a_view_of_sparks_has_sparks_meaning(spark_as_hive, lake, name):
    expressions = [text for text in expressions_without(ONLY_HIVE, UNLIKE) if AMENDED.search(text)]
    assert len(expressions) > 30
    spark_as_hive.sql(f"CREATE VIEW {name} AS {select(expressions)}")
    sql = f"SELECT * FROM {name}"
    assert differences(expressions, tarn_rows(lake, sql), spark_rows(spark_as_hive, sql)) == []


@pytest.mark.parametrize("sql", QUERIES)
def test_queries(spark_as_hive, hive_lake, sql):
    ours, theirs = tarn_rows(hive_lake, sql), spark_rows(spark_as_hive, sql)
    assert ours
    assert sorted(ours, key=repr) == sorted(theirs, key=repr)
