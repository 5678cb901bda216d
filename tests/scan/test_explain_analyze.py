"""EXPLAIN ANALYZE: what each scan and operator really did."""

import re

from tests.scan.tables import external, work, write


def test_a_scan_tells_what_it_read(lake, tmp_path):
    paths = [
        write(tmp_path / f"p={p}/f", {"n": range(20000), "s": [f"{n:050}" for n in range(20000)]})
        for p in range(4)
    ]
    table = external(lake, tmp_path, "n BIGINT, s STRING", "p INT")
    narrow = work(lake, f"SELECT sum(n) FROM {table} WHERE p > 0")
    assert (narrow["rows"], narrow["files"], narrow["fetched"]) == (60000, 3, 0)
    assert narrow["reading"] > 0
    wide = work(lake, f"SELECT sum(n), max(s) FROM {table} WHERE p > 0")
    size = sum(path.stat().st_size for path in paths[1:])
    assert 0 < narrow["bytes"] < wide["bytes"]
    assert 0.9 * size < wide["bytes"] < 1.2 * size


def test_a_join_keeps_a_scan_from_files_that_planning_kept(lake, db, tmp_path):
    for p in range(6):
        write(tmp_path / f"p={p}/f", {"n": range(1000)})
    table = external(lake, tmp_path, "n BIGINT", "p INT")
    db.run("CREATE TABLE wanted (p INT)", "INSERT INTO wanted VALUES (4)")
    sql = f"SELECT sum(n) FROM {table} JOIN internal.{db.database}.wanted USING (p)"
    assert "files 6 kept" in lake.column(f"EXPLAIN ANALYZE {sql}")[0]
    assert work(lake, sql)["files"] == 1


def test_operators_tell_their_rows(db):
    db.run("CREATE TABLE t (price INT)", "INSERT INTO t VALUES (1), (2), (2), (3)")
    lines = db.column("EXPLAIN ANALYZE SELECT price, count(*) FROM t WHERE price > 1 GROUP BY 1")
    plan = "\n".join(lines)
    assert re.search(r"GROUP_BY  \(2 rows, [\d.]+ ms\)", plan)
    assert re.search(rf"SCAN  \(3 rows, [\d.]+ ms\).*{db.database}\.t.*price", plan)
    assert re.fullmatch(r"Total: [\d.]+ ms", lines[-1])
    assert "EXPLAIN_ANALYZE" not in plan


def test_it_fails_as_the_query_does_and_changes_nothing(db):
    db.run("CREATE TABLE t (n INT)", "INSERT INTO t VALUES (1), (2)")
    assert db.error("EXPLAIN ANALYZE SELECT (SELECT n FROM t)").code == 1242
    assert db.error("EXPLAIN ANALYZE DELETE FROM t").code == 1235
    assert db.one("SELECT count(*) FROM t") == 2
