"""Other engines' Iceberg tables in $CORPUS: their row counts, and their tests' queries and rows."""

import json
import math
import os
import re
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path

import pytest

from tests.bed.support import unique
from tests.bed.tarn import TarnServer
from tests.corpus import iceberg_exceptions as exceptions

CORPUS = Path(os.environ["CORPUS"])
TABLES = {table["dir"]: table for table in json.loads((CORPUS / "iceberg-tables.json").read_text())}
IMPALA, DUCKDB = (
    json.loads((CORPUS / source / "expected.json").read_text())
    for source in ("impala", "duckdb-iceberg")
)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("iceberg")
    (folder / "warehouse").mkdir()
    with TarnServer(folder, [CORPUS, folder / "warehouse"]) as server, server.connect() as client:
        client.run(
            "CREATE EXTERNAL CATALOG corpus "
            f"PROPERTIES (TYPE = 'tarn', WAREHOUSE = 'file:{folder}/warehouse')",
            "SET CATALOG corpus",
        )
        client.use_fresh_database()
        yield client


def register(client, folder, file=None):
    """Always relocated: the recorded locations are only names."""
    name = unique()
    path = CORPUS / folder / "metadata" / (file or TABLES[folder]["metadata"])
    client.execute(
        f"CREATE EXTERNAL TABLE {name} STORED BY ICEBERG "
        f"TBLPROPERTIES ('metadata_location' = 'file:{path}', 'tarn.relocate' = 'true')"
    )
    return name


@pytest.mark.parametrize("folder", TABLES, ids=lambda folder: folder.split("/")[-1])
def test_row_count(client, folder):
    table, short_name = TABLES[folder], folder.split("/")[-1]
    if short_name in exceptions.UNOPENED_TABLES:
        with pytest.raises(Exception, match=exceptions.UNOPENED_TABLES[short_name]):
            register(client, folder)
        return
    name = register(client, folder)
    expected = table.get("stated_rows", table["computed_rows"])
    expected = table["computed_rows"] if expected is None else expected
    assert client.one(f"SELECT COUNT(*) FROM {name}") == expected
    if short_name in exceptions.REFUSED_TABLES:
        message = client.error(f"SELECT * FROM {name}").message
        assert exceptions.REFUSED_TABLES[short_name] in message
    else:
        assert len(client.rows(f"SELECT * FROM {name}")) == expected


def same_cell(ours, theirs):
    """`theirs` is text, as the source's own tests print a value."""
    if ours is None or theirs == "NULL":
        return ours in (None, "null") and theirs in ("NULL", "'NULL'")
    if theirs.startswith("regex:"):
        return re.fullmatch(theirs[6:].strip("'"), str(ours)) is not None
    text = theirs[1:-1] if theirs[:1] == theirs[-1:] == "'" else theirs
    try:
        if isinstance(ours, float):
            return math.isclose(ours, float(text), rel_tol=1e-6)
        if isinstance(ours, int | Decimal):
            return ours == Decimal({"true": "1", "false": "0"}.get(text, text))
        if isinstance(ours, datetime):
            return ours == datetime.fromisoformat(text).replace(tzinfo=None)
        if isinstance(ours, timedelta):
            return datetime.min + ours == datetime.fromisoformat(f"0001-01-01 {text}")
        if isinstance(ours, bytes):
            return ours == text.encode().decode("unicode_escape").encode("latin-1")
    except (ValueError, ArithmeticError):
        return False
    text = text.replace("''", "'")
    is_nested = str(ours)[:1] in ("[", "{") or text[:1] in ("[", "{")
    return str(ours) == text or (is_nested and words(str(ours)) == words(text))


def words(text):
    """Each engine punctuates nested values its own way."""
    found = re.findall(r"[-+\w.@]+", text.lower())
    return [re.sub(r"(\.\d*?)0+$", r"\1", word).rstrip(".") for word in found]


def check_rows(client, sql, expected, zone):
    client.execute("SET time_zone = %s", zone)
    for pruning in ("ON", "OFF"):
        client.execute(f"SET enable_pruning = {pruning}")
        left = client.rows(sql)
        assert len(left) == len(expected), sql
        for cells in expected:
            found = [r for r in left if len(r) == len(cells) and all(map(same_cell, r, cells))]
            assert found, f"{sql}: no row is {cells}, among {left[:3]}"
            left.remove(found[0])


def zone_of(case):
    named = re.search(r"(?i)timezone='?([\w/]+)", "".join(case.get("set", [])))
    return named[1] if named else "UTC"


def cases(listed, reasons):
    """Leaves out those that a pattern excepts. A pattern that excepts none is a mistake."""
    texts = [f"{case['source']}: {' '.join(case['sql'].split())}" for case in listed]
    for pattern in reasons:
        assert any(re.search(pattern, text, re.I) for text in texts), pattern
    return [
        pytest.param(case, id=f"{number}-{Path(case['source']).stem}")
        for number, (case, text) in enumerate(zip(listed, texts, strict=True))
        if not any(re.search(pattern, text, re.I) for pattern in reasons)
    ]


def impala_cells(row):
    return [cell.strip() for cell in re.findall(r"(?:'(?:[^']|'')*'|[^,'])+", row)]


@pytest.mark.parametrize("case", cases(IMPALA, exceptions.IMPALA))
def test_impala_query(client, case):
    sql = re.sub(r"(?i)\bsystem_version\b", "VERSION", case["sql"])
    sql = re.sub(r"(?i)\bsystem_time\b", "TIMESTAMP", sql)
    sql = re.sub(r"(?i)\bminus\b", "EXCEPT", sql)
    for folder in [folder for folder in TABLES if folder.startswith("impala/")]:
        written = rf"(\bfunctional_\w+\.)?\b{folder.split('/')[-1]}(_external)?\b"
        if re.search(written, sql):
            sql = re.sub(written, register(client, folder), sql)
    check_rows(client, sql, [impala_cells(row) for row in case["rows"]], zone_of(case))


@pytest.mark.parametrize("case", cases(DUCKDB, exceptions.DUCKDB))
def test_duckdb_query(client, case):
    (folder,) = case["tables"]

    def scanned(call):
        file = re.search(r"([^/']+\.metadata\.json)'", call[1])
        version = re.search(r"version='?([\w.-]+)", call[1])
        snapshot = re.search(r"snapshot_from_id=(\d+)", call[1])
        if version:
            stem = f"v{version[1]}" if len(version[1]) < 5 else version[1]
            file = [None, f"{stem}.metadata.json"]
        name = register(client, folder, file and file[1])
        return name + (f" VERSION AS OF {snapshot[1]}" if snapshot else "")

    sql = case["sql"]
    for view, query in case.get("views", {}).items():
        sql = sql.replace(view, f"({query}) AS viewed")
    sql = re.sub(r"(?is)iceberg_scan\((.*?)\)", scanned, sql)
    # Rows are compared in any order, and double quotes are a name's.
    sql = re.sub(r"(?i)\s+order by all", "", sql).replace('"', "`")
    sql = re.sub(r"(?i)^from", "SELECT * FROM", sql)
    sql = re.sub(
        r"'((?:\\x\w\w)+)'::BLOB", lambda blob: "X'" + blob[1].replace("\\x", "") + "'", sql
    )
    check_rows(client, sql, [row.split("\t") for row in case["rows"]], zone_of(case))
