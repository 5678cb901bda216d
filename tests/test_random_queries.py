"""Random queries give MariaDB's rows and result types. QUERY_SEEDS=n runs more of them."""

import os
from collections import Counter
from random import Random

import pymysql
import pytest
from pymysql.constants import FIELD_TYPE

from tests.random_queries import QueryMaker, table_statements

QUERIES_PER_SEED = 100

# MariaDB narrows a computed integer to INT where its digits allow; MySQL keeps BIGINT.
SAME_TYPE = {FIELD_TYPE.LONG: FIELD_TYPE.LONGLONG}


def answer(client, sql):
    cursor = client.cursor(sql)
    columns = [
        (name, SAME_TYPE.get(code, code), scale if code == FIELD_TYPE.NEWDECIMAL else None)
        for name, code, _, _, _, scale, _ in cursor.description
    ]
    return columns, Counter(cursor.fetchall())


@pytest.mark.parametrize("seed", range(int(os.environ.get("QUERY_SEEDS", "4"))))
def test_random_queries_agree_with_mariadb(db, mariadb, seed):
    random = Random(seed)
    mariadb.use_fresh_database()
    for statement in table_statements(random):
        db.execute(statement)
        mariadb.execute(statement)
    with_rows = 0
    for _ in range(QUERIES_PER_SEED):
        sql = QueryMaker(random).statement()
        try:
            expected = answer(mariadb, sql)
        except pymysql.NotSupportedError:
            continue
        assert answer(db, sql) == expected, sql
        with_rows += bool(expected[1])
    assert with_rows > QUERIES_PER_SEED / 2
