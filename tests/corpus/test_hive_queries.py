"""Queries of Apache Hive 1.2's test suite in $CORPUS/hive-queries, against Hive's rows."""

import json
import os
import re
import shutil
from pathlib import Path

import pymysql
import pytest

from tests.hiveql.printing import printed_rows

FOLDER = Path(os.environ["CORPUS"], "hive-queries")
CASES = json.loads((FOLDER / "expected.json").read_text())
LEAST_PASSING = 0.95

# Part of a query's text, and why its rows are not Hive 1.2's. Each must still be a miss.
MISSES = {
    "1E99BD": "A decimal literal of over 38 digits is an error in Tarn, and NULL in Hive.",
}


@pytest.fixture(scope="module")
def hive(lake, tmp_path_factory):
    folder = tmp_path_factory.mktemp("src")
    shutil.copy(FOLDER / "kv1.txt", folder)
    lake.run(
        "SET sql_dialect = 'hive'",
        f"CREATE EXTERNAL TABLE src (key STRING, value STRING) LOCATION '{folder}'",
    )
    return lake


def cell(text):
    """Hive 1.2 reads 1.0 as a double and Hive 3 as a decimal, so numbers compare by value."""
    return text.removesuffix(".0") if re.fullmatch(r"-?\d+\.0", text) else text


def comparable(lines, sql):
    rows = [[cell(text) for text in line.split("\t")] for line in lines]
    last_query = sql[sql.rfind(")") + 1 :].lower()
    if re.search(r"\b(order|sort)\s+by\b", last_query):
        return rows
    return sorted(rows)


def passes(hive, case):
    try:
        actual = printed_rows(hive, case["sql"])
    except pymysql.MySQLError:
        return False
    if case["sorted_by_harness"]:
        return comparable(actual, "") == comparable(case["rows"], "")
    return comparable(actual, case["sql"]) == comparable(case["rows"], case["sql"])


def reason_for_missing(case):
    return next((reason for text, reason in MISSES.items() if text in case["sql"]), None)


@pytest.mark.parametrize("case", CASES, ids=[case["source"] for case in CASES])
def test_query(hive, case):
    if reason_for_missing(case):
        assert not passes(hive, case), "it passes now: take it out of MISSES"
    else:
        assert passes(hive, case), (
            case["sql"],
            printed_rows(hive, case["sql"])[:3],
            case["rows"][:3],
        )


def test_enough_pass():
    misses = [case for case in CASES if reason_for_missing(case)]
    assert 1 - len(misses) / len(CASES) >= LEAST_PASSING
