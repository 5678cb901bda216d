"""`tarn sql` on pipes: output formats, how scripts are cut into statements, and exit codes."""

import csv
import io
import json
import signal
import subprocess
from decimal import Decimal

import pytest

from tests.bed.support import free_port, wait_until
from tests.bed.tarn import TARN
from tests.shell.support import run_tarn

ENDLESS = "SELECT SLEEP(600)"
TEXTS = ["a,b", 'say "hi"', "two\r\nlines", "", "表\x00\x1b"]


@pytest.fixture
def sql(server, db):
    def run(*arguments, **options):
        return run_tarn("sql", "-P", server.port, "-D", db.database, *arguments, **options)

    return run


@pytest.fixture
def values(sql):
    """The last row of each result of a script."""
    return lambda script: sql("--format", "csv", script=script)[0].splitlines()[1::2]


def test_table_aligns_wide_and_combining_characters(sql):
    query = "SELECT 1 AS n, '数据湖' AS 名 UNION ALL SELECT 1000, 'e\u0301\\n\x1b'"
    query += " UNION ALL SELECT NULL, '😀'"
    assert sql("-e", query)[0].splitlines() == [
        "+------+---------+",
        "| n    | 名      |",
        "+------+---------+",
        "|    1 | 数据湖  |",
        "| 1000 | e\u0301\\n\\x1B |",
        "| NULL | 😀      |",
        "+------+---------+",
    ]


def test_vertical(sql):
    lines = sql("-e", r"SELECT 1 AS n, 'a\nb' AS longer\G")[0].splitlines()
    assert " 1. row " in lines[0] and lines[1:] == ["     n: 1", "longer: a", "b"]


def test_csv_and_json_keep_every_value(sql, db):
    db.execute("CREATE TABLE t (id INT, word TEXT)")
    for row in enumerate([*TEXTS, None]):
        db.execute("INSERT INTO t VALUES (%s, %s)", *row)
    query = "SELECT word, id FROM t ORDER BY id"
    text = sql("--format", "csv", "-e", query)[0]
    assert [row[0] for row in csv.reader(io.StringIO(text, newline=""))] == ["word", *TEXTS, ""]
    assert '\n"",3\n' in text and text.endswith("\n,5\n")
    rows = json.loads(sql("--format", "json", "-e", query)[0])
    assert rows == [{"word": word, "id": i} for i, word in enumerate([*TEXTS, None])]


def test_json_types(sql):
    query = """SELECT 12345678901234567890.123 AS d, x'00FF' AS b, CAST('{"k": [1]}' AS JSON) AS j,
                      DATE '2025-01-02' AS day, '7' AS word"""
    assert json.loads(sql("--format", "json", "-e", query)[0], parse_float=Decimal) == [
        {
            "d": Decimal("12345678901234567890.123"),
            "b": "0x00FF",
            "j": {"k": [1]},
            "day": "2025-01-02",
            "word": "7",
        }
    ]
    assert sql("--format", "json", "-e", "SELECT 1 WHERE FALSE")[0] == "[]\n"


def test_long_table_has_every_row(sql, db):
    db.run(
        "CREATE TABLE d (n INT)", f"INSERT INTO d VALUES {', '.join(f'({n})' for n in range(150))}"
    )
    lines = sql("-e", "SELECT a.n * 150 + b.n AS n FROM d a, d b ORDER BY 1")[0].splitlines()
    assert [int(line.strip("| ")) for line in lines[3:-1]] == list(range(22500))


def test_statements_end_only_at_real_semicolons(values):
    script = (
        "\ufeff-- a comment; with a semicolon\r\nSELECT 'a;\\';' AS `x;y`; /* ;\n; */ ;;\r\n"
        "/*!40101 SET @v = 2 */;\nSELECT\n @v AS v\\g SELECT 'dropped' \\c\n"
        "SET sql_mode = 'NO_BACKSLASH_ESCAPES'; SELECT '\\' AS v; # ';\n"
        "SELECT 'no semicolon' AS v -- nor a line end"
    )
    assert values(script) == ["a;';", "2", "\\", "no semicolon"]


def test_script_stops_at_its_first_error(sql, db):
    script = "CREATE TABLE t (n INT);\n\n-- note\nSELECT *\nFROM absent;\nINSERT INTO t VALUES (1);"
    errors = sql(script=script, code=1)[1]
    assert "line 4: ERROR 1146 (42S02)" in errors and "absent" in errors
    assert db.rows("SELECT * FROM t") == []
    assert "ERROR 1064" in sql(script="SELECT 'unclosed;\n", code=1)[1]
    assert "UTF-16" in sql(script="SELECT 1;".encode("utf-16"), code=1)[1]


def test_full_disk_is_an_error(server):
    with open("/dev/full", "w") as full:
        command = [TARN, "sql", "-P", str(server.port), "-e", "SELECT 1"]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 1 and "No space left" in result.stderr


def test_interrupting_a_script_cancels_it(server, db, name):
    script = f"{ENDLESS} AS {name}; CREATE TABLE {db.database}.t (n INT)"
    command = [TARN, "sql", "-P", str(server.port), "-e", script]

    def running():
        return any(name in (row["Info"] or "") for row in db.dicts("SHOW PROCESSLIST"))

    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        wait_until(running, "the statement to start")
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 1
    assert not running() and db.rows("SHOW TABLES") == []


def test_logging_in(server, db, name):
    db.execute(f"CREATE USER {name} IDENTIFIED BY 'se cret'")
    login = ["sql", "-h", "localhost", "-P", server.port, "-u", name, "-e", "SELECT CURRENT_USER()"]
    assert name in run_tarn(*login, "-pse cret")[0]
    assert "ERROR 1045" in run_tarn(*login, "--password=wrong", code=1)[1]
    assert "se cret" not in run_tarn(*login, "-p", "se cret", code=2)[1]
    assert "SSL" in run_tarn(*login, "-pse cret", "--tls", code=1)[1]
    assert "tarn serve" in run_tarn("sql", "-P", free_port(), "-e", "DO 1", code=1)[1]


@pytest.mark.parametrize(
    "arguments", ["--format xml", "-P 0", "--data d -P 1", "--file-root /", "--nonsense", "-e"]
)
def test_wrong_options(arguments):
    assert "Usage:" in run_tarn("sql", *arguments.split(), code=2)[1]


def test_data_folder_needs_no_server(tmp_path, server):
    (tmp_path / "lake").mkdir()
    own = ["sql", "--data", tmp_path / "data", "--file-root", tmp_path / "lake", "--format", "csv"]
    script = f"""
        CREATE EXTERNAL CATALOG c PROPERTIES (TYPE = 'tarn', WAREHOUSE = '{tmp_path}/lake');
        CREATE DATABASE d; CREATE TABLE d.t (n INT); INSERT INTO d.t VALUES (7);
        BEGIN; INSERT INTO d.t VALUES (8);"""
    assert run_tarn(*own, script=script) == ("", "")
    assert run_tarn(*own, "-D", "d", "-e", "SELECT n FROM t") == ("n\n7\n", "")
    assert "in use" in run_tarn("sql", "--data", server.data, "-e", "DO 1", code=1)[1]
