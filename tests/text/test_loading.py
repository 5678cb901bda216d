"""LOAD DATA INFILE and SELECT ... INTO OUTFILE."""

from datetime import date

import pytest

CSV = "FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '\"'"
CLEAN = 'id,name,day\n1,"a, ""b""",2024-01-31\n2,"two\nlines",\\N\n3,é,2024-02-29\n'
ROWS = [(1, 'a, "b"', date(2024, 1, 31)), (2, "two\nlines", None), (3, "é", date(2024, 2, 29))]


def with_line_ends(end):
    return CLEAN.replace("\n", end).replace(f"two{end}", "two\n")


@pytest.fixture
def path(db, tmp_path):
    db.execute("CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(20), day DATE)")
    return tmp_path / "rows.csv"


@pytest.mark.parametrize(
    ("content", "clause"),
    [
        (CLEAN.encode(), ""),
        (with_line_ends("\r\n").encode("utf-8-sig"), ""),
        (with_line_ends("\r").encode(), ""),
        (with_line_ends("\n\n").encode(), ""),
        (CLEAN.rstrip().encode(), ""),
        (CLEAN.encode("utf-16"), ""),
        (CLEAN.encode("cp1252"), "CHARACTER SET latin1"),
        (("sep=;\n" + CLEAN.replace(",", ";").replace("a;", "a,")).encode(), ""),
    ],
)
def test_a_file_as_spreadsheets_save_it(db, path, content, clause):
    path.write_bytes(content)
    assert db.execute(f"LOAD DATA INFILE '{path}' INTO TABLE t {clause} {CSV} IGNORE 1 LINES") == 3
    assert db.rows("SELECT * FROM t ORDER BY id") == ROWS


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (b"x,a,2024-01-01", ["Line 6", "'id'"]),
        (b"4,a,2024-02-30", ["Line 6", "'day'"]),
        (b"4,\xe9,2024-01-01", ["Line 6", "'name'"]),
        (b"4,a", ["Line 6 has 2 fields"]),
        (b'4,"a,2024-01-01', ["Line 6, column 2", "never closed"]),
        (b"3,a,2024-01-01", ["Duplicate entry '3'"]),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_loaded(db, path, line, words):
    path.write_bytes(CLEAN.encode() + line + b"\n5,a,\\N\n")
    error = db.error(f"LOAD DATA INFILE '{path}' INTO TABLE t {CSV} IGNORE 1 LINES")
    assert all(word in error.message for word in words), error
    assert db.rows("SELECT * FROM t") == []


@pytest.mark.parametrize("in_transaction", [False, True])
def test_a_late_failure_undoes_earlier_batches(db, path, in_transaction):
    path.write_text("".join(f"{n}\ta\t\\N\n" for n in range(50000)) + "x\ta\t\\N\n")
    db.execute("BEGIN" if in_transaction else "COMMIT")
    assert "Line 50001" in db.error(f"LOAD DATA INFILE '{path}' INTO TABLE t").message
    db.execute("ROLLBACK" if not in_transaction else "COMMIT")
    assert db.one("SELECT COUNT(*) FROM t") == 0


def test_local_file_with_variables_and_set(db, server, path):
    path.write_text("1\tskipped\t31/01/2024\n2\tskipped\t01/02/2024\n")
    with server.connect(db.database, local_infile=True) as client:
        client.execute(
            f"LOAD DATA LOCAL INFILE '{path}' REPLACE INTO TABLE t (id, @unused, @d)"
            " SET day = STR_TO_DATE(@d, '%d/%m/%Y'), name = CONCAT('n', id)"
        )
    assert db.rows("SELECT * FROM t ORDER BY id") == [
        (1, "n1", date(2024, 1, 31)),
        (2, "n2", date(2024, 2, 1)),
    ]


def test_loading_a_hive_table(lake, name, tmp_path):
    (tmp_path / "rows.csv").write_text(CLEAN)
    lake.run(
        f"CREATE TABLE {name} (id INT, name STRING, day DATE) STORED AS PARQUET",
        f"LOAD DATA INFILE '{tmp_path}/rows.csv' INTO TABLE {name} {CSV} IGNORE 1 LINES",
    )
    assert lake.rows(f"SELECT * FROM {name} ORDER BY id") == ROWS


@pytest.mark.parametrize("clause", ["", CSV, CSV + " ESCAPED BY '' LINES TERMINATED BY '\\r\\n'"])
def test_outfile_loads_back(db, path, clause):
    rows = [*ROWS, (4, "\\N\t\r\0", None), (5, "NULL", None), (6, "", None)]
    db.execute("INSERT INTO t VALUES " + ", ".join(["%s"] * len(rows)), *rows)
    export = f"SELECT * FROM t INTO OUTFILE '{path}' {clause}"
    assert db.execute(export) == len(rows)
    assert db.error(export).code == 1086
    db.run("DELETE FROM t", f"LOAD DATA INFILE '{path}' INTO TABLE t {clause}")
    assert db.rows("SELECT * FROM t ORDER BY id") == rows


@pytest.mark.usefixtures("path")
def test_paths_outside_the_file_roots_are_refused(db):
    for statement in "SELECT 1 INTO OUTFILE '/tarn-none'", "LOAD DATA INFILE '/none' INTO TABLE t":
        assert "--file-root" in db.error(statement).message
