"""Connector/J and Node's mysql2."""

import json
import os
import subprocess
from pathlib import Path

from tests.bed.support import CACHE, LOOPBACK

HERE = Path(__file__).parent

JDBC_OPTIONS = [
    "useInformationSchema=true&useServerPrepStmts=true&emulateUnsupportedPstmts=false",
    "useInformationSchema=false",
    "useCursorFetch=true",
]


def output_of(*command, **options):
    result = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_connector_j(place):
    [jar] = CACHE.glob("jars/spark/mysql-connector-j-*.jar")
    address = f"jdbc:mysql://{LOOPBACK}:{place.port}/{place.database}?user={place.user}"
    java = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", jar, HERE / "Browse.java"]
    output = output_of(*java, *(f"{address}&{options}" for options in JDBC_OPTIONS))
    reports = output.strip().split("\n\n")
    is_local = place.kind == "local"
    # Iceberg's strings have no length.
    name = "MEDIUMTEXT 16777215" if place.kind == "iceberg" else "VARCHAR 20"
    for options, report in zip(JDBC_OPTIONS, reports, strict=True):
        told = dict(line.split("=", 1) for line in report.split("\n"))
        assert place.database in told.pop("catalogs").split("|")
        assert "RLIKE" in told.pop("keywords")
        assert told.pop("user").startswith(place.user)
        indexes = {"PRIMARY id", "by_name name", "by_day born", "by_day score"}
        assert set(told.pop("indexes").split("|")) == (indexes if is_local else {""})
        assert told == {
            "tables": "people TABLE",
            "columns": f"id INT 10|name {name}|score DECIMAL 6|born DATE 10|seen DATETIME 26",
            "primary": "id" if is_local else "",
            "row identifier": "id" if is_local else "",
            "described": "DECIMAL",
            "row": "1 1.50 1990-01-31 2024-02-29 01:02:03.000004",
        } | dict.fromkeys(["imported", "exported", "versions", "procedures", "functions"], ""), (
            options
        )


def test_mysql2(place):
    output = output_of(
        *("node", HERE / "browse.js", LOOPBACK, str(place.port), place.user, place.database),
        env=os.environ | {"NODE_PATH": str(CACHE / "node" / "node_modules")},
    )
    row = {"id": 1, "name": "Åsa", "score": "1.50", "born": "1990-01-31"}
    row["seen"] = "2024-02-29 01:02:03.000004"
    assert json.loads(output) == {
        "text": [row],
        "binary": [row],
        "missing": "ER_NO_SUCH_TABLE",
        "tables": ["people"] * 5,
    }
