"""Comparisons of Tarn's rows with Spark's."""

import json
import re
from collections import Counter

from pymysql.constants import FIELD_TYPE


def _plain(value):
    """A value of Spark's, as JSON would hold it if it is nested."""
    if hasattr(value, "asDict"):
        value = value.asDict()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, bytearray):
        return bytes(value)
    return value


def _hashable(value):
    return json.dumps(value, sort_keys=True) if isinstance(value, dict | list) else value


def spark_bag(spark, sql):
    """The rows in no order."""
    rows = spark.sql(sql).collect()
    return Counter(tuple(_hashable(_plain(value)) for value in row) for row in rows)


def tarn_bag(client, sql):
    cursor = client.cursor(sql)
    nested = [column[1] == FIELD_TYPE.JSON for column in cursor.description]
    return Counter(
        tuple(
            _hashable(json.loads(value)) if is_nested and value is not None else value
            for value, is_nested in zip(row, nested, strict=True)
        )
        for row in cursor.fetchall()
    )


def either_way(client, sql):
    """The sorted rows, which must be the same with pruning on and off."""
    client.execute("SET enable_pruning = OFF")
    try:
        unpruned = sorted(client.rows(sql), key=repr)
    finally:
        client.execute("SET enable_pruning = ON")
    assert sorted(client.rows(sql), key=repr) == unpruned, sql
    return unpruned


def kept(client, sql, what="files"):
    """How many files or manifests EXPLAIN says that the query reads."""
    plan = "\n".join(client.column(f"EXPLAIN {sql}"))
    return int(re.search(rf"(?<!delete ){what} (\d+) kept", plan)[1])


class SparkTable:
    """A table that Spark writes. In statements, {t} stands for it."""

    def __init__(self, spark, lake, name, database=None):
        self.spark, self.lake, self.name = spark, lake, name
        self.in_spark = f"{database or 'iceberg.' + lake.database}.{name}"

    def create(self, columns, partitioned_by=None, version=2, **properties):
        settings = {"format-version": version} | properties
        if version > 1:
            settings |= {f"write.{kind}.mode": "merge-on-read" for kind in ("delete", "update")}
        listed = ", ".join(f"'{key}' = '{value}'" for key, value in settings.items())
        partitioning = f"PARTITIONED BY ({partitioned_by})" if partitioned_by else ""
        return self.run(
            f"CREATE TABLE {{t}} ({columns}) USING iceberg {partitioning} TBLPROPERTIES ({listed})"
        )

    def run(self, *statements):
        for statement in statements:
            self.spark.sql(statement.replace("{t}", self.in_spark))
        return self

    def set(self, key, value):
        return self.run(f"ALTER TABLE {{t}} SET TBLPROPERTIES ('{key}' = '{value}')")

    def check(self, sql="SELECT * FROM {t}"):
        """Both engines must give the same rows, which are returned."""
        expected = spark_bag(self.spark, sql.replace("{t}", self.in_spark))
        assert tarn_bag(self.lake, sql.replace("{t}", self.name)) == expected, sql
        return expected

    def snapshots(self):
        query = f"SELECT snapshot_id FROM {self.in_spark}.snapshots ORDER BY committed_at"
        return [row[0] for row in self.spark.sql(query).collect()]

    def check_every_snapshot(self, columns="*"):
        for snapshot in self.snapshots():
            rows = self.check(f"SELECT {columns} FROM {{t}} VERSION AS OF {snapshot}")
            count = f"SELECT COUNT(*) FROM {self.name} VERSION AS OF {snapshot}"
            assert self.lake.one(count) == rows.total()

    def check_filters(self, filters, key="id"):
        """Spark evaluates the filters on every row, so its own pruning has no say."""
        truths = ", ".join(f"({text}) AS f{place}" for place, text in enumerate(filters))
        rows = self.spark.sql(f"SELECT {key}, {truths} FROM {self.in_spark}").collect()
        for place, text in enumerate(filters, 1):
            expected = sorted(((row[0],) for row in rows if row[place]), key=repr)
            found = either_way(self.lake, f"SELECT {key} FROM {self.name} WHERE {text}")
            assert found == expected, text
